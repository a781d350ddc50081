package fix

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/plainjson"
	"toolfit/internal/support/redact"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
)

// ownFilters are the keys by which clients choose a server's tools. For the others, the relay does it.
var ownFilters = map[string]string{mcpconfig.Codex: "enabled_tools", mcpconfig.GeminiCLI: "includeTools"}

func (p *Plan) addEntry(o Options, t *target, wanted mcpconfig.Fix) error {
	f, err := open(t.File)
	if err != nil {
		return err
	}
	entry, keys, found := locateEntry(f, t, o.Project)
	if !found {
		return t.byHand("its entry is not written as a table of its own")
	}

	var edits []edit
	filter := ownFilters[t.client]
	if entry.isTOML {
		filter = ownFilters[mcpconfig.Codex]
	}
	if wanted.Tools != nil && filter != "" {
		edits = append(edits, entry.set(filter, list(wanted.Tools)))
		wanted.Tools = nil
	}
	if wanted.OnDemand && entry.has("alwaysLoad") {
		edits = append(edits, entry.set("alwaysLoad", "false"))
	}

	if wanted.Relay || wanted.Tools != nil {
		program := o.Program
		if t.isShared {
			program = "toolfit"
			p.Notes = append(p.Notes, "Whoever uses this file now needs toolfit on their PATH.")
		} else if inLaunchersCache.MatchString(program) {
			p.Notes = append(p.Notes, "This toolfit is in the cache of npx or uvx, and the server will not start once that is cleared. "+
				"To prevent that, install toolfit with npm install --global or uv tool install, and make the fix with that one.")
		}
		more, err := p.behindRelay(t, entry, program, relayArguments(wanted))
		if err != nil {
			return err
		}
		edits = append(more, edits...)
	}

	changed := edit{span: entry.span, text: apply(f.before, entry.span, edits)}
	if changed.text == entry.raw(entry.span) {
		return nil
	}
	p.add(f, keys, changed)
	return t.checkResult(f, o.Project)
}

func (t *target) byHand(why string) error {
	return usererror.At(t.File, t.Line, "%s was not changed, since %s; edit it by hand, as toolfit relay --help shows", t.Name, why)
}

// checkResult reads the file as it would be, so that no layout that was not thought of can break it.
func (t *target) checkResult(f *file, project string) error {
	before, _ := mcpconfig.Parse(f.path, textfile.UnixLines(f.before), project)
	after, err := mcpconfig.Parse(f.path, textfile.UnixLines(f.after), project)
	if before == nil || err != nil {
		return t.byHand("the file could not be read with the change")
	}

	isIntact := func(was *mcpconfig.Server) bool {
		i := slices.IndexFunc(after.Servers, func(s *mcpconfig.Server) bool { return s.Name == was.Name && s.Local == was.Local })
		if i < 0 {
			return false
		}
		if was.Name == t.Name && was.Local == t.Local {
			return after.Servers[i].Err == nil
		}
		return string(plainjson.Indented(was.Entry)) == string(plainjson.Indented(after.Servers[i].Entry))
	}
	for _, s := range before.Servers {
		if !isIntact(s) {
			return t.byHand("the change would have broken the entry of " + s.Name)
		}
	}
	return nil
}

func relayArguments(wanted mcpconfig.Fix) []string {
	arguments := []string{"relay"}
	if !wanted.Relay {
		arguments = append(arguments, "--filter-only")
	}
	if wanted.Limit > 0 {
		arguments = append(arguments, "--limit", fmt.Sprint(wanted.Limit))
	}
	if wanted.Tools != nil {
		arguments = append(arguments, "--tool", strings.Join(wanted.Tools, ","))
	}
	return arguments
}

func (p *Plan) behindRelay(t *target, entry table, program string, arguments []string) ([]edit, error) {
	if t.IsRelayed() {
		return nil, usererror.At(t.File, t.Line,
			"%s is behind the relay already; change the flags there, or take the earlier fix out with --undo and give all flags at once", t.Name)
	}
	if t.URL != "" {
		return p.remoteBehindRelay(t, entry, program, arguments)
	}

	command, hasCommand := entry.members["command"]
	if !hasCommand {
		return nil, t.byHand("its key command is spelled in another way")
	}
	words := append(quoteAll(append(arguments, "--")), entry.raw(command.value))
	if !entry.has("args") {
		return []edit{entry.set("command", quote(program)), entry.addAfter("command", "args", "["+strings.Join(words, ", ")+"]")}, nil
	}
	return []edit{entry.set("command", quote(program)), entry.prependItems("args", words)}, nil
}

// remoteBehindRelay makes an entry with a URL one with a command. Its headers become variables, so that no secret is on a command line.
func (p *Plan) remoteBehindRelay(t *target, entry table, program string, arguments []string) (edits []edit, err error) {
	for _, key := range []string{"oauth", "env", "args", "env_vars", "headersHelper", "http_headers", "env_http_headers", "authProviderType"} {
		if entry.has(key) {
			return nil, t.byHand("it has both a URL and " + key)
		}
	}
	if t.IsSSE() {
		arguments = append(arguments, "--sse")
	}
	if entry.has("type") {
		edits = append(edits, entry.set("type", `"stdio"`))
	}

	moved := 0
	if headers, isTable := entry.inner("headers"); isTable {
		edits = append(edits, entry.rename("headers", "env"))
		for _, name := range slices.Sorted(maps.Keys(headers.members)) {
			moved++
			variable := fmt.Sprint("RELAY_HEADER_", moved)
			edits = append(edits, headers.rename(name, variable))
			arguments = append(arguments, "--header-from", name+"="+variable)
		}
	}
	if bearer, hasBearer := entry.members["bearer_token_env_var"]; hasBearer {
		moved++
		edits = append(edits, entry.rename("bearer_token_env_var", "env_vars"),
			edit{span: bearer.value, text: "[" + entry.raw(bearer.value) + "]"})
		arguments = append(arguments, "--header", "Authorization: "+t.Headers["Authorization"])
	}
	if moved != len(t.Headers) {
		return nil, t.byHand("not all of its headers can be handed to the relay")
	}
	switch {
	case secretInURL.MatchString(t.URL) || redact.InSetting("", t.URL) != nil:
		p.Notes = append(p.Notes, "The URL may hold a secret. It will be on the relay's command line, where others on this machine can see it.")
	case moved == 0:
		p.Notes = append(p.Notes, "If this server has a sign-in, the relay needs its own. Run: "+t.LoginCommand())
	}

	addresses := slices.DeleteFunc([]string{"url", "httpUrl", "serverUrl"}, func(key string) bool { return !entry.has(key) })
	if len(addresses) != 1 {
		return nil, t.byHand("it does not have exactly one URL")
	}
	key := addresses[0]
	words := append(quoteAll(append(arguments, "--")), entry.raw(entry.members[key].value))
	return append(edits,
		entry.rename(key, "command"), entry.set(key, quote(program)), entry.addAfter(key, "args", "["+strings.Join(words, ", ")+"]")), nil
}

var inLaunchersCache = lazyregexp.New(`[/\\](_npx|archive-v\d+|environments-v\d+)[/\\]`)
