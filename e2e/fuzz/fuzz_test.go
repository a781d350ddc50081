// Package fuzz gives arbitrary text to each parser that has no fuzz target in its own package. None may
// panic, and a reader of users' files may refuse one only as bad input, which names the file and exits with 2.
package fuzz

import (
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"toolfit/internal/harness/evals"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/ledger"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/schedule"
	"toolfit/internal/harness/task"
	"toolfit/internal/harness/world/registry"
	"toolfit/internal/model/modelname"
	"toolfit/internal/model/price"
	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
	"toolfit/internal/profile"
	"toolfit/internal/report"
	"toolfit/internal/support/duration"
	"toolfit/internal/support/envvar"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/packages"
	"toolfit/internal/support/redact"
	"toolfit/internal/support/skillfile"
	"toolfit/internal/support/sse"
	. "toolfit/internal/support/testkit"
	"toolfit/internal/support/usererror"
	"toolfit/platforms"
)

// A reader is given the path of a file that has this name, beside some others.
type reader struct {
	name, sample string
	read         func(path string) error
}

func errorOf[T any](_ T, err error) error { return err }

func readers(t testing.TB) []reader {
	sample := func(path string) string { return ReadFile(t, "../testdata", path) }
	client := func(path string) error { return errorOf(mcpconfig.Read(path, "/project")) }
	tasks := func(path string) error {
		if _, err := task.Load(path); !errors.Is(err, task.ErrDraft) {
			return err
		}
		return nil
	}
	packs := func(path string) error { return errorOf(pack.Load(filepath.Dir(path), pack.Options{})) }

	return []reader{
		{"experiment.yaml", ReadFile(t, "../../experiments/install/experiment.yaml"), func(path string) error {
			return errorOf(experiment.Load(filepath.Dir(path), registry.Names()))
		}},
		{"t.yaml", "prompt: Add {n}.\nparams: {n: {int: [1, 2]}}\nsetup: [{call: {tool: a}, save: {id: {jq: .id}}}]\n" +
			"expect: [{file: {path: a, matches: '{id}'}}]\nsolution: [{shell: 'echo {n}'}]", tasks},
		{"evals.json", `{"skill_name": "a", "evals": [{"id": 1, "prompt": "p", "assertions": [{"text": "t"}], "files": ["f"]}]}`,
			func(path string) error { return errorOf(evals.Read(path)) }},
		{".mcp.json", `{"mcpServers": {"a": {"command": "npx", "env": {"A": "${B:-c}"}}, /* b */ "b": {"url": "http://b",}}}`, client},
		{"config.toml", "[mcp_servers.a]\ncommand = 'a'\nenv_vars = ['A']\n[mcp_servers.a.env]\nB = 'c'", client},
		{"SKILL.md", "---\nname: a\ndescription: Use: it\n---\n[b](b.md)", func(path string) error { return errorOf(skillfile.Read(filepath.Dir(path))) }},
		{"prices.yaml", "format: 1\nmodels: {m: {input: 1, output: 2, hours: {'00:30-16:30': {input: 1, output: 1}}}}",
			func(path string) error { return errorOf(price.Load(path)) }},
		{"trials.csv", sample("format-1/trials.csv"), readReport},
		{"baseline.json", sample("format-2/baseline.json"), readReport},
		{"target.yaml", "url: http://a\noauth: {url: /t, client_id: a, client_secret: b}\ntimeout: 2m",
			func(path string) error { return errorOf(target.Load(path)) }},
		{"pack.yaml", "format: 2\nname: a\nversion: 1.0.0\nplatform: gitea\nneeds: {b: ^1.2}\nvars: {c: {default: d}}", packs},
		{"labels.yaml", "- {name: '${var.owner}', description: {$file: pack.yaml}}", packs},
		{record.LinkFile, sample("cluster-format-1/cluster.json"), func(path string) error { return errorOf(record.ReadLink(filepath.Dir(path))) }},
	}
}

func readReport(path string) error {
	built, err := report.Of(report.Options{}, path)
	if err != nil {
		return err
	}
	return built.Write(io.Discard, "text")
}

func FuzzFiles(f *testing.F) {
	all := readers(f)
	for i, r := range all {
		f.Add(uint8(i), r.sample)
	}

	f.Fuzz(func(t *testing.T, which uint8, text string) {
		r := all[int(which)%len(all)]
		files := map[string]string{r.name: text}
		switch r.name {
		case "experiment.yaml":
			files["tasks/t.yaml"] = "prompt: p\nexpect: [{answer: {contains: a}}]"
		case "labels.yaml":
			files["pack.yaml"] = "format: 2\nname: a\nversion: 1.0.0\nplatform: gitea"
		}

		if err := r.read(filepath.Join(Folder(t, files), r.name)); err != nil && !usererror.Is(err) {
			t.Errorf("%s is refused, but not as bad input: %v", r.name, err)
		}
	})
}

func FuzzWords(f *testing.F) {
	for _, seed := range []string{
		"${A:-b} $${c}", "1m30s", "7d", "2026-12-01T14:30", "npx -y --package=a@1 b", "uv --directory a run --with b[c,d]>=1 e", "@a/b@1.2.3",
		"us.anthropic.claude-sonnet-4-6-20260101-v1:0", "labels/bug:color=keep", "a.*.b", "event: a\r\ndata: b\n\n", "https://a:secret12@b/?key=c",
		`{"cells":[{"task":"t"}],"order":"AAAA"}`, `{"task":"t","cost_usd":1}`,
	} {
		f.Add(seed)
	}
	text, err := platforms.Files.ReadFile("gitea.yaml")
	Must(f, err)
	gitea, err := platform.Parse("gitea.yaml", string(text))
	Must(f, err)

	f.Fuzz(func(t *testing.T, text string) {
		_, _ = envvar.Expand(text, func(string) (string, error) { return "", nil })
		if quoted, err := envvar.Expand(envvar.Quote(text), nil); err != nil || quoted != text {
			t.Errorf("quoted, it reads back as %q, %v", quoted, err)
		}
		if length, err := duration.Parse(text); err == nil && length <= 0 {
			t.Errorf("it lasts %v", length)
		}
		if words := strings.Fields(text); len(words) > 0 {
			if launch, _ := packages.ParseLaunch(words); launch != nil && launch.Words > len(words) {
				t.Errorf("the launcher takes %d of %d words", launch.Words, len(words))
			}
			redact.Known(redact.InArguments(words)...)(text)
		}
		if !modelname.Same(text, text) {
			t.Error("the model is not itself")
		}

		_, _, _ = profile.ParseDate("--since", text, time.Unix(0, 0))
		_, _ = plan.ParseDecision(gitea, text)
		_, _ = value.Parse([]byte(text))
		value.ParsePath(text)
		experiment.ParseNPM(text)
		experiment.ParsePyPI(text)
		ledger.Attempts([]byte(text), record.Driver{})
		_ = json.Unmarshal([]byte(text), new(schedule.Keys))
		for range sse.Read(strings.NewReader(text)) {
		}
	})
}
