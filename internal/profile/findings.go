package profile

import (
	"cmp"
	"slices"
	"strings"
)

// The kinds of finding.
const (
	kindLoop        = "loop"
	kindReread      = "reread"
	kindRetyped     = "retyped"
	kindBulkResult  = "bulk_result"
	kindUnusedTools = "unused_tools"
)

// A finding is a Finding before it is put into words.
type finding struct {
	kind        string
	file        *File
	first, last int   // places in the file
	places      []int // of its first items
	tool        string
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

// include widens a finding to one more item.
func (f *finding) include(it *item) {
	f.count++
	f.cost = f.cost.plus(it.cost)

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

// findAll looks through a log whose tokens have been attributed.
func findAll(log *parsedLog, schemaByte amount) []*finding {
	var found []*finding
	for _, t := range log.threads {
		found = append(found, findLoops(t)...)
		found = append(found, findRereads(t)...)
	}
	return slices.Concat(found, findRetyped(log), findBulkResults(log), findUnusedTools(log, schemaByte))
}

const (
	// maxFindings are kept: the costliest.
	maxFindings = 200
	// maxUnsorted may gather before the rest are dropped, so that sorting is rare.
	maxUnsorted = 4 * maxFindings
)

func (a *aggregator) addFindings(file *File, found []*finding) {
	if len(found) == 0 {
		return
	}

	for _, f := range found {
		f.file = file
	}
	file.Top = slices.MinFunc(found, costliestFirst).kind

	a.findings = append(a.findings, found...)
	if len(a.findings) > maxUnsorted {
		a.findings = keepCostliest(a.findings)
	}
}

func costliestFirst(x, y *finding) int {
	return cmp.Or(
		cmp.Compare(y.cost.rank(), x.cost.rank()),
		strings.Compare(x.file.Path, y.file.Path),
		cmp.Compare(x.first, y.first),
		strings.Compare(x.kind+x.tool, y.kind+y.tool),
	)
}

func keepCostliest(findings []*finding) []*finding {
	slices.SortFunc(findings, costliestFirst)
	return slices.Delete(findings, min(maxFindings, len(findings)), len(findings))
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
