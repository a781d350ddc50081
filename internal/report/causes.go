package report

import (
	"math"
	"slices"

	"toolfit/internal/harness"
	"toolfit/internal/profile"
)

// Causes says where an arm's tokens went: the mean of its clean trials, over
// the tasks on which the most arms are clean, so that arms can be compared.
type Causes struct {
	Arm   string                   `json:"arm"`
	Tasks int                      `json:"tasks"`
	Kinds map[string]harness.Spend `json:"kinds"`
}

func findCauses(tasks []*row) []*Causes {
	var arms []string
	for _, task := range tasks {
		profiled := profiledArms(task)
		if len(profiled) > len(arms) {
			arms = profiled
		}
	}
	shared := where(tasks, func(task *row) bool { return slices.Equal(profiledArms(task), arms) })

	all := []*Causes{}
	for _, arm := range arms {
		kinds := map[string]harness.Spend{}
		for _, kind := range profile.Kinds {
			kinds[kind] = meanSpend(shared, arm, kind)
		}
		all = append(all, &Causes{Arm: arm, Tasks: len(shared), Kinds: kinds})
	}
	return all
}

// profiledArms returns the arms that have clean trials of a task, with a record of where their tokens went.
func profiledArms(task *row) []string {
	var arms []string
	for _, c := range task.cells {
		if c.Clean > 0 && c.clean[0].Causes != nil {
			arms = append(arms, c.Arm)
		}
	}
	return arms
}

// meanSpend returns what an arm's clean trials spent on one kind of cause. Each task weighs the same.
// The cost is nil if that of some trial is unknown.
func meanSpend(tasks []*row, arm, kind string) harness.Spend {
	var meanTokens, meanCost float64
	priced := true
	for _, task := range tasks {
		clean := task.cell(arm).clean
		weight := 1 / float64(len(clean)*len(tasks))
		for _, t := range clean {
			spend := t.Causes[kind]
			meanTokens += weight * float64(spend.Tokens)
			if t.Cost == nil {
				priced = false
			} else if spend.Cost != nil {
				meanCost += weight * *spend.Cost
			}
		}
	}

	mean := harness.Spend{Tokens: int64(math.Round(meanTokens))}
	if priced {
		mean.Cost = &meanCost
	}
	return mean
}
