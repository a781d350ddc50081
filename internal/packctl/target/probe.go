package target

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
)

// Data says whether objects hold data. One that could not be asked counts as holding some.
type Data map[platform.Name]bool

// Probe asks whether each of the objects holds data, and adds the answers.
func (c *Client) Probe(ctx context.Context, objects []*Object, data Data) error {
	answers := make([]bool, len(objects))

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(1, c.Platform.Parallel))
	for i, o := range objects {
		group.Go(func() (err error) {
			answers[i], err = c.holdsData(ctx, o)
			if err != nil {
				return fmt.Errorf("looking for data in %s: %w", o.Name(), err)
			}
			return nil
		})
	}
	err := group.Wait()

	for i, o := range objects {
		data[o.Name()] = answers[i]
	}
	return err
}

func (c *Client) holdsData(ctx context.Context, o *Object) (bool, error) {
	request := c.Routes(o.Kind).Holds
	if request == nil {
		return true, nil
	}
	if request.When.Set() {
		canHold, err := request.When.Holds(o.Body)
		if !canHold {
			return false, err
		}
	}

	reply, err := c.read(ctx, Call{Request: request, Object: o.Body})
	if f, ok := errors.AsType[*Failure](err); ok && f.Outcome == Refused && !f.serverError() {
		return true, nil
	}
	if err != nil {
		return false, err
	}

	result, err := c.result(request, reply, o.Body)
	empty := value.Plain(result) == nil || result == any(false) || value.Canonical(result) == "0"
	return !empty, err
}

// DeletesOff returns the server's words if it has deletes switched off.
func (c *Client) DeletesOff(ctx context.Context) (string, error) {
	if !c.Target.ByMCP() || c.Platform.MCP.Deletes == nil {
		return "", nil
	}

	_, err := c.read(ctx, Call{Request: c.Platform.MCP.Deletes})
	if f, ok := errors.AsType[*Failure](err); ok && f.Outcome == Refused {
		return f.Message, nil
	}
	return "", err
}
