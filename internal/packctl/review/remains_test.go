package review

import (
	"testing"

	"toolfit/internal/packctl/merge"
	"toolfit/internal/packctl/plan"
	. "toolfit/internal/support/testkit"
)

func TestWhatRemainsOfAPlan(t *testing.T) {
	overwrite := func(theirs string) Item {
		return Item{
			Action:   plan.Update,
			Question: &plan.Question{Reason: plan.Edited, Choice: plan.ChooseOverwrite},
			Fields:   []Field{{Path: "size", Target: theirs, Changed: merge.OnTarget}},
		}
	}

	for _, row := range []struct {
		name          string
		reviewed, now Item
		want          bool
	}{
		{"it is done", Item{Action: plan.Create}, Item{Action: plan.Unchanged}, true},
		{"its references are still to be set", Item{Action: plan.Create}, Item{Action: plan.Update}, true},
		{"the edit that was seen", overwrite("1"), overwrite("1"), true},
		{"another edit", overwrite("1"), overwrite("2"), false},
		{"a new edit", Item{Action: plan.Update}, overwrite("1"), false},
		{"a new write", Item{Action: plan.Unchanged}, Item{Action: plan.Create}, false},
		{"a new delete", Item{Action: plan.Update}, Item{Action: plan.Delete}, false},
	} {
		Equal(t, row.name, Remains(&Report{Items: []*Item{&row.reviewed}}, &Report{Items: []*Item{&row.now}}), row.want)
	}

	Equal(t, "another pack", Remains(&Report{}, &Report{Basis: plan.Basis{{Kind: plan.PackPart}: "x"}}), false)
	Equal(t, "a third version on the target", Remains(&Report{Installed: "1"}, &Report{Installed: "3", Version: "2"}), false)
}
