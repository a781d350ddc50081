// Package plantest makes plans for tests from a few lines of text, for the
// platform in platform.yaml. No command links it.
package plantest

import (
	_ "embed"
	"slices"
	"strings"
	"testing"

	"toolfit/internal/packctl/merge"
	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/testkit"
)

//go:embed platform.yaml
var platformFile string

const ledgerText = `
ledger:
  name: id
  text: text
  kind:
    id: id
    ids: name
    list: {http: GET /texts}
    create: {http: POST /texts}
    update: {http: "PATCH /texts/{id}"}
    delete: {http: "DELETE /texts/{id}"}
`

// A Setup is a pack named "p", a target, and a person's decisions.
//
// Objects are parted by semicolons, and each reads "KIND/ID FIELD=TEXT ...".
// On the target, these words say more about an object:
//
//	ours           the pack created it with these values
//	adopted        the pack adopted it
//	theirs         the pack "other" created it
//	old            its stamp has format 1
//	key:KEY        its stamp has this key, not its id
//	FIELD=OLD>NEW  OLD was written, and someone has changed it to NEW
//	data           it holds data
//	deleted        with a ledger: it is listed there, and someone has deleted it
type Setup struct {
	Pack      string
	Target    string
	Requires  string // KIND/ID, parted by commas
	Decide    string // parted by spaces
	Uninstall bool
	Ledger    bool // the platform has one, and it lists the objects that are not old
}

// Plan returns the setup's plan.
func (s Setup) Plan(t testing.TB) *plan.Plan {
	t.Helper()
	p, err := plan.Make(s.Input(t))
	testkit.Must(t, err)
	return p
}

// Input returns what the setup's plan is made from.
func (s Setup) Input(t testing.TB) plan.Input {
	t.Helper()
	in := plan.Input{
		Pack:      s.loadPack(t),
		Identity:  "a target",
		Snapshot:  &target.Snapshot{Objects: map[*platform.Kind][]*target.Object{}},
		Data:      target.Data{},
		Uninstall: s.Uninstall,
	}

	kinds := in.Pack.Platform.Kinds
	for _, k := range kinds {
		in.Snapshot.Objects[k] = nil
	}
	ledger := &stamp.Ledger{Format: stamp.Format, Pack: "p", Version: "1", Entries: map[string]stamp.Entry{}}
	for _, line := range parse(s.Target) {
		k := kinds[line.kind]
		mark := line.stamp(k)
		if s.Ledger && mark != nil && mark.Pack == ledger.Pack && !line.has("old") {
			ledger.Entries[line.kind+"/"+line.key] = stamp.Entry{ID: value.Text(line.now["id"]), Record: mark.Record}
			in.Snapshot.Ledgers = map[string]*stamp.Ledger{ledger.Pack: ledger}
			mark = mark.Short()
		}
		if line.has("deleted") {
			continue
		}

		o, err := target.NewObject(k, k.Mark(line.now, mark), nil)
		testkit.Must(t, err)
		in.Snapshot.Objects[k] = append(in.Snapshot.Objects[k], o)
		in.Data[o.Name()] = line.has("data")
	}

	for text := range strings.FieldsSeq(s.Decide) {
		d, err := plan.ParseDecision(in.Pack.Platform, text)
		testkit.Must(t, err)
		in.Decisions = append(in.Decisions, d)
	}
	return in
}

func (s Setup) loadPack(t testing.TB) *pack.Pack {
	t.Helper()
	byKind := map[string][]value.Object{}
	for _, line := range parse(s.Pack) {
		byKind[line.kind] = append(byKind[line.kind], line.now)
	}

	files := map[string]string{
		"pack.yaml":     "name: p\nversion: 1\nplatform: platform.yaml\nrequires: [" + s.Requires + "]",
		"platform.yaml": platformFile,
	}
	if s.Ledger {
		files["platform.yaml"] += ledgerText
	}
	for kind, objects := range byKind {
		files[kind+".json"] = string(value.Encode(objects))
	}

	p, err := pack.Load(testkit.Folder(t, files), pack.Options{})
	testkit.Must(t, err)
	return p
}

// A line is one object of a setup.
type line struct {
	kind    string
	key     string
	written value.Object
	now     value.Object
	words   []string
}

func parse(text string) (lines []line) {
	for object := range strings.SplitSeq(text, ";") {
		if words := strings.Fields(object); len(words) > 0 {
			lines = append(lines, parseLine(words))
		}
	}
	return lines
}

func parseLine(words []string) line {
	kind, id, _ := strings.Cut(words[0], "/")
	l := line{kind: kind, key: id, written: value.Object{"id": id}, now: value.Object{"id": id}, words: words}

	for _, word := range words[1:] {
		if key, ok := strings.CutPrefix(word, "key:"); ok {
			l.key = key
		}
		field, text, isField := strings.Cut(word, "=")
		if !isField {
			continue
		}

		written, now, edited := strings.Cut(text, ">")
		if !edited {
			now = written
		}
		if written != "" {
			l.written[field] = written
		}
		l.now[field] = now
	}
	return l
}

func (l line) has(word string) bool { return slices.Contains(l.words, word) }

func (l line) stamp(k *platform.Kind) *stamp.Stamp {
	s := &stamp.Stamp{Format: 1, Pack: "p", Key: l.key}
	s.Adopted = l.has("adopted")
	s.Digest = stamp.Sum(k.Units(l.written)...)
	if !l.has("old") {
		s.Format = stamp.Format
		s.Version = "1"
		s.Serial = 1
		s.Fields = merge.Sides{Kind: k, Want: l.written}.Record(nil)
	}

	switch {
	case l.has("theirs"):
		s.Pack = "other"
	case !l.has("ours") && !s.Adopted:
		return nil
	}
	return s
}
