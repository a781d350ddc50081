package apply

import (
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
)

// A state is what we take the target to have for a step.
type state struct {
	id, born string
	object   value.Object
	mark     *stamp.Stamp // the stamp on the object itself
	record   *stamp.Stamp // all that is known of it; nil once it is not ours

	sent  bool           // this run has sent a write for it
	isNew bool           // and has created it
	late  bool           // time has passed between a write and the sight of it
	reply *target.Object // as the reply to the run's first write showed it, or nil
	shown *target.Object // as the server last showed it; nil if it has not since the last write
}

func (r *run) current(s *plan.Step) state {
	if now, ok := r.written[s]; ok {
		return now
	}
	if s.Have == nil {
		return state{}
	}
	return state{id: s.Have.ID, born: s.Have.Born, object: s.Have.Body, mark: s.Have.Stamp, record: s.Stamp, shown: s.Have}
}

// after returns the state once the target has taken a create or an update.
func (s state) after(w *write) state {
	if w.verb == creating {
		s = state{id: w.kind.Identify(w.object), isNew: true}
	}
	if w.verb == creating && w.shown != nil {
		s.id = w.shown.ID
		s.born = w.shown.Born
	}

	s.object = w.object
	s.record = w.stamp
	if w.body != nil && !s.sent {
		s.reply = w.shown
	}
	if w.body != nil {
		s.mark = w.mark
		s.shown = w.shown
		s.sent = true
		s.late = s.late || w.late
	}
	return s
}

// idPath returns where a kind's objects have their id, or its first part.
func idPath(k *platform.Kind) value.Path { return k.Paths.ID[0] }
