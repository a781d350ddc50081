package run

import (
	"strings"
	"testing"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/task"
	. "toolfit/internal/support/testkit"
)

func storedTrial(task, arm string, number int, failure string) *record.Trial {
	return &record.Trial{Key: record.Key{Task: task, Arm: arm, Agent: "builtin", Model: "m", Number: number}, Error: failure}
}

func TestWhatMayChangeBeforeAResume(t *testing.T) {
	manifest := func() *record.Manifest {
		return &record.Manifest{
			Model: "m",
			Arms:  []*record.Arm{{Name: "done", Fingerprint: "1"}, {Name: "broken", Fingerprint: "1"}},
			Tasks: []*record.Task{{Name: "done", Fingerprint: "1"}, {Name: "new", Fingerprint: "1"}},
		}
	}
	scored := []*record.Trial{storedTrial("done", "done", 1, ""), storedTrial("done", "broken", 1, "it did not start")}

	for name, c := range map[string]struct {
		change    func(*record.Manifest)
		trials    []*record.Trial
		conflicts int
	}{
		"nothing":                         {func(*record.Manifest) {}, scored, 0},
		"the model":                       {func(m *record.Manifest) { m.Model = "other" }, scored, 1},
		"the model, after only errors":    {func(m *record.Manifest) { m.Model = "other" }, scored[1:], 0},
		"an arm that has results":         {func(m *record.Manifest) { m.Arm("done").Fingerprint = "2" }, scored, 1},
		"an arm that has only errors":     {func(m *record.Manifest) { m.Arm("broken").Fingerprint = "2" }, scored, 0},
		"a task that has results":         {func(m *record.Manifest) { m.Task("done").Fingerprint = "2" }, scored, 1},
		"a task that has not run":         {func(m *record.Manifest) { m.Task("new").Fingerprint = "2" }, scored, 0},
		"an arm more, and one task fewer": {func(m *record.Manifest) { m.Arms[1].Name = "added"; m.Tasks = m.Tasks[1:] }, scored, 0},
	} {
		now := manifest()
		c.change(now)
		Equal(t, name, len(stored{manifest: manifest(), trials: c.trials}.conflicts(now)), c.conflicts)
	}
}

func TestWhatIsLeftToRun(t *testing.T) {
	earlier := stored{trials: []*record.Trial{
		storedTrial("t", "a", 1, ""),
		storedTrial("t", "a", 2, "an outage"),
		storedTrial("not asked for now", "a", 1, ""),
	}}
	slots := plan([]*task.Task{{Name: "t"}}, []*experiment.Arm{{Name: "a"}}, 3, 1, Shard{})

	left, total := earlier.remaining(slots)
	var names []string
	for _, slot := range left {
		names = append(names, slot.String())
	}
	Equal(t, "the trials", strings.Join(names, " "), "t/a/2 t/a/3")
	Equal(t, "all that the folder will hold", total, 4)
}
