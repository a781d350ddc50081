package profile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/profile/logs"
)

// The fixes that are replayed.
const (
	FixRelay    = "relay"
	FixFilter   = "filter"
	FixOnDemand = "on_demand"
)

// A Saving is what a fix would have done to the logs that have a server.
type Saving struct {
	Server string `json:"server"`
	Fix    string `json:"fix"`
	// Command writes the fix. It is empty where the fix is to switch the server off.
	Command string `json:"command,omitempty"`
	Logs    int    `json:"logs"`
	// Now is what those logs cost. Least and Most are the saving in the worst and the best case, and below 0 where the fix costs more.
	// All are nil if a model has no price.
	Now   *float64 `json:"cost_usd"`
	Least *float64 `json:"least_saving_usd"`
	Most  *float64 `json:"most_saving_usd"`
	// These are the same in tokens.
	LeastTokens int64 `json:"least_saving_tokens"`
	MostTokens  int64 `json:"most_saving_tokens"`

	replayed
}

// replayed sums up a fix over some logs.
type replayed struct {
	logs             int
	now, least, most amount
}

func (r *replayed) add(other replayed) {
	r.logs += other.logs
	r.now = r.now.plus(other.now)
	r.least = r.least.plus(other.least)
	r.most = r.most.plus(other.most)
}

type replayKey struct{ server, fix string }

type replays map[replayKey]*replayed

// What the fixes put into a context, in tokens unless the name says otherwise. docs/profile.md says where each comes from.
const (
	relayLimitBytes = 8000
	relayOwnTokens  = 240 // relay_query
	relayToolTokens = 16  // _disk, in each tool's schema
	searchTokens    = 250 // the tool that loads schemas
	toolNameTokens  = 10
	smallCallTokens = 100
	leastCallTokens = 15 // a call that only names a file, or its short answer
	// sizeDoubt is how far a size that is taken from bytes may be off.
	sizeDoubt = 0.25
)

// A serverInLog is one server as one log has it.
type serverInLog struct {
	name string
	// schemas has the tokens of each tool that every request carries.
	schemas map[string]float64
	called  map[string]bool
	relayed bool
}

func (s *serverInLog) owns(it *item) bool { return strings.HasPrefix(it.tool, mcpPrefix+s.name+"__") }

func serversIn(log *parsedLog, split fixedSplit) map[string]*serverInLog {
	servers := map[string]*serverInLog{}
	named := func(tool string) *serverInLog {
		name, own := splitMCPTool(tool)
		if servers[name] == nil {
			servers[name] = &serverInLog{name: name, schemas: map[string]float64{}, called: map[string]bool{}}
		}
		servers[name].relayed = servers[name].relayed || own == relayQueryTool
		return servers[name]
	}

	for _, schema := range split.schemas {
		if isMCPTool(schema.Name) && split.cost.tokens > 0 {
			named(schema.Name).schemas[schema.Name] = float64(schema.Bytes) * split.perByte.tokens / split.cost.tokens * split.tokens
		}
	}
	for it := range log.items() {
		if it.kind == logs.Call && isMCPTool(it.tool) {
			named(it.tool).called[it.tool] = true
		}
	}
	return servers
}

// replay adds what each fix would have saved in a log.
func (a *aggregator) replay(log *parsedLog, split fixedSplit) {
	servers := serversIn(log, split)
	if len(servers) == 0 || log.TotalsOnly {
		return
	}

	var now amount
	searches := false
	for it := range log.items() {
		searches = searches || isToolSearch(it.tool)
		if it.kind == logs.Asked {
			now = now.plus(it.cost)
		}
	}
	if now.tokens == 0 {
		return
	}

	asItWas := map[*thread]amount{}
	saved := func(threads []*thread, in func(*thread) scenario) (sum amount) {
		for _, t := range threads {
			if _, played := asItWas[t]; !played {
				asItWas[t] = a.play(t, scenario{})
			}
			sum = sum.plus(asItWas[t].minus(a.play(t, in(t))))
		}
		return sum
	}

	for _, s := range servers {
		add := func(fix string, threads []*thread, worst, best func(*thread) scenario) {
			key := replayKey{server: s.name, fix: fix}
			a.replays[key] = cmp.Or(a.replays[key], new(replayed))
			a.replays[key].add(replayed{logs: 1, now: now, least: saved(threads, worst), most: saved(threads, best)})
		}

		if !s.relayed {
			limit := int32(cmp.Or(a.Limit, relayLimitBytes))
			add(FixRelay, log.threads,
				func(*thread) scenario { return s.relayAtWorst(limit) }, func(t *thread) scenario { return s.relayAtBest(t, limit) })
		}
		if len(s.schemas) > 0 && !searches {
			add(FixOnDemand, log.threads[:1], s.onDemandAtWorst, s.onDemandAtBest)
			add(FixFilter, nil, nil, nil) // which tools are in use is known only after the last log
		}
	}
}

// finishSavings returns each server's fixes, the most promising first.
func (a *aggregator) finishSavings() []Saving {
	uses := map[string]*serverUse{}
	for _, use := range a.offers.servers() {
		uses[use.name] = use
	}

	all := []Saving{}
	for key, r := range a.replays {
		s := Saving{Server: key.server, Fix: key.fix, Command: fixCommand(key.server, "--"+strings.ReplaceAll(key.fix, "_", "-"))}
		if key.fix == FixRelay && a.Limit > 0 {
			s.Command += fmt.Sprint(" --limit ", a.Limit)
		}

		if use := uses[key.server]; key.fix == FixFilter {
			if use == nil || use.unusedBytes == 0 {
				continue
			}
			r.least = use.unusedCost.times(1 - sizeDoubt)
			r.most = use.unusedCost.times(1 + sizeDoubt)
			s.Command = fixCommand(key.server, "--tool", strings.Join(use.used, ","))
			if len(use.used) == 0 {
				s.Command = ""
			}
		}
		all = append(all, s.with(*r))
	}

	slices.SortFunc(all, func(x, y Saving) int {
		return cmp.Or(cmp.Compare(y.most.rank(), x.most.rank()), strings.Compare(x.Server+x.Fix, y.Server+y.Fix))
	})
	return all
}

func (s Saving) with(r replayed) Saving {
	if r.least.rank() > r.most.rank() {
		r = replayed{logs: r.logs, now: r.now, least: r.most, most: r.least}
	}

	s.replayed = r
	s.Logs = r.logs
	s.LeastTokens = int64(r.least.tokens)
	s.MostTokens = int64(r.most.tokens)
	if s.Now = r.now.cost(); s.Now != nil {
		s.Least = &r.least.dollars
		s.Most = &r.most.dollars
	}
	return s
}
