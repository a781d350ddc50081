package run

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/harness/agent"
	"toolfit/internal/harness/record"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// pairUp returns a driver for each agent and each model, less the pairs that cannot work together.
func (s *session) pairUp() (drivers []*driver, err error) {
	agents, err := s.loadAgents()
	if err != nil {
		return nil, err
	}
	choices, err := s.chooseModels(agents)
	if err != nil {
		return nil, err
	}

	// A lone pair is taken as it is named, since a proxy may translate between the two.
	isMatrix := len(agents)*len(choices) > 1
	for _, a := range agents {
		for _, c := range choices {
			d := &driver{session: s, agent: a.given, recipe: a.recipe, choice: c}
			if why := c.misfit(a.recipe); why != "" && isMatrix {
				s.leftOut = append(s.leftOut, record.LeftOut{Driver: d.id(), Reason: why})
				continue
			}

			if d.model, err = c.drivenBy(a.recipe); err != nil {
				return nil, err
			}
			drivers = append(drivers, d)
		}
	}

	for _, pair := range s.leftOut {
		s.progress.Say(fmt.Sprintf("Leaving out %s.", pair))
	}
	if len(drivers) == 0 {
		return nil, usererror.Errorf("no agent can drive any of the models; name others, or give the model's protocol with --protocol")
	}
	return drivers, nil
}

// A namedAgent is a recipe, with the name or the path that it is loaded by.
type namedAgent struct {
	given  string
	recipe *agent.Recipe
}

func (s *session) loadAgents() (agents []namedAgent, err error) {
	for _, given := range s.agentsGiven() {
		recipe, err := s.library.Recipe(given)
		if err != nil {
			return nil, err
		}

		i := slices.IndexFunc(agents, func(a namedAgent) bool { return a.recipe.Name == recipe.Name })
		switch {
		case i < 0:
			agents = append(agents, namedAgent{given: given, recipe: recipe})
		case agents[i].recipe != recipe:
			return nil, usererror.Errorf("%s and %s are both called %s; make a run of each, and use toolfit compare",
				agents[i].given, given, recipe.Name)
		}
	}
	return agents, nil
}

// agentsGiven returns those of the flags, or else of the experiment, whose paths start at its folder.
func (s *session) agentsGiven() (given []string) {
	switch {
	case len(s.Agents) > 0:
		return s.Agents
	case len(s.experiment.Agents) == 0:
		return []string{agent.Builtin}
	}

	for _, name := range s.experiment.Agents {
		if strings.EqualFold(filepath.Ext(name), ".star") && !filepath.IsAbs(name) {
			name = filepath.Join(s.experiment.Dir, name)
		}
		given = append(given, name)
	}
	return given
}

// chooseModels returns those of the flags, or else of the experiment, each once.
func (s *session) chooseModels(agents []namedAgent) (choices []choice, err error) {
	labels := s.Models
	if len(labels) == 0 {
		for _, m := range s.experiment.Models {
			labels = append(labels, m.Label())
		}
	}
	if len(labels) == 0 {
		labels = []string{Reference}
	}

	for i, label := range labels {
		if strings.TrimSpace(label) == "" {
			return nil, usererror.Errorf("--model is empty; name a model, or leave it out for the reference solutions")
		}
		if slices.Contains(labels[:i], label) {
			continue
		}

		c := s.choose(label)
		if err := s.checkAgentsOf(c, agents); err != nil {
			return nil, err
		}
		if s.posing && !c.scripted() {
			c.Model.Model = Reference + ":" + c.asked()
		}
		choices = append(choices, c)
	}
	return choices, nil
}

// checkAgentsOf refuses a misspelt agent in a model's entry, which would leave the model out.
func (s *session) checkAgentsOf(c choice, agents []namedAgent) error {
	known := agent.Names()
	for _, a := range agents {
		known = append(known, a.recipe.Name)
	}
	for _, path := range s.experiment.Agents {
		known = append(known, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
	}

	for _, name := range c.Agents {
		if !slices.Contains(known, name) {
			return s.experiment.At(s.experiment.ModelKey(c.Label(), "agents"), "unknown agent %q; %s", name, suggest.Clause(name, known))
		}
	}
	return nil
}

// misfit says why an agent cannot drive the model, or returns "".
func (c choice) misfit(recipe *agent.Recipe) string {
	if len(c.Agents) > 0 && !slices.Contains(c.Agents, recipe.Name) {
		return "the model's entry names other agents"
	}

	served := c.makersProtocols()
	if c.Protocol != "" {
		served = []string{c.Protocol}
	}
	if served == nil || slices.ContainsFunc(served, func(protocol string) bool { return slices.Contains(recipe.Protocols, protocol) }) {
		return ""
	}
	return fmt.Sprintf("the agent speaks %s and the model %s", strings.Join(recipe.Protocols, " or "), strings.Join(served, " or "))
}
