package record

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"toolfit/internal/support/lazyregexp"
)

// driversDir holds a folder for each driver of a run after the first, whose files are the run's own.
const driversDir = "drivers"

// BuiltinAgent is the name of our own.
const BuiltinAgent = "builtin"

// A Driver is an agent with a model. Either name may be unknown for trials from a CSV file.
type Driver struct {
	Agent string `json:"agent"`
	Model string `json:"model"` // as the user named it
}

func (d Driver) String() string {
	if d.Agent == "" || d.Model == "" {
		return cmp.Or(d.Agent, d.Model, "an unnamed model")
	}
	return d.Agent + " with " + d.Model
}

// A LeftOut is a pair that was named, and cannot work together.
type LeftOut struct {
	Driver Driver `json:"driver"`
	Reason string `json:"reason"`
}

func (l LeftOut) String() string { return l.Driver.String() + ", since " + l.Reason }

// Driver returns who made the trial.
func (k Key) Driver() Driver { return Driver{Agent: k.Agent, Model: k.Model} }

// Driver returns who made the trials that the manifest describes.
func (m *Manifest) Driver() Driver { return Driver{Agent: m.Agent.Name, Model: m.Model} }

// DriverDirs returns the folder of each driver of a run, in the order in which they joined it.
// The first is the run's own. Each has a manifest and trials, and can be read as a run by itself.
func DriverDirs(run string) []string {
	manifests, _ := fs.Glob(os.DirFS(run), driversDir+"/*/"+ManifestFile) // only a bad pattern is an error

	var further []string
	for _, manifest := range manifests {
		if dir := filepath.Join(run, filepath.Dir(manifest)); placeOf(dir) > 0 {
			further = append(further, dir)
		}
	}
	slices.SortStableFunc(further, func(a, b string) int { return placeOf(a) - placeOf(b) })
	return append([]string{run}, further...)
}

// placeOf returns the number that a driver's folder starts with, or 0.
func placeOf(dir string) int {
	number, _, _ := strings.Cut(filepath.Base(dir), "-")
	place, _ := strconv.Atoi(number)
	return place
}

var notInNames = lazyregexp.New(`[^A-Za-z0-9._]+`)

// NextDriverDir names the folder for a driver that joins a run whose drivers have these folders.
func NextDriverDir(run string, taken []string, d Driver) string {
	const maxName = 80

	if !slices.Contains(taken, run) {
		return run
	}
	last := 1
	for _, dir := range taken {
		if dir != run {
			last = max(last, placeOf(dir))
		}
	}

	name := notInNames.ReplaceAllString(d.Agent+"-"+d.Model, "-")
	return filepath.Join(run, driversDir, fmt.Sprintf("%d-%s", last+1, name[:min(len(name), maxName)]))
}
