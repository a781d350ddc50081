package export

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"toolfit/internal/packctl/pack"
	. "toolfit/internal/support/testkit"
)

// imported returns the names of the objects that an import of a path among the files gives, and what it leaves out.
func imported(t *testing.T, files map[string]string, from string) (names, leftOut string, err error) {
	d := Destination{Dir: t.TempDir(), Platform: "directus"}
	result, _, err := Import(d, filepath.Join(Folder(t, files), from))
	if err != nil {
		return "", "", err
	}

	p, err := pack.Load(d.Dir, pack.Options{})
	Must(t, err)
	var all []string
	for _, o := range p.Objects {
		all = append(all, o.Name().String())
	}
	return strings.Join(all, " "), fmt.Sprint(result.LeftOut), nil
}

func TestASchemaSnapshot(t *testing.T) {
	const (
		asJSON = `{"version": 1, "collections": [{"collection": "t", "schema": {"name": "t"}, "meta": {}}],
			"fields": [{"collection": "t", "field": "id", "type": "integer"}], "relations": [],
			"systemFields": [{"collection": "directus_activity", "field": "timestamp"}]}`
		asYAML = "version: 1\ncollections:\n  - collection: t\n    schema: {name: t}\nfields:\n  - {collection: t, field: id}\nrelations: []\n" +
			"systemFields: [{collection: directus_activity, field: timestamp}]\n"
	)

	for file, text := range map[string]string{"s.json": asJSON, "from-the-api.json": `{"data": ` + asJSON + "}", "s.yaml": asYAML} {
		names, leftOut, err := imported(t, map[string]string{file: text}, file)
		Must(t, err)
		Equal(t, file, names, "collections/t fields/t.id")
		Contains(t, leftOut, "directus_activity.timestamp")
	}
}

func TestADirectusSyncDump(t *testing.T) {
	const (
		role   = "eeeeeeee-0000-4000-8000-000000000001"
		public = "abf8a154-5b1c-4a46-ac9c-7300570f4f17"
	)

	names, leftOut, err := imported(t, map[string]string{
		"directus-config/snapshot/info.json":          `{"version": 1}`,
		"directus-config/snapshot/collections/t.json": `{"collection": "t", "schema": {"name": "t"}}`,
		"directus-config/snapshot/fields/t/id.json":   `{"collection": "t", "field": "id", "type": "integer"}`,
		"directus-config/seed/t.json":                 `{}`,
		"directus-config/collections/roles.json":      `[{"name": "Boss", "_syncId": "_sync_default_admin_role"}, {"name": "Clerk", "_syncId": "` + role + `"}]`,
		"directus-config/collections/policies.json": `[{"name": "All", "_syncId": "_sync_default_public_policy",
			"roles": [{"role": null}, {"role": "` + role + `"}, {"role": "_sync_default_admin_role"}]}]`,
		"directus-config/collections/permissions.json": `[{"policy": "_sync_default_public_policy", "collection": "t", "action": "read", "_syncId": "x"}]`,
		"directus-config/collections/settings.json":    `[{"project_name": "Shop", "_syncId": "_sync_default_settings"}]`,
	}, ".")

	Must(t, err)
	Equal(t, "the objects", names, fmt.Sprintf("collections/t fields/t.id roles/%s access/%[1]s.%s permissions/%[2]s.t.read settings/settings", role, public))
	Contains(t, leftOut, "default_admin_role", "seed/")
}

func TestWhatCannotBeImported(t *testing.T) {
	for _, c := range []struct {
		files      map[string]string
		from, want string
	}{
		{map[string]string{"notes.txt": ""}, ".", "directus cannot import this; it takes a directus-template-cli template, or"},
		{map[string]string{"a/src/fields.json": "[]", "b/src/fields.json": "[]"}, ".", "more than one thing to import"},
		{map[string]string{"fields.json": "[\n{]"}, ".", "fields.json:2: not JSON"},
		{map[string]string{"s.json": `{"name": "x"}`}, "s.json", "cannot be read as a schema snapshot"},
		{nil, "gone", "gone"},
	} {
		_, _, err := imported(t, c.files, c.from)
		Fails(t, err, c.want)
	}
}
