package target

import (
	"context"
	"fmt"
	"slices"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
)

// keysInRequest keeps an address under the 4 KB that servers and proxies take, even with UUIDs for keys.
const keysInRequest = 50

// Rows returns those of some rows that the target has. Their tables must exist.
// A table may have millions of others, so the rows are asked for by their keys.
func (c *Client) Rows(ctx context.Context, k *platform.Kind, rows []value.Object) ([]*Object, error) {
	byTable := map[string][]value.Object{}
	for _, row := range rows {
		table, _ := platform.TableOf(row)
		byTable[table] = append(byTable[table], row)
	}

	byID := map[string]*Object{}
	for _, table := range value.SortedKeys(byTable) {
		for some := range slices.Chunk(byTable[table], keysInRequest) {
			if err := c.readRows(ctx, k, some, byID); err != nil {
				return nil, fmt.Errorf("looking for rows in %s: %w", table, err)
			}
		}
	}
	return c.inOrder(byID), nil
}

func (c *Client) readRows(ctx context.Context, k *platform.Kind, rows []value.Object, found map[string]*Object) error {
	first := rows[0]
	name, table := platform.TableOf(first)

	var keys []any
	for _, row := range rows {
		keys = append(keys, row[platform.RowKey])
	}

	shape := func(item any) any {
		values, _ := item.(value.Object)
		row := table.Row(name, values)
		if table.Single && row[platform.RowKey] != "" { // whatever its key, it stands where the pack's row would
			row[platform.RowKey] = first[platform.RowKey]
		}
		return row
	}

	request := k.RoutesFor(first, c.Target.ByMCP()).List
	call := Call{Request: request, Object: first, Extra: map[string]any{"keys": keys}}
	return (&pager{Client: c, kind: k, call: call, shape: shape, found: found}).readAll(ctx)
}

// AllRows returns every row of a table.
func (c *Client) AllRows(ctx context.Context, k *platform.Kind, name string, table *platform.Table) ([]*Object, error) {
	about := table.Row(name, nil)
	request := k.Rows.All
	if table.Single && k.Rows.Single != nil {
		request = k.Rows.Single.List
	}
	shape := func(item any) any {
		values, _ := item.(value.Object)
		return table.Row(name, values)
	}

	found := map[string]*Object{}
	p := &pager{Client: c, kind: k, call: Call{Request: request, Object: about}, shape: shape, found: found}
	if err := p.readAll(ctx); err != nil {
		return nil, fmt.Errorf("listing the rows of %s: %w", name, err)
	}
	return c.inOrder(found), nil
}
