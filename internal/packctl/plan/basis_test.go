package plan_test

import (
	"encoding/json"
	"maps"
	"testing"

	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/plan/plantest"
	"toolfit/internal/support/fingerprint"
	. "toolfit/internal/support/testkit"
)

func TestTheStoredKeysNeverChange(t *testing.T) {
	basis := plan.Basis{
		{Kind: plan.ObjectPart, Object: "pages/the pack"}: "1",
		{Kind: plan.ChoicePart, Object: "pages/a"}:        "2",
		{Kind: plan.CommandPart}:                          "3",
		{Kind: plan.DataPart, Object: "tables/t"}:         "4",
		{Kind: plan.PackPart}:                             "5",
		{Kind: plan.PlatformPart}:                         "6",
		{Kind: plan.TargetPart}:                           "7",
		{Kind: plan.VariablesPart}:                        "8",
		{Kind: plan.BlocksPart}:                           "9",
	}
	const stored = `{"pages/the pack":"1","the choice for pages/a":"2","the command":"3","the data in tables/t":"4",` +
		`"the pack":"5","the platform file":"6","the target file":"7","the variables":"8","what stands in the way":"9"}`

	data, err := json.Marshal(basis)
	Must(t, err)
	Equal(t, "the JSON", string(data), stored)

	var loaded plan.Basis
	Must(t, json.Unmarshal([]byte(stored), &loaded))
	if !maps.Equal(loaded, basis) {
		t.Errorf("it loads as %v", loaded)
	}
}

func TestBlocksEnterTheBasisWithoutTheirWording(t *testing.T) {
	blocks := plan.Part{Kind: plan.BlocksPart}

	free := plantest.Setup{Pack: "pages/p name=P"}.Plan(t)
	Equal(t, "the fingerprint of no blocks", free.Basis[blocks], "38e0b9de817f645c")

	blocked := plantest.Setup{Pack: "pages/p name=P table=t", Requires: "tables/t"}.Plan(t)
	want := fingerprint.Of([]any{"missing-reference", []string{"pages/p", "tables/t"}})
	Equal(t, "the fingerprint of a block", blocked.Basis[blocks], want)
}

func TestWhatTheHashCovers(t *testing.T) {
	const (
		pack    = "folders/a name=A; folders/b name=B"
		ours    = "folders/a ours name=A;"
		foreign = "folders/x name=B;"
		table   = "tables/t ours;"
		decide  = "folders=reuse tables=keep"
	)
	approved := plantest.Setup{Pack: pack, Target: ours + foreign + table, Decide: decide}
	hash := approved.Plan(t).Hash

	for _, c := range []struct {
		what    string
		setup   func(*plantest.Setup)
		input   func(*plan.Input)
		covered bool
	}{
		{what: "a value in the pack", covered: true, setup: func(s *plantest.Setup) { s.Pack += " color=red" }},
		{what: "the pack's version", covered: true, input: func(in *plan.Input) { in.Pack.Version = "2" }},
		{what: "a variable", covered: true, input: func(in *plan.Input) { in.Pack.Values["region"] = "eu" }},
		{what: "the platform file", covered: true, input: func(in *plan.Input) { in.Pack.Platform.Fingerprint = "other" }},
		{what: "the target's identity", covered: true, input: func(in *plan.Input) { in.Identity = "another target" }},
		{what: "the command", covered: true, setup: func(s *plantest.Setup) { s.Uninstall = true }},
		{what: "a choice", covered: true, setup: func(s *plantest.Setup) { s.Decide += " folders=adopt" }},
		{what: "any field of ours", covered: true, setup: func(s *plantest.Setup) {
			s.Target = "folders/a ours name=A color=>red;" + foreign + table
		}},
		{what: "a foreign counterpart", covered: true, setup: func(s *plantest.Setup) {
			s.Target = ours + "folders/x name=B color=red;" + table
		}},
		{what: "data in what would be deleted", covered: true, setup: func(s *plantest.Setup) {
			s.Target = ours + foreign + "tables/t ours data"
		}},
		{what: "an object that a delete would affect", covered: true, setup: func(s *plantest.Setup) {
			s.Target += "pages/y name=Y table=t"
		}},

		{what: "an unrelated object", setup: func(s *plantest.Setup) { s.Target += "pages/y name=Y" }},
		{what: "an unused decision", setup: func(s *plantest.Setup) { s.Decide += " pages/y=skip" }},
		{what: "how a choice is given", setup: func(s *plantest.Setup) { s.Decide = "*=keep folders/b=reuse" }},
		{what: "an ignored field", setup: func(s *plantest.Setup) {
			s.Target = "folders/a ours name=A revision=>2;" + foreign + table
		}},
	} {
		setup := approved
		if c.setup != nil {
			c.setup(&setup)
		}
		in := setup.Input(t)
		if c.input != nil {
			c.input(&in)
		}

		p, err := plan.Make(in)
		Must(t, err)
		Equal(t, "whether the hash covers "+c.what, p.Hash != hash, c.covered)
	}
}
