package profile

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"toolfit/internal/model/price"
	"toolfit/internal/model/transcript"
	"toolfit/internal/profile/logs"
)

// An aggregator adds logs up to a Profile. It counts each request once, in the first log that has it.
type aggregator struct {
	findPrice func(model string) *price.Price
	prices    map[string]*price.Price // of each model that was met; nil if it has none

	counted  map[uint64]countedRequest
	sessions map[string]*session

	totals   Totals
	causes   causeCosts
	files    []*File
	findings []*finding
	context  []Point
	skipped  Skipped
	caveats  caveats
}

func newAggregator(findPrice func(model string) *price.Price) *aggregator {
	return &aggregator{
		findPrice: findPrice,
		prices:    map[string]*price.Price{},
		counted:   map[uint64]countedRequest{},
		sessions:  map[string]*session{},
		causes:    causeCosts{},
	}
}

func (a *aggregator) cost(model string, usage transcript.Usage) requestCost {
	p, known := a.prices[model]
	if !known {
		p = a.findPrice(model)
		a.prices[model] = p
	}
	return costOf(p, usage)
}

// addUsage adds usage to a file's totals and to the profile's, and returns what it cost.
func (a *aggregator) addUsage(file *File, model string, usage transcript.Usage) amount {
	cost := a.cost(model, usage)
	file.Totals.addUsage(usage, cost)
	a.totals.addUsage(usage, cost)
	return cost.context.plus(cost.output)
}

func (a *aggregator) addActivity(file *File, activity Totals) {
	file.Totals.addActivity(activity)
	a.totals.addActivity(activity)
}

// skipFile counts a file that is no log.
func (a *aggregator) skipFile(s source) {
	a.skipped.Files++
	if s.named {
		a.caveats.notLogs = append(a.caveats.notLogs, s.path)
	}
}

func (a *aggregator) addLog(path string, log *parsedLog) {
	file := &File{Path: path, Format: log.Format, Totals: Totals{Cost: new(0.0)}}
	a.files = append(a.files, file)
	ownTotal := a.addFinals(file, log)

	var schemaByte amount
	for i, t := range log.threads {
		if log.TotalsOnly {
			spreadTotal(t, ownTotal)
		}
		a.countThread(file, t)
		a.countPlaceholders(t, log.Streamed)

		fixed := a.attribute(t)
		if i == 0 {
			schemaByte = a.causes.addFixed(log, fixed)
		} else {
			a.causes.add(causeSubagentFixed, fixed.cost)
		}
	}

	a.countGaps(log, ownTotal)
	a.addFindings(file, findAll(log, schemaByte))

	a.context = nil
	if len(log.threads) == 0 {
		return
	}
	points := contextPoints(log.threads[0])
	for _, column := range thin(points, outlineColumns) {
		file.outline = append(file.outline, int32(min(column.Tokens, math.MaxInt32)))
	}
	if len(a.files) == 1 {
		a.context = points
	}
}

// countGaps counts what a log lacks, and what was passed over in it.
func (a *aggregator) countGaps(log *parsedLog, ownTotal transcript.Usage) {
	a.skipped.Unknown += log.Unknown
	a.skipped.Broken += log.Broken
	a.skipped.Oversized += log.Oversized
	if log.CutOff {
		a.skipped.CutOff++
	}

	if log.TotalsOnly {
		a.caveats.totalsOnlyLogs++
	}
	if log.Scripted {
		a.caveats.scriptedLogs++
	}
	if len(log.threads) > 0 && ownTotal.Total() == 0 && !anyRequestHasUsage(log) {
		a.caveats.logsWithoutUsage++
	}
}

func anyRequestHasUsage(log *parsedLog) bool {
	for it := range log.items() {
		if it.kind == logs.Asked && it.request.Usage.Total() > 0 {
			return true
		}
	}
	return false
}

func contextPoints(t *thread) []Point {
	var points []Point
	compacted := false
	for _, it := range t.items {
		switch {
		case it.kind == logs.Compaction:
			compacted = true
		case it.kind == logs.Asked && it.request.Usage.Context() > 0:
			points = append(points, Point{Place: int(it.place), Tokens: it.request.Usage.Context(), Compacted: compacted})
			compacted = false
		}
	}
	return points
}

// finish returns the profile. No log can be added after it.
func (a *aggregator) finish() *Profile {
	for _, id := range slices.Sorted(maps.Keys(a.sessions)) {
		a.reconcile(a.sessions[id])
	}
	if a.totals.Cost == nil {
		a.caveats.unpricedModels = a.unpricedModels()
	}

	slices.SortStableFunc(a.files, func(x, y *File) int {
		return cmp.Compare(y.Totals.amount.rank(), x.Totals.amount.rank())
	})
	parts := a.causes.parts(a.totals.Tokens)
	return &Profile{
		Format:   formatVersion,
		Totals:   a.totals,
		Causes:   sumByKind(parts),
		Parts:    parts,
		Findings: renderFindings(keepCostliest(a.findings)),
		Files:    a.files,
		Context:  a.context,
		Notes:    renderNotes(a.caveats, a.skipped),
		Skipped:  a.skipped,
		Scripted: a.caveats.scriptedLogs > 0,
	}
}

func (a *aggregator) unpricedModels() []string {
	var models []string
	for _, model := range slices.Sorted(maps.Keys(a.prices)) {
		if a.prices[model] == nil && model != "" {
			models = append(models, model)
		}
	}
	return models
}

// caveats are what a reader must know to trust a profile's totals.
type caveats struct {
	notLogs          []string // files that the user named, and that are in no known format
	scriptedLogs     int
	totalsOnlyLogs   int
	logsWithoutUsage int
	// Requests whose output count is a placeholder, in sessions with a final total and without one.
	coveredPlaceholders   int
	uncoveredPlaceholders int
	tokensOnlyInFinals    int64
	unpricedModels        []string
}
