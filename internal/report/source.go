package report

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"toolfit/internal/harness"
	"toolfit/internal/support/usererror"
)

// maxShards bounds the search for missing shards, whatever count a manifest claims.
const maxShards = 1000

// A Source is the trials that a report is about.
type Source struct {
	Experiment string
	Manifest   *harness.Manifest // nil for trials from a CSV file
	Trials     []*harness.Trial
	Scripted   bool
	Notes      []Caveat // of the files that were read

	firstPath string          // the one that the rest are held against
	shards    map[string]bool // as I/N
}

// Load reads run folders, or trials CSV files, as one run. A folder that holds
// runs, as a download of shards does, stands for them.
func Load(paths ...string) (*Source, error) {
	s := &Source{shards: map[string]bool{}}
	if err := s.addAll(expandFolders(paths)); err != nil {
		return nil, err
	}

	if s.Manifest != nil {
		s.dropCopies()
		slices.SortStableFunc(s.Trials, harness.Order)
		if missing := s.missingShards(); len(missing) > 0 {
			s.Notes = append(s.Notes, Caveat{Kind: CaveatMissingShards, Names: missing})
		}
	}

	scripted := count(s.Trials, func(t *harness.Trial) bool { return t.Scripted })
	if scripted > 0 && scripted < len(s.Trials) {
		return nil, usererror.At(s.firstPath, 0,
			"scripted trials and a model's cannot be reported together; report them apart")
	}
	if scripted > 0 {
		s.Scripted = true
	}
	return s, nil
}

// unpriced reports whether the trials used tokens, and none that did has a cost.
func (s *Source) unpriced() bool {
	used := where(s.Trials, func(t *harness.Trial) bool { return t.Usage.Total() > 0 })
	if len(used) == 0 {
		return s.Manifest != nil && s.Manifest.Price == nil
	}
	return !slices.ContainsFunc(used, func(t *harness.Trial) bool { return t.Cost != nil })
}

// local reports whether the model ran on the user's own server. A trial's time then depends on the trial before it.
func (s *Source) local() bool {
	if s.Manifest == nil || s.Manifest.Server == nil {
		return false
	}
	return s.Manifest.Server.Local || s.Manifest.Price == nil
}

// expandFolders replaces a manifest with its folder, and a folder of runs with those runs.
func expandFolders(paths []string) []string {
	var all []string
	for _, path := range paths {
		if filepath.Base(path) == harness.ManifestFile {
			path = filepath.Dir(path)
		}

		_, err := os.Stat(filepath.Join(path, harness.ManifestFile))
		isRun := err == nil
		innerManifests, _ := fs.Glob(os.DirFS(path), "*/"+harness.ManifestFile)
		if isRun || len(innerManifests) == 0 {
			all = append(all, path)
			continue
		}

		for _, manifest := range innerManifests {
			all = append(all, filepath.Join(path, filepath.Dir(manifest)))
		}
	}
	return all
}

// addAll reads each folder or file once, however often it is named.
func (s *Source) addAll(paths []string) error {
	var seen []os.FileInfo
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return usererror.Unreadable(path, err)
		}
		if slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
			continue
		}
		if len(seen) == 0 {
			s.firstPath = path
		}
		seen = append(seen, info)

		switch {
		case info.IsDir() != seen[0].IsDir():
			err = usererror.At(path, 0, "a run's folder and a CSV file cannot be merged, "+
				"since nothing shows that they are alike; use toolfit compare")
		case info.IsDir():
			err = s.addRun(path)
		default:
			err = s.addCSV(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Source) addRun(dir string) error {
	m, err := harness.ReadManifest(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return usererror.At(dir, 0, "there is no %s here; name a run's folder or a trials CSV", harness.ManifestFile)
	}
	if err != nil {
		return err
	}
	trials, err := harness.ReadTrials(dir)
	if err != nil {
		return err
	}

	s.Trials = append(s.Trials, trials...)
	s.shards[m.Shard] = true
	if s.Manifest == nil {
		s.Manifest = m
		s.Experiment = m.Experiment
		s.Scripted = m.Scripted
		return nil
	}

	// Another seed only adds trials.
	differences := where(harness.Differences(s.Manifest, m), func(d harness.Difference) bool {
		return d.Kind != harness.DiffSeed
	})
	if len(differences) > 0 {
		return usererror.At(dir, 0,
			"this run cannot be merged with %s, since these differ:\n  %s\nTo see what that did, use toolfit compare.",
			s.firstPath, strings.Join(texts(differences), "\n  "))
	}
	s.Manifest.Absorb(m)
	s.Manifest.Planned += m.Planned
	return nil
}

// dropCopies counts a trial once that two folders hold copies of.
func (s *Source) dropCopies() {
	type identity struct {
		key     harness.Key
		started time.Time
	}

	var distinct []*harness.Trial
	seen := map[identity]bool{}
	for _, t := range s.Trials {
		id := identity{key: t.Key, started: t.Started.UTC()}
		if seen[id] {
			s.Manifest.Planned--
			continue
		}
		seen[id] = true
		distinct = append(distinct, t)
	}
	s.Trials = distinct
}

func (s *Source) missingShards() []string {
	var missing []string
	for shard := range s.shards {
		var index, total int
		_, _ = fmt.Sscanf(shard, "%d/%d", &index, &total) // a whole run has no shard, and leaves total at 0

		for i := 1; i <= min(total, maxShards); i++ {
			name := fmt.Sprintf("%d/%d", i, total)
			if !s.shards[name] && !slices.Contains(missing, name) {
				missing = append(missing, name)
			}
		}
	}
	return missing
}
