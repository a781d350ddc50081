package export

import (
	"strings"
	"testing"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
	. "toolfit/internal/support/testkit"
)

const platformText = `format: 1
name: boards
kinds:
  labels:
    id: id
    ids: server
    match: name
    stamp: {in: note}
    system: .builtin
    personal: .owner
    secret: '["password"]'
    defaults: {colour: grey, tags: []}
    normalize: 'if .tags then .tags |= sort else . end'
    list: {http: GET /labels}
  boards:
    id: id
    ids: client
    match: name
    stamp: {in: note}
    refs: [{at: label, to: labels}]
    children: [{at: cards, kind: cards, link: board}]
    list: {http: GET /boards}
  cards:
    id: id
    ids: client
    stamp: {in: note}
    refs: [{at: board, to: boards}]
    list: {http: GET /cards}
`

const token = "a-token-of-the-target"

func testPlatform(t *testing.T) *platform.Platform {
	p, err := platform.Parse("boards.yaml", platformText)
	Must(t, err)
	return p
}

// exported renders a tenancy, given as JSON with a list for each kind.
func exported(t *testing.T, tenancy string, only, except []string) (map[string][]byte, error) {
	p := testPlatform(t)
	lists, err := value.Parse([]byte(tenancy))
	Must(t, err)

	snapshot := &target.Snapshot{Objects: map[*platform.Kind][]*target.Object{}}
	for name, list := range lists.(value.Object) {
		k := p.Kinds[name]
		for _, item := range list.([]any) {
			o, err := target.NewObject(k, item, nil)
			Must(t, err)
			snapshot.Objects[k] = append(snapshot.Objects[k], o)
		}
	}

	j := &job{Destination: Destination{Dir: t.TempDir(), Platform: "boards"}, token: token, platform: p, omissions: newOmissions()}
	Must(t, j.parseFilters(Options{Only: only, Except: except}))
	inv, err := newInventory(p, snapshot.Objects)
	Must(t, err)

	_, files, err := render(j, inv)
	return files, err
}

const twoBoards = `{
	"labels": [
		{"id": 1, "name": "bug"},
		{"id": 2, "name": "stock", "builtin": true},
		{"id": 3, "name": "mine", "owner": "ada"}
	],
	"boards": [{"id": "b1", "name": "Plans", "label": 1}, {"id": "b2", "name": "Sales"}],
	"cards": [{"id": "c1", "board": "b1"}, {"id": "c2", "board": "b1"}]
}`

func TestWhatIsChosen(t *testing.T) {
	for _, c := range []struct{ name, only, except, want string }{
		{name: "all but built-in and personal objects", want: "boards/plans boards/sales cards/plans labels/bug"},
		{name: "parts and references come along", only: "boards/PLA*", want: "boards/plans cards/plans labels/bug"},
		{name: "a pattern tries the id too", only: "boards/b2", want: "boards/sales"},
		{name: "referrers stay behind", only: "labels", want: "labels/bug"},
		{name: "parts are left out with their parent", except: "boards/Plans", want: "boards/sales labels/bug"},
	} {
		t.Run(c.name, func(t *testing.T) {
			files, err := exported(t, twoBoards, strings.Fields(c.only), strings.Fields(c.except))
			Must(t, err)
			delete(files, "pack.yaml")
			Equal(t, "the files", strings.ReplaceAll(strings.Join(value.SortedKeys(files), " "), ".json", ""), c.want)
		})
	}

	_, err := exported(t, twoBoards, []string{"boards/Plan"}, nil)
	Fails(t, err, "boards/Plan matches nothing")
}

func TestAReferenceIsByKeyOrElseRequired(t *testing.T) {
	files, err := exported(t, twoBoards, nil, nil)
	Must(t, err)
	Contains(t, string(files["boards/plans.json"]), `"label": "bug"`)
	Lacks(t, string(files["pack.yaml"]), "requires")

	files, err = exported(t, twoBoards, nil, []string{"labels"})
	Must(t, err)
	Contains(t, string(files["pack.yaml"]), "requires: - labels/1")
}

func TestBodies(t *testing.T) {
	for _, c := range []struct{ name, fields, want string }{
		{"the server's id goes", `"colour": "red"`, `{"colour":"red","name":"a"}`},
		{"defaults go", `"colour": "grey", "tags": null, "other": null`, `{"name":"a"}`},
		{"a list is sorted where order means nothing", `"tags": ["y", "x"]`, `{"name":"a","tags":["x","y"]}`},
		{"other lists keep their order", `"steps": ["y", "x"]`, `{"name":"a","steps":["y","x"]}`},
		{"text like a variable is escaped", `"note": "${var.x}"`, `{"name":"a","note":"$${var.x}"}`},
		{"a secret becomes a variable", `"password": "p"`, `{"name":"a","password":"${var.labels_a_password}"}`},
		{"all of it, even with the token in it", `"password": "more:` + token + `"`, `{"name":"a","password":"${var.labels_a_password}"}`},
		{"a key like a file's is escaped", `"x": {"$file": "a"}`, `{"name":"a","x":{"$$file":"a"}}`},
		{"a long text gets a file", `"x": "` + strings.Repeat(`a line\n`, 40) + `"`, `{"name":"a","x":{"$file":"assets/labels/a.x.txt"}}`},
		{"so does the token", `"url": "/?t=` + token + `"`, `{"name":"a","url":"/?t=${var.api_token}"}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			files, err := exported(t, `{"labels": [{"id": 7, "name": "a", `+c.fields+`}]}`, nil, nil)
			Must(t, err)
			body, err := value.Parse(files["labels/a.json"])
			Must(t, err)
			Equal(t, "the body", string(value.Encode(body)), c.want)
		})
	}
}

func TestNamesakesAreNumberedByContentAndNotByID(t *testing.T) {
	files, err := exported(t, `{"labels": [{"id": 1, "name": "a", "n": "y"}, {"id": 2, "name": "a", "n": "x"}]}`, nil, nil)
	Must(t, err)
	Contains(t, string(files["labels/a.json"]), `"n": "x"`)
	Contains(t, string(files["labels/a-2.json"]), `"n": "y"`, `"id": "a#2"`)
}

func TestSlug(t *testing.T) {
	for text, want := range map[string]string{
		"Sales / Q1 (EU)":        "sales-q1-eu",
		"../up":                  "up",
		"CON":                    "con_",
		"売上":                     "_",
		strings.Repeat("a", 100): strings.Repeat("a", maxSlug),
	} {
		Equal(t, "the slug of "+text, slug(text, "-"), want)
	}
}

func TestWrite(t *testing.T) {
	files := map[string][]byte{"labels/a.json": []byte("new"), "pack.yaml": nil}
	for _, c := range []struct {
		name       string
		file, text string // what the folder holds besides pack.yaml
		needsForce bool
		changed    int
	}{
		{name: "the same file", file: "labels/a.json", text: "new"},
		{name: "a file that holds no objects", file: "README.md", text: "old", changed: 1},
		{name: "a file that differs", file: "labels/a.json", text: "old", needsForce: true, changed: 1},
		{name: "a file of other objects", file: "labels/b.json", text: "old", needsForce: true, changed: 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := Folder(t, map[string]string{"pack.yaml": "kept", c.file: c.text})
			if c.needsForce {
				_, err := write(dir, files, testPlatform(t), false)
				Fails(t, err, "nothing was written", c.file)
				Equal(t, c.file, ReadFile(t, dir, c.file), c.text)
			}

			changed, err := write(dir, files, testPlatform(t), c.needsForce)
			Must(t, err)
			Equal(t, "the count of changed files", changed, c.changed)
			Equal(t, "the new file", ReadFile(t, dir, "labels/a.json"), "new")
			Equal(t, "pack.yaml", ReadFile(t, dir, "pack.yaml"), "kept")
		})
	}
}
