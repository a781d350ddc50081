package task

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/textfile"
)

// This file is what a task in YAML sees of the work folder.

func (f *FileSource) validate(known values) error {
	switch {
	case f.Path == "":
		return errors.New("name the file, like: {path: answer.txt}")
	case f.Missing && f.testsText():
		return errors.New("a file that is missing has no text to test; remove one of the two")
	}
	_, err := known.path(f.Path)
	return err
}

func (f *FileSource) look(_ context.Context, s *Session) (sight, error) {
	name, err := s.values.path(f.Path)
	if err != nil {
		return sight{}, err
	}

	seen := sight{title: "the file " + name}
	_, statErr := s.work.Lstat(name)
	info, _ := s.work.Stat(name)
	switch {
	case f.Missing && statErr == nil:
		seen.flaw = "is there"
	case f.Missing:
	case info != nil && info.IsDir():
		files := s.fingerprints(name)
		seen.title = "the folder " + name
		seen.Text = strings.Join(slices.Sorted(maps.Keys(files)), "\n")
		seen.Structured = fingerprint.Of(files)
	default:
		data, found, err := s.readFile(name)
		if !found {
			seen.flaw = "is missing"
			return seen, err
		}
		seen.Text = decodeText(data)
		if f.JQ == "" {
			seen.Structured = fingerprint.Of(data)
		}
	}
	return seen, nil
}

func decodeText(data []byte) string {
	text, _ := io.ReadAll(textfile.Decode(bytes.NewReader(data))) // memory cannot fail to be read
	return string(text)
}

// byProducts are folders that tools fill as they are used. What is in them is not the agent's work, and may tell its arm.
var byProducts = []string{".relay", ".git", "node_modules", "__pycache__", ".venv"}

// fingerprints returns that of each file under a folder, by its path in the work folder.
func (s *Session) fingerprints(dir string) map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(s.work.FS(), dir, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir() && name != dir && slices.Contains(byProducts, path.Base(name)):
			return fs.SkipDir
		case !entry.IsDir():
			data, _, _ := s.readFile(name)
			files[name] = fingerprint.Of(data)
		}
		return nil
	})
	return files
}

// A Question is what a judge is asked. It holds nothing of the arm or of the agent's calls.
type Question struct {
	Model      string // "" for the experiment's judge
	Statements []string
	Prompt     string
	Answer     string
	Files      []Exhibit
}

// An Exhibit is a file that a judge sees.
type Exhibit struct{ Name, Text string }

func (j *Judgment) validate(known values) error {
	if len(j.That) == 0 || slices.Contains(j.That, "") {
		return errors.New("say what the judge must find true, like: {that: The answer names the cause.}")
	}
	for _, name := range j.Files {
		if _, err := known.path(name); err != nil {
			return err
		}
	}
	_, err := known.fillAll(j.That, asItIs)
	return err
}

func (j *Judgment) question(s *Session, answer string) Question {
	q := Question{Model: j.Model, Prompt: s.Prompt, Answer: answer}
	q.Statements, _ = s.values.fillAll(j.That, asItIs) // the placeholders have been validated

	for _, name := range j.names(s) {
		data, found, _ := s.readFile(name)
		text := decodeText(data)
		switch {
		case !found:
			text = "(there is no such file)"
		case strings.Contains(text, "\x00"):
			text = fmt.Sprintf("(a file of %d bytes that is not text)", len(data))
		}
		q.Files = append(q.Files, Exhibit{Name: name, Text: text})
	}
	return q
}

// names returns the files that the judgment names, or else those that are new or changed since the setup.
func (j *Judgment) names(s *Session) (names []string) {
	if j.Files != nil {
		for _, written := range j.Files {
			name, _ := s.values.path(written)
			names = append(names, name)
		}
		return names
	}

	now := s.fingerprints(".")
	maps.DeleteFunc(now, func(name, digest string) bool { return s.files[name] == digest })
	return slices.Sorted(maps.Keys(now))
}
