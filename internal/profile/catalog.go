package profile

import (
	"encoding/json"
	"slices"
	"strings"

	"toolfit/internal/model/offer"
	"toolfit/internal/profile/logs"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
)

// A Catalog is as much of inspect's report as it takes to split the fixed context of logs that do not show it.
type Catalog struct {
	Format  int `json:"format"`
	Servers []struct {
		Name string `json:"name"`
		catalogEntry
		Tools []struct {
			Name   string `json:"name"`
			Tokens int    `json:"tokens"`
		} `json:"tools"`
		OnDemandTokens int `json:"on_demand_tokens"`
	} `json:"servers"`
	Skills       []catalogEntry `json:"skills"`
	Instructions []struct {
		Path string `json:"path"`
		catalogEntry
	} `json:"instructions"`
}

type catalogEntry struct {
	Tokens  int      `json:"tokens"`
	Clients []string `json:"clients"`
}

// isFor is true of any client for what was named by its path.
func (e catalogEntry) isFor(client string) bool {
	return len(e.Clients) == 0 || slices.Contains(e.Clients, client) || slices.Contains(e.Clients, "")
}

// ReadCatalog reads what toolfit inspect --format json has written.
func ReadCatalog(path string) (*Catalog, error) {
	const maxSize = 64 << 20

	text, err := textfile.Read(path, maxSize)
	if err != nil {
		return nil, err
	}
	c := new(Catalog)
	if json.Unmarshal([]byte(text), c) != nil || c.Format != 1 || c.Servers == nil && c.Skills == nil {
		return nil, usererror.At(path, 0, "this is not a report of inspect; write one with toolfit inspect --format json")
	}
	return c, nil
}

func bytesOf(tokens int) int { return int(float64(tokens) * bytesPerToken) }

// fillIn returns a log's schemas, and the pieces that it does not show. A client may load schemas
// on demand, so they count in full only where the log shows that it did not.
func (c *Catalog) fillIn(log *parsedLog) (schemas []logs.Schema, pieces []piece) {
	client := clientOfFormat[log.Format]
	schemas = log.Schemas
	isEager := log.loadsSchemasAtOnce()

	for _, server := range c.Servers {
		name := offer.ServerName(server.Name)
		switch {
		case len(log.Schemas) > 0 || !server.isFor(client):
		case isEager:
			for _, tool := range server.Tools {
				schemas = append(schemas, logs.Schema{Name: mcpPrefix + name + "__" + tool.Name, Bytes: bytesOf(tool.Tokens)})
			}
		default:
			pieces = append(pieces, piece{name: pieceServer + name, bytes: bytesOf(server.OnDemandTokens)})
		}
	}

	list := piece{name: pieceSkillList}
	for _, skill := range c.Skills {
		if skill.isFor(client) {
			list.bytes += bytesOf(skill.Tokens)
		}
	}
	if list.bytes > 0 && !log.hasPiece(pieceSkillList) {
		pieces = append(pieces, list)
	}

	showsInstructions := log.hasPiece(pieceInstructions)
	for _, file := range c.Instructions {
		if file.isFor(client) && !showsInstructions {
			pieces = append(pieces, piece{name: pieceInstructions + file.Path, bytes: bytesOf(file.Tokens)})
		}
	}
	return schemas, pieces
}

// loadsSchemasAtOnce reports whether a server's tool was called with no search for tools before it.
func (l *parsedLog) loadsSchemasAtOnce() bool {
	for it := range l.items() {
		switch {
		case it.kind != logs.Call:
		case isToolSearch(it.tool):
			return false
		case isMCPTool(it.tool):
			return true
		}
	}
	return false
}

func isToolSearch(tool string) bool {
	return tool == "ToolSearch" || tool == "tool_search" || tool == "load_tools"
}

func (l *parsedLog) hasPiece(prefix string) bool {
	for it := range l.items() {
		if strings.HasPrefix(it.piece, prefix) {
			return true
		}
	}
	return false
}
