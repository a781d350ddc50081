package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	. "toolfit/internal/support/testkit"
)

var kills = flag.Int("kills", 4, "at how many different writes TestRollbackOnDirectus kills a deploy")

// killAt runs a command, and kills it once the server has taken its nth write.
func (i install) killAt(s *server, n int, line string, more ...string) {
	cmd := i.command(line, more...)
	started := make(chan struct{})
	var writes atomic.Int64
	s.watch(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodGet || writes.Add(1) != int64(n) {
			next.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), r)
		<-started
		_ = cmd.Process.Kill()
	})
	defer s.meddle.Store(nil)

	Must(i.t, cmd.Start())
	close(started)
	_ = cmd.Wait()
	Equal(i.t, "the exit code of a killed command", cmd.ProcessState.ExitCode(), -1)
}

func (i install) exported() map[string]string {
	Must(i.t, os.RemoveAll(i.path("exported")))
	i.run("packctl export exported --platform directus --target target.yaml --name copy --with files")
	return filesIn(i.t, i.path("exported"))
}

func TestRollbackOnDirectus(t *testing.T) {
	t.Parallel()
	s := directus(t)
	empty := everything(s)
	i := newInstall(t, s, nil, noLateWrites)
	Unpack(t, "testdata/template.txtar", i.path("club"))
	i.run("packctl import pack --platform directus --from club")
	i.write(map[string]string{
		"pack/dashboards/old.yaml": "{name: Old, panels: [{name: Count, type: label, position_x: 1, position_y: 1, width: 4, height: 4}]}",
		"pack/collections/notes.yaml": `{collection: notes, schema: {}, meta: {note: First}, fields: [
			{field: id, type: integer, schema: {is_primary_key: true}}, {field: gone, type: string, schema: {}}]}`,
	})

	t.Log("the way back from a first deploy leaves nothing")
	i.apply(0, "deploy")
	i.apply(0, "rollback", "*=delete", "*=destroy")
	sameLines(t, everything(s), empty)

	i.apply(0, "deploy")
	before := i.exported()
	version := i.run("packctl status --target target.yaml --format json").json("targets.0.version").Str
	i.edit("pack.yaml", version, "9.0.0")
	i.edit("assets/files/dddddddd-0000-4000-8000-000000000003.svg", "blue", "green")
	i.edit("settings.json", `"Club"`, `"Society", "public_note": "Members only"`)
	i.edit("collections/notes.yaml", "First", "Second", "field: gone", "field: added")
	i.edit("dashboards/old.yaml", "name: Old", "name: New")
	i.write(map[string]string{"pack/roles/new.yaml": "name: Guests"})

	goBack := func(t *testing.T) {
		i.apply(0, "rollback", "*=delete", "*=destroy")
		sameFiles(t, i.exported(), before)
		Equal(t, "the status", i.run("packctl status --target target.yaml --format json").json("targets.0.[version,state,drift]").Raw,
			`["`+version+`","up to date",0]`)
	}
	s.writes.Store(0)
	i.apply(0, "deploy", "*=delete")
	writes := int(s.writes.Load())
	goBack(t)
	Contains(t, i.exits(3, "packctl rollback"+i.args).stderr, "no deploy")

	// The first write takes the lease, and so changes nothing of the pack's.
	for _, n := range rand.New(rand.NewPCG(1, 0)).Perm(writes - 1)[:min(*kills, writes-1)] {
		t.Run(fmt.Sprint("killed at write ", n+2), func(t *testing.T) {
			hash := i.plan("discover", "*=delete").json("plan").Str
			i.killAt(s, n+2, "packctl deploy"+i.args+" --decide *=delete --plan "+hash)
			goBack(t)
		})
	}

	t.Log("it says what cannot come back")
	s.call("POST /items/notes", `{"id": 1, "gone": "a value"}`)
	i.apply(0, "deploy", "*=delete", "fields=destroy")
	Contains(t, i.run("packctl rollback"+i.args).stdout, "Roll back to", "cannot come back: the data in fields/notes.gone")
}

func TestARollbackFileHasNoSecret(t *testing.T) {
	t.Parallel()
	s, _ := sample(t, nil)
	i := newInstall(t, s, lookup(`["${var.key}", "${var.pin}"]`))
	i.apply(0, "deploy")
	i.edit("pack.yaml", "pass-phrase-123", "newer-phrase-456")
	i.edit("lookups.json", `"L"`, `"M"`, `, "${var.pin}"`, "")
	i.apply(0, "deploy")

	files, _ := filepath.Glob(i.home + "/.cache/packctl/rollback/*/*")
	info, err := os.Stat(files[0])
	Must(t, err)
	Equal(t, "the mode", info.Mode().Perm(), 0o600)
	Contains(t, ReadFile(t, files[0]), `"L"`)
	Lacks(t, i.cache(), "phrase", `"4711"`, s.token)
	Contains(t, i.run("packctl rollback"+i.args).stdout, "cannot come back: the secrets in lookups/l")
	i.apply(0, "rollback")
	Equal(t, "the name", s.call("GET /api/lookups/l").Get("data.name").Str, "L")
}
