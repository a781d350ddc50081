package plan

import (
	"fmt"
	"strings"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/value"
)

// IsDowngrade reports whether the plan goes back to an earlier version of the pack.
func (p *Plan) IsDowngrade() bool { return !p.Uninstall && pack.IsOlder(p.Pack.Version, p.Installed()) }

// RemovesPack reports whether the plan leaves the target without the pack.
func (p *Plan) RemovesPack() bool { return p.Uninstall || (p.Back != nil && p.Back.WasAbsent) }

// checkNeeds holds the plan against the packs that this one rests on, and those that rest on it.
func (p *planner) checkNeeds() {
	if !p.Uninstall && p.Back == nil {
		for _, name := range value.SortedKeys(p.Pack.Needs) {
			p.checkNeed(name, p.Pack.Needs[name])
		}
	}

	var resting []string
	for _, name := range value.SortedKeys(p.Snapshot.Ledgers) {
		allowed, rests := p.Snapshot.Ledgers[name].Needs[p.Pack.Name]
		switch {
		case !rests:
		case p.RemovesPack():
			resting = append(resting, name)
		case !pack.InRange(p.Pack.Version, allowed): // no block, since the other's next version may need this one first
			p.Notes = append(p.Notes, fmt.Sprintf("The pack %s rests on this one at %s, so it needs another version too.", name, allowed))
		}
	}

	if _, installed := p.installations[p.Pack.Name]; installed && len(resting) > 0 {
		p.block(PacksRestOnIt, "These packs rest on %s, and must be uninstalled first: %s.", p.Pack.Name, strings.Join(resting, ", "))
	}
}

func (p *planner) checkNeed(name, allowed string) {
	found, installed := p.installations[name]
	switch {
	case !installed:
		p.block(MissingPack, "It needs the pack %s at %s, which the target lacks; deploy that first.", name, allowed)
	case found.Unfinished:
		p.block(MissingPack, "It needs the pack %s, whose last deploy did not finish; finish that first.", name)
	case !pack.InRange(found.Version, allowed):
		p.block(MissingPack, "It needs the pack %s at %s, and the target has %s.", name, allowed, found.versionInWords())
	}
}
