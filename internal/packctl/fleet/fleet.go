// Package fleet runs packctl's jobs on several targets: one status, one plan, and a deploy in waves.
package fleet

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"toolfit/internal/packctl"
	"toolfit/internal/packctl/target"
	"toolfit/internal/support/usererror"
)

// A Member is one target.
type Member struct {
	Name string
	File string
	Err  error // why its file cannot be used; the other targets go on without it
}

// A Fleet is a job for each of its members.
type Fleet struct {
	Job     packctl.Job // but for its target
	Members []Member    // by name
}

// IsSeveral reports whether the paths stand for a fleet. A folder does, however few files it has.
func IsSeveral(paths []string) bool {
	return len(slices.Compact(slices.Clone(paths))) > 1 || slices.ContainsFunc(paths, isFolder)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Load reads target files, and all of those below folders.
func Load(paths []string) (members []Member, err error) {
	files, err := filesIn(paths)
	if err != nil {
		return nil, err
	}

	named := map[string]string{}
	for _, file := range files {
		m := Member{Name: strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), File: file}
		t, err := target.Load(file)
		m.Err = err
		if err == nil {
			m.Name = t.Name
		}

		if other := named[m.Name]; other != "" {
			return nil, usererror.Errorf("%s and %s are both called %s; give one a name of its own", other, file, m.Name)
		}
		named[m.Name] = file
		members = append(members, m)
	}

	slices.SortFunc(members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	return members, nil
}

func filesIn(paths []string) (files []string, err error) {
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return nil, usererror.Unreadable(path, err)
		}
		if !isFolder(path) {
			files = append(files, filepath.Clean(path))
			continue
		}

		found, err := filesBelow(path)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, usererror.Errorf("%s has no target file; the name of one ends in .yaml, .yml or .json", path)
		}
		files = append(files, found...)
	}

	slices.Sort(files)
	return slices.Compact(files), nil
}

// IsTargetFile reports whether a name ends as that of a target file does.
func IsTargetFile(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
}

// filesBelow passes over all that is hidden.
func filesBelow(dir string) (files []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, usererror.Unreadable(dir, err)
	}

	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir():
			below, err := filesBelow(path)
			if err != nil {
				return nil, err
			}
			files = append(files, below...)
		case IsTargetFile(path):
			files = append(files, path)
		}
	}
	return files, nil
}

// readsAtOnce is how many targets are read at a time. It bounds the memory, since each is held whole.
const readsAtOnce = 32

// each calls read for every member, with its index and its job.
func (f Fleet) each(read func(i int, m Member, job packctl.Job)) {
	var group errgroup.Group
	group.SetLimit(readsAtOnce)
	for i, m := range f.Members {
		group.Go(func() error {
			read(i, m, f.jobFor(m))
			return nil
		})
	}
	_ = group.Wait()
}

// New returns a fleet whose jobs share what they load.
func New(job packctl.Job, members []Member) Fleet {
	job.Packs = &packctl.Packs{}
	job.Progress = nil
	return Fleet{Job: job, Members: members}
}

func (f Fleet) jobFor(m Member) packctl.Job {
	job := f.Job
	job.Target = m.File
	return job
}

// Names returns those of the members.
func (f Fleet) Names() (names []string) {
	for _, m := range f.Members {
		names = append(names, m.Name)
	}
	return names
}
