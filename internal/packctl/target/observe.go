package target

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/value"
)

// A Ledger is a pack's ledger, with the object that holds it.
type Ledger struct {
	stamp.Ledger
	Holder *Object
}

// A Snapshot is all that was observed of a target.
type Snapshot struct {
	Objects map[*platform.Kind][]*Object // by id; a kind that the transport does not reach is absent
	Ledgers map[string]*Ledger           // by pack
	ByMCP   bool
}

// kinds returns those that the transport reaches, with the ledger's last.
func (c *Client) kinds() []*platform.Kind {
	kinds := slices.Clone(c.Platform.Order)
	if c.Platform.Ledger != nil {
		kinds = append(kinds, c.Platform.Ledger.Kind)
	}
	return slices.DeleteFunc(kinds, func(k *platform.Kind) bool { return c.Routes(k) == nil })
}

// Observe lists every kind.
func (c *Client) Observe(ctx context.Context) (*Snapshot, error) {
	kinds := c.kinds()
	lists := make([][]*Object, len(kinds))

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(1, c.Platform.Parallel))
	for i, k := range kinds {
		group.Go(func() (err error) {
			lists[i], err = c.List(ctx, k)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	s := &Snapshot{Objects: map[*platform.Kind][]*Object{}, ByMCP: c.Target.ByMCP()}
	for i, k := range kinds {
		if c.Platform.Kinds[k.Name] == k {
			s.Objects[k] = lists[i]
			continue
		}

		ledgers, err := c.ledgers(lists[i])
		if err != nil {
			return nil, err
		}
		s.Ledgers = ledgers
	}
	return s, nil
}

// ledgers picks the ledgers out of the objects of their kind.
func (c *Client) ledgers(objects []*Object) (map[string]*Ledger, error) {
	namePath := value.ParsePath(c.Platform.Ledger.Name)
	textPath := value.ParsePath(c.Platform.Ledger.Text)

	ledgers := map[string]*Ledger{}
	for _, o := range objects {
		name := value.Text(namePath.Get(o.Body))
		if !strings.HasPrefix(name, stamp.LedgerPrefix) {
			continue
		}

		l := &Ledger{Holder: o}
		err := json.Unmarshal([]byte(value.Text(textPath.Get(o.Body))), &l.Ledger)
		switch {
		case l.Format > stamp.Format:
			return nil, fmt.Errorf("the ledger %s has format %d, from a newer packctl; upgrade this one", name, l.Format)
		case err != nil || stamp.LedgerName(l.Pack) != name || ledgers[l.Pack] != nil:
			return nil, fmt.Errorf("the ledger %s on the target was edited or copied; "+
				"put it back, or delete it and adopt the objects that it listed", name)
		}
		ledgers[l.Pack] = l
	}
	return ledgers, nil
}
