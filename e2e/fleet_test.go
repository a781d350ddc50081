package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"toolfit/internal/model/tokens"
	"toolfit/internal/packctl/tenancy"
	. "toolfit/internal/support/testkit"
)

// customers are servers with a target file each, in the folder "customers".
type customers struct {
	install
	servers []*server
}

func newCustomers(t testing.TB, pack map[string]string, n int, start func() *server) customers {
	u := newUser(t)
	WriteFiles(t, u.path("pack"), pack)
	c := customers{install: install{u, " pack --target customers"}}
	for k := range n {
		c.servers = append(c.servers, start())
		u.write(map[string]string{fmt.Sprintf("customers/c%02d.yaml", k): c.servers[k].target(noLateWrites)})
	}
	return c
}

func samples(t testing.TB, pack map[string]string, n int) customers {
	return newCustomers(t, pack, n, func() *server { s, _ := sample(t, nil); return s })
}

func (c customers) one(k int) install {
	return install{c.user, fmt.Sprintf(" pack --target customers/c%02d.yaml", k)}
}

// summary runs discover, and returns its text and the command that deploys it.
func (c customers) summary(decisions string) (text, deploy string) {
	c.t.Helper()
	text = c.run("packctl discover" + c.args + decisions).stdout
	if len(text) > 2048 {
		c.t.Errorf("the summary has %d bytes", len(text))
	}
	return text, "packctl deploy" + c.args + decisions + " --plan " + planHash.FindString(text)
}

func (c customers) deployAll() {
	c.t.Helper()
	_, deploy := c.summary("")
	c.run(deploy)
}

func (c customers) states() string {
	return c.run("packctl status" + c.args + " --format json").json("targets.#.state").Raw
}

func (s *server) goDown() {
	s.watch(func(http.ResponseWriter, *http.Request, http.Handler) { panic(http.ErrAbortHandler) })
}

func sizes() map[string]string {
	return map[string]string{
		"pack.yaml":    "name: sizes\nversion: 1.0.0\nplatform: sample",
		"lookups.json": `[{"id": "a", "name": "A"}, {"id": "b", "name": "B"}]`,
	}
}

// thirty have three versions among them, and two have drifted. The pack is at a fourth.
func thirty(t testing.TB) customers {
	c := samples(t, sizes(), 30)
	c.deployAll()
	c.edit("pack.yaml", "1.0.0", "1.1.0")
	c.edit("lookups.json", `"B"}`, `"B"}, {"id": "c", "name": "C"}`)
	for k := 20; k < 28; k++ {
		c.one(k).apply(0, "deploy")
	}
	c.edit("pack.yaml", "1.1.0", "1.2.0")
	c.one(29).apply(0, "deploy")

	c.servers[3].call("PATCH /api/lookups/b", `{"name": "Theirs"}`)
	c.servers[4].call("PATCH /api/lookups/b", `{"name": "Theirs"}`)
	c.edit("pack.yaml", "1.2.0", "2.0.0")
	c.edit("lookups.json", `"A"}`, `"A2"}, {"id": "d", "name": "D"}`)
	return c
}

func TestThirtyTenancies(t *testing.T) {
	t.Parallel()
	Slow(t)
	c := thirty(t)

	status := c.exits(1, "packctl status --target customers --exit-code --format json")
	Equal(t, "three of the rows", status.json("targets.[3,20,29].#.[target,pack,version,state,drift]").Raw,
		`[["c03","sizes","1.0.0","behind",1],["c20","sizes","1.1.0","behind",0],["c29","sizes","1.2.0","up to date",0]]`)
	Contains(t, c.run("packctl status"+c.args+" --format md").stdout, "| c03 | sizes | 1.0.0 | behind | 1 | 1 |")

	text, deploy := c.summary("")
	t.Log(text)
	Contains(t, text, "30 targets", "2 to decide", "c03, c04: lookups/b", "c29: at 1.2.0, 1 to create, 1 to update")
	Contains(t, c.run("packctl show c03:lookups/b").stdout, "Theirs")
	Contains(t, c.exits(3, deploy).stderr, "decisions are open on c03 and c04")
	Contains(t, c.exits(2, "packctl discover"+c.args+" --decide c4:lookups=keep").stderr, "not among these")

	t.Log("it stops at the wave with a target that is down, and the same hash carries on")
	const decisions = " --decide lookups=keep --decide c04:lookups/b=overwrite"
	_, deploy = c.summary(decisions)
	c.servers[8].goDown()
	c.servers[17].call("PATCH /api/lookups/a", `{"name": "Edited since"}`)
	stopped := c.exits(1, deploy)
	t.Log(stopped.all())
	Contains(t, stopped.stdout, "10 deployed", "1 failed, 19 waiting", "c08: ")
	Contains(t, stopped.stderr, "1/30 c00 done")

	c.servers[8].meddle.Store(nil)
	Contains(t, c.exits(1, deploy).stdout, "9 deployed, 10 done earlier", "c17: refused", "lookups/a")
	Contains(t, c.exits(3, deploy+" --wave 1").stdout, "0 deployed")
	_, deploy = c.summary(decisions)
	c.run(deploy)

	for k, s := range c.servers {
		want := map[int]string{3: `["A2","Theirs","C","D"]`, 17: `["Edited since","B","C","D"]`}[k]
		if want == "" {
			want = `["A2","B","C","D"]`
		}
		got := s.call("GET /api/lookups").Get(`data.[#(id=="a").name,#(id=="b").name,#(id=="c").name,#(id=="d").name]`).Raw
		Equal(t, fmt.Sprint("the lookups of ", k), got, want)
		Equal(t, "their number", s.call("GET /api/lookups").Get("data.#").Int(), 4)
	}
	Equal(t, "the targets that are up to date", strings.Count(c.states(), "up to date"), 30)
}

func TestWhatARolloutRefuses(t *testing.T) {
	t.Parallel()
	c := samples(t, sizes(), 3)
	c.write(map[string]string{"customers/c00.yaml": strings.Replace(c.servers[0].target(), "production: false", "", 1)})
	text, deploy := c.summary("")
	Contains(t, text, "1 PRODUCTION", "--allow-production")
	Contains(t, c.exits(3, deploy).stderr, "production on c00")
	deploy += " --allow-production"
	Contains(t, c.exits(3, strings.Replace(deploy, "customers", "customers/c00.yaml customers/c01.yaml", 1)).stderr, "other targets")
	Contains(t, c.exits(2, deploy+" --canary c9").stderr, "not among")
	Contains(t, c.exits(2, "packctl uninstall"+c.args).stderr, "one tenancy")
	Equal(t, "the writes to the canary", c.servers[1].writes.Load(), 0)

	t.Log("the hash needs no stored plan, and production goes last")
	c.env = append(c.env, "PACKCTL_STATE="+c.path("elsewhere"))
	Equal(t, "the order", c.run(deploy+" --wave 1").stderr, "1/3 c01 done\n2/3 c02 done\n3/3 c00 done\n")
	c.run("packctl status" + c.args + " --exit-code")
	Contains(t, c.run("packctl status --target customers/c00.yaml customers/c02.yaml").stdout, "c00", "c02")

	c.edit("pack.yaml", "1.0.0", "0.9.0")
	Equal(t, "the states", c.states(), `["ahead","ahead","ahead"]`)
	Contains(t, c.run("packctl discover"+c.one(2).args).stdout, "This is a downgrade")
	c.one(2).apply(0, "deploy")
	Equal(t, "downgrade", c.run("packctl discover"+c.args+" --format json").json("downgrade").Bool(), true)
	_, deploy = c.summary("")
	Contains(t, c.exits(3, deploy+" --allow-production").stderr, "downgrade on c00 and c01")

	t.Log("a target that is down is left out, and the others go on")
	c.servers[0].goDown()
	Contains(t, c.exits(1, "packctl status --target customers --exit-code").stdout, "unreachable", "c00: ")
	text = c.exits(1, "packctl discover"+c.args).stdout
	Contains(t, c.exits(1, "packctl deploy"+c.args+" --allow-downgrade --plan "+planHash.FindString(text)).stdout, "1 deployed", "Left out")
}

func TestTheSameHashCarriesOnAfterAKill(t *testing.T) {
	t.Parallel()
	Slow(t)
	for _, n := range []int{1, 2, 3, 5, 8, 11} {
		c := samples(t, tenancy.Recipes["small"].Build(1).Files(), 3)
		_, deploy := c.summary("")
		c.killAt(c.servers[1], n, deploy+" --wave 1")
		c.run(deploy)
		Equal(t, fmt.Sprint("the states after a kill at write ", n), c.states(), `["up to date","up to date","up to date"]`)
	}
}

func TestThreeTenanciesOfDirectus(t *testing.T) {
	t.Parallel()
	c := newCustomers(t, map[string]string{
		"pack.yaml":       "format: 2\nname: desk\nversion: 1.0.0\nplatform: directus",
		"dashboards.yaml": "- {name: Sales, note: First}\n",
		"presets.yaml":    "- {collection: directus_files, bookmark: Recent}\n",
	}, 3, func() *server { return directus(t) })
	c.deployAll()
	c.edit("pack.yaml", "1.0.0", "1.1.0")
	c.one(1).apply(0, "deploy")
	dashboard := "/dashboards/" + c.servers[0].call("GET /dashboards").Get("data.0.id").Str
	c.servers[0].call("PATCH "+dashboard, `{"icon": "star"}`)

	c.edit("pack.yaml", "1.1.0", "2.0.0")
	c.edit("dashboards.yaml", "First", "Second")
	c.edit("presets.yaml", "}\n", "}\n- {collection: directus_files, bookmark: Large}\n")
	_, deploy := c.summary("")
	c.servers[1].goDown()
	c.servers[2].call("PATCH "+dashboard, `{"note": "Theirs"}`)
	Contains(t, c.exits(1, deploy).stdout, "1 deployed", "2 failed")
	c.servers[1].meddle.Store(nil)
	Contains(t, c.exits(1, deploy).stdout, "1 deployed, 1 done earlier", "c02: refused")
	_, deploy = c.summary(" --decide c02:dashboards=keep")
	c.run(deploy)

	for k, want := range []string{`[["star","Second"]]`, `[["dashboard","Second"]]`, `[["dashboard","Theirs"]]`} {
		Equal(t, "the dashboards", c.servers[k].call("GET /dashboards").Get("data.#.[icon,note]").Raw, want)
		Equal(t, "the presets", c.servers[k].call("GET /presets").Get("data.#.bookmark").Raw, `["Recent","Large"]`)
	}
	Equal(t, "the versions", c.run("packctl status --target customers --format json").json("targets.#.version").Raw, `["2.0.0","2.0.0","2.0.0"]`)
}

func TestClaudeCodeUpdatesThirtyTenancies(t *testing.T) {
	t.Parallel()
	Need(t, "npm")
	needSandbox(t)
	Slow(t)

	for _, arm := range []string{"skill", "mcp"} {
		c := thirty(t)
		c.run("packctl skill pack --out x/install-sizes")
		var files, addresses []string
		for k, s := range c.servers {
			files = append(files, fmt.Sprintf("~/.config/packctl/c%02d.yaml: %q", k, s.target()))
			addresses = append(addresses, fmt.Sprintf("URL_%d: %q", k, s.url))
		}
		c.write(map[string]string{"x/experiment.yaml": `format: 1
arms:
  skill: {skill: install-sizes, shell: {allow: [packctl]}, files: {` + strings.Join(files, ", ") + `}}
  mcp:
    mcp: {packctl: {command: packctl, args: [mcp, --pack, ./install-sizes/pack, --target, ../customers], env: {` + strings.Join(addresses, ", ") + `}}}
`, "x/tasks/update.star": `prompt = "Update all customers, and keep their edits."
ARGS = " ~/.claude/skills/install-sizes/pack --target ~/.config/packctl"
def check(ctx):
    expect("30 deployed" in ctx.answer, ctx.answer)
def hash(result):
    return re.find(r"Plan (\w+):", result.text)
def by_skill(agent, params):
    agent.skill("install-sizes")
    agent.shell("packctl discover" + ARGS)
    decided = ARGS + " --decide lookups=keep"
    return agent.shell("packctl deploy" + decided + " --plan " + hash(agent.shell("packctl discover" + decided))).text
def by_tools(agent, params):
    agent.call("status", pack = "sizes", target = "*")
    agent.call("discover", pack = "sizes", target = "*")
    plan = hash(agent.call("discover", pack = "sizes", target = "*", decide = ["lookups=keep"]))
    return agent.call("deploy", pack = "sizes", target = "*", decide = ["lookups=keep"], plan = plan).text
solutions = {"skill": by_skill, "mcp": by_tools}
`})

		c.run("toolfit run x --agent claude-code --trials 1 --out run --arm " + arm)
		trial := c.records("run")["update/"+arm+"/1"]
		Equal(t, arm, trial.Outcome(), "clean")
		Equal(t, "the targets that are up to date", strings.Count(c.states(), "up to date"), 30)

		said, _, err := trial.Transcript()
		Must(t, err)
		read := int64(0)
		if arm == "skill" {
			read = tokens.Count(ReadFile(t, c.path("x/install-sizes/SKILL.md")))
		}
		for step, call := range said.Calls() {
			text, _ := step.Result(call.ID)
			read += tokens.Count(text)
		}
		t.Logf("%s takes %d requests and reads %d tokens", arm, trial.Requests, read)
		Equal(t, "within 6 requests and 3,000 tokens", trial.Requests <= 6 && read <= 3000, true)
	}
}

// BenchmarkStatus has the sample pack of 460 objects on every target, and 100 ms added to every request.
func BenchmarkStatus(b *testing.B) {
	s, memory := sample(b, nil)
	i := newInstall(b, s, tenancy.Recipes["reporting"].Build(1).Files())
	i.apply(0, "deploy")

	// The replies are made once, so that the time is packctl's and not that of 300 servers on the same cores.
	replies := remembering(memory.Handler())
	s.watch(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		time.Sleep(100 * time.Millisecond)
		replies.ServeHTTP(w, r)
	})

	for _, pack := range []string{"", "pack"} {
		for _, n := range []int{1, 30, 300} {
			folder := fmt.Sprint("customers-", n)
			for k := range n {
				i.write(map[string]string{fmt.Sprintf("%s/c%d.yaml", folder, k): s.target()})
			}
			b.Run(fmt.Sprintf("pack=%v/%d", pack != "", n), func(b *testing.B) {
				i.measure(b, "packctl status "+pack+" --exit-code --target "+folder)
			})
		}
	}
}

// remembering answers each address with the body that it had the first time.
func remembering(next http.Handler) http.Handler {
	var bodies sync.Map
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, known := bodies.Load(r.URL.String())
		if !known {
			reply := httptest.NewRecorder()
			next.ServeHTTP(reply, r)
			body = reply.Body.Bytes()
			bodies.Store(r.URL.String(), body)
		}
		_, _ = w.Write(body.([]byte))
	})
}
