package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"toolfit/internal/packctl/tenancy"
	"toolfit/internal/packctl/value"
	. "toolfit/internal/support/testkit"
)

// noLateWrites shortens the wait for a lost write, since a spoiler lets none land late.
const noLateWrites = "settle: 100ms"

// A spoiler stands between packctl and a server, and spoils about one write in five.
type spoiler struct {
	sync.Mutex
	random  *rand.Rand
	process *os.Process
	done    map[string]int
}

func (s *spoiler) meddle(w http.ResponseWriter, r *http.Request, next http.Handler) {
	s.Lock()
	defer s.Unlock()
	faults := []string{"500", "500 after", "429", "503", "502 after", "lost", "lost after", "kill", "kill after"}
	n := s.random.IntN(5 * len(faults))
	if r.Method == http.MethodGet || n >= len(faults) || s.process == nil {
		next.ServeHTTP(w, r)
		return
	}
	s.done[faults[n]]++
	fault, after := strings.CutSuffix(faults[n], " after")
	if after {
		next.ServeHTTP(httptest.NewRecorder(), r)
	}
	if fault == "kill" {
		_ = s.process.Kill()
	}
	if status := map[string]int{"500": 500, "429": 429, "502": 502, "503": 503}[fault]; status != 0 {
		w.WriteHeader(status)
		return
	}
	panic(http.ErrAbortHandler)
}

// converge plans and applies until it succeeds, as a user would. No plan may ask anything new.
func (s *spoiler) converge(i install, command string, decisions ...string) {
	i.t.Helper()
	for range 100 {
		plan := i.plan(strings.Replace(command, "deploy", "discover", 1), decisions...)
		if plan.json("decisions").Int() > 0 {
			i.t.Fatalf("an interruption led to a question:\n%s", plan.stdout)
		}
		var said strings.Builder
		cmd := i.command("packctl "+command+i.args+" --plan "+plan.json("plan").Str, decided(decisions)...)
		cmd.Stdout, cmd.Stderr = &said, &said
		s.Lock()
		err := cmd.Start()
		s.process = cmd.Process
		s.Unlock()
		Must(i.t, err)
		err = cmd.Wait()
		s.Lock()
		s.process = nil
		s.Unlock()
		if err == nil {
			return
		}
		if code := cmd.ProcessState.ExitCode(); code != -1 && !strings.Contains(said.String(), "Stopped: ") {
			i.t.Fatalf("exit %d:\n%s", code, &said)
		}
	}
	i.t.Fatal("it does not converge")
}

// seeded runs a test many times side by side, since each mostly waits, and checks that every fault was met.
func seeded(t *testing.T, runs int, test func(t *testing.T, seed int, s *spoiler)) {
	var group errgroup.Group
	group.SetLimit(12)
	spoilers := make([]*spoiler, runs)
	for seed := range runs {
		spoilers[seed] = &spoiler{random: rand.New(rand.NewPCG(uint64(seed), 0)), done: map[string]int{}}
		group.Go(func() error {
			t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, seed, spoilers[seed]) })
			return nil
		})
	}
	_ = group.Wait()
	total := map[string]int{}
	for _, s := range spoilers {
		for fault, n := range s.done {
			total[fault] += n
		}
	}
	t.Log(total)
	Equal(t, "the kinds of fault that were met", len(total), 9)
}

// giteaSeeds keeps the whole suite within its time. On two slow cores, 200 take over a quarter of an hour.
var giteaSeeds = flag.Int("gitea-seeds", 40, "how many seeded runs TestFaultsOnGitea makes")

// Gitea takes any number of labels, milestones and hooks with one name, so a write sent twice would show.
func TestFaultsOnGitea(t *testing.T) {
	t.Parallel()
	g, pack := gitea(t), example(t, "gitea-project")
	pack["labels.json"] = `[{"name": "bug", "color": "d73a4a"}, {"name": "feature", "color": "0075ca"}]`
	var inner http.Handler
	g.watch(func(w http.ResponseWriter, r *http.Request, next http.Handler) { inner = next; next.ServeHTTP(w, r) })
	g.call("GET /api/v1/version")
	seeded(t, *giteaSeeds, func(t *testing.T, seed int, s *spoiler) {
		own := (&server{t: t, scheme: g.scheme, token: g.token}).serve(inner)
		r := newRepo(t, own, fmt.Sprint("r", seed), pack)
		r.write(map[string]string{"target.yaml": ReadFile(t, r.path("target.yaml")) + noLateWrites})
		r.addStrangers()
		before := r.contents()
		own.watch(s.meddle)
		count := func(want int) {
			t.Helper()
			now := r.contents()
			Equal(t, "the objects, with the ledger", len(now), len(before)+want+1)
			Contains(t, strings.Join(now, "\n"), before...)
		}
		s.converge(r.install, "deploy")
		count(7)
		if seed%2 == 0 {
			r.edit("labels.json", "feature", "enhancement", "d73a4a", "ff0000")
			r.edit("hooks.json", "${var.ci_url}", "https://new.example.com/")
			r.edit("branch_protections.json", `"required_approvals": 1`, `"required_approvals": 4`)
			s.converge(r.install, "deploy", "*=delete")
			count(7)
		}
		r.expect(r.plan("discover"), "0/0/0/7/0")
		s.converge(r.install, "uninstall")
		sameLines(t, r.contents(), before)
	})
}

// sample serves a tenancy in memory.
func sample(t testing.TB, before tenancy.Objects) (*server, *tenancy.Tenancy) {
	memory := tenancy.New("sample-token-0123456789")
	memory.Load(before)
	return (&server{t: t, scheme: "Bearer", token: memory.Token}).serve(memory.Handler()), memory
}

// The sample has what Gitea lacks: batches, references, a cycle, and names that must be swapped.
func TestFaultsOnTheSample(t *testing.T) {
	Slow(t)
	recipe := tenancy.Recipe{Name: "tiny", Lookups: 1, Fields: 5, Forms: 1, Workspaces: 2, Insights: 2, Views: 2, Dashboards: 2, Rules: 1, Flows: []int{500}}
	seeded(t, 40, func(t *testing.T, seed int, s *spoiler) {
		build := recipe.Build(uint64(seed))
		server, memory := sample(t, build.Before)
		before, i := string(value.Encode(memory.Dump())), newInstall(t, server, build.Files(), noLateWrites)
		server.watch(s.meddle)
		s.converge(i, "deploy", "*=reuse")
		a, b := value.Text(build.Pack["views"][0]["name"]), value.Text(build.Pack["views"][1]["name"])
		i.edit("views.json", a, b, b, a)
		s.converge(i, "deploy", "*=reuse")
		i.expect(i.plan("discover", "*=reuse"), "0/0/0/12/0")
		s.converge(i, "uninstall")
		Equal(t, "the tenancy", string(value.Encode(memory.Dump())), before)
	})
}
