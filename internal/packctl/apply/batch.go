package apply

import (
	"cmp"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// A batch is one request. It has at least one write, and all have the same kind and verb.
type batch struct {
	request *platform.Request
	writes  []*write
	list    bool // the body is a list, even of one
}

func (b batch) kind() *platform.Kind { return b.writes[0].kind }

func (b batch) verb() verb { return b.writes[0].verb }

func (b batch) call() (call target.Call, err error) {
	first := b.writes[0]
	call = target.Call{Request: b.request, Object: first.object, Current: first.was.object, Extra: first.conditions()}

	switch {
	case b.list:
		var list []any
		for _, w := range b.writes {
			list = append(list, w.body)
		}
		call.Body = list
	case first.verb != deleting:
		call.Body = first.body
	case b.request.Send.Set(): // a single delete has no body unless the platform file shapes one
		call.Body, err = b.request.Send.Run(first.object, first.currentWithVersion())
	}
	return call, err
}

// conditions returns the placeholders by which a request can name the state of the object that it was planned for.
func (w *write) conditions() map[string]any {
	last := cmp.Or(w.seen, w.was.shown, &target.Object{})
	conditions := map[string]any{}
	if w.kind.Version != "" {
		conditions["version"] = last.Version
	}
	if w.kind.Get != nil {
		conditions["etag"] = last.ETag
	}
	return conditions
}

func (r *run) requestFor(w *write) *platform.Request {
	return w.verb.request(w.kind.RoutesFor(w.object, r.Client.Target.ByMCP()))
}

// batches splits the writes of one round by where they go, and by the request's and the platform's limits.
func (r *run) batches(writes []*write) (batches []batch) {
	var groups [][]*write
	indexes := map[string]int{}
	for n, w := range writes {
		request := r.requestFor(w)
		address := ""
		if request.Batch > 0 {
			address = r.Client.Address(target.Call{Request: request, Object: w.object})
		}

		i, known := indexes[address]
		outOfOrder := request.Ordered && n > 0 && i != len(groups)-1
		if !known || outOfOrder || r.requestFor(groups[i][0]) != request {
			i = len(groups)
			indexes[address] = i
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], w)
	}

	for _, group := range groups {
		batches = append(batches, split(group, r.requestFor(group[0]), r.Client.Platform.MaxBody)...)
	}
	return batches
}

// batchOf returns the request for one write.
func (r *run) batchOf(w *write) batch { return r.batches([]*write{w})[0] }

// split keeps each list within the request's number of objects and, unless maxBody is 0, under so many bytes.
func split(writes []*write, request *platform.Request, maxBody int) (batches []batch) {
	size := 0 // of the last batch
	for i, w := range writes {
		isLast := i == len(writes)-1
		if request.Batch == 0 || (request.LastAlone && isLast) {
			batches = append(batches, batch{request: request, writes: []*write{w}})
			continue
		}

		itemSize := len(value.Encode(w.body)) + len(",")
		tooLarge := maxBody > 0 && size+itemSize >= maxBody
		full := i > 0 && len(batches[len(batches)-1].writes) >= request.Batch
		if i == 0 || full || tooLarge {
			batches = append(batches, batch{request: request, list: true})
			size = 0
		}

		last := &batches[len(batches)-1]
		last.writes = append(last.writes, w)
		size += itemSize
	}
	return batches
}
