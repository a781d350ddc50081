package target

import (
	"context"
	"errors"
	"fmt"
	"time"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/retry"
)

// Accepted is the result of a write that the server has taken on, with no way to ask how it is getting on.
type Accepted struct{ Result any }

// longestPoll is the longest pause between two questions about a job.
const longestPoll = 5 * time.Second

// awaitJob follows a write that was answered with 202, for as long as one request may take.
func (c *Client) awaitJob(ctx context.Context, call Call, accepted reply) (any, error) {
	job := call.Request.Job
	if job == nil {
		job = c.Platform.Job
	}
	if job == nil {
		result, err := c.result(call.Request, accepted.body, call.Object)
		return Accepted{Result: result}, err
	}

	poll, err := pollFor(job, accepted)
	if err != nil {
		return nil, &Failure{Outcome: Pending, Message: c.quote(err.Error())}
	}

	deadline := time.Now().Add(c.Target.Times.Timeout)
	last := accepted
	for pause := firstPause; time.Now().Before(deadline); pause = min(2*pause, longestPoll) {
		asked, _ := retry.Asked(last.header)
		if err := Sleep(ctx, min(max(pause, asked), time.Until(deadline))); err != nil {
			break
		}

		last, err = c.read(ctx, poll)
		if err != nil {
			return nil, &Failure{Outcome: Pending, Message: "its job could not be asked: " + err.Error()}
		}
		if result, ended, err := c.outcomeOf(job, last.body); ended {
			return result, err
		}
	}

	message := fmt.Sprintf("its job has not ended in %v; timeout in the target file sets that limit", c.Target.Times.Timeout)
	return nil, &Failure{Outcome: Pending, Message: message}
}

// pollFor returns the call that asks about a job.
func pollFor(job *platform.Job, accepted reply) (call Call, err error) {
	body, _ := accepted.body.(value.Object)
	if job.Poll != nil {
		return Call{Request: &platform.Request{HTTP: job.Poll.HTTP}, Object: body, tellsOfErrors: true}, nil
	}

	location := accepted.header.Get("Location")
	if location == "" {
		return Call{}, errors.New("the server has accepted it, and names no job in Location; add poll to job in the platform file")
	}
	call = Call{Request: &platform.Request{HTTP: "GET /"}, tellsOfErrors: true}
	call.url, err = accepted.follow(location)
	return call, err
}

func (c *Client) outcomeOf(job *platform.Job, state any) (result any, ended bool, err error) {
	if job.Failed.Set() {
		said, err := job.Failed.Run(state, nil)
		if err != nil {
			return nil, true, &Failure{Outcome: Pending, Message: err.Error()}
		}
		if said != nil && said != any(false) {
			return nil, true, &Failure{Outcome: Refused, Message: "its job failed: " + c.quote(value.Text(said))}
		}
	}

	done, err := job.Done.Holds(state)
	if err != nil {
		return nil, true, &Failure{Outcome: Pending, Message: err.Error()}
	}
	if !done || !job.Result.Set() {
		return nil, done, nil
	}
	result, err = job.Result.Run(state, nil)
	return result, true, err
}
