package plan

import (
	"fmt"
	"maps"
	"slices"

	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/phrase"
)

// Installed returns the version of the pack that the target has, or "" if it has none or does not say.
func (p *Plan) Installed() string { return p.installations[p.Pack.Name].Version }

// NextSerial returns the serial for the stamps that the plan writes.
func (p *Plan) NextSerial() int { return p.installations[p.Pack.Name].serial + 1 }

// HasWork reports whether carrying the plan out would write anything, even if only to the ledger.
func (p *Plan) HasWork() bool {
	if slices.ContainsFunc(p.Steps, (*Step).Writes) {
		return true
	}
	if !p.KeepsLedger() {
		return false
	}

	entries := p.Entries()
	old := p.Snapshot.Ledgers[p.Pack.Name]
	if old == nil {
		return len(entries) > 0
	}
	if p.Uninstall { // only what someone else has deleted may be left to strike off
		return len(entries) < len(old.Entries) || len(p.Steps) == 0
	}
	sameEntries := slices.Equal(value.Encode(entries), value.Encode(old.Entries))
	sameRelease := old.Version == p.Pack.Version && maps.Equal(old.Needs, p.Pack.Needs)
	return !sameEntries || old.Unfinished || old.Format < stamp.Format || !sameRelease
}

// planUpkeep finds the stamps that are to be written although their objects are unchanged, and says so.
func (p *planner) planUpkeep() {
	if p.Uninstall {
		return
	}

	outdated := 0
	for _, s := range p.Steps {
		if s.Action == Unchanged && p.canRestamp(s) && s.Stamp != nil {
			s.Restamp = p.hasOldStamp(s) || (s.Kind.StampsObjects() && s.Have.Stamp == nil)
		}
		if s.Writes() && s.Want != nil && p.hasOldStamp(s) {
			outdated++
		}
	}
	p.noteNewForm(outdated)

	// Without a ledger, the newest stamp says which version is installed, so at least one must be written.
	leavesStamp := func(s *Step) bool { return s.Writes() && s.Want != nil && s.Kind.StampsObjects() }
	if p.KeepsLedger() || p.Installed() == p.Pack.Version || slices.ContainsFunc(p.Steps, leavesStamp) {
		return
	}
	for _, s := range p.Steps {
		if s.Action == Unchanged && s.Kind.StampsObjects() && p.canRestamp(s) {
			s.Restamp = true
			return
		}
	}
}

func (p *planner) canRestamp(s *Step) bool {
	return p.Routes(s.Kind).Update != nil && (s.Kind.StampsObjects() || p.KeepsLedger())
}

// hasOldStamp reports whether one of ours has a stamp in a form or a place that this release does not write.
func (p *planner) hasOldStamp(s *Step) bool {
	if s.Stamp == nil || s.Have.Stamp == nil {
		return false
	}
	return !s.Kind.StampsObjects() || s.Have.Stamp.Format < stamp.Format
}

func (p *planner) noteNewForm(stamps int) {
	const consequence = "After that, only this release of packctl or a later one can work on this target."

	ledger := p.Snapshot.Ledgers[p.Pack.Name]
	switch {
	case stamps > 0:
		p.Notes = append(p.Notes, fmt.Sprintf("The deploy moves %s of an earlier packctl to the new form. %s",
			phrase.Count(stamps, "stamp"), consequence))
	case ledger != nil && ledger.Format < stamp.Format:
		p.Notes = append(p.Notes, "The deploy moves the ledger of an earlier packctl to the new form. "+consequence)
	}
}

// noteNoLease warns where nothing keeps a second writer out.
func (p *planner) noteNoLease() {
	if !p.KeepsLedger() && slices.ContainsFunc(p.Steps, (*Step).Writes) {
		p.Notes = append(p.Notes, fmt.Sprintf(
			"%s has no ledger to hold a lease in, so see to it that no other deploy runs at the same time.", p.transportName()))
	}
}
