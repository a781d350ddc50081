// Package export makes a pack from a tenancy, or from another tool's files. Nothing in the
// pack depends on which tenancy it was, so the same build always gives the same bytes.
//
// Both ways lead to an inventory of objects (observe.go, import.go). From it, objects are chosen (choose.go), given
// keys and file names (names.go) and rendered (render.go), and the files that have changed are written (write.go).
package export

import (
	"context"
	"errors"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
	"toolfit/internal/support/usererror"
)

// A Destination says what pack to write.
type Destination struct {
	Dir      string // the pack's folder
	Platform string // a built-in platform's name, or a file
	Name     string // the pack's; if empty, the folder's earlier name is kept or one is made up
	Force    bool   // overwrite and remove files in Dir
}

// Options say what to export.
type Options struct {
	Destination
	Target string // the target file
	Vars   map[string]string
	Only   []string // filters; if there are none, all but content is exported
	Except []string
	With   []string // the content to take: rows, and files that nothing refers to
}

// A Result says what is in the pack, and what is not.
type Result struct {
	Pack    string         `json:"pack"`
	Objects int            `json:"objects"`
	Kinds   map[string]int `json:"kinds"`
	Files   int            `json:"files"`
	Changed int            `json:"changed"` // files written or removed
	Vars    []string       `json:"vars,omitempty"`
	Notes   []string       `json:"notes,omitempty"`
	LeftOut []Omission     `json:"left_out,omitempty"`
}

// A job is the making of one pack.
type job struct {
	Destination
	platform  *platform.Platform
	filters   filters
	omissions *omissions
	fromFiles bool // the source is another tool's files, and not a tenancy

	// What the source knows beside its objects. Each may be unset.
	token       string                               // of the target
	secretsWere map[platform.Name]string             // stamp.Places of the secrets that packs have written
	content     func(*target.Object) ([]byte, error) // of an object with an upload
	packName    string
	version     string
}

func newJob(d Destination) (*job, error) {
	p, err := platform.Load(d.Platform, ".")
	if err != nil {
		return nil, err
	}
	if d.Name != "" && !pack.ValidName.MatchString(d.Name) {
		return nil, usererror.Errorf("--name must be up to 48 small letters, digits and hyphens")
	}
	return &job{Destination: d, platform: p, omissions: newOmissions()}, nil
}

// Run exports.
func Run(ctx context.Context, o Options) (*Result, error) {
	t, err := target.Load(o.Target)
	if err != nil {
		return nil, err
	}
	j, err := newJob(o.Destination)
	if err != nil {
		return nil, err
	}
	if err := j.parseFilters(o); err != nil {
		return nil, err
	}

	values, unset, err := pack.ResolveVars(nil, j.platform.Vars, pack.Options{Vars: o.Vars, TargetVars: t.Vars})
	if err != nil {
		return nil, err
	}
	if len(unset) > 0 {
		return nil, pack.MissingVar(unset[0])
	}
	client, err := target.NewClient(t, j.platform, values)
	if err != nil {
		return nil, err
	}
	defer client.Close()

	inv, err := j.observe(ctx, client)
	if err != nil {
		redact := client.Redactor()
		return nil, errors.New(redact(err.Error()))
	}
	return j.finish(inv)
}

func (j *job) parseFilters(o Options) (err error) {
	j.filters.only, err = parseFilters(j.platform, o.Only)
	if err != nil {
		return err
	}
	j.filters.except, err = parseFilters(j.platform, o.Except)
	if err != nil {
		return err
	}
	j.filters.with, err = parseFilters(j.platform, o.With)
	return err
}

// finish makes the pack of an inventory.
func (j *job) finish(inv *inventory) (*Result, error) {
	result, files, err := render(j, inv)
	if err != nil {
		return nil, err
	}
	result.Changed, err = write(j.Dir, files, j.platform, j.Force)
	return result, err
}
