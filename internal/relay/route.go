package relay

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/tidwall/gjson"

	"toolfit/internal/support/jsonspan"
)

// ownID starts the ids of our own requests, and of no client's.
var ownID = "toolfit-relay-" + rand.Text()[:8] + "-"

// A request is one that the server has yet to answer.
type request struct {
	id     string // as JSON
	method string
	tool   string
	reply  chan string // for one of our own
}

func (r *relay) fromClient(ctx context.Context, m clientMessage) {
	switch {
	case r.filters() && gjson.Parse(m.text).IsArray():
		r.toClient(errorMessage("", jsonrpc.CodeInvalidRequest, "a relay with --tool takes no batches"))
	case m.method == methodCancelled:
		r.cancel(m.params.Get("requestId"))
		r.server.send(m.text)
	case m.method == methodCall:
		r.call(ctx, m)
	case m.isRequest():
		r.forward(&request{id: m.id.Raw, method: m.method}, m.text)
	default:
		r.server.send(m.text)
	}
}

func (r *relay) call(ctx context.Context, call clientMessage) {
	tool := call.tool()
	usesDisk := !r.FilterOnly && call.params.Get("arguments."+diskArgument).Exists() && !r.catalog.hasOwnDiskArgument(tool)
	// Over HTTP, a tool's schema says which arguments go into headers too.
	needsSchema := r.URL != "" && revision(call.params) != "" && !r.catalog.schema(tool).Exists()

	switch {
	case tool == r.catalog.queryName() && !r.FilterOnly:
		r.startJob(ctx, call, r.query)
	case !r.offers(tool):
		r.toClient(errorMessage(call.id.Raw, jsonrpc.CodeInvalidParams, fmt.Sprintf("unknown tool %q", tool)))
	case usesDisk, needsSchema:
		r.startJob(ctx, call, r.fromDisk)
	default:
		r.forwardCall(call, call.text)
	}
}

// A job is our own part of a call. One that returns neither a result nor an error has passed the call on.
type job func(ctx context.Context, call clientMessage) (result string, err error)

// startJob runs a job beside the stream, so that it can be cancelled.
func (r *relay) startJob(ctx context.Context, call clientMessage, do job) {
	key := idKey(call.id)
	ctx, cancel := context.WithCancel(ctx)
	r.mu.Lock()
	r.working[key] = cancel
	r.mu.Unlock()

	r.jobs.Go(func() {
		defer cancel()
		result, err := do(ctx, call)
		if err != nil {
			result = textResult(err.Error(), true)
		}

		r.mu.Lock()
		_, wanted := r.working[key]
		delete(r.working, key)
		r.mu.Unlock()
		if result == "" || !wanted {
			return
		}

		if revision(call.params) != "" {
			result = setMember(result, "resultType", `"complete"`)
		}
		r.toClient(resultMessage(call.id.Raw, result))
	})
}

func (r *relay) cancel(id gjson.Result) {
	r.mu.Lock()
	defer r.mu.Unlock()

	key := idKey(id)
	if cancel, ok := r.working[key]; ok {
		cancel()
	}
	delete(r.working, key)
	delete(r.pending, key)
}

func (r *relay) forward(q *request, message string) {
	r.mu.Lock()
	r.pending[idKey(gjson.Parse(q.id))] = q
	r.mu.Unlock()

	r.server.send(message)
}

// forwardCall sends a client's call on as this message, which may have other arguments.
func (r *relay) forwardCall(call clientMessage, message string) {
	r.forward(&request{id: call.id.Raw, method: methodCall, tool: call.tool()}, message)
}

// ask makes a request of our own, and returns the reply.
func (r *relay) ask(ctx context.Context, method, params string) (gjson.Result, error) {
	r.mu.Lock()
	r.serial++
	id := encode(ownID + strconv.Itoa(r.serial))
	r.mu.Unlock()

	q := &request{id: id, method: method, reply: make(chan string, 1)}
	r.forward(q, requestMessage(id, method, params))
	select {
	case reply := <-q.reply:
		return gjson.Parse(reply), nil
	case <-ctx.Done():
		r.server.send(notification(methodCancelled, cancelledParams{RequestID: rawID(id)}))
		return gjson.Result{}, errors.New("cancelled")
	}
}

func (r *relay) fromServer(message jsonspan.Value) {
	members := message.Members()
	id := members["id"].Parse()
	method := members["method"].Parse()
	isMessage := members["jsonrpc"].Exists() || id.Exists() && (members["result"].Exists() || members["error"].Exists())

	switch {
	case isBatch(message):
		r.pass(message)
	case !isMessage: // a banner or a log, which some clients choke on
		fmt.Fprintln(r.Log, start(message, maxNoise))
	case method.Exists() || !id.Exists():
		if method.Str == methodListChanged {
			r.catalog.forget()
		}
		r.pass(message)
	default:
		r.reply(id, message, members["result"])
	}
}

// maxNoise is how much the log gets of a line that is no message.
const maxNoise = 64 << 10

func isBatch(message jsonspan.Value) bool {
	if message.IsArray() {
		for _, first := range message.Children() {
			return first.Members()["jsonrpc"].Exists()
		}
	}
	return false
}

// reply gives a reply to whoever waits for it.
func (r *relay) reply(id gjson.Result, message, result jsonspan.Value) {
	q := r.takePending(id)
	switch {
	case q == nil && strings.HasPrefix(id.Str, ownID): // we no longer wait for it
	case q == nil:
		r.pass(message)
	case q.reply != nil:
		q.reply <- message.Raw()
	default:
		if rewritten := r.rewriteResult(q, result); rewritten != "" {
			message = jsonspan.Of(setMember(without(message, "result"), "result", rewritten))
		}
		r.pass(message)
	}
}

// rewriteResult returns what the client gets in place of a result, or "" if it gets the result itself.
func (r *relay) rewriteResult(q *request, result jsonspan.Value) string {
	isToolResult := q.method == methodCall || q.method == methodTaskResult
	switch {
	case !result.IsObject():
		return ""
	case q.method == methodList:
		return r.list(result.Parse())
	case isToolResult && result.Size() > r.Limit && !r.FilterOnly:
		return r.shorten(cmp.Or(q.tool, "task"), result)
	}
	return ""
}

func (r *relay) takePending(id gjson.Result) *request {
	r.mu.Lock()
	defer r.mu.Unlock()

	q := r.pending[idKey(id)]
	delete(r.pending, idKey(id))
	return q
}

func (r *relay) isPending(id gjson.Result) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.pending[idKey(id)] != nil
}

func (r *relay) anyPending() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.pending) > 0
}

// failPending answers a request with an error, in the server's place. Without an id it answers all.
func (r *relay) failPending(id, why string) {
	var ids []string
	r.mu.Lock()
	for key, q := range r.pending {
		if id == "" || key == idKey(gjson.Parse(id)) {
			ids = append(ids, q.id)
		}
	}
	r.mu.Unlock()

	for _, id := range ids {
		r.fromServer(jsonspan.Of(errorMessage(id, jsonrpc.CodeInternalError, why)))
	}
}
