package fleet

import (
	"fmt"
	"testing"

	"toolfit/internal/packctl/review"
	. "toolfit/internal/support/testkit"
)

func TestWaves(t *testing.T) {
	for _, row := range []struct {
		name, canary string
		stages       map[string]review.Stage
		want         string
	}{
		{name: "production goes last", want: "[[c] [d e] [a]]"},
		{name: "a named canary", canary: "a", want: "[[a] [c d] [e]]"},
		{name: "a canary with nothing to do", canary: "b", want: "[[c] [d e] [a]]"},
		{name: "one is done", stages: map[string]review.Stage{"c": review.Finished}, want: "[[d e] [a]]"},
		{name: "one was begun", stages: map[string]review.Stage{"e": review.Started}, want: "[[e] [c d] [a]]"},
	} {
		r := &review.Rollout{}
		for _, name := range []string{"a", "b", "c", "d", "e"} {
			r.Targets = append(r.Targets, &review.Part{Target: name, HasWork: name != "b", Production: name == "a", Stage: row.stages[name]})
		}

		var got [][]string
		for _, wave := range waves(r, row.canary, 2) {
			got = append(got, review.Names(wave))
		}
		Equal(t, row.name, fmt.Sprint(got), row.want)
	}
}
