package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"toolfit/internal/packctl/histories"
	. "toolfit/internal/support/testkit"
)

// shopID and a digit are the id of an object in the shop pack.
const shopID = "cccccccc-0000-4000-8000-00000000000"

func shop(t testing.TB) map[string]string {
	dir := t.TempDir()
	Unpack(t, "testdata/shop.txtar", dir)
	return filesIn(t, dir)
}

func TestWhatACustomerDoesOnDirectus(t *testing.T) {
	t.Parallel()
	s := directus(t)
	before := contents(s, directusKinds)
	i := newInstall(t, s, shop(t))

	t.Log("of two deploys at once, one refuses")
	deploy := "packctl deploy" + i.args + " --plan " + i.plan("discover").json("plan").Str
	var runs sync.WaitGroup
	said := make([]string, 2)
	for n := range said {
		runs.Go(func() { said[n] = i.try(deploy).all() })
	}
	runs.Wait()
	Contains(t, strings.Join(said, ""), "14 created", "refused, and nothing was written")
	Equal(t, "the permissions", s.call("GET /permissions?filter[collection][_eq]=shelves").Get("data.#").Int(), 1)
	Lacks(t, strings.Join(contents(s, "collections fields dashboards panels flows operations policies presets"), ""), "packctl")

	t.Log("changes to different fields merge, and a dropped value goes back")
	s.call("PATCH /fields/shelves/title", `{"meta": {"width": "full"}}`)
	i.edit("collections.json", `"width": "half"`, `"width": "half", "required": true`)
	i.edit("relations.json", `, "schema": {"on_delete": "CASCADE"}`, "")
	i.expect(i.apply(0, "deploy"), "0/2/0/12/0")
	Equal(t, "the field", s.call("GET /fields/shelves/title").Get("data.meta.[width,required]").Raw, `["full",true]`)
	Equal(t, "the rule", s.call("GET /relations/shelves/parent").Get("data.schema.on_delete").Str, "NO ACTION")
	Contains(t, i.run("packctl discover"+i.args).stdout, "Drift, which stays", "fields/shelves.title: meta.width", "nothing to do")

	t.Log("a field that both have set is a decision")
	s.call("PATCH /dashboards/"+shopID+"2", `{"color": "#111111"}`)
	i.edit("dashboards.json", `"By week"`, `"By month", "color": "#222222"`)
	i.expect(i.plan("discover"), "0/0/0/13/1")
	Contains(t, i.run("packctl show").stdout, `color: target "#111111", pack "#222222" (changed on both sides)`)
	i.apply(0, "deploy", "dashboards/Sales:color=keep")
	Equal(t, "the dashboard", s.call("GET /dashboards/"+shopID+"2").Get("data.[color,note]").Raw, `["#111111","By month"]`)

	t.Log("an edit to what the pack leaves at its default is drift")
	s.call("PATCH /policies/"+shopID+"5", `{"admin_access": true}`)
	s.call("PATCH /flows/"+shopID+"3", `{"status": "inactive"}`)
	Contains(t, i.plan("discover").stdout, "(Readers), edited on the target", "admin_access", "(Greet), edited on the target")
	i.expect(i.apply(0, "deploy", "policies=overwrite", "flows=overwrite"), "0/2/0/12/0")
	Equal(t, "the access", s.call("GET /policies/"+shopID+"5").Get("data.admin_access").Bool(), false)

	t.Log("a delete is a decision")
	s.call("DELETE /dashboards/" + shopID + "1")
	Contains(t, i.plan("discover").stdout, "(Stock), deleted on the target: create|skip")
	i.expect(i.apply(0, "deploy", "dashboards=skip"), "0/0/0/12/0")
	Equal(t, "the dashboards", s.call("GET /dashboards").Get("data.#").Int(), 1)
	i.expect(i.apply(0, "deploy", "dashboards=create"), "2/0/0/12/0")

	t.Log("a row that comes while the uninstall runs stops it")
	hash := i.plan("uninstall").json("plan").Str
	s.watch(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodDelete && r.URL.Path == "/dashboards" {
			s.call("POST /items/shelves", `{"title": "Mine"}`)
		}
		next.ServeHTTP(w, r)
	})
	Contains(t, i.exits(1, "packctl uninstall"+i.args+" --plan "+hash).stdout, "collections/shelves has gained data")
	s.meddle.Store(nil)

	i.apply(0, "uninstall", "collections=destroy")
	sameLines(t, contents(s, directusKinds), before)
}

func TestEditingInTheWebAppOfDirectusKeepsAnObjectOurs(t *testing.T) {
	t.Parallel()
	needBrowser(t)
	s := directus(t, "SERVE_APP=true")
	before := contents(s, "collections fields flows operations translations")
	i := newInstall(t, s, shop(t))
	i.apply(0, "deploy")
	preset := s.call("GET /presets").Get("data.0.id").String()

	script, err := filepath.Abs("testdata/directus-app.cjs")
	Must(t, err)
	shown := i.run("node", script, playwright(t), browserPath(t), s.url, shopID+"3", shopID+"4", preset, os.Getenv("TOOLFIT_SHOTS")).stdout
	Contains(t, shown, "As on the label")
	Lacks(t, shown, "packctl")

	planned := i.plan("discover")
	Contains(t, planned.stdout, "fields/shelves.title, edited on the target", "(say), edited on the target", "shelves.All shelves (All shelves), edited on the target")
	i.expect(planned, "0/0/0/11/3")

	i.apply(0, "deploy", "*=overwrite")
	i.expect(i.plan("discover"), "0/0/0/14/0")
	i.apply(0, "uninstall", "*=destroy")
	sameLines(t, contents(s, "collections fields flows operations translations"), before)
}

// releasedPackctl builds the first release from this repository's history.
func releasedPackctl(t *testing.T) string {
	const commit = "cc28a5c"

	dir := t.TempDir()
	archive := exec.Command("git", "archive", "--output", dir+"/source.tar", commit)
	archive.Dir = ".."
	if err := archive.Run(); err != nil {
		t.Skipf("this copy of the source lacks the commit %s: %v", commit, err)
	}
	finish(t, exec.Command("tar", "-xf", dir+"/source.tar", "-C", dir))

	build := exec.Command("go", "build", "-buildvcs=false", "-trimpath", "./cmd/packctl")
	build.Dir = dir
	finish(t, build)
	return filepath.Join(dir, "packctl")
}

func TestATenancyOfTheReleasedPackctl(t *testing.T) {
	t.Parallel()
	s := directus(t)
	before := contents(s, directusKinds)
	i := newInstall(t, s, shop(t))
	released := releasedPackctl(t)
	hash := i.run(released + " discover --format json" + i.args).json("plan").Str
	i.run(released + " deploy" + i.args + " --plan " + hash)
	Contains(t, s.call("GET /fields/shelves/title").Get("data.meta.note").Str, "[packctl:1 ")

	i.expect(i.plan("discover"), "0/0/0/14/0")
	Contains(t, i.run("packctl discover"+i.args).stdout, "moves 12 stamps of an earlier packctl", "packctl deploy")

	s.call("PATCH /fields/shelves/title", `{"meta": {"width": "full"}}`)
	s.call("PATCH /policies/"+shopID+"5", `{"admin_access": true}`)
	i.edit("collections.json", `"width": "half"`, `"width": "half", "required": true`)
	i.edit("dashboards.json", `, "note": "By week"`, "")
	i.expect(i.plan("discover"), "0/2/0/11/1")
	i.expect(i.apply(0, "deploy", "policies=overwrite"), "0/3/0/11/0")

	Equal(t, "the field", s.call("GET /fields/shelves/title").Get("data.meta.[width,required,note]").Raw, `["full",true,"As on the label"]`)
	Lacks(t, strings.Join(contents(s, "collections fields dashboards panels flows operations policies presets"), ""), "packctl", "By week")
	Contains(t, i.run("packctl discover"+i.args).stdout, "14 unchanged", "nothing to do")
	Contains(t, i.exits(1, released+" discover"+i.args).stderr, "newer packctl")

	i.apply(0, "uninstall")
	sameLines(t, contents(s, directusKinds), before)
}

var directusHistories = flag.Int("directus-histories", 2, "how many histories TestHistoriesOnDirectus plays")

func TestHistoriesOnDirectus(t *testing.T) {
	t.Parallel()
	s := directus(t)

	total := histories.Tally{}
	for seed := range *directusHistories {
		played := t.Run(fmt.Sprint(seed), func(t *testing.T) {
			for event, n := range histories.Play(t, uint64(seed), histories.Stage{Server: s.handler, Token: s.token}) {
				total[event] += n
			}
		})
		if !played { // it has left the tenancy as it was when it failed
			break
		}
	}
	t.Log(total)
}
