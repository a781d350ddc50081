package target

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
)

// MaxObjects is the most that one kind may list.
const MaxObjects = 1_000_000

// List returns all objects of a kind, in the order of their ids.
func (c *Client) List(ctx context.Context, k *platform.Kind) ([]*Object, error) {
	request := c.Routes(k).List
	parents, err := c.parents(ctx, request)
	if err != nil {
		return nil, err
	}

	byID := map[string]*Object{}
	for _, parent := range parents {
		p := &pager{Client: c, kind: k, call: Call{Request: request, Object: parent.Body}, found: byID}
		if err := p.readAll(ctx); err != nil {
			return nil, fmt.Errorf("listing %s (%s): %w", k.Name, request, err)
		}
	}
	return c.inOrder(byID), nil
}

// inOrder returns the objects by id, and takes note of their secrets.
func (c *Client) inOrder(byID map[string]*Object) []*Object {
	objects := make([]*Object, 0, len(byID))
	for _, id := range value.SortedKeys(byID) {
		o := byID[id]
		objects = append(objects, o)
		for _, path := range o.Secret {
			c.Hide(value.Text(path.Get(o.Body)))
		}
	}
	return objects
}

// parents returns the objects for each of which a list is asked for. For a plain list, that is one empty object.
func (c *Client) parents(ctx context.Context, list *platform.Request) ([]*Object, error) {
	each := c.Platform.Kinds[list.Each]
	if each == nil || c.Routes(each) == nil {
		return []*Object{{}}, nil
	}
	return c.List(ctx, each)
}

// Get reads one object again, by a kind's request for that. It returns nil if the object is gone.
func (c *Client) Get(ctx context.Context, k *platform.Kind, body value.Object) (*Object, error) {
	request := c.Routes(k).Get
	answer, err := c.read(ctx, Call{Request: request, Object: body})
	if HasStatus(err, http.StatusNotFound, http.StatusGone) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	result, err := c.result(request, answer.body, body)
	if err != nil {
		return nil, err
	}
	o, err := NewObject(k, result, nil)
	if err != nil || o == nil {
		return nil, errors.Join(errors.New("the result is not the object; check get in the platform file"), err)
	}
	o.ETag = answer.header.Get("ETag")
	return o, nil
}
