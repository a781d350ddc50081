// Package progress tells the user how a run is going.
package progress

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"toolfit/internal/harness/record"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/display"
	"toolfit/internal/support/phrase"
)

const (
	// quietTime is how long a log may stay silent while a trial runs.
	quietTime = 30 * time.Second
	// maxNamed is how many of the running trials the status names.
	maxNamed = 8
)

// A Progress prints a line for each finished trial, and a status of those that
// are running: as a last line on a terminal, and now and then in a log.
type Progress struct {
	out      io.Writer
	terminal *os.File
	paint    display.Paint

	mu          sync.Mutex
	began       time.Time
	lastLine    time.Time
	done, total int
	doneBefore  int // those of them that had ended when the count began
	running     []*underWay
	// namesDrivers is set if trials of several run.
	namesDrivers bool
	// spent and limit are the run's dollars. A limit of 0 is none.
	spent, limit float64
}

// underWay is what a running trial has used so far.
type underWay struct {
	key      record.Key
	requests int
	tokens   int64
}

// New returns one that prints to out.
func New(out io.Writer) *Progress {
	p := &Progress{out: out}
	if f, ok := out.(*os.File); ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" {
		p.terminal = f
		p.paint = display.PaintFor(display.InColour(f, f))
	}
	return p
}

// update changes the state, prints a line unless it is empty, which must be safe for a terminal, and draws the last line again.
func (p *Progress) update(change func() (line string)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	line := change()

	if p.terminal != nil {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
	if line != "" {
		fmt.Fprintln(p.out, line)
		p.lastLine = time.Now()
	}
	if p.terminal != nil && len(p.running) > 0 {
		width, _, _ := term.GetSize(int(p.terminal.Fd()))
		fmt.Fprint(p.out, display.Fit(p.status(), max(width-1, 20)))
	}
}

func (p *Progress) status() string {
	var trials []string
	for _, t := range p.running {
		text := p.name(t.key)
		if t.requests > 0 {
			text += fmt.Sprintf(" (%s, %s)", phrase.Count(t.requests, "request"), phrase.Count(t.tokens, "token"))
		}
		trials = append(trials, text)
	}

	if more := len(trials) - maxNamed; more > 0 {
		trials = append(trials[:maxNamed], fmt.Sprintf("and %d more", more))
	}

	elapsed := time.Since(p.began).Round(time.Second)
	return display.Line(fmt.Sprintf("%d of %d done in %v%s; running %s", p.done, p.total, elapsed, p.outlook(), strings.Join(trials, ", ")))
}

// outlook gives the spend and the time left, where there is something to say of them.
func (p *Progress) outlook() (text string) {
	const worthSaying = 10 * time.Second

	switch {
	case p.limit > 0:
		text = fmt.Sprintf(", %s of %s spent", phrase.Dollars(p.spent), phrase.Dollars(p.limit))
	case p.spent > 0:
		text = fmt.Sprintf(", %s spent", phrase.Dollars(p.spent))
	}
	timed := p.done - p.doneBefore
	if timed == 0 {
		return text
	}

	left := time.Since(p.began) / time.Duration(timed) * time.Duration(p.total-p.done)
	if left >= worthSaying {
		text += ", about " + phrase.Roughly(left) + " left"
	}
	return text
}

// Money notes what the run has cost.
func (p *Progress) Money(spent, limit float64) {
	p.update(func() string {
		p.spent = max(p.spent, spent) // replies that come together may be told of in any order
		p.limit = limit
		return ""
	})
}

func (p *Progress) name(key record.Key) string {
	if p.namesDrivers {
		return key.Driver().String() + ", " + key.String()
	}
	return key.String()
}

// Expect adds trials to the total.
func (p *Progress) Expect(trials int) {
	p.update(func() string {
		p.total += trials
		return ""
	})
}

// Say prints some lines.
func (p *Progress) Say(text string) { p.update(func() string { return display.Lines(text) }) }

// Begin starts the count, and keeps the status moving until end is called.
func (p *Progress) Begin(namesDrivers bool) (end func()) {
	p.began = time.Now()
	p.lastLine = p.began
	p.namesDrivers = namesDrivers

	ticker := time.NewTicker(time.Second)
	ended := make(chan struct{})
	go func() {
		for {
			select {
			case <-ticker.C:
				p.tick()
			case <-ended:
				return
			}
		}
	}()
	return func() {
		ticker.Stop()
		close(ended)
	}
}

func (p *Progress) tick() {
	p.update(func() string {
		if p.terminal == nil && len(p.running) > 0 && time.Since(p.lastLine) >= quietTime {
			return p.status()
		}
		return ""
	})
}

// Start takes a trial that has begun.
func (p *Progress) Start(key record.Key) {
	p.update(func() string {
		p.running = append(p.running, &underWay{key: key})
		return ""
	})
}

// Skip counts trials that had ended before anyone watched.
func (p *Progress) Skip(trials int) {
	p.update(func() string {
		p.done += trials
		p.doneBefore += trials
		return ""
	})
}

// Running replaces the trials that are under way, for a run whose starts are not told of one by one.
func (p *Progress) Running(keys []record.Key) {
	p.update(func() string {
		p.running = nil
		for _, key := range keys {
			p.running = append(p.running, &underWay{key: key})
		}
		return ""
	})
}

// Reply counts one of a running trial's requests.
func (p *Progress) Reply(key record.Key, usage transcript.Usage) {
	p.update(func() string {
		for _, t := range p.running {
			if t.key == key {
				t.requests++
				t.tokens += usage.Total()
			}
		}
		return ""
	})
}

// Finish takes a trial that has ended, or nil for one that was given up.
func (p *Progress) Finish(key record.Key, t *record.Trial) {
	p.update(func() string {
		p.running = slices.DeleteFunc(p.running, func(u *underWay) bool { return u.key == key })
		if t == nil {
			return ""
		}

		p.done++
		count := fmt.Sprintf("[%*d/%d]", len(fmt.Sprint(p.total)), p.done, p.total)
		tone := display.Bad
		if t.Clean() {
			tone = display.Good
		}
		outcome := p.paint.As(tone, display.Clip(display.Line(t.Outcome()), 400))
		tokens := phrase.Number(float64(t.Usage.Total()))
		return fmt.Sprintf("%s %s: %s (%s tokens, %.1fs)%s", count, display.Line(p.name(key)), outcome, tokens, t.Seconds, p.outlook())
	})
}
