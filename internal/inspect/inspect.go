// Package inspect says what the servers and skills that a user has installed add to
// each request, and what is wrong with them. It lists a server's tools and never calls one.
//
//	paths --> inventory --> start each server and list --> count --> findings --> Report
package inspect

import (
	"context"
	"io"

	"toolfit/internal/model/price"
	"toolfit/internal/profile"
	"toolfit/internal/support/usererror"
)

// Options say what to inspect, and how.
type Options struct {
	// Paths are files of configuration, folders, URLs and commands. With none and no Command, the user's own are found.
	Paths   []string
	Command []string
	// Env has further variables for Command.
	Env map[string]string
	// Headers are for a URL among the paths.
	Headers map[string]string
	Logs    []string
	// Only, unless it is empty, names the only servers to start.
	Only []string

	// Approve is asked before a server starts that only a project names. If it is nil, none does.
	Approve func(name, file, command string) bool
	Start   StartOptions

	Prices   *price.Table
	Model    string
	Window   int64 // 0 for the model's
	Requests int   // in a typical session

	// Against is the path of an earlier report.
	Against string
	// Progress hears of the packages that are installed.
	Progress io.Writer
}

// Run inspects.
func Run(ctx context.Context, o Options) (*Report, error) {
	session, err := newSession(o)
	if err != nil {
		return nil, err
	}
	var earlier *Report
	if o.Against != "" {
		if earlier, err = readReport(o.Against); err != nil {
			return nil, err
		}
	}

	found, err := takeInventory(o)
	if err != nil {
		return nil, err
	}
	var use *profile.Use
	if len(found.logs) > 0 {
		if use, err = profile.UseIn(ctx, found.logs); err != nil {
			return nil, err
		}
	}

	askForApproval(found.servers, o.Approve)
	skills := make(chan []*Skill, 1)
	go func() { skills <- readSkills(found.skills, session) }() // this also loads the tokenizer while the servers start
	listings := listAll(ctx, found.servers, o.Start, o.Progress)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}

	r := newReport(found, listings, <-skills, session)
	r.Findings = findAll(r, found.problems, use)
	if earlier != nil {
		r.Changes = compare(earlier, r)
	}
	return r, nil
}

func askForApproval(servers []*configured, approve func(name, file, command string) bool) {
	for _, s := range servers {
		if !s.trusted && s.Err == nil && approve != nil {
			s.trusted = approve(s.Name, s.File, s.Describe())
		}
	}
}

// A Session is the typical one that dollars are given for.
type Session struct {
	Model    string `json:"model"`
	Requests int    `json:"requests"`
	Window   int64  `json:"window"` // 0 if it is not known
	// PerToken is the dollars that a token costs in the session: it is written to the cache once, and read from it after that.
	PerToken float64 `json:"dollars_per_token"`
}

func newSession(o Options) (Session, error) {
	listed := o.Prices.Find(o.Model)
	if listed == nil {
		return Session{}, usererror.Errorf("there is no price for the model %s; name another with --model, or add it with --prices", o.Model)
	}

	written, _ := listed.Parts(usage{CacheWrite: 1})
	read, _ := listed.Parts(usage{CacheRead: 1})
	s := Session{Model: o.Model, Requests: o.Requests, Window: o.Window, PerToken: written + float64(o.Requests-1)*read}
	if s.Window == 0 {
		s.Window = listed.Window
	}
	return s, nil
}

// cost returns what some tokens in every request come to.
func (s Session) cost(atOnce, onDemand int64) Cost {
	c := Cost{
		Tokens:          atOnce,
		Dollars:         float64(atOnce) * s.PerToken,
		OnDemandTokens:  onDemand,
		OnDemandDollars: float64(onDemand) * s.PerToken,
	}
	if s.Window > 0 {
		c.Share = float64(atOnce) / float64(s.Window)
	}
	return c
}
