package platform

import (
	"path/filepath"
	"strings"
	"sync"

	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
	"toolfit/platforms"
)

// IsPath tells a file's name from a built-in platform's.
func IsPath(name string) bool { return strings.ContainsAny(name, `./\`) }

// Source returns the text of a built-in platform, or of a file relative to dir.
func Source(name, dir string) (file, text string, err error) {
	if !IsPath(name) {
		return builtIn(name)
	}

	file = name
	if !filepath.IsAbs(name) {
		file = filepath.Join(dir, name)
	}
	text, err = textfile.Read(file, textfile.SourceLimit)
	return file, text, err
}

func builtIn(name string) (file, text string, err error) {
	file = strings.ToLower(name) + ".yaml"
	data, err := platforms.Files.ReadFile(file)
	if err != nil {
		hint := suggest.Clause(name, platforms.Names)
		return "", "", usererror.Errorf("no built-in platform %q (%s); a file's name ends in .yaml", name, hint)
	}
	return file, string(data), nil
}

// A File is a platform file's name and text.
type File struct{ Name, Text string }

// loaded has the built-in platforms by name, once they have been read.
var loaded sync.Map

// Load reads and checks the platform that Source finds. It must not be changed, since a built-in one is shared.
func Load(name, dir string) (*Platform, error) {
	if p, ok := loaded.Load(name); ok {
		return p.(*Platform), nil
	}

	p, err := load(name, dir)
	if err == nil && !IsPath(name) {
		loaded.Store(name, p)
	}
	return p, err
}

func load(name, dir string) (*Platform, error) {
	file, text, err := Source(name, dir)
	if err != nil {
		return nil, err
	}
	return Parse(file, text)
}

// Parse reads and checks a platform file's text, with the files that it extends.
func Parse(file, text string) (*Platform, error) {
	p, docs, err := parseChain(File{Name: file, Text: text}, 0)
	if err != nil {
		return nil, err
	}

	c := &checker{Platform: p, docs: docs}
	c.checkPlatform()

	// JSON sorts the kinds by name, so their order in the file is added.
	var order []string
	for _, k := range p.Order {
		order = append(order, k.Name)
	}
	p.Fingerprint = fingerprint.Of([]any{p, order})
	return p, c.err
}
