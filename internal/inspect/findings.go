package inspect

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"toolfit/internal/model/offer"
	"toolfit/internal/profile"
)

// A Kind is a sort of Finding.
type Kind string

// The kinds.
const (
	BadFile         Kind = "bad_file"
	NotStarted      Kind = "not_started"
	BrokenSkill     Kind = "broken_skill"
	RefusedSchema   Kind = "refused_schema"
	Unused          Kind = "unused"
	Ambiguous       Kind = "ambiguous"
	NoDescription   Kind = "no_description"
	LongDescription Kind = "long_description"
	NoWriteHint     Kind = "no_write_hint"
)

// kinds has the gravest first.
var kinds = []Kind{BadFile, NotStarted, BrokenSkill, RefusedSchema, Unused, Ambiguous, NoDescription, LongDescription, NoWriteHint}

// A Finding is something that is wrong, and what to do about it.
type Finding struct {
	Kind   Kind   `json:"kind"`
	Server string `json:"server,omitempty"`
	Tool   string `json:"tool,omitempty"`
	Skill  string `json:"skill,omitempty"`
	// Other is the tool, as SERVER/TOOL, or the skill that this one cannot be told from.
	Other string     `json:"other,omitempty"`
	Rule  offer.Rule `json:"rule,omitempty"`
	// Tokens in every request are what the fix would save, where that is known.
	Tokens int64  `json:"tokens,omitempty"`
	Text   string `json:"text"`
	Fix    string `json:"fix"`
}

const (
	// maxToolDescription is where Claude Code cuts one off, in characters.
	maxToolDescription = 2048
	// maxSkillDescription is the limit of the Agent Skills specification.
	maxSkillDescription = 1024
)

func findAll(r *Report, problems []error, use *profile.Use) []Finding {
	all := []Finding{}
	for _, problem := range problems {
		all = append(all, badFile(problem))
	}
	for _, s := range r.Servers {
		if s.Status != Listed {
			all = append(all, notStarted(s))
		}
		for _, t := range s.Tools {
			all = append(all, checkTool(s, t)...)
		}
	}
	for _, s := range r.Skills {
		all = append(all, checkSkill(s)...)
	}

	all = append(all, findAmbiguous(r)...)
	if use != nil {
		all = append(all, findUnused(r, use)...)
	}
	slices.SortStableFunc(all, func(a, b Finding) int { return slices.Index(kinds, a.Kind) - slices.Index(kinds, b.Kind) })
	return all
}

func checkTool(s *Server, t *Tool) (found []Finding) {
	switch length := utf8.RuneCountInString(strings.TrimSpace(t.Description)); {
	case length == 0:
		found = append(found, toolUndescribed())
	case length > maxToolDescription:
		found = append(found, toolOverdescribed(length))
	}

	if name := offer.FullName(s.Name, t.Name); len(name) > offer.MaxName {
		found = append(found, nameTooLong(name))
	}
	var broken []offer.Rule
	for _, refusal := range offer.Refusals(t.InputSchema) {
		if !slices.Contains(broken, refusal.Rule) {
			broken = append(broken, refusal.Rule)
			found = append(found, schemaRefused(refusal))
		}
	}

	saysWhatItDoes := t.Hints != nil && (t.Hints.ReadOnlyHint || t.Hints.DestructiveHint != nil)
	if !saysWhatItDoes && isNamedAsWrite(t.Name) {
		found = append(found, writeUnhinted())
	}

	for i := range found {
		found[i].Server = s.Name
		found[i].Tool = t.Name
	}
	return found
}

var (
	writeVerbs = strings.Fields(`add append archive cancel clear close commit create delete deploy destroy drop edit erase
		insert install kill merge modify move patch publish purge push remove rename replace reset revoke save send set
		terminate truncate uninstall update upload upsert write`)
	readVerbs = strings.Fields("check count describe fetch find get list preview query read retrieve search show validate view")
)

// isNamedAsWrite goes by a name's first verb, so that "get_commit" is none.
func isNamedAsWrite(name string) bool {
	for _, word := range wordsOf(name) {
		if slices.Contains(readVerbs, word) {
			return false
		}
		if slices.Contains(writeVerbs, word) {
			return true
		}
	}
	return false
}

func checkSkill(s *Skill) (found []Finding) {
	for _, f := range s.flaws {
		found = append(found, skillFlawed(s, f))
	}
	if length := utf8.RuneCountInString(s.Description); length > maxSkillDescription {
		found = append(found, skillOverdescribed(length))
	}

	for i := range found {
		found[i].Skill = s.Name
	}
	return found
}

// findUnused judges only what belongs to a client whose logs are there. The logs of one say nothing of another.
func findUnused(r *Report, use *profile.Use) (found []Finding) {
	logsOf := func(clients []string) (count int) {
		for client, logs := range use.Logs {
			if clients == nil || client == "" || slices.Contains(clients, client) {
				count += logs
			}
		}
		return count
	}

	for _, s := range r.Servers {
		var used []string
		var unusedTokens int64
		for _, t := range s.Tools {
			if use.Tool(s.Name, t.Name) || use.Tool(offer.ServerName(s.Name), t.Name) {
				used = append(used, t.Name)
			} else {
				unusedTokens += t.Tokens
			}
		}

		logs := logsOf(s.Clients)
		switch {
		case logs == 0 || unusedTokens == 0:
		case used == nil:
			found = append(found, serverUnused(s, logs))
		default:
			found = append(found, toolsUnused(s, used, r.Session.cost(unusedTokens, 0), logs))
		}
	}

	for _, s := range r.Skills {
		if logs := logsOf(s.Clients); logs > 0 && s.Tokens > 0 && !use.Skill(s.Name) && !use.Skill(filepath.Base(s.Dir)) {
			found = append(found, skillUnused(s, logs))
		}
	}
	return found
}
