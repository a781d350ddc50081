// Package export makes a pack from a tenancy. Nothing in the files depends on
// which tenancy it was, so the same build always gives the same bytes.
//
// An export observes the target, chooses objects (choose.go), gives them keys and file names
// (names.go), renders them (render.go), and writes the files that have changed (write.go).
package export

import (
	"context"
	"errors"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
	"toolfit/internal/support/usererror"
)

// Options say what to export, and where to.
type Options struct {
	Dir      string // the pack's folder
	Platform string // a built-in platform's name, or a file
	Target   string // the target file
	Name     string // the pack's; if empty, an earlier export's name is kept or one is made up
	Vars     map[string]string
	Only     []string // filters; if there are none, all is exported
	Except   []string
	Force    bool // overwrite and remove files in Dir
}

// A Result says what was exported.
type Result struct {
	Pack    string         `json:"pack"`
	Objects int            `json:"objects"`
	Kinds   map[string]int `json:"kinds"`
	Files   int            `json:"files"`
	Changed int            `json:"changed"` // files written or removed
	Vars    []string       `json:"vars,omitempty"`
	Notes   []string       `json:"notes,omitempty"`
}

// A job is Options with their files read and all of them checked.
type job struct {
	Options
	target       *target.Target
	platform     *platform.Platform
	platformText string
	only         []filter
	except       []filter
	values       map[string]string // of the platform's variables
}

// Run exports.
func Run(ctx context.Context, o Options) (*Result, error) {
	j, err := newJob(o)
	if err != nil {
		return nil, err
	}

	client, err := target.NewClient(j.target, j.platform, j.values)
	if err != nil {
		return nil, err
	}
	defer client.Close()

	snapshot, err := observe(ctx, client)
	if err != nil {
		redact := client.Redactor()
		return nil, errors.New(redact(err.Error()))
	}

	result, files, err := render(j, snapshot)
	if err != nil {
		return nil, err
	}
	result.Changed, err = write(o.Dir, files, j.platform, o.Force)
	return result, err
}

func newJob(o Options) (*job, error) {
	t, err := target.Load(o.Target)
	if err != nil {
		return nil, err
	}
	platformFile, platformText, err := platform.Source(o.Platform, ".")
	if err != nil {
		return nil, err
	}
	p, err := platform.Parse(platformFile, platformText)
	if err != nil {
		return nil, err
	}

	only, err := parseFilters(p, o.Only)
	if err != nil {
		return nil, err
	}
	except, err := parseFilters(p, o.Except)
	if err != nil {
		return nil, err
	}

	values, unset, err := pack.ResolveVars(nil, p.Vars, pack.Options{Vars: o.Vars, TargetVars: t.Vars})
	if err != nil {
		return nil, err
	}
	if len(unset) > 0 {
		return nil, pack.MissingVar(unset[0])
	}
	if o.Name != "" && !pack.ValidName.MatchString(o.Name) {
		return nil, usererror.Errorf("--name must be up to 48 small letters, digits and hyphens")
	}

	return &job{
		Options:      o,
		target:       t,
		platform:     p,
		platformText: platformText,
		only:         only,
		except:       except,
		values:       values,
	}, nil
}

func observe(ctx context.Context, client *target.Client) (*target.Snapshot, error) {
	if err := client.CheckTools(ctx); err != nil {
		return nil, err
	}
	return client.Observe(ctx)
}
