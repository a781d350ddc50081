package profile

import (
	"cmp"
	"slices"
	"strings"

	"toolfit/internal/profile/logs"
)

// The kinds of finding.
const (
	kindLoop        = "loop"
	kindReread      = "reread"
	kindRetyped     = "retyped"
	kindBulkResult  = "bulk_result"
	kindUnusedTools = "unused_tools"
	kindFixed       = "fixed_context"
	kindCacheMiss   = "cache_miss"
	kindFailing     = "repeated_failure"
	kindStale       = "stale_context"
)

// A finding is a Finding before it is put into words.
type finding struct {
	kind        string
	file        *File
	first, last int   // places in the file
	places      []int // of its first items
	tool        string
	variant     string // parts the findings of one kind and tool that need different fixes
	count       int
	cost        amount
	saving      amount
	evidence    evidence
}

// evidence is what one kind of finding has seen. It holds no items, since those would keep their log in memory.
type evidence interface {
	// text says what happened.
	text(f *finding) string
	// fix says what to do about it.
	fix(f *finding) string
}

// include adds an item to a finding, with a share of its cost.
func (f *finding) include(it *item, share float64) {
	f.count++
	f.cost = f.cost.plus(it.cost.times(share))
	it.covered = max(it.covered, share)
	f.reach(it)
}

// reach widens a finding to an item's place.
func (f *finding) reach(it *item) {
	place := int(it.place)
	if f.first == 0 || place < f.first {
		f.first = place
	}
	f.last = max(f.last, place)
	f.notePlace(it)
}

func (f *finding) notePlace(it *item) {
	const maxPlaces = 100

	if len(f.places) < maxPlaces {
		f.places = append(f.places, int(it.place))
	}
}

// addFindings looks through a log whose tokens have been attributed.
func (a *aggregator) addFindings(file *File, log *parsedLog, split fixedSplit) {
	var found []*finding
	if !log.Loose {
		found = slices.Concat(findRetyped(log), findBulkResults(log), findFixed(log, split))
	}
	for _, t := range log.threads {
		found = slices.Concat(found, findLoops(t), findFailures(t))

		var misses []*finding
		if !log.Loose {
			found = slices.Concat(found, findRereads(t), findStale(t))
			misses = a.findCacheMisses(t)
		}
		found = append(found, misses...)
		a.explained = a.explained.plus(covered(t, split, misses))
	}
	a.offers.add(file, log, split)

	for _, f := range found {
		f.file = file
		a.findings.add(f)
	}
	if len(found) > 0 {
		file.Top = slices.MinFunc(found, costliestFirst).kind
	}
}

// covered returns how much of a thread's cost its findings are about, with no token counted twice.
// A finding is about whole requests, about items over all the requests that carry them, or about a miss. Where
// these cross, the log does not show how far, so each is taken to have its even share of the others.
func covered(t *thread, split fixedSplit, misses []*finding) amount {
	var all, ofRequests, ofItems, ofMisses amount
	for _, it := range t.items {
		if it.kind == logs.Asked {
			all = all.plus(it.cost)
			ofRequests = ofRequests.plus(it.cost.times(it.covered))
		} else {
			ofItems = ofItems.plus(it.cost.times(it.covered))
		}
	}
	if t.coversFixed {
		ofItems = ofItems.plus(split.cost)
	}
	for _, miss := range misses {
		ofMisses = ofMisses.plus(miss.cost)
	}
	if all.rank() == 0 {
		return amount{}
	}

	uncovered := 1.0
	for _, part := range []amount{ofRequests, ofItems, ofMisses} {
		uncovered *= max(1-part.rank()/all.rank(), 0)
	}
	return all.times(1 - uncovered)
}

const (
	// maxFindings are kept: the costliest.
	maxFindings = 200
	// maxOccurrences are kept of the like findings that are merged into one.
	maxOccurrences = 50
)

// A findingSet is the findings that are alike: they have one kind, one tool and one fix.
type findingSet struct {
	costliest    []*finding // the first few, in order
	logs, count  int
	cost, saving amount
	latestFile   *File
}

type findingKey struct{ kind, tool, variant string }

type findingSets map[findingKey]*findingSet

func (sets findingSets) add(f *finding) {
	key := findingKey{kind: f.kind, tool: f.tool, variant: f.variant}
	if sets[key] == nil {
		sets[key] = new(findingSet)
	}

	s := sets[key]
	if f.file != s.latestFile {
		s.logs++
		s.latestFile = f.file
	}
	s.count += f.count
	s.cost = s.cost.plus(f.cost)
	s.saving = s.saving.plus(f.saving)

	place, _ := slices.BinarySearchFunc(s.costliest, f, costliestFirst)
	s.costliest = slices.Insert(s.costliest, place, f)
	s.costliest = slices.Delete(s.costliest, min(len(s.costliest), maxOccurrences), len(s.costliest))
}

func costliestFirst(x, y *finding) int {
	return cmp.Or(
		cmp.Compare(y.cost.rank(), x.cost.rank()),
		strings.Compare(x.file.Path, y.file.Path),
		cmp.Compare(x.first, y.first),
		strings.Compare(x.kind+x.tool, y.kind+y.tool),
	)
}

// finishFindings merges those that several logs have. Those of one log stay apart, since each has its own place to look at.
func (a *aggregator) finishFindings() []*Finding {
	all := []*Finding{}
	for _, s := range a.findings {
		if s.logs > 1 {
			all = append(all, s.render())
			continue
		}
		for _, f := range s.costliest {
			all = append(all, f.render())
		}
	}

	if unused, uncovered := a.offers.findUnused(); unused != nil {
		all = append(all, unused)
		a.explained = a.explained.plus(uncovered)
	}

	slices.SortFunc(all, func(x, y *Finding) int {
		return cmp.Or(cmp.Compare(y.cost.rank(), x.cost.rank()), strings.Compare(x.Path, y.Path),
			x.Place-y.Place, strings.Compare(x.Text, y.Text))
	})
	return all[:min(len(all), maxFindings)]
}

// groupByTool returns the items of a log that match, with the tools in the order of their first match.
func groupByTool(log *parsedLog, matches func(*item) bool) [][]*item {
	var groups [][]*item
	positions := map[string]int{}
	for it := range log.items() {
		if !matches(it) {
			continue
		}

		position, known := positions[it.tool]
		if !known {
			position = len(groups)
			positions[it.tool] = position
			groups = append(groups, nil)
		}
		groups[position] = append(groups[position], it)
	}
	return groups
}
