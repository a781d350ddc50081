package experiment

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"toolfit/internal/harness/surface"
	"toolfit/internal/support/envvar"
	"toolfit/internal/support/mcpconfig"
)

// A Borrowed variable is read from a client's configuration unless the environment has it.
// So an experiment can use a credential that the user has there, and hold no copy of it.
type Borrowed struct {
	File    string `json:"file" jsonschema:"The client's configuration."`
	Project string `json:"project,omitempty" jsonschema:"The folder under which the file has the server, as Claude Code's does."`
	Server  string `json:"server" jsonschema:"The server's name there."`
	Key     string `json:"key" jsonschema:"Where in its entry the credential stands, like env.API_KEY, headers.Authorization, args.2 or url."`
}

// read takes relative paths from a folder.
func (b Borrowed) read(dir string) (string, error) {
	home, _ := os.UserHomeDir()
	path := surface.Locate(b.File, dir, home)
	file, err := mcpconfig.Read(path, surface.Locate(cmp.Or(b.Project, filepath.Dir(path)), dir, home))
	if err != nil {
		return "", err
	}

	for _, server := range file.Servers {
		if value, found := server.SecretAt(b.Key); found && server.Name == b.Server {
			return envvar.Expand(value, envvar.Environment)
		}
	}
	return "", fmt.Errorf("%s has no credential at %s of the server %s", path, b.Key, b.Server)
}

// fromEnvironment returns a variable of our own environment, or else the one that is borrowed under its name.
func (e *Experiment) fromEnvironment(name string) (string, error) {
	variable := envvar.InEnvironment(name)
	value, err := envvar.Environment(name)
	borrowed, isBorrowed := e.Variables[variable]
	if err == nil || !isBorrowed {
		return value, err
	}

	if value, err = borrowed.read(e.Dir); err != nil {
		return "", fmt.Errorf("the variable %s is not set, and cannot be read from its file (%v); export it", variable, err)
	}
	return value, nil
}
