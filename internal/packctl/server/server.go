// Package server offers packctl's jobs as MCP tools. The model names packs and
// targets from a list fixed at start-up, so it can give no path, and it never sees a token.
package server

import (
	"maps"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolfit/internal/packctl/fleet"
	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/review"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/usererror"
	"toolfit/internal/support/version"
)

// Options are fixed for the server's life.
type Options struct {
	Packs           []string // folders
	Targets         []string // files and folders
	Vars            map[string]string
	AllowProduction bool
	AllowDowngrade  bool
	Store           review.Store
}

type server struct {
	Options
	packs   map[string]servedPack // by name
	targets []fleet.Member

	writing sync.Mutex // lets one tool write at a time
	plans   sync.Map   // the hashes of the plans made here, which alone may be shown
}

// A servedPack is one that the model may name.
type servedPack struct {
	dir  string
	vars map[string]string // those of Options.Vars that it has
}

// New checks the packs and the targets, and returns the server.
func New(o Options) (*mcp.Server, error) {
	packs, err := loadPacks(o.Packs, o.Vars)
	if err != nil {
		return nil, err
	}
	targets, err := loadTargets(o.Targets)
	if err != nil {
		return nil, err
	}

	// Left unset, the capabilities would claim logging, which this server does not do.
	m := mcp.NewServer(
		&mcp.Implementation{Name: "packctl", Version: version.Number},
		&mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{}})
	s := &server{Options: o, packs: packs, targets: targets}
	s.addTools(m)
	return m, nil
}

// loadPacks returns the packs by name. Each variable must be one that at least one of them has.
func loadPacks(dirs []string, vars map[string]string) (map[string]servedPack, error) {
	packs := map[string]servedPack{}
	unused := maps.Clone(vars)
	for _, dir := range dirs {
		p, err := pack.Load(dir, pack.Options{})
		if err != nil {
			return nil, err
		}
		if other := packs[p.Name].dir; other != "" {
			return nil, usererror.Errorf("%s and %s are both the pack %s", other, dir, p.Name)
		}

		own := map[string]string{}
		for name, text := range vars {
			_, declared := p.Vars[name]
			if declared || slices.Contains(p.Platform.Vars, name) {
				own[name] = text
				delete(unused, name)
			}
		}
		packs[p.Name] = servedPack{dir: dir, vars: own}
	}

	if len(unused) > 0 {
		return nil, usererror.Errorf("--var %s: no pack has this variable", value.SortedKeys(unused)[0])
	}
	return packs, nil
}

// loadTargets refuses a file that cannot be used, since the model could not mend it.
func loadTargets(paths []string) ([]fleet.Member, error) {
	members, err := fleet.Load(paths)
	for _, m := range members {
		if m.Err != nil {
			return nil, m.Err
		}
	}
	return members, err
}
