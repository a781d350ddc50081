package logs

import (
	"cmp"
	"iter"
	"strconv"
	"strings"
	"time"

	"toolfit/internal/model/transcript"
)

// A span is what is kept of one of OpenTelemetry's. Its texts are copies.
type span struct {
	place        int
	trace        string
	id, parent   string
	start, end   time.Time
	failed       bool
	conversation string
	operation    string

	model, askedModel string
	input             int64 // with or without the cached tokens
	read, write       int64
	output            int64

	tool                       string
	arguments, result          Raw // if they are short
	argumentBytes, resultBytes int
}

// otlpSpans yields those of an export in OTLP's JSON. Tempo has an older name for the outer list.
func otlpSpans(export Raw) iter.Seq[Raw] {
	return func(yield func(Raw) bool) {
		for resource := range cmp.Or(export.Get("resourceSpans"), export.Get("batches")).Items() {
			for scope := range cmp.Or(resource.Get("scopeSpans"), resource.Get("instrumentationLibrarySpans")).Items() {
				for raw := range scope.Get("spans").Items() {
					if !yield(raw) {
						return
					}
				}
			}
		}
	}
}

// parseSpan reads a span of OTLP's, or one that the console exporter of Python's SDK has printed.
func parseSpan(raw Raw) *span {
	s := new(span)
	for key, value := range raw.Fields() {
		switch key {
		case "traceId":
			s.trace = spanID(value)
		case "spanId":
			s.id = spanID(value)
		case "context":
			s.trace = spanID(value.Get("trace_id"))
			s.id = spanID(value.Get("span_id"))
		case "parentSpanId", "parent_id":
			s.parent = spanID(value)
		case "startTimeUnixNano", "start_time":
			s.start = spanTime(value)
		case "endTimeUnixNano", "end_time":
			s.end = spanTime(value)
		case "status":
			code := cmp.Or(value.Get("code"), value.Get("status_code"))
			s.failed = code == "2" || strings.HasSuffix(code.Inner(), "ERROR")
		case "attributes":
			s.setAttributes(value)
		}
	}
	return s
}

func spanID(id Raw) string { return strings.Clone(strings.TrimPrefix(id.Inner(), "0x")) }

func spanTime(value Raw) time.Time {
	if nanoseconds, err := strconv.ParseInt(string(unquoted(value)), 10, 64); err == nil {
		return time.Unix(0, nanoseconds)
	}
	parsed, _ := time.Parse(time.RFC3339, value.Inner())
	return parsed
}

// unquoted is for numbers, which OTLP may write as strings.
func unquoted(value Raw) Raw { return Raw(strings.Trim(string(value), `"`)) }

func (s *span) setAttributes(attributes Raw) {
	for name, value := range attributes.Fields() {
		s.set(name, value)
	}
	for attribute := range attributes.Items() {
		for _, value := range attribute.Get("value").Fields() { // its one member is named for its type
			s.set(attribute.Get("key").Inner(), value)
		}
	}
}

// set knows the conventions' names, their older ones, and those that widely used libraries have made up.
func (s *span) set(name string, value Raw) {
	name, isGenAI := strings.CutPrefix(name, "gen_ai.")
	if !isGenAI {
		return
	}

	switch name {
	case "conversation.id":
		s.conversation = strings.Clone(value.Inner())
	case "operation.name":
		s.operation = strings.Clone(value.Inner())
	case "response.model":
		s.model = strings.Clone(value.Inner())
	case "request.model":
		s.askedModel = strings.Clone(value.Inner())
	case "tool.name":
		s.tool = strings.Clone(value.Inner())
	case "tool.call.arguments":
		s.arguments, s.argumentBytes = Raw(ifShort(value).Text()), len(value)
	case "tool.call.result":
		s.result, s.resultBytes = ifShort(value), len(value)

	case "usage.input_tokens", "usage.prompt_tokens":
		s.input = unquoted(value).count()
	case "usage.output_tokens", "usage.completion_tokens":
		s.output = unquoted(value).count()
	case "usage.cache_read.input_tokens", "usage.cache_read_input_tokens", "usage.cache_read_tokens",
		"usage.cached_tokens", "usage.cached_input_tokens", "usage.input_tokens.cached":
		s.read = unquoted(value).count()
	case "usage.cache_creation.input_tokens", "usage.cache_write.input_tokens", "usage.cache_creation_input_tokens",
		"usage.cache_creation_tokens", "usage.cache_write_tokens":
		s.write = unquoted(value).count()
	}
}

// ifShort copies a text, unless it is long: all spans are held until their file ends.
func ifShort(text Raw) Raw {
	const maxKept = 1000

	if len(text) > maxKept {
		return ""
	}
	return Raw(strings.Clone(string(text)))
}

// usage takes the cached tokens out of the input, as the conventions have it, unless they cannot be part of it.
func (s *span) usage() transcript.Usage {
	usage := transcript.Usage{Input: s.input, CacheRead: s.read, CacheWrite: s.write, Output: s.output}
	if cached := s.read + s.write; cached <= s.input {
		usage.Input -= cached
	}
	return usage
}
