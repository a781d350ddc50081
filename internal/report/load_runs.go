package report

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"toolfit/internal/harness"
	"toolfit/internal/support/usererror"
)

// maxShards bounds the search for missing shards, whatever count a manifest claims.
const maxShards = 1000

// A part is what one folder or baseline holds of one driver.
type part struct {
	path     string
	manifest *harness.Manifest
	trials   []*harness.Trial
}

func readRun(reader *harness.Reader, run string) (parts []*part, err error) {
	for _, dir := range harness.DriverDirs(run) {
		m, err := reader.Manifest(dir)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, usererror.At(dir, 0, "there is no %s here; name a run's folder or a trials CSV", harness.ManifestFile)
		}
		if err != nil {
			return nil, err
		}

		trials, err := reader.Trials(dir)
		if err != nil {
			return nil, err
		}
		parts = append(parts, &part{path: run, manifest: m, trials: trials})
	}
	return parts, nil
}

func joinParts(parts []*part) (sources []*Source, err error) {
	for _, own := range groupBy(parts, func(p *part) harness.Driver { return p.manifest.Driver() }) {
		s, err := mergeParts(own)
		if err != nil {
			return nil, err
		}

		for _, earlier := range sources {
			if err := checkAlike(earlier.firstPath, s.firstPath, harness.ExperimentDifferences(earlier.Manifest, s.Manifest)); err != nil {
				return nil, err
			}
		}
		sources = append(sources, s)
	}
	return sources, nil
}

// checkAlike refuses all differences but the seed, which only adds trials.
func checkAlike(firstPath, path string, differences []harness.Difference) error {
	differences = where(differences, func(d harness.Difference) bool { return d.Kind != harness.DiffSeed })
	if len(differences) == 0 {
		return nil
	}
	return usererror.At(path, 0,
		"this run cannot be merged with %s, since these differ:\n  %s\nTo see what that did, use toolfit compare.",
		firstPath, strings.Join(texts(differences), "\n  "))
}

// mergeParts makes one source of a driver's parts. The first one's manifest comes to stand for all.
func mergeParts(parts []*part) (*Source, error) {
	missing := missingTrialsOf(parts)

	m := parts[0].manifest
	s := &Source{Experiment: m.Experiment, Driver: m.Driver(), Manifest: m, Scripted: m.Scripted, firstPath: parts[0].path, seeded: true}
	for _, p := range parts {
		if err := checkAlike(s.firstPath, p.path, harness.Differences(m, p.manifest)); err != nil {
			return nil, err
		}
		m.Absorb(p.manifest)
		s.Rule = s.Rule.Over(p.manifest.Rule)
		s.Trials = append(s.Trials, p.trials...)
	}

	countOnce(s, drawOf)
	slices.SortStableFunc(s.Trials, harness.Order)
	m.Planned = len(s.Trials) + missing
	if shards := missingShards(parts); len(shards) > 0 {
		s.note(Caveat{Kind: CaveatMissingShards, Names: shards})
	}
	return s, nil
}

// A draw is the same for a trial, its copy and its rerun.
type draw struct {
	key  harness.Key
	seed uint64
}

func drawOf(t *harness.Trial) draw { return draw{key: t.Key, seed: t.Seed} }

// missingTrialsOf counts those that were planned and that no part has. A part and its rerun planned the same ones.
func missingTrialsOf(parts []*part) (missing int) {
	for _, reruns := range groupBy(parts, (*part).scope) {
		planned := 0
		have := map[draw]bool{}
		for _, p := range reruns {
			planned = max(planned, p.manifest.Planned)
			for _, t := range p.trials {
				have[drawOf(t)] = true
			}
		}
		missing += max(0, planned-len(have))
	}
	return missing
}

// scope is the same for parts that set out to run the same cells with the same seed.
func (p *part) scope() string {
	var names []string
	for _, arm := range p.manifest.Arms {
		names = append(names, "arm "+arm.Name)
	}
	for _, task := range p.manifest.Tasks {
		names = append(names, "task "+task.Name)
	}

	slices.Sort(names)
	return fmt.Sprintf("%d %s %q", p.manifest.Seed, p.manifest.Shard, names)
}

// missingShards returns them as I/N. Each seed needs all of its own.
func missingShards(parts []*part) (missing []string) {
	for _, ofSeed := range groupBy(parts, func(p *part) uint64 { return p.manifest.Seed }) {
		have := map[string]bool{}
		for _, p := range ofSeed {
			have[p.manifest.Shard] = true
		}

		for _, p := range ofSeed {
			var index, total int
			_, _ = fmt.Sscanf(p.manifest.Shard, "%d/%d", &index, &total) // a whole run has no shard, and leaves total at 0

			for i := 1; i <= min(total, maxShards); i++ {
				if name := fmt.Sprintf("%d/%d", i, total); !have[name] {
					have[name] = true
					missing = appendOnce(missing, name)
				}
			}
		}
	}
	return missing
}
