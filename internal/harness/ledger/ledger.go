// Package ledger is the list of a run's paid replies. It is written reply by
// reply, so it also holds the trials that were killed, given up or tried again.
package ledger

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"toolfit/internal/harness/gateway"
	"toolfit/internal/harness/record"
	"toolfit/internal/model/price"
	"toolfit/internal/model/transcript"
	"toolfit/internal/support/phrase"
)

// An Entry is one reply, as a line of the file.
type Entry struct {
	Time   time.Time `json:"time"`
	Task   string    `json:"task"`
	Arm    string    `json:"arm"`
	Number int       `json:"trial"`
	// Agent and Asked name the driver. An entry without them is the first driver's.
	Agent string `json:"agent,omitempty"`
	Asked string `json:"asked,omitempty"`
	// First marks the first reply of an attempt at the trial.
	First bool `json:"first,omitempty"`
	// Judge marks the reply of one.
	Judge bool             `json:"judge,omitempty"`
	Model string           `json:"model"` // that answered
	Usage transcript.Usage `json:"usage"`
	Cost  *float64         `json:"cost_usd"`
}

// A Replier is who a reply came from.
type Replier int

// The repliers.
const (
	AgentsModel Replier = iota
	Judge
)

// Price returns the entry for a reply. Doubt says why its cost cannot be held against a budget, or is empty.
func Price(key record.Key, billing price.Billing, charge gateway.Charge, by Replier) (entry Entry, doubt string) {
	entry = Entry{
		Time:   time.Now().UTC(),
		Task:   key.Task,
		Arm:    key.Arm,
		Number: key.Number,
		Agent:  key.Agent,
		Asked:  key.Model,
		Judge:  by == Judge,
		Model:  charge.Model,
		Usage:  charge.Usage,
	}
	cost := billing.Cost(charge.Charge)
	if !cost.Unknown && !charge.Uncounted {
		entry.Cost = &cost.Dollars
	}

	switch {
	case charge.Uncounted:
		doubt = fmt.Sprintf("a reply of %s came without token counts, so --budget cannot be kept; "+
			"have the provider report its usage, or pass --yes for no limit", charge.Model)
	case cost.Unknown:
		doubt = fmt.Sprintf("the model %s answered and has no price, so --budget cannot be kept; "+
			"give it one with --prices FILE", charge.Model)
	case len(cost.Missing) > 0:
		doubt = fmt.Sprintf("%s has no price for %s, so --budget cannot be kept; "+
			"give it one with --prices FILE, or pass --yes for no limit", charge.Model, phrase.Series(cost.Missing))
	}
	return entry, doubt
}

// Dollars returns the entry's cost, or 0 if that is not known.
func (e Entry) Dollars() float64 {
	if e.Cost == nil {
		return 0
	}
	return *e.Cost
}

// Line returns the entry as the file has it.
func (e Entry) Line() []byte {
	line, _ := json.Marshal(e) // it holds nothing that JSON cannot
	return append(line, '\n')
}

// An Attempt is one start of a trial, whether or not it came to an end.
type Attempt struct {
	Key  record.Key
	Cost float64
}

// Attempts returns those that some lines have paid for. First is the run's first driver.
func Attempts(lines []byte, first record.Driver) (all []Attempt) {
	latest := map[record.Key]int{} // each trial's place in all
	for line := range bytes.Lines(lines) {
		var entry Entry
		if json.Unmarshal(line, &entry) != nil || entry.Cost == nil {
			continue // a full disk may have cut the line short
		}

		key := record.Key{
			Task: entry.Task, Arm: entry.Arm, Number: entry.Number,
			Agent: cmp.Or(entry.Agent, first.Agent), Model: cmp.Or(entry.Asked, first.Model),
		}
		if _, seen := latest[key]; entry.First || !seen {
			latest[key] = len(all)
			all = append(all, Attempt{Key: key})
		}
		all[latest[key]].Cost += *entry.Cost
	}
	return all
}

// A File is the ledger in a run's folder.
type File struct{ path string }

// Open returns the ledger of a run's folder, and the lines that it has.
func Open(dir string) (File, []byte, error) {
	f := File{path: filepath.Join(dir, record.SpendFile)}
	lines, err := os.ReadFile(f.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return f, nil, err
	}

	if len(lines) == 0 || bytes.HasSuffix(lines, []byte("\n")) {
		return f, lines, nil
	}
	return f, lines, f.Append([]byte("\n")) // a line that was cut short must not swallow the next
}

// Append adds lines.
func (f File) Append(lines []byte) error {
	file, err := os.OpenFile(f.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, writeErr := file.Write(lines)
	return errors.Join(writeErr, file.Close())
}

// Merge adds to a folder's ledger those of some lines that it lacks. A line's time makes it unlike any other.
func Merge(dir string, lines []byte) error {
	f, held, err := Open(dir)
	if err != nil {
		return err
	}
	has := map[string]bool{}
	for line := range bytes.Lines(held) {
		has[string(line)] = true
	}

	var lacking []byte
	for line := range bytes.Lines(lines) {
		if !has[string(line)] {
			lacking = append(lacking, line...)
		}
	}
	if len(lacking) == 0 {
		return nil
	}
	return f.Append(lacking)
}
