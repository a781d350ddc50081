package profile

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"toolfit/internal/profile/logs"
	"toolfit/internal/support/lazyregexp"
)

// This file splits the fixed context by server, skill and instruction file.

// The names of its pieces start with these.
const (
	pieceServer       = "server "
	pieceSkill        = "skill "
	pieceInstructions = "instruction file "
	pieceSkillList    = "the list of skills"
)

// A piece is a part of the fixed context that its user can change.
type piece struct {
	name  string
	bytes int
}

var (
	// Claude Code puts several files into one reminder, each under this heading.
	instructionHeading = lazyregexp.New(`Contents of ([^\s"]+\.md)\b`)
	skillFolder        = lazyregexp.New(`^Base directory for this skill: (.*?)(?:\\n|$)|^<skill>(?:\\n)?<name>([^<]+)<`)
)

// piecesOf returns those of a text that the agent has added, or nil if it is none of the user's doing.
func piecesOf(e *logs.Event) (pieces []piece) {
	const headingWithin = 500

	text := e.Text.Inner()
	start := text[:min(len(text), headingWithin)]
	switch {
	case e.Kind == logs.Skill:
		if found := skillFolder.FindStringSubmatch(start); found != nil {
			return []piece{{name: pieceSkill + path.Base(found[1]+found[2]), bytes: e.Bytes}}
		}
	case strings.HasPrefix(start, "# AGENTS.md"), strings.HasPrefix(start, "<user_instructions>"):
		return []piece{{name: pieceInstructions + "AGENTS.md", bytes: e.Bytes}}
	case strings.Contains(start, "skills are available"), strings.HasPrefix(start, "<skills_instructions>"):
		return []piece{{name: pieceSkillList, bytes: e.Bytes}}
	}
	if e.Kind == logs.Skill || !strings.Contains(text, "Contents of ") {
		return nil
	}

	end := e.Bytes
	for _, found := range slices.Backward(instructionHeading().FindAllStringSubmatchIndex(text, -1)) {
		pieces = append(pieces, piece{name: pieceInstructions + text[found[2]:found[3]], bytes: end - found[0]})
		end = found[0]
	}
	if pieces != nil {
		pieces = append(pieces, piece{bytes: end})
	}
	return pieces
}

// skillPiece names the skill that a call loads, or returns "".
func skillPiece(arguments logs.Raw) string {
	name := cmp.Or(arguments.Get("skill"), arguments.Get("name")).Inner()
	if found := skillInText.FindStringSubmatch(string(arguments)); found != nil {
		name = found[1]
	}
	if name == "" {
		return ""
	}
	return pieceSkill + name
}

// A fixedSplit is a log's fixed context, with what is known of its parts.
type fixedSplit struct {
	fixedContext
	perByte amount // over all of the log's requests
	// schemas are the log's own, or else those that inspect has found. Pieces are the user's, largest first.
	schemas []logs.Schema
	pieces  []piece
}

func splitFixed(log *parsedLog, fixed fixedContext, catalog *Catalog) fixedSplit {
	split := fixedSplit{fixedContext: fixed, schemas: log.Schemas}
	if catalog != nil {
		split.schemas, split.pieces = catalog.fillIn(log)
	}

	known := log.SystemBytes
	for _, p := range split.pieces {
		known += p.bytes
	}
	for _, schema := range split.schemas {
		known += schema.Bytes
		if isMCPTool(schema.Name) {
			server, _ := splitMCPTool(schema.Name)
			split.addPiece(pieceServer+server, schema.Bytes)
		}
	}

	if fixed.tokens > 0 {
		split.perByte = fixed.cost.times(1 / max(fixed.tokens*bytesPerToken, float64(known)))
	}
	slices.SortStableFunc(split.pieces, func(a, b piece) int { return b.bytes - a.bytes })
	return split
}

func (s *fixedSplit) addPiece(name string, bytes int) {
	i := slices.IndexFunc(s.pieces, func(p piece) bool { return p.name == name })
	if i < 0 {
		s.pieces = append(s.pieces, piece{name: name, bytes: bytes})
	} else {
		s.pieces[i].bytes += bytes
	}
}

func (costs causeCosts) addFixed(log *parsedLog, split fixedSplit) {
	rest := split.cost
	take := func(c cause, bytes int) {
		cost := split.perByte.times(float64(bytes))
		costs.add(c, cost)
		rest = rest.minus(cost)
	}

	for _, p := range split.pieces {
		take(cause{kind: Fixed, name: p.name}, p.bytes)
	}
	if len(log.Schemas) == 0 {
		costs.add(causeSystemAndSchemas, rest)
		return
	}

	for _, schema := range log.Schemas {
		if !isMCPTool(schema.Name) {
			take(causeSchemas, schema.Bytes)
		}
	}
	costs.add(causeSystem, rest)
}

const (
	// largeFixed is more tokens than Claude Code or Codex brings by itself.
	largeFixed = 28_000
	// fixedShare is how much of a log's tokens they must be.
	fixedShare = 0.25
)

type fixedEvidence struct {
	tokens   float64
	share    float64
	requests int
	pieces   []piece
}

// findFixed passes over a log that starts in the middle, since its first request holds the history too.
func findFixed(log *parsedLog, split fixedSplit) []*finding {
	main := log.threads[0]
	var all amount
	for _, request := range main.requests {
		all = all.plus(request.cost)
	}

	isKnown := !log.Continued && !log.TotalsOnly && main.isMain
	if !isKnown || split.tokens < largeFixed || split.cost.tokens == 0 || split.cost.tokens < fixedShare*all.tokens {
		return nil
	}

	seen := fixedEvidence{tokens: split.tokens, share: split.cost.tokens / all.tokens, requests: len(main.requests), pieces: split.pieces}
	main.coversFixed = true
	return []*finding{{kind: kindFixed, first: int(main.requests[0].place), count: 1, cost: split.cost, evidence: seen}}
}
