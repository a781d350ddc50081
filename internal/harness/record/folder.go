package record

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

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
	LeftFile       = "files.json"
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

// Replace is Begin and then Finish, for a trial that has ended elsewhere.
func Replace(run string, t *Trial, files map[string][]byte) error {
	if err := Begin(run, t.Key); err != nil {
		return err
	}
	return Finish(run, t, files)
}

// Order compares trials by task, arm and number.
func Order(a, b *Trial) int {
	return cmp.Or(cmp.Compare(a.Task, b.Task), cmp.Compare(a.Arm, b.Arm), a.Number-b.Number)
}
