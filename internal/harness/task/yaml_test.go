package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	. "toolfit/internal/support/testkit"
)

// notes is a server that keeps titles.
type notes struct{ titles []string }

func (*notes) Catalog(context.Context) (Catalog, error) {
	return Catalog{"notes": {
		"add_note":   json.RawMessage(`{"properties":{"title":{}},"required":["title"]}`),
		"list_notes": json.RawMessage(`{}`),
		"get_note":   json.RawMessage(`{}`),
		"crash":      json.RawMessage(`{}`),
	}}, nil
}

func (n *notes) Call(_ context.Context, _, tool string, arguments json.RawMessage) (Outcome, error) {
	switch tool {
	case "add_note":
		n.titles = append(n.titles, gjson.GetBytes(arguments, "title").String())
		return Outcome{Text: fmt.Sprintf(`{"id":%d}`, len(n.titles)), OK: true}, nil
	case "list_notes":
		list, _ := json.Marshal(n.titles)
		return Outcome{Text: string(list), OK: true}, nil
	case "crash":
		return Outcome{}, errors.New("the server is gone")
	}
	return Outcome{Text: "no such note"}, nil
}

func loadText(t *testing.T, text string) (*Task, error) {
	tasks, err := Load(filepath.Join(Folder(t, map[string]string{"t.yaml": text}), "t.yaml"))
	if err != nil {
		return nil, err
	}
	return tasks[0], nil
}

type scene struct {
	*Session
	work   string
	server *notes
}

func setUpText(t *testing.T, text string, seed uint64) scene {
	task, err := loadText(t, text)
	Must(t, err)

	world := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(map[string]int{"/gone": 404, "/down": 503, "/echo": 200}[r.URL.Path])
		fmt.Fprint(w, r.Method, " ", r.URL.Query().Get("q"))
	}))
	t.Cleanup(world.Close)
	run := func(_ context.Context, p Program) (int, error) {
		fmt.Fprintf(p.Stdout, "%q %v", p.Argv, p.Confined)
		return strings.Count(p.Argv[0], "false"), nil
	}

	s := scene{Session: task.Start(), work: t.TempDir(), server: new(notes)}
	t.Cleanup(s.Close)
	setting := Setting{Seed: seed, Work: s.work, WorkInside: "/w", URL: world.URL, Client: world.Client(), Run: run, Servers: s.server}
	Must(t, s.Setup(t.Context(), setting))
	Must(t, s.Remember(t.Context()))
	return s
}

func TestExpectations(t *testing.T) {
	const start = `prompt: Keep {title}.
params: {title: "a.b & c"}
files: {kept.txt: "{title}", edited.txt: old, dir/a.txt: old, still/a.txt: old}
setup: [{call: {tool: add_note, args: {title: first}}}]
expect:
  - `
	after := Aftermath{
		Answer:  "I kept a.b & c.\n",
		Offered: Abilities{Skills: []string{"pdf", "idle"}, Tools: []string{"add_note", "shell"}},
		Used:    Abilities{Skills: []string{"pdf"}, Tools: []string{"add_note"}},
	}

	for expectation, want := range map[string]string{
		`answer: {contains: "{title}", lacks: sorry, matches: '(?i)^i KEPT {title}\.$'}`: "",
		`answer: {matches: '\p{Lu} kept'}`:                                               "",
		`answer: {contains: [kept, Porto]}`:                                              "the answer lacks «Porto»",
		`answer: {lacks: kept}`:                                                          "the answer holds «kept»",
		`answer: {equals: kept}`:                                                         "the answer is not «kept»; it is «I kept a.b & c.»",

		`file: {path: done.txt, equals: yes}`:                   "",
		`file: {path: version.txt, equals: 1.10}`:               "",
		`file: {path: "{work}/done.txt"}`:                       "",
		`file: {path: data.json, equals: '{"b": [2], "a": 1}'}`: "",
		`file: {path: data.json, jq: ".b[0]", equals: 2}`:       "",
		`file: {path: data.json, jq: .c, lacks: 1}`:             "the file data.json has nothing at .c",
		`file: {path: data.json, jq: .c, equals: "null"}`:       "",
		`file: {path: done.txt, jq: .a, equals: 1}`:             "the file done.txt is not JSON",
		`file: {path: none.txt, lacks: x}`:                      "the file none.txt is missing",
		`file: {path: none.txt, missing: true}`:                 "",
		`file: {path: done.txt, missing: true}`:                 "the file done.txt is there",
		`file: {path: kept.txt, unchanged: true}`:               "",
		`file: {path: edited.txt, unchanged: true}`:             "the file edited.txt has changed since the setup",
		`file: {path: still, unchanged: true}`:                  "",
		`file: {path: dir, unchanged: true}`:                    "the folder dir has changed since the setup",

		`call: {tool: list_notes, contains: "{title}"}`:         "",
		`call: {tool: list_notes, jq: ".[0]", unchanged: true}`: "",
		`call: {tool: list_notes, unchanged: true}`:             "the result of list_notes has changed",
		`call: {tool: get_note, lacks: x}`:                      "the result of get_note is an error: «no such note»",
		`call: {tool: get_note, fails: true}`:                   "",
		`call: {tool: list_notes, fails: true}`:                 "is not an error",
		`call: {tool: crash}`:                                   "error: t.yaml:6: the server is gone",

		`command: {run: "grep -c {title} 'x y'", equals: '["grep" "-c" "a.b & c" "x y"] true'}`: "",
		`command: {run: [ls], sandbox: false, contains: "] false"}`:                             "",
		`command: {run: "false"}`:          "the exit code 1, not 0",
		`command: {run: "false", code: 1}`: "",

		`http: {path: "/echo?q={title}", equals: "GET {title}"}`: "",
		`http: {path: /echo, json: {a: 1}, equals: POST}`:        "",
		`http: {path: /gone}`:                                    "has the status 404",
		`http: {path: /gone, status: 404}`:                       "",
		`http: {path: /down, lacks: x}`:                          "error: answered 503",

		`used: {skill: pdf}`:         "",
		`used: {skill: idle}`:        "the skill idle was not used",
		`not_used: {tool: add_note}`: "the tool add_note was used",
		`not_used: {tool: shell}`:    "",
		`used: {skill: elsewhere}`:   "error: this arm offers nothing that the task asks about",
	} {
		s := setUpText(t, start+expectation, 1)
		s.server.titles = append(s.server.titles, "a.b & c")
		WriteFiles(t, s.work, map[string]string{
			"done.txt": "\ufeffyes\r\n", "version.txt": "1.10", "data.json": `{"a":1,"b":[2]}`, "edited.txt": "old\n", "dir/a.txt": "new",
		})

		found, err := s.Check(t.Context(), after)
		failures := strings.Join(found.Failures, "\n")
		if message, isError := strings.CutPrefix(want, "error: "); isError {
			Fails(t, err, message)
		} else if err != nil || !strings.Contains(failures, want) || want == "" && failures != "" {
			t.Errorf("%s: got %q and %v, want %q", expectation, failures, err, want)
		}
	}
}

func TestMistakesInYAML(t *testing.T) {
	const (
		prompt = "prompt: Go.\n"
		expect = "expect: [{answer: {contains: x}}]\n"
	)
	for text, want := range map[string]string{
		"promt: Go.\n":                 `t.yaml:1: unknown key "promt"; did you mean "prompt"?`,
		expect:                         "t.yaml:1: the task has no prompt",
		prompt:                         "t.yaml:1: the task expects nothing",
		prompt + expect + "format: 2":  "t.yaml:3: this is format 2",
		prompt + expect + "timeout: x": "t.yaml:3:",
		prompt + expect + "files: no":  "t.yaml:3: there is no folder",

		prompt + "expect:\n  - anwser: {}":                             `t.yaml:3: unknown key "anwser"; did you mean "answer"?`,
		prompt + "expect:\n  - call:\n      tool: a\n      contain: b": `t.yaml:5: unknown key "contain"; did you mean "contains"?`,
		prompt + "expect:\n  - answer: {}":                             "t.yaml:3: test the answer with",
		prompt + "expect:\n  - answer:\n      matches: '(?=a)'":        "t.yaml:4: error parsing regexp",
		prompt + "expect:\n  - answer: {contains: ''}":                 "t.yaml:3: contains is empty",
		prompt + "expect:\n  - file: {path: a, contains: #1 }":         "t.yaml:3:",
		prompt + "expect:\n  - file:\n      path: a\n      contains:":  "t.yaml:5: contains has no value",
		prompt + "expect:\n  - answer: {jq: '.[', equals: a}":          "t.yaml:3: this is not jq",
		prompt + "expect:\n  - answer: {equals: a}\n    file: {}":      "t.yaml:3: this has answer and file",
		prompt + "expect:\n  - file: {path: ../a}":                     "t.yaml:3: name a path in the work folder",
		prompt + "expect:\n  - command: {run: a | b}":                  "t.yaml:3: run takes one program",
		prompt + "expect:\n  - http: {path: 'http://a'}":               "t.yaml:3: name a path from the world's address",
		prompt + "expect:\n  - used: {}":                               "t.yaml:3: this needs one of: skill, tool",
		prompt + "expect:\n  - judge: {model: m}":                      "t.yaml:3: say what the judge must find true",
		prompt + "expect:\n  - answer:\n      contains: {name}":        "quote it",

		"prompt: Keep {titel}.\nparams: {title: {hex: 3}}\n" + expect:             `t.yaml:1: there is no parameter {titel}; did you mean "title"?`,
		prompt + expect + "params:\n  n: {int: [5, 1]}":                           "t.yaml:4: int takes the lowest and the highest",
		prompt + expect + "params:\n  n: {hexa: 3}":                               `t.yaml:4: unknown key "hexa"; did you mean "hex"?`,
		prompt + expect + "params:\n  zip: {choice: [02134]}":                     "t.yaml:4: YAML reads 02134 as 1116",
		prompt + expect + "params:\n  v: 3.10":                                    "t.yaml:4: YAML reads 3.10 as 3.1",
		prompt + expect + "setup:\n  - call: {tool: a, args: {b: 19.90, c: 010}}": "t.yaml:4: YAML reads 010 as 8",
		prompt + expect + "params:\n  a-b: 1":                                     "t.yaml:4: name a parameter with",

		prompt + expect + "params: {n: 1}\nsetup:\n  - call: {tool: a, args: {b: {n}}}": `t.yaml:5: YAML reads {n} as a mapping; write "{n}" in quotes`,
		prompt + expect + "params: {n: 1}\nsolution:\n  - say: '{n}'":                   "a solution knows only what the prompt shows",
		prompt + expect + "solution:\n  - say: a\n  - shell: b":                         "t.yaml:4: this step ends the solution",
	} {
		_, err := loadText(t, text)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %s", text, err, want)
		}
	}
}

func TestCallsAreHeldAgainstTheServersTools(t *testing.T) {
	catalog, _ := new(notes).Catalog(t.Context())
	for call, want := range map[string]string{
		"{tool: list_note}":                  `t.yaml:3: the servers have no tool "list_note"; did you mean "list_notes"?`,
		"{tool: add_note, args: {titel: a}}": `add_note has no argument "titel"; did you mean "title"?`,
		"{tool: add_note}":                   `add_note needs the argument "title"`,
		"{tool: notes/added_later}":          "",
	} {
		task, err := loadText(t, "prompt: Go.\nexpect:\n  - call: "+call)
		Must(t, err)
		if err := task.CheckCalls(catalog); want == "" {
			Must(t, err)
		} else {
			Fails(t, err, want)
		}
	}
}

// replies is an Actor that writes down each reply, and answers all calls alike.
type replies struct{ made []string }

func (r *replies) Do(steps ...Step) (outcomes []Outcome, _ error) {
	var reply []string
	for _, step := range steps {
		reply = append(reply, step.Subject+step.Content)
		outcomes = append(outcomes, Outcome{Text: `{"id": 90071992547409931, "url": "/n/x7"}`, OK: true})
	}
	r.made = append(r.made, strings.Join(reply, " + "))
	return outcomes, nil
}

const everything = `prompt: Keep {n} notes like {title}, after note {first}, as {{json}}.
params:
  title: note-{code}
  code: {hex: 4}
  n: {int: [2, 2]}
setup:
  - call: {tool: add_note, args: {title: "{code}"}}
    save: {first: {jq: .id}}
expect: [{call: {tool: list_notes, contains: "{title}"}}]
solution:
  - call: {tool: add, args: {count: "{n}", label: "{n:text}", in: "{work}"}}
    save: {id: {jq: .id}, slug: {find: '/n/(\w+)'}}
  - call: {tool: pin, args: {id: "{id}"}}
  - shell: open {slug}
    together: true
  - say: Kept {title}.
`

func TestAListedSolution(t *testing.T) {
	s := setUpText(t, everything, 7)
	title := "note-" + s.server.titles[0]
	Equal(t, "the prompt", s.Prompt, "Keep 2 notes like "+title+", after note 1, as {json}.")
	Equal(t, "the same seed's prompt", setUpText(t, everything, 7).Prompt, s.Prompt)
	Equal(t, "another seed's is the same", setUpText(t, everything, 8).Prompt == s.Prompt, false)

	actor := new(replies)
	words, err := s.Solve(t.Context(), AnyArm, actor)
	Must(t, err)
	Equal(t, "the last words", words, "Kept "+title+".")
	Equal(t, "the replies", strings.Join(actor.made, "\n"), `add{"count":2,"in":"/w","label":"2"}`+"\n"+`pin{"id":90071992547409931} + open x7`)

	shown, found := s.task.ValuesIn("A reminder.\n" + s.Prompt + "\n")
	Equal(t, "the values in the prompt", fmt.Sprint(shown, found), "map[first:1 n:2 title:"+title+"] true")
}

func TestAJudgeSeesOnlyWhatTheAgentWrote(t *testing.T) {
	s := setUpText(t, "prompt: Go.\nfiles: {in.txt: a, edited.txt: a}\nexpect: [{judge: {that: It is good.}}]", 1)
	WriteFiles(t, s.work, map[string]string{"edited.txt": "b", "out/new.bin": "\x00\x01", ".relay/1.json": "tells the arm"})
	Must(t, os.Symlink(s.task.Path, filepath.Join(s.work, "link")))

	found, err := s.Check(t.Context(), Aftermath{Answer: "Done."})
	Must(t, err)
	Equal(t, "the question", fmt.Sprint(found.Questions),
		"[{ [It is good.] Go. Done. [{edited.txt b} {link (there is no such file)} {out/new.bin (a file of 2 bytes that is not text)}]}]")
}

func TestTheSchemaTakesWhatLoads(t *testing.T) {
	var schema jsonschema.Schema
	Must(t, json.Unmarshal(Schema(), &schema))
	resolved, err := schema.Resolve(nil)
	Must(t, err)

	for text, isValid := range map[string]bool{everything: true, "prompt: a\nexpect: [{file: {path: a, equal: 1}}]": false} {
		data, err := yaml.YAMLToJSON([]byte(text))
		Must(t, err)
		var written any
		Must(t, json.Unmarshal(data, &written))
		err = resolved.Validate(written)
		Equal(t, fmt.Sprint("it is valid: ", err), err == nil, isValid)
	}
}

func TestEscapedTextComesBackAsItWas(t *testing.T) {
	Property(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{"{", "}", "a", ":text", `\p`, `\`, " "})).Draw(t, "pieces")
		text := strings.Join(pieces, "")
		if filled, err := (values{}).fill(Escape(text), asItIs); filled != text || err != nil {
			t.Fatalf("%q became %q: %v", text, filled, err)
		}
		task := &Task{Prompt: "." + escape(placeholder(), text) + "."}
		if filled, _, err := task.fill(values{}.dict()); filled != "."+text+"." || err != nil {
			t.Fatalf("the prompt %q became %q: %v", text, filled, err)
		}
	})
}
