package logs

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"toolfit/internal/model/transcript"
	. "toolfit/internal/support/testkit"
)

// outline gives each log of a file as its requests' input, cache read and output, and its calls.
func outline(t *testing.T, path string) (string, []*Log) {
	t.Helper()
	var parts []any
	found, err := new(Reader).Read(path, func(e *Event) {
		switch {
		case e.Kind == Asked:
			parts = append(parts, &e.Request.Usage)
		case e.Kind == Call:
			parts = append(parts, e.Tool)
		case e.Kind == Result && e.Failed:
			parts = append(parts, "failed")
		case e.Kind == Compaction:
			parts = append(parts, "compaction")
		case e.Kind == NextLog:
			parts = append(parts, "|")
		}
	})
	Must(t, err)

	for i, part := range parts {
		if usage, isUsage := part.(*transcript.Usage); isUsage {
			parts[i] = fmt.Sprintf("%d+%d>%d", usage.Input, usage.CacheRead, usage.Output)
		}
	}
	return strings.TrimSpace(fmt.Sprintln(parts...)), found
}

// indented returns lines of JSON as a program on Windows would print them for people.
func indented(t *testing.T, lines string) string {
	var all bytes.Buffer
	for line := range strings.Lines(lines) {
		Must(t, json.Indent(&all, []byte(line), "", "  "))
	}
	return "\ufeff" + strings.ReplaceAll(all.String(), "\n", "\r\n")
}

const (
	geminiHeader = `{"sessionId":"s","projectHash":"h"`
	geminiTokens = `"tokens":{"input":100,"cached":60,"output":7,"thoughts":3}`
	geminiCall   = `"toolCalls":[{"id":"c","name":"mcp_my_notes_find","displayName":"find (my_notes MCP Server)"`
	geminiReply  = `{"id":"g","type":"gemini",` + geminiTokens + `,` + geminiCall +
		`,"status":"error","result":[{"functionResponse":{"response":{"error":"no"}}}]}]}`
	geminiSession = geminiHeader + `}
{"id":"g","type":"gemini","tokens":null}
{"id":"g","type":"gemini",` + geminiTokens + `,` + geminiCall + `}]}
` + geminiReply + `
{"id":"u","type":"user","content":[{"functionResponse":{}}]}
{"$rewindTo":"g"}
{"$set":{"messages":[` + geminiReply + `]}}`

	openCodeTokens = `{"input":40,"output":7,"reasoning":3,"cache":{"read":60,"write":0}}`
	openCodeReply  = `{"role":"assistant","modelID":"m","tokens":` + openCodeTokens + `}`
	openCodeTool   = `{"type":"tool","tool":"bash","callID":"c","state":{"status":"completed","output":"x","metadata":{"exit":2}}}`
	openCodeFinish = `{"type":"step-finish","tokens":` + openCodeTokens + `}`
)

func otlpLine(trace, id, parent string, attributes ...string) string {
	var list []string
	for _, attribute := range attributes {
		name, value, _ := strings.Cut(attribute, "=")
		list = append(list, fmt.Sprintf(`{"key":"gen_ai.%s","value":{"stringValue":%q}}`, name, value))
	}
	return fmt.Sprintf(`{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":%q,"spanId":%q,"parentSpanId":%q,"attributes":[%s]}]}]}]}`+"\n",
		trace, id, parent, strings.Join(list, ","))
}

func TestTheUsageOfEachFormat(t *testing.T) {
	chat := otlpLine("t", "a", "p", "usage.input_tokens=100", "usage.cache_read.input_tokens=60", "usage.output_tokens=10")
	script := func(code string) string {
		return `{"type":"response_item","payload":{"type":"custom_tool_call","name":"exec","input":"` + code + `"}}` + "\n"
	}

	for name, c := range map[string]struct {
		text, want string
		isDocument bool
	}{
		"Gemini CLI's lines":    {geminiSession, "40+60>10 mcp__my_notes__find failed", false},
		"Gemini CLI's document": {geminiHeader + `,"messages":[` + geminiReply + `]}`, "40+60>10 mcp__my_notes__find failed", true},
		"OpenCode's export": {`{"info":{"id":"ses_a"},"messages":[{"info":` + openCodeReply + `,"parts":[` +
			openCodeTool + `,` + openCodeFinish + `,` + openCodeFinish + `]},` +
			`{"info":{"role":"assistant","summary":true,"tokens":{"total":9,"input":4,"output":5,"reasoning":2}},"parts":[]}]}`,
			"40+60>10 bash failed 40+60>10 4+0>5 compaction", true},
		"spans, with one sent twice and a parent that sums them up": {chat + chat +
			otlpLine("u", "a", "", "usage.prompt_tokens=2", "usage.cache_read_input_tokens=50") +
			otlpLine("t", "b", "p", "operation.name=execute_tool", "tool.name=find") +
			otlpLine("t", "p", "", "usage.input_tokens=100", "usage.output_tokens=10"), "40+60>10 find | 2+50>0", true},
		"spans on the console": {`{"name":"chat","context":{"trace_id":"0x1","span_id":"0x2"},"attributes":{"gen_ai.usage.input_tokens":5}}`,
			"5+0>0", true},
		"Codex's scripts": {script("tools.mcp__s__a({}); tools.mcp__s__a({})") + script("tools.mcp__s__a(); tools.exec_command()"),
			"0+0>0 mcp__s__a exec", false},
	} {
		texts := []string{c.text}
		if c.isDocument {
			texts = append(texts, indented(t, c.text))
		}
		for _, text := range texts {
			got, found := outline(t, logFile(t, text))
			Equal(t, name, got, c.want)
			Equal(t, "what was passed over in "+name, fmt.Sprint(found[0].Unknown, found[0].Broken, found[0].OnlyInSums), "0 0 0")
		}
	}
}

func TestSpansThatAreMissingAreNoted(t *testing.T) {
	_, found := outline(t, logFile(t, otlpLine("t", "a", "p", "usage.input_tokens=100")+otlpLine("t", "p", "", "usage.input_tokens=350")))
	Equal(t, "the tokens that only the parent has", found[0].OnlyInSums, 250)
}

func TestOpenCodesDatabase(t *testing.T) {
	path := filepath.Join(t.TempDir(), "opencode.db")
	Must(t, exec.Command(Need(t, "sqlite3"), path, `
		CREATE TABLE session(id, parent_id, directory, time_created);
		CREATE TABLE message(id, session_id, time_created, data);
		CREATE TABLE part(id, message_id, data);
		INSERT INTO session VALUES ('ses_b', 'ses_a', '/src', 2), ('ses_a', NULL, '/src', 1);
		INSERT INTO message VALUES ('m', 'ses_a', 1, '`+openCodeReply+`'), ('n', 'ses_b', 2, '`+openCodeReply+`');
		INSERT INTO part VALUES ('q', 'm', '`+openCodeFinish+`'), ('p', 'm', '`+openCodeTool+`');`).Run())

	got, found := outline(t, path)
	Equal(t, "the sessions", got, "40+60>10 bash failed | 40+60>10")
	Equal(t, "the second", found[1].Name+found[1].Project, "ses_b/src")

	got, _ = outline(t, path+"#ses_b")
	Equal(t, "one of them", got, "40+60>10")
	_, err := new(Reader).Read(path+"#ses_c", func(*Event) {})
	Fails(t, err, `no session "ses_c"`)

	Must(t, exec.Command("sqlite3", path, "DROP TABLE part").Run())
	_, found = outline(t, path)
	Contains(t, found[0].Foreign, "no such table")

	t.Setenv("PATH", "")
	_, found = outline(t, path)
	Contains(t, found[0].Foreign, "sqlite3: install it")
}

func TestCompressedLogs(t *testing.T) {
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	fmt.Fprint(writer, geminiSession)
	Must(t, writer.Close())
	encoder, err := zstd.NewWriter(nil)
	Must(t, err)

	for _, packed := range []string{zipped.String(), string(encoder.EncodeAll([]byte(geminiSession), nil))} {
		got, found := outline(t, logFile(t, packed))
		Equal(t, "the whole file", fmt.Sprint(got, found[0].Damaged), "40+60>10 mcp__my_notes__find failedfalse")

		for _, length := range []int{5, len(packed) - 20} {
			_, found = outline(t, logFile(t, packed[:length]))
			Equal(t, "a part of it is damaged", found[0].Damaged, true)
		}
	}
}

func TestWhatOnlyLooksLikeALog(t *testing.T) {
	for want, text := range map[string]string{
		"Qwen Code":      `{"type":"user","message":{"role":"user","parts":[]}}` + "\n" + `{"type":"assistant","message":{"parts":[]}}`,
		"iFlow":          `{"type":"user","sessionId":"session-1","version":"1.0.0","message":{"content":"Go."}}`,
		"Jaeger":         `{"data": [{"traceID": "a"}]}`,
		"older OpenCode": `{"id": "msg_a", "sessionID": "ses_a"}`,
		"gen_ai.usage":   otlpLine("t", "a", ""),
		"cut off":        indented(t, geminiHeader+`,"messages":[`+geminiReply+`]}`)[:200],
	} {
		got, found := outline(t, logFile(t, text))
		Equal(t, "the events and the format", got+found[0].Format, "")
		Contains(t, found[0].Foreign, want)
	}
}
