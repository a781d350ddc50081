// Package shelf keeps packctl's own texts on a target: a ledger for each pack, and
// the lease of whoever is writing. The platform file says which kind of object holds a text.
package shelf

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/fingerprint"
)

// A Shelf is the texts that a target had when it was read, and as they have been written since.
type Shelf struct {
	Ledgers map[string]*stamp.Ledger // by pack

	client *target.Client
	places []*platform.Ledger
	texts  []*text
	heads  map[string]*text // the one that counts of each pack's ledger
	writes atomic.Int64
}

// A text is one of packctl's objects.
type text struct {
	place  *platform.Ledger
	object *target.Object
	name   string
	text   string
}

// Read lists a target's texts. The shelf of a platform with no place for them is empty.
func Read(ctx context.Context, c *target.Client) (*Shelf, error) {
	s := &Shelf{client: c, places: c.Platform.Ledgers(c.Target.ByMCP())}

	var err error
	s.texts, err = s.list(ctx, s.places...)
	if err != nil {
		return nil, err
	}
	return s, s.parseLedgers()
}

// Exists reports whether the target has a place for texts.
func (s *Shelf) Exists() bool { return len(s.places) > 0 }

// Writes returns how many requests have been sent to change the shelf.
func (s *Shelf) Writes() int { return int(s.writes.Load()) }

func (s *Shelf) list(ctx context.Context, places ...*platform.Ledger) (texts []*text, err error) {
	for _, place := range places {
		objects, err := s.client.List(ctx, place.Kind)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			if t := newText(place, o); strings.HasPrefix(t.name, stamp.Prefix) {
				texts = append(texts, t)
			}
		}
	}
	return texts, nil
}

func newText(place *platform.Ledger, o *target.Object) *text {
	return &text{
		place:  place,
		object: o,
		name:   value.Text(value.ParsePath(place.Name).Get(o.Body)),
		text:   value.Text(value.ParsePath(place.Text).Get(o.Body)),
	}
}

func (t *text) isLease() bool { return strings.HasPrefix(t.name, stamp.LeasePrefix) }

func (t *text) isPart() bool { return strings.HasPrefix(t.name, stamp.PartPrefix) }

func (s *Shelf) parseLedgers() error {
	parts := map[string]string{}
	for _, t := range s.texts {
		parts[t.name] = t.text
	}

	s.Ledgers = map[string]*stamp.Ledger{}
	s.heads = map[string]*text{}
	for _, t := range s.texts {
		if t.isLease() || t.isPart() {
			continue
		}

		l, err := stamp.ParseLedger(t.text, parts)
		if errors.Is(err, stamp.ErrNewer) {
			return fmt.Errorf("the ledger %s cannot be read: %w", t.name, err)
		}
		if err != nil || stamp.LedgerName(l.Pack) != t.name || !s.mayStandBeside(l, t) {
			return fmt.Errorf("the ledger %s on the target was edited or copied; "+
				"put it back, or delete it and adopt the objects that it listed", t.name)
		}

		s.add(l, t)
	}
	return nil
}

func (s *Shelf) add(l *stamp.Ledger, t *text) {
	other := s.Ledgers[l.Pack]
	switch {
	case other != nil && s.heads[l.Pack].place != t.place:
		// It was written over a transport that does not reach the usual place. The next save unites the two.
		maps.Copy(l.Entries, other.Entries)
		other.Entries = l.Entries
	case other == nil || l.Serial > other.Serial:
		s.Ledgers[l.Pack] = l
		s.heads[l.Pack] = t
	}
}

// mayStandBeside reports whether it is clear which counts, if the pack has another ledger. A create that
// landed late leaves a second one in the same place, with a lower serial or the very same text.
func (s *Shelf) mayStandBeside(l *stamp.Ledger, t *text) bool {
	other := s.heads[l.Pack]
	if other == nil || other.place != t.place {
		return true
	}
	return other.text == t.text || l.Serial != s.Ledgers[l.Pack].Serial
}

// ledgersFingerprint changes whenever any writer has been at work, since each begins by writing its ledger.
func ledgersFingerprint(texts []*text) string {
	var all []string
	for _, t := range texts {
		if !t.isLease() {
			all = append(all, t.text)
		}
	}
	slices.Sort(all)
	return fingerprint.Of(all)
}

// Save writes a pack's ledger. One without entries is deleted.
func (s *Shelf) Save(ctx context.Context, l stamp.Ledger) error {
	if err := s.save(ctx, l); err != nil {
		return fmt.Errorf("could not write the ledger %s: %w", stamp.LedgerName(l.Pack), err)
	}
	return nil
}

func (s *Shelf) save(ctx context.Context, l stamp.Ledger) error {
	if len(l.Entries) == 0 {
		delete(s.Ledgers, l.Pack)
		return s.removeOthers(ctx, l.Pack, nil)
	}

	place := s.places[0]
	head := s.heads[l.Pack]
	l.Format = stamp.Format
	l.Serial = 1
	if head != nil {
		place = head.place
		l.Serial = s.Ledgers[l.Pack].Serial + 1
	}

	name := stamp.LedgerName(l.Pack)
	texts := l.Texts(place.Max)
	for _, part := range slices.Sorted(maps.Keys(texts)) {
		exists := slices.ContainsFunc(s.texts, func(t *text) bool { return t.name == part })
		if part == name || exists {
			continue
		}
		created, err := s.create(ctx, place, part, texts[part])
		if err != nil {
			return err
		}
		s.texts = append(s.texts, created)
	}

	if err := s.saveHead(ctx, place, l.Pack, texts[name]); err != nil {
		return err
	}
	s.Ledgers[l.Pack] = &l

	_ = s.removeOthers(ctx, l.Pack, texts) // what stays is not read, and the next save tries again
	return nil
}

func (s *Shelf) saveHead(ctx context.Context, place *platform.Ledger, pack, content string) error {
	if head := s.heads[pack]; head != nil {
		return s.update(ctx, head, content)
	}

	head, err := s.create(ctx, place, stamp.LedgerName(pack), content)
	if err != nil {
		return err
	}
	s.heads[pack] = head
	s.texts = append(s.texts, head)
	return nil
}

// removeOthers deletes those of a pack's texts that are no part of its ledger now. The head
// that counts goes after its twins and before its parts, so that a stop leaves nothing misleading.
func (s *Shelf) removeOthers(ctx context.Context, pack string, current map[string]string) error {
	head := s.heads[pack]
	var twins, parts []*text
	for _, t := range s.texts {
		switch {
		case t.name == stamp.LedgerName(pack) && t != head:
			twins = append(twins, t)
		case t.isPart() && current[t.name] == "" && stamp.PackOf(t.text) == pack:
			parts = append(parts, t)
		}
	}
	if head != nil && current == nil {
		twins = append(twins, head)
		delete(s.heads, pack)
	}

	for _, t := range append(twins, parts...) {
		if err := s.remove(ctx, t); err != nil {
			return err
		}
		s.texts = slices.DeleteFunc(s.texts, func(other *text) bool { return other == t })
	}
	return nil
}
