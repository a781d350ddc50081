package export

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/yamlfile"
)

// A renderer turns the chosen objects into the files of a pack.
type renderer struct {
	*job
	inventory *inventory

	keys  map[*target.Object]string // each object's key in the pack
	stems map[*target.Object]string // a name for its file, unique in its kind

	secretVars map[string]pack.Var // that stand in place of secrets
	requires   []string            // what the objects refer to and the pack lacks, with repeats
	files      map[string][]byte
	result     *Result
}

// render returns the files of the pack by name. A file whose content is nil is to stay as it is.
func render(j *job, snapshot *target.Snapshot) (*Result, map[string][]byte, error) {
	inv := newInventory(j.platform, snapshot)
	selected, err := choose(inv, j.only, j.except)
	if err != nil {
		return nil, nil, err
	}

	r := &renderer{
		job:        j,
		inventory:  inv,
		keys:       map[*target.Object]string{},
		stems:      map[*target.Object]string{},
		secretVars: map[string]pack.Var{},
		files:      map[string][]byte{},
		result:     &Result{Kinds: map[string]int{}},
	}

	// All are named first, since an object may refer to one of a later kind.
	byKind := selected.byKind()
	for _, k := range j.platform.Order {
		r.nameAndSort(byKind[k])
	}
	for _, k := range j.platform.Order {
		r.renderKind(k, byKind[k])
	}

	if len(inv.unreached) > 0 {
		r.note("The transport does not reach %s.", phrase.Series(inv.unreached))
	}
	if len(selected.personal) > 0 {
		r.note("Left out as single users' own: %s.", phrase.Count(len(selected.personal), "object"))
	}

	if err := r.renderManifest(r.includePlatform()); err != nil {
		return nil, nil, err
	}
	r.result.Files = len(r.files)
	return r.result, r.files, nil
}

func (r *renderer) note(format string, args ...any) {
	r.result.Notes = append(r.result.Notes, fmt.Sprintf(format, args...))
}

// renderKind gives each object a file, and the parts of one object a file together.
func (r *renderer) renderKind(k *platform.Kind, objects []*target.Object) {
	if len(objects) == 0 {
		return
	}
	r.result.Kinds[k.Name] = len(objects)
	r.result.Objects += len(objects)

	bodiesByFile := map[string][]any{}
	for _, o := range objects {
		file := k.Name + "/" + r.stems[r.outermost(o)] + ".json"
		bodiesByFile[file] = append(bodiesByFile[file], r.packBody(o))

		r.noteRequired(o)
		if mayHoldUnknownSecrets(o) {
			r.note("%s was deployed with secret variables, and %s may now hold their values.", o.Name(), file)
		}
	}

	for file, bodies := range bodiesByFile {
		// Parts stand in a list even if there is only one.
		if len(bodies) == 1 && r.inventory.parent(objects[0]) == nil {
			r.files[file] = encodeFile(bodies[0])
		} else {
			r.files[file] = encodeFile(bodies)
		}
	}

	if len(k.Unreadable) > 0 {
		r.note("The target never shows %s of %s; add any by hand, as secret variables.",
			phrase.Series(k.Unreadable), k.Name)
	}
}

// outermost returns the last exported object in the chain of an object's parents, or the object itself.
func (r *renderer) outermost(o *target.Object) *target.Object {
	for {
		parent := r.inventory.parent(o)
		if parent == nil || r.stems[parent] == "" {
			return o
		}
		o = parent
	}
}

// noteRequired notes the objects that one refers to and that pack.yaml must list, since they are not exported.
func (r *renderer) noteRequired(o *target.Object) {
	for _, link := range o.Kind.Links(o.Body) {
		exported := r.keys[r.inventory.byName[link.To]] != ""
		if !exported && !link.Soft && !link.Kind.Outside {
			r.requires = append(r.requires, link.To.String())
		}
	}
}

// mayHoldUnknownSecrets reports whether an object's stamp tells of secrets at other places than the platform file does.
func mayHoldUnknownSecrets(o *target.Object) bool {
	if o.Stamp == nil || o.Stamp.Secrets == "" {
		return false
	}
	// With unreadable fields the places may differ anyway, since the target does not show those.
	return len(o.Kind.Unreadable) == 0 && o.Stamp.Secrets != stamp.Places(o.Secret)
}

// encodeFile escapes the replacement character, which a pack's reader would take for a broken encoding.
func encodeFile(content any) []byte {
	text := string(value.Indent(content, "  "))
	return []byte(strings.ReplaceAll(text, "\ufffd", `\ufffd`))
}

// includePlatform adds a platform file to the pack unless it is built in, and returns what pack.yaml calls it.
func (r *renderer) includePlatform() string {
	if !platform.IsPath(r.Platform) {
		return strings.ToLower(r.Platform)
	}

	const file = "platform.yaml"
	r.files[file] = []byte(r.platformText)
	return file
}

// renderManifest keeps what a person gave an earlier export. Without a name from
// anyone, it takes one from the files' names, so that two different packs never share one.
func (r *renderer) renderManifest(platformName string) error {
	const nameDigits = 6 // enough to tell apart the packs on one target

	var old pack.Manifest
	_, _ = yamlfile.Read(filepath.Join(r.Dir, pack.ManifestFile), &old)
	madeUpName := "export-" + fingerprint.Of(value.SortedKeys(r.files))[:nameDigits]

	slices.Sort(r.requires)
	manifest := &pack.Manifest{
		Format:      pack.Format,
		Name:        cmp.Or(r.Name, old.Name, madeUpName),
		Version:     cmp.Or(old.Version, "0.1.0"),
		Platform:    platformName,
		Description: old.Description,
		Vars:        r.secretVars,
		Requires:    slices.Compact(r.requires),
	}

	r.result.Pack = manifest.Name
	r.result.Vars = value.SortedKeys(manifest.Vars)
	if len(manifest.Requires) > 0 {
		r.note("It refers to %s outside it, which a target must have; see requires in pack.yaml.",
			phrase.Count(len(manifest.Requires), "object"))
	}

	// A file that says the same already is left alone, and so keeps its comments.
	if fingerprint.Of(old) == fingerprint.Of(manifest) {
		r.files[pack.ManifestFile] = nil
		return nil
	}
	data, err := yaml.Marshal(manifest)
	r.files[pack.ManifestFile] = data
	return err
}
