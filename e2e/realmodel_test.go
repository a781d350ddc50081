package e2e

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"toolfit/internal/harness/cause"
	"toolfit/internal/harness/gateway"
	"toolfit/internal/model/protocols"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/loopback"
	"toolfit/internal/support/mcpclient"
	"toolfit/internal/support/packages"
	. "toolfit/internal/support/testkit"
)

// These tests ask a real model through real servers. It is too small to do a
// task, and none of them expects it to.
const (
	tinyModel = "HuggingFaceTB/SmolLM2-135M-Instruct"
	tinyName  = "smollm2-135m-instruct"
	tinyReply = 8 // tokens
)

var protocolNames = protocols.Names()

// realOllama serves a model through scripts/local-model until the test ends, and returns the server's address.
func realOllama(t testing.TB, model string) string {
	Slow(t)
	Need(t, "micromamba")
	cmd := exec.Command("../scripts/local-model", "--model", model, "sh", "-c", `echo "$OLLAMA_HOST"; cat; exit 7`)
	var said bytes.Buffer
	cmd.Stderr = &said
	hold, err := cmd.StdinPipe()
	Must(t, err)
	stdout, err := cmd.StdoutPipe()
	Must(t, err)
	Must(t, cmd.Start())

	host, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal(cmd.Wait(), said.String())
	}
	address := "http://" + strings.TrimSpace(host)

	t.Cleanup(func() {
		children := descendants(t, fmt.Sprint(cmd.Process.Pid))
		hold.Close()
		Fails(t, cmd.Wait(), "exit status 7")
		for _, pid := range children {
			if exec.Command("ps", "-p", pid).Run() == nil {
				t.Errorf("the process %s has outlived scripts/local-model", pid)
			}
		}
	})
	return address
}

func descendants(t testing.TB, pid string) (all []string) {
	children, _ := exec.Command(Need(t, "pgrep"), "-P", pid).Output()
	for child := range strings.FieldsSeq(string(children)) {
		all = append(append(all, child), descendants(t, child)...)
	}
	return all
}

func postJSON(t testing.TB, address, body string) gjson.Result {
	t.Helper()
	response, err := http.Post(address, "application/json", strings.NewReader(body))
	Must(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	Must(t, err)
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s", address, answer)
	}
	return gjson.ParseBytes(answer)
}

// derive makes a variant of the tiny model that says little.
func derive(t testing.TB, ollama, name string, window int, more string) {
	postJSON(t, ollama+"/api/create", fmt.Sprintf(`{"model":%q,"from":%q,"stream":false,%s"parameters":{"num_ctx":%d,"num_predict":8}}`, name, tinyName, more, window))
}

// realLlamaCpp serves the weights that Ollama has converted.
func realLlamaCpp(t testing.TB, ollama string, flags ...string) string {
	modelfile := postJSON(t, ollama+"/api/show", `{"model":"`+tinyName+`"}`).Get("modelfile").Str
	weights := regexp.MustCompile(`(?m)^FROM (.*)$`).FindStringSubmatch(modelfile)[1]
	port, release, err := loopback.Reserve()
	Must(t, err)

	cmd := exec.Command(Need(t, "llama-server"), "-m", weights, "--offline", "-np", "1", "-n", "8", "--host", "127.0.0.1", "--port", fmt.Sprint(port))
	cmd.Args = append(cmd.Args, flags...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		release()
	})

	address := fmt.Sprint("http://127.0.0.1:", port)
	eventually(t, "llama-server", func() bool {
		response, err := http.Get(address + "/health")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	return address
}

// A tap stands before a server, and keeps what is said to the model and by it.
type tap struct {
	*httptest.Server
	mu       sync.Mutex
	requests []gjson.Result
	replies  []*bytes.Buffer
}

// newTap hides the routes by which a server is known, if it is to be anonymous.
func newTap(t testing.TB, address string, anonymous bool) *tap {
	target, err := url.Parse(address)
	Must(t, err)
	p := new(tap)
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		proxy := httputil.NewSingleHostReverseProxy(target)
		if r.Method != http.MethodPost || !strings.HasPrefix(r.URL.Path, "/v1/") {
			if anonymous {
				http.NotFound(w, r)
			} else {
				proxy.ServeHTTP(w, r)
			}
			return
		}

		body, _ := io.ReadAll(r.Body)
		if gjson.GetBytes(body, "max_tokens").Int() > tinyReply { // it overrules llama-server's -n, and the tiny model may never stop
			body, _ = sjson.SetBytes(body, "max_tokens", tinyReply)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		r.ContentLength = int64(len(body))
		reply := new(bytes.Buffer)
		proxy.ModifyResponse = func(response *http.Response) error {
			response.Body = struct {
				io.Reader
				io.Closer
			}{io.TeeReader(response.Body, reply), response.Body}
			return nil
		}

		p.mu.Lock()
		defer p.mu.Unlock()
		p.requests = append(p.requests, gjson.ParseBytes(body))
		p.replies = append(p.replies, reply)
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(p.Close)
	return p
}

func (p *tap) heard() []gjson.Result {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.requests
}

// counted adds up the server's own counts, without the decoders under test.
func (p *tap) counted() (input, output int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, reply := range p.replies {
		last := func(names string) int64 {
			found := regexp.MustCompile(`"(?:`+names+`)":(\d+)`).FindAllStringSubmatch(reply.String(), -1)
			if found == nil {
				return 0
			}
			return gjson.Parse(found[len(found)-1][1]).Int()
		}
		input += last("prompt_tokens|input_tokens") + last("cache_read_input_tokens")
		output += last("completion_tokens|output_tokens")
	}
	return input, output
}

// answersOnEachProtocol runs the git experiment's simplest task, twice on each arm, so that the second may be cached.
func answersOnEachProtocol(t *testing.T, server string, run func(u *user, address string) string, also func(*testing.T, *tap)) {
	for _, protocol := range protocolNames {
		t.Run(protocol, func(t *testing.T) {
			p := newTap(t, server, false)
			u := newUser(t)
			u.run("toolfit run git --task branch --trials 2 --out run --protocol " + protocol + " " + run(u, p.URL))

			var recorded transcript.Usage
			records := u.records("run")
			for key, r := range records {
				recorded.Add(r.Usage)
				Equal(t, key+" is taken for cut, or lacks counts", r.Ending.Kind == cause.Context || r.LowerBound, false)
			}
			input, output := p.counted()
			Equal(t, "the trials", len(records), 6)
			Equal(t, "the input tokens", recorded.Context(), input)
			Equal(t, "the output tokens", recorded.Output, output)
			Equal(t, "the model has answered", output > 0, true)
			also(t, p)
		})
	}
}

func TestARealModel(t *testing.T) {
	needSandbox(t)
	needGitServer(t)
	ollama := realOllama(t, tinyModel)
	t.Run("Ollama", func(t *testing.T) { throughOllama(t, ollama) })
	t.Run("llama.cpp", func(t *testing.T) { throughLlamaCpp(t, ollama) })
}

const mcpBranch = "toolfit run git --task branch --arm mcp --trials 2 --out run "

func throughOllama(t *testing.T, ollama string) {
	derive(t, ollama, "roomy", 4096, "")
	derive(t, ollama, "tight", 512, "")
	derive(t, ollama, "snug", 1280, "")
	derive(t, ollama, "plain", 4096, `"template":"{{ .Prompt }}",`)
	derive(t, ollama, "forgetful", 4096, fmt.Sprintf(`"template":%q,`,
		`{{ range $i, $m := .Messages }}{{ if and (eq .Role "user") (eq (len (slice $.Messages $i)) 1) }}{{ $.Tools }}{{ end }}{{ .Content }}{{ end }}`))

	viaHost := func(u *user, address string) string {
		u.env = append(u.env, "OLLAMA_HOST="+address)
		return "--model ollama/roomy"
	}
	answersOnEachProtocol(t, ollama, viaHost, func(t *testing.T, p *tap) {
		Equal(t, "the sampling", p.heard()[0].Get("[temperature,top_p]").Raw, "[0.2,0.9]")
	})
	t.Run("long conversations", func(t *testing.T) { conversations(t, ollama, "roomy") })
	t.Run("among other agents and models", func(t *testing.T) { matrixWithARealModel(t, ollama) })

	t.Run("what stops a run", func(t *testing.T) {
		u := newUser(t, "OLLAMA_HOST="+ollama)
		Contains(t, u.exits(1, mcpBranch+"--model ollama/plain").stderr, "cannot call tools")
		Contains(t, u.exits(1, mcpBranch+"--model ollama/forgetful").stderr, "once it had called one")
		Contains(t, u.exits(1, mcpBranch+"--model ollama/absent").stderr, "ollama pull absent")
	})

	t.Run("tools that cannot fit are named and not sent", func(t *testing.T) {
		p := newTap(t, ollama, false)
		u := newUser(t, "OLLAMA_HOST="+p.URL)
		Contains(t, u.run(mcpBranch+"--model ollama/tight").stderr, "The arm mcp does not fit")
		Contains(t, u.records("run")["branch/mcp/2"].Outcome(), "failed: the context outgrew", "the window is 512", "num_ctx")
		Equal(t, "requests", len(p.heard()), 0)
	})

	for _, protocol := range protocolNames {
		t.Run("a cut prompt by "+protocol, func(t *testing.T) {
			u := newUser(t, "OLLAMA_HOST="+ollama)
			u.run(mcpBranch + "--model ollama/snug --trials 1 --protocol " + protocol)
			Contains(t, u.records("run")["branch/mcp/1"].Outcome(), "failed: the context outgrew", "counted 1,280 input tokens")
		})
	}

	t.Run("a cut prompt where the window is not known", func(t *testing.T) {
		derive(t, ollama, "least", 256, "")
		u := newUser(t)
		u.exits(1, mcpBranch+"--model least --yes --protocol chat --base-url "+newTap(t, ollama, true).URL+"/v1")
		Contains(t, u.records("run")["branch/mcp/1"].Error, "counted 256 input tokens")
	})
}

func throughLlamaCpp(t *testing.T, ollama string) {
	t.Run("a template without tools", func(t *testing.T) {
		server := realLlamaCpp(t, ollama, "-c", "4096")
		Contains(t, newUser(t).exits(1, mcpBranch+"--model m --base-url "+server).stderr, "never see the tools")

		hidden := newTap(t, server, true).URL
		for _, protocol := range protocolNames {
			flags := "--model m --yes --protocol " + protocol + " --base-url " + hidden + protocols.Find(protocol).Provider().Mount
			Contains(t, newUser(t).exits(1, mcpBranch+flags).stderr, "stopped with 1 trial to go, since the model never saw the tools")
		}
	})

	template, err := filepath.Abs("testdata/tools.jinja")
	Must(t, err)
	t.Run("a template with tools", func(t *testing.T) {
		server := realLlamaCpp(t, ollama, "-c", "4096", "--chat-template-file", template)
		viaFlag := func(_ *user, address string) string {
			return "--model m --temperature 0.5 --base-url " + address + "/v1"
		}
		answersOnEachProtocol(t, server, viaFlag, func(t *testing.T, p *tap) {
			Equal(t, "the temperature", p.heard()[0].Get("temperature").Raw, "0.5")
		})
	})

	t.Run("its own refusal of a long request", func(t *testing.T) {
		server := realLlamaCpp(t, ollama, "-c", "1280", "--chat-template-file", template)
		for _, protocol := range protocolNames {
			u := newUser(t)
			u.run(mcpBranch + "--model m --trials 1 --protocol " + protocol + " --base-url " + server)
			Contains(t, u.records("run")["branch/mcp/1"].Outcome(), "failed: the context outgrew", "a larger -c")
		}
	})
}

// conversations sends a gateway the histories that the tiny model, which makes no calls, never brings about.
func conversations(t *testing.T, server, model string) {
	ordinary := []string{
		strings.Repeat("The river runs past the old mill, and the wheel still turns. ", 15),
		ReadFile(t, "../cmd/packctl/main.go"),
		strings.Repeat(`{"id": 48213, "sha": "9f2c4e1ab7", "open": true},`, 8),
		strings.Repeat("模型没有看到工具。", 15),
		strings.Repeat(" ", 2000) + strings.Repeat("=", 2000),
	}
	// We count half as many tokens for this as the server does, so it is sent, and the server drops older messages.
	tooLong := strings.Repeat("123 456 789 ", 230)

	for _, name := range protocolNames {
		protocol := protocols.Find(name)
		upstream := &gateway.Upstream{Endpoint: gateway.Endpoint{BaseURL: server + protocol.Provider().Mount}, Window: 4096, Sampling: wire.Sampling{OutputLimit: 2}}
		stops := make(chan error, 10)
		g, err := gateway.Start(gateway.Config{Protocol: protocol, Upstream: upstream, Stop: func(err error) { stops <- err }})
		Must(t, err)

		talk := &wire.Conversation{Model: model, System: "Be brief.", Prompt: "Read the files.",
			Tools: []transcript.Tool{{Name: "read", Schema: json.RawMessage(`{"type":"object","properties":{}}`)}}}
		for i, result := range append(ordinary, tooLong) {
			Equal(t, name+": stops so far", len(stops), 0)

			var encoded bytes.Buffer
			id := fmt.Sprint("call_", i)
			protocol.EncodeReply(&encoded, &wire.Reply{Calls: []transcript.Call{{ID: id, Name: "read", Arguments: json.RawMessage("{}")}}}, &wire.Request{})
			talk.Messages = append(talk.Messages, protocol.Results(protocol.DecodeReply(&encoded, false), []wire.Block{{CallID: id, Text: result}})...)

			request, err := http.NewRequest(http.MethodPost, g.URL+protocol.Provider().Path, bytes.NewReader(protocol.EncodeRequest(talk)))
			Must(t, err)
			protocol.Authorize(request.Header, g.Key)
			response, err := http.DefaultClient.Do(request)
			Must(t, err)
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
			Equal(t, name+": the status", response.StatusCode, http.StatusOK)
		}

		Fails(t, g.Close(0).Stopped, "window")
	}
}

// BenchmarkARealModel holds a run's time against the time that the model's server
// and the tools take. Of the tools' time only the MCP server's start in each
// trial is credited, so the calls themselves count against the harness.
func BenchmarkARealModel(b *testing.B) {
	needGitServer(b)
	ollama := realOllama(b, "HuggingFaceTB/SmolLM2-1.7B-Instruct")
	postJSON(b, ollama+"/api/generate", `{"model":"smollm2","stream":false}`)
	target, err := url.Parse(ollama)
	Must(b, err)

	// The server's time is taken outside toolfit, from a request's arrival to its reply's end.
	var mu sync.Mutex
	var atServer, inReplies float64
	proxy := httputil.NewSingleHostReverseProxy(target)
	timer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		took := seconds(func() { proxy.ServeHTTP(w, r) })
		atServer += took
		if r.Method == http.MethodPost && strings.HasPrefix(r.URL.Path, "/v1/") {
			inReplies += took
		}
	}))
	defer timer.Close()

	u := newUser(b, "OLLAMA_HOST="+timer.URL)
	u.run("toolfit check git --task branch") // installs the server
	for b.Loop() {
		whole := seconds(func() {
			u.run("toolfit run git --model ollama/smollm2 --task branch --arm skill --arm mcp --trials 3 --out run")
		})
		inTrials := 0.0
		for _, r := range u.records("run") {
			inTrials += r.Seconds
		}

		serverStart := thrice(func() float64 { return startGitServer(b) })
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(whole, "run-s")
		b.ReportMetric(atServer, "model-s")
		b.ReportMetric(3*serverStart, "tools-s")
		b.ReportMetric(whole-inTrials-(atServer-inReplies), "added-outside-trials-s")
		b.ReportMetric(100*(inTrials/(inReplies+3*serverStart)-1), "added-in-trials-%")
		b.ReportMetric(100*(whole/(atServer+3*serverStart)-1), "added-%")
	}
}

// startGitServer returns the seconds that mcp-server-git takes to start and list its tools, with no toolfit around it.
func startGitServer(b *testing.B) float64 {
	installed, err := packages.PyPI(b.Context(), "mcp-server-git", "mcp-server-git==2026.10.19", packages.Options{})
	Must(b, err)
	cmd := exec.Command(installed.Bins["mcp-server-git"])
	cmd.Env = []string{"PATH=" + os.Getenv("PATH")}

	var session *mcpclient.Session
	took := seconds(func() { session, err = mcpclient.Open(b.Context(), &mcp.CommandTransport{Command: cmd}) })
	Must(b, err)
	session.Close()
	return took
}
