package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"toolfit/internal/harness"
	"toolfit/internal/model/transcript"
	. "toolfit/internal/support/testkit"
)

// A simulatedArm has log-normal costs.
type simulatedArm struct {
	perResult float64 // the true cost of a clean result
	clean     float64
	sigma     float64 // at 1, a tenth of the trials cost over 3.6 times the median
}

// A drawer makes one round's trials of an arm.
type drawer func(arm string, round int) []*harness.Trial

// A playedRun is how a simulated run ended.
type playedRun struct {
	verdict Advice
	dollars float64
	rounds  int
}

// playRun runs rounds as toolfit run does.
func playRun(arms []string, rounds int, untilDecided bool, draw drawer) (run playedRun) {
	var (
		all      []*harness.Trial
		standing Standing
	)
	for run.rounds < rounds && !standing.Verdict.Settled() {
		run.rounds++
		for _, arm := range arms {
			if !slices.Contains(standing.Out, arm) {
				all = append(all, draw(arm, run.rounds)...)
			}
		}
		if untilDecided || run.rounds == rounds {
			standing = Stand(all, harness.Rule{UntilDecided: untilDecided})
		}
	}

	run.verdict = standing.Verdict
	for _, t := range all {
		if t.Cost != nil {
			run.dollars += *t.Cost
		}
	}
	return run
}

// simulate returns the shares of runs in which the right arm wins, and a wrong one. Among equals, any winner is wrong.
func simulate(arms []simulatedArm, plan simulatedPlan, runs int) (right, wrong float64) {
	var names []string
	for i := range arms {
		names = append(names, fmt.Sprint(i))
	}
	isBest := func(i int) bool {
		for j, other := range arms {
			if j != i && other.clean >= defaultFloor && other.perResult <= arms[i].perResult {
				return false
			}
		}
		return arms[i].clean >= defaultFloor
	}

	for seed := range runs {
		random := rand.New(rand.NewPCG(uint64(seed), uint64(len(arms)*plan.rounds*plan.tasks)))
		draw := func(name string, round int) (trials []*harness.Trial) {
			arm := arms[slices.Index(names, name)]
			for task := range plan.tasks {
				size := math.Pow(4, float64(task)) // so the last task outweighs the rest
				dollars := size * arm.perResult * arm.clean * math.Exp(arm.sigma*random.NormFloat64()-arm.sigma*arm.sigma/2)
				trials = append(trials, &harness.Trial{
					Key:     harness.Key{Task: fmt.Sprint(task), Arm: name, Number: round},
					Seed:    uint64(round),
					Passed:  random.Float64() < arm.clean,
					Verdict: harness.Verdict{Valid: true},
					Usage:   transcript.Usage{Input: 1 + int64(1e4*dollars)},
					Cost:    &dollars,
				})
			}
			return trials
		}

		winner := playRun(names, plan.rounds, plan.untilDecided, draw).verdict.Arm()
		switch {
		case winner == "":
		case isBest(slices.Index(names, winner)):
			right += 1 / float64(runs)
		default:
			wrong += 1 / float64(runs)
		}
	}
	return right, wrong
}

// A simulatedPlan is the size of a run.
type simulatedPlan struct {
	tasks, rounds int
	untilDecided  bool
}

// The figures of docs/reports.md come from this test, with -v and TOOLFIT_SIMULATIONS=8.
func TestAWrongArmSeldomWins(t *testing.T) {
	Slow(t)
	times, _ := strconv.Atoi(os.Getenv("TOOLFIT_SIMULATIONS"))
	times = max(times, 1)

	// The first arm meets one to four of the second kind.
	for _, c := range []struct {
		name         string
		first, other simulatedArm
	}{
		{"equal", simulatedArm{1, 1, 0.5}, simulatedArm{1, 1, 0.5}},
		{"equal and widely spread", simulatedArm{1, 0.9, 1}, simulatedArm{1, 0.9, 1}},
		{"cheaper, against a lower median", simulatedArm{1, 0.95, 0.3}, simulatedArm{1.1, 0.95, 1}},
		{"against cheap arms that fail half the time", simulatedArm{1, 0.98, 0.5}, simulatedArm{0.3, 0.5, 0.5}},
		{"against cheap arms just below the floor", simulatedArm{1, 0.98, 0.5}, simulatedArm{0.3, 0.7, 0.5}},
		{"half the cost", simulatedArm{1, 0.97, 0.5}, simulatedArm{2, 0.97, 0.5}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			for _, plan := range []simulatedPlan{{1, 5, false}, {1, 20, false}, {4, 5, false}, {1, 30, true}, {4, 8, true}} {
				line := fmt.Sprintf("%+v, right and wrong winners among 2 to 5 arms:", plan)
				for others := 1; others <= 4; others++ {
					arms := append([]simulatedArm{c.first}, slices.Repeat([]simulatedArm{c.other}, others)...)
					right, wrong := simulate(arms, plan, times*runsOf(plan, len(arms)))
					line += fmt.Sprintf("  %.0f%% %.1f%%", 100*right, 100*wrong)

					// An arm that is clean 70% of the time is so five times in a row in one run of six. The verdict says how little it rests on.
					cannotTell := c.other.clean == 0.7 && plan.tasks*plan.rounds == 5
					if wrong > 0.05 && !cannotTell {
						t.Errorf("%+v: among %d arms a wrong one wins %.1f%% of the time", plan, len(arms), 100*wrong)
					}
					if c.other.perResult == 2 && plan.untilDecided && others == 1 && right < 0.4 {
						t.Errorf("%+v: among %d arms the right one wins only %.0f%% of the time", plan, len(arms), 100*right)
					}
				}
				t.Log(line)
			}
		})
	}
}

// runsOf gives the most runs to two arms, where a wrong winner is likeliest and a run is quickest.
func runsOf(plan simulatedPlan, arms int) int {
	runs := 800
	if plan.untilDecided {
		runs = 120
	}
	return runs / (arms * (arms - 1) / 2)
}

// resample draws a file's trials of a task again, with replacement. A round takes the same numbered trial on each arm.
func resample(r *Report, random *rand.Rand) drawer {
	picks := map[string]float64{}
	return func(arm string, round int) (trials []*harness.Trial) {
		for _, task := range r.Verdict.basis.tasks {
			id := fmt.Sprint(task.name, round)
			if _, drawn := picks[id]; !drawn {
				picks[id] = random.Float64()
			}

			scored := task.cell(arm).scored
			trial := *scored[int(picks[id]*float64(len(scored)))]
			trial.Number = round
			trial.Seed = uint64(round)
			trials = append(trials, &trial)
		}
		return trials
	}
}

func TestRunningUntilDecidedHalvesTheStudysCost(t *testing.T) {
	const path = "../../../shared/data/study/trials.csv"
	if _, err := os.Stat(path); err != nil {
		t.Skip("the study's data is not beside the checkout")
	}
	checkSaving(t, fromFile(t, path, ""))
}

// The made-up study has twelve tasks of five trials, on which one arm takes about 1.8 times the dollars.
func TestRunningUntilDecidedHalvesAMadeUpStudysCost(t *testing.T) {
	rows := header
	for task := range 12 {
		size := 1000 * (1 + task%5)
		rows += trials(fmt.Sprint("t", task), "mcp", "ccccc", size, size+90, size-70, size+200, size-130)
		rows += trials(fmt.Sprint("t", task), "cli", "ccccc", 2*size-600, size*3/2, 2*size+100*task, 2*size)
	}
	checkSaving(t, fromText(t, rows))
}

func checkSaving(t *testing.T, full *Report) {
	const draws, lastRound = 200, 50

	var whole float64
	for _, c := range full.Verdict.basis.contenders {
		for _, trial := range c.trials() {
			if trial.Cost != nil {
				whole += *trial.Cost
			}
		}
	}

	var shares []float64
	same := 0
	for seed := range draws {
		run := playRun(full.armNames(), lastRound, true, resample(full, rand.New(rand.NewPCG(uint64(seed), 0))))
		if run.verdict.Headline() == full.Verdict.Headline() {
			same++
			shares = append(shares, run.dollars/whole)
		} else {
			shares = append(shares, math.Inf(1))
		}
	}

	slices.Sort(shares)
	t.Logf("%q in %d of %d draws, for a median of %.0f%% of $%.2f", full.Verdict.Headline(), same, draws, 100*shares[draws/2], whole)
	if shares[draws/2] > 0.5 {
		t.Error("that is more than half")
	}
}
