package starter

import (
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/inspect"
	"toolfit/internal/model/offer"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
	"toolfit/internal/support/yamlfile"
)

// addFix derives two arms: a server as it is, and with the fix.
func (d *draft) addFix(found []*inspect.Surveyed) error {
	if len(found) != 1 {
		return usererror.Errorf("a fix is for one server, and %d were found; name the file that has it with --from", len(found))
	}
	s := server{Surveyed: found[0], name: unusedName(offer.ServerName(found[0].Name), nil)}
	if s.IsRelayed() {
		return usererror.At(s.File, s.Line, "%s is behind the relay already, so both arms would be; undo that first", s.Name)
	}
	if err := s.checkTools(d.Fix.Tools); err != nil {
		return err
	}

	shared := d.sharedSettings()
	entry := "mcp:\n" + d.anchoredEntry(s)
	d.addArm("mcp", "The server as it is.", entry+shared)

	if d.Fix.OnDemand {
		shared += "tool_search: true\n"
	}
	d.addArm("mcp-fixed", "The same with the fix.", references([]server{s}, d.fixedKeys)+shared+"solution: mcp\n")

	d.subjects = append(d.subjects, s.name+" as it is, and with a fix")
	d.notes = slices.Insert(d.notes, 0,
		"The arms are mcp and mcp-fixed. A saving shows only in tasks that are like your work, so write those.")
	d.addServerExamples([]server{d.withFixedTools(s)})
	return nil
}

func (s server) checkTools(wanted []string) error {
	var names []string
	for _, tool := range s.Tools {
		names = append(names, tool.Name)
	}
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return usererror.Errorf("%s has no tool %q; %s", s.Name, name, suggest.Clause(name, names))
		}
	}
	return nil
}

func (d *draft) fixedKeys(server) string {
	var keys []string
	switch {
	case d.Fix.Limit > 0:
		keys = append(keys, fmt.Sprintf("relay: {limit: %d}", d.Fix.Limit))
	case d.Fix.Relay:
		keys = append(keys, "relay: true")
	}
	if d.Fix.Tools != nil {
		keys = append(keys, "includeTools: "+yamlfile.Flow(d.Fix.Tools))
	}
	return strings.Join(keys, ", ")
}

// withFixedTools returns a server with only the tools that both arms have, for the examples.
func (d *draft) withFixedTools(s server) server {
	if d.Fix.Tools != nil {
		s.Surveyed = new(*s.Surveyed)
		isLeftOut := func(tool inspect.SurveyedTool) bool { return !slices.Contains(d.Fix.Tools, tool.Name) }
		s.Tools = slices.DeleteFunc(slices.Clone(s.Tools), isLeftOut)
	}
	return s
}
