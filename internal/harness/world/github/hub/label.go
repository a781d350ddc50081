package hub

import (
	"cmp"
	"strings"
	"time"

	"toolfit/internal/support/lazyregexp"
)

type label struct {
	id          int
	repo        *repo
	name        string
	color       string
	description string
	created     time.Time
}

func (r *repo) findLabel(name string) *label {
	return find(r.labels, func(l *label) bool { return strings.EqualFold(l.name, name) })
}

// ensureLabel makes a label that is not there yet, as naming one on an issue does.
func (c *call) ensureLabel(r *repo, name string) *label {
	if l := r.findLabel(name); l != nil {
		return l
	}

	l := &label{repo: r, name: name, color: "ededed", created: time.Now()}
	l.id = c.register(l)
	r.labels = append(r.labels, l)
	return l
}

var labelColor = lazyregexp.New(`^[0-9A-Fa-f]{6}$`)

// saveLabel changes a label as the request says, or makes one if l is nil.
func (c *call) saveLabel(l *label, name string) (*label, error) {
	color := c.body.Get("color")
	sameName := c.repo.findLabel(name)
	switch {
	case strings.TrimSpace(name) == "":
		return nil, invalid("Label", "name", "missing_field")
	case sameName != nil && sameName != l:
		return nil, invalid("Label", "name", "already_exists")
	case color.Exists() && !labelColor.MatchString(color.Str):
		return nil, invalid("Label", "color", "invalid")
	}

	if l == nil {
		l = c.ensureLabel(c.repo, name)
	}
	l.name = name
	l.color = cmp.Or(color.Str, l.color)
	setIfGiven(&l.description, c.body.Get("description"))
	return l, nil
}

func (r *repo) deleteLabel(l *label) {
	r.labels = without(r.labels, l)
	for _, i := range r.issues {
		i.labels = without(i.labels, l)
	}
}
