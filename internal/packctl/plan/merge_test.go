package plan_test

import (
	"strings"
	"testing"

	"toolfit/internal/packctl/plan/plantest"
	. "toolfit/internal/support/testkit"
)

var threeWays = []spec{{
	name:   "changes to different fields merge",
	pack:   "folders/a name=A size=2 color=red",
	target: "folders/a ours name=A size=1 color=red>green",
	want:   "update folders/a (color stays) size=2",
}, {
	name:   "so does an edit to a field that the pack does not set",
	pack:   "folders/a name=A size=2",
	target: "folders/a ours name=A size=1 color=>green",
	want:   "update folders/a size=2 (color stays)",
}, {
	name:   "a field that both have changed is a question",
	pack:   "folders/a name=A color=blue",
	target: "folders/a ours name=A color=red>green",
	want:   "folders/a changed on both sides? overwrite|keep|merge",
}, {
	name:   "also if the pack sets it for the first time",
	pack:   "folders/a name=A note=ours",
	target: "folders/a ours name=A note=>theirs",
	want:   "folders/a changed on both sides? overwrite|keep|merge",
}, {
	name:   "an edit to a field that the pack leaves at its default is drift",
	pack:   "folders/a name=A",
	target: "folders/a ours name=A color=>red",
	want:   "folders/a edited on the target? overwrite|keep|merge",
}, {
	name:   "overwrite puts that back",
	pack:   "folders/a name=A",
	target: "folders/a ours name=A color=>red",
	decide: "*=overwrite",
	want:   "update folders/a color=grey",
}, {
	name:   "beside a change in the pack, overwrite is only about the pack's fields",
	pack:   "folders/a name=A size=2 note=x",
	target: "folders/a ours name=A size=1 note=x>y color=>red",
	decide: "*=overwrite",
	want:   "update folders/a note=x size=2 (color stays)",
}, {
	name:   "keep leaves the whole object, even where it could be merged",
	pack:   "folders/a name=A size=2 color=red",
	target: "folders/a ours name=A size=1 color=red>green",
	decide: "folders=keep",
	want:   "keep folders/a",
}, {
	name:   "merge lets the target win a conflict",
	pack:   "folders/a name=A color=blue",
	target: "folders/a ours name=A color=red>green",
	decide: "*=merge",
	want:   "update folders/a (color stays)",
}, {
	name:   "a decision can name a field",
	pack:   "folders/a name=A color=blue size=2",
	target: "folders/a ours name=A color=red>green size=1>3",
	decide: "folders/a:color=keep folders/a:size=overwrite",
	want:   "update folders/a (color stays) size=2",
}, {
	name:   "a field that no decision names leaves the question open",
	pack:   "folders/a name=A color=blue size=2",
	target: "folders/a ours name=A color=red>green size=1>3",
	decide: "folders/a:color=keep",
	want:   "folders/a changed on both sides? overwrite|keep|merge",
}, {
	name:   "a value that the pack drops goes back",
	pack:   "folders/a name=A",
	target: "folders/a ours name=A color=red",
	want:   "update folders/a color=grey",
}, {
	name:   "an edit whose undoing would destroy data can stay",
	pack:   "tables/t engine=old",
	target: "tables/t ours data engine=old>new",
	want:   "tables/t would destroy data? destroy|keep|merge",
}}

// A stamp of format 1 has one digest for the whole object, and must lead to the same plans.
func TestThreeWays(t *testing.T) {
	for _, form := range []string{"stamps", "ledger", "old stamps"} {
		specs := append([]spec{}, threeWays...)
		for i := range specs {
			specs[i].ledger = form == "ledger"
			if form == "old stamps" {
				specs[i].target = strings.Replace(specs[i].target, " ours ", " ours old ", 1)
			}
		}
		t.Run(form, func(t *testing.T) { check(t, specs) })
	}
}

func TestAValueThatThePackDropsGoesBackInAKindWithNoStamp(t *testing.T) {
	check(t, []spec{{
		name:   "the ledger knows that the pack set it",
		ledger: true,
		pack:   "tables/t; columns/c table=t",
		target: "tables/t ours; columns/c ours table=t rule=cascade",
		want:   "unchanged tables/t; update columns/c rule=<nil>",
	}, {
		name:   "what the ledger does not list is the customer's, even in our table",
		ledger: true,
		pack:   "tables/t",
		target: "tables/t ours; columns/c table=t",
		want:   "unchanged tables/t",
	}})
}

func TestObjectsDeletedOnTheTarget(t *testing.T) {
	const (
		pack   = "folders/a name=A; pages/p name=P folder=a; pages/q name=Q"
		target = "folders/a ours deleted name=A; pages/p ours deleted name=P folder=a; pages/q ours name=Q"
	)

	for decide, want := range map[string]string{
		"":               "folders/a deleted on the target? create|skip; create pages/p; unchanged pages/q",
		"folders=skip":   "skip folders/a; skip pages/p; unchanged pages/q",
		"*=keep":         "skip folders/a; skip pages/p; unchanged pages/q",
		"folders=create": "create folders/a; create pages/p; unchanged pages/q",
		"*=overwrite":    "create folders/a; create pages/p; unchanged pages/q",
	} {
		check(t, []spec{{name: decide, ledger: true, pack: pack, target: target, decide: decide, want: want}})
	}

	check(t, []spec{{
		name:   "a kind's skip is about what is there or was deleted, and not about what is new",
		ledger: true,
		pack:   "pages/p name=P; pages/q name=Q",
		decide: "pages=skip pages/q=skip",
		want:   "create pages/p; skip pages/q",
	}, {
		name:   "what only mentions a deleted object is still updated",
		ledger: true,
		pack:   "pages/p name=P; pages/q name=Q see=p text=new",
		target: "pages/p ours deleted name=P; pages/q ours name=Q see=p text=old",
		decide: "pages=skip",
		want:   "skip pages/p; update pages/q text=new",
	}})
}

func TestDataDeepInACascade(t *testing.T) {
	const target = "folders/a ours name=A; queues/q ours data folder=a"

	check(t, []spec{{
		name:      "is a question",
		target:    target,
		uninstall: true,
		want:      "delete folders/a; queues/q would destroy data? destroy|keep|release",
	}, {
		name:   "that delete does not answer",
		target: target,
		decide: "*=delete",
		want:   "delete folders/a; queues/q would destroy data? destroy|keep|release",
	}, {
		name:      "and keeping it keeps its parent",
		target:    target,
		decide:    "queues=keep",
		uninstall: true,
		want:      "keep folders/a; keep queues/q",
	}})
}

func TestReplacingWhereIDsAreNames(t *testing.T) {
	const pack = "queues/q type=quorum; bindings/b queue=q"

	check(t, []spec{{
		name:   "what goes with it is made again",
		pack:   pack,
		target: "queues/q ours type=classic; bindings/b ours queue=q",
		decide: "queues=replace",
		want:   "replace queues/q; replace bindings/b",
	}, {
		name:   "with data, replace is not enough",
		pack:   pack,
		target: "queues/q ours data type=classic; bindings/b ours queue=q",
		decide: "queues=replace",
		want:   "queues/q would destroy data? destroy|keep; unchanged bindings/b",
	}, {
		name:   "nor with a stranger's object that goes with it",
		pack:   "queues/q type=quorum",
		target: "queues/q ours type=classic; bindings/x queue=q",
		decide: "queues=replace",
		want:   "queues/q would destroy data? destroy|keep",
	}})
}

func TestWhatAPlanSaysOfStampsAndLeases(t *testing.T) {
	old := plantest.Setup{Pack: "folders/a name=A", Target: "folders/a ours old name=A"}.Plan(t)
	Equal(t, "the plan", describe(old), "unchanged folders/a")
	Equal(t, "whether it has work", old.HasWork(), true)
	Contains(t, strings.Join(old.Notes, " "), "moves 1 stamp of an earlier packctl", "no ledger to hold a lease in")

	current := plantest.Setup{Pack: "folders/a name=A", Target: "folders/a ours name=A"}.Plan(t)
	Equal(t, "whether a current one has work", current.HasWork(), false)
	Equal(t, "its notes", len(current.Notes), 0)
}
