package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/jsonspan"
)

// How many bytes a message shows of the shape of what is no list, and of the reply that stopped a loop.
const (
	shownShape = 200
	shownReply = 600
)

// A loop is a call that is repeated for each item of a list.
type loop struct {
	call  clientMessage
	args  string // those that every call has
	slot  slot
	items []string
	start int
}

// newLoop checks all that can be checked before the first call is sent.
func (r *relay) newLoop(ctx context.Context, call clientMessage, options gjson.Result, args string, s slot) (*loop, error) {
	source := options.Get("each").Str
	start, err := strconv.Atoi(cmp.Or(options.Get("start").String(), "0"))
	if err != nil || call.params.Get("task").Exists() {
		return nil, errors.New("nothing was sent: start must be a whole number, and a loop cannot run as a task")
	}

	items, err := r.loadItems(ctx, source, s)
	if err != nil {
		return nil, fmt.Errorf("nothing was sent: %w", err)
	}
	for _, item := range items {
		if _, err := s.fill("{}", item); err != nil {
			return nil, fmt.Errorf("nothing was sent: %w", err)
		}
	}
	if start < 0 || start > len(items) {
		return nil, fmt.Errorf("nothing was sent: start is %d, and there are %d items", start, len(items))
	}
	return &loop{call: call, args: args, slot: s, items: items, start: start}, nil
}

// loadItems returns what a loop goes over. A source must give one list, so that its
// meaning never turns on how many items there are.
func (r *relay) loadItems(ctx context.Context, source string, s slot) ([]string, error) {
	values, err := r.disk.load(ctx, source, gjson.Result{}, s.schema)
	if err != nil {
		return nil, err
	}
	if len(values) != 1 {
		return nil, fmt.Errorf("%s gives %d values and not one list; use map(…), or wrap the jq in [ ]", source, len(values))
	}

	list := gjson.Parse(values[0])
	if !list.IsArray() {
		shape := clip(new(outliner).shape(jsonspan.Of(list.Raw), "", 1), shownShape)
		return nil, fmt.Errorf(`%s is not a list but %s; name the list, as in "PATH | .items"`, source, shape)
	}

	var items []string
	for _, item := range list.ForEach {
		if item.Type == gjson.Null {
			return nil, fmt.Errorf("item %d of %s is null; is a name misspelt?", len(items), source)
		}
		items = append(items, item.Raw)
	}
	return items, nil
}

// A loopEnd says how far a loop got.
type loopEnd struct {
	text  string // for the model
	path  string // of the replies
	whole bool
	next  int // the first item that is not known to be done

	cancelled  bool // so the client does not hear this
	unanswered bool // the item next was sent, and the client does not hear that either
}

// runOnce runs a loop, unless that would repeat a write.
func (r *relay) runOnce(ctx context.Context, l *loop, again bool) (string, error) {
	own, err := r.claims.take(ctx, l, again || r.catalog.isReadOnly(l.call.tool()))
	if err != nil {
		return "", err
	}
	end := r.runLoop(ctx, l)
	end.cancelled = ctx.Err() != nil
	r.claims.release(own, l, end)

	result := textResult(end.text, !end.whole)
	if end.whole && r.catalog.isStructured(l.call.tool()) {
		result = setMember(result, "structuredContent", encode(savedFile{Path: end.path, Outline: end.text}))
	}
	return result, nil
}

// runLoop makes one call at a time, and stops at the first that fails.
func (r *relay) runLoop(ctx context.Context, l *loop) loopEnd {
	replies, path, err := r.disk.create(l.call.tool(), ".jsonl", 0)
	if err != nil {
		return loopEnd{text: fmt.Sprint("nothing was sent, since the replies cannot be saved: ", err), next: l.start}
	}
	defer replies.Close()

	token := l.call.params.Get("_meta.progressToken")
	for i := l.start; i < len(l.items); i++ {
		if ctx.Err() != nil {
			return loopEnd{text: l.stoppedAt(i, encode("cancelled before it was sent"), path), next: i}
		}

		answer, failed := r.answerOf(r.ask(ctx, methodCall, l.paramsFor(i)))
		_, saveErr := fmt.Fprintf(replies, `{"item":%d,"ok":%t,"reply":%s}`+"\n", i, !failed, answer)
		if failed {
			return loopEnd{text: l.stoppedAt(i, answer, path), next: i, unanswered: ctx.Err() != nil}
		}
		if saveErr != nil {
			text := fmt.Sprintf("STOPPED after item %d of %d, which succeeded, since its reply cannot be saved: %v. "+
				`To go on, call again with "start": %d`, i, len(l.items), saveErr, i+1)
			return loopEnd{text: text, next: i + 1}
		}

		if token.Exists() {
			r.toClient(notification(methodProgress, progressParams{Token: rawID(token.Raw), Progress: i + 1, Total: len(l.items)}))
		}
	}
	return loopEnd{text: l.summary(path), path: path, whole: true, next: len(l.items)}
}

func (l *loop) argumentsFor(i int) string {
	args, _ := l.slot.fill(l.args, l.items[i]) // newLoop has tried each item
	return args
}

func (l *loop) paramsFor(i int) string {
	params := setMember("{}", "name", encode(l.call.tool()))
	params = setMember(params, "arguments", l.argumentsFor(i))
	return setMember(params, "_meta", metaFor(l.call))
}

func (l *loop) stoppedAt(i int, answer, path string) string {
	return fmt.Sprintf("STOPPED at item %d of %d (the first is 0): %s\n"+
		"%d succeeded in this call, and %d after it were not sent. Replies: %s. "+
		`To go on, call again with "start": %d, or %d to pass over it`,
		i, len(l.items), clip(gjson.Parse(answer).String(), shownReply),
		i-l.start, len(l.items)-i-1, path,
		i, i+1)
}

func (l *loop) summary(path string) string {
	summary := fmt.Sprintf("All %d calls succeeded. Replies: %s", len(l.items)-l.start, path)
	if l.start > 0 {
		summary += fmt.Sprintf(". The first %d of the %d items were skipped.", l.start, len(l.items))
	}
	return summary
}

// answerOf returns what a reply says, as one line of JSON.
func (r *relay) answerOf(reply gjson.Result, err error) (answer string, failed bool) {
	result := reply.Get("result")
	switch {
	case err != nil:
		return encode("cancelled; the server may have done it"), true
	case !result.IsObject():
		message := reply.Get("error.message")
		if reply.Get("error.data").Raw == ownErrorData {
			return encode(message.Str + " (the server may have done it)"), true
		}
		return cmp.Or(message.Raw, "null"), true
	case result.Get("resultType").Str == "input_required":
		return encode("the server asks for more input, which a loop cannot give; make this call by itself"), true
	}

	failed = result.Get("isError").Bool()
	b := r.disk.bodyOf(jsonspan.Of(result.Raw))
	defer b.close()
	text, isJSON := b.text()
	switch {
	case b.others != nil:
		return result.Raw, failed
	case b.structured.Exists() && !failed:
		return b.structured.Raw(), failed
	case isJSON:
		return oneLine.Replace(text.Raw()), failed
	}
	return encode(text.Raw()), failed
}
