package trial

import (
	"path/filepath"
	"sync"

	"toolfit/internal/harness/agent"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/world/registry"
)

// A Library loads each experiment and each recipe once. So all trials of a run
// see the same files, whatever the user edits in the meantime. Its zero value is ready.
type Library struct {
	experiments once[string, *experiment.Experiment]
	recipes     once[string, *agent.Recipe]
}

// Experiment returns the one in a folder. Errors spell the path as the first caller did.
func (l *Library) Experiment(dir string) (*experiment.Experiment, error) {
	real, _ := filepath.Abs(dir)
	if resolved, err := filepath.EvalSymlinks(real); err == nil {
		real = resolved
	}
	return l.experiments.get(real, func() (*experiment.Experiment, error) { return experiment.Load(dir, registry.Names()) })
}

// Recipe returns a built-in agent by its name, or the one at a path.
func (l *Library) Recipe(name string) (*agent.Recipe, error) {
	return l.recipes.get(agent.Source(name), func() (*agent.Recipe, error) { return agent.Load(name) })
}

// once remembers one result for each key. It is safe for concurrent use.
type once[K comparable, V any] struct{ results sync.Map }

// get calls build only if no earlier call had this key.
func (o *once[K, V]) get(key K, build func() (V, error)) (V, error) {
	result, _ := o.results.LoadOrStore(key, sync.OnceValues(build))
	return result.(func() (V, error))()
}
