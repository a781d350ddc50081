package fix

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"toolfit/internal/model/offer"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
)

// PrepareUndo works out how to take a server's latest fix out again, and writes nothing.
func PrepareUndo(o Options) (*Plan, error) {
	j, err := readJournal()
	if err != nil {
		return nil, err
	}

	for _, r := range slices.Backward(j.Fixes) {
		if !o.means(r) {
			continue
		}

		p := &Plan{record: r, isUndo: true}
		for _, c := range r.Changes {
			if err := p.addUndo(c, r, j.path); err != nil {
				return nil, err
			}
		}
		return p, nil
	}
	return nil, usererror.Errorf(
		"no fix of %s is on record for this folder; run this where the fix was made, or name its file with --config", o.Server)
}

func (o Options) means(r record) bool {
	if r.Server != o.Server && offer.ServerName(r.Server) != o.Server {
		return false
	}
	if o.Config != "" {
		return slices.ContainsFunc(r.Changes, func(c change) bool { return c.File == o.Config })
	}
	return r.Project == "" || r.Project == o.Project
}

func (p *Plan) addUndo(c change, r record, journalPath string) error {
	f, err := open(c.File)
	if err != nil {
		return err
	}

	place, found := c.find(f.before)
	isAsBefore := found && isAlike(f.before[place.start:place.end], c.Before)
	isTakenOut := c.Keys == nil && !strings.Contains(f.before, toolSearch) // which is all that a fix ever only adds
	if f.isNew || isAsBefore || isTakenOut {
		return nil
	}

	f.change(edit{span: place, text: c.Before})
	f.isGone = c.MadeFile && f.after == emptySettings
	_, err = mcpconfig.Parse(f.path, textfile.UnixLines(f.after), r.Project)
	if !found || !isAlike(f.from, c.After) || err != nil {
		return usererror.At(c.File, 0, "what the fix wrote for %s has been edited since, and undoing it would lose that edit; "+
			"nothing was written. The text from before the fix is in %s", r.Server, journalPath)
	}

	for _, text := range []string{f.before, f.after} {
		if read, err := mcpconfig.Parse(f.path, textfile.UnixLines(text), r.Project); err == nil {
			for _, s := range read.Servers {
				p.entries = append(p.entries, s.Entry)
			}
		}
	}
	p.files = append(p.files, f)
	return nil
}

// find returns where a change is now. Its file may have been edited elsewhere, or written anew by its client.
func (c change) find(text string) (span, bool) {
	if c.Keys != nil {
		return locate(c.File, text, c.Keys)
	}
	if strings.Count(text, c.After) != 1 {
		return span{}, false
	}
	start := strings.Index(text, c.After)
	return span{start, start + len(c.After)}, true
}

// isAlike is true of the same text, and of JSON that a client has only laid out in another way. A new comment is an edit.
func isAlike(now, recorded string) bool {
	if now == recorded {
		return true
	}

	var a, b any
	plain, err := hujson.Standardize([]byte(recorded))
	return err == nil && json.Unmarshal([]byte(now), &a) == nil && json.Unmarshal(plain, &b) == nil && reflect.DeepEqual(a, b)
}
