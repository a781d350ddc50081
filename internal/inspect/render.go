package inspect

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"toolfit/internal/support/document"
	"toolfit/internal/support/page"
	"toolfit/internal/support/phrase"
)

// A View is something that can be laid out.
type View interface {
	layOut(w document.Writer, whole bool)
}

// Write lays a view out as text, md or html. For a terminal, long lists are cut unless all is asked for.
func Write(out io.Writer, format string, v View, all bool) error {
	switch format {
	case "md":
		v.layOut(document.Markdown(out), true)
	case "html":
		var blocks page.Blocks
		v.layOut(&blocks, true)
		return page.New(pageText).Execute(out, blocks)
	default:
		v.layOut(document.Text(out), all)
	}
	return nil
}

const pageText = `{{define "title"}}What your servers and skills cost{{end}}` +
	`{{define "main"}}<h1>{{template "title"}}</h1>{{template "blocks" .}}{{end}}`

// shortList is how many tools, skills or like findings a terminal is shown.
const shortList = 10

func (r *Report) layOut(w document.Writer, whole bool) {
	w.Heading("What each request carries")
	r.writeTotals(w)
	if r.Changes != nil {
		r.Changes.layOut(w)
	}

	r.writeServers(w)
	if whole { // the lists of everything would bury them
		r.writeFindings(w, whole)
	}
	r.writeTools(w, whole)
	r.writeSkills(w, whole)
	if !whole {
		r.writeFindings(w, whole)
	}

	w.Heading("How this was counted")
	w.List(r.method())
	w.Paragraph("Next, the same command with `--tool NAME` shows a tool's arguments, " +
		"`toolfit profile LOGS` shows where a real session's tokens went, " +
		"and `toolfit init DIR --from PATH` compares a server with its other surfaces.")
}

var costHead = []string{"tokens", "of window", "session", "on demand", "its session"}

func (r *Report) costCells(c Cost) []string {
	share := "?"
	if r.Session.Window > 0 {
		share = fmt.Sprintf("%.2f%%", 100*c.Share)
	}
	return []string{
		phrase.Number(c.Tokens), share, phrase.Dollars(c.Dollars),
		phrase.Number(c.OnDemandTokens), phrase.Dollars(c.OnDemandDollars),
	}
}

func (r *Report) writeTotals(w document.Writer) {
	table := document.Table{Head: slices.Concat([]string{"client", "servers", "skills"}, costHead)}
	var unmeasured []string
	for _, t := range r.Totals {
		counts := []string{cmp.Or(t.Client, "all"), phrase.Number(t.Servers), phrase.Number(t.Skills)}
		table.Add(append(counts, r.costCells(t.Cost)...)...)
		unmeasured = append(unmeasured, t.Unmeasured...)
	}
	w.Table(table)

	about := fmt.Sprintf("The counts are estimates. A session is %s to %s.", phrase.Count(r.Session.Requests, "request"), r.Session.Model)
	if len(r.Servers) > 0 {
		about += ` "Tokens" has every tool loaded at once. "On demand" has only the tools' names, ` +
			"and each tool that the model then loads adds its own tokens."
	}
	w.Paragraph(about)
	if len(r.Files) > 0 {
		w.Paragraph("This is from " + phrase.Series(r.Files) + ".")
	}
	if unmeasured != nil {
		slices.Sort(unmeasured)
		w.Paragraph("These totals leave out the servers that did not start: " + phrase.Series(slices.Compact(unmeasured)) + ".")
	}
}

var statusWords = map[Status]string{Failed: "did not start", NeedsSignIn: "needs a sign-in", NotApproved: "not approved"}

// label tells apart the entries that several clients have under one name.
func (r *Report) label(s *Server) string {
	if slices.ContainsFunc(r.Servers, func(other *Server) bool { return other != s && other.Name == s.Name }) {
		return fmt.Sprintf("%s (%s)", s.Name, cmp.Or(strings.Join(s.Clients, ", "), s.File))
	}
	return s.Name
}

func (r *Report) writeServers(w document.Writer) {
	if len(r.Servers) == 0 {
		return
	}

	table := document.Table{Head: slices.Concat([]string{"server", "version", "tools"}, costHead), Left: 2}
	for _, s := range r.Servers {
		version := s.Version
		if len(s.Packages) == 1 {
			version = slices.Collect(maps.Values(s.Packages))[0]
		}

		if s.Status == Listed {
			table.Add(slices.Concat([]string{r.label(s), version, phrase.Number(len(s.Tools))}, r.costCells(s.Cost))...)
		} else {
			table.Add(append([]string{r.label(s), statusWords[s.Status]}, make([]string, 1+len(costHead))...)...)
		}
	}
	w.Heading("Servers")
	w.Table(table)
}

func (r *Report) writeTools(w document.Writer, whole bool) {
	type row struct {
		server string
		*Tool
	}
	var rows []row
	for _, s := range r.Servers {
		for _, t := range s.Tools {
			rows = append(rows, row{server: r.label(s), Tool: t})
		}
	}
	if rows == nil {
		return
	}

	heading := "Tools"
	if isCut := !whole && len(r.Servers) > 1 && len(rows) > shortList; isCut {
		heading = fmt.Sprintf("The %d costliest of %s tools (--all shows each)", shortList, phrase.Number(len(rows)))
		slices.SortStableFunc(rows, func(a, b row) int { return cmp.Compare(b.Tokens, a.Tokens) })
		rows = rows[:shortList]
	}

	table := document.Table{Head: append([]string{"tool", "server"}, costHead...), Left: 2}
	for _, row := range rows {
		table.Add(append([]string{row.Name, row.server}, r.costCells(row.Cost)...)...)
	}
	w.Heading(heading)
	w.Table(table)
}

func (r *Report) writeSkills(w document.Writer, whole bool) {
	skills := slices.DeleteFunc(slices.Clone(r.Skills), func(s *Skill) bool { return s.unusable })
	if len(skills) == 0 {
		return
	}

	heading := "Skills"
	if !whole && len(skills) > shortList {
		heading = fmt.Sprintf("The %d costliest of %s skills (--all shows each)", shortList, phrase.Number(len(skills)))
		skills = skills[:shortList]
	}

	table := document.Table{Head: []string{"skill", "tokens", "of window", "session", "once loaded", "session"}}
	for _, s := range skills {
		listed := r.costCells(s.Cost)[:3]
		table.Add(slices.Concat([]string{s.Name}, listed, []string{phrase.Number(s.LoadedTokens), phrase.Dollars(s.LoadedDollars)})...)
	}
	w.Heading(heading)
	w.Table(table)
}

func (r *Report) method() []string {
	window := "The model's window is not known; give it with --window."
	if r.Session.Window > 0 {
		window = fmt.Sprintf("The window is %s tokens.", phrase.Number(r.Session.Window))
	}

	return []string{
		"Tokens are counted with the o200k vocabulary, in the form in which toolfit's own agent sends them. " +
			"A provider's count differs, and a client may shorten or add text.",
		fmt.Sprintf("A session writes these tokens to the cache once, and reads them from it in each later request. "+
			"That is %s for a million, at list prices. %s Change these with --model, --requests and --window.",
			phrase.Dollars(1e6*r.Session.PerToken), window),
		"No tool was called.",
	}
}
