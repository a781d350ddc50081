package packctl_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	. "toolfit/internal/support/testkit"
)

func (m *mock) sizes() string {
	var all []string
	for _, item := range m.objects["items"] {
		all = append(all, fmt.Sprint(item["name"], item["size"]))
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

// secondVersion updates a, deletes b and creates d.
func (m *mock) secondVersion() {
	m.deploy()
	m.edit("pack.yaml", "1.0.0", "2.0.0")
	m.edit("items.json", `"a", "size": 1`, `"a", "size": 2`, `"b"`, `"d"`)
	m.job.Decide = []string{"*=delete"}
	m.deploy()
	Equal(m.t, "the second version", m.sizes(), "a2 c1 d1")
	m.job.Rollback = true
}

func TestRollback(t *testing.T) {
	bothWays(t, func(m *mock) {
		m.secondVersion()
		m.deploy()
		Equal(m.t, "the items", m.sizes(), "a1 b1 c1")

		m.job.Rollback = false
		Equal(m.t, "the version", m.discover().Installed, "1.0.0")
		m.expect("1/1/1/1/0")
	})
}

func TestARollbackAsksBeforeItDeletesWhatWasEdited(t *testing.T) {
	bothWays(t, func(m *mock) {
		m.secondVersion()
		m.job.Decide = nil
		m.item("d")["size"] = 9
		m.expect("1/1/0/0/1")
	})
}

func TestARollbackAsksAboutAnEditSinceTheDeploy(t *testing.T) {
	bothWays(t, func(m *mock) {
		m.secondVersion()
		m.item("a")["size"] = 7
		m.item("c")["size"] = 8
		m.expect("1/0/1/0/1")

		m.job.Decide = append(m.job.Decide, "items/a=keep")
		m.deploy()
		Equal(m.t, "the items", m.sizes(), "a7 b1 c8")
	})
}

func TestARollbackNamesASecretThatAWholeUpdateWouldLose(t *testing.T) {
	for update, lost := range map[string]bool{`{id}"}`: false, `{id}", full: true}`: true} {
		platform := strings.Replace(mockPlatform, `{id}"}`, update, 1) + "    unreadable: key\n"
		files := map[string]string{"pack/platform.yaml": platform, "pack/items.json": `{"name": "a", "size": 1, "key": "hidden-key"}`}
		withMock(t, files, func(m *mock) {
			m.deploy()
			m.edit("items.json", "1", "2")
			m.deploy()

			m.job.Rollback = true
			Equal(m.t, "it is named", strings.Contains(m.discover().Summary(""), "the secrets in items/a"), lost)
		})
	}
}
