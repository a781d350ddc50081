package inspect

import (
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/support/document"
	"toolfit/internal/support/phrase"
)

var kindTitles = map[Kind]string{
	BadFile:         "Files that cannot be read",
	NotStarted:      "Servers that did not start",
	BrokenSkill:     "Broken skills",
	RefusedSchema:   "Tools that a provider would refuse",
	Unused:          "Paid for and never used",
	Ambiguous:       "Hard to tell apart",
	NoDescription:   "No description",
	LongDescription: "Oversized descriptions",
	NoWriteHint:     "Write tools with no hint",
}

func (r *Report) writeFindings(w document.Writer, whole bool) {
	if len(r.Findings) == 0 {
		w.Heading("Findings")
		w.Paragraph("There are none. Each server starts, and descriptions, schemas, hints and skills were checked. " +
			"To find what is never used, add --logs with a folder of your agent's logs.")
		return
	}

	for _, kind := range kinds {
		found := slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Kind != kind })
		if len(found) > 0 {
			w.Heading(fmt.Sprintf("%s (%d)", kindTitles[kind], len(found)))
			writeKind(w, found, whole || kind == NotStarted)
		}
	}
}

// writeKind says once what all findings of a kind have in common, and joins the tools of a server of which the same is said.
func writeKind(w document.Writer, found []Finding, whole bool) {
	first := found[0]
	shareText := len(found) > 1 && !slices.ContainsFunc(found, func(f Finding) bool { return f.Text != first.Text })
	shareFix := len(found) > 1 && !slices.ContainsFunc(found, func(f Finding) bool { return f.Fix != first.Fix })

	var items []string
	for len(found) > 0 {
		f := found[0]
		var tools []string
		found = slices.DeleteFunc(found, func(other Finding) bool {
			isAlike := other.Server == f.Server && other.Skill == f.Skill && other.Text == f.Text
			if isAlike && other.Tool != "" {
				tools = append(tools, other.Tool)
			}
			return isAlike
		})

		parts := []string{subjectOf(f, tools, whole)}
		if !shareText {
			parts = append(parts, f.Text)
		}
		if !shareFix {
			parts = append(parts, "Fix: "+f.Fix)
		}
		items = append(items, strings.TrimSuffix(strings.TrimSpace(strings.Join(parts, " ")), ":"))
	}

	if shareText {
		w.Paragraph(first.Text)
	}
	w.List(cut(items, whole))
	if shareFix {
		w.Paragraph("Fix: " + first.Fix)
	}
}

func subjectOf(f Finding, tools []string, whole bool) string {
	switch {
	case f.Skill != "":
		return "The skill " + f.Skill + ":"
	case tools != nil:
		return fmt.Sprintf("%s, %s:", f.Server, phrase.Series(cut(tools, whole)))
	case f.Server != "":
		return f.Server + ":"
	}
	return ""
}

func cut(items []string, whole bool) []string {
	if whole || len(items) <= shortList {
		return items
	}
	return append(items[:shortList:shortList], fmt.Sprintf("%d more (--all shows them)", len(items)-shortList))
}

var breakWords = map[BreakKind]string{
	ToolRemoved:     "The tool is gone.",
	ArgumentRemoved: "The argument `{argument}` is gone.",
	NowRequired:     "The argument `{argument}` is now required.",
	TypeNarrowed:    "The argument `{argument}` no longer takes {detail}.",
	ValuesNarrowed:  "The argument `{argument}` no longer takes {detail}.",
	LimitTightened:  "The argument `{argument}` now has the {detail}.",
	OutputChanged:   "In the result, `{argument}` is now {detail}.",
}

func (c *Changes) layOut(w document.Writer) {
	w.Heading("Since the saved report")
	w.Paragraph(fmt.Sprintf("The tokens went from %s to %s (%s).",
		phrase.Number(c.Before), phrase.Number(c.After), signed(c.After-c.Before)))
	if c.Unknown != nil {
		w.Paragraph("These did not start, then or now, and are not compared: " + phrase.Series(c.Unknown) + ".")
	}

	table := document.Table{Head: []string{"what", "before", "after", "change"}}
	for _, r := range c.Sizes {
		table.Add(r.subject(), phrase.Number(r.Before), phrase.Number(r.After), signed(r.After-r.Before))
	}
	if table.Rows != nil {
		w.Table(table)
	}

	if len(c.Breaks) == 0 {
		w.Paragraph("No change in a schema breaks callers.")
		return
	}
	var items []string
	for _, b := range c.Breaks {
		words := strings.NewReplacer("{argument}", b.Argument, "{detail}", b.Detail).Replace(breakWords[b.Kind])
		items = append(items, fmt.Sprintf("%s, %s: %s", b.Server, b.Tool, words))
	}
	w.Heading(fmt.Sprintf("Changes that break callers (%d)", len(items)))
	w.List(items)
}

func (r Resize) subject() string {
	subject := r.Server + "/" + r.Tool
	switch {
	case r.Skill != "":
		subject = "the skill " + r.Skill
	case r.Tool == "":
		subject = "the instructions of " + r.Server
	}

	switch {
	case r.Before == 0:
		return subject + " (new)"
	case r.After == 0:
		return subject + " (gone)"
	}
	return subject
}

func signed(n int64) string {
	if n < 0 {
		return phrase.Number(n)
	}
	return "+" + phrase.Number(n)
}

// Gate returns what keeps a report from being within so many tokens, or "". A server that did not start could have any size.
func (r *Report) Gate(maxTokens int64) string {
	for _, t := range r.Totals {
		of := ""
		if t.Client != "" {
			of = " of " + t.Client
		}

		if t.Tokens > maxTokens {
			return fmt.Sprintf("each request%s carries %s tokens, and --max-tokens is %s",
				of, phrase.Number(t.Tokens), phrase.Number(maxTokens))
		}
		if t.Unmeasured != nil {
			return "--max-tokens cannot be checked, since these did not start: " + phrase.Series(t.Unmeasured)
		}
	}

	if slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Kind == BadFile }) {
		return "--max-tokens cannot be checked, since a file cannot be read"
	}
	return ""
}
