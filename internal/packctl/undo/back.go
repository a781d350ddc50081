package undo

import (
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/phrase"
)

// WayBack returns the pack of the kept objects, and what else a plan needs to bring them back.
// Of the given pack, it takes only the name, the platform and the platform's variables.
func (d Folder) WayBack(f *File, current *pack.Pack) (*pack.Pack, *plan.Back) {
	p := current.Platform
	back := &plan.Back{Earlier: map[platform.Name]*plan.Earlier{}, Created: map[platform.Name]bool{}, WasAbsent: f.WasAbsent}
	for _, text := range f.Created {
		back.Created[nameOf(p, text)] = true
	}

	lost := slices.Clone(f.Lost)
	var objects []*pack.Object
	keys := map[platform.Name]platform.Name{} // by the ids on the target
	for _, text := range value.SortedKeys(f.Objects) {
		kept := f.Objects[text]
		name := nameOf(p, text)
		if name.Kind == nil {
			lost = append(lost, text+", whose kind the platform file no longer has")
			continue
		}
		if kept.Deleted && name.Kind.Upload != nil && kept.Content == "" {
			continue
		}

		objects = append(objects, d.packObject(name, kept))
		keys[platform.Name{Kind: name.Kind, ID: kept.ID}] = name
		back.Earlier[name] = &plan.Earlier{
			ID:       kept.ID,
			Record:   kept.Record,
			Changed:  kept.Changed,
			Withheld: kept.Withheld,
			Deleted:  kept.Deleted,
			Released: kept.Released,
		}
	}

	slices.SortStableFunc(objects, func(a, b *pack.Object) int { return slices.Index(p.Order, a.Kind) - slices.Index(p.Order, b.Kind) })
	for _, o := range objects {
		o.Links = linksOf(o, keys)
	}

	if len(lost) > 0 {
		back.Notes = append(back.Notes, "This cannot come back: "+strings.Join(lost, "; ")+".")
	}
	if len(f.Rows) > 0 {
		note := fmt.Sprintf("The rows that the deploy added to %s stay, since they are the customer's.", phrase.Series(f.Rows))
		back.Notes = append(back.Notes, note)
	}

	manifest := pack.Manifest{Name: current.Name, Version: f.From, Needs: f.Needs}
	return pack.Of(current, manifest, objects), back
}

func nameOf(p *platform.Platform, text string) platform.Name {
	kind, key, _ := strings.Cut(text, "/")
	return platform.Name{Kind: p.Kinds[kind], ID: key}
}

func (d Folder) packObject(name platform.Name, kept *Object) *pack.Object {
	k := name.Kind
	o := &pack.Object{Kind: k, Key: name.ID, Body: k.Paths.Hidden.Remove(kept.Body)}
	if kept.Content != "" {
		o.Upload = &pack.Content{Path: d.path(kept.Content), Digest: kept.Content}
		o.Body = value.Path{k.Upload.Field}.Set(o.Body, kept.Content)
	}
	return o
}

// linksOf returns an object's references, with those to other kept objects by their keys, since they may get new ids.
func linksOf(o *pack.Object, keys map[platform.Name]platform.Name) (links []platform.Link) {
	for _, link := range o.Kind.Links(o.Body) {
		key, isKept := keys[link.To]
		switch {
		case isKept && (!link.Soft || key == link.To):
			link.To = key
		case link.Soft || link.Unchecked:
			continue
		}
		links = append(links, link)
	}
	return links
}
