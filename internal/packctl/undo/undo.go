// Package undo keeps what a deploy is about to change or delete, in a private file
// with no secret, and turns that file into the input of a plan for the way back.
package undo

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2/maybe"

	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/usererror"
)

// Format is the version of the file.
const Format = 1

// A File is the state before a pack's last deploy to one target, as far as that deploy touched it.
type File struct {
	Format    int               `json:"format"`
	From      string            `json:"from"` // the version that the target had
	To        string            `json:"to"`
	WasAbsent bool              `json:"was_absent,omitempty"`
	Needs     map[string]string `json:"needs,omitempty"` // of the version From
	Finished  bool              `json:"finished,omitempty"`
	Serial    int               `json:"serial,omitempty"` // of the ledger after this machine's last run; 0 if that is not known

	Objects map[string]*Object `json:"objects"` // by KIND/KEY
	Created []string           `json:"created,omitempty"`
	Rows    []string           `json:"rows,omitempty"` // the tables that were there, and gained rows
	Lost    []string           `json:"lost,omitempty"` // what cannot come back, in words
}

// An Object is one as it was.
type Object struct {
	ID       string        `json:"id"`
	Body     value.Object  `json:"body"`
	Record   *stamp.Record `json:"record,omitempty"` // nil if it was not ours
	Changed  value.Paths   `json:"changed,omitempty"`
	Withheld value.Paths   `json:"withheld,omitempty"`
	Content  string        `json:"content,omitempty"` // the digest of its upload, which is the name of a file in the folder
	Deleted  bool          `json:"deleted,omitempty"`
	Released bool          `json:"released,omitempty"`
}

// A Folder holds the File of one pack on one target, and the content of uploads beside it.
type Folder string

func (d Folder) path(name string) string { return filepath.Join(string(d), filepath.Base(name)) }

const fileName = "before.json"

// Load returns nil if there is no file.
func (d Folder) Load() (*File, error) {
	data, err := os.ReadFile(d.path(fileName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	f := &File{}
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.UseNumber()
	if err := decoder.Decode(f); err != nil || f.Format != Format {
		return nil, usererror.At(d.path(fileName), 0,
			"this file is damaged, or from a newer packctl; upgrade, or go back by deploying the earlier version")
	}
	return f, nil
}

// Save writes the file, and removes all content that it does not name.
func (d Folder) Save(f *File) error {
	if err := d.write(fileName, value.Indent(f, "")); err != nil {
		return err
	}

	named := map[string]bool{fileName: true}
	for _, o := range f.Objects {
		named[o.Content] = true
	}
	entries, _ := os.ReadDir(string(d))
	for _, entry := range entries {
		if !named[entry.Name()] {
			_ = os.Remove(d.path(entry.Name())) // the next save tries again
		}
	}
	return nil
}

func (d Folder) write(name string, data []byte) error {
	err := os.MkdirAll(string(d), 0o700)
	if err == nil {
		err = maybe.WriteFile(d.path(name), data, 0o600)
	}
	if err != nil {
		return fmt.Errorf("what a rollback needs cannot be kept; PACKCTL_STATE names another folder: %w", err)
	}
	return nil
}

// Remove forgets the deploy.
func (d Folder) Remove() error { return os.RemoveAll(string(d)) }

// Ended notes how a run has left the target.
func (d Folder) Ended(finished bool, serial int) error {
	f, err := d.Load()
	if f == nil {
		return err
	}

	f.Finished = f.Finished || finished
	f.Serial = serial
	return d.Save(f)
}
