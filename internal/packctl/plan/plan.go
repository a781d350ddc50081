// Package plan decides what to do. It is a pure function of the pack, what was
// observed of the target, and a person's choices.
//
// An object on the target is "ours" if a stamp shows that this pack owns it, and
// "foreign" otherwise.
package plan

import (
	"cmp"
	"slices"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
)

// An Input is all that a plan is made from.
type Input struct {
	Pack       *pack.Pack
	Identity   any // of the target
	Snapshot   *target.Snapshot
	Data       target.Data
	Caps       map[*platform.Limit]int // the target's answers, or NoCap
	DeletesOff string                  // the server's words, if it has deletes switched off
	Decisions  Decisions
	Uninstall  bool
	Back       *Back // for a rollback, whose Pack has only the objects that are to go back
}

// A Plan says what happens to each of the pack's objects, and to those that were the pack's.
type Plan struct {
	Input
	Steps   []*Step
	Clashes []Clash
	Notes   []string
	Blocks  []Block           // why it cannot be carried out
	Probes  []*target.Object  // the plan holds only once Data says whether these hold data
	Unasked []*platform.Limit // and only once Caps has these

	Basis Basis
	Hash  string // of the basis and the actions

	*tenancy
	ids     map[platform.Name]any    // the target's id for each of the pack's objects that has one yet
	wanted  map[platform.Name]*Step  // the steps of the pack's objects
	holders map[*target.Object]*Step // for each object that is or becomes ours, the step that is in charge of it
}

// Step returns the step of one of the pack's objects, or nil.
func (p *Plan) Step(name platform.Name) *Step { return p.wanted[name] }

// ID returns the target's id for one of the pack's objects, unless the server has yet to choose it.
func (p *Plan) ID(name platform.Name) (id any, known bool) {
	id, known = p.ids[name]
	return id, known
}

// Has reports whether the target has an object that another plan has seen.
func (p *Plan) Has(o *target.Object) bool {
	now := p.byID[o.Name()]
	return now != nil && now.Born == o.Born
}

// MatchesOf returns the objects on the target that match a step's in the pack.
func (p *Plan) MatchesOf(s *Step) []*target.Object {
	normal, _ := p.resolve(s) // planning has done the same
	return p.Matching(s.Kind, normal)
}

// Count returns the number of steps with one of the actions.
func (p *Plan) Count(actions ...Action) (n int) {
	for _, s := range p.Steps {
		if slices.Contains(actions, s.Action) {
			n++
		}
	}
	return n
}

// Drift returns the number of our objects that were edited or deleted on the target.
func (p *Plan) Drift() (n int) {
	for _, s := range p.Steps {
		if s.Drifted {
			n++
		}
	}
	return n
}

// Routes returns how the transport in use reaches a kind, or nil.
func (p *Plan) Routes(k *platform.Kind) *platform.Routes { return k.Routes(p.Snapshot.ByMCP) }

// Rank returns a kind's place in the platform file, where those that others depend on come first.
func (p *Plan) Rank(k *platform.Kind) int { return slices.Index(p.Pack.Platform.Order, k) }

// A planner is a plan in the making.
type planner struct {
	*Plan
	used map[int]bool // the indexes of the decisions that have answered a question

	remadeWith map[*Step]*Step                // for each step whose object goes with a replaced one, that one's step
	references map[*target.Object][]reference // to each object; nil until it is needed
}

// Make returns the plan.
func Make(in Input) (*Plan, error) {
	p := &planner{
		Plan: &Plan{
			Input:   in,
			Basis:   Basis{},
			tenancy: newTenancy(in.Pack, in.Snapshot),
			ids:     map[platform.Name]any{},
			wanted:  map[platform.Name]*Step{},
			holders: map[*target.Object]*Step{},
		},
		used:       map[int]bool{},
		remadeWith: map[*Step]*Step{},
	}

	if in.Uninstall {
		p.listUnowned()
	} else if err := p.planWanted(); err != nil {
		return nil, err
	}
	p.planRemovals()

	p.checkUnique()
	p.checkReach()
	p.checkLimits()
	p.checkNeeds()
	p.planUpkeep()
	p.noteNoLease()
	p.noteUnusedDecisions()

	slices.SortStableFunc(p.Steps, func(a, b *Step) int { return cmp.Compare(p.Rank(a.Kind), p.Rank(b.Kind)) })
	p.completeBasis()
	p.Hash = hash(p.Basis, p.Steps)
	return p.Plan, nil
}

// isOurs reports whether the pack owns an object on the target.
func (p *planner) isOurs(o *target.Object) bool {
	owner := p.owner[o]
	return owner != nil && owner.Pack == p.Pack.Name
}

// holdsData answers from Data, and adds to Probes what is not in it yet.
func (p *planner) holdsData(o *target.Object) bool {
	k := o.Kind
	if !k.CanHoldData() {
		return false
	}

	// An answer proves nothing if the request goes by a name that another object has too.
	request := p.Routes(k).Holds
	sharesName := request != nil && len(p.Matching(k, o.Normal)) > 1
	if sharesName && !slices.ContainsFunc(k.ID, request.Uses) {
		return true
	}

	holds, known := p.Data[o.Name()]
	if !known {
		p.Probes = append(p.Probes, o)
	}
	p.restOnData(o, holds)
	return holds
}
