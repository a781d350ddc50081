package hub

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/world/github/graphql"
)

// connection is a field that pages through the items that its arguments select.
func connection[T any](items func(args gjson.Result) []T, view func(T) object) graphql.Resolver {
	return func(args gjson.Result) (any, error) { return paginate(args, items(args), view) }
}

// connectionOf is a connection that has no filter.
func connectionOf[T any](items []T, view func(T) object) graphql.Resolver {
	return func(args gjson.Result) (any, error) { return paginate(args, items, view) }
}

var errNoPageSize = &graphql.Error{
	Type:    "MISSING_PAGINATION_BOUNDARIES",
	Message: "You must provide a `first` or `last` value to properly paginate the connection.",
}

// paginate returns the value of a connection.
func paginate[T any](args gjson.Result, items []T, view func(T) object) (object, error) {
	from, to, err := pageBounds(args, len(items))
	if err != nil {
		return nil, err
	}

	info := object{"hasPreviousPage": from > 0, "hasNextPage": to < len(items)}
	if from < to {
		info["startCursor"] = encodeCursor(from)
		info["endCursor"] = encodeCursor(to - 1)
	}

	// The count can be had without a page size, and the items cannot.
	hasPageSize := args.Get("first").Type == gjson.Number || args.Get("last").Type == gjson.Number
	list := func(itemAt func(i int) object) graphql.Resolver {
		return func(gjson.Result) (any, error) {
			if !hasPageSize {
				return nil, errNoPageSize
			}
			values := []any{}
			for i := from; i < to; i++ {
				values = append(values, itemAt(i))
			}
			return values, nil
		}
	}
	nodeAt := func(i int) object { return view(items[i]) }
	edgeAt := func(i int) object { return object{"cursor": encodeCursor(i), "node": nodeAt(i)} }

	return object{
		"totalCount":      len(items),
		"issueCount":      len(items), // a search has these two in its place
		"repositoryCount": len(items),
		"pageInfo":        info,
		"nodes":           list(nodeAt),
		"edges":           list(edgeAt),
	}, nil
}

// pageBounds returns the part of a list that the arguments first, last, after and before select.
func pageBounds(args gjson.Result, length int) (from, to int, err error) {
	first := args.Get("first")
	last := args.Get("last")
	largest := max(first.Int(), last.Int())
	if largest > maxPageSize || first.Int() < 0 || last.Int() < 0 {
		const format = "Requesting %d records on the connection exceeds the `first` limit of %d records."
		return 0, 0, &graphql.Error{Type: "EXCESSIVE_PAGINATION", Message: fmt.Sprintf(format, largest, maxPageSize)}
	}

	to = length
	if before := args.Get("before").Str; before != "" {
		to = min(to, decodeCursor(before))
	}
	if after := args.Get("after").Str; after != "" {
		from = min(to, decodeCursor(after)+1)
	}
	if first.Type == gjson.Number {
		to = min(to, from+int(first.Int()))
	}
	if last.Type == gjson.Number {
		from = max(from, to-int(last.Int()))
	}
	return from, to, nil
}

func encodeCursor(index int) string {
	return base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "cursor:%d", index))
}

// decodeCursor takes a malformed cursor for the first item's.
func decodeCursor(cursor string) int {
	text, _ := base64.StdEncoding.DecodeString(cursor)
	index, _ := strconv.Atoi(strings.TrimPrefix(string(text), "cursor:"))
	return max(index, 0)
}

func descending(args gjson.Result) bool { return args.Get("orderBy.direction").Str == "DESC" }

// selectByName applies the arguments query and orderBy to items that have a name.
func selectByName[T any](args gjson.Result, items []T, name func(T) string) []T {
	lowerName := func(item T) string { return strings.ToLower(name(item)) }

	part := strings.ToLower(args.Get("query").Str)
	items = where(items, func(item T) bool { return strings.Contains(lowerName(item), part) })

	if args.Get("orderBy.field").Str == "NAME" {
		slices.SortFunc(items, func(a, b T) int { return strings.Compare(lowerName(a), lowerName(b)) })
	}
	if descending(args) {
		slices.Reverse(items)
	}
	return items
}
