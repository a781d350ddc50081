package logs

import (
	"cmp"
	"strings"

	"toolfit/internal/model/transcript"
)

// GeminiStream is the format of what "gemini --output-format stream-json" prints.
const GeminiStream = "Gemini CLI stream"

// A geminiStreamDecoder reads such a stream, which has usage only as a total.
type geminiStreamDecoder struct{ inferredThread }

func newGeminiStreamDecoder(out *emitter) decoder {
	return &geminiStreamDecoder{inferredThread{emitter: out}}
}

func (d *geminiStreamDecoder) decode(rec *record) bool {
	if rec.kind == "init" && rec.session != "" {
		d.log.Format = GeminiStream
		d.log.TotalsOnly = true
		d.session = d.intern(rec.session)
		d.model = d.intern(rec.text.Get("model").Inner())
		return true
	}
	if d.session == "" {
		return false
	}

	line := rec.text
	d.event.Call = hash(line.Get("tool_id"))
	switch {
	case rec.kind == "message" && line.Get("role").Inner() == "user":
		d.hasInput = true
		d.sendContent(Prompt, line.Get("content"))
	case rec.kind == "message":
		d.beginOutput()
		d.send(Said, line.Get("content"))
	case rec.kind == "tool_use":
		d.beginOutput()
		d.event.Tool = d.intern(geminiStreamTool(line.Get("tool_name").Inner()))
		d.send(Call, line.Get("parameters"))
	case rec.kind == "tool_result":
		d.hasInput = true
		d.event.Failed = line.Get("status").Inner() == "error"
		d.send(Result, cmp.Or(line.Get("output"), line.Get("error")))
	case rec.kind == "result":
		d.totals(line.Get("stats"))
	default:
		return false
	}
	return true
}

func (d *geminiStreamDecoder) finish() {}

// geminiStreamTool takes a server's name to end at its first underscore, as Gemini CLI itself does.
func geminiStreamTool(name string) string {
	if rest, isMCP := strings.CutPrefix(name, "mcp_"); isMCP {
		return "mcp__" + strings.Replace(rest, "_", "__", 1)
	}
	return name
}

func (d *geminiStreamDecoder) totals(stats Raw) {
	if stats.Get("models") == "" {
		d.addFinal(d.session, d.model, geminiTotal(stats))
	}
	for model, usage := range stats.Get("models").Fields() {
		d.addFinal(d.session, model, geminiTotal(usage))
	}
}

// geminiTotal takes all beyond the input for output, since thoughts have no count of their own.
func geminiTotal(stats Raw) transcript.Usage {
	input := stats.Get("input_tokens").count()
	read := stats.Get("cached").count()
	return transcript.Usage{
		Input:     max(input-read, 0),
		CacheRead: read,
		Output:    max(stats.Get("total_tokens").count()-input, stats.Get("output_tokens").count()),
	}
}
