package target

import (
	"context"
	"errors"
	"fmt"
	"strconv"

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

	answer, err := c.read(ctx, Call{Request: request, Object: o.Body})
	if IsRefusal(err) {
		return true, nil
	}
	if err != nil {
		return false, err
	}

	result, err := c.result(request, answer.body, o.Body)
	empty := value.Plain(result) == nil || result == any(false) || value.Canonical(result) == "0"
	return !empty, err
}

// Counts makes reads whose results are numbers or lists. One that is refused, or gives anything else, has no count.
// Requests to the same address are made once.
func (c *Client) Counts(ctx context.Context, requests []*platform.Request) (map[*platform.Request]int, error) {
	counts := map[*platform.Request]int{}
	replies := map[string]*reply{} // nil for a refusal
	if c.Target.ByMCP() {
		return counts, nil
	}

	for _, r := range requests {
		answer, asked := replies[r.HTTP]
		if !asked {
			got, err := c.read(ctx, Call{Request: r})
			if err != nil && !IsRefusal(err) {
				return nil, fmt.Errorf("%s: %w", r, err)
			}
			if err == nil {
				answer = &got
			}
			replies[r.HTTP] = answer
		}
		if answer == nil {
			continue
		}

		result, err := c.result(r, answer.body, nil)
		if err != nil {
			return nil, err
		}
		if n, ok := countOf(result); ok {
			counts[r] = n
		}
	}
	return counts, nil
}

func countOf(result any) (int, bool) {
	if list, isList := result.([]any); isList {
		return len(list), true
	}
	n, err := strconv.Atoi(value.Text(result))
	return n, err == nil && n >= 0
}

// Download returns the content of an object of a kind with an upload.
func (c *Client) Download(ctx context.Context, o *Object) ([]byte, error) {
	answer, err := c.read(ctx, Call{Request: o.Kind.Upload.Download, Object: o.Body, bytes: true})
	content, _ := answer.body.([]byte)
	return content, err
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
