package inspect

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
)

// Changes are the differences from an earlier report.
type Changes struct {
	// Before and After are the tokens of what both reports have measured, or only one has.
	Before int64    `json:"tokens_before"`
	After  int64    `json:"tokens_after"`
	Sizes  []Resize `json:"sizes"`
	Breaks []Break  `json:"breaking"`
	// Unknown names the servers that did not start, then or now.
	Unknown []string `json:"unknown,omitempty"`
}

// A Resize is a tool, a skill or a server's instructions that cost more or less. One that is new or gone has 0 on that side.
type Resize struct {
	Server string `json:"server,omitempty"`
	Tool   string `json:"tool,omitempty"`
	Skill  string `json:"skill,omitempty"`
	Before int64  `json:"before"`
	After  int64  `json:"after"`
}

// A BreakKind is a way in which a call that worked no longer does.
type BreakKind string

// The kinds.
const (
	ToolRemoved     BreakKind = "tool_removed"
	ArgumentRemoved BreakKind = "argument_removed"
	NowRequired     BreakKind = "now_required"
	TypeNarrowed    BreakKind = "type_narrowed"
	ValuesNarrowed  BreakKind = "values_narrowed"
	LimitTightened  BreakKind = "limit_tightened"
	OutputChanged   BreakKind = "output_changed"
)

// A Break is a change that breaks callers.
type Break struct {
	Kind     BreakKind `json:"kind"`
	Server   string    `json:"server"`
	Tool     string    `json:"tool"`
	Argument string    `json:"argument,omitempty"`
	// Detail has the types or values that are gone, or the new limit.
	Detail string `json:"detail,omitempty"`
}

func readReport(path string) (*Report, error) {
	const maxReport = 256 << 20

	text, err := textfile.Read(path, maxReport)
	if err != nil {
		return nil, err
	}
	r := new(Report)
	err = json.Unmarshal([]byte(text), r)
	switch {
	case r.Format > Format:
		return nil, usererror.At(path, 0, "this report is of format %d, and this toolfit reads up to %d; upgrade toolfit", r.Format, Format)
	case err != nil || r.Servers == nil || r.Format < 1 || hasNull(r):
		return nil, usererror.At(path, 0, "this is not a complete report; save one with: toolfit inspect --format json > FILE")
	}
	return r, nil
}

func hasNull(r *Report) bool {
	isBroken := func(s *Server) bool { return s == nil || slices.Contains(s.Tools, nil) }
	return slices.ContainsFunc(r.Servers, isBroken) || slices.Contains(r.Skills, nil)
}

func compare(before, after *Report) *Changes {
	c := &Changes{Sizes: []Resize{}, Breaks: []Break{}}
	serverName := func(s *Server) string { return s.Name }
	if len(before.Servers) == 1 && len(after.Servers) == 1 { // a command's name comes from its path, which may have changed
		serverName = func(*Server) string { return "" }
	}

	pair(before.Servers, after.Servers, serverName, func() *Server { return &Server{Status: Listed} }, c.addServer)
	pair(before.Skills, after.Skills, func(s *Skill) string { return s.Name }, func() *Skill { return new(Skill) }, func(was, is *Skill) {
		c.addSize(Resize{Skill: cmp.Or(is.Name, was.Name), Before: was.Tokens, After: is.Tokens})
	})
	slices.SortStableFunc(c.Sizes, func(a, b Resize) int { return int(b.After-b.Before) - int(a.After-a.Before) })
	return c
}

// pair calls use with the two sides of each name. One that is missing is given as blank.
func pair[T any](before, after []T, name func(T) string, blank func() T, use func(was, is T)) {
	left := slices.Clone(before)
	for _, is := range after {
		was := blank()
		if i := slices.IndexFunc(left, func(other T) bool { return name(other) == name(is) }); i >= 0 {
			was = left[i]
			left = slices.Delete(left, i, i+1)
		}
		use(was, is)
	}
	for _, was := range left {
		use(was, blank())
	}
}

func (c *Changes) addSize(r Resize) {
	c.Before += r.Before
	c.After += r.After
	if r.Before != r.After {
		c.Sizes = append(c.Sizes, r)
	}
}

func (c *Changes) addServer(was, is *Server) {
	server := cmp.Or(is.Name, was.Name)
	if was.Status != Listed || is.Status != Listed {
		c.Unknown = append(c.Unknown, server)
		return
	}

	c.addSize(Resize{Server: server, Before: was.InstructionTokens, After: is.InstructionTokens})
	pair(was.Tools, is.Tools, func(t *Tool) string { return t.Name }, func() *Tool { return new(Tool) }, func(was, is *Tool) {
		tool := cmp.Or(is.Name, was.Name)
		c.addSize(Resize{Server: server, Tool: tool, Before: was.Tokens, After: is.Tokens})
		for _, b := range breaksOf(was, is) {
			b.Server = server
			b.Tool = tool
			c.Breaks = append(c.Breaks, b)
		}
	})
}

func breaksOf(was, is *Tool) []Break {
	switch {
	case was.Name == "":
		return nil
	case is.Name == "":
		return []Break{{Kind: ToolRemoved}}
	}
	return append(inputBreaks(was.InputSchema, is.InputSchema), outputBreaks(was.OutputSchema, is.OutputSchema)...)
}

func byPath(schema json.RawMessage) (ordered []*Argument, found map[string]*Argument) {
	ordered = argumentsOf(schema)
	found = map[string]*Argument{"": {}}
	for _, a := range ordered {
		found[a.Path] = a
	}
	return ordered, found
}

// inputBreaks are the ways in which a schema takes less than it did. Of an object that is new or gone, the parts are not named.
func inputBreaks(before, after json.RawMessage) (breaks []Break) {
	earlier, was := byPath(before)
	later, is := byPath(after)
	for _, a := range earlier {
		if is[a.Path] == nil && is[a.parent] != nil && !a.isItem() {
			breaks = append(breaks, Break{Kind: ArgumentRemoved, Argument: a.Path})
		}
	}

	for _, a := range later {
		old := was[a.Path]
		if a.Required && was[a.parent] != nil && (old == nil || !old.Required) {
			breaks = append(breaks, Break{Kind: NowRequired, Argument: a.Path})
		}
		if old != nil {
			breaks = append(breaks, narrowings(old, a)...)
		}
	}
	return breaks
}

func (a *Argument) isItem() bool { return strings.HasSuffix(a.Path, "[]") }

func narrowings(was, is *Argument) (breaks []Break) {
	add := func(kind BreakKind, detail string) {
		breaks = append(breaks, Break{Kind: kind, Argument: is.Path, Detail: detail})
	}

	if lost := typesLacking(was.Types, is.Types); lost != nil {
		add(TypeNarrowed, strings.Join(lost, " or "))
	}
	if lost := valuesLacking(was.Values, is.Values); lost != nil {
		add(ValuesNarrowed, strings.Join(lost, ", "))
	}

	for _, key := range allLimits {
		old := gjson.ParseBytes(was.Limits[key])
		limit := gjson.ParseBytes(is.Limits[key])
		isLowered := slices.Contains(lowerLimits, key) && limit.Num < old.Num
		isRaised := slices.Contains(upperLimits, key) && limit.Num > old.Num
		isLooser := old.Exists() && (isLowered || isRaised)
		if limit.Exists() && limit.String() != old.String() && !isLooser {
			add(LimitTightened, fmt.Sprint(key, " ", limit.Raw))
		}
	}
	return breaks
}

// typesLacking returns those of some types that others do not cover. No types means any.
func typesLacking(some, others []string) (lacking []string) {
	if len(others) > 0 && len(some) == 0 {
		return []string{"any type"}
	}
	for _, name := range some {
		isCovered := len(others) == 0 || slices.Contains(others, name) || name == "integer" && slices.Contains(others, "number")
		if !isCovered {
			lacking = append(lacking, name)
		}
	}
	return lacking
}

// valuesLacking is typesLacking for the values of an enum.
func valuesLacking(some, others []json.RawMessage) (lacking []string) {
	if len(others) > 0 && len(some) == 0 {
		return []string{"any value"}
	}

	kept := map[string]bool{}
	for _, value := range others {
		kept[canonical(value)] = true
	}
	for _, value := range some {
		if len(others) > 0 && !kept[canonical(value)] {
			lacking = append(lacking, canonical(value))
		}
	}
	return lacking
}

// canonical is alike for the spellings of one value.
func canonical(value json.RawMessage) string {
	parsed := gjson.ParseBytes(value)
	if parsed.Type == gjson.String {
		return fmt.Sprintf("%q", parsed.Str)
	}
	return parsed.Get("@ugly").Raw
}

// outputBreaks are the parts of a result that a caller can no longer count on.
func outputBreaks(before, after json.RawMessage) (breaks []Break) {
	earlier, _ := byPath(before)
	_, is := byPath(after)
	for _, old := range earlier {
		a := is[old.Path]
		switch {
		case a == nil && is[old.parent] != nil:
			breaks = append(breaks, Break{Kind: OutputChanged, Argument: old.Path, Detail: "gone"})
		case a == nil:
		case old.Required && !a.Required:
			breaks = append(breaks, Break{Kind: OutputChanged, Argument: old.Path, Detail: "optional"})
		case typesLacking(a.Types, old.Types) != nil:
			types := cmp.Or(strings.Join(a.Types, " or "), "of any type")
			breaks = append(breaks, Break{Kind: OutputChanged, Argument: old.Path, Detail: types})
		}
	}
	return breaks
}
