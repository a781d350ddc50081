package histories

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"toolfit/internal/packctl"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/review"
	"toolfit/internal/support/cli"
)

// job returns a job as one of two machines would run it, over a sound network.
func (h *history) job(machine int) packctl.Job {
	return packctl.Job{
		Pack:    filepath.Join(h.dir, "pack"),
		Target:  filepath.Join(h.dir, "target.yaml"),
		Store:   review.Store(filepath.Join(h.dir, fmt.Sprint("machine", machine))),
		Network: &network{history: h},
	}
}

// review plans as a person would, answering the questions until none is left.
func (h *history) review(job *packctl.Job, answer func([]plan.Choice) plan.Choice) *review.Report {
	const rounds = 6

	for range rounds {
		report, err := job.Discover(context.Background())
		if err != nil || len(report.Blocks) > 0 {
			h.failf("discover: %v %v", err, report)
		}
		if report.Count(plan.Open) == 0 {
			return report
		}

		for _, item := range report.Items {
			if item.Action != plan.Open {
				continue
			}
			choices := item.Question.Choices
			if item.Question.Reason == plan.Foreign { // to create one beside it would be a duplicate by decision
				choices = slices.DeleteFunc(slices.Clone(choices), func(c plan.Choice) bool { return c == plan.ChooseCreate })
			}
			job.Decide = append(job.Decide, fmt.Sprintf("%s/%s=%s", item.Kind, item.Key, answer(choices)))
			h.note("asked: "+string(item.Question.Reason), job.Decide[len(job.Decide)-1])
		}
	}
	h.failf("the questions do not end")
	return nil
}

// approve notes what the decisions in a plan allow.
func (h *history) approve(report *review.Report) {
	for n := range h.deleted { // once the pack has been without it, it is a new object
		if h.pack[n] == nil {
			delete(h.deleted, n)
		}
	}

	for _, item := range report.Items {
		n := name{item.Kind, item.Key}
		if item.Action == plan.Release {
			h.adopted[n] = true
		}
		if item.Action == plan.Release || item.Action == plan.Delete {
			delete(h.certain, n)
		}
		if item.Question == nil {
			continue
		}

		switch item.Question.Choice {
		case plan.ChooseOverwrite:
			h.giveUpFields(item)
		case plan.ChooseAdopt, plan.ChooseReuse, plan.ChooseSkip:
			h.adopted[n] = h.adopted[n] || item.Question.Reason == plan.Foreign
			if item.Question.Choice == plan.ChooseAdopt {
				h.giveUpFields(item)
			}
		case plan.ChooseCreate:
			for _, each := range h.withPanels(n) {
				delete(h.deleted, each)
			}
		case plan.ChooseDelete, plan.ChooseDestroy:
			for _, each := range h.withPanels(n) {
				isCustomers := possibleObjects()[each] == nil
				if item.Action == plan.Delete && (!isCustomers || item.Question.Choice == plan.ChooseDestroy) {
					h.giveUp(each)
				}
			}
		}
	}
}

// giveUpFields lets those of the customer's values be lost that the plan shows as written over.
func (h *history) giveUpFields(item *review.Item) {
	for _, f := range item.Fields {
		if !f.Stays {
			delete(h.customers, place{name{item.Kind, item.Key}, f.Path})
		}
	}
}

// deploy carries a plan out: plainly, over a faulty network, or twice at once.
func (h *history) deploy() {
	job := h.job(h.random.IntN(2))
	report := h.review(&job, func(choices []plan.Choice) plan.Choice { return pick(h, choices) })
	h.approve(report)

	jobs := []packctl.Job{job}
	if h.oneIn(4) {
		h.note("two deploys at once")
		other := h.job(h.random.IntN(2))
		other.Decide = job.Decide
		jobs = append(jobs, other)
	}

	h.writers = nil
	h.alone = len(jobs) == 1
	faulty := h.oneIn(2)
	var runs sync.WaitGroup
	for _, job := range jobs {
		job.Network = &network{history: h, faulty: faulty}
		runs.Go(func() { h.apply(job, report.Plan) })
	}
	runs.Wait()

	if turns := slices.Compact(h.writers); len(turns) > len(jobs) {
		h.failf("two runs have written at the same time")
	}
	h.check()
	if h.oneIn(2) {
		h.outwaitLeases()
	}
}

// outwaitLeases lets any lease run out that a run has left on the target.
func (h *history) outwaitLeases() {
	for _, texts := range h.list("translations") {
		if strings.Contains(fmt.Sprint(texts[0]["key"]), "LEASE") {
			time.Sleep(leaseTime)
			return
		}
	}
}

// apply carries a plan out, and reports whether all went well.
func (h *history) apply(job packctl.Job, hash string) (succeeded bool) {
	report, err := job.Apply(context.Background(), hash, false)

	h.mu.Lock()
	defer h.mu.Unlock()

	_, refused := errors.AsType[cli.Refusal](err)
	switch {
	case refused && strings.Contains(err.Error(), "has held the lease"):
		h.note("refused for the lease")
	case refused:
		h.note("refused as stale", err)
	case err != nil:
		h.Errorf("deploy: %v", err)
	case strings.Contains(report.Run.Error, "after the plan was made"):
		h.note("stopped for an edit", report.Run.Error)
	case !report.Succeeded():
		h.note("stopped", report.Summary(""))
	default:
		h.note("deployed", job.Decide)
		h.noteCertain(report)
		return true
	}
	return false
}

func (h *history) noteCertain(report *review.Report) {
	for _, item := range report.Items {
		if item.Action == plan.Create || item.Action == plan.Update || item.Action == plan.Unchanged {
			h.certain[name{item.Kind, item.Key}] = true
		}
	}
}

// converge has the pack win every question, and then uninstalls it.
func (h *history) converge() {
	h.late.Wait()
	h.outwaitLeases()

	job := h.job(0)
	for n := range h.pack {
		job.Decide = append(job.Decide, n.String()+"=overwrite", n.String()+"=adopt")
	}
	h.finish(&job)
	h.checkAsThePackHasIt()

	job.Decide = slices.DeleteFunc(job.Decide, func(d string) bool { return !strings.HasSuffix(d, "=keep") })
	if again, err := job.Discover(context.Background()); err != nil || again.HasWork || again.Count(plan.Open) > 0 {
		h.failf("there is still something to do: %v %s", err, again.Summary(""))
	}

	job = h.job(1)
	job.Uninstall = true
	h.finish(&job)
}

func (h *history) finish(job *packctl.Job) {
	report := h.review(job, func(choices []plan.Choice) plan.Choice { return choices[0] })
	h.approve(report)
	for _, item := range report.Items {
		if item.Action == plan.Keep { // for the sake of another that is not the pack's
			h.adopted[name{item.Kind, item.Key}] = true
		}
	}

	if !h.apply(*job, report.Plan) {
		h.failf("a run over a sound network has failed")
	}
}
