package report

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"toolfit/internal/support/display"
	"toolfit/internal/support/document"
	. "toolfit/internal/support/testkit"
)

const header = "task,arm,trial,passed,valid,input_tokens,output_tokens,cost_usd,error,scripted\n"

// trials writes a row for each letter: c is clean, p passed but not valid, f failed and e an error.
// The rows take their tokens in turn from those given, at a dollar for 10,000.
func trials(task, arm, outcomes string, tokens ...int) string {
	var rows strings.Builder
	for i, outcome := range outcomes {
		used := tokens[i%len(tokens)]
		passed := outcome == 'c' || outcome == 'p'
		valid := outcome != 'p'
		message := ""
		if outcome == 'e' {
			message = "outage"
		}
		fmt.Fprintf(&rows, "%s,%s,%d,%t,%t,%d,0,%g,%s,false\n", task, arm, i+1, passed, valid, used, float64(used)/1e4, message)
	}
	return rows.String()
}

func asScripted(rows string) string { return strings.ReplaceAll(rows, "false\n", "true\n") }

func csvFile(t *testing.T, text string) string {
	return filepath.Join(Folder(t, map[string]string{"trials.csv": text}), "trials.csv")
}

func matrixOf(t *testing.T, o Options, paths ...string) *Matrix {
	t.Helper()
	sources, err := Load(paths...)
	Must(t, err)
	m, err := Build(sources, o)
	Must(t, err)
	return m
}

func fromFile(t *testing.T, path, against string) *Report {
	t.Helper()
	return matrixOf(t, Options{Against: against}, path).single()
}

func alone(r *Report) *Matrix { return &Matrix{Reports: []*Report{r}} }

func fromText(t *testing.T, text string) *Report {
	t.Helper()
	return fromFile(t, csvFile(t, text), "")
}

func written(t *testing.T, r *Report, format string) string { return printed(t, alone(r), format) }

func printed(t *testing.T, r interface{ Write(io.Writer, string) error }, format string) string {
	var b bytes.Buffer
	Must(t, r.Write(&b, format))
	return b.String()
}

func TestFigures(t *testing.T) {
	r := fromText(t, header+trials("t", "a", "ccpfe", 100, 300, 500, 700, 900)+trials("t", "b", "cc", 50))
	c := r.Cells[0]
	Equal(t, "counts", fmt.Sprint(c.Trials, c.Passed, c.Valid, c.Clean, c.Errors), "5 3 3 2 1")
	Equal(t, "means", fmt.Sprint(*c.MeanCleanTokens, *c.MeanPassedTokens, *c.TokensPerClean), "200 300 800")
	Equal(t, "Wilson's interval for 2 of 4", c.CleanRate.interval(), "15-85%")
	Equal(t, "the ratio", r.Ratios[0].Value, 4)
	Equal(t, "a report of its own CSV", written(t, fromText(t, written(t, r, "csv")), "csv"), written(t, r, "csv"))
}

func TestTheStudysPublishedFigures(t *testing.T) {
	const path = "../../../shared/data/study/trials.csv"
	if _, err := os.Stat(path); err != nil {
		t.Skip("the study's data is not beside the checkout")
	}

	checkStudy(t, path, "1.67 1.71 1.52 1.69 1.77 2.67 2.07 1.53 1.54 1.68 2.06",
		"No ratio for skill on tier1_repo_inventory and tier2_file_patch_pr: no clean trial (5 passed, 0 valid)",
		"(2 passed, 3 valid)",
		"401,861")
}

// The file is made up, in the columns of another harness. Its clean means are round: on label_issues,
// cli takes 30,000 tokens to mcp's 20,000, and in the variant 10,000 to 40,000.
func TestAMadeUpStudysFigures(t *testing.T) {
	checkStudy(t, "testdata/study.csv", "1.50 0.25",
		"No ratio for cli on list_files and open_request: no clean trial (3 passed, 0 valid)",
		"No ratio for cli on close_stale: no clean trial (1 passed, 2 valid)",
		"30,000",
		"[≥70,000]")
}

// checkStudy holds a file's ratios of tokens against mcp, and parts of its report as text.
func checkStudy(t *testing.T, path, wantRatios string, wantParts ...string) {
	t.Helper()
	r := fromFile(t, path, "mcp")

	var ratios []string
	for _, ratio := range r.Ratios {
		if ratio.Metric == tokens {
			ratios = append(ratios, factor(ratio.Value))
		}
	}
	Equal(t, "the ratios", strings.Join(ratios, " "), wantRatios)

	text := written(t, r, "text")
	Contains(t, text, wantParts...)
	for line := range strings.Lines(text) {
		if display.Width(strings.TrimRight(line, "\n")) > document.Columns {
			t.Errorf("too wide: %s", line)
		}
	}

	spreadsheet := strings.NewReplacer(",", ";", ".", ",", "\n", "\r\n", "true", "TRUE", "false", "FALSE")
	saved := csvFile(t, "\ufeffOur trials\r\n\r\n"+spreadsheet.Replace(ReadFile(t, path)))
	Equal(t, "the report of the file as a spreadsheet saves it",
		written(t, fromFile(t, saved, "mcp"), "json"), written(t, r, "json"))
}

func TestGaps(t *testing.T) {
	for _, c := range []struct {
		rows string
		want GapReason
		text string
	}{
		{trials("t", "a", "ee", 1), GapReason{Kind: GapOnlyErrors, Errors: 2}, "no clean trial (2 errors)"},
		{trials("t", "a", "fe", 1), GapReason{Kind: GapNonePassed}, "no clean trial (0 passed)"},
		{trials("t", "a", "ppf", 1), GapReason{Kind: GapNoneClean, Passed: 2, Valid: 1}, "no clean trial (2 passed, 1 valid)"},
		{trials("t", "a", "c", 1), GapReason{Kind: GapAgainstNotRun, Against: "b"}, "b did not run this task"},
		{
			trials("t", "a", "c", 1) + trials("t", "b", "f", 1),
			GapReason{Kind: GapAgainstNotClean, Against: "b"}, "b has no clean trial",
		},
	} {
		r := fromFile(t, csvFile(t, header+c.rows+trials("other", "b", "c", 1)), "b")
		Equal(t, "the gap", r.NoRatio[0], Gap{Task: "t", Arm: "a", Reason: c.want})
		Contains(t, written(t, r, "json"), `"reason": "`+c.text+`"`)
	}
}

func TestNamesStayText(t *testing.T) {
	const name = "=cmd|<script>alert(1)</script>[x](y)\x1b[31m`<b>`"
	r := fromText(t, header+trials(name, "@a"+name, "ccc", 100)+trials(name, "b", "cce", 300))
	for _, format := range where(Formats, func(f string) bool { return f != "baseline" }) {
		Lacks(t, written(t, r, format), "\x1b")
	}
	Lacks(t, written(t, r, "html"), "<script", "<code><b>")
	Lacks(t, written(t, r, "md"), "|<script", "[x](y)")
	rows, err := csv.NewReader(strings.NewReader(written(t, r, "csv"))).ReadAll()
	Must(t, err)
	for _, cell := range slices.Concat(rows...) {
		if cell != "" && strings.ContainsRune("=+-@", rune(cell[0])) {
			t.Errorf("a spreadsheet would run %q", cell)
		}
	}
}

func TestAPageFromACSVPromisesNoCalls(t *testing.T) {
	page := written(t, fromText(t, header+cheap("t")+steady("t")), "html")
	Contains(t, page, "there are no calls to show", "Trial 5")
	Lacks(t, page, "share a seed", "Open a row", `<details class="trial"`)
}

func TestAScriptsPageOpensWithOneSentence(t *testing.T) {
	r := fromText(t, header+asScripted(trials("t", "a", "c", 3000)+trials("t", "b", "c", 60_000)+trials("t", "c", "c", 2_400_000)))
	Contains(t, written(t, r, "html"), ">a takes the fewest tokens, and c 800x as many.</h1>", "The scale is logarithmic")
}
