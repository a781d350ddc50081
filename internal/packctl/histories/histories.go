// Package histories plays seeded histories of a tenancy: new versions of a pack, a customer's edits
// and deletes, faults, and deploys at the same time. No command links it. It fails a history in which
//
//   - a customer's value is lost, or an object that they deleted comes back, without a decision,
//   - an object is there twice, or two runs write at the same time, or
//   - the tenancy does not come to be as the pack has it once the faults end.
package histories

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"toolfit/internal/packctl/value"
	"toolfit/internal/support/testkit"
)

// A Stage is the server on which a history is played. It must have no dashboards, panels or presets.
type Stage struct {
	Server       http.Handler
	Token        string
	PlatformFile string // its text; "" for the built-in directus
}

// A Tally counts what histories have met, so that a test can see that they met everything.
type Tally map[string]int

// The kinds that a pack has.
const (
	dashboards = "dashboards"
	panels     = "panels"
	presets    = "presets"
)

var kinds = []string{dashboards, panels, presets}

// freeFields are those that the pack and the customer both set.
var freeFields = map[string][]string{
	dashboards: {"note", "color", "icon"},
	panels:     {"note", "color", "icon"},
	presets:    {"search", "color", "icon", "layout"},
}

// A name is an object's kind and its key in the pack.
type name struct{ kind, key string }

func (n name) String() string { return n.kind + "/" + n.key }

// A place is one field of one object.
type place struct {
	name
	field string
}

type history struct {
	testing.TB
	Stage
	dir string

	mu      sync.Mutex // guards all that follows, while deploys run
	random  *rand.Rand
	tally   Tally
	log     []string
	counter int // makes every value one of its own

	version int
	pack    map[name]value.Object

	customers map[place]string // the customer's values that no decision has given up
	deleted   map[name]bool    // what the customer has deleted, and no decision has brought back
	certain   map[name]bool    // the objects that a finished deploy has seen as the pack's
	adopted   map[name]bool    // those that have been nobody's at some time

	late       sync.WaitGroup // the writes that have been answered and are yet to land
	lateWrites int
	alone      bool       // only one run is under way
	writers    []*network // whose writes to the pack's objects came, in order
}

// Play plays the history of a seed, and leaves the stage empty.
func Play(t testing.TB, seed uint64, stage Stage) Tally {
	const events = 10

	h := &history{
		TB:        t,
		Stage:     stage,
		dir:       t.TempDir(),
		random:    rand.New(rand.NewPCG(seed, 0)),
		tally:     Tally{},
		pack:      map[name]value.Object{},
		customers: map[place]string{},
		deleted:   map[name]bool{},
		certain:   map[name]bool{},
		adopted:   map[name]bool{},
	}
	testkit.WriteFiles(t, h.dir, map[string]string{
		"target.yaml": "url: http://localhost\ntoken: '" + stage.Token + "'\nproduction: false\nsettle: " + settle.String() + "\nlease: " + leaseTime.String(),
	})

	h.newVersion()
	h.deploy()
	for range events {
		h.happen()
	}

	h.converge()
	h.clear()
	return h.tally
}

func (h *history) happen() {
	switch h.random.IntN(6) {
	case 0, 1:
		h.newVersion()
		h.deploy()
	case 2:
		h.deploy()
	case 3, 4:
		h.late.Wait()
		h.customerEdits(pick(h, kinds))
	default:
		h.late.Wait()
		h.customerAddsOrDeletes()
	}
}

func pick[T any](h *history, from []T) T { return from[h.random.IntN(len(from))] }

func (h *history) oneIn(n int) bool { return h.random.IntN(n) == 0 }

// note counts an event, and logs it for the case that the history fails.
func (h *history) note(event string, about ...any) {
	h.tally[event]++
	h.log = append(h.log, strings.TrimSpace(fmt.Sprintln(append([]any{event}, about...)...)))
}

func (h *history) failf(format string, args ...any) {
	h.late.Wait()
	h.Fatalf("%s\n%s", fmt.Sprintf(format, args...), strings.Join(h.log, "\n"))
}

// newValue returns a value that has never been used, and whose first letter shows who chose it.
func (h *history) newValue(letter string) string {
	h.counter++
	return fmt.Sprint(letter, h.counter)
}

func uuid(n int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", n) }

func newPanel(id, dashboard string) value.Object {
	return value.Object{"id": id, "dashboard": dashboard, "name": id, "type": "label", "position_x": 1, "position_y": 1, "width": 4, "height": 4}
}

// possibleObjects returns all that any version may have, with the fields that never change.
func possibleObjects() map[name]value.Object {
	all := map[name]value.Object{}
	for n := range 3 {
		board := uuid(n % 2)
		bookmark := fmt.Sprint("b", n)
		all[name{dashboards, board}] = value.Object{"id": board, "name": board}
		all[name{panels, uuid(10 + n)}] = newPanel(uuid(10+n), board)
		all[name{presets, "directus_files." + bookmark}] = value.Object{"collection": "directus_files", "bookmark": bookmark}
	}
	return all
}

func sortedNames[V any](m map[name]V) []name {
	return slices.SortedFunc(maps.Keys(m), func(a, b name) int { return strings.Compare(a.String(), b.String()) })
}

// newVersion adds and drops objects, and sets, changes and drops fields.
func (h *history) newVersion() {
	h.version++
	all := possibleObjects()
	for _, n := range sortedNames(all) {
		switch object := h.pack[n]; {
		case object == nil && !h.oneIn(3):
			h.pack[n] = all[n]
			h.changeFields(n)
		case object != nil && h.oneIn(8):
			delete(h.pack, n)
		case object != nil && h.oneIn(2):
			h.changeFields(n)
		}
	}

	maps.DeleteFunc(h.pack, func(n name, object value.Object) bool {
		return n.kind == panels && h.pack[name{dashboards, value.Text(object["dashboard"])}] == nil
	})
	h.note("version", h.version, h.pack)
	h.writePack()
}

func (h *history) changeFields(n name) {
	for _, field := range freeFields[n.kind] {
		switch h.random.IntN(4) {
		case 0:
			h.pack[n][field] = h.newValue("p")
		case 1:
			delete(h.pack[n], field)
		}
	}
}

func (h *history) writePack() {
	files := map[string]string{"pack.yaml": fmt.Sprintf("name: p\nversion: %d.0.0\nplatform: directus", h.version)}
	if h.PlatformFile != "" {
		files["pack.yaml"] = strings.Replace(files["pack.yaml"], "directus", "platform.yaml", 1)
		files["platform.yaml"] = h.PlatformFile
	}

	for _, kind := range kinds {
		objects := []any{}
		for _, n := range sortedNames(h.pack) {
			if n.kind == kind {
				objects = append(objects, h.pack[n])
			}
		}
		files[kind+".json"] = string(value.Encode(objects))
	}

	testkit.WriteFiles(h, filepath.Join(h.dir, "pack"), files)
}
