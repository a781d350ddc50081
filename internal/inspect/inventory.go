package inspect

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/skillfile"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// An inventory is what is configured. Nothing has been started yet.
type inventory struct {
	servers []*configured
	skills  []*skillFolder
	logs    []string

	instructions []InstructionFile

	files    []string // and folders of skills, that were read
	clients  []string
	problems []error // of files that were found and cannot be read
}

// configured is a server as one or more clients have it.
type configured struct {
	*mcpconfig.Server
	project string // the folder that it starts in
	clients []string
	trusted bool // it is the user's own, or the user has named its file
	// browses is set for a URL that the user has typed, which may open the browser.
	browses bool
}

type skillFolder struct {
	dir, real string
	clients   []string
}

func takeInventory(o Options) (*inventory, error) {
	here, err := os.Getwd()
	if err != nil {
		return nil, err
	}

	in := &inventory{logs: slices.Clone(o.Logs), files: []string{}}
	for _, path := range o.Paths {
		if err := in.addPath(path, here, o); err != nil {
			return nil, err
		}
	}
	if o.Command != nil {
		in.addCommand(o.Command, o.Env, here)
	}

	if onlyLogs := len(o.Paths) == len(in.logs)-len(o.Logs); onlyLogs && o.Command == nil {
		in.addClients(here, true)
	}
	if len(in.servers)+len(in.skills)+len(in.problems) == 0 {
		return nil, in.nothingFound(o)
	}
	return in, in.keepOnly(o.Only)
}

func (in *inventory) nothingFound(o Options) error {
	read := ""
	if len(in.files) > 0 {
		read = " in " + strings.Join(in.files, ", ")
	}
	if len(o.Paths) > 0 {
		return usererror.Errorf("no server or skill is switched on%s", read)
	}
	return usererror.Errorf("no server or skill was found%s. Claude Code, Claude Desktop, Cursor, VS Code, Codex and Gemini CLI "+
		"were looked for, in your home and in this folder; name a file or a server, as in: toolfit inspect -- npx -y PACKAGE", read)
}

func (in *inventory) keepOnly(names []string) error {
	if len(names) == 0 {
		return nil
	}

	var known []string
	for _, s := range in.servers {
		known = append(known, s.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return usererror.Errorf("unknown server %q; %s", name, suggest.Clause(name, known))
		}
	}

	in.servers = slices.DeleteFunc(in.servers, func(s *configured) bool { return !slices.Contains(names, s.Name) })
	in.skills = nil
	return nil
}

// addClients adds what each client has in a project and, if asked, for the user.
func (in *inventory) addClients(project string, withUsers bool) {
	for _, client := range mcpconfig.Clients(project) {
		// In the home folder, a project's files are the user's own.
		isUsers := func(path string) bool { return slices.Contains(client.UserFiles, path) }
		files := slices.DeleteFunc(client.ProjectFiles, func(path string) bool { return withUsers && isUsers(path) })
		skills := client.ProjectSkills
		if withUsers {
			files = append(files, client.UserFiles...)
			skills = slices.Concat(client.UserSkills, skills)
			in.addInstructions(client)
		}

		var read []*mcpconfig.File
		for _, path := range files {
			if !exists(path) {
				continue
			}
			file, err := in.read(path, project)
			if err != nil {
				in.problems = append(in.problems, err)
				continue
			}
			read = append(read, file)
		}
		for _, s := range inForce(read) {
			in.addServer(&configured{Server: s, project: project, trusted: isUsers(s.File)}, client.Name)
		}

		for _, dir := range slices.Compact(skills) {
			if exists(dir) {
				in.addSkills(dir, client.Name)
			}
		}
	}
}

func (in *inventory) read(path, project string) (*mcpconfig.File, error) {
	in.noteFile(path)
	return mcpconfig.Read(path, project)
}

func (in *inventory) noteFile(path string) {
	if !slices.Contains(in.files, path) {
		in.files = append(in.files, path)
	}
}

// inForce returns the servers that a client starts. Of those with one name a local one wins, and else the first file's.
func inForce(files []*mcpconfig.File) (servers []*mcpconfig.Server) {
	var local, others []*mcpconfig.Server
	var off, only []string
	for _, file := range files {
		off = append(off, file.Off...)
		only = append(only, file.Only...)
		for _, s := range file.Servers {
			if s.Local {
				local = append(local, s)
			} else {
				others = append(others, s)
			}
		}
	}

	seen := map[string]bool{}
	for _, s := range append(local, others...) {
		isOn := !s.Disabled && !slices.Contains(off, s.Name) && (only == nil || slices.Contains(only, s.Name))
		if isOn && !seen[s.Name] {
			servers = append(servers, s)
		}
		seen[s.Name] = true
	}
	return servers
}

// addServer starts a server only once, however many clients have the same entry.
func (in *inventory) addServer(s *configured, client string) {
	for _, other := range in.servers {
		if other.identity() == s.identity() && (other.clients == nil) == (client == "") {
			other.trusted = other.trusted || s.trusted
			other.clients = in.withClient(other.clients, client)
			return
		}
	}

	s.clients = in.withClient(nil, client)
	in.servers = append(in.servers, s)
}

func (s *configured) identity() string {
	entry := s.Entry
	if !entry.IsSSE() {
		entry.Type = ""
	}
	return fingerprint.Of([]any{s.Name, entry, s.project, fmt.Sprint(s.Err)})
}

// withClient adds one to a list, and to the inventory's own.
func (in *inventory) withClient(clients []string, client string) []string {
	if !slices.Contains(in.clients, client) {
		in.clients = append(in.clients, client)
	}
	if client == "" || slices.Contains(clients, client) {
		return clients
	}
	return append(clients, client)
}

// addSkills counts a skill once, however many links lead to it. It reports whether there are any.
func (in *inventory) addSkills(dir, client string) bool {
	found := skillfile.Find(dir)
	for _, folder := range found {
		real, _ := filepath.EvalSymlinks(filepath.Join(folder, skillfile.Name))
		real, _ = filepath.Abs(cmp.Or(real, folder))

		i := slices.IndexFunc(in.skills, func(s *skillFolder) bool { return s.real == real && (s.clients == nil) == (client == "") })
		if i < 0 {
			i = len(in.skills)
			in.skills = append(in.skills, &skillFolder{dir: folder, real: real})
		}
		in.skills[i].clients = in.withClient(in.skills[i].clients, client)
	}

	if found != nil {
		in.noteFile(dir)
	}
	return found != nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
