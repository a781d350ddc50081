package apply

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// JournalFormat is the version of a journal's lines.
const JournalFormat = 1

// A Journal is a file of JSON lines that only grows: one before each write and
// one after. It is for people. No plan reads it, and it holds names but no values.
//
// While a write may be under way, a marker file stands beside it.
type Journal struct {
	file *os.File
	plan string
}

// An event is what a line of the journal says of a request.
type event string

const (
	eventSending event = "sending"
	eventDone    event = "done"
	eventFailed  event = "failed"
	eventFound   event = "found" // the reply did not tell, but the target lists what was written
)

type journalLine struct {
	Format  int       `json:"format"`
	Time    time.Time `json:"time"`
	Plan    string    `json:"plan"`
	Event   event     `json:"event"`
	Verb    verb      `json:"verb"`
	Request string    `json:"request"`
	Objects []string  `json:"objects"`
	Error   string    `json:"error,omitempty"`
}

// OpenJournal opens the file for the writes of one plan.
func OpenJournal(path, plan string) (*Journal, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return &Journal{file: file, plan: plan}, nil
}

// markerOf returns the file whose time is that of the last write that may be under way.
func markerOf(journal string) string { return journal + ".sending" }

// AwaitEarlierRun gives the last write of a run that died the time to land, so that the next plan sees it.
func AwaitEarlierRun(ctx context.Context, journal string, settle time.Duration) error {
	marker, err := os.Stat(markerOf(journal))
	if err != nil {
		return nil
	}
	return target.Sleep(ctx, min(settle, settle-time.Since(marker.ModTime())))
}

// checkRoom finds a full disk before the first write, which takes the lease and has no line in the journal.
func (j *Journal) checkRoom() error {
	probe := j.file.Name() + ".room"
	defer os.Remove(probe)

	if err := os.WriteFile(probe, []byte(j.plan), 0o600); err != nil {
		return fmt.Errorf("nothing was sent, since the journal cannot be written: %w", err)
	}
	return nil
}

// unsettle notes that a write is about to be sent.
func (j *Journal) unsettle() error {
	return os.WriteFile(markerOf(j.file.Name()), []byte(j.plan), 0o600)
}

// settle notes that no write is under way.
func (j *Journal) settle() { _ = os.Remove(markerOf(j.file.Name())) }

// Close closes the file.
func (j *Journal) Close() error { return j.file.Close() }

func (j *Journal) add(what event, b batch, failure error) error {
	line := journalLine{
		Format:  JournalFormat,
		Time:    time.Now().UTC(),
		Plan:    j.plan,
		Event:   what,
		Verb:    b.verb(),
		Request: b.request.String(),
	}
	for _, w := range b.writes {
		for _, each := range w.withChildren() {
			line.Objects = append(line.Objects, each.name)
		}
	}
	if failure != nil {
		line.Error = failure.Error()
	}

	_, err := j.file.Write(value.Indent(line, ""))
	if err == nil && what == eventSending {
		err = j.unsettle()
	}
	if err != nil {
		return fmt.Errorf("it was not sent, since the journal cannot be written: %w", err)
	}
	return nil
}
