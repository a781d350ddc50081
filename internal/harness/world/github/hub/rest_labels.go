package hub

import (
	"cmp"
	"net/url"
	"strings"

	"toolfit/internal/harness/world/github/graphql"
)

// A label's name may have slashes. Such a wildcard also matches nothing, which leaves the call's label nil.
var labelRoutes = []route{
	{"GET R/labels", listLabels},
	{"POST R/labels", postLabel},
	{"GET R/labels/{label...}", getLabel},
	{"PATCH R/labels/{label...}", patchLabel},
	{"DELETE R/labels/{label...}", deleteLabel},
}

func listLabels(c *call) (any, error) { return page(c, c.repo.labels, labelView), nil }

func postLabel(c *call) (any, error) {
	l, err := c.saveLabel(nil, c.body.Get("name").Str)
	if err != nil {
		return nil, err
	}
	return labelView(l), nil
}

func getLabel(c *call) (any, error) {
	if c.label == nil {
		return nil, errNotFound
	}
	return labelView(c.label), nil
}

func patchLabel(c *call) (any, error) {
	if c.label == nil {
		return nil, errNotFound
	}

	l, err := c.saveLabel(c.label, cmp.Or(c.body.Get("new_name").Str, c.label.name))
	if err != nil {
		return nil, err
	}
	return labelView(l), nil
}

func deleteLabel(c *call) (any, error) {
	c.repo.deleteLabel(c.label)
	return nil, nil
}

func labelView(l *label) object {
	return object{
		"id":          l.id,
		"node_id":     nodeID(l.id),
		"url":         l.repo.apiURL() + "/labels/" + url.PathEscape(l.name),
		"name":        l.name,
		"color":       strings.ToLower(l.color),
		"description": orNull(l.description),
		"default":     false,
		"archived_at": nil,
		"archived_by": nil,
	}
}

func labelViews(labels []*label) []any { return graphql.List(labels, labelView) }
