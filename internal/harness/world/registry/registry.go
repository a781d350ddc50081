// Package registry lists the worlds that an experiment can name, and starts them.
package registry

import (
	"context"
	"net/http"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/world"
	"toolfit/internal/harness/world/github"
	"toolfit/internal/harness/world/sample"
	"toolfit/internal/harness/world/service"
	"toolfit/internal/harness/world/site"
)

// GitHub is the name of the one world that has a real counterpart.
const GitHub = "github"

// A Request is what a world may need in order to start for one trial.
type Request struct {
	Experiment *experiment.Experiment
	// Variables are the world's own set, which it may add to.
	Variables *experiment.Variables
	Seed      uint64
	// Dir is a folder that the world may make.
	Dir string
	// Pages are those that the task serves.
	Pages http.Handler
	// LiveGitHub is set if the user has asked for a real GitHub.
	LiveGitHub *github.Live
}

// named holds the worlds that are written as one word, in the order in which the schema lists them.
var named = []struct {
	name  string
	start func(context.Context, Request) (*world.World, error)
}{
	{experiment.WorldNone, func(context.Context, Request) (*world.World, error) { return new(world.World), nil }},
	{experiment.WorldSite, func(_ context.Context, r Request) (*world.World, error) { return site.Start(r.Pages) }},
	{GitHub, startGitHub},
	{"tenancy", func(_ context.Context, r Request) (*world.World, error) { return sample.Start(r.Seed) }},
}

func startGitHub(ctx context.Context, r Request) (*world.World, error) {
	if r.LiveGitHub != nil {
		return r.LiveGitHub.Start(ctx, r.Dir, r.Seed)
	}
	return github.Local(ctx, r.Dir, r.Seed)
}

// Names returns the worlds that are written as one word.
func Names() (names []string) {
	for _, entry := range named {
		names = append(names, entry.name)
	}
	return names
}

// Start starts an experiment's world. The caller closes it, even after an error, unless it is nil.
func Start(ctx context.Context, r Request) (*world.World, error) {
	for _, entry := range named {
		if entry.name == r.Experiment.World.Kind {
			return entry.start(ctx, r)
		}
	}
	return service.Start(ctx, r.Experiment, r.Variables, r.Dir)
}
