package main

import (
	"bytes"
	"debug/buildinfo"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// priceCatalogue is the licence of the only data of others that we embed, from the top of the checkout.
const priceCatalogue = "internal/model/price/catalogue.LICENSE"

// noticeName matches the files whose text must go along with a module.
var noticeName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)([.-](md|txt|mit|apache|bsd)[\w.-]*)?$`)

// noticesOf returns the licences and notices of all that some binaries hold.
func noticesOf(binaries []string) ([]byte, error) {
	modules := map[string]bool{}
	for _, path := range binaries {
		info, err := buildinfo.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for _, module := range info.Deps {
			modules[module.Path] = true
		}
	}
	list := []string{"list", "-m", "-f", "{{.Path}} {{.Version}}\t{{.Dir}}"}
	listed, err := goPrints(slices.Concat(list, slices.Sorted(maps.Keys(modules)))...)
	if err != nil {
		return nil, err
	}
	root, err := goPrints("env", "GOROOT")
	if err != nil {
		return nil, err
	}

	notices := bytes.NewBufferString("These programs hold the following works of others.\n")
	if err := addGo(notices, root); err != nil {
		return nil, err
	}
	if err := addNotice(notices, "genai-prices", priceCatalogue); err != nil {
		return nil, err
	}
	for line := range strings.Lines(listed) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if err := addModule(notices, module, dir); err != nil {
			return nil, err
		}
	}
	return notices.Bytes(), nil
}

func goPrints(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Stderr = os.Stderr
	printed, err := cmd.Output()
	return strings.TrimSpace(string(printed)), err
}

// addGo adds the licence of the standard library. Debian and Homebrew move Go's own copy, and its vendored modules have the same text.
func addGo(notices *bytes.Buffer, root string) error {
	return addNotice(notices, "The Go standard library", filepath.Join(root, "src/vendor/golang.org/x/net/LICENSE"))
}

// addModule also takes the notices below a module's top, which belong to code that it has from others.
func addModule(notices *bytes.Buffer, module, dir string) error {
	before := notices.Len()
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == "testdata":
			return fs.SkipDir
		case entry.IsDir() || !noticeName.MatchString(entry.Name()):
			return nil
		}
		return addNotice(notices, module+", "+path, filepath.Join(dir, path))
	})

	if err == nil && notices.Len() == before {
		fmt.Fprintf(notices, "\n\n%s has no licence file.\n", module)
		fmt.Fprintf(os.Stderr, "packager: %s has no licence file; find its terms before you pass these binaries on\n", module)
	}
	return err
}

func addNotice(notices *bytes.Buffer, work, path string) error {
	text, err := os.ReadFile(path)
	fmt.Fprintf(notices, "\n\n%s\n%s\n\n%s\n", work, strings.Repeat("=", len(work)), bytes.TrimSpace(text))
	return err
}
