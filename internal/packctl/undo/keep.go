package undo

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"toolfit/internal/packctl/merge"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// Keep saves what a deploy's plan will change. If the last deploy of this version did
// not finish, it adds to that one's file, so that the way back leads to before both.
func (d Folder) Keep(ctx context.Context, p *plan.Plan, client *target.Client) error {
	f, _ := d.Load() // one that cannot be read is of no use to a rollback either
	if f == nil || f.Finished || !f.isFor(p) {
		f = newFile(p)
	}
	f.To = p.Pack.Version
	f.Serial = 0

	k := &keeper{File: f, folder: d, plan: p, client: client, redact: client.Redactor(), created: map[string]bool{}}
	for _, name := range f.Created {
		k.created[name] = true
	}
	for _, s := range p.Steps {
		if err := k.keepStep(ctx, s); err != nil {
			return err
		}
	}

	f.Created = value.SortedKeys(k.created)
	return d.Save(f)
}

func newFile(p *plan.Plan) *File {
	_, installed := p.Installation()
	f := &File{Format: Format, From: p.Installed(), WasAbsent: !installed, Objects: map[string]*Object{}}
	if ledger := p.Snapshot.Ledgers[p.Pack.Name]; ledger != nil {
		f.Needs = ledger.Needs
	}
	return f
}

// isFor reports whether the target is still as this machine's last run has left it.
func (f *File) isFor(p *plan.Plan) bool {
	_, installed := p.Installation()
	return f.Fits(p.Installed(), p.Snapshot.Ledgers[p.Pack.Name]) && (installed || f.WasAbsent)
}

// Fits reports whether no other deploy has come after the one that the file is of. The ledger may be nil.
func (f *File) Fits(installed string, ledger *stamp.Ledger) bool {
	if f.Serial != 0 && (ledger == nil || ledger.Serial != f.Serial) {
		return false
	}
	return installed == f.To || installed == f.From
}

type keeper struct {
	*File
	folder  Folder
	plan    *plan.Plan
	client  *target.Client
	redact  func(string) string
	created map[string]bool
}

func (k *keeper) lose(format string, args ...any) {
	if text := k.redact(fmt.Sprintf(format, args...)); !slices.Contains(k.Lost, text) {
		k.Lost = append(k.Lost, text)
	}
}

func (k *keeper) keepStep(ctx context.Context, s *plan.Step) error {
	name := s.Name().String()
	switch {
	case !s.Writes() || k.created[name]:
		return nil
	case s.Kind.Rows != nil:
		k.noteRow(s)
		return nil
	case s.Have == nil:
		if k.Objects[name] == nil { // or else an earlier try has deleted it, to replace it
			k.created[name] = true
		}
		return nil
	}

	o := k.asItIs(s)
	if err := k.keepContent(ctx, s, o); err != nil {
		return err
	}
	k.noteLosses(s, o)

	if earlier := k.Objects[name]; earlier != nil {
		earlier.add(o)
	} else {
		k.Objects[name] = o
	}
	return nil
}

func (k *keeper) noteRow(s *plan.Step) {
	table, _ := platform.TableOf(s.Want.Body)
	isNew := k.created[s.Kind.Rows.Kind.Name+"/"+table]
	if !isNew && !slices.Contains(k.Rows, table) {
		k.Rows = append(k.Rows, table)
	}
}

// add takes from a later try of the deploy the fields that the first was not going to write.
func (o *Object) add(later *Object) {
	for _, path := range later.Changed {
		if !o.Changed.Overlap(path) {
			o.Changed = append(o.Changed, path)
			o.Body = path.Set(o.Body, path.Get(later.Body))
		}
	}
	o.Deleted = o.Deleted || later.Deleted
	o.Released = o.Released || later.Released
	o.Withheld = append(o.Withheld, later.Withheld...)
	o.Body = withhold(o.Body, o.Withheld)
}

func (k *keeper) asItIs(s *plan.Step) *Object {
	o := &Object{ID: s.Have.ID, Deleted: s.Action == plan.Delete || s.Replace, Released: s.Action == plan.Release}
	if s.Stamp != nil {
		o.Record = new(s.RecordBefore())
	}

	for _, change := range s.Changes {
		if !change.Held && !change.Unknown {
			o.Changed = append(o.Changed, change.Path)
		}
	}

	o.Withheld = k.secretsIn(s)
	o.Body = withhold(s.Have.Body, o.Withheld)
	return o
}

// secretsIn returns every place in an object that holds a secret, or may.
func (k *keeper) secretsIn(s *plan.Step) value.Paths {
	paths := slices.Clone(s.Have.Secret)
	if s.Want != nil {
		paths = append(paths, s.Want.Secret...)
	}

	// An earlier version may have had secret variables in other places. Then only its record tells in which fields.
	if s.Stamp != nil && s.Stamp.Secrets != "" && s.Stamp.Secrets != stamp.Places(paths) {
		sides := merge.Sides{Base: s.Stamp.Fields}
		naming := slices.Concat(s.Kind.Paths.ID, s.Kind.Paths.Match)
		for _, unit := range s.Kind.Units(s.Have.Body) {
			if (s.Stamp.Fields == nil || sides.IsSecret(unit.Path)) && !naming.Touch(unit.Path) {
				paths = append(paths, unit.Path)
			}
		}
	}

	value.ParsePath("**").Each(s.Have.Body, func(at value.Path, found any) {
		if text, isText := found.(string); isText && k.redact(text) != text {
			paths = append(paths, at)
		}
	})
	return slices.DeleteFunc(paths, func(path value.Path) bool { return path.Get(s.Have.Body) == nil })
}

func withhold(body value.Object, paths value.Paths) value.Object {
	for _, path := range paths {
		if path.Exists(body) {
			body = path.Set(body, nil)
		}
	}
	return body
}

// keepContent downloads an upload that is about to be replaced or deleted.
func (k *keeper) keepContent(ctx context.Context, s *plan.Step, o *Object) error {
	upload := s.Kind.Upload
	if upload == nil || (!o.Deleted && !o.Changed.Overlap(value.Path{upload.Field})) {
		return nil
	}
	if upload.Download == nil {
		k.lose("the content of %s", s.Name())
		return nil
	}

	content, err := k.client.Download(ctx, s.Have)
	if target.IsRefusal(err) {
		k.lose("the content of %s, which could not be read", s.Name())
		return nil
	}
	if err != nil {
		return fmt.Errorf("the content of %s could not be kept for a rollback: %w", s.Name(), err)
	}

	o.Content = fmt.Sprintf("%x", sha256.Sum256(content))
	return k.folder.write(o.Content, content)
}

// noteLosses names what a step destroys beside the values that are kept.
func (k *keeper) noteLosses(s *plan.Step, o *Object) {
	changedSecret := slices.ContainsFunc(s.Changes, func(c plan.Change) bool { return !c.Held && (c.Secret || o.Withheld.Overlap(c.Path)) })
	hadSecret := len(o.Withheld) > 0 || (s.Stamp != nil && s.Stamp.Tag != "" && s.Kind.Upload == nil)
	if hadSecret && (changedSecret || o.Deleted || sendsAroundSecret(s)) {
		k.lose("the secrets in %s", s.Name())
	}

	destroys := s.Question != nil && s.Question.Choice == plan.ChooseDestroy
	if k.plan.Data[s.Have.Name()] && destroys && o.Content == "" {
		k.lose("the data in %s", s.Name())
	}
	if destroys && len(s.Affected) > 0 {
		k.lose("what went with %s or referred to it: %s", s.Name(), plan.FirstFew(s.Affected))
	}
}

// sendsAroundSecret reports whether the way back sends, whole, an object or a field that has an unreadable secret in it.
func sendsAroundSecret(s *plan.Step) bool {
	unreadable := s.Kind.Paths.Unreadable
	if s.Kind.Update != nil && s.Kind.Update.Full {
		return len(unreadable) > 0
	}
	return slices.ContainsFunc(s.Changes, func(c plan.Change) bool { return !c.Held && unreadable.Touch(c.Path[:min(1, len(c.Path))]) })
}
