package packctl_test

import (
	"context"
	"fmt"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"toolfit/internal/packctl"
	"toolfit/internal/packctl/plan"
	"toolfit/internal/packctl/review"
	"toolfit/internal/packctl/tenancy"
	"toolfit/internal/packctl/value"
	. "toolfit/internal/support/testkit"
)

// The ids and names of the pack's objects start with ours, and those of strangers with theirs.
const (
	ours   = "our"
	theirs = "their"
)

// drawObjects draws a few objects with sound references. Their ids and names come from small pools,
// so that two draws overlap in every way: same id, same name, swapped names, moved children.
func drawObjects(t *rapid.T, prefix string, outside tenancy.Objects) tenancy.Objects {
	all := tenancy.Objects{}
	pick := func(kind string) any {
		pool := slices.Concat(all[kind], outside[kind])
		if len(pool) == 0 {
			return nil
		}
		return rapid.SampledFrom(pool).Draw(t, kind)["id"]
	}

	for _, kind := range []string{"lookups", "fields", "workspaces", "insights", "dashboards"} {
		names := rapid.Permutation([]string{"x", "y", "z"}).Draw(t, "names")
		for i, id := range rapid.SliceOfNDistinct(rapid.IntRange(1, 3), 0, 3, rapid.ID).Draw(t, kind) {
			o := value.Object{"id": fmt.Sprint(prefix, kind[:1], id), "name": prefix + names[i]}
			if rapid.Bool().Draw(t, "disabled") {
				o["enabled"] = false
			}

			switch kind {
			case "fields":
				o["lookup"] = pick("lookups")
			case "insights":
				o["workspace"] = pick("workspaces")
				o["group_by"] = pick("fields")
			case "dashboards":
				o["workspace"] = pick("workspaces")
				o["tiles"] = []any{value.Object{"insight": pick("insights")}}
			}
			all[kind] = append(all[kind], o)
		}
	}

	for _, w := range all["workspaces"] {
		w["home"] = pick("dashboards")
	}
	return all
}

// carryOut plans and deploys a job, and returns how many objects it kept.
func carryOut(t *rapid.T, job packctl.Job) (kept int) {
	planned, err := job.Discover(context.Background())
	if err != nil {
		t.Fatal(err)
	}
	if len(planned.Blocks) > 0 && strings.Contains(planned.Blocks[0], "has and keeps") {
		t.Skip("a kept object has the name")
	}

	done, err := job.Apply(context.Background(), planned.Plan, false)
	if err != nil || !done.Succeeded() {
		page, _ := planned.Show("", 1)
		t.Fatalf("%v\n%s%s", err, page, value.Encode(done))
	}
	return done.Count(plan.Keep)
}

// withPrefix returns, as sorted JSON, the objects whose ids start with a prefix.
func withPrefix(all tenancy.Objects, prefix string) (found []string) {
	for _, list := range all {
		for _, o := range list {
			if strings.HasPrefix(value.Text(o["id"]), prefix) {
				found = append(found, string(value.Encode(o)))
			}
		}
	}
	slices.Sort(found)
	return found
}

// checkValues fails unless the target has each wanted object, with its values and with the default for enabled.
func checkValues(t *rapid.T, want, now tenancy.Objects) {
	for kind, list := range want {
		for _, o := range list {
			i := slices.IndexFunc(now[kind], func(other value.Object) bool { return other["id"] == o["id"] })
			if i < 0 {
				t.Fatalf("%v is not in %v", o, now[kind])
			}

			values := value.Object{"enabled": true}
			maps.Copy(values, o)
			for key, wanted := range values {
				if !value.Equal(now[kind][i][key], wanted) {
					t.Fatalf("%s of %v is not so in %v", key, o, now[kind])
				}
			}
		}
	}
}

// Whatever the versions of a pack and whatever strangers hang on its objects: every plan can be carried
// out, ends with the pack's values on the target, and touches nothing of a stranger's unless told to destroy.
func TestPlansConvergeAndSpareStrangers(t *testing.T) {
	Property(t, func(r *rapid.T) {
		memory := tenancy.New("token")
		server := httptest.NewServer(memory.Handler())
		defer server.Close()

		dir := Folder(t, map[string]string{"t.yaml": "url: " + server.URL + "\ntoken: token\nproduction: false"})
		job := packctl.Job{
			Pack:   filepath.Join(dir, "pack"),
			Target: filepath.Join(dir, "t.yaml"),
			Store:  review.Store(dir),
			Decide: []string{"*=keep", "*=delete"},
		}

		withStrangers := rapid.Bool().Draw(r, "strangers")
		checkCount := func(wanted, kept int) {
			found := withPrefix(memory.Dump(), ours)
			keptForNobody := kept > 0 && !withStrangers
			if len(found) != wanted+kept || keptForNobody {
				r.Fatalf("%d wanted and %d kept, but the target has %v", wanted, kept, found)
			}
		}

		var strangers []string
		for version := range 3 {
			want := drawObjects(r, ours, nil)
			Must(t, os.RemoveAll(job.Pack))
			WriteFiles(t, job.Pack, tenancy.Build{Name: "p", Pack: want}.Files())

			kept := carryOut(r, job)
			checkValues(r, want, memory.Dump())
			checkCount(len(withPrefix(want, ours)), kept)

			if version == 0 && withStrangers {
				memory.Load(drawObjects(r, theirs, want))
				strangers = withPrefix(memory.Dump(), theirs)
			}
		}

		job.Uninstall = true
		checkCount(0, carryOut(r, job))
		if now := withPrefix(memory.Dump(), theirs); !slices.Equal(now, strangers) {
			r.Fatalf("the strangers' objects are %v, and were %v", now, strangers)
		}
	})
}
