package run

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"toolfit/internal/harness/record"
	"toolfit/internal/model/transcript"
)

// A ledger is the file that lists a run's paid replies. It is written reply by
// reply, so it also holds the trials that were killed, given up or tried again.
type ledger struct{ path string }

// A ledgerEntry is one reply, as a line of the file.
type ledgerEntry struct {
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

// An attempt is one start of a trial, whether or not it came to an end.
type attempt struct {
	arm  record.Key // as armOf has it
	cost float64
}

func ledgerOf(dir string) ledger { return ledger{path: filepath.Join(dir, record.SpendFile)} }

// attempts returns all that earlier starts of the run have paid for.
func (l ledger) attempts(first record.Driver) ([]attempt, error) {
	data, err := os.ReadFile(l.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}

	var all []attempt
	latest := map[record.Key]int{} // each trial's place in all
	for line := range strings.Lines(string(data)) {
		var entry ledgerEntry
		if json.Unmarshal([]byte(line), &entry) != nil || entry.Cost == nil {
			continue // a full disk may have cut the line short
		}

		key := record.Key{
			Task: entry.Task, Arm: entry.Arm, Number: entry.Number,
			Agent: cmp.Or(entry.Agent, first.Agent), Model: cmp.Or(entry.Asked, first.Model),
		}
		if _, seen := latest[key]; entry.First || !seen {
			latest[key] = len(all)
			all = append(all, attempt{arm: armOf(key)})
		}
		all[latest[key]].cost += *entry.Cost
	}
	return all, l.endLastLine(data)
}

// endLastLine keeps a line that was cut short from swallowing the next one.
func (l ledger) endLastLine(data []byte) error {
	if len(data) == 0 || data[len(data)-1] == '\n' {
		return nil
	}
	return l.append([]byte("\n"))
}

func (l ledger) add(entry ledgerEntry) error {
	line, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	return l.append(append(line, '\n'))
}

func (l ledger) append(data []byte) error {
	file, err := os.OpenFile(l.path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	_, writeErr := file.Write(data)
	return errors.Join(writeErr, file.Close())
}
