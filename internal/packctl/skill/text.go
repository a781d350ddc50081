package skill

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/packctl/fleet"
	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/display"
	"toolfit/internal/support/phrase"
)

//go:embed SKILL.md.tmpl
var template string

// maxDescription stays under the 1,024 characters that the Agent Skills format allows.
const maxDescription = 1000

// instructions returns the text of SKILL.md. The target may be empty.
func instructions(p *pack.Pack, name, program, target string) string {
	title := display.Line(strings.TrimSpace(p.Name + " " + p.Version))

	targetPhrase := "the target file that the person names"
	if target != "" {
		targetPhrase = "`" + display.Line(target) + "`, unless the person names another file"
	}

	varsPhrase := ""
	if needed := varsToPass(p); len(needed) > 0 {
		varsPhrase = ", with `--var NAME=VALUE` for " + phrase.Series(needed) + " unless TARGET has them"
	}

	return strings.NewReplacer(
		"{name}", name,
		"{description}", description(p, title),
		"{pack}", title,
		"{program}", program,
		"{target}", targetPhrase,
		"{vars}", varsPhrase,
	).Replace(template)
}

// description returns the skill's description, quoted so that it can stand on one line of the front matter.
func description(p *pack.Pack, title string) string {
	text := fmt.Sprintf("Install, update or remove the pack %s on a %s tenancy, by a plan that a person approves. %s",
		title, p.Platform.Name, p.Description)
	text = strings.ReplaceAll(text, "---", "-") // which would end the front matter
	text = display.Clip(display.Squeeze(text), maxDescription)
	return string(value.Encode(text))
}

// varsToPass returns the variables without a default, but no secret ones, which the model must not see.
func varsToPass(p *pack.Pack) []string {
	var names []string
	for _, name := range slices.Concat(p.Platform.Vars, value.SortedKeys(p.Vars)) {
		v := p.Vars[name]
		if v.Default == nil && !v.Secret {
			names = append(names, name)
		}
	}
	return names
}

// permissionRules lets the model plan freely, has a person confirm each write, and keeps the
// model from the token and the reports. Its arguments are absolute paths; target may be empty.
func permissionRules(program, store, target string) []byte {
	var allow, ask []string
	for _, name := range []string{"packctl", filepath.ToSlash(program)} {
		allow = append(allow, "Bash("+name+" discover *)", "Bash("+name+" show)", "Bash("+name+" show *)", "Bash("+name+" status *)")
		ask = append(ask, "Bash("+name+" deploy *)", "Bash("+name+" uninstall *)", "Bash("+name+" rollback *)")
	}

	guarded := []string{"~/.config/packctl/**", absoluteInRule(store) + "/**"}
	if target != "" {
		guarded = append(guarded, absoluteInRule(target))
	}
	if fleet.IsSeveral([]string{target}) {
		guarded = append(guarded, absoluteInRule(target)+"/**")
	}
	var deny []string
	for _, path := range guarded {
		deny = append(deny, "Read("+path+")", "Edit("+path+")")
	}

	permissions := value.Object{"allow": allow, "ask": ask, "deny": deny}
	return value.Indent(value.Object{"permissions": permissions}, "  ")
}

// absoluteInRule spells an absolute path for a rule, in which such a path starts with "//".
func absoluteInRule(path string) string { return "/" + filepath.ToSlash(path) }
