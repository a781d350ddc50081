package record

import (
	"fmt"
	"testing"

	"toolfit/internal/harness/modelserver"
	"toolfit/internal/model/price"
	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/testkit"
)

// manifestToChange returns a manifest with one of everything.
func manifestToChange() *Manifest {
	server := &Server{
		Name:        "files",
		Version:     "1",
		Protocol:    "old",
		Fingerprint: "a",
		Tools:       map[string]Tool{"read": {Fingerprint: "a", Tokens: 10}},
	}
	arm := &Arm{
		Name:        "mcp",
		Fingerprint: "a",
		Programs:    map[string]string{"gh": "1"},
		Skills:      map[string]string{"tips": "a"},
		Servers:     map[string]*Server{"fs": server},
	}
	return &Manifest{
		Experiment: "one",
		World:      "site",
		Agent:      Agent{Name: "loop", Version: "1", Protocol: "chat", Recipe: "a"},
		Model:      "small",
		Seed:       1,
		TokenCap:   100,
		RequestCap: 5,
		RepeatCap:  3,
		Window:     4096,
		Isolation:  Sandboxed,
		Server:     &modelserver.Facts{Kind: "ollama", Version: "1", Digest: "a", Defaults: map[string]float64{"top_k": 40}},
		Arms:       []*Arm{arm},
		Tasks:      []*Task{{Name: "t", Fingerprint: "a", Seconds: 60}},
	}
}

func differencesAfter(change func(*Manifest)) []Difference {
	after := manifestToChange()
	change(after)
	return Differences(manifestToChange(), after)
}

func TestAnyPartOfAPriceIsADifference(t *testing.T) {
	priced := func(longFactor float64, fingerprint string) *Manifest {
		p := &price.Price{Input: new(1.0), Output: new(2.0), Long: &price.Long{Above: 9, Input: longFactor}}
		return &Manifest{Price: p, PriceFingerprint: fingerprint}
	}

	differences := Differences(priced(2, "a"), priced(3, "b"))
	testkit.Equal(t, "differences", len(differences), 1)
	testkit.Contains(t, differences[0].String(), "2 times the input", "3 times the input")
	testkit.Equal(t, "those from a run stored without a fingerprint", len(Differences(priced(2, ""), priced(3, "b"))), 0)
}

func TestEachKindOfDifference(t *testing.T) {
	server := func(m *Manifest) *Server { return m.Arms[0].Servers["fs"] }

	for _, c := range []struct {
		change      func(*Manifest)
		kind        DifferenceKind
		cause, text string
	}{
		{func(m *Manifest) { m.Experiment = "two" }, DiffExperiment, "experiment", "experiment: was one, is two"},
		{func(m *Manifest) { m.World = "" }, DiffWorld, "world", "world: was site, is none"},
		{func(m *Manifest) { m.WorldFingerprint = "b" }, DiffWorldFiles, "world", "world: its settings or files added"},
		{func(m *Manifest) { m.Agent.Version = "2" }, DiffAgent, "agent", "agent: was loop 1, is loop 2"},
		{func(m *Manifest) { m.Agent.Recipe = "b" }, DiffRecipe, "agent", "agent: its recipe changed"},
		{func(m *Manifest) { m.Model = "large" }, DiffModel, "model", "model: was small, is large"},
		{func(m *Manifest) { m.Server.Digest = "b" }, DiffModelFiles, "model",
			"model: its weights, template or parameters changed"},
		{func(m *Manifest) { m.Agent.Protocol = "other" }, DiffProtocol, "protocol", "protocol: was chat, is other"},
		{func(m *Manifest) { m.Price = &price.Price{Input: new(1.0), Output: new(2.0)} }, DiffPrices, "prices",
			"prices: was unknown, is $1 input, $1 cache write, $1 cache read, $2 output"},
		{func(m *Manifest) { m.Provider = "host" }, DiffProvider, "provider", "provider: was none, is host"},
		{func(m *Manifest) { m.Sampling.TopP = new(0.5) }, DiffSampling, "sampling", "sampling: was none, is top_p 0.5"},
		{func(m *Manifest) { m.Server.Defaults["top_k"] = 20 }, DiffSamplingDefault, "sampling",
			"sampling: was the server's top_k 40, is the server's top_k 20"},
		{func(m *Manifest) { m.Window = 8192 }, DiffWindow, "window", "window: was 4096, is 8192"},
		{func(m *Manifest) { m.Server.Version = "2" }, DiffModelServer, "model server",
			"model server: was ollama 1, is ollama 2"},
		{func(m *Manifest) { m.Seed = 0 }, DiffSeed, "seed", "seed: was 1, is 0"},
		{func(m *Manifest) { m.Solution = "slow" }, DiffSolution, "solution", "solution: was none, is slow"},
		{func(m *Manifest) { m.TokenCap = 0 }, DiffTokenCap, "token cap", "token cap: was 100, is 0"},
		{func(m *Manifest) { m.RequestCap = 6 }, DiffRequestCap, "request cap", "request cap: was 5, is 6"},
		{func(m *Manifest) { m.RepeatCap = 4 }, DiffRepeatCap, "repeat cap", "repeat cap: was 3, is 4"},
		{func(m *Manifest) { m.Isolation = Unproven }, DiffIsolation, "isolation", "isolation: was sandbox, is unproven"},

		{func(m *Manifest) { m.Tasks[0].Fingerprint = "b" }, DiffTaskFile, "a task", "task t: its file changed"},
		{func(m *Manifest) { m.Tasks[0].Seconds = 1.5 }, DiffTimeBudget, "a task",
			"task t: was time budget 60s, is time budget 1.5s"},

		{func(m *Manifest) { m.Arms[0].Fingerprint = "b" }, DiffArmSettings, "its tools", "arm mcp: its settings changed"},
		{func(m *Manifest) { m.Arms[0].ToolSearch = true }, DiffToolSearch, "arm mcp",
			"arm mcp: was tool_search false, is tool_search true"},
		{func(m *Manifest) { m.Arms[0].Enforced = true }, DiffEnforce, "arm mcp",
			"arm mcp: was enforce false, is enforce true"},
		{func(m *Manifest) { m.Arms[0].Programs["gh"] = "2" }, DiffProgram, "its tools", "arm mcp, program gh: was 1, is 2"},
		{func(m *Manifest) { m.Arms[0].Skills = nil }, DiffSkill, "arm mcp, skill tips",
			"arm mcp, skill tips: its files removed"},
		{func(m *Manifest) { m.Arms[0].Files = map[string]string{"x.py": "a"} }, DiffFile, "its tools",
			"arm mcp, file x.py: its content added"},
		{func(m *Manifest) { server(m).Version = "2" }, DiffServerVersion, "its tools",
			"arm mcp, server fs: was files 1, is files 2"},
		{func(m *Manifest) { server(m).Protocol = "new" }, DiffServerProtocol, "its tools",
			"arm mcp, server fs: was protocol old, is protocol new"},
		{func(m *Manifest) { server(m).Tools["enforce"] = Tool{Fingerprint: "b", Tokens: 7} }, DiffTool, "its tools",
			"arm mcp, server fs: tool enforce added (7 tokens)"},
		{func(m *Manifest) { server(m).Tools = nil }, DiffTool, "its tools",
			"arm mcp, server fs: tool read removed (10 tokens)"},
		{func(m *Manifest) { server(m).Tools["read"] = Tool{Fingerprint: "b", Tokens: 12} }, DiffTool, "its tools",
			"arm mcp, server fs: tool read grew from 10 to 12 tokens"},
		{func(m *Manifest) { server(m).Fingerprint = "b" }, DiffInstructions, "its tools",
			"arm mcp, server fs: its instructions changed"},
	} {
		found := differencesAfter(c.change)
		if len(found) != 1 {
			t.Errorf("%s: got %v", c.text, found)
			continue
		}
		testkit.Equal(t, "the text", found[0].String(), c.text)
		testkit.Equal(t, "the kind of "+c.text, found[0].Kind, c.kind)
		testkit.Equal(t, "the cause of "+c.text, found[0].Cause().String(), c.cause)
	}
}

func TestWhatIsNoDifference(t *testing.T) {
	for what, change := range map[string]func(*Manifest){
		"nothing":                      func(*Manifest) {},
		"a window that was not stored": func(m *Manifest) { m.Window = 0 },
		"a recipe that was not stored": func(m *Manifest) { m.Agent.Recipe = "" },
		"a server that was not stored": func(m *Manifest) { m.Server = nil },
		"a task that only one run has": func(m *Manifest) { m.Tasks[0].Name = "other" },
		"an arm that was skipped":      func(m *Manifest) { m.Arms[0] = &Arm{Name: "mcp", Skipped: "no program"} },
	} {
		testkit.Equal(t, what, fmt.Sprint(differencesAfter(change)), "[]")
	}
}

func TestAChangeHidesWhatFollowsFromIt(t *testing.T) {
	found := differencesAfter(func(m *Manifest) {
		m.Model = "large"
		m.Window = 8192
		m.Arms[0].Servers["fs"].Version = "2"
		m.Arms[0].Servers["fs"].Fingerprint = "b"
	})
	testkit.Equal(t, "the differences", fmt.Sprint(found),
		"[model: was small, is large arm mcp, server fs: was files 1, is files 2]")
}

func TestDifferencesAsJSON(t *testing.T) {
	found := differencesAfter(func(m *Manifest) {
		m.Experiment = "<two>"
		m.Tasks[0].Fingerprint = "b"
		m.Arms[0].Fingerprint = "b"
	})
	testkit.Equal(t, "the JSON", string(plainjson.Compact(found)),
		`[{"subject":"experiment","detail":"was one, is <two>"},`+
			`{"subject":"task t","detail":"its file changed","task":"t"},`+
			`{"subject":"arm mcp","detail":"its settings changed","arm":"mcp"}]`)
}
