package platform

import (
	"slices"
	"strings"

	"toolfit/internal/packctl/value"
	"toolfit/internal/support/lazyregexp"
)

// A Link is one reference in one object.
type Link struct {
	*Ref
	Path value.Path
	To   Name
}

// UUID finds UUIDs in text.
var UUID = lazyregexp.New(`[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}`)

// uuidsIn returns the UUIDs in a text. Most texts have none, and are told apart without the slow search.
func uuidsIn(text string) []string {
	const (
		uuidLength  = 36
		uuidHyphens = 4
	)
	if len(text) < uuidLength || strings.Count(text, "-") < uuidHyphens {
		return nil
	}
	return UUID.FindAllString(text, -1)
}

// withinText reports whether the reference may also stand inside a longer text, such as a URL.
func (r *Ref) withinText() bool { return r.Soft && r.Kind.IDs == ByUUID }

// Links returns the references of an object, and all that might be soft ones.
func (k *Kind) Links(object value.Object) []Link {
	var links []Link
	for _, r := range k.Refs {
		links = r.appendLinks(links, object)
	}
	return links
}

func (r *Ref) appendLinks(links []Link, object value.Object) []Link {
	add := func(at value.Path, id string) {
		links = append(links, Link{Ref: r, Path: at, To: Name{Kind: r.Kind, ID: id}})
	}

	// Of the fields for an id of several parts, only the last may be a pattern.
	last := len(r.paths) - 1
	leading := r.paths[:last]
	r.paths[last].Each(object, func(at value.Path, found any) {
		switch {
		case len(leading) > 0:
			parts := append(valuesAt(leading, object), found)
			if !slices.ContainsFunc(parts, isBlank) {
				add(at, r.Kind.joinID(parts))
			}
		case r.withinText():
			text, _ := found.(string)
			for _, id := range uuidsIn(text) {
				add(at, strings.ToLower(id))
			}
		case !isBlank(found):
			add(at, r.Kind.Spell(found))
		}
	})
	return links
}

// stepSeparator joins the steps of a path into the key of a map. A dot will not do, since steps may hold dots.
const stepSeparator = "\x00"

// Point returns the object with its links aimed at other ids. A link for which
// id returns false stays as it is, and so does one to an object known by name, unless id returns nil for it.
func Point(object value.Object, links []Link, id func(Link) (any, bool)) value.Object {
	// The UUIDs in one text are replaced together at the end, so that none is replaced twice.
	newUUIDs := map[string]map[string]string{} // by the text's path, and then by the old UUID

	for _, link := range links {
		to, ok := id(link)
		knownByName := link.Kind.IDs == ByName && to != nil
		if !ok || knownByName {
			continue
		}

		if !link.withinText() {
			if link.Path.Get(object) != to {
				object = link.Path.Set(object, to)
			}
			continue
		}

		if uuid := value.Text(to); uuid != link.To.ID {
			at := strings.Join(link.Path, stepSeparator)
			if newUUIDs[at] == nil {
				newUUIDs[at] = map[string]string{}
			}
			newUUIDs[at][link.To.ID] = uuid
		}
	}

	for at, replacements := range newUUIDs {
		path := value.Path(strings.Split(at, stepSeparator))
		text := value.Text(path.Get(object))
		object = path.Set(object, replaceUUIDs(text, replacements))
	}
	return object
}

// replaceUUIDs replaces those UUIDs that, in small letters, are keys of replacements.
func replaceUUIDs(text string, replacements map[string]string) string {
	return UUID.ReplaceAllStringFunc(text, func(old string) string {
		if replacement, ok := replacements[strings.ToLower(old)]; ok {
			return replacement
		}
		return old
	})
}
