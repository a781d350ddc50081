package target

import (
	"context"
	"errors"
	"fmt"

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
		if err := c.readPages(ctx, k, parent.Body, byID); err != nil {
			return nil, fmt.Errorf("listing %s (%s): %w", k.Name, request, err)
		}
	}

	objects := make([]*Object, 0, len(byID))
	for _, id := range value.SortedKeys(byID) {
		o := byID[id]
		objects = append(objects, o)
		for _, path := range o.Secret {
			c.Hide(value.Text(path.Get(o.Body)))
		}
	}
	return objects, nil
}

// parents returns the objects for each of which a list is asked for. For a plain list, that is one empty object.
func (c *Client) parents(ctx context.Context, list *platform.Request) ([]*Object, error) {
	each := c.Platform.Kinds[list.Each]
	if each == nil || c.Routes(each) == nil {
		return []*Object{{}}, nil
	}
	return c.List(ctx, each)
}

// readPages adds a list's objects to byID. It reads until the cursor ends or a page
// has nothing new. A short page proves nothing, since servers cap the size silently.
func (c *Client) readPages(ctx context.Context, k *platform.Kind, parent value.Object, byID map[string]*Object) error {
	request := c.Routes(k).List
	numbered := request.Uses("page") || request.Uses("offset")
	offset := 0
	var cursor any
	seenCursors := map[string]bool{}

	for page := 1; ; page++ {
		paging := map[string]any{"page": page, "offset": offset, "cursor": cursor}
		reply, err := c.read(ctx, Call{Request: request, Object: parent, paging: paging})
		if err != nil {
			return err
		}
		objects, err := c.objectsOnPage(k, reply, parent)
		if err != nil {
			return err
		}

		before := len(byID)
		for _, o := range objects {
			byID[o.ID] = o
		}
		offset += len(objects)
		if len(byID) > MaxObjects {
			return fmt.Errorf("more than the limit of %d objects", MaxObjects)
		}

		if request.Next.Set() {
			cursor, err = nextCursor(request, reply, seenCursors)
			if err != nil || cursor == nil {
				return err
			}
		} else if !numbered || len(byID) == before {
			return nil
		}
	}
}

func (c *Client) objectsOnPage(k *platform.Kind, reply any, parent value.Object) ([]*Object, error) {
	result, err := c.result(c.Routes(k).List, reply, parent)
	if err != nil {
		return nil, err
	}
	items, ok := result.([]any)
	if !ok { // to take this for an empty list would create everything twice
		return nil, errors.New("the result is not a list; check reply in the platform file")
	}

	objects := make([]*Object, 0, len(items))
	for _, item := range items {
		o, err := NewObject(k, item, parent)
		if err != nil {
			return nil, err
		}
		if o != nil {
			objects = append(objects, o)
		}
	}
	return objects, nil
}

// nextCursor returns the cursor for the page after this reply's and adds it to seen, or returns nil at the end.
func nextCursor(list *platform.Request, reply any, seen map[string]bool) (any, error) {
	cursor, err := list.Next.Run(reply, nil)
	if err != nil {
		return nil, err
	}

	text := value.Text(cursor)
	if text == "" || cursor == any(false) {
		return nil, nil
	}
	if seen[text] {
		return nil, errors.New("the server gave the same cursor twice; check next and {cursor} in the platform file")
	}
	seen[text] = true
	return cursor, nil
}
