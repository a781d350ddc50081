package inspect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"toolfit/internal/model/offer"
	"toolfit/internal/support/phrase"
)

func badFile(problem error) Finding {
	return Finding{Kind: BadFile, Text: problem.Error() + ".", Fix: "Mend the file. Its servers are not counted here."}
}

func notStarted(s *Server) Finding {
	f := Finding{Kind: NotStarted, Server: s.Name, Text: "It did not start: " + strings.TrimSuffix(s.failure.detail, ".") + "."}
	if s.failure.lastWords != "" {
		f.Text += " Its last words: “" + s.failure.lastWords + "”"
	}

	const allowScripts = "Pass --install-scripts to let a package's own code run as it is installed, as it does for your client."
	switch {
	case s.Status == NotApproved:
		f.Text = fmt.Sprintf("It was not started, since only the project's file %s names it. It would run `%s`.", s.File, s.Command)
		f.Fix = "If you trust that, pass --yes, or name the file."
	case s.Status == NeedsSignIn:
		f.Text = "It wants a sign-in, or a key."
		f.Fix = fmt.Sprintf("If it uses OAuth, run `%s` once. If it takes a key, add that to the entry's headers.", s.failure.login)
	case s.failure.unbuilt != nil:
		f.Fix = fmt.Sprintf("The install script of %s has not run, and may be needed. %s", phrase.Series(s.failure.unbuilt), allowScripts)
	case s.failure.cause == needsScripts:
		f.Fix = allowScripts
	case s.failure.cause == badEntry:
		f.Fix = "Mend the entry" + s.place() + "."
	case s.failure.cause == notInstalled:
		f.Fix = "Install the program, or mend its name in the entry" + s.place() + "."
	case s.failure.cause == slowInstall:
		f.Fix = "Check that npm or uv can reach its registry. If it is only slow, raise --timeout."
	case s.failure.cause == timedOut:
		f.Fix = "If it is only slow, raise --timeout. If it listens on a port, give the entry its url, or the flag that chooses stdio."
	case s.failure.cause == unreachable:
		f.Fix = "Check the url and the headers of the entry" + s.place() + ", and that the server is up."
	default:
		f.Fix = "Give it what it asks for, or mend the entry" + s.place() + "."
	}
	return f
}

func (s *Server) place() string {
	switch {
	case s.File == "":
		return ""
	case s.Line == 0:
		return " in " + s.File
	}
	return fmt.Sprintf(" at %s:%d", s.File, s.Line)
}

func toolUndescribed() Finding {
	return Finding{
		Kind: NoDescription,
		Text: "There is no description, so a model has only the name to go by.",
		Fix:  "Say in a sentence or two what the tool does, and when to use it.",
	}
}

func toolOverdescribed(length int) Finding {
	return Finding{
		Kind: LongDescription,
		Text: fmt.Sprintf("The description has %s characters, and Claude Code cuts one off at %s.",
			phrase.Number(length), phrase.Number(maxToolDescription)),
		Fix: "Keep what decides when to call the tool, and move the rest into its results, a resource or a skill.",
	}
}

func skillOverdescribed(length int) Finding {
	return Finding{
		Kind: LongDescription,
		Text: fmt.Sprintf("The description has %s characters, and the specification allows %s.",
			phrase.Number(length), phrase.Number(maxSkillDescription)),
		Fix: "Keep what decides when to use the skill, and move the rest into its body.",
	}
}

// longName is the rule that a tool's name breaks, beside those for its schema.
const longName offer.Rule = "long_name"

func nameTooLong(name string) Finding {
	return Finding{
		Kind: RefusedSchema,
		Rule: longName,
		Text: fmt.Sprintf("As `%s` its name has %d characters, and OpenAI takes %d.", name, len(name), offer.MaxName),
		Fix:  "Give the server a shorter name in its entry. Not every client shortens names by itself.",
	}
}

// refusals says what breaks each rule, and then the fix. The first takes the place in the schema.
var refusals = map[offer.Rule][2]string{
	offer.RootNotObject: {"%s is not of type object, which Anthropic and OpenAI both refuse.", `Add "type": "object".`},
	offer.RootBranches: {
		"%s has anyOf, oneOf or allOf at its top, which Anthropic and OpenAI both refuse.",
		"List all arguments in one object, and say in the description which go together.",
	},
	offer.ArgumentName: {
		"%s has a name that Anthropic refuses.", "Name arguments with at most 64 letters, digits, underscores, points and hyphens.",
	},
	offer.ArrayNoItems:  {"%s is an array with no items, which OpenAI refuses.", `Add "items", if only as {}.`},
	offer.OlderDraft:    {"%s is written in an older draft of JSON Schema, which Anthropic refuses.", "Write it in draft 2020-12."},
	offer.UnknownType:   {"%s has a type that JSON Schema lacks, which Anthropic and OpenAI both refuse.", "Use one of JSON's own types."},
	offer.LostReference: {"%s refers to a definition that is not there, which OpenAI refuses.", "Put it under the tool's $defs."},
}

func schemaRefused(refusal offer.Refusal) Finding {
	place := "The schema"
	if refusal.At != "" {
		place = "The argument `" + refusal.At + "`"
	}

	words := refusals[refusal.Rule]
	return Finding{
		Kind: RefusedSchema,
		Rule: refusal.Rule,
		Text: fmt.Sprintf(words[0], place),
		Fix:  words[1] + " Unless the client rewrites the schema, this one tool fails every request.",
	}
}

func writeUnhinted() Finding {
	return Finding{
		Kind: NoWriteHint,
		Text: "The name is that of a write, and no hint says whether it can destroy anything.",
		Fix:  "Set destructiveHint in the tool's annotations, so that a client knows when to ask its user.",
	}
}

func indistinct(f, other Finding) Finding {
	f.Kind = Ambiguous
	switch {
	case f.Skill != "" && f.Skill == other.Skill:
		f.Other = other.Skill
		f.Text = "Two skills have this name, so a client loads only one, or leaves the model to guess."
		f.Fix = "Remove one, or rename it."
	case f.Skill != "":
		f.Other = other.Skill
		f.Text = fmt.Sprintf("Its description says the same as that of the skill `%s`.", other.Skill)
		f.Fix = "Remove one, or say in each when to choose it."
	default:
		f.Other = other.Server + "/" + other.Tool
		f.Text = fmt.Sprintf("Its description says the same as that of `%s`.", f.Other)
		f.Fix = "Leave one out, or say in each description when to choose it."
	}
	return f
}

func skillFlawed(s *Skill, f flaw) Finding {
	found := Finding{Kind: BrokenSkill}
	switch f.kind {
	case danglingLink:
		found.Text = fmt.Sprintf("In %s a link leads to %s, which is not there, so no agent loads the skill.", s.Dir, f.detail)
		found.Fix = "Remove the link, or point it at the skill."
	case misnamedFile:
		found.Text = fmt.Sprintf("The file in %s is not named SKILL.md, so agents on Linux do not find it.", s.Dir)
		found.Fix = "Rename it, with just these capitals."
	case unreadable:
		found.Text = f.detail + "."
		found.Fix = "Mend the file, or remove the skill."
	case notYAML:
		found.Text = "Its front matter is not valid YAML. Claude Code loads it all the same, and stricter agents may not."
		found.Fix = "Put each value that has a colon or starts with a bracket in quotes."
	case undescribed:
		found.Kind = NoDescription
		found.Text = "It has no description, so the model is shown its first line at best."
		found.Fix = "Start SKILL.md with a name and a description, between two lines of ---."
	case missingFile:
		found.Text = fmt.Sprintf("Its text links to %s, which its folder lacks.", f.detail)
		found.Fix = "Add what is missing, or take out the link."
	}
	return found
}

func paidFor(c Cost) string {
	return fmt.Sprintf("%s tokens in every request, or %s a session", phrase.Number(c.Tokens), phrase.Dollars(c.Dollars))
}

func serverUnused(s *Server, logs int) Finding {
	return Finding{
		Kind:   Unused,
		Server: s.Name,
		Tokens: s.Tokens,
		Text:   fmt.Sprintf("None of its tools is called in %s. Loaded at once, it takes %s.", phrase.Count(logs, "log"), paidFor(s.Cost)),
		Fix:    "Switch it off" + cmp.Or(s.place(), " in your client") + ", or keep it only in the projects that need it.",
	}
}

func toolsUnused(s *Server, used []string, unused Cost, logs int) Finding {
	slices.Sort(used)
	return Finding{
		Kind:   Unused,
		Server: s.Name,
		Tokens: unused.Tokens,
		Text: fmt.Sprintf("%d of its %d tools are never called in %s. Loaded at once, they take %s.",
			len(s.Tools)-len(used), len(s.Tools), phrase.Count(logs, "log"), paidFor(unused)),
		Fix: fmt.Sprintf("Offer only the others, by your client's list of tools or by putting this before the server's command: "+
			"`toolfit relay --filter-only --tool %s --`", strings.Join(used, ",")),
	}
}

func skillUnused(s *Skill, logs int) Finding {
	return Finding{
		Kind:   Unused,
		Skill:  s.Name,
		Tokens: s.Tokens,
		Text:   fmt.Sprintf("It is never loaded in %s, and takes %s.", phrase.Count(logs, "log"), paidFor(s.Cost)),
		Fix:    "Remove it, or rewrite its description if it should have been chosen.",
	}
}
