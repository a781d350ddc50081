package e2e

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "toolfit/internal/support/testkit"
)

const directusKinds = "collections fields relations dashboards panels flows operations roles policies access permissions presets translations folders files"

// contents returns all that a Directus lists, an object to a line.
func contents(s *server, kinds string) (lines []string) {
	for kind := range strings.FieldsSeq(kinds) {
		for _, object := range s.call("GET /" + kind + "?limit=-1").Get("data").Array() {
			lines = append(lines, kind+" "+object.Raw)
		}
	}
	slices.Sort(lines)
	return lines
}

func sameLines(t testing.TB, got, want []string) {
	t.Helper()
	for _, line := range got {
		if !slices.Contains(want, line) {
			t.Errorf("unexpected: %.700s", line)
		}
	}
	for _, line := range want {
		if !slices.Contains(got, line) {
			t.Errorf("missing: %.700s", line)
		}
	}
}

func sameFiles(t testing.TB, got, want map[string]string) {
	t.Helper()
	sameLines(t, slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want)))
	for name := range got {
		if got[name] != want[name] {
			t.Errorf("%s differs", name)
			sameLines(t, strings.Split(got[name], "\n"), strings.Split(want[name], "\n"))
		}
	}
}

const (
	strangers = "aaaaaaaa-0000-4000-8000-00000000000"
	newTable  = `{"collection": %q, "schema": {}, "meta": {}, "fields": [
		{"field": "id", "type": "integer", "schema": {"is_primary_key": true, "has_auto_increment": true}, "meta": {}}, {"field": "text", "type": "string", "meta": {}}]}`
)

// quote runs the example's largest flow.
func quote(s *server, pack map[string]string) string {
	return s.call("GET /flows/trigger/" + gjson.Get(pack["flows/shipping-quote.json"], "id").Str + "?zone=Z145&kg=4&service=express").Get("price").String()
}

func needRoomForReporting(t testing.TB) {
	if *directusVersion > 11 {
		t.Skip("without a licence key, Directus 12 takes fewer flows than the example has")
	}
}

func TestALimitOfTheLicenceIsReportedBeforeAnyWrite(t *testing.T) {
	if *directusVersion == 11 {
		t.Skip("Directus 11 has no such limits; run with -directus 12")
	}
	s := directus(t)
	i := newInstall(t, s, example(t, "directus-reporting"))

	Contains(t, i.apply(3, "deploy").stderr, "12 active flows, and its licence allows 5")
	Equal(t, "the writes", s.writes.Load(), 0)
}

func TestTheReportingPackOnDirectus(t *testing.T) {
	t.Parallel()
	needRoomForReporting(t)
	s, pack := directus(t), example(t, "directus-reporting")
	s.call("POST /collections", fmt.Sprintf(newTable, "notes"))
	s.call("POST /items/notes", `{"text": "mine"}`)
	s.call("POST /dashboards", `{"id": "`+strangers+`1", "name": "Mine", "panels": [{"type": "label", "position_x": 1, "position_y": 1, "width": 4, "height": 4}]}`)
	before, i := contents(s, directusKinds), newInstall(t, s, pack)

	s.writes.Store(0)
	first := i.plan("discover")
	i.expect(first, "460/0/0/0/0")
	Equal(t, "the second hash", i.plan("discover").json("plan").Str, first.json("plan").Str)
	Equal(t, "writes by discover", s.writes.Load(), 0)
	i.expect(i.apply(0, "deploy"), "460/0/0/0/0")
	if n := s.writes.Load(); n > 30 {
		t.Errorf("deploy made %d writes", n)
	}
	i.expect(i.plan("discover"), "0/0/0/460/0")

	// 32.45 on the rate card, with 8% for fuel and then 1.50 for handling
	Equal(t, "the quote", quote(s, pack), "36.55")
	order := s.call("POST /items/orders", `{"subtotal": 100, "discount": 10, "tax": 18}`).Get("data.id").String()
	eventually(t, "the flow to add the order up", func() bool { return s.call("GET /items/orders/"+order).Get("data.total").Float() == 108 })
	s.call("DELETE /items/orders/" + order)

	t.Log("a plan holds for what it rests on, and for nothing else")
	board := gjson.Get(pack["dashboards/support.json"], "id").Str
	i.edit("dashboards/support.json", `"name": "Support"`, `"name": "Help desk"`)
	hash := i.plan("discover").json("plan").Str
	s.call("POST /dashboards", `{"id": "`+strangers+`2", "name": "Unrelated"}`)
	Equal(t, "the hash beside an unrelated object", i.plan("discover").json("plan").Str, hash)
	s.call("DELETE /dashboards/" + strangers + "2")
	s.call("PATCH /dashboards/"+board, `{"icon": "star"}`)
	s.writes.Store(0)
	Contains(t, i.exits(3, "packctl deploy"+i.args+" --plan "+hash).stderr, "dashboards/"+board)
	Equal(t, "the drift", i.plan("discover").json("drift").Int(), 1)
	hash = i.plan("discover", "dashboards=overwrite").json("plan").Str
	i.edit("roles.json", "Reads the reports", "Reads reports")
	Contains(t, i.exits(3, "packctl deploy"+i.args+" --decide dashboards=overwrite --plan "+hash).stderr, "the pack")
	Equal(t, "writes by refused deploys", s.writes.Load(), 0)

	t.Log("a new version swaps two steps, renames, and drops a panel, a field, a permission and a flow")
	steps := gjson.Get(pack["flows/shipping-quote.json"], "operations.#.id").Array()
	next := func(n int) string { return `"resolve": "` + steps[n].Str + `"` }
	i.edit("flows/shipping-quote.json", next(2), next(3), next(4), next(2), next(3), next(4))
	without := func(file, mark string) {
		lines := strings.SplitAfter(ReadFile(t, i.path("pack/"+file)), "\n")
		i.edit(file, lines[slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, mark) })], "")
	}
	without("dashboards/payments.json", "Latest ten")
	without("collections/regions.json", "timezone")
	without("policies.json", `"regions"`)
	i.edit("relations.json", `"related_collection": "regions", "schema": {"on_delete": "SET NULL"}`, `"related_collection": "regions", "schema": {"on_delete": "NO ACTION"}`)
	Must(t, os.Remove(i.path("pack/flows/card-fee.json")))
	i.expect(i.plan("discover"), "0/6/4/446/4")
	i.expect(i.apply(0, "deploy", "*=overwrite", "*=delete"), "0/6/8/446/0")
	i.expect(i.plan("discover"), "0/0/0/452/0")
	eventually(t, "handling to come before fuel", func() bool { return quote(s, pack) == "36.67" })

	t.Log("an uninstall asks before it takes what is not ours")
	s.call("POST /panels", `{"id": "`+strangers+`3", "dashboard": "`+board+`", "type": "label", "position_x": 1, "position_y": 60, "width": 4, "height": 4}`)
	s.call("POST /items/support_tickets", `{"subject": "Late"}`)
	Contains(t, i.plan("uninstall").stdout, "would affect others' objects", strangers+"3", "collections/support_tickets, would destroy data")
	i.apply(3, "uninstall")
	i.apply(0, "uninstall", "*=keep")
	Equal(t, "the ticket", s.call("GET /items/support_tickets").Get("data.0.subject").Str, "Late")
	Equal(t, "the panels that stay", s.call("GET /dashboards/"+board).Get("data.panels").Raw, `["`+strangers+`3"]`)
	i.apply(0, "uninstall", "*=destroy")
	sameLines(t, contents(s, directusKinds), before)
	Equal(t, "the stranger's data", s.call("GET /items/notes").Get("data.0.text").Str, "mine")
	Lacks(t, i.cache(), s.token)
}

// The quirks of Directus that the platform file answers for, under a cap on lists and a rate limit.
func TestDirectusQuirks(t *testing.T) {
	t.Parallel()
	s := directus(t, "QUERY_LIMIT_MAX=30", "QUERY_LIMIT_DEFAULT=30")
	s.call("POST /collections", fmt.Sprintf(newTable, "theirs"))
	s.call("POST /items/theirs", `{"text": "12"}`)
	s.call("POST /dashboards", `[{"id": "`+strangers+`1", "name": "Twice"}, {"id": "`+strangers+`2", "name": "Twice", "note": "Theirs"}]`)
	s.call("POST /flows", `{"id": "`+strangers+`3", "name": "Shared", "trigger": "operation"}`)
	before := contents(s, "collections fields relations dashboards flows translations")
	const ours = "BBBBBBBB-0000-4000-8000-000000000"
	var panels []string
	for n := range 120 { // over 1 MB in all, and over the 100 that a delete by filter takes
		panels = append(panels, fmt.Sprintf(`{"id": "%s%03d", "name": "p%d", "type": "label", "position_x": 1, "position_y": 1, "width": 4, "height": 4, "options": {"text": %q}}`,
			ours, 100+n, n, strings.Repeat("x", 10_000)))
	}
	i := newInstall(t, s, map[string]string{
		"pack.yaml": "name: quirks\nversion: 1\nplatform: directus\nvars: {key: {secret: true, default: sk-very-secret-value}}",
		"collections.json": `[{"collection": "a", "schema": {}, "meta": {"group": "folder"}, "fields": [
			{"field": "price", "type": "decimal", "schema": {"default_value": "1.50"}}, {"field": "b", "type": "integer"}, {"field": "size", "type": "integer"}]},
			{"collection": "b", "schema": {}, "fields": [{"field": "a", "type": "integer"}, {"field": "all", "type": "alias", "meta": {"special": ["o2m"]}}]},
			{"collection": "folder", "schema": null, "meta": {}}]`,
		"fields.json": `[{"collection": "theirs", "field": "added", "type": "string"}, {"collection": "theirs", "field": "text", "type": "text"},
			{"collection": "directus_users", "field": "desk", "type": "string"}]`,
		"relations.json":  `[{"collection": "a", "field": "b", "related_collection": "b", "meta": {"one_field": "all"}}, {"collection": "b", "field": "a", "related_collection": "a"}]`,
		"dashboards.json": `{"id": "` + ours + `001", "name": "Twice", "icon": "star", "panels": [` + strings.Join(panels, ",") + `]}`,
		"flows.json": `[{"id": "` + ours + `002", "name": "Shared", "trigger": "operation"}, {"id": "` + ours + `003", "name": "Caller", "trigger": "manual", "operations": [
			{"id": "` + ours + `004", "key": "call", "type": "request", "position_x": 1, "position_y": 1,
			 "options": {"url": "http://localhost/flows/trigger/` + ours + `002", "headers": [{"header": "X-Key", "value": "${var.key}"}]}}]}]`,
		"presets.json": `{"collection": "a", "bookmark": "All"}`,
	})
	Contains(t, i.plan("discover").stdout, "fields/theirs.text, would destroy data: reuse|destroy|skip", "ambiguous: reuse:"+strangers+"1", "(Shared), not ours")
	choices := []string{"fields/theirs.text=reuse", "dashboards/Twice=adopt:" + strangers + "2", "flows=reuse"}
	i.apply(0, "deploy", choices...)
	i.expect(i.plan("discover", choices...), "0/0/0/136/0")
	Equal(t, "the reference inside a URL", s.call("GET /operations").Get("data.0.options.url").Str, "http://localhost/flows/trigger/"+strangers+"3")
	Equal(t, "the panels' dashboard", s.call("GET /panels").Get("data.0.dashboard").Str, strangers+"2")

	t.Log("a type changes, a dropped field goes back to its default, and a relation is replaced")
	i.edit("collections.json", `"size", "type": "integer"`, `"size", "type": "string"`)
	i.edit("dashboards.json", `"icon": "star", `, "")
	i.edit("relations.json", `"related_collection": "a"`, `"related_collection": "theirs"`)
	i.expect(i.apply(0, "deploy", append(choices, "relations=replace")...), "1/2/0/133/0")
	Equal(t, "the column", s.call("GET /fields/a/size").Get("data.schema.data_type").Str, "character varying")
	Equal(t, "the icon", s.call("GET /dashboards/"+strangers+"2").Get("data.icon").Str, "dashboard")

	t.Log("what the server drops or rounds is reported")
	i.edit("presets.json", `"All"`, `"All", "colour": "red", "layout_query": {"n": 9007199254740993}`)
	Contains(t, i.apply(1, "deploy", choices...).stdout, `colour is null, not \"red\"`)
	Contains(t, i.run("packctl show presets").stdout, "layout_query.n: target 9007199254740992, pack 9007199254740993")

	t.Log("a secret is exported as a variable")
	Contains(t, i.run("packctl export out --platform directus --target target.yaml --only flows/caller").stdout, "flows 2, operations 1", "operations_call_options_headers_0_value")
	Lacks(t, i.stored("out")+i.cache(), "very-secret")

	Contains(t, i.plan("uninstall").stdout, "fields/directus_users.desk, would destroy data")
	i.apply(0, "uninstall", "fields=destroy")
	sameLines(t, contents(s, "collections fields relations dashboards flows translations"), before)
	Equal(t, "their data", s.call("GET /items/theirs").Get("data").Raw, `[{"id":1,"text":"12"}]`)
}

// What Directus does besides what it is asked must not reach others' data or objects unasked.
func TestDirectusSideEffects(t *testing.T) {
	t.Parallel()
	s := directus(t)
	s.sql("create table legacy(id serial primary key, exact double precision, plain text); insert into legacy values (1, 12345678.123456, 'a')")
	s.call("POST /utils/cache/clear?system")
	i := newInstall(t, s, map[string]string{"pack.yaml": "name: ext\nversion: 1\nplatform: directus\nvars: {k: {secret: true, default: old-secret-111}}",
		"fields.json": `[{"collection": "legacy", "field": "exact", "type": "float", "schema": {"is_nullable": false}},
			{"collection": "legacy", "field": "plain", "type": "text", "schema": {"is_nullable": false}},
			{"collection": "legacy", "field": "rank", "type": "integer"}, {"collection": "legacy", "field": "tier", "type": "integer"},
			{"collection": "legacy", "field": "tags", "type": "json", "schema": {"default_value": "[1]"}},
			{"collection": "legacy", "field": "seen", "type": "timestamp", "schema": {"default_value": "now()"}}]`,
		"presets.json": `{"collection": "legacy", "bookmark": "All"}`,
		"flows.json": `{"id": "` + strangers + `1", "name": "f", "trigger": "manual", "operations": [{"id": "` + strangers + `2", "key": "k", "type": "log",
			"position_x": 1, "position_y": 1, "options": {"message": "a ${var.k}"}}]}`})
	Contains(t, i.plan("discover", "*=adopt").stdout, `"decisions": 1`, "legacy.exact, would destroy data")
	choices := []string{"*=adopt", "fields/legacy.exact=reuse"}
	i.apply(0, "deploy", choices...)
	Equal(t, "their number", s.call("GET /items/legacy/1").Get("data.exact").Raw, "12345678.123456")

	t.Log("a user's copy of our preset is theirs, an id can be added, and a secret that the pack drops stays hidden")
	me, options := s.call("GET /users/me").Get("data.id").Raw, s.call("GET /presets").Get("data.0.layout_options").Raw
	s.call("POST /presets", `{"collection": "legacy", "user": `+me+`, "layout_options": `+options+`}`)
	i.edit("presets.json", `{`, `{"id": "all", `)
	i.edit("flows.json", "a ${var.k}", "plain")
	i.edit("pack.yaml", "old-secret-111", "unused-now-222")
	i.expect(i.apply(0, "deploy", choices...), "0/2/0/6/0")
	Lacks(t, i.cache(), "old-secret")

	if *directusVersion > 11 {
		t.Skip("the rest needs a permission with a rule, which Directus 12 refuses without a licence key")
	}
	policy := s.call("POST /policies", `{"name": "Theirs"}`).Get("data.id").Raw
	s.call("POST /permissions", `{"policy": `+policy+`, "collection": "legacy", "action": "read", "fields": ["rank"], "permissions": {"_and": [{"tier": {"_eq": 1}}]}}`)
	Contains(t, i.plan("uninstall").stdout, "legacy.rank, would affect others' objects", "legacy.tier, would affect others' objects")
	i.apply(0, "uninstall", "*=keep")
	Equal(t, "the preset that stays", s.call("GET /presets").Get("data.#.user").Raw, "["+me+"]")
}

func TestDirectusRateLimitIsWaitedOut(t *testing.T) {
	s := directus(t, "RATE_LIMITER_ENABLED=true", "RATE_LIMITER_POINTS=8")
	var fields []string
	for n := range 20 {
		fields = append(fields, fmt.Sprintf(`{"collection": "directus_files", "field": "f%d", "type": "alias", "meta": {"special": ["alias", "no-data"]}}`, n))
	}
	i := newInstall(t, s, map[string]string{"pack.yaml": "name: many\nversion: 1\nplatform: directus", "fields.json": "[" + strings.Join(fields, ",") + "]"})
	refusals := s.countStatus(429)
	i.expect(i.apply(0, "deploy"), "20/0/0/0/0")
	if refusals.Load() == 0 {
		t.Error("the limit was never met")
	}
}

func TestExportAndMCPOnDirectus(t *testing.T) {
	t.Parallel()
	needRoomForReporting(t)
	first, second, pack := directus(t), directus(t), example(t, "directus-reporting")
	i := newInstall(t, first, pack)
	i.apply(0, "deploy")
	i.write(map[string]string{"second.yaml": second.target(), "mcp.yaml": second.target("transport: mcp")})
	const export = "packctl export --platform directus --target "
	Contains(t, i.run(export+"target.yaml one").stdout, "460 objects")
	Lacks(t, i.stored("one"), "packctl:", "date_created", "directus_", "Administrator")
	copied := install{i.user, " one --target second.yaml"}
	copied.expect(copied.apply(0, "deploy"), "460/0/0/0/0")
	Equal(t, "the copy's quote", quote(second, pack), "36.55")
	i.run(export + "second.yaml two")
	sameFiles(t, filesIn(t, i.path("two")), filesIn(t, i.path("one")))
	Contains(t, i.run(export+"target.yaml part --only dashboards/sales*").stdout, "collections 3, dashboards 1, fields 51, panels 15, relations 2")
	i.run("packctl validate part")
	copied.apply(0, "uninstall")

	t.Log("through the MCP server alone")
	empty, byMCP := contents(second, directusKinds), install{i.user, " pack --target mcp.yaml"}
	Contains(t, i.exits(1, "packctl discover"+byMCP.args).stderr, "is it switched on?")
	second.call("PATCH /settings", `{"mcp_enabled": true, "mcp_allow_deletes": false}`)
	Contains(t, byMCP.apply(3, "deploy").stderr, "no way to reach access (1), reach dashboards (12)")
	for _, name := range strings.Fields("dashboards presets.json roles.json policies.json access.json") {
		Must(t, os.RemoveAll(i.path("pack/"+name)))
	}
	elsewhere := second.countOutside("/mcp")
	byMCP.expect(byMCP.apply(0, "deploy"), "245/0/0/0/0")
	byMCP.expect(byMCP.plan("discover"), "0/0/0/245/0")
	Equal(t, "requests that were not MCP", elsewhere.Load(), 0)
	Equal(t, "the quote", quote(second, pack), "36.55")
	const reached = " --name same --only collections --only flows"
	i.run(export + "target.yaml by-rest" + reached)
	i.run(export + "second.yaml by-mcp" + reached)
	sameFiles(t, filesIn(t, i.path("by-mcp")), filesIn(t, i.path("by-rest")))
	Equal(t, "unchanged, seen by REST", install{i.user, " pack --target second.yaml"}.plan("discover").counts(), "0/0/0/245/0")

	i.edit("collections/orders.json", `"icon": "shopping_cart"`, `"icon": "store"`, `"ship_zone", "type": "string"`, `"ship_zone", "type": "text"`, `"input-multiline"`, `"input"`)
	i.edit("flows/order-total.json", "Adds up", "Sums", `"name": "Save"`, `"name": "Store"`)
	i.edit("relations.json", `"orders", "schema": {"on_delete": "SET NULL"}`, `"orders", "schema": {"on_delete": "CASCADE"}`)
	byMCP.expect(byMCP.apply(0, "deploy", "relations=overwrite"), "0/6/0/239/0")

	full := contents(second, directusKinds)
	Contains(t, byMCP.plan("uninstall").stdout, "deletes switched off")
	Contains(t, byMCP.apply(3, "uninstall").stderr, "deletes switched off")
	sameLines(t, contents(second, directusKinds), full)
	second.call("PATCH /settings", `{"mcp_allow_deletes": true}`)
	byMCP.expect(byMCP.apply(0, "uninstall"), "0/0/245/0/0")
	sameLines(t, contents(second, directusKinds), empty)
}
