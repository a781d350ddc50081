package run

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/world/github"
	"toolfit/internal/harness/world/registry"
	"toolfit/internal/support/cachedir"
	"toolfit/internal/support/usererror"
)

// chooseGitHub returns the real GitHub that the options ask for, or nil.
func (o *Options) chooseGitHub(e *experiment.Experiment) (*github.Live, error) {
	if o.GitHubOwner == "" && o.GitHubHost == "" {
		return nil, nil
	}
	if e.World.Kind != registry.GitHub {
		return nil, usererror.Errorf("--github-owner and --github-host are for an experiment with the line \"world: github\"")
	}
	return github.NewLive(cmp.Or(o.GitHubHost, "github.com"), o.GitHubOwner)
}

// openGitHub says what will happen there, and deletes what runs that crashed have left.
func (s *session) openGitHub(ctx context.Context) error {
	cache, err := cachedir.Root()
	if err != nil {
		return err
	}

	s.progress.Say("Each trial makes and deletes a private repository in " + s.liveGitHub.Name() + ".")
	deleted, err := s.liveGitHub.Open(ctx, filepath.Join(cache, "github-leases"))
	if err == nil && len(deleted) > 0 {
		s.progress.Say("Deleted what an earlier run left there: " + strings.Join(deleted, ", "))
	}
	return err
}
