package mcpconfig

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"toolfit/internal/support/envvar"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/strictjson"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
)

const (
	// maxFile leaves room for a ~/.claude.json that has years of history.
	maxFile = 256 << 20
	// maxDepth keeps the parsers, which call themselves, within their stack.
	maxDepth = 200
)

// A Server is an entry in a file.
type Server struct {
	Name string
	Entry
	File string
	Line int
	// Local is set for one that the file has under the project's path, as Claude Code's does.
	Local bool
	// Err says what is wrong with the entry. It does not keep the others from being read.
	Err error
}

// A File is what a client's configuration says of servers.
type File struct {
	Servers []*Server
	// Off names servers that are switched off, in whichever of the client's files they stand.
	Off []string
	// Only, unless it is empty, names the only ones that are on.
	Only []string
	// HasRoot is false for a file that has no place for servers.
	HasRoot bool
}

// roots are where the clients keep their servers. "mcp.servers" is in VS Code's settings.
var roots = []string{"mcpServers", "servers", "mcp_servers", "mcp.servers", `mcp\.servers`}

// Read reads a client's configuration, as it holds in a project's folder.
func Read(path, project string) (*File, error) {
	text, err := textfile.Read(path, maxFile)
	if err != nil {
		return nil, err
	}
	return Parse(path, text, project)
}

// IsTOML reports whether a file is Codex's kind. All others are JSON, perhaps with comments.
func IsTOML(path string) bool { return strings.EqualFold(filepath.Ext(path), ".toml") }

// Parse is Read for a file's text.
func Parse(path, text, project string) (*File, error) {
	r := &reader{path: path, text: text, isTOML: IsTOML(path)}
	top, err := r.parse()
	if err != nil {
		return nil, err
	}

	own := top.Get("projects." + gjson.Escape(project))
	f := &File{
		Off:  names(own.Get("disabledMcpServers"), own.Get("disabledMcpjsonServers"), top.Get("mcp.excluded")),
		Only: names(top.Get("mcp.allowed")),
	}
	f.add(r, own.Get("mcpServers"), true)
	for _, root := range roots {
		f.add(r, top.Get(root), false)
	}

	// A plugin's file has its servers at the top, and a README may show one entry alone.
	if !f.HasRoot && isEntry(top) {
		f.add(r, gjson.Parse(`{"server":`+top.Raw+`}`), false)
	}
	if !f.HasRoot && slices.ContainsFunc(top.Get("@values").Array(), isEntry) && filepath.Base(path) != "settings.json" {
		f.add(r, top, false)
	}
	return f, nil
}

func isEntry(value gjson.Result) bool {
	return value.Get("command").Type == gjson.String || value.Get("url").Type == gjson.String && value.Get("type").Str != "git"
}

func names(lists ...gjson.Result) (all []string) {
	for _, list := range lists {
		for _, name := range list.Array() {
			all = append(all, name.Str)
		}
	}
	return all
}

func (f *File) add(r *reader, servers gjson.Result, local bool) {
	if !servers.IsObject() {
		return
	}

	f.HasRoot = true
	for name, entry := range servers.ForEach {
		s := &Server{Name: name.Str, File: r.path, Line: r.lineOf(name), Local: local}
		s.Entry, s.Err = r.entry(entry)

		// Of a name that is repeated the last counts, as it does for the clients.
		f.Servers = slices.DeleteFunc(f.Servers, func(other *Server) bool { return other.Name == s.Name && other.Local == local })
		f.Servers = append(f.Servers, s)
	}
}

// A reader reads one file.
type reader struct {
	path, text string
	isTOML     bool
}

// parse returns the file as plain JSON. What was JSON with comments keeps its offsets.
func (r *reader) parse() (gjson.Result, error) {
	if strings.TrimSpace(r.text) == "" {
		return gjson.Parse("{}"), nil
	}
	if strings.HasPrefix(strings.TrimSpace(r.text), "```") {
		return gjson.Result{}, usererror.At(r.path, 1, "the lines of ``` around this were pasted with it; remove them")
	}
	if offset := tooDeep(r.text); offset >= 0 {
		return gjson.Result{}, usererror.At(r.path, lineAt(r.text, offset), "nested deeper than the limit of %d levels", maxDepth)
	}
	if r.isTOML {
		return r.parseTOML()
	}

	plain := []byte(r.text)
	if !json.Valid(plain) {
		var err error
		if plain, err = hujson.Standardize(append(plain, '\n')); err != nil {
			return gjson.Result{}, r.notJSON(err)
		}
	}
	return gjson.ParseBytes(plain), nil
}

var bracketOrText = lazyregexp.New(`"(?:[^"\\\n]|\\.)*"|[\[\]{}]`)

// tooDeep returns the offset at which brackets nest past the limit, or -1.
func tooDeep(text string) int {
	depth := 0
	for offset := 0; ; {
		found := bracketOrText().FindStringIndex(text[offset:])
		if found == nil {
			return -1
		}

		switch text[offset+found[0]] {
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		if depth > maxDepth {
			return offset + found[0]
		}
		offset += found[1]
	}
}

var hujsonPlace = lazyregexp.New(`line (\d+), column (\d+)`)

// notJSON leaves out the parser's own words, which quote the file and so perhaps a secret.
func (r *reader) notJSON(err error) error {
	line := 0
	column := "?"
	if place := hujsonPlace.FindStringSubmatch(err.Error()); place != nil {
		line, _ = strconv.Atoi(place[1])
		column = place[2]
	}
	return usererror.At(r.path, line, "this is not JSON, at column %s; look for a missing comma, quote or bracket, "+
		"and for curly quotes or no-break spaces that came from a web page", column)
}

func (r *reader) parseTOML() (gjson.Result, error) {
	var top struct {
		Servers map[string]any `json:"mcp_servers" toml:"mcp_servers"`
	}
	if _, err := toml.Decode(r.text, &top); err != nil {
		bad, _ := errors.AsType[toml.ParseError](err)
		return gjson.Result{}, usererror.At(r.path, bad.Position.Line, "this is not TOML as Codex has it, at column %d; "+
			"look for a missing quote or bracket, a no-break space, or a key that stands twice", bad.Position.Col)
	}

	data, err := json.Marshal(top)
	if err != nil {
		return gjson.Result{}, usererror.At(r.path, 0, "%v", err)
	}
	return gjson.ParseBytes(data), nil
}

func (r *reader) lineOf(name gjson.Result) int {
	if !r.isTOML {
		return lineAt(r.text, min(name.Index, len(r.text)))
	}
	table := regexp.MustCompile(`mcp_servers\.["']?` + regexp.QuoteMeta(name.Str) + `["']?[.\]]`).FindStringIndex(r.text)
	if table == nil {
		return 0
	}
	return lineAt(r.text, table[0])
}

func (r *reader) entry(written gjson.Result) (Entry, error) {
	var keys struct {
		Entry
		Synonyms
	}
	if err := json.Unmarshal([]byte(scalarsAsText(written)), &keys); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			key := strings.TrimPrefix(strings.TrimPrefix(wrong.Field, "Entry."), "Synonyms.")
			err = fmt.Errorf("%s must be %s", strings.TrimSpace("the entry's "+key), strictjson.Shape(wrong.Type))
		}
		return Entry{}, err
	}

	e := keys.Entry
	switch {
	case r.isTOML: // Codex fills in no variables
		e = e.Map(envvar.Quote)
	case filepath.Base(filepath.Dir(r.path)) == ".gemini" || filepath.Base(r.path) == "settings.json" || keys.HTTPURL != "":
		e = e.Map(func(text string) string { return bareVariable.ReplaceAllString(text, "$${$1:-$$$1}") })
	}
	e.Absorb(keys.Synonyms)

	if e.URL != "" && e.Command == "" { // clients pass over these
		e.Env = nil
		e.Args = nil
	}
	return e, e.Check()
}

// bareVariable is Gemini CLI's $NAME, which stays as it is if there is no such variable.
var bareVariable = lazyregexp.New(`\$([A-Za-z_]\w*)`)

// scalarsAsText quotes the numbers and flags that stand where an entry has texts, and keeps their spelling.
func scalarsAsText(entry gjson.Result) string {
	text := entry.Raw
	for _, key := range []string{"args", "env", "headers"} {
		if entry.Get(key).Type != gjson.JSON {
			continue
		}
		for name, value := range entry.Get(key).ForEach {
			if value.Type == gjson.Number || value.IsBool() {
				text, _ = sjson.Set(text, key+"."+gjson.Escape(name.String()), value.Raw)
			}
		}
	}
	return text
}
