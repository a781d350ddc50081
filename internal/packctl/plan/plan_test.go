package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/plan/plantest"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/packctl/target"
	. "toolfit/internal/support/testkit"
)

// A spec is a setup and the plan that it must give.
type spec struct {
	name      string
	pack      string
	target    string
	requires  string
	decide    string
	uninstall bool
	ledger    bool
	want      string // as describe writes it
}

func check(t *testing.T, specs []spec) {
	for _, s := range specs {
		t.Run(s.name, func(t *testing.T) {
			setup := plantest.Setup{Pack: s.pack, Target: s.target, Requires: s.requires, Decide: s.decide, Uninstall: s.uninstall}
			setup.Ledger = s.ledger
			Equal(t, "the plan", describe(setup.Plan(t)), s.want)
		})
	}
}

// describe writes each step's action, or its question while that is open, and then each block's kind.
func describe(p *plan.Plan) string {
	var parts []string
	for _, s := range p.Steps {
		text := fmt.Sprintf("%s %s", s.Action, s.Name())
		switch {
		case s.Action == plan.Open:
			text = fmt.Sprintf("%s %s? %s", s.Name(), s.Question.Reason, strings.Join(plan.Words(s.Question.Choices), "|"))
		case s.Replace:
			text = fmt.Sprintf("replace %s", s.Name())
		case s.With != nil:
			text += fmt.Sprintf(" with %s", s.With.Name())
		case s.Action == plan.Update:
			for _, change := range s.Changes {
				if change.Held {
					text += fmt.Sprintf(" (%s stays)", change.Path)
				} else {
					text += fmt.Sprintf(" %s=%v", change.Path, change.To)
				}
			}
		}
		parts = append(parts, text)
	}

	for _, block := range p.Blocks {
		parts = append(parts, "blocked: "+string(block.Kind))
	}
	return strings.Join(parts, "; ")
}

func TestOurObjects(t *testing.T) {
	check(t, []spec{{
		name: "what is missing is created",
		pack: "folders/a name=A",
		want: "create folders/a",
	}, {
		name:   "what is as the pack has it is unchanged",
		pack:   "folders/a name=A",
		target: "folders/a ours name=A",
		want:   "unchanged folders/a",
	}, {
		name:   "a change in the pack is an update",
		pack:   "folders/a name=A color=blue",
		target: "folders/a ours name=A color=red",
		want:   "update folders/a color=blue",
	}, {
		name:   "a field that the pack no longer sets goes back to its default",
		pack:   "folders/a name=A",
		target: "folders/a ours name=A color=red",
		want:   "update folders/a color=grey",
	}, {
		name:   "an edit on the target is a question",
		pack:   "folders/a name=A color=red",
		target: "folders/a ours name=A color=red>green",
		want:   "folders/a edited on the target? overwrite|keep|merge",
	}, {
		name:   "an edit may be overwritten",
		pack:   "folders/a name=A color=red",
		target: "folders/a ours name=A color=red>green",
		decide: "folders/a=overwrite",
		want:   "update folders/a color=red",
	}, {
		name:   "an edit that the pack has made too only renews the stamp",
		pack:   "folders/a name=A color=green",
		target: "folders/a ours name=A color=red>green",
		want:   "update folders/a",
	}, {
		name:   "without a stamp of its own, any difference may be an edit",
		pack:   "tables/t; columns/c table=t type=text",
		target: "tables/t ours; columns/c table=t type=number",
		want:   "unchanged tables/t; columns/c edited on the target? overwrite|keep|merge",
	}, {
		name:   "a new key in the pack keeps the object that the server numbered",
		pack:   "hooks/new name=H",
		target: "hooks/7 ours key:old name=H",
		want:   "update hooks/new",
	}, {
		name:   "a fixed field changes only by replacing the object",
		pack:   "hooks/h name=H event=push",
		target: "hooks/7 ours key:h name=H event=pull",
		want:   "hooks/h cannot be changed in place? replace|keep",
	}, {
		name:   "an adopted object is never replaced",
		pack:   "hooks/h name=H event=push",
		target: "hooks/7 adopted key:h name=H event=pull",
		decide: "hooks=replace",
		want:   "hooks/h cannot be changed in place? keep",
	}})
}

func TestReplacingWhatHoldsDataNeedsDestroy(t *testing.T) {
	for name, giveRequest := range map[string]func(*platform.Kind){
		"asked over HTTP": func(k *platform.Kind) { k.Holds = new(platform.Request) },
		"asked over MCP":  func(k *platform.Kind) { k.MCP = &platform.Routes{Holds: new(platform.Request)} },
	} {
		setup := plantest.Setup{Pack: "hooks/h name=H event=push", Target: "hooks/7 ours key:h name=H event=pull data"}
		in := setup.Input(t)
		giveRequest(in.Pack.Platform.Kinds["hooks"])

		p, err := plan.Make(in)
		Must(t, err)
		Equal(t, name, describe(p), "hooks/h would destroy data? destroy|keep")
	}
}

func TestForeignObjects(t *testing.T) {
	check(t, []spec{{
		name:   "one with the same unique name is a question",
		pack:   "folders/a name=A",
		target: "folders/x name=A",
		want:   "folders/a not ours? reuse|adopt|skip",
	}, {
		name:   "so is one with the same id",
		pack:   "pages/a name=A",
		target: "pages/a name=Other",
		want:   "pages/a not ours? reuse|adopt|skip",
	}, {
		name:   "where names may repeat, ours may be created beside it",
		pack:   "pages/a name=A",
		target: "pages/x name=A",
		want:   "pages/a not ours? reuse|adopt|skip|create",
	}, {
		name:   "another pack's cannot be adopted",
		pack:   "folders/a name=A",
		target: "folders/x theirs name=A",
		decide: "*=adopt",
		want:   "folders/a not ours? reuse|skip",
	}, {
		name:   "nor can one whose fixed field differs",
		pack:   "hooks/h name=H event=push",
		target: "hooks/7 name=H event=pull",
		want:   "hooks/h not ours? reuse|skip|create",
	}, {
		name:   "adopting writes the pack's values",
		pack:   "folders/a name=A color=red",
		target: "folders/x name=A",
		decide: "folders=adopt",
		want:   "update folders/a color=red",
	}, {
		name:   "what refers to a reused object gets that object's id",
		pack:   "folders/a name=A; pages/p name=P folder=a",
		target: "folders/x name=A; pages/p ours name=P folder=x",
		decide: "folders=reuse",
		want:   "reuse folders/a; unchanged pages/p",
	}, {
		name:   "a copy of ours is not ours, though it has the stamp",
		pack:   "pages/a name=A",
		target: "pages/a ours name=A; pages/copy ours key:a name=A",
		want:   "unchanged pages/a",
	}, {
		name:   "two objects cannot adopt the same one",
		pack:   "pages/a name=A; pages/b name=A",
		target: "pages/x name=A",
		decide: "pages=adopt",
		want:   "update pages/a; update pages/b; blocked: adopted-twice",
	}})
}

func TestAmbiguousObjects(t *testing.T) {
	check(t, []spec{{
		name:   "of several matches, a person must pick one by its id",
		pack:   "pages/a name=A",
		target: "pages/x name=A; pages/y theirs name=A",
		decide: "pages=adopt",
		want:   "pages/a ambiguous? reuse:x|adopt:x|reuse:y|skip|create",
	}, {
		name:   "the picked one is the counterpart",
		pack:   "pages/a name=A text=one",
		target: "pages/x name=A text=one; pages/y name=A text=two",
		decide: "pages/a=adopt:y",
		want:   "update pages/a text=one",
	}, {
		name:   "a pick whose fixed field differs is blocked",
		pack:   "hooks/h name=H event=push",
		target: "hooks/7 name=H event=pull; hooks/8 name=H",
		decide: "hooks/h=adopt:7",
		want:   "update hooks/h event=push; blocked: cannot-adopt",
	}, {
		name:   "of several with our stamp, none is touched before the pick",
		pack:   "hooks/h name=H",
		target: "hooks/7 ours key:h name=H; hooks/8 ours key:h name=H",
		want:   "hooks/h ambiguous? adopt:7|adopt:8|skip",
	}, {
		name:   "those not picked only lose the stamp",
		pack:   "hooks/h name=H",
		target: "hooks/7 ours key:h name=H; hooks/8 ours key:h name=H",
		decide: "hooks/h=adopt:8",
		want:   "unchanged hooks/h; release hooks/h#7",
	}, {
		name:      "an uninstall asks too, since one may be someone's copy",
		target:    "hooks/7 ours key:h name=H; hooks/8 ours key:h name=H",
		uninstall: true,
		want:      "hooks/h#7 ambiguous? delete|keep|release; hooks/h#8 ambiguous? delete|keep|release",
	}})
}

func TestObjectsGoneFromThePack(t *testing.T) {
	check(t, []spec{{
		name:   "only ours is a question",
		target: "folders/a ours name=A; folders/x name=X; folders/y theirs name=Y",
		want:   "folders/a gone from the pack? delete|keep|release",
	}, {
		name:   "an adopted one only loses the stamp",
		target: "folders/x adopted key:a name=A",
		decide: "*=delete",
		want:   "release folders/a",
	}, {
		name:   "a child goes with its parent",
		target: "folders/a ours name=A; pages/p ours name=P folder=a",
		decide: "folders=delete",
		want:   "delete folders/a; delete pages/p with folders/a",
	}, {
		name:   "a child stays with its parent",
		target: "folders/a ours name=A; pages/p ours name=P folder=a",
		decide: "folders=release pages=delete",
		want:   "release folders/a; release pages/p",
	}, {
		name:   "what a kept object refers to stays too",
		target: "pages/p ours name=P; hooks/7 ours key:h name=H page=p",
		decide: "pages=delete hooks=keep",
		want:   "keep pages/p; keep hooks/h",
	}, {
		name:   "one that a foreign object needs cannot be deleted",
		target: "tables/t ours; pages/x name=X table=t",
		decide: "*=delete *=destroy",
		want:   "tables/t still needed? keep|release",
	}, {
		name:     "nor can one that the pack requires",
		requires: "tables/t",
		target:   "tables/t ours",
		want:     "tables/t still needed? keep|release",
	}, {
		name:   "a reference that the plan takes away does not count",
		pack:   "tables/new; pages/p name=P table=new",
		target: "tables/old ours; pages/p ours name=P table=old",
		decide: "tables=delete",
		want:   "create tables/new; delete tables/old; update pages/p table=new",
	}, {
		name:   "a delete that would take a foreign object along needs destroy",
		target: "folders/a ours name=A; pages/x name=X folder=a",
		decide: "*=delete",
		want:   "folders/a would affect others' objects? destroy|keep|release",
	}, {
		name:      "an uninstall deletes without asking, and leaves what is not ours",
		pack:      "folders/a name=A; folders/b name=B",
		target:    "folders/a ours name=A; folders/x name=B",
		uninstall: true,
		want:      "keep folders/b; delete folders/a",
	}, {
		name:      "an uninstall is held back by a decision for a kind, not by one for all",
		target:    "folders/a ours name=A; pages/p ours name=P",
		decide:    "*=keep pages=keep",
		uninstall: true,
		want:      "delete folders/a; keep pages/p",
	}})
}

func TestDataLoss(t *testing.T) {
	check(t, []spec{{
		name:   "an empty object takes a destructive change",
		pack:   "tables/t engine=new",
		target: "tables/t ours engine=old",
		want:   "update tables/t engine=new",
	}, {
		name:   "with data, overwrite is not enough",
		pack:   "tables/t engine=new",
		target: "tables/t ours data engine=old",
		decide: "*=overwrite",
		want:   "tables/t would destroy data? destroy|keep",
	}, {
		name:   "nor is adopt",
		pack:   "tables/t engine=new",
		target: "tables/t data engine=old",
		decide: "*=adopt",
		want:   "tables/t would destroy data? reuse|destroy|skip",
	}, {
		name:      "nor is delete, even in an uninstall",
		target:    "tables/t ours data",
		decide:    "*=delete",
		uninstall: true,
		want:      "tables/t would destroy data? destroy|keep|release",
	}, {
		name:   "destroy is",
		target: "tables/t ours data",
		decide: "tables/t=destroy",
		want:   "delete tables/t",
	}, {
		name:   "a destructive field that the pack no longer sets is left alone",
		pack:   "tables/t",
		target: "tables/t ours data engine=old",
		want:   "update tables/t",
	}, {
		name:      "a table that stays keeps its columns",
		target:    "tables/t ours data; columns/c table=t",
		decide:    "tables=release",
		uninstall: true,
		want:      "release tables/t; keep columns/c",
	}})
}

func TestOnlyDataThatMattersIsAskedFor(t *testing.T) {
	in := plantest.Setup{Pack: "tables/stays note=new", Target: "tables/goes ours; tables/stays ours note=old"}.Input(t)
	in.Data = target.Data{}

	p, err := plan.Make(in)
	Must(t, err)
	Equal(t, "the number of probes", len(p.Probes), 1)
	Equal(t, "the probe", p.Probes[0].ID, "goes")
}

func TestSkipsSpread(t *testing.T) {
	check(t, []spec{{
		name:   "to all that depends on the object, however indirectly",
		pack:   "folders/a name=A; pages/p name=P folder=a; pages/q name=Q; hooks/h name=H page=p",
		target: "folders/x name=A",
		decide: "folders=skip",
		want:   "skip folders/a; skip pages/p; create pages/q; skip hooks/h",
	}, {
		name:   "and settle their questions",
		pack:   "folders/a name=A; pages/p name=P folder=a",
		target: "folders/x name=A; pages/y name=P",
		decide: "folders=skip",
		want:   "skip folders/a; skip pages/p",
	}, {
		name:   "but not to what it depends on",
		pack:   "folders/a name=A; pages/p name=P folder=a",
		target: "pages/y name=P",
		decide: "pages=skip",
		want:   "create folders/a; skip pages/p",
	}})
}

func TestBlocks(t *testing.T) {
	check(t, []spec{{
		name:     "a required object is missing",
		pack:     "pages/p name=P table=t; pages/q name=Q table=t",
		requires: "tables/t",
		want:     "create pages/p; create pages/q; blocked: missing-reference",
	}, {
		name:   "a foreign object keeps a unique name",
		pack:   "folders/a name=B",
		target: "folders/a ours name=A; folders/x name=B",
		want:   "update folders/a name=B; blocked: unique-value-kept",
	}, {
		name:   "the platform has no request for a write",
		pack:   "logs/l level=high",
		target: "logs/l ours level=low",
		want:   "update logs/l level=high; blocked: no-route",
	}})
}

func TestPrecedenceOfDecisions(t *testing.T) {
	for _, c := range []struct {
		rule   string
		decide string
		want   plan.Choice
	}{
		{"one for all answers", "*=reuse", plan.ChooseReuse},
		{"the kind's beats one for all", "folders=adopt *=reuse", plan.ChooseAdopt},
		{"the object's beats the kind's", "folders/a=skip folders=adopt", plan.ChooseSkip},
		{"a title stands for the key", "folders/Title=skip folders=adopt", plan.ChooseSkip},
		{"of equals, the last counts", "folders=adopt folders=reuse", plan.ChooseReuse},
		{"others' do not count", "pages=adopt folders/b=adopt", plan.Undecided},
		{"a kind's that does not fit is passed over", "*=reuse folders=delete", plan.ChooseReuse},
		{"the object's own that does not fit leaves it open", "*=reuse folders/a=delete folders=adopt", plan.Undecided},
		{"unless another of its own fits", "folders/a=skip folders/a=delete", plan.ChooseSkip},
	} {
		p := plantest.Setup{Pack: "folders/a name=Title", Target: "folders/x name=Title", Decide: c.decide}.Plan(t)
		Equal(t, c.rule+": the choice", p.Steps[0].Question.Choice, c.want)
	}
}

func TestADecisionAboutOneObjectIsNotedIfUnused(t *testing.T) {
	p := plantest.Setup{Pack: "folders/a name=A", Decide: "folders/a=adopt folders=reuse", Ledger: true}.Plan(t)
	Equal(t, "the notes", strings.Join(p.Notes, " "), "The choice folders/a=adopt answers no question.")
}
