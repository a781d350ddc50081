package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/usererror"
)

// A source is where a model's weights come from. One of repository and folder is set.
type source struct {
	repository string // on the Hugging Face Hub
	folder     string
	name       string // what the model is served as
	identity   string // changes when the weights must be converted again
}

var (
	repositoryName = regexp.MustCompile(`^\w[\w.-]*/\w[\w.-]*$`)
	notInName      = regexp.MustCompile(`[^a-z0-9_.-]+`)
)

func parseSource(text string) (source, error) {
	if info, err := os.Stat(text); err == nil && info.IsDir() {
		return folderSource(text)
	}
	if !repositoryName.MatchString(text) {
		return source{}, usererror.Errorf("--model %q is neither a folder nor a name on the Hugging Face Hub, like %s", text, defaultSource)
	}

	s := source{repository: text, name: servedName(text), identity: fingerprint.Of(text)}
	if text == defaultSource {
		s.name = defaultName
	}
	return s, nil
}

func folderSource(path string) (source, error) {
	folder, err := filepath.Abs(path)
	if err != nil {
		return source{}, err
	}
	entries, err := os.ReadDir(folder)
	if err != nil {
		return source{}, usererror.Unreadable(path, err)
	}

	// Sizes and times stand in for gigabytes of content.
	stamps := []string{folder}
	hasWeights := false
	for _, entry := range entries {
		info, err := os.Stat(filepath.Join(folder, entry.Name()))
		if err != nil {
			return source{}, usererror.Unreadable(path, err)
		}
		stamps = append(stamps, fmt.Sprint(entry.Name(), info.Size(), info.ModTime().UnixNano()))
		hasWeights = hasWeights || isWeights(entry.Name())
	}
	if !hasWeights {
		return source{}, usererror.At(path, 0, "there is no .safetensors file here; name a model's folder")
	}
	return source{folder: folder, name: servedName(folder), identity: fingerprint.Of(stamps)}, nil
}

func isWeights(file string) bool { return strings.HasSuffix(file, ".safetensors") }

// servedName is the last part of a path, in the characters that Ollama allows.
func servedName(path string) string {
	name := notInName.ReplaceAllString(strings.ToLower(filepath.Base(path)), "-")
	return strings.Trim(name, ".-")
}
