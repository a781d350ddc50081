package fix

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/google/renameio/v2/maybe"

	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/usererror"
)

// journalFormat is the version of the journal's file.
const journalFormat = 1

// A journal has the fixes that can be undone, the oldest first. It holds entries with their secrets, so only its owner can read it.
type journal struct {
	Format int      `json:"format"`
	Fixes  []record `json:"fixes"`

	path string
}

type record struct {
	Server  string   `json:"server"`
	Project string   `json:"project,omitempty"` // "" for a server that the user has everywhere
	Changes []change `json:"changes"`
}

// A change is one stretch of one file.
type change struct {
	File     string   `json:"file"`
	Keys     []string `json:"keys,omitempty"` // that lead to it, unless it was only added
	Before   string   `json:"before"`
	After    string   `json:"after"`
	MadeFile bool     `json:"made_file,omitempty"`
}

func readJournal() (*journal, error) {
	settings, err := os.UserConfigDir()
	if err != nil {
		return nil, err
	}

	j := &journal{Format: journalFormat, path: filepath.Join(settings, "toolfit", "fixes.json")}
	data, err := os.ReadFile(j.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return j, nil
	case err != nil:
		return nil, usererror.Unreadable(j.path, err)
	case json.Unmarshal(data, j) != nil:
		return nil, usererror.At(j.path, 0, "this record of earlier fixes is broken; move it away")
	case j.Format != journalFormat:
		return nil, usererror.At(j.path, 0, "a newer toolfit wrote this; upgrade toolfit")
	}
	return j, nil
}

func (j *journal) write() error {
	if err := os.MkdirAll(filepath.Dir(j.path), 0o700); err != nil {
		return err
	}
	return maybe.WriteFile(j.path, plainjson.Indented(j), 0o600)
}

func remember(r record) error {
	j, err := readJournal()
	if err != nil {
		return err
	}
	j.Fixes = append(j.Fixes, r)
	return j.write()
}

func forget(r record) error {
	j, err := readJournal()
	if err != nil {
		return err
	}
	for i, other := range slices.Backward(j.Fixes) {
		if reflect.DeepEqual(other, r) {
			j.Fixes = slices.Delete(j.Fixes, i, i+1)
			break
		}
	}
	return j.write()
}
