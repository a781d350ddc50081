package store

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"toolfit/internal/harness"
	"toolfit/internal/harness/record"
	"toolfit/internal/support/plainjson"
)

// Readers is how many objects are read at once.
const Readers = 16

// An Attempt is one try at a trial.
type Attempt struct {
	Start Start
	Key   record.Key
	// Ticket numbers the times that a start has handed out any trial, and Number the tries of that time.
	Ticket, Number int
}

func (a Attempt) file(folder, extension string) string {
	return a.Start.file(fmt.Sprintf("%s/%s/%d-%d%s", folder, trialName(a.Key), a.Ticket, a.Number, extension))
}

// A Result is a finished trial.
type Result struct {
	Record  *record.Trial   `json:"record"`
	Lasting harness.Lasting `json:"lasting,omitempty"`
	// Files names the archive of its folder.
	Files string `json:"files"`
}

func trialName(k record.Key) string {
	parts := []string{k.Agent, k.Model, k.Task, k.Arm, strconv.Itoa(k.Number)}
	for i := range parts {
		parts[i] = url.PathEscape(parts[i])
	}
	return strings.Join(parts, "/")
}

// keyOf undoes trialName.
func keyOf(name string) (key record.Key, ok bool) {
	parts := strings.Split(name, "/")
	texts := []*string{&key.Agent, &key.Model, &key.Task, &key.Arm}
	if len(parts) != len(texts)+1 {
		return key, false
	}

	// What does not parse is found when the name is written again.
	for i, text := range texts {
		*text, _ = url.PathUnescape(parts[i])
	}
	key.Number, _ = strconv.Atoi(parts[len(texts)])
	return key, trialName(key) == name && isPlain(key)
}

// isPlain reports whether a trial's folder would lie where it belongs.
func isPlain(k record.Key) bool {
	notNames := []string{"", ".", ".."}
	return !slices.Contains(notNames, k.Task) && !slices.Contains(notNames, k.Arm)
}

func resultName(start Start, key record.Key) string {
	return start.file("results/" + trialName(key) + ".json")
}

// PutResult stores a finished attempt, unless another has come first. It returns the one that counts.
func (s *Store) PutResult(ctx context.Context, a Attempt, finished harness.Result) (*Result, error) {
	result := &Result{Record: finished.Record, Lasting: finished.Lasting, Files: a.file("files", ".zip")}

	files := map[string][]byte{record.RecordFile: plainjson.Indented(finished.Record)}
	maps.Copy(files, finished.Files)
	var archive bytes.Buffer
	packer := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := addFile(packer, name, plainFile, files[name]); err != nil {
			return nil, err
		}
	}
	if err := packer.Close(); err != nil {
		return nil, err
	}
	if err := s.put(ctx, result.Files, archive.Bytes(), replace); err != nil {
		return nil, err
	}

	err := write(ctx, s, resultName(a.Start, a.Key), result, create)
	if errors.Is(err, fs.ErrExist) {
		return s.Result(ctx, a.Start, a.Key)
	}
	return result, err
}

// Result returns a trial's, from one start.
func (s *Store) Result(ctx context.Context, start Start, key record.Key) (*Result, error) {
	name := resultName(start, key)
	result, err := read[Result](ctx, s, name)
	if err == nil && (result.Record == nil || result.Record.Key != key || !isPlain(key)) {
		return nil, damaged(name, nil)
	}
	return result, err
}

// Files returns those of a trial's folder besides its record, by name.
func (s *Store) Files(ctx context.Context, result *Result) (map[string][]byte, error) {
	data, err := s.get(ctx, result.Files)
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, damaged(result.Files, err)
	}

	files := map[string][]byte{}
	for _, file := range archive.File {
		if filepath.Base(file.Name) != file.Name {
			return nil, damaged(result.Files, nil)
		}
		if files[file.Name], err = fs.ReadFile(archive, file.Name); err != nil {
			return nil, damaged(result.Files, err)
		}
	}
	delete(files, record.RecordFile)
	return files, nil
}

// Finished lists the trials of a start that have a result.
func (s *Store) Finished(ctx context.Context, start Start) (keys []record.Key, err error) {
	folder := start.file("results/")
	names, err := s.list(ctx, folder, "")
	for _, name := range names {
		name, isWhole := strings.CutSuffix(strings.TrimPrefix(name, folder), ".json")
		if key, ok := keyOf(name); ok && isWhole {
			keys = append(keys, key)
		}
	}
	return keys, err
}

// PutSpend stores all the ledger's lines that an attempt has so far.
func (s *Store) PutSpend(ctx context.Context, a Attempt, lines []byte) error {
	return s.put(ctx, a.file("spend", ".jsonl"), lines, replace)
}

// Spend returns an attempt's lines of the ledger. One that has paid for nothing has none.
func (s *Store) Spend(ctx context.Context, a Attempt) ([]byte, error) {
	lines, err := s.get(ctx, a.file("spend", ".jsonl"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return lines, err
}

// AllSpend returns the lines of every attempt of a start, each attempt's together.
func (s *Store) AllSpend(ctx context.Context, start Start) ([]byte, error) {
	names, err := s.list(ctx, start.file("spend/"), "")
	if err != nil {
		return nil, err
	}

	parts := make([][]byte, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(Readers)
	for i, name := range names {
		if !strings.HasSuffix(name, ".jsonl") { // it is being written
			continue
		}
		group.Go(func() (err error) {
			parts[i], err = s.get(ctx, name)
			return err
		})
	}
	err = group.Wait()
	return bytes.Join(parts, nil), err
}
