package shelf

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// create adds a text, and returns it as the target has it.
func (s *Shelf) create(ctx context.Context, place *platform.Ledger, name, content string) (created *text, err error) {
	k := place.Kind
	object := newObject(place, name, content)
	call, err := newCall(s.client.Routes(k).Create, object, object, nil)
	if err != nil {
		return nil, err
	}

	find := func(texts []*text) bool {
		i := slices.IndexFunc(texts, func(t *text) bool { return t.name == name && t.text == content })
		if i >= 0 {
			created = texts[i]
		}
		return i >= 0
	}
	result, err := s.deliver(ctx, place, call, find)
	if err != nil || created != nil {
		return created, err
	}

	if k.IDs != platform.ByServer {
		result = object
	}
	if o, err := target.NewObject(k, result, nil); err == nil && o != nil {
		return &text{place: place, object: o, name: name, text: content}, nil
	}

	texts, err := s.list(ctx, place)
	if err == nil && !find(texts) {
		err = errors.New("the server said yes, but it does not list the text as it was sent; is it longer than the server takes?")
	}
	return created, err
}

// newObject returns the object that holds a text. If it needs an id and has none of its own, one is made from its name.
func newObject(place *platform.Ledger, name, content string) value.Object {
	k := place.Kind
	object := place.With

	isLedger := !strings.HasPrefix(name, stamp.PartPrefix) && !strings.HasPrefix(name, stamp.LeasePrefix)
	needsID := k.Identify(object) == "" || !isLedger // an id under "with" can serve only one text
	switch {
	case needsID && k.IDs == platform.ByClient:
		object = k.Paths.ID[0].Set(object, strings.ToLower(name))
	case needsID && k.IDs == platform.ByUUID:
		object = k.Paths.ID[0].Set(object, pack.DerivedID("packctl", k.Name, name))
	}

	object = value.ParsePath(place.Name).Set(object, name)
	return value.ParsePath(place.Text).Set(object, content)
}

func (s *Shelf) update(ctx context.Context, t *text, content string) error {
	place := t.place
	request := s.client.Routes(place.Kind).Update
	textPath := value.ParsePath(place.Text)

	whole := textPath.Set(t.object.Body, content)
	fields := whole
	if request.Batch == 0 && !request.Full {
		fields = textPath.Set(value.ParsePath(place.Name).Set(place.With, t.name), content)
	}
	for _, path := range place.Kind.Paths.ID {
		if path.Exists(fields) {
			fields = path.Set(fields, path.Get(whole))
		}
	}

	call, err := newCall(request, whole, fields, t.object.Body)
	if err != nil {
		return err
	}
	_, err = s.deliver(ctx, place, call, func(texts []*text) bool {
		return slices.ContainsFunc(texts, func(other *text) bool { return other.object.ID == t.object.ID && other.text == content })
	})
	if err == nil {
		t.text = content
	}
	return err
}

func (s *Shelf) remove(ctx context.Context, t *text) (err error) {
	k := t.place.Kind
	body := t.object.Body
	call := target.Call{Request: s.client.Routes(k).Delete, Object: body}

	if call.Request.Batch > 0 {
		call.Body = []any{k.Paths.ID[0].Get(body)}
	} else if call.Request.Send.Set() {
		call.Body, err = call.Request.Send.Run(body, body)
		if err != nil {
			return err
		}
	}

	_, err = s.deliver(ctx, t.place, call, func(texts []*text) bool {
		return !slices.ContainsFunc(texts, func(other *text) bool { return other.object.ID == t.object.ID })
	})
	return err
}

// newCall returns a create or an update that sends some fields of an object.
func newCall(request *platform.Request, object, fields, current value.Object) (target.Call, error) {
	body, err := request.Send.Run(fields, current)
	if request.Batch > 0 {
		body = []any{body}
	}
	return target.Call{Request: request, Object: object, Current: current, Body: body}, err
}

// deliver sends a write until the target shows it. The result is nil if only a listing has told so.
// Unlike a pack's objects, a text is also sent again after a 500, since a run cannot end well without it.
func (s *Shelf) deliver(ctx context.Context, place *platform.Ledger, call target.Call, shows func([]*text) bool) (result any, err error) {
	look := func() (bool, error) {
		texts, err := s.list(ctx, place)
		return err == nil && shows(texts), err
	}

	gaveUp := s.client.Retry(ctx, func() *target.Failure {
		s.writes.Add(1)
		result, err = s.client.Send(context.WithoutCancel(ctx), call)
		if _, accepted := result.(target.Accepted); accepted {
			err = &target.Failure{Outcome: target.Pending, Message: "the server has accepted it, and does not show it yet"}
		}
		failure, ok := errors.AsType[*target.Failure](err)
		if !ok || failure.Outcome == target.Busy {
			return failure
		}

		var arrived bool
		var lookErr error
		if failure.Outcome == target.Refused {
			arrived, lookErr = look()
		} else {
			arrived, lookErr = s.client.Await(ctx, look)
		}

		switch {
		case arrived:
			err = nil
		case lookErr != nil: // without a look, it must not be sent again
		case failure.Outcome == target.Lost || failure.Status == http.StatusInternalServerError:
			return failure
		}
		return nil
	})
	if gaveUp != nil {
		return nil, gaveUp
	}
	return result, err
}
