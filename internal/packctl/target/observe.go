package target

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/value"
)

// A Snapshot is all that was observed of a target.
type Snapshot struct {
	Objects map[*platform.Kind][]*Object // by id; a kind that was not observed is absent
	Ledgers map[string]*stamp.Ledger     // by pack
	ByMCP   bool
	Scope   Scope
}

// A Scope says what to observe.
type Scope struct {
	Kinds []*platform.Kind
	Rows  map[*platform.Kind][]value.Object // the rows to look for, since tables are never listed whole
}

// Observe lists those kinds of the scope that the transport reaches. It leaves the ledgers to the caller.
func (c *Client) Observe(ctx context.Context, scope Scope) (*Snapshot, error) {
	kinds := slices.DeleteFunc(slices.Clone(scope.Kinds), func(k *platform.Kind) bool { return c.Routes(k) == nil || k.Rows != nil })
	lists := make([][]*Object, len(kinds))

	group, listing := errgroup.WithContext(ctx)
	group.SetLimit(max(1, c.Platform.Parallel))
	for i, k := range kinds {
		group.Go(func() (err error) {
			lists[i], err = c.List(listing, k)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}

	s := &Snapshot{Objects: map[*platform.Kind][]*Object{}, ByMCP: c.Target.ByMCP(), Scope: scope}
	for i, k := range kinds {
		s.Objects[k] = lists[i]
	}

	for k, rows := range scope.Rows {
		if c.Routes(k) == nil {
			continue
		}
		found, err := c.Rows(ctx, k, inTables(rows, s.Objects[k.Rows.Kind]))
		if err != nil {
			return nil, err
		}
		s.Objects[k] = found
	}
	return s, nil
}

// inTables returns the rows whose tables are among these.
func inTables(rows []value.Object, tables []*Object) []value.Object {
	exists := map[string]bool{}
	for _, table := range tables {
		exists[table.ID] = true
	}

	return slices.DeleteFunc(slices.Clone(rows), func(row value.Object) bool {
		table, _ := platform.TableOf(row)
		return !exists[table]
	})
}
