package relay

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"
	"time"
)

// This file keeps a loop from repeating a write. A client that has timed out
// sends its call again, and so does a model that has mended one row of a file.

// surelyHeard is a time within which no client has given up on a call. They wait 30 seconds or more.
const surelyHeard = 10 * time.Second

// A claim is one call of a loop. Its place is part of it, since a list may hold the same row twice.
type claim struct {
	item int
	call [sha256.Size]byte
}

func (l *loop) claimOn(item int) claim {
	return claim{item: item, call: sha256.Sum256([]byte(l.call.tool() + "\n" + l.argumentsFor(item)))}
}

// A claimant is a loop, running or ended, whose calls no other may make.
type claimant struct {
	ended   chan struct{}
	began   time.Time
	awaited bool // by another loop, so its own answer is probably not

	outcome string
	// unanswered is the item that was on its way when the loop was cancelled, or -1. It may be sent
	// again once the model has been told so, since only the model can find out whether it was done.
	unanswered int
}

// claims are those of one relay's loops.
type claims struct {
	mu   sync.Mutex
	held map[claim]*claimant
}

// take claims all of a loop's calls. It waits for a running loop that has one of them, and fails if that has sent it.
// With again, what was sent is no obstacle.
func (c *claims) take(ctx context.Context, l *loop, again bool) (*claimant, error) {
	for {
		own, running, err := c.tryTaking(l, again)
		if running == nil {
			return own, err
		}

		select {
		case <-running.ended:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *claims) tryTaking(l *loop, again bool) (own, running *claimant, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()

	for i := len(l.items) - 1; i >= l.start; i-- {
		other := c.held[l.claimOn(i)]
		switch {
		case other == nil:
		case other.outcome == "":
			other.awaited = true
			return nil, other, nil
		case !again:
			return nil, nil, c.refuse(l, i, other)
		}
	}

	own = &claimant{ended: make(chan struct{}), began: time.Now(), unanswered: -1}
	for i := l.start; i < len(l.items); i++ {
		c.held[l.claimOn(i)] = own
	}
	return own, nil, nil
}

func (c *claims) refuse(l *loop, lastSent int, sender *claimant) error {
	if sender.unanswered == lastSent {
		delete(c.held, l.claimOn(lastSent))
	}

	how := "has made"
	if sender.unanswered >= 0 {
		how = "was cancelled after it had made"
	}
	return fmt.Errorf("nothing was sent, since an earlier loop %s some of these calls, up to item %d. It ended so: %s\n"+
		`To make them a second time, add "again": true`, how, lastSent, sender.outcome)
}

// release frees the calls that a loop has not made. It frees the others too if they were all made, and the client has heard so.
func (c *claims) release(own *claimant, l *loop, end loopEnd) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(own.ended)

	own.outcome = end.text
	firstFree := end.next
	switch {
	case end.unanswered:
		own.unanswered = end.next
		firstFree++
	case end.whole && !end.cancelled && !own.awaited && time.Since(own.began) < surelyHeard:
		firstFree = l.start
	}

	for i := firstFree; i < len(l.items); i++ {
		delete(c.held, l.claimOn(i))
	}
}
