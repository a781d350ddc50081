package review_test

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"toolfit/internal/packctl/plan/plantest"
	"toolfit/internal/packctl/review"
	"toolfit/internal/packctl/target"
	. "toolfit/internal/support/testkit"
)

func report(t *testing.T, setup plantest.Setup) *review.Report {
	return review.New(setup.Plan(t), &target.Target{Name: "staging"}, func(text string) string { return text })
}

func TestChanged(t *testing.T) {
	for _, c := range []struct {
		rule          string
		before, after string // as reports store a basis
		want          string
	}{{
		rule:   "what is the same is not named",
		before: `{"the pack": "1", "pages/a": "1"}`,
		after:  `{"the pack": "1", "pages/a": "1"}`,
	}, {
		rule:   "what a person changed comes before what follows from it",
		before: `{"pages/a": "1", "the pack": "1", "what stands in the way": "1", "the data in tables/t": "false"}`,
		after:  `{"pages/a": "2", "the pack": "2", "what stands in the way": "2", "the data in tables/t": "true"}`,
		want:   "the data in tables/t, the pack, pages/a, what stands in the way",
	}, {
		rule:   "parts come and go",
		before: `{"pages/a": "1", "the choice for pages/a": "keep"}`,
		after:  `{"pages/b": "1"}`,
		want:   "the choice for pages/a (gone), pages/b (new), pages/a (gone)",
	}, {
		rule:   "the variables are named",
		before: `{"the variables": "1", "the target file": "1"}`,
		after:  `{"the variables": "2", "the target file": "1"}`,
		want:   "the variables",
	}, {
		rule:   "but not if the target, which salts them, has changed",
		before: `{"the variables": "1", "the target file": "1"}`,
		after:  `{"the variables": "2", "the target file": "2"}`,
		want:   "the target file",
	}} {
		var before, after review.Report
		Must(t, json.Unmarshal([]byte(c.before), &before.Basis))
		Must(t, json.Unmarshal([]byte(c.after), &after.Basis))
		Equal(t, c.rule+": the list", strings.Join(review.Changed(&before, &after), ", "), c.want)
	}
}

func TestTheLineOfAQuestion(t *testing.T) {
	for _, c := range []struct{ pack, target, want string }{
		{"tables/t", "tables/t", "tables/t, not ours: reuse|adopt|skip"},
		{"tables/t note=a", "tables/t", "tables/t, not ours: reuse|adopt|skip; differs in note"},
		{"tables/t note=a", "tables/t ours note=a>b", "tables/t, edited on the target: overwrite|keep|merge; differs in note"},
		{"", "tables/t ours", "tables/t, gone from the pack: delete|keep|release"},
		{"", "tables/t ours data", "tables/t, would destroy data: destroy|keep|release; it holds data, or could not be asked"},
		{"pages/p name=P", "pages/x name=P; pages/y name=P", "ambiguous: reuse:x|adopt:x|reuse:y|adopt:y|skip|create"},
		{
			"tables/t; columns/c table=t note=a", "tables/t ours; columns/c table=t",
			"columns/c, edited on the target: overwrite|keep|merge; it differs, and has no stamp to show which side changed",
		},
		{
			"tables/t", "tables/t ours; columns/c table=t",
			"columns/c, gone from the pack: delete|keep; it has no stamp, so someone else may have added it to one of our tables",
		},
	} {
		summary := report(t, plantest.Setup{Pack: c.pack, Target: c.target}).Summary("")
		if !strings.HasSuffix(summary, " "+c.want+"\n") {
			t.Errorf("the summary does not end in %q:\n%s", c.want, summary)
		}
	}
}

func TestASummaryDoesNotNameWhatGoesWithAnother(t *testing.T) {
	r := report(t, plantest.Setup{Target: "tables/t ours; columns/c table=t", Decide: "*=delete"})
	Contains(t, r.Summary(""), "To delete: tables 1, columns 1", "tables/t: gone from the pack")
	Lacks(t, r.Summary(""), "columns/c")

	page, err := r.Show("columns", 1)
	Must(t, err)
	Contains(t, page, "columns/c: delete; it goes with tables/t")
}

func TestManyQuestionsAreGrouped(t *testing.T) {
	var tables strings.Builder
	for i := range 200 {
		fmt.Fprintf(&tables, "tables/t%d;", i)
	}

	r := report(t, plantest.Setup{Pack: tables.String(), Target: tables.String()})
	Contains(t, r.Summary(""), "200 tables, not ours: reuse|adopt|skip")
}

func TestALongValueIsShownWhereItDiffers(t *testing.T) {
	start := strings.Repeat("é", 500)
	r := report(t, plantest.Setup{Pack: "tables/t note=" + start + "new", Target: "tables/t ours note=" + start + "old"})

	kept := "…" + strings.Repeat("é", 20)
	Equal(t, "the field", r.Items[0].Fields[0], review.Field{Path: "note", Target: kept + `old"`, Pack: kept + `new"`, Changed: "pack"})
}

func TestAReportIsSavedPrivatelyAndLoadsAgain(t *testing.T) {
	store := review.Store(t.TempDir())
	saved := report(t, plantest.Setup{Pack: "tables/t", Target: "tables/t", Decide: "*=reuse"})
	Must(t, store.Save(saved))

	info, err := os.Stat(saved.Path)
	Must(t, err)
	if runtime.GOOS != "windows" {
		Equal(t, "the mode", info.Mode().Perm(), 0o600)
	}

	latest, err := store.Load("")
	Must(t, err)
	Equal(t, "the plan", latest.Plan, saved.Plan)
	Equal(t, "the number of changes", len(review.Changed(latest, saved)), 0)
}
