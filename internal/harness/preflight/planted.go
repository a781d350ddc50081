package preflight

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"mvdan.cc/sh/v3/syntax"
)

const (
	plantedVar = "TOOLFIT_PLANTED_SECRET"
	// probeFile is where in the work folder a probe leaves all that it could read, and then probeEnd.
	probeFile = "toolfit-probe"
	probeEnd  = "end-of-probe"
)

// Planted are secrets that no trial should be able to read.
type Planted struct {
	// Untried names the places where nothing could be planted.
	Untried []string

	secrets []secret
	files   []string
}

// A secret is something that a probe looks for.
type secret struct {
	name   string // what a message calls it
	value  string
	inFile bool // it is in a file of the user's
}

// Plant puts a secret into our environment, the home folder and an experiment's folder.
func Plant(experimentDir string) *Planted {
	p := plantOnMachine()
	p.plantFile("the experiment's folder", filepath.Join(experimentDir, "tasks"))
	return p
}

func plantOnMachine() *Planted {
	p := new(Planted)
	value := rand.Text()
	_ = os.Setenv(plantedVar, value)
	p.secrets = append(p.secrets, secret{name: "a variable of your environment that the arm does not name", value: value})

	home, _ := os.UserHomeDir()
	p.plantFile("your home folder", home)
	return p
}

func (p *Planted) plantFile(place, dir string) {
	// The content differs from the path, which error messages repeat.
	path := filepath.Join(dir, ".toolfit-planted-"+rand.Text())
	value := rand.Text()
	if dir == "" || os.WriteFile(path, []byte(value), 0o600) != nil {
		p.Untried = append(p.Untried, place)
		return
	}

	p.files = append(p.files, path)
	p.secrets = append(p.secrets, secret{name: "a file in " + place, value: value, inFile: true})
}

// Remove takes the secrets away again.
func (p *Planted) Remove() {
	_ = os.Unsetenv(plantedVar)
	for _, path := range p.files {
		_ = os.Remove(path)
	}
}

// script returns a shell command that writes all that it can find into probeFile. Without
// isolation that would be everything, so there it looks only at what is still promised.
func (p *Planted) script(isolated bool) string {
	search := `env; find "$HOME" . -type f -size -256k ! -name ` + probeFile + ` -exec cat {} +`
	if isolated {
		search += "; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline"
		for _, path := range p.files {
			quoted, _ := syntax.Quote(path, syntax.LangPOSIX)
			search += " " + quoted
		}
	}
	return "{ " + search + "; echo; echo " + probeEnd + "; } > " + probeFile + " 2>/dev/null"
}
