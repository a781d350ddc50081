package inspect

import (
	"toolfit/internal/model/tokens"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/textfile"
)

// An InstructionFile is one such as CLAUDE.md. It is in the report for profile, and in no total.
type InstructionFile struct {
	Path    string   `json:"path"`
	Tokens  int64    `json:"tokens"`
	Clients []string `json:"clients"`
}

func (in *inventory) addInstructions(client mcpconfig.Client) {
	seen := map[string]bool{} // in the home folder, a project's file may be the user's own
	for _, path := range client.Instructions {
		if !seen[path] && exists(path) {
			in.instructions = append(in.instructions, InstructionFile{Path: path, Clients: []string{client.Name}})
		}
		seen[path] = true
	}
}

func countInstructions(files []InstructionFile) (counted []InstructionFile) {
	for _, file := range files {
		if text, err := textfile.Read(file.Path, textfile.SourceLimit); err == nil {
			file.Tokens = tokens.Count(text)
			counted = append(counted, file)
		}
	}
	return counted
}
