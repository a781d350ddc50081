package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"toolfit/internal/packctl/tenancy"
	. "toolfit/internal/support/testkit"
)

// What a release stored must open in every later one. The samples are never written again.
func TestFormat1StillOpens(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	Must(t, os.CopyFS(u.dir, os.DirFS("testdata/format-1")))
	Equal(t, "the run's cells", u.run("toolfit report run --format json").json("cells.#.[arm,clean,mean_clean_tokens]").Raw, strings.TrimSpace(ReadFile(t, u.path("cells.json"))))
	Equal(t, "the cells from CSV", u.run("toolfit report trials.csv --format json").json("cells.#.[arm,clean,mean_clean_tokens]").Raw, strings.TrimSpace(ReadFile(t, u.path("cells.json"))))
	Contains(t, u.run("toolfit report run --format html").stdout, "hello")
	u.run("toolfit rescore run --dry-run")
	Equal(t, "the requests in the transcripts", u.run("toolfit profile run --format json").json("totals.requests").Int(), 3)
	Equal(t, "clean trials", u.run("toolfit run experiment --trials 1 --prices prices.yaml --format json").json("cells.#.clean").Raw, "[0,1]")

	Contains(t, u.run("toolfit run experiment --trials 2 --out run").stderr, "Resuming: 2 of 4")

	var stamped tenancy.Objects
	Must(t, json.Unmarshal([]byte(ReadFile(t, u.path("tenancy.json"))), &stamped))
	s, _ := sample(t, stamped)
	u.write(map[string]string{"target.yaml": strings.Replace(ReadFile(t, u.path("target.yaml")), "URL", s.url, 1)})
	u.env = append(u.env, "PACKCTL_STATE="+u.path("state"))
	reports, _ := filepath.Glob(u.path("state/reports/*.json"))
	Contains(t, u.run("packctl show fields/size --plan "+strings.TrimSuffix(filepath.Base(reports[0]), ".json")).stdout, "fields/size (Size): create; done")
	i := install{u, " pack --target target.yaml"}
	i.expect(i.plan("discover"), "0/0/0/4/0")
	i.edit("fields.json", `"label": "Größe"`, `"type": "text"`)
	i.expect(i.plan("discover"), "0/1/0/3/0")
	uninstall := i.apply(0, "uninstall")
	Equal(t, "deleted and released", uninstall.json("[delete,release]").Raw, "[3,1]")
}

func TestAStoreOfFormat1Opens(t *testing.T) {
	t.Parallel()
	Slow(t)
	u := newUser(t)
	Must(t, os.CopyFS(u.dir, os.DirFS("testdata/cluster-format-1")))
	store := " --store file://" + u.path("store")

	u.run("toolfit-cluster fetch x-20261230-092154-vnkl --out run" + store)
	Must(t, os.Rename(u.path("cluster.json"), u.path("run/cluster.json")))
	Contains(t, u.run("toolfit-cluster fetch run"+store).stderr, "The run is in run")
	Equal(t, "the cells", u.run("toolfit report run --format json").json("cells.#.[arm,trials,clean]").Raw, `[["cli",2,2]]`)
	spent, _ := u.dollars("run")
	Equal(t, "the dollars", cents(spent), "0.010")
	Contains(t, u.run("toolfit show run note/cli/2").stdout, "echo hello")
}

func TestAMatrixAndABaselineOfAnEarlierReleaseOpen(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	Must(t, os.CopyFS(u.dir, os.DirFS("testdata/format-2")))

	for _, stored := range []string{"run", "baseline.json"} {
		o := u.run("toolfit report --format json " + stored)
		Equal(t, stored+": the cells", o.json("cells.#.[model,arm,clean]").Raw, `[["reference","shell",1],["reference:gpt-5","shell",1]]`)
		Equal(t, stored+": the floors", o.json("drivers.#.rule.floor").Raw, "[0.9,0.9]")
	}
	Contains(t, u.run("toolfit compare baseline.json run --max-cost-rise 0").stdout, "Nothing that the manifests record")
}

func TestAPackAndATenancyOfFormat2Open(t *testing.T) {
	t.Parallel()
	var stored tenancy.Objects
	Must(t, json.Unmarshal([]byte(ReadFile(t, "testdata/format-2/tenancy.json")), &stored))
	s, _ := sample(t, stored)
	i := newInstall(t, s, filesIn(t, "testdata/format-2/pack"))
	i.expect(i.plan("discover"), "0/0/0/2/0")

	s.call("PATCH /api/lookups/sizes", `{"name": "Theirs"}`)
	i.edit("assets/note.txt", "Small", "Large")
	i.expect(i.apply(0, "deploy"), "0/1/0/1/0")
	Equal(t, "the merged object", s.call("GET /api/lookups/sizes").Get("data.[name,values]").Raw, `["Theirs",["Large\n"]]`)
	i.expect(i.apply(0, "uninstall"), "0/0/2/0/0")
}
