package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"toolfit/internal/packctl/tenancy"
	"toolfit/internal/support/fingerprint"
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

func TestAPackAPlatformAndATenancyOfFormat2Open(t *testing.T) {
	t.Parallel()
	var stored tenancy.Objects
	Must(t, json.Unmarshal([]byte(ReadFile(t, "testdata/format-2/tenancy.json")), &stored))
	s, _ := sample(t, stored)
	i := newInstall(t, s, filesIn(t, "testdata/format-2/pack"))
	i.expect(i.plan("discover"), "0/0/0/2/0")

	i.write(map[string]string{"platform.yaml": ReadFile(t, "testdata/format-2/platform.yaml")})
	i.edit("pack.yaml", "platform: sample", "platform: ../platform.yaml")
	i.expect(i.plan("discover"), "0/0/0/2/0")
	i.edit("pack.yaml", "platform: ../platform.yaml", "platform: sample")

	s.call("PATCH /api/lookups/sizes", `{"name": "Theirs"}`)
	i.edit("assets/note.txt", "Small", "Large")
	i.expect(i.apply(0, "deploy"), "0/1/0/1/0")
	Equal(t, "the merged object", s.call("GET /api/lookups/sizes").Get("data.[name,values]").Raw, `["Theirs",["Large\n"]]`)
	i.expect(i.apply(0, "uninstall"), "0/0/2/0/0")
}

// atFixedURLs serves tenancies as http://NAME.test, through a proxy, since the names of packctl's files depend on a target's URL.
func atFixedURLs(u *user, stored map[string]tenancy.Objects) map[string]*server {
	servers := map[string]*server{}
	proxy := http.NewServeMux()
	for name, objects := range stored {
		servers[name], _ = sample(u.t, objects)
		proxy.Handle(name+".test/", servers[name].handler)
	}

	u.env = append(u.env, "HTTP_PROXY="+serve(u.t, proxy), "PACKCTL_STATE="+u.path("state"))
	return servers
}

// The sample's rollout of version 2.0.0 has reached acme, and stopped at globex, which was down.
func TestARolloutAndARollbackOfFormat1Open(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	Must(t, os.CopyFS(u.dir, os.DirFS("testdata/rollout-format-1")))
	var stored map[string]tenancy.Objects
	Must(t, json.Unmarshal([]byte(ReadFile(t, u.path("tenancies.json"))), &stored))
	servers := atFixedURLs(u, stored)
	names := func(target string) string { return servers[target].call("GET /api/lookups").Get("data.#.name").Raw }

	Contains(t, u.run("packctl deploy pack --target customers --decide lookups=delete --plan 3e95081dc5240773").stdout, "1 deployed, 1 done earlier")
	Equal(t, "globex's lookups", names("globex"), `["A2","C"]`)

	acme := install{u, " pack --target customers/acme.yaml"}
	acme.expect(acme.apply(0, "rollback"), "1/1/1/0/0")
	Equal(t, "acme's lookups", names("acme"), `["A","B"]`)
}

const storedSettings = "testdata/settings-format-1"

// writeSetting puts a file into the user's folder of toolfit's settings.
func (u *user) writeSetting(name, text string) {
	settings := ".config"
	if runtime.GOOS == "darwin" {
		settings = "Library/Application Support"
	}
	WriteFiles(u.t, filepath.Join(u.home, settings, "toolfit"), map[string]string{name: text})
}

func TestAFixOfFormat1IsUndone(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.writeSetting("fixes.json", strings.ReplaceAll(ReadFile(t, storedSettings, "fixes.json"), "PROJECT", u.dir))
	u.write(map[string]string{".mcp.json": ReadFile(t, storedSettings, "fixed.json")})

	u.run("toolfit fix notes --undo --yes")
	Equal(t, "the file", ReadFile(t, u.path(".mcp.json")), ReadFile(t, storedSettings, "unfixed.json"))
}

func TestASignInOfFormat1IsRefreshed(t *testing.T) {
	t.Parallel()
	a := newAuthority(t)
	a.change(func() { a.refresh = "dummy-refresh" })
	address := a.url + "/mcp"
	u := newUser(t)
	signIn := strings.ReplaceAll(ReadFile(t, storedSettings, "sign-in.json"), "URL", a.url)
	u.writeSetting("sign-ins/"+fingerprint.Of(address)+".json", signIn)
	u.write(map[string]string{".mcp.json": `{"mcpServers": {"words": {"type": "http", "url": "` + address + `"}}}`})

	Equal(t, "the status", u.run("toolfit inspect .mcp.json --format json").json("servers.0.status").Str, "listed")
	Equal(t, "what it took", a.counts(), "0 sign-ins, 1 refreshes")
}

func TestATaskAndARecordedSolutionOfFormat1Run(t *testing.T) {
	t.Parallel()
	Need(t, "node")
	u := newUser(t, "NOTES_TOKEN="+notesToken)
	Must(t, os.CopyFS(u.path("x"), os.DirFS("testdata/task-format-1")))
	u.write(map[string]string{"x/notes.js": ReadFile(t, "testdata/notes.js")})

	Equal(t, "clean trials", u.run("toolfit run x --trials 2 --format json").json("cells.#.clean").Raw, "[2]")
}
