// Packager turns the binaries of one system into npm packages and a Python wheel. It is the second half of scripts/release:
//
//	packager VERSION OS/ARCH BINARIES DIST
//
// It also writes the notices of all that is linked into the folder BINARIES. The packages name no
// licence of their own, and are marked so that their registries refuse them.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	name        = "toolfit"
	description = "Measure which surface of a tool fits an agent, and install many objects by a reviewed plan"
	noticesFile = "THIRD-PARTY-NOTICES.txt"
)

// packaged are the programs in each package. The archives may have more.
var packaged = []string{"toolfit", "packctl"}

// A system has the names that npm and Python give to one of Go's.
type system struct {
	npmOS, npmCPU string
	wheelTags     []string
}

// The binaries are static, so any Linux will do. Go needs macOS 12.
var systems = map[string]system{
	"linux/amd64":   {"linux", "x64", []string{"manylinux_2_17_x86_64", "musllinux_1_1_x86_64"}},
	"linux/arm64":   {"linux", "arm64", []string{"manylinux_2_17_aarch64", "musllinux_1_1_aarch64"}},
	"darwin/amd64":  {"darwin", "x64", []string{"macosx_12_0_x86_64"}},
	"darwin/arm64":  {"darwin", "arm64", []string{"macosx_12_0_arm64"}},
	"windows/amd64": {"win32", "x64", []string{"win_amd64"}},
	"windows/arm64": {"win32", "arm64", []string{"win_arm64"}},
}

// A file is one in a package.
type file struct {
	path string
	mode fs.FileMode
	data []byte
}

const (
	plain    = fs.FileMode(0o644)
	runnable = fs.FileMode(0o755)
)

// A release is all that goes into the packages of one system.
type release struct {
	version  string
	system   system
	programs []file
	notices  []byte
}

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "packager:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 4 {
		return errors.New("give VERSION OS/ARCH BINARIES DIST")
	}
	binaries, dist := args[2], args[3]
	r, err := readRelease(args[0], args[1], binaries)
	if err != nil {
		return err
	}

	packages, err := r.packages()
	if err != nil {
		return err
	}
	for _, p := range packages {
		if err := os.WriteFile(filepath.Join(dist, p.path), p.data, plain); err != nil {
			return err
		}
	}

	all, _ := filepath.Glob(filepath.Join(binaries, "*"))
	notices, err := noticesOf(all)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(binaries, noticesFile), notices, plain)
}

// releaseVersion matches those that both npm and Python can spell.
var releaseVersion = regexp.MustCompile(`^\d+\.\d+\.\d+(-(alpha|beta|rc)\.\d+)?$`)

func readRelease(version, target, binaries string) (*release, error) {
	if !releaseVersion.MatchString(version) {
		return nil, fmt.Errorf("npm and Python have no version %q in common; write it like 1.2.0 or 1.2.0-rc.1", version)
	}
	system, isKnown := systems[target]
	if !isKnown {
		return nil, fmt.Errorf("there are no packages for %s", target)
	}

	r := &release{version: version, system: system}
	var paths []string
	for _, program := range packaged {
		if strings.HasPrefix(target, "windows/") {
			program += ".exe"
		}
		path := filepath.Join(binaries, program)
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		r.programs = append(r.programs, file{program, runnable, data})
		paths = append(paths, path)
	}

	var err error
	r.notices, err = noticesOf(paths)
	return r, err
}

func (r *release) packages() (all []file, err error) {
	for _, build := range []func() (file, error){r.npmLauncher, r.npmBinaries, r.wheel} {
		built, err := build()
		if err != nil {
			return nil, err
		}
		all = append(all, built)
	}
	return all, nil
}
