package logs

import (
	"slices"
	"strconv"

	"toolfit/internal/model/transcript"
	"toolfit/internal/support/plainjson"
)

// ReadTranscript calls emit for each event of a transcript. The events are those that
// its file would give, so each text is measured with its JSON quotes and escapes.
func ReadTranscript(t *transcript.Transcript, emit func(*Event)) *Log {
	d := atifDecoder{emitter: newEmitter("", emit)}
	session := d.begin(toRaw(t.Agent.Name), toRaw(t.Session), toRaw(t.Notes))
	for _, definition := range t.Agent.Tools {
		d.addSchema(borrow(plainjson.Indented(definition)))
	}

	stepsWithID := map[int]int{}
	for _, step := range t.Steps {
		stepsWithID[step.ID]++
	}

	thread := atifThread{emitter: d.emitter, session: session, model: toRaw(t.Agent.Model).Inner()}
	for _, step := range t.Steps {
		identity := strconv.Itoa(step.ID)
		if stepsWithID[step.ID] > 1 { // only its content can tell whether it repeats another
			identity = string(toRaw(step))
		}
		thread.add(toATIFStep(step, identity))
	}

	d.addFinal(session, thread.modelName(), atifUsage(transcript.Metrics(t.Final)))
	return &d.log
}

func toATIFStep(from *transcript.Step, identity string) atifStep {
	step := atifStep{
		identity: identity,
		time:     from.Time,
		source:   from.Source,
		model:    toRaw(from.Model).Inner(),
		message:  toRaw(from.Message),
		thinking: toRaw(from.Thinking),
		seconds:  from.Extra.Seconds,
	}
	if from.Metrics != nil {
		step.usage = atifUsage(*from.Metrics)
	}

	for _, call := range from.Calls {
		step.calls = append(step.calls, atifCall{
			id:        toRaw(call.ID),
			tool:      toRaw(call.Name).Inner(),
			arguments: toRaw(call.Arguments),
		})
	}
	for _, result := range from.Observation.Results {
		step.results = append(step.results, atifResult{
			callID:  toRaw(result.CallID),
			content: toRaw(result.Content),
			failed:  slices.Contains(from.Extra.Failed, result.CallID),
		})
	}
	return step
}

func toRaw(value any) Raw { return borrow(plainjson.Compact(value)) }
