package run

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"toolfit/internal/harness/agent"
	"toolfit/internal/harness/sandbox"
	"toolfit/internal/model/price"
	"toolfit/internal/support/usererror"
)

// A Request is those options of a run that a machine needs in order to run its trials. It
// holds no secret, and no path but from the experiment's folder. Its variables are not filled in.
type Request struct {
	Agents   []string `json:"agents,omitempty"`
	Models   []string `json:"models,omitempty"`
	Arms     []string `json:"arms,omitempty"`
	Tasks    []string `json:"tasks,omitempty"`
	Solution string   `json:"solution,omitempty"`
	Judge    string   `json:"judge,omitempty"`
	Seed     uint64   `json:"seed"`

	Protocol    string      `json:"protocol,omitempty"`
	BaseURL     string      `json:"base_url,omitempty"`
	Header      http.Header `json:"header,omitempty"`
	Temperature *float64    `json:"temperature,omitempty"`
	Effort      string      `json:"effort,omitempty"`
	Window      int64       `json:"window,omitempty"`

	Prices  *price.Table  `json:"prices"`
	Budget  float64       `json:"budget_usd,omitempty"`
	Drain   time.Duration `json:"drain_ns"`
	Timeout time.Duration `json:"timeout_ns,omitempty"`

	// NoSandbox accepts a machine that has none. It takes away no machine's own.
	NoSandbox   bool   `json:"no_sandbox,omitempty"`
	GitHubOwner string `json:"github_owner,omitempty"`
	GitHubHost  string `json:"github_host,omitempty"`
}

func (s *session) request() (Request, error) {
	if err := s.checkNoCredential(); err != nil {
		return Request{}, err
	}
	if err := s.checkSkillsAreInside(); err != nil {
		return Request{}, err
	}
	agents, err := s.portableAgents()
	if err != nil {
		return Request{}, err
	}

	return Request{
		Agents:      agents,
		Models:      s.Models,
		Arms:        s.Arms,
		Tasks:       s.Tasks,
		Solution:    s.Solution,
		Judge:       s.Judge,
		Seed:        s.Seed,
		Protocol:    s.Protocol,
		BaseURL:     s.BaseURL,
		Header:      s.Header,
		Temperature: s.Temperature,
		Effort:      s.Effort,
		Window:      s.Window,
		Prices:      s.prices,
		Budget:      s.Budget,
		Drain:       s.Drain,
		Timeout:     s.Timeout,
		NoSandbox:   s.NoSandbox,
		GitHubOwner: s.GitHubOwner,
		GitHubHost:  s.GitHubHost,
	}, nil
}

// options returns those for a copy of the experiment in some folder.
func (r Request) options(dir string) Options {
	agents := slices.Clone(r.Agents)
	for i, name := range agents {
		if agent.Source(name) != name {
			agents[i] = filepath.Join(dir, name)
		}
	}

	return Options{
		Experiment:  dir,
		Agents:      agents,
		Models:      r.Models,
		Arms:        r.Arms,
		Tasks:       r.Tasks,
		Solution:    r.Solution,
		Judge:       r.Judge,
		Seed:        r.Seed,
		Protocol:    r.Protocol,
		BaseURL:     r.BaseURL,
		Header:      r.Header,
		Temperature: r.Temperature,
		Effort:      r.Effort,
		Window:      r.Window,
		prices:      r.Prices,
		Budget:      r.Budget,
		Drain:       r.Drain,
		Timeout:     r.Timeout,
		NoSandbox:   r.NoSandbox,
		GitHubOwner: r.GitHubOwner,
		GitHubHost:  r.GitHubHost,
	}
}

// checkSkillsAreInside lets an absolute path pass, since the workers may have that too.
func (s *session) checkSkillsAreInside() error {
	for _, arm := range s.arms {
		for _, path := range arm.Skill {
			if strings.HasPrefix(filepath.Clean(path), "..") {
				return s.experiment.At(arm.Key("skill"), "workers get only the experiment's folder; "+
					"move %s into it, or put a link to it there, and name that", path)
			}
		}
	}
	return nil
}

// portableAgents returns the agents, with each recipe's path from the experiment's folder.
func (s *session) portableAgents() (agents []string, err error) {
	for _, given := range s.agentsGiven() {
		if !filepath.IsAbs(agent.Source(given)) {
			agents = append(agents, given)
			continue
		}

		path := agent.Source(given)
		dir, _ := filepath.EvalSymlinks(filepath.Dir(path)) // the recipe has been loaded from there
		if !sandbox.Within(dir, s.experiment.Dir) {
			return nil, usererror.At(given, 0, "workers get only the experiment's folder, so move this recipe into it")
		}
		inside, _ := filepath.Rel(s.experiment.Dir, filepath.Join(dir, filepath.Base(path)))
		agents = append(agents, inside)
	}
	return agents, nil
}
