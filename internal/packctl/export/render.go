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
	selection *selection

	keys   map[*target.Object]string // each object's key in the pack
	stems  map[*target.Object]string // a name for its file, unique in its kind
	assets nameSet

	secretVars map[string]pack.Var // that stand in place of secrets
	requires   []string            // what the objects refer to and the pack lacks, with repeats
	files      map[string][]byte
	result     *Result
}

// render returns the files of the pack by name. A file whose content is nil is to stay as it is.
func render(j *job, inv *inventory) (*Result, map[string][]byte, error) {
	selected, err := choose(inv, j.filters, j.omissions)
	if err != nil {
		return nil, nil, err
	}

	r := &renderer{
		job:        j,
		inventory:  inv,
		selection:  selected,
		keys:       map[*target.Object]string{},
		stems:      map[*target.Object]string{},
		assets:     nameSet{},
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
		if err := r.renderKind(k, byKind[k]); err != nil {
			return nil, nil, err
		}
	}

	if err := r.renderManifest(r.includePlatform()); err != nil {
		return nil, nil, err
	}
	r.result.Files = len(r.files)
	r.result.LeftOut = j.omissions.list
	return r.result, r.files, nil
}

func (r *renderer) note(format string, args ...any) {
	r.result.Notes = append(r.result.Notes, fmt.Sprintf(format, args...))
}

// renderKind gives each object a file. The parts of one object share one, and so do the rows of a table.
func (r *renderer) renderKind(k *platform.Kind, objects []*target.Object) error {
	if len(objects) == 0 {
		return nil
	}
	r.result.Kinds[k.Name] = len(objects)
	r.result.Objects += len(objects)

	bodiesByFile := map[string][]any{}
	firstInFile := map[string]*target.Object{}
	for _, o := range objects {
		body, err := r.packBody(o)
		if err != nil {
			return err
		}
		file := r.fileOf(o)
		bodiesByFile[file] = append(bodiesByFile[file], body)
		firstInFile[file] = cmp.Or(firstInFile[file], o)

		r.noteRequired(o)
		if r.mayHoldUnknownSecrets(o) {
			r.note("%s was deployed with secret variables, and %s may now hold their values.", o.Name(), file)
		}
	}

	for file, bodies := range bodiesByFile {
		r.files[file] = encodeFile(r.contentOf(firstInFile[file], bodies))
	}
	neverShown := slices.ContainsFunc(k.Paths.Unreadable, func(path value.Path) bool { return !path.Exists(objects[0].Body) })
	if neverShown && !r.fromFiles {
		r.note("The target never shows %s of %s; add any by hand, as secret variables.", phrase.Series(k.Unreadable), k.Name)
	}
	return nil
}

func (r *renderer) fileOf(o *target.Object) string {
	k := o.Kind
	if k.Single {
		return k.Name + ".json"
	}

	stem := r.stems[r.outermost(o)]
	if k.Rows != nil {
		table, _ := platform.TableOf(o.Body)
		stem = cmp.Or(r.stems[r.inventory.byName[platform.Name{Kind: k.Rows.Kind, ID: table}]], "table-"+fingerprint.Of(table))
	}
	return k.Name + "/" + stem + ".json"
}

// contentOf returns what a file with these bodies holds. Parts stand in a list even if there is only one.
func (r *renderer) contentOf(first *target.Object, bodies []any) any {
	if rows := first.Kind.Rows; rows != nil {
		table, _ := platform.TableOf(first.Body)
		return value.Object{rows.Kind.ID[0]: table, pack.RowsKey: bodies}
	}
	if len(bodies) == 1 && r.inventory.parent(first) == nil {
		return bodies[0]
	}
	return bodies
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
		if !exported && !link.Soft && !link.Kind.Outside && !r.selection.cleared[o].Overlap(link.Path) {
			r.requires = append(r.requires, link.To.String())
		}
	}
}

// mayHoldUnknownSecrets reports whether an object's record tells of secrets at other places than the platform file does.
func (r *renderer) mayHoldUnknownSecrets(o *target.Object) bool {
	places := r.secretsWere[o.Name()]
	if o.Stamp != nil {
		places = o.Stamp.Secrets
	}
	if places == "" {
		return false
	}

	// With unreadable fields the places may differ anyway, since the target does not show those.
	return len(o.Kind.Unreadable) == 0 && places != stamp.Places(o.Secret)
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

	for name, text := range r.platform.Copies() {
		r.files[name] = []byte(text)
	}
	return platform.CopyName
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
		Name:        cmp.Or(r.Name, old.Name, r.packName, madeUpName),
		Version:     cmp.Or(r.version, old.Version, "0.1.0"),
		Platform:    platformName,
		Description: old.Description,
		Needs:       old.Needs,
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
