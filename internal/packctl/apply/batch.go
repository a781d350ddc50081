package apply

import (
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
	call = target.Call{Request: b.request, Object: first.object, Current: first.was}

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
		call.Body, err = b.request.Send.Run(first.object, first.object)
	}
	return call, err
}

// batches splits the writes of one round by the request's and the platform's limits.
func (r *run) batches(writes []*write) []batch {
	if len(writes) == 0 {
		return nil
	}
	request := writes[0].verb.request(r.client.Routes(writes[0].kind))
	return split(writes, request, r.client.Platform.MaxBody)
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
