package plan

import (
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// A Clash is a unique value that one object has and another is to get.
type Clash struct {
	Holder, Taker *Step
	Path          value.Path
}

// checkUnique finds who must give up a unique value first, and blocks where nobody will.
func (p *planner) checkUnique() {
	for _, k := range p.Pack.Platform.Order {
		for _, path := range k.Paths.Unique {
			p.checkUniqueField(k, path)
		}
	}
}

func (p *planner) checkUniqueField(k *platform.Kind, path value.Path) {
	byValue := map[string]*target.Object{}
	for _, o := range p.Snapshot.Objects[k] {
		if v := path.Get(o.Normal); v != nil {
			byValue[value.Canonical(v)] = o
		}
	}

	for _, s := range p.Steps {
		setsValues := s.Action == Create || s.Action == Update
		if s.Kind != k || !setsValues || s.Held.Overlap(path) {
			continue
		}
		normal, _ := p.resolve(s)
		o := byValue[value.Canonical(path.Get(normal))]
		if o == nil || o == s.Have {
			continue
		}

		holder := p.holders[o]
		switch {
		case holder != nil && holder.Action == Open: // the answer will tell
		case holder != nil && (holder.Action == Delete || holder.rewrites(path)):
			p.Clashes = append(p.Clashes, Clash{Holder: holder, Taker: s, Path: path})
		default:
			p.block(UniqueValueKept, "%s needs the %s that %s has and keeps.", s.Name(), path, label(o))
		}
	}
}
