// Package fix writes a fix that profile advises into a client's configuration, and takes it out again.
// It changes the text of one entry and no other byte, and keeps that text as it was in a journal.
package fix

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/model/offer"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// Options say which entry is meant.
type Options struct {
	Server string
	// Config is the file that has it. If it is empty, those of all clients are looked at.
	Config string
	// Project is the folder in which the agent works.
	Project string
	// Program is the path of toolfit, for the files that are not shared with others.
	Program string
}

// A target is the entry to change.
type target struct {
	*mcpconfig.Server
	client string // "" for a file that is in no client's usual place
	// isShared is set for a file in a project, which others may use too.
	isShared bool
}

// Prepare works out a fix, and writes nothing.
func Prepare(o Options, wanted mcpconfig.Fix) (*Plan, error) {
	t, err := o.find()
	if err != nil {
		return nil, err
	}
	if t.Err != nil {
		return nil, usererror.At(t.File, t.Line, "%v", t.Err)
	}
	if wanted.OnDemand && t.client != mcpconfig.ClaudeCode {
		return nil, usererror.At(t.File, t.Line,
			"only Claude Code has a setting for schemas on demand, and this is another client's file; try --tool")
	}

	p := &Plan{record: record{Server: t.Name}, entries: []mcpconfig.Entry{t.Entry}}
	if t.isShared || t.Local {
		p.record.Project = o.Project
	}
	if err := p.addEntry(o, t, wanted); err != nil {
		return nil, err
	}
	if wanted.OnDemand {
		if err := p.addToolSearch(t, o.Project); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (o Options) find() (*target, error) {
	var found []*target
	var names []string
	for _, place := range o.places() {
		file, err := mcpconfig.Read(place.File, o.Project)
		if err != nil {
			return nil, err
		}

		for _, s := range file.Servers {
			names = append(names, s.Name)
		}
		// A log has a server's name as the model gets it. Of two in one file, the project's own comes first.
		i := slices.IndexFunc(file.Servers, func(s *mcpconfig.Server) bool { return s.Name == o.Server })
		if i < 0 {
			i = slices.IndexFunc(file.Servers, func(s *mcpconfig.Server) bool { return offer.ServerName(s.Name) == o.Server })
		}
		if i >= 0 {
			place.Server = file.Servers[i]
			found = append(found, place)
		}
	}

	switch len(found) {
	case 0:
		return nil, o.notFound(names)
	case 1:
		return found[0], nil
	}
	var files []string
	for _, t := range found {
		files = append(files, t.File)
	}
	return nil, usererror.Errorf("several files have the server %s; choose one with --config:\n  %s", o.Server, strings.Join(files, "\n  "))
}

func (o Options) notFound(names []string) error {
	hint := "no server was found at all"
	if names != nil {
		hint = suggest.Clause(o.Server, slices.Compact(slices.Sorted(slices.Values(names))))
	}
	return usererror.Errorf("unknown server %q; %s. Run this in the project that has it, or name its file with --config", o.Server, hint)
}

// places returns the files to look in, each as a target that has no entry yet.
func (o Options) places() (all []*target) {
	for _, client := range mcpconfig.Clients(o.Project) {
		for _, path := range slices.Concat(client.UserFiles, client.ProjectFiles) {
			_, err := os.Stat(path)
			isKnown := slices.ContainsFunc(all, func(t *target) bool { return t.File == path })
			if err == nil && !isKnown && (o.Config == "" || o.Config == path) {
				isShared := !slices.Contains(client.UserFiles, path)
				all = append(all, &target{Server: &mcpconfig.Server{File: path}, client: client.Name, isShared: isShared})
			}
		}
	}

	if o.Config != "" && all == nil {
		isInProject := strings.HasPrefix(o.Config, o.Project+string(filepath.Separator))
		return []*target{{Server: &mcpconfig.Server{File: o.Config}, isShared: isInProject}}
	}
	return all
}

// toolSearch is the variable that has Claude Code load schemas on demand.
const toolSearch = "ENABLE_TOOL_SEARCH"

func (p *Plan) addToolSearch(t *target, project string) error {
	path := filepath.Join(mcpconfig.ClaudeFolder(), "settings.json")
	if t.isShared || t.Local {
		path = filepath.Join(project, ".claude", "settings.local.json")
	}
	f, err := open(path)
	if err != nil {
		return err
	}

	top, isObject := jsonTable(f.before)
	if !isObject {
		return usererror.At(path, 0, "this is not a JSON object; mend it first")
	}
	setting := fmt.Sprintf(`%q: "true"`, toolSearch)
	env, hasEnv := top.inner("env")
	value, isSet := env.members[toolSearch]
	switch {
	case isSet && env.raw(value.value) == `"true"`:
		return nil
	case isSet:
		p.add(f, []string{"env", toolSearch}, edit{span: value.value, text: `"true"`})
	case hasEnv:
		p.add(f, nil, env.prepend(setting))
	case top.has("env"):
		return usererror.At(path, 0, "env must be an object; mend it first")
	default:
		p.add(f, nil, top.prepend(`"env": {`+setting+`}`))
	}

	p.Notes = append(p.Notes, "Schemas on demand are a setting for all of Claude Code's servers, and not for this one alone.")
	return nil
}
