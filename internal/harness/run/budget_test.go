package run

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"toolfit/internal/harness"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/schedule"
	. "toolfit/internal/support/testkit"
)

func newBudget(limit, earlier float64) *sharedBudget {
	budget := &schedule.Budget{Limit: limit}
	budget.Lose(record.Key{Arm: "a"}, earlier)
	return share(budget)
}

func spend(b *sharedBudget, key record.Key, dollars float64) {
	b.change(func(budget *schedule.Budget) { budget.Spend(key, dollars, dollars) })
}

// A spending is what a simulated run came to.
type spending struct {
	finished   int
	inFinished float64
	total      float64
	mostAtOnce int
}

// simulate runs trials of these numbers of requests against a budget. Each request
// takes a second and costs the same. It must be called inside a synctest bubble.
func simulate(b *sharedBudget, jobs int, requests []int, each, guess float64) (s spending) {
	var mu sync.Mutex
	var trials sync.WaitGroup
	freeJobs := make(chan bool, jobs)
	ended := make(chan bool, len(requests))
	noPause := func() func() { return func() {} }

	play := func(key record.Key, count int) *record.Trial {
		for range count {
			if b.afford(context.Background(), key, noPause) != nil {
				return nil
			}
			time.Sleep(time.Second + time.Duration(key.Number))
			spend(b, key, each)
		}

		mu.Lock()
		defer mu.Unlock()
		s.finished++
		s.inFinished += each * float64(count)
		return &record.Trial{Key: key, Cost: new(each * float64(count))}
	}

	for number, count := range requests {
		freeJobs <- true
		key := record.Key{Arm: "a", Number: number}
		answer := b.Reserve(key, guess)
		for ; answer == schedule.Wait; answer = b.Reserve(key, guess) {
			<-ended
		}
		if answer == schedule.Stop {
			break
		}
		s.mostAtOnce = max(s.mostAtOnce, len(freeJobs))
		trials.Go(func() {
			b.release(key, play(key, count))
			<-freeJobs
			ended <- true
		})
	}
	trials.Wait()
	s.total = b.budget.Spent
	return s
}

func alike(trials, requests int) (all []int) {
	for range trials {
		all = append(all, requests)
	}
	return all
}

func TestWhatABudgetBuys(t *testing.T) {
	tests := []struct {
		name     string
		limit    float64
		earlier  float64 // the cost of an attempt in an earlier start
		jobs     int
		requests []int // of each trial, at 4.5 cents
		guess    float64

		finished, mostAtOnce int
		total                float64
	}{
		{name: "too little for all jobs", limit: 2, jobs: 16, requests: alike(40, 5), guess: 0.04, finished: 8, mostAtOnce: 1, total: 1.8},
		{name: "enough for all jobs from the start", limit: 200, jobs: 16, requests: alike(16, 5), guess: 0.04,
			finished: 16, mostAtOnce: 16, total: 3.6},
		{name: "no limit", jobs: 4, requests: alike(8, 5), finished: 8, mostAtOnce: 4, total: 1.8},
		{name: "exactly enough", limit: 0.45, jobs: 1, requests: alike(3, 5), finished: 2, mostAtOnce: 1, total: 0.45},
		{name: "a guess above the budget still lets one trial try", limit: 0.3, jobs: 4, requests: alike(3, 5), guess: 9,
			finished: 1, mostAtOnce: 1, total: 0.225},
		{name: "a first trial that outruns the budget", limit: 0.1, jobs: 4, requests: alike(3, 5), mostAtOnce: 1, total: 0.135},
		{name: "a resume remembers a trial that was cut short", limit: 0.2, earlier: 0.135, jobs: 4,
			requests: alike(3, 5), total: 0.135},
		{name: "a costly trial takes what the others leave", limit: 3.2, jobs: 2, requests: []int{1, 60, 1},
			finished: 3, mostAtOnce: 2, total: 2.79},
		{name: "of two that outgrow the money, one finishes", limit: 4, jobs: 2, requests: []int{1, 50, 50},
			finished: 2, mostAtOnce: 2, total: 4.14},
	}
	for _, test := range tests {
		synctest.Test(t, func(t *testing.T) {
			got := simulate(newBudget(test.limit, test.earlier), test.jobs, test.requests, 0.045, test.guess)

			Equal(t, test.name+": finished trials", got.finished, test.finished)
			Equal(t, test.name+": the most at once", got.mostAtOnce, test.mostAtOnce)
			Equal(t, test.name+": the total", fmt.Sprintf("%.3f", got.total), fmt.Sprintf("%.3f", test.total))
		})
	}
}

// skewed returns trials of about 10 requests, with a log-normal spread: one in twenty takes over 28.
func skewed(seed uint64, trials int) (requests []int) {
	const mean, sigma = 10, 0.8
	chance := rand.New(rand.NewPCG(seed, 0))
	for range trials {
		requests = append(requests, max(1, int(math.Round(mean*math.Exp(sigma*chance.NormFloat64()-sigma*sigma/2)))))
	}
	return requests
}

// A trial far costlier than any before it can always meet the end of a small budget, so
// this holds the share of runs that lose over a tenth. go test -v prints the figures.
func TestSkewedCosts(t *testing.T) {
	const seeds, each = 200, 0.1
	for worth, mostWasteful := range map[int]int{10: seeds / 10, 30: seeds / 25, 100: seeds / 100} {
		for _, jobs := range []int{1, 4, 16, 64} {
			limit := float64(worth)
			var wasteful int
			var inFinished, total float64

			synctest.Test(t, func(t *testing.T) {
				for seed := range uint64(seeds) {
					got := simulate(newBudget(limit, 0), jobs, skewed(seed, 3*worth), each, 0.2)
					if got.total > 1.05*limit {
						t.Errorf("seed %d spent %.2f of %d at %d jobs", seed, got.total, worth, jobs)
					}
					if got.inFinished < 0.9*got.total {
						wasteful++
					}
					inFinished += got.inFinished
					total += got.total
				}
			})

			figures := fmt.Sprintf("a budget of %d trials at %d jobs: %.0f%% used, %.1f%% of that in finished trials, under 90%% in %d of %d runs",
				worth, jobs, 100*total/limit/seeds, 100*inFinished/total, wasteful, seeds)
			t.Log(figures)
			if inFinished < 0.9*total || wasteful > mostWasteful {
				t.Error(figures)
			}
		}
	}
}

func TestAWaitForMoneyIsOffTheClockAndCanBeEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBudget(10, 0)
		b.budget.Learn(record.Key{Arm: "a"}, schedule.Outcome{Cost: new(0.125)})
		first, second := record.Key{Arm: "a", Number: 1}, record.Key{Arm: "a", Number: 2}
		Equal(t, "the first", b.Reserve(first, 0), schedule.Proceed)
		Equal(t, "the second", b.Reserve(second, 0), schedule.Proceed)
		for range 18 {
			spend(b, first, 0.25)
		}

		var paused time.Duration
		pause := func() func() {
			since := time.Now()
			return func() { paused = time.Since(since) }
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		Equal(t, "the wait's end", b.afford(ctx, first, pause), context.DeadlineExceeded)
		Equal(t, "the pause", paused, time.Minute)

		b.budget.Halt("no counts")
		Equal(t, "a halted trial", b.afford(t.Context(), second, pause), harness.ErrBudget)
	})
}
