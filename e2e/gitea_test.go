package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "toolfit/internal/support/testkit"
)

const ciSecret = "signing-secret-0123"

// A repo is a repository on Gitea, with the example pack beside it.
type repo struct {
	install
	server *server
	api    string
}

func newRepo(t testing.TB, s *server, name string, pack map[string]string) repo {
	s.call("POST /api/v1/user/repos", fmt.Sprintf(`{"name": %q}`, name))
	return repo{newInstall(t, s, pack, "vars: {owner: admin1, repo: "+name+", ci_secret: "+ciSecret+"}"), s, " /api/v1/repos/admin1/" + name + "/"}
}

func (r repo) call(method, path string, body ...string) gjson.Result {
	r.t.Helper()
	return r.server.call(method+r.api+path, body...)
}

func (r repo) contents() (lines []string) {
	for _, path := range []string{"labels", "milestones?state=all", "hooks", "branch_protections", "actions/variables"} {
		for _, object := range r.call("GET", path).Array() {
			line := object.Raw
			if events := object.Get("events"); events.Exists() { // their order changes with each read
				sorted := strings.Split(strings.Trim(events.Raw, "[]"), ",")
				slices.Sort(sorted)
				line = strings.Replace(line, events.Raw, fmt.Sprint(sorted), 1)
			}
			lines = append(lines, path+" "+line)
		}
	}
	return lines
}

func (r repo) addStrangers() {
	r.call("POST", "labels", `{"name": "theirs", "color": "123456"}`)
	r.call("POST", "milestones", `{"title": "Theirs", "state": "closed"}`)
	r.call("POST", "hooks", `{"type": "gitea", "config": {"url": "https://other.example.com/", "content_type": "json"}, "authorization_header": "Bearer their-own-header"}`)
	r.call("POST", "branch_protections", `{"rule_name": "theirs"}`)
}

func TestOnGitea(t *testing.T) {
	t.Parallel()
	s, pack := gitea(t), example(t, "gitea-project")

	t.Run("the example, from install to removal", func(t *testing.T) {
		r := newRepo(t, s, "life", pack)
		r.addStrangers()
		for n := range 60 { // so that ours is on the second page
			r.call("POST", "labels", fmt.Sprintf(`{"name": "a%d", "color": "123456"}`, n))
		}
		r.call("POST", "labels", `{"name": "bug", "color": "d73a4a", "description": "Something is broken"}`)
		before := r.contents()
		r.expect(r.plan("discover"), "10/0/0/0/1")
		r.expect(r.apply(0, "deploy", "labels/bug=adopt"), "10/1/0/0/0")
		hash := r.plan("discover").json("plan").Str
		for range 5 {
			again := r.plan("discover")
			r.expect(again, "0/0/0/11/0")
			Equal(t, "the hash", again.json("plan").Str, hash)
		}

		r.edit("hooks.json", `"active": true`, `"active": false, "authorization_header": "Bearer our-own-header"`)
		r.edit("milestones.json", "2027-03-31T17:00:00+02:00", "2027-05-01T01:00:00+02:00")
		r.edit("labels.json", `"feature"`, `"enhancement"`, `"#0a6"`, `"#0A7"`)
		r.edit("branch_protections.json", `"required_approvals": 2`, `"required_approvals": 3`, `, "block_on_rejected_reviews": true`, "")
		r.expect(r.apply(0, "deploy", "labels=delete"), "1/5/1/5/0")
		r.edit("hooks.json", `"active": false`, `"active": true`)
		r.expect(r.apply(0, "deploy"), "0/1/0/10/0")
		hook := r.call("GET", "hooks").Get(`#(config.url%"*ci.example*")`)
		Contains(t, hook.Raw, "our-own-header", "issue_comment")
		Contains(t, r.call("GET", "branch_protections/main").Raw, `"block_on_rejected_reviews":false`)

		t.Log("a new secret needs a new hook, since Gitea does not update it")
		r.args += " --var ci_secret=another-secret-0123"
		Contains(t, r.plan("discover").stdout, "cannot be changed in place: replace|keep")
		r.expect(r.apply(0, "deploy", "hooks=replace"), "1/0/0/10/0")
		r.expect(r.plan("discover"), "0/0/0/11/0")

		t.Log("a label in use is data")
		r.call("POST", "issues", `{"title": "x", "labels": [`+r.call("GET", "labels").Get(`#(name=="docs").id`).Raw+`]}`)
		Contains(t, r.plan("uninstall").stdout, "labels/docs, would destroy data")
		r.apply(0, "uninstall", "labels/docs=destroy")
		sameLines(t, r.contents(), before)
		Lacks(t, r.cache(), s.token, ciSecret, "another-secret", "own-header")
	})

	t.Run("a value that is silently dropped, and a refused write", func(t *testing.T) {
		r := newRepo(t, s, "dropped", pack)
		r.edit("branch_protections.json", `"required_approvals": 1`, `"enable_push_whitelist": true`)
		Contains(t, r.apply(1, "deploy").stdout, "branch_protections/main: enable_push_whitelist is false, not true")
		r.write(map[string]string{"pack/branch_protections.json": `[{"rule_name": "a"}, {"rule_name": "b", "push_whitelist_usernames": ["nobody"]}, {"rule_name": "c"}]`})
		o := r.apply(1, "deploy", "*=delete")
		Contains(t, o.json("error").Str, "could not create branch_protections/b", "422")
		Equal(t, "done, failed and not sent", o.json("[create,failed,not_sent]").Raw, "[1,1,3]")
	})

	t.Run("what only looks like ours is left", func(t *testing.T) {
		r := newRepo(t, s, "left", pack)
		r.call("POST", "hooks", `{"type": "gitea", "config": {"url": "https://ci.example.com/hooks/gitea", "content_type": "json"}}`)
		r.apply(0, "deploy", "hooks=reuse")
		other := newInstall(t, s, map[string]string{"pack.yaml": "name: other\nversion: 1\nplatform: gitea", "labels.json": `{"name": "extra", "color": "111111"}`,
			"branch_protections.json": `[{"rule_name": "main"}, {"rule_name": "dev"}]`}, "vars: {owner: admin1, repo: left}")
		Contains(t, other.plan("discover").stdout, "branch_protections/main, not ours: reuse|skip")
		other.apply(0, "deploy", "*=skip")
		born := r.call("GET", "branch_protections/main").Get("created_at").Str
		eventually(t, "a rule of that name from a later second", func() bool {
			r.call("DELETE", "branch_protections/main")
			return r.call("POST", "branch_protections", `{"rule_name": "main"}`).Get("created_at").Str != born
		})
		Contains(t, r.run("packctl uninstall"+r.args).stdout, "Left as they are: hooks 1, branch_protections 1", "nothing shows that this pack made it")
		r.apply(0, "uninstall")
		Equal(t, "the rules that stay", len(r.call("GET", "branch_protections").Array()), 2)
		Equal(t, "the hooks that stay", len(r.call("GET", "hooks").Array()), 1)
		other.expect(other.plan("discover", "*=skip"), "0/0/0/2/0")
	})

	t.Run("labels in use that a search by name does not find", func(t *testing.T) {
		r := newRepo(t, s, "names", map[string]string{"pack.yaml": "name: p\nversion: 1\nplatform: gitea",
			"labels.json": `[{"name": "bug", "color": "111111"}, {"name": "ui", "color": "111111"}, {"name": "ui, minor", "color": "111111"}]`})
		r.call("POST", "labels", `{"name": "bug", "color": "222222"}`)
		r.apply(0, "deploy", "labels=create")
		r.call("POST", "issues", `{"title": "x", "labels": `+r.call("GET", "labels").Get(`#(name!="ui")#|#(color=="111111")#.id`).Raw+`}`)
		r.expect(r.plan("uninstall"), "0/0/1/0/2")
	})

	t.Run("export", func(t *testing.T) {
		from, to := newRepo(t, s, "from", pack), newRepo(t, s, "to", nil)
		from.apply(0, "deploy")
		from.addStrangers()
		from.call("POST", "labels", `{"name": "theirs", "color": "654321", "description": "Costs ${var.x} \ufffd"}`)
		const export = "packctl export --platform gitea --target target.yaml "
		Contains(t, from.run(export+to.path("pack")).stdout, "16 objects", "never shows config.secret")
		Lacks(t, to.stored("pack"), "their-own-header", "packctl:", "PACKCTL", `"url": "http://localhost`)
		to.args += " --var hooks_https_other_example_com_authorization_header=x"
		to.expect(to.apply(0, "deploy"), "16/0/0/0/0")
		to.run(export + "again")
		sameFiles(t, filesIn(t, to.path("again")), filesIn(t, to.path("pack")))

		Contains(t, to.run(export+"pack").stdout, "0 of its")
		to.edit("labels/bug.json", "broken", "amiss")
		to.write(map[string]string{"pack/labels/mine.json": `{"name": "mine"}`, "pack/README.md": "ours"})
		Contains(t, to.exits(3, export+"pack").stderr, "labels/bug.json, labels/mine.json", "--force")
		Contains(t, to.stored("pack"), "amiss")
		Contains(t, to.run(export+"pack --force").stdout, "2 of its")
		Equal(t, "another file", ReadFile(t, to.path("pack/README.md")), "ours")
	})

	t.Run("a platform file of one's own", func(t *testing.T) {
		s.call("POST /api/v1/orgs", `{"username": "acme"}`)
		for n := range 52 {
			s.call("POST /api/v1/orgs/acme/teams", fmt.Sprintf(`{"name": "t%d", "permission": "read", "units": ["repo.code"]}`, n))
		}
		s.call("POST /api/v1/orgs/acme/teams", `{"name": "WRITERS", "permission": "read", "units": ["repo.code"]}`)
		i := newInstall(t, s, example(t, "gitea-organisation"), "vars: {org: acme, deploy_key: first-key-0123}")
		Contains(t, i.plan("discover").stdout, "teams/Writers, not ours: reuse|adopt|skip;")
		i.expect(i.apply(0, "deploy", "teams=adopt"), "2/1/0/0/0")
		i.expect(i.plan("discover"), "0/0/0/3/0")
		i.edit("repos.json", "Website", "Site")
		i.args += " --var deploy_key=second-key-0123"
		i.expect(i.apply(0, "deploy"), "0/2/0/1/0")
		Contains(t, s.call("GET /api/v1/repos/acme/Site").Raw, "The public site")
		i.expect(i.apply(0, "uninstall"), "0/0/2/0/0")
		Lacks(t, i.cache(), "key-0123")
	})
}
