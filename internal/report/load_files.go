package report

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/harness"
	"toolfit/internal/support/csvfile"
)

// A trialsFile is a CSV file that has been read.
type trialsFile struct {
	path  string
	sheet *csvfile.Sheet
	rows  []*trialsRow
}

// A trialsRow is a trial, with what its row says of the run.
type trialsRow struct {
	*harness.Trial
	file         *trialsFile
	experiment   string
	untilDecided bool
}

func (f *trialsFile) name() string {
	return strings.TrimSuffix(filepath.Base(f.path), filepath.Ext(f.path))
}

func (f *trialsFile) namesNoModel() bool { return !f.sheet.Has("model") }

// result is the same for a row and its copy.
func (r *trialsRow) result() string { return strings.Join(csvRow("", false, r.Trial), "\n") }

// joinFiles sorts the rows of all files by their driver.
func joinFiles(files []*trialsFile) (sources []*Source) {
	var rows []*trialsRow
	for _, file := range files {
		rows = append(rows, file.rows...)
	}
	qualifySharedTasks(rows)

	apart := disagreeOnSeeds(where(rows, func(r *trialsRow) bool { return r.file.namesNoModel() }))
	if apart {
		nameByFile(where(files, (*trialsFile).namesNoModel))
	}

	for _, own := range groupBy(rows, (*trialsRow).Driver) {
		s := mergeRows(own)
		if apart {
			s.note(Caveat{Kind: CaveatNamedByFile})
		}
		sources = append(sources, s)
	}
	return sources
}

// qualifySharedTasks puts the experiment before the name of a task that several experiments have.
func qualifySharedTasks(rows []*trialsRow) {
	rows = where(rows, func(r *trialsRow) bool { return r.file.sheet.Has("experiment") })
	for _, ofTask := range groupBy(rows, func(r *trialsRow) string { return r.Task }) {
		if !slices.ContainsFunc(ofTask, func(r *trialsRow) bool { return r.experiment != ofTask[0].experiment }) {
			continue
		}
		for _, r := range ofTask {
			if r.experiment != "" {
				r.Task = r.experiment + "/" + r.Task
			}
		}
	}
}

// disagreeOnSeeds reports whether two files have different results for one draw.
// Nothing then shows whether one is a rerun or another model's, and to keep them apart is right for both.
func disagreeOnSeeds(rows []*trialsRow) bool {
	rows = where(rows, func(r *trialsRow) bool { return r.file.sheet.Has("seed") && isScored(r.Trial) })
	for _, same := range groupBy(rows, func(r *trialsRow) draw { return drawOf(r.Trial) }) {
		if slices.ContainsFunc(same[1:], func(r *trialsRow) bool { return r.result() != same[0].result() }) {
			return true
		}
	}
	return false
}

// nameByFile takes the files' names for their models', or their paths where two have one name.
func nameByFile(files []*trialsFile) {
	namesDiffer := len(groupBy(files, (*trialsFile).name)) == len(files)
	for _, file := range files {
		for _, r := range file.rows {
			r.Model = file.path
			if namesDiffer {
				r.Model = file.name()
			}
		}
	}
}

// mergeRows makes a source of one driver's rows.
func mergeRows(rows []*trialsRow) *Source {
	s := &Source{Driver: rows[0].Driver(), firstPath: rows[0].file.path, seeded: rows[0].file.sheet.Has("seed")}

	var experiments nameOrder
	rowOf := map[*harness.Trial]*trialsRow{}
	for _, r := range rows {
		s.Trials = append(s.Trials, r.Trial)
		s.Rule.UntilDecided = s.Rule.UntilDecided || r.untilDecided
		rowOf[r.Trial] = r
		if r.experiment != "" {
			experiments.add(r.experiment)
		}
	}
	s.Experiment = cmp.Or(firstFew(experiments.names), rows[0].file.name())

	// Without a seed, trials of one number may be of two batches. Only the same result then shows a copy.
	type identity struct {
		draw   draw
		result string
	}
	if rows[0].file != rows[len(rows)-1].file {
		countOnce(s, func(t *harness.Trial) identity {
			if rowOf[t].file.sheet.Has("seed") {
				return identity{draw: drawOf(t)}
			}
			return identity{result: rowOf[t].result()}
		})
	}

	var files []*trialsFile
	for i, t := range s.Trials {
		file := rowOf[t].file
		files = appendOnce(files, file)
		if !file.sheet.Has("seed") && !file.sheet.Has("trial") {
			t.Seed = uint64(i) // nothing pairs the trials, so each gets a seed of its own
		}
	}
	s.noteMissingColumns(files)
	return s
}

func (s *Source) noteMissingColumns(files []*trialsFile) {
	for _, file := range files {
		sheet := file.sheet
		isOurs := sheet.Has("scripted")
		if !isOurs && sheet.Has("turns") {
			s.note(Caveat{Kind: CaveatForeignTurns})
		}
		if !sheet.Has("seed") && sheet.Has("trial") {
			s.note(Caveat{Kind: CaveatPairedByNumber})
		}
		if !sheet.Has("cache_creation_tokens") || !sheet.Has("cache_read_tokens") {
			s.note(Caveat{Kind: CaveatNoCacheTokens})
		}
	}

	if count(files, (*trialsFile).namesNoModel) > 1 {
		s.note(Caveat{Kind: CaveatPooledFiles})
	}
}
