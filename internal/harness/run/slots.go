package run

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/task"
)

// A Shard is the Index-th of Count parts of a run, from 1. The zero value is the whole.
type Shard struct{ Index, Count int }

func (s Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// Set reads a shard written as I/N.
func (s *Shard) Set(text string) error {
	index, count, _ := strings.Cut(text, "/")
	s.Index, _ = strconv.Atoi(index)
	s.Count, _ = strconv.Atoi(count)
	if s.Index < 1 || s.Index > s.Count {
		return errors.New("write it as I/N with I from 1 to N, like 1/3")
	}
	return nil
}

// has reports whether the shard runs a group of trials. Groups are counted from 0.
func (s Shard) has(group int) bool { return s.Count == 0 || group%s.Count == s.Index-1 }

// Type names the flag's value in help.
func (*Shard) Type() string { return "I/N" }

// A slot is a trial to be run.
type slot struct {
	record.Key
	task *task.Task
	seed uint64
}

// seedFor never looks at the arm or the prompt variant, so that all of them
// meet the same world. It fits a number in any JSON reader or spreadsheet.
func seedFor(runSeed uint64, t *task.Task, number int) uint64 { return seedOf(runSeed, t.Base, number) }

func seedOf(runSeed uint64, baseName string, number int) uint64 {
	const seedBits = 48

	sum := sha256.Sum256(fmt.Appendf(nil, "%d\x00%s\x00%d", runSeed, baseName, number))
	return binary.BigEndian.Uint64(sum[:]) >> (64 - seedBits)
}

// plan orders the trials so that a task's arms run next to each other and take
// turns at going first: drift at the provider, and a budget that runs out, then
// hit all arms alike. A shard takes such groups whole, and keeps its groups
// when trials are added.
func plan(tasks []*task.Task, arms []*experiment.Arm, trials int, runSeed uint64, shard Shard) (slots []slot) {
	for round := range trials {
		number := round + 1
		for i, t := range tasks {
			if !shard.has(round*len(tasks) + i) {
				continue
			}

			due := slices.DeleteFunc(slices.Clone(arms), func(arm *experiment.Arm) bool {
				return !t.RunsOn(arm.Name) || number > arm.Trials(trials)
			})
			for turn := range due {
				arm := due[(turn+round+i)%len(due)]
				key := record.Key{Task: t.Name, Arm: arm.Name, Number: number}
				slots = append(slots, slot{Key: key, task: t, seed: seedFor(runSeed, t, number)})
			}
		}
	}
	return slots
}

// armByArm orders each round of trials by arm, and turns the order round from
// one round to the next. A local server keeps only the last prompt's start, so
// each change of arm has it read all the tools again. It has no drift to even out.
func armByArm(slots []slot, arms []*experiment.Arm) []slot {
	place := map[string]int{}
	for i, arm := range arms {
		place[arm.Name] = i
	}

	ordered := slices.Clone(slots)
	slices.SortStableFunc(ordered, func(a, b slot) int {
		byArm := place[a.Arm] - place[b.Arm]
		if a.Number%2 == 0 {
			byArm = -byArm
		}
		return cmp.Or(a.Number-b.Number, byArm)
	})
	return ordered
}
