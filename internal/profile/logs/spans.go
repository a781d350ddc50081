package logs

import (
	"cmp"
	"slices"
	"strings"
)

// Spans is the format of OpenTelemetry's spans with the attributes of its GenAI conventions.
const Spans = "OpenTelemetry spans"

func isOTLP(start Raw) bool {
	return start.startsLike(`{"resourceSpans":`) || start.startsLike(`{"batches":[{"resource"`)
}

func isConsoleSpan(start Raw) bool { return start.Get("context", "span_id") != "" }

func isSpans(start Raw) bool { return isOTLP(start) || isConsoleSpan(start) }

// A spansDecoder holds all spans of a file, since children come before their parents and traces are mixed.
// Each conversation, or else each trace, becomes a log.
type spansDecoder struct {
	*emitter
	spans []*span
	byID  map[string]*span
}

func newSpansDecoder(out *emitter) decoder {
	return &spansDecoder{emitter: out, byID: map[string]*span{}}
}

func (d *spansDecoder) decode(rec *record) bool {
	switch {
	case isOTLP(rec.text):
		for raw := range otlpSpans(rec.text) {
			d.add(parseSpan(raw))
		}
	case isConsoleSpan(rec.text):
		d.add(parseSpan(rec.text))
	default:
		return false
	}
	return true
}

func (d *spansDecoder) add(s *span) {
	if d.byID[s.trace+s.id] != nil { // an exporter has sent it again
		return
	}
	d.byID[s.trace+s.id] = s
	d.spans = append(d.spans, s)
	s.place = len(d.spans)
}

// maxSpanDepth ends the walk up parents that form a ring.
const maxSpanDepth = 200

func (d *spansDecoder) ancestors(s *span) (all []*span) {
	for s = d.byID[s.trace+s.parent]; s != nil && len(all) < maxSpanDepth; s = d.byID[s.trace+s.parent] {
		all = append(all, s)
	}
	return all
}

// sums returns the spans whose usage is that of others below them, with the tokens of the lowest of those.
func (d *spansDecoder) sums() map[*span]int64 {
	sums := map[*span]int64{}
	for _, s := range d.spans {
		if s.usage().Total() > 0 {
			for _, above := range d.ancestors(s) {
				sums[above] = 0
			}
		}
	}

	for _, s := range d.spans {
		if _, isSum := sums[s]; !isSum && s.usage().Total() > 0 {
			for _, above := range d.ancestors(s) {
				sums[above] += s.usage().Total()
			}
		}
	}
	return sums
}

func (d *spansDecoder) finish() {
	if len(d.spans) == 0 {
		return
	}

	conversations := map[string]string{} // of the traces
	for _, s := range d.spans {
		conversations[s.trace] = cmp.Or(conversations[s.trace], s.conversation)
	}
	logOf := func(s *span) string { return cmp.Or(conversations[s.trace], s.trace) }
	slices.SortStableFunc(d.spans, func(a, b *span) int {
		return cmp.Or(strings.Compare(logOf(a), logOf(b)), a.start.Compare(b.start))
	})

	sums := d.sums()
	for _, s := range d.spans {
		if s.usage().Total() == 0 && s.operation == "" {
			continue
		}
		if d.log.Format == "" || d.log.Name != logOf(s) {
			d.beginLog(Spans, logOf(s))
			d.log.Loose = true
		}

		below, isSum := sums[s]
		d.event = Event{Place: s.place, Time: s.start}
		switch {
		case isSum && !slices.ContainsFunc(d.ancestors(s), func(above *span) bool { return above.usage().Total() > 0 }):
			d.log.OnlyInSums += max(s.usage().Total()-below, 0)
		case !isSum && s.usage().Total() > 0:
			d.request(s)
		}
		if s.operation == "execute_tool" {
			d.call(s)
		}
	}

	if d.log.Format == "" {
		d.log.Foreign = "OpenTelemetry in which no span has the attributes gen_ai.usage.* or gen_ai.operation.name"
	}
}

func (d *spansDecoder) request(s *span) {
	model := cmp.Or(s.model, s.askedModel)
	d.event.Request = &Request{
		ID:      hash(s.trace + s.id),
		Session: d.log.Name,
		Model:   d.intern(model[strings.LastIndex(model, "/")+1:]),
		Usage:   s.usage(),
		Settled: true,
		Seconds: max(s.end.Sub(s.start).Seconds(), 0),
	}
	d.send(Asked, "")
}

func (d *spansDecoder) call(s *span) {
	d.event = Event{Place: s.place, Time: s.start, Tool: d.intern(s.tool), Call: hash(s.trace + s.id)}
	d.sendSized(Call, s.arguments, s.argumentBytes)

	d.event.Tool = ""
	d.event.Failed = s.failed
	d.sendSized(Result, s.result, s.resultBytes)
}
