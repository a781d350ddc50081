package plan

import (
	"cmp"

	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/value"
)

// NoCap is a limit's answer on a target that does not have it.
const NoCap = -1

// checkLimits blocks a plan that would take a kind past a cap. It adds to Unasked the limits whose caps it needs.
func (p *planner) checkLimits() {
	for _, limit := range p.Pack.Platform.Limits {
		k := p.Pack.Platform.Kinds[limit.Kind]
		added := p.added(limit, k)
		if added == 0 {
			continue
		}

		allowed, asked := p.Caps[limit]
		if !asked {
			p.Unasked = append(p.Unasked, limit)
			continue
		}

		// Deletes come last, so they make no room.
		total := added
		for _, o := range p.Snapshot.Objects[k] {
			if counts(limit, o.Body) {
				total++
			}
		}
		if allowed != NoCap && total > allowed {
			p.block(OverLimit, "The target would have %v %s, and %s allows %v.",
				total, cmp.Or(limit.What, k.Name), cmp.Or(limit.Why, "it"), allowed)
		}
	}
}

// added returns how many more objects would count towards a limit.
func (p *planner) added(limit *platform.Limit, k *platform.Kind) (n int) {
	for _, s := range p.Steps {
		if s.Kind != k || (s.Action != Create && s.Action != Update) {
			continue
		}

		after := s.Want.Body
		countedBefore := false
		if s.Have != nil {
			after = s.Merge(s.Have.Body, after)
			countedBefore = counts(limit, s.Have.Body)
		}
		if counts(limit, after) && !countedBefore {
			n++
		}
	}
	return n
}

func counts(limit *platform.Limit, body value.Object) bool {
	holds, _ := limit.Counts.Holds(body)
	return holds || !limit.Counts.Set()
}
