package hub

import (
	"fmt"
	"strconv"
	"strings"

	"toolfit/internal/harness/world/github/graphql"
)

// usualPageSize is GitHub's, for a request without per_page.
const usualPageSize = 30

// page returns the part of a list that the request asks for, and links to the other parts.
func page[T any](c *call, items []T, view func(T) object) []any {
	size, _ := strconv.Atoi(c.param("per_page"))
	if size <= 0 {
		size = usualPageSize
	}
	size = min(size, maxPageSize)

	// All pages past the last are the same empty one.
	last := (len(items) + size - 1) / size
	number, _ := strconv.Atoi(c.param("page"))
	number = min(max(number, 1), last+1)
	c.setPageLinks(number, last)

	from := min((number-1)*size, len(items))
	to := min(number*size, len(items))
	return graphql.List(items[from:to], view)
}

func (c *call) setPageLinks(number, last int) {
	var links []string
	if number > 1 {
		links = append(links, c.pageLink("prev", number-1), c.pageLink("first", 1))
	}
	if number < last {
		links = append(links, c.pageLink("next", number+1), c.pageLink("last", last))
	}
	if links != nil {
		c.w.Header().Set("Link", strings.Join(links, ", "))
	}
}

func (c *call) pageLink(rel string, number int) string {
	query := c.r.URL.Query()
	query.Set("page", strconv.Itoa(number))
	path := strings.TrimPrefix(c.r.URL.EscapedPath(), restPrefix)
	return fmt.Sprintf(`<%s%s?%s>; rel="%s"`, apiRoot, path, query.Encode(), rel)
}

// countedPage is a page inside an object, as Actions and search have it.
func countedPage[T any](c *call, key string, items []T, view func(T) object) object {
	return object{"total_count": len(items), key: page(c, items, view)}
}

// withURLs adds GitHub's many *_url fields to an object. Each is listed as
// "name:path", or as "name" for the path "/name".
func withURLs(o object, base, list string) object {
	for entry := range strings.FieldsSeq(list) {
		name, path, given := strings.Cut(entry, ":")
		if !given {
			path = name
		}
		o[name+"_url"] = base + "/" + path
	}
	return o
}
