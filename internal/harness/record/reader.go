package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"toolfit/internal/model/transcript"
	"toolfit/internal/support/usererror"
)

// A Reader reads runs. Its zero value reads any file, and remembers nothing.
type Reader struct {
	root *os.Root // nil for no bounds

	mu      sync.Mutex
	records map[string]knownRecord // by path; nil if none is to be kept
	reads   int
}

type knownRecord struct {
	modified time.Time
	size     int64
	trial    *Trial
}

// NewReader returns one for a folder that is read again and again. It follows no link out of the
// folder, and parses a record only when that has changed. Its trials are shared, and must not be changed.
func NewReader(dir string) (*Reader, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, usererror.Unreadable(dir, err)
	}
	return &Reader{root: root, records: map[string]knownRecord{}}, nil
}

// Close frees a reader that NewReader has made.
func (r *Reader) Close() { r.root.Close() }

// Reads counts the records that have been parsed. It grows whenever a run has a new result.
func (r *Reader) Reads() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reads
}

// File returns one of a folder's files.
func (r *Reader) File(dir, name string) ([]byte, error) {
	path := filepath.Join(dir, name)
	if r.root == nil {
		return os.ReadFile(path)
	}

	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // a pipe would never end
		return nil, usererror.At(path, 0, "this is not a plain file")
	}
	inside, err := filepath.Rel(r.root.Name(), path)
	if err != nil {
		return nil, err
	}
	return r.root.ReadFile(inside)
}

func (r *Reader) read(dir, name string, out any) error {
	data, err := r.File(dir, name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, out); err != nil {
		return usererror.At(filepath.Join(dir, name), 0, "damaged (%v); restore it, or remove it and resume the run", err)
	}
	return nil
}

// readVersioned also takes the place in out where the file's format will be.
func (r *Reader) readVersioned(dir, name string, out any, format *int) error {
	path := filepath.Join(dir, name)
	err := r.read(dir, name, out)
	switch {
	case *format > FormatOfMatrix:
		return usererror.At(path, 0, "this is format %d, and this toolfit reads up to %d; upgrade toolfit", *format, FormatOfMatrix)
	case err == nil && *format < 1:
		return usererror.At(path, 0, "toolfit did not write this file; name a run's folder")
	}
	return err
}

// ReadManifest returns a run's manifest. The error is fs.ErrNotExist if there is none.
func ReadManifest(run string) (*Manifest, error) { return new(Reader).Manifest(run) }

// Manifest is ReadManifest within the reader's bounds.
func (r *Reader) Manifest(run string) (*Manifest, error) {
	m := new(Manifest)
	err := r.readVersioned(run, ManifestFile, m, &m.Format)
	if err == nil && !m.IsWhole() {
		err = usererror.At(filepath.Join(run, ManifestFile), 0, "damaged: an arm, a task or a price is null; restore it")
	}
	return m, err
}

// ReadTrials returns a run's finished trials, in order.
func ReadTrials(run string) ([]*Trial, error) { return new(Reader).Trials(run) }

// Trials is ReadTrials within the reader's bounds.
func (r *Reader) Trials(run string) ([]*Trial, error) {
	dirs, err := fs.Glob(os.DirFS(run), "trials/*/*/*")
	if err != nil {
		return nil, err
	}
	m, _ := r.Manifest(run) // it only fills in names

	trials := make([]*Trial, len(dirs))
	workers := runtime.GOMAXPROCS(0)
	var readers errgroup.Group
	for worker := range workers {
		readers.Go(func() (err error) {
			for i := worker; i < len(dirs) && err == nil; i += workers {
				trials[i], err = r.trial(filepath.Join(run, dirs[i]), m.Driver())
			}
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}

	trials = slices.DeleteFunc(trials, func(t *Trial) bool { return t == nil })
	slices.SortFunc(trials, Order)
	return trials, nil
}

// trial returns nil for one that did not end, and for a folder that is not ours, such as a copy.
func (r *Reader) trial(dir string, driver Driver) (*Trial, error) {
	if _, err := strconv.Atoi(filepath.Base(dir)); err != nil {
		return nil, nil
	}
	info, err := os.Stat(filepath.Join(dir, RecordFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	r.mu.Lock()
	known := r.records[dir]
	r.mu.Unlock()
	if known.trial != nil && known.modified.Equal(info.ModTime()) && known.size == info.Size() {
		return known.trial, nil
	}

	t := &Trial{Dir: dir}
	err = r.readVersioned(dir, RecordFile, t, &t.Format)
	if errors.Is(err, fs.ErrNotExist) { // it is being tried again
		return nil, nil
	}
	if err != nil {
		return nil, err
	}

	// A record need not name the agent and the model, which are then the run's.
	t.Agent = cmp.Or(t.Agent, driver.Agent)
	t.Model = cmp.Or(t.Model, driver.Model)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.reads++
	if r.records != nil {
		r.records[dir] = knownRecord{modified: info.ModTime(), size: info.Size(), trial: t}
	}
	return t, nil
}

// Transcript reads a trial's transcript and what it is judged by.
func (t *Trial) Transcript() (*transcript.Transcript, Evidence, error) {
	return new(Reader).Transcript(t)
}

// Transcript is the trial's own, within the reader's bounds.
func (r *Reader) Transcript(t *Trial) (*transcript.Transcript, Evidence, error) {
	if t.Dir == "" {
		return nil, Evidence{}, fs.ErrNotExist
	}

	said := new(transcript.Transcript)
	if err := r.read(t.Dir, TranscriptFile, said); err != nil {
		return nil, Evidence{}, err
	}
	said.Steps = slices.DeleteFunc(said.Steps, func(step *transcript.Step) bool { return step == nil })

	var evidence Evidence
	if err := r.read(t.Dir, EvidenceFile, &evidence); err != nil {
		return nil, Evidence{}, err
	}
	if evidence.Surface == nil {
		return nil, Evidence{}, usererror.At(filepath.Join(t.Dir, EvidenceFile), 0, "damaged: it does not say what the arm allowed; restore it")
	}
	return said, evidence, nil
}

// Left returns the files that a trial has changed. The error is fs.ErrNotExist if they were not kept.
func (r *Reader) Left(t *Trial) (*Left, error) {
	left := new(Left)
	return left, r.readVersioned(t.Dir, LeftFile, left, &left.Format)
}

// Spent returns the dollars that a run has paid, also for trials that did not end.
func (r *Reader) Spent(run string) (dollars float64) {
	data, _ := r.File(run, SpendFile) // a free run has none
	for line := range bytes.Lines(data) {
		dollars += gjson.GetBytes(line, "cost_usd").Float()
	}
	return dollars
}
