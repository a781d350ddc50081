package packctl

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"path/filepath"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/shelf"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
	"toolfit/platforms"
)

// A Finding is what a look at one target shows.
type Finding struct {
	Packs  []plan.Installation // with a pack, that one alone, if it is installed
	Holder *shelf.Held         // nil if nobody is writing

	// Only a look with a pack has these.
	Pack, Version string
	Decisions     int
	HasWork       bool
}

// Look finds out how the target stands to the pack. It saves no report.
func (j Job) Look(ctx context.Context) (*Finding, error) {
	s, err := j.open()
	if err != nil {
		return nil, err
	}
	defer s.client.Close()

	if err := s.observe(ctx); err != nil {
		return nil, s.redact(err)
	}
	p, err := s.planAndAsk(ctx)
	if err != nil {
		return nil, s.redact(err)
	}

	f := &Finding{Holder: s.holder(), Pack: p.Pack.Name, Version: p.Pack.Version, Decisions: p.Count(plan.Open)}
	f.HasWork = p.Count(plan.Create, plan.Update, plan.Delete, plan.Release) > 0
	if found, installed := p.Installation(); installed {
		found.Drift = p.Drift()
		f.Packs = append(f.Packs, found)
	}
	return f, nil
}

// Survey lists the packs that the target has, with no pack to go by. The platform is the
// given one, or the target file's, or that of the last discover, or a built-in one that answers.
func (j Job) Survey(ctx context.Context, platformName string) (*Finding, error) {
	t, err := target.Load(j.Target)
	if err != nil {
		return nil, err
	}
	t.Network = j.Network

	known := j.recallPlatform(t)
	switch {
	case platformName != "":
		return j.surveyAs(ctx, t, platformName, ".", known.Vars)
	case t.Platform != "":
		return j.surveyAs(ctx, t, t.Platform, filepath.Dir(j.Target), known.Vars)
	case known.Platform != "":
		return j.surveyAs(ctx, t, known.Platform, j.Store.Platforms(t.Identity()), known.Vars)
	}

	for _, name := range platforms.Names {
		f, err := j.surveyAs(ctx, t, name, ".", nil)
		_, isFailure := errors.AsType[*target.Failure](err)
		isAnother := !isFailure || target.HasStatus(err, http.StatusNotFound, http.StatusMethodNotAllowed)
		if err == nil || !isAnother {
			return f, err
		}
	}
	return nil, errors.New("it is none of the built-in platforms, or lacks their variables; add platform to its file, or name a pack")
}

func (j Job) surveyAs(ctx context.Context, t *target.Target, name, dir string, remembered map[string]string) (*Finding, error) {
	p, err := platform.Load(name, dir)
	if err != nil {
		return nil, err
	}

	declared := map[string]pack.Var{}
	given := map[string]string{}
	for _, name := range p.Vars {
		if text, ok := remembered[name]; ok {
			declared[name] = pack.Var{Default: &text}
		}
		if text, ok := j.Vars[name]; ok {
			given[name] = text
		}
	}
	values, unset, err := pack.ResolveVars(declared, p.Vars, pack.Options{Vars: given, TargetVars: t.Vars})
	if err != nil {
		return nil, err
	}
	if len(unset) > 0 {
		return nil, pack.MissingVar(unset[0])
	}

	client, err := target.NewClient(t, p, values)
	if err != nil {
		return nil, err
	}
	defer client.Close()

	texts, err := shelf.Read(ctx, client)
	if err != nil {
		return nil, err
	}
	snapshot, err := client.Observe(ctx, plan.SurveyScope(p, texts.Ledgers))
	if err != nil {
		return nil, err
	}
	snapshot.Ledgers = texts.Ledgers
	return &Finding{Packs: plan.Survey(p, snapshot), Holder: texts.Holder(j.locks())}, nil
}

// A knownPlatform is what a discover leaves for a later status without a pack.
type knownPlatform struct {
	Format   int               `json:"format"`
	Platform string            `json:"platform"` // a built-in one, or a copy in the same folder
	Vars     map[string]string `json:"vars"`     // the platform's, but for secret ones
}

const knownPlatformFile = "target.json"

// rememberPlatform is a convenience, so a failure to write is none of the discover.
func (s *session) rememberPlatform() {
	p := s.loaded
	known := knownPlatform{Format: 1, Platform: p.Manifest.Platform, Vars: map[string]string{}}
	for _, name := range p.Platform.Vars {
		if !p.Vars[name].Secret {
			known.Vars[name] = p.Values[name]
		}
	}

	files := map[string]string{}
	if platform.IsPath(known.Platform) {
		known.Platform = platform.CopyName
		files = p.Platform.Copies()
	}
	files[knownPlatformFile] = string(value.Encode(known))

	dir := s.Store.Platforms(s.input.Identity)
	_ = os.MkdirAll(dir, 0o700)
	for name, text := range files {
		_ = os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)
	}
}

func (j Job) recallPlatform(t *target.Target) (known knownPlatform) {
	data, _ := os.ReadFile(filepath.Join(j.Store.Platforms(t.Identity()), knownPlatformFile))
	_ = json.Unmarshal(data, &known)
	return known
}
