package export

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/shelf"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// observe reads a tenancy, and notes what of it no pack can have.
func (j *job) observe(ctx context.Context, client *target.Client) (*inventory, error) {
	if err := client.CheckTools(ctx); err != nil {
		return nil, err
	}
	snapshot, err := client.Observe(ctx, target.Scope{Kinds: j.platform.Order})
	if err != nil {
		return nil, err
	}
	inv, err := newInventory(j.platform, snapshot.Objects)
	if err != nil {
		return nil, err
	}

	for _, k := range j.platform.Order {
		switch {
		case client.Routes(k) == nil:
			j.omissions.name("kinds that the transport does not reach", k.Name)
		case k.Rows != nil:
			err = j.observeRows(ctx, client, inv, k)
		}
		if err != nil {
			return nil, err
		}
	}

	j.token, _ = client.Token(ctx, "") // the requests above have had it
	j.secretsWere = secretsInLedgers(ctx, client)
	j.content = func(o *target.Object) ([]byte, error) {
		if o.Kind.Upload.Download == nil {
			return nil, fmt.Errorf("the platform file has no download for %s", o.Kind.Name)
		}
		return client.Download(ctx, o)
	}
	return inv, j.countOmitted(ctx, client)
}

// observeRows adds the rows that are asked for, and names the other tables that have any.
func (j *job) observeRows(ctx context.Context, client *target.Client, inv *inventory, k *platform.Kind) error {
	var others []*target.Object
	for _, name := range value.SortedKeys(inv.tables[k]) {
		table := inv.byName[platform.Name{Kind: k.Rows.Kind, ID: name}]
		if table == nil || table.System {
			continue
		}
		if !j.filters.namesTable(k, name) || k.Rows.All == nil {
			others = append(others, table)
			continue
		}

		rows, err := client.AllRows(ctx, k, name, inv.tables[k].Of(name))
		if err != nil {
			return err
		}
		inv.add(rows)
	}

	data := target.Data{}
	err := client.Probe(ctx, others, data)
	for _, table := range others {
		if data[table.Name()] {
			j.omissions.name(fmt.Sprintf("the rows of these tables, which --with %s/TABLE takes", k.Name), table.ID)
		}
	}
	return err
}

func (j *job) countOmitted(ctx context.Context, client *target.Client) error {
	omitted := j.platform.Omitted
	counts, err := client.Counts(ctx, slices.Collect(maps.Values(omitted)))

	for _, name := range value.SortedKeys(omitted) {
		if n, known := counts[omitted[name]]; n > 0 || !known {
			j.omissions.add("what no pack can hold", name, n)
		}
	}
	return err
}

// secretsInLedgers returns where packs have written secrets. A ledger that cannot be read does not stop an export, which may be the rescue.
func secretsInLedgers(ctx context.Context, client *target.Client) map[platform.Name]string {
	places := map[platform.Name]string{}
	texts, err := shelf.Read(ctx, client)
	if err != nil {
		return places
	}

	for _, ledger := range texts.Ledgers {
		for name, entry := range ledger.Entries {
			kind, _, _ := strings.Cut(name, "/")
			places[platform.Name{Kind: client.Platform.Kinds[kind], ID: entry.ID}] = entry.Secrets
		}
	}
	return places
}
