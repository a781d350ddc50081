package profile

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"toolfit/internal/model/price"
	"toolfit/internal/model/transcript"
	"toolfit/internal/profile/logs"
	"toolfit/internal/support/usererror"
)

// An aggregator adds logs up to a Profile. It counts each request once, in the first log that has it.
type aggregator struct {
	Options
	findPrice func(model string) *price.Price
	prices    map[string]*price.Price // of each model that was met; nil if it has none

	counted  map[uint64]countedRequest
	marks    map[uint64]markKind
	sessions map[string]*session

	totals    Totals
	causes    causeCosts
	days      groups
	groups    groups
	calls     map[string]int // by tool
	files     []*File
	findings  findingSets
	explained amount
	offers    offers
	replays   replays
	context   []Point
	skipped   Skipped
	caveats   caveats
}

func newAggregator(findPrice func(model string) *price.Price, o Options) *aggregator {
	return &aggregator{
		Options:   o,
		findPrice: findPrice,
		prices:    map[string]*price.Price{},
		counted:   map[uint64]countedRequest{},
		marks:     map[uint64]markKind{},
		sessions:  map[string]*session{},
		causes:    causeCosts{},
		days:      groups{},
		groups:    groups{},
		calls:     map[string]int{},
		findings:  findingSets{},
		offers:    offers{},
		replays:   replays{},
	}
}

func (a *aggregator) rates(r *logs.Request) price.Rates {
	p, known := a.prices[r.Model]
	if !known {
		p = a.findPrice(r.Model)
		a.prices[r.Model] = p
	}
	if p == nil {
		return price.Rates{}
	}

	if r.Terms == nil {
		return p.Under(transcript.Terms{}, r.Time)
	}
	return p.Under(*r.Terms, r.Time)
}

// cost prices some usage as if it were a request's.
func (a *aggregator) cost(r *logs.Request, usage transcript.Usage) requestCost {
	return costOf(a.rates(r), usage)
}

// addUsage adds a request's usage to all totals that it belongs to, and returns what it cost.
// Requests is 1 for a whole request, and 0 for more of one that has been counted.
func (a *aggregator) addUsage(file *File, r *logs.Request, usage transcript.Usage, requests int) amount {
	rates := a.rates(r)
	for _, part := range rates.Missing {
		if !slices.Contains(a.caveats.unpricedParts, part) {
			a.caveats.unpricedParts = append(a.caveats.unpricedParts, part)
		}
	}

	cost := costOf(rates, usage)
	file.Totals.addUsage(usage, cost)
	a.totals.addUsage(usage, cost)
	a.addToGroups(file, r, usage, cost, requests)
	a.session(r.Session).addSpend(r.Time, a.Split, cost.total(), requests)
	return cost.total()
}

func (a *aggregator) addActivity(file *File, activity Totals) {
	file.Totals.addActivity(activity)
	a.totals.addActivity(activity)
}

// addFile fails if the file is no log, and the only one.
func (a *aggregator) addFile(file parsedFile, isOnly bool) error {
	first := file.logs[0]
	switch {
	case first.Format != "" || !isOnly:
	case first.Foreign != "":
		return usererror.At(file.path, 0, "this is a file of %s", first.Foreign)
	case first.Damaged:
		return usererror.At(file.path, 0, "this compressed file is damaged; copy it again")
	default:
		return usererror.At(file.path, 0, "no record here is of a format that profile reads: %s", knownFormats)
	}

	for _, log := range file.logs {
		if log.Damaged {
			a.caveats.damaged = append(a.caveats.damaged, file.path)
		}
		if log.Format == "" {
			a.skipFile(file.source, log.Log)
		} else {
			a.addLog(file.source, log)
		}
	}
	return nil
}

// skipFile counts a file that is no log.
func (a *aggregator) skipFile(s source, log *logs.Log) {
	a.skipped.Files++
	switch {
	case log.Foreign != "":
		a.caveats.foreign = append(a.caveats.foreign, log.Foreign)
	case s.named:
		a.caveats.notLogs = append(a.caveats.notLogs, s.path)
	}
}

func (a *aggregator) addLog(s source, log *parsedLog) {
	file := &File{Path: s.path, Format: log.Format, Project: log.Project, Totals: Totals{Cost: new(0.0)}, folder: a.folderOf(s)}
	if log.Name != "" {
		file.Path += "#" + log.Name
	}
	a.files = append(a.files, file)
	ownTotal := a.addFinals(file, log)

	var split fixedSplit
	for i, t := range log.threads {
		if log.TotalsOnly {
			spreadTotal(t, ownTotal)
		}
		a.countThread(file, t)
		a.countPlaceholders(t, log.Streamed)

		fixed := a.attribute(t)
		if i == 0 {
			split = splitFixed(log, fixed, a.Catalog)
			a.causes.addFixed(log, split)
		} else {
			a.causes.add(causeSubagentFixed, fixed.cost)
		}
	}

	a.countGaps(log, ownTotal)
	if len(log.threads) > 0 && !a.onlyCauses {
		a.addFindings(file, log, split)
	}
	if len(log.threads) > 0 && !a.onlyCauses && !log.Loose {
		a.replay(log, split)
	}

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
	if log.Loose {
		a.caveats.looseLogs++
	}
	a.caveats.tokensOnlyInSums += log.OnlyInSums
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
	a.caveats.usedCatalog = a.Catalog != nil
	for _, id := range slices.Sorted(maps.Keys(a.sessions)) {
		a.reconcile(a.sessions[id])
	}
	if a.totals.Cost == nil {
		a.caveats.unpricedModels = a.unpricedModels()
		a.caveats.unpricedShare = a.totals.amount.unpriced / a.totals.amount.tokens
	}

	if a.hasWindow() {
		a.files = slices.DeleteFunc(a.files, func(f *File) bool { return f.Totals.Tokens == 0 })
	}
	slices.SortStableFunc(a.files, func(x, y *File) int {
		return cmp.Compare(y.Totals.amount.rank(), x.Totals.amount.rank())
	})

	parts := a.causes.parts(a.totals.Tokens)
	p := &Profile{
		Format:   formatVersion,
		Totals:   a.totals,
		Causes:   sumByKind(parts),
		Parts:    parts,
		Findings: a.finishFindings(),
		Savings:  a.finishSavings(),
		Days:     a.days.byName(),
		By:       a.By,
		Groups:   a.finishGroups(),
		Change:   a.compareSides(),
		Files:    a.files,
		Context:  a.context,
		Notes:    renderNotes(a.caveats, a.skipped),
		Skipped:  a.skipped,
		Scripted: a.caveats.scriptedLogs > 0,
	}
	if whole := a.totals.amount.rank(); whole > 0 {
		p.Explained = min(a.explained.rank()/whole, 1)
	}
	return p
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
	unpricedShare         float64 // of the tokens
	unpricedParts         []string
	foreign               []string // the program of each log that only looks like one that is read
	undatedTokens         int64    // that a window of dates leaves out
	leftOut               []string // links and backups
	damaged               []string // compressed files
	looseLogs             int
	tokensOnlyInSums      int64
	usedCatalog           bool
}
