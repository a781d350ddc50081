package e2e

import (
	"flag"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"toolfit/internal/packctl/value"
	. "toolfit/internal/support/testkit"
)

var templates = flag.String("templates", "", "a checkout of directus-labs/directus-templates, for TestPublicTemplates")

// templateKinds are a template's files, with the fields by which an object is found on the server.
var templateKinds = map[string][]string{
	"collections":  {"collection"},
	"fields":       {"collection", "field"},
	"relations":    {"collection", "field"},
	"folders":      {"id"},
	"files":        {"id"},
	"dashboards":   {"id"},
	"panels":       {"id"},
	"flows":        {"id"},
	"operations":   {"id"},
	"roles":        {"id"},
	"policies":     {"id"},
	"access":       {"role", "user", "policy"},
	"permissions":  {"policy", "collection", "action"},
	"presets":      {"collection", "role", "bookmark"},
	"translations": {"id"},
	"settings":     {},
}

func parseObjects(t testing.TB, text string) (objects []value.Object) {
	parsed, err := value.Parse([]byte(text))
	Must(t, err)
	items, isList := parsed.([]any)
	if !isList {
		items = []any{parsed}
	}

	for _, item := range items {
		objects = append(objects, item.(value.Object))
	}
	return objects
}

// differingFields returns the paths at which the server has other values than a template's object.
// Null, and a list of children that mirrors other objects, say nothing in a template.
func differingFields(wanted, got value.Object) (paths []string) {
	for _, unit := range value.Units(wanted, nil) {
		have := unit.Path.Get(got)
		_, hasList := have.([]any)
		mirrors := hasList && (unit.Value == nil || sameItems(unit.Value, have))
		if !value.Alike(unit.Value, have) && !mirrors {
			paths = append(paths, unit.Path.String())
		}
	}
	return paths
}

// sameItems reports whether two lists have the same ids, which the server gives in any order.
func sameItems(a, b any) bool {
	sorted := func(v any) []string {
		items, _ := v.([]any)
		var texts []string
		for _, item := range items {
			texts = append(texts, value.Text(item))
		}
		slices.Sort(texts)
		return texts
	}
	notID := func(text string) bool { return len(text) != len(shopID)+1 }
	return slices.Equal(sorted(a), sorted(b)) && !slices.ContainsFunc(sorted(a), notID)
}

// compareWithTemplate counts, by KIND.FIELD or "KIND missing", where a server differs from a template. It does not use packctl.
func compareWithTemplate(t testing.TB, s *server, src string) map[string]int {
	differences := map[string]int{}
	compare := func(label, file, path string, identity []string) {
		if _, err := os.Stat(file); err != nil {
			return
		}
		listed := parseObjects(t, s.call("GET "+path+"?limit=-1").Get("data").Raw)

		for _, wanted := range parseObjects(t, ReadFile(t, file)) {
			best := []string{"missing"}
			found := false
			for _, got := range listed {
				if slices.ContainsFunc(identity, func(field string) bool { return !value.Equal(wanted[field], got[field]) }) {
					continue
				}
				if paths := differingFields(wanted, got); !found || len(paths) < len(best) {
					best = paths
				}
				found = true
			}
			for _, path := range best {
				differences[label+"."+path]++
			}
		}
	}

	for kind, identity := range templateKinds {
		compare(kind, filepath.Join(src, kind+".json"), "/"+kind, identity)
	}
	tables, _ := filepath.Glob(filepath.Join(src, "content", "*.json"))
	for _, file := range tables {
		table := strings.TrimSuffix(filepath.Base(file), ".json")
		if len(parseObjects(t, ReadFile(t, file))) == 0 { // its table need not exist
			continue
		}
		key := s.call("GET /fields/" + table).Get("data.#(schema.is_primary_key==true).field").Str
		compare(table, file, "/items/"+table, []string{key})
	}

	for _, file := range parseObjects(t, ReadFile(t, src, "files.json")) {
		if download(t, s, value.Text(file["id"])) != ReadFile(t, src, "assets", value.Text(file["filename_disk"])) {
			differences["files.content"]++
		}
	}
	return differences
}

func download(t testing.TB, s *server, id string) string {
	reply, err := http.Get(s.url + "/assets/" + id + "?access_token=" + s.token)
	Must(t, err)
	defer reply.Body.Close()

	content, err := io.ReadAll(reply.Body)
	Must(t, err)
	return string(content)
}

// checkAllIsNamed fails for each difference that the output of import does not account for.
func checkAllIsNamed(t *testing.T, differences map[string]int, said string) {
	t.Log(differences)
	for _, place := range value.SortedKeys(differences) {
		kind, field, _ := strings.Cut(place, ".")
		_, isKind := templateKinds[kind]
		isOwn := kind == "policies" || kind == "roles" // the public policy keeps its name, and the administrator's are the tenancy's

		named := strings.Contains(said, place)
		switch {
		case field == "missing" || isOwn:
			named = strings.Contains(said, kind+" (") || strings.Contains(said, kind+" for ")
		case !isKind:
			_, columns, _ := strings.Cut(said, "columns that the server fills in anew:")
			named = named || strings.Contains(columns, field)
		}
		if !named {
			t.Errorf("%s differs in %d objects, and import did not say so", place, differences[place])
		}
	}
}

func everything(s *server) []string {
	return append(contents(s, directusKinds), s.call("GET /settings").Get("data").Raw)
}

// importAndDeploy takes a template through to a tenancy, and checks that against the template's files.
func importAndDeploy(t *testing.T, s *server, template string) (install, output) {
	i := newInstall(t, s, nil)
	imported := i.run("packctl import pack --platform directus --from " + template)

	i.apply(0, "deploy")
	Contains(t, i.run("packctl discover"+i.args).stdout, "There is nothing to do.")
	checkAllIsNamed(t, compareWithTemplate(t, s, template+"/src"), imported.stdout)
	return i, imported
}

func TestPublicTemplates(t *testing.T) {
	if *templates == "" {
		t.Skip("the templates are not part of this project; name a checkout of them with -templates")
	}

	for _, name := range []string{"simple-website-cms", "agencyos"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := directus(t)
			before := everything(s)
			i, _ := importAndDeploy(t, s, filepath.Join(*templates, name))

			i.run("packctl export copy --platform directus --target target.yaml --with items --with files")
			i.apply(0, "uninstall", "*=destroy")
			sameLines(t, everything(s), before)

			copied := install{i.user, " copy --target target.yaml"}
			for line := range strings.Lines(ReadFile(t, i.path("copy/pack.yaml"))) {
				if name, isVar := strings.CutSuffix(strings.TrimSpace(line), "_value:"); isVar {
					copied.args += " --var " + name + "_value=another-token"
				}
			}
			copied.apply(0, "deploy")
		})
	}
}

func TestAWholeSolutionOnDirectus(t *testing.T) {
	t.Parallel()
	s := directus(t)
	s.call("PATCH /settings", `{"public_note": "Welcome"}`)
	before := everything(s)
	template := filepath.Join(t.TempDir(), "club")
	Unpack(t, "testdata/template.txtar", template)

	i, imported := importAndDeploy(t, s, template)
	Contains(t, imported.stdout, "users (1)", "members.login (1)", "permissions for collections/long_gone (1)", "the policy Everyone")
	Contains(t, ReadFile(t, i.path("pack/assets/operations/demote.options-code.js")), "module.exports")

	t.Log("what export writes can be deployed, and it names the rest")
	Contains(t, i.run("packctl export plain --platform directus --target target.yaml").stdout, "presets 2", "items/TABLE takes: club, members", "users (1)")
	i.run("packctl export copy --platform directus --target target.yaml --name copy --with items")

	t.Log("rows are the customer's once they are made")
	s.call("PATCH /items/members/b.2", `{"partner": null}`)
	s.call("DELETE /items/members/a,1")
	i.edit("items/members.json", `"gold"`, `"silver"`, `"rows": [`, `"rows": [{"code": "c"},`)
	Equal(t, "created, updated and skipped", i.apply(0, "deploy").json("[create,update,skip]").Raw, "[1,0,1]")
	Equal(t, "the members", s.call("GET /items/members?sort=code").Get("data.#.code").Raw, `["b.2","c"]`)

	t.Log("a file gets new content, and a setting that the customer has made is a decision")
	i.edit("assets/files/dddddddd-0000-4000-8000-000000000003.svg", "blue", "green")
	i.edit("settings.json", `"Club"`, `"Club", "public_note": "Members only"`)
	Contains(t, i.plan("discover").stdout, "settings/settings, changed on both sides", "in public_note")
	i.apply(0, "deploy", "settings=overwrite")
	Contains(t, download(t, s, "dddddddd-0000-4000-8000-000000000003"), "green")

	Contains(t, i.plan("uninstall").stdout, "collections/members, would destroy data")
	i.apply(0, "uninstall", "*=destroy")
	sameLines(t, everything(s), before)

	install{i.user, " copy --target target.yaml"}.apply(0, "deploy")
	i.run("packctl export again --platform directus --target target.yaml --name copy --with items")
	sameFiles(t, filesIn(t, i.path("again")), filesIn(t, i.path("copy")))
}
