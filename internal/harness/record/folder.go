package record

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"
	"golang.org/x/sync/errgroup"

	"toolfit/internal/model/transcript"
	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/usererror"
)

// The names of a run's files.
const (
	ManifestFile = "manifest.json"
	SpendFile    = "spend.jsonl"
	LockFile     = ".lock"
)

// The names of a trial's files.
const (
	RecordFile     = "record.json"
	OriginalFile   = "record.original.json"
	TranscriptFile = "transcript.json"
	EvidenceFile   = "evidence.json"
	JudgeFile      = "judge.json"
	AgentOutFile   = "agent.out"
	AgentErrFile   = "agent.err"
	ServersErrFile = "servers.err"
)

// Dir returns a trial's folder in a run's.
func Dir(run string, k Key) string {
	return filepath.Join(run, "trials", url.PathEscape(k.Task), url.PathEscape(k.Arm), strconv.Itoa(k.Number))
}

// Lock takes a run's folder for this process alone. The kernel frees it however we end.
func Lock(run string) (unlock func(), err error) {
	lock := flock.New(filepath.Join(run, LockFile))
	taken, err := lock.TryLock()
	if err != nil {
		return nil, usererror.Unreadable(run, err)
	}
	if !taken {
		return nil, usererror.At(run, 0, "another toolfit is running in this folder; wait for it, or choose another --out")
	}
	return func() { lock.Close() }, nil
}

// Write replaces a file at one stroke, so that no reader sees half of it.
func Write(path string, data []byte) error { return maybe.WriteFile(path, data, 0o644) }

// Write stores the manifest in a run's folder.
func (m *Manifest) Write(run string) error {
	return Write(filepath.Join(run, ManifestFile), plainjson.Indented(m))
}

// Write stores the record in the trial's folder.
func (t *Trial) Write() error { return Write(filepath.Join(t.Dir, RecordFile), plainjson.Indented(t)) }

// Begin gives a trial an empty folder. One without a record is an attempt that did not end.
func Begin(run string, k Key) error {
	dir := Dir(run, k)
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	return os.MkdirAll(dir, 0o755)
}

// RemoveTrials empties a driver's folder of them.
func RemoveTrials(run string) error { return os.RemoveAll(filepath.Join(run, "trials")) }

// Finish writes a trial's other files into the folder that Begin made, and then its record.
func Finish(run string, t *Trial, files map[string][]byte) error {
	t.Dir = Dir(run, t.Key)
	for name, data := range files {
		if len(data) == 0 {
			continue
		}
		if err := os.WriteFile(filepath.Join(t.Dir, name), data, 0o644); err != nil {
			return err
		}
	}
	return t.Write()
}

func read(path string, out any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, out); err != nil {
		return usererror.At(path, 0, "damaged (%v); restore it, or remove it and resume the run", err)
	}
	return nil
}

// readVersioned also takes the place in out where the file's format will be.
func readVersioned(path string, out any, format *int) error {
	err := read(path, out)
	switch {
	case *format > FormatOfMatrix:
		return usererror.At(path, 0, "this is format %d, and this toolfit reads up to %d; upgrade toolfit", *format, FormatOfMatrix)
	case err == nil && *format < 1:
		return usererror.At(path, 0, "toolfit did not write this file; name a run's folder")
	}
	return err
}

// ReadManifest returns a run's manifest. The error is fs.ErrNotExist if there is none.
func ReadManifest(run string) (*Manifest, error) {
	m := new(Manifest)
	return m, readVersioned(filepath.Join(run, ManifestFile), m, &m.Format)
}

// ReadTrials returns a run's finished trials, in order.
func ReadTrials(run string) ([]*Trial, error) {
	dirs, err := fs.Glob(os.DirFS(run), "trials/*/*/*")
	if err != nil {
		return nil, err
	}

	trials := make([]*Trial, len(dirs))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, dir := range dirs {
		readers.Go(func() (err error) {
			trials[i], err = readTrial(filepath.Join(run, dir))
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	trials = slices.DeleteFunc(trials, func(t *Trial) bool { return t == nil })

	// A record need not name the agent and the model, which are then the run's.
	if m, err := ReadManifest(run); err == nil {
		for _, t := range trials {
			t.Agent = cmp.Or(t.Agent, m.Agent.Name)
			t.Model = cmp.Or(t.Model, m.Model)
		}
	}
	slices.SortFunc(trials, Order)
	return trials, nil
}

// readTrial returns nil for a trial that did not end, and for a folder that is not ours, such as a copy.
func readTrial(dir string) (*Trial, error) {
	if _, err := strconv.Atoi(filepath.Base(dir)); err != nil {
		return nil, nil
	}

	t := &Trial{Dir: dir}
	err := readVersioned(filepath.Join(dir, RecordFile), t, &t.Format)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return t, err
}

// Order compares trials by task, arm and number.
func Order(a, b *Trial) int {
	return cmp.Or(cmp.Compare(a.Task, b.Task), cmp.Compare(a.Arm, b.Arm), a.Number-b.Number)
}

// Transcript reads a trial's transcript and what it is judged by.
func (t *Trial) Transcript() (*transcript.Transcript, Evidence, error) {
	if t.Dir == "" {
		return nil, Evidence{}, fs.ErrNotExist
	}

	said := new(transcript.Transcript)
	if err := read(filepath.Join(t.Dir, TranscriptFile), said); err != nil {
		return nil, Evidence{}, err
	}

	var evidence Evidence
	path := filepath.Join(t.Dir, EvidenceFile)
	if err := read(path, &evidence); err != nil {
		return nil, Evidence{}, err
	}
	if evidence.Surface == nil {
		return nil, Evidence{}, usererror.At(path, 0, "damaged: it holds no surface")
	}
	return said, evidence, nil
}
