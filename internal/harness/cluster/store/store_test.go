package store

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"pgregory.net/rapid"

	"toolfit/internal/harness"
	"toolfit/internal/harness/record"
	"toolfit/internal/harness/run"
	"toolfit/internal/harness/schedule"
	. "toolfit/internal/support/testkit"
)

func open(t *testing.T) *Store {
	t.Setenv("TOOLFIT_CACHE", t.TempDir())
	s, err := Open(t.Context(), "file://"+t.TempDir()+"/new")
	Must(t, err)
	t.Cleanup(s.Close)
	return s
}

func TestAddressesThatAreRefused(t *testing.T) {
	for address, want := range map[string]string{
		"/srv/toolfit":             "must be written like",
		"file://srv/toolfit":       "must be written like",
		"ftp://example.com":        "must be written like",
		"s3://me:hunter22@bucket":  "holds a credential",
		"file:///tmp?unheard-of=1": "unheard-of",
	} {
		_, err := Open(t.Context(), address)
		Fails(t, err, want)
		Lacks(t, err.Error(), "hunter22")
	}
}

func TestATrialsNameReadsBack(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"..", "ollama/qwen3:8b", "%2F", "a b"}))
	Property(t, func(t *rapid.T) {
		key := record.Key{
			Task: text.Draw(t, "task"), Arm: text.Draw(t, "arm"), Agent: text.Draw(t, "agent"), Model: text.Draw(t, "model"),
			Number: rapid.IntRange(1, 10_000).Draw(t, "number"),
		}
		if back, ok := keyOf(trialName(key)); back != key || ok != isPlain(key) {
			t.Fatalf("got %v, %v", back, ok)
		}
	})
}

func TestTheFirstResultCounts(t *testing.T) {
	s := open(t)
	start := Start{Run: "r", Number: 1}
	key := record.Key{Task: "t@plain", Arm: "a", Agent: "builtin", Model: "ollama/qwen3:8b", Number: 1}

	for number, worker := range []string{"first", "second"} {
		finished := harness.Result{Record: &record.Trial{Key: key, Worker: worker}, Files: map[string][]byte{"agent.out": []byte(worker)}}
		result, err := s.PutResult(t.Context(), Attempt{Start: start, Key: key, Number: number}, finished)
		Must(t, err)
		files, err := s.Files(t.Context(), result)
		Must(t, err)

		Equal(t, "the record", result.Record.Worker, "first")
		Equal(t, "its files", string(files["agent.out"]), "first")
	}

	keys, err := s.Finished(t.Context(), start)
	Must(t, err)
	Equal(t, "the one finished trial", len(keys) == 1 && keys[0] == key, true)
}

func TestAnExperimentArrivesWhole(t *testing.T) {
	s := open(t)
	outside := Folder(t, map[string]string{"SKILL.md": "shared"})
	dir := Folder(t, map[string]string{
		"experiment.yaml": "format: 1", "bin/tool": "#!/bin/sh", "tasks/fixture/.env": "A=1", "tasks/fixture/.git/HEAD": "main",
		".env": "KEY=1", "tasks/.mcp.json": "{}", ".git/HEAD": "main", "runs/a/note": "", "out/note": "", "old/manifest.json": "{}", "old/.lock": "",
	})
	Must(t, os.Chmod(dir+"/bin/tool", 0o700))
	Must(t, os.Symlink("bin/tool", dir+"/alias"))
	Must(t, os.Symlink(outside, dir+"/skill"))
	Must(t, os.Mkdir(dir+"/empty", 0o755))

	archive, err := Pack(dir, dir+"/out", dir+"/tasks/.mcp.json")
	Must(t, err)
	Must(t, s.PutExperiment(t.Context(), archive))
	copied, err := s.Experiment(t.Context(), &Request{Experiment: "mine", Digest: archive.Digest})
	Must(t, err)

	var listed string
	Must(t, fs.WalkDir(os.DirFS(copied), ".", func(name string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); name != "." {
			listed += " " + name + map[string]string{"drwx": "/", "Lrwx": "@", "-rwx": "*"}[info.Mode().String()[:4]]
		}
		return err
	}))
	Equal(t, "the copy", listed, " alias@ bin/ bin/tool* empty/ experiment.yaml skill/ skill/SKILL.md "+
		"tasks/ tasks/fixture/ tasks/fixture/.env tasks/fixture/.git/ tasks/fixture/.git/HEAD")
	Equal(t, "its name", filepath.Base(copied), "mine")
	Equal(t, "what is said to be left out", fmt.Sprint(archive.LeftOut), "[.env tasks/.mcp.json]")

	Must(t, os.Chtimes(dir+"/experiment.yaml", time.Time{}, time.Unix(0, 0)))
	again, err := Pack(dir, dir+"/out", dir+"/tasks/.mcp.json")
	Must(t, err)
	Equal(t, "the digest after a touch", again.Digest, archive.Digest)
}

func TestAFileWithACredentialIsNotPacked(t *testing.T) {
	t.Setenv("NOTES_TOKEN", "dummy-token-1234")
	_, err := Pack(Folder(t, map[string]string{"server/config.js": "// settings\nconst token = 'dummy-token-1234'"}))
	Fails(t, err, "server/config.js:2", "NOTES_TOKEN")
	Lacks(t, err.Error(), "dummy-token-1234")
}

func TestNothingFromTheStoreIsWrittenOutsideItsFolder(t *testing.T) {
	s := open(t)
	zipOf := func(add func(*zip.Writer)) []byte {
		var data bytes.Buffer
		archive := zip.NewWriter(&data)
		add(archive)
		Must(t, archive.Close())
		return data.Bytes()
	}

	outside := t.TempDir()
	throughLink := zipOf(func(archive *zip.Writer) {
		Must(t, addFile(archive, "way", link, []byte(outside)))
		Must(t, addFile(archive, "way/file", plainFile, nil))
	})
	Fails(t, unpack(throughLink, t.TempDir()), "way/file")

	Must(t, s.put(t.Context(), "up.zip", zipOf(func(archive *zip.Writer) { Must(t, addFile(archive, "../file", plainFile, nil)) }), replace))
	_, err := s.Files(t.Context(), &Result{Files: "up.zip"})
	Fails(t, err, "damaged")

	_, err = s.Experiment(t.Context(), &Request{Experiment: "../other", Digest: "d"})
	Fails(t, err, "damaged")

	plan := &Plan{
		Plan:      run.Plan{Schedule: new(schedule.Schedule), Budget: new(schedule.Budget)},
		Manifests: map[string]*record.Manifest{"..": {}},
	}
	Must(t, s.PutPlan(t.Context(), Start{Run: "r"}, plan))
	_, err = s.Plan(t.Context(), Start{Run: "r"})
	Fails(t, err, "damaged")
}

func TestANewerFormatIsRefused(t *testing.T) {
	s := open(t)
	WriteFiles(t, s.Dir, map[string]string{"runs/r/1/plan.json": `{"format": 2, "content": []}`})
	_, err := s.Plan(t.Context(), Start{Run: "r", Number: 1})
	Fails(t, err, "format 2", "upgrade toolfit")
}
