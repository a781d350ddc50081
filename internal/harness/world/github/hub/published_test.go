package hub

import (
	"fmt"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	. "toolfit/internal/support/testkit"
)

func TestTheSchemaIsPartOfGitHubs(t *testing.T) {
	theirs, err := parser.ParseSchema(&ast.Source{Input: ReadFile(t, NPM(t, "@octokit/graphql-schema", "16.0.0").Dir, "schema.graphql")})
	Must(t, err)
	for name, ours := range schema().Types {
		def := theirs.Definitions.ForName(name)
		if ours.BuiltIn {
			continue
		}
		if def == nil || def.Kind != ours.Kind {
			t.Errorf("GitHub has no %s %s", ours.Kind, name)
			continue
		}
		for _, field := range ours.Fields {
			other := def.Fields.ForName(field.Name)
			if strings.HasPrefix(field.Name, "__") {
				continue
			}
			if other == nil || other.Type.String() != field.Type.String() {
				t.Errorf("GitHub has no field %s.%s: %s", name, field.Name, field.Type)
				continue
			}
			for _, arg := range field.Arguments {
				if same := other.Arguments.ForName(arg.Name); same == nil || same.Type.String() != arg.Type.String() {
					t.Errorf("GitHub has no argument %s.%s(%s: %s)", name, field.Name, arg.Name, arg.Type)
				}
			}
		}
		for _, value := range ours.EnumValues {
			if def.EnumValues.ForName(value.Name) == nil {
				t.Errorf("GitHub has no value %s.%s", name, value.Name)
			}
		}
		for _, member := range slices.Concat(ours.Types, ours.Interfaces) {
			if !slices.Contains(slices.Concat(def.Types, def.Interfaces), member) {
				t.Errorf("at GitHub, %s has nothing to do with %s", name, member)
			}
		}
	}
}

// An openAPI holds the parts of GitHub's description that are looked up often.
type openAPI struct {
	paths      map[string]gjson.Result
	components map[string]gjson.Result
}

func (o openAPI) resolve(schema gjson.Result) gjson.Result {
	if ref := schema.Get("$ref"); ref.Exists() {
		return o.components[ref.Str]
	}
	return schema
}

// faults returns the ways in which a value breaks a schema.
func (o openAPI) faults(at string, value, schema gjson.Result) (faults []string) {
	schema = o.resolve(schema)
	if value.Type == gjson.Null && schema.Get("nullable").Bool() {
		return nil
	}
	for _, part := range schema.Get("allOf").Array() {
		faults = append(faults, o.faults(at, value, part)...)
	}
	if choices := append(schema.Get("oneOf").Array(), schema.Get("anyOf").Array()...); len(choices) > 0 {
		var each [][]string
		for _, choice := range choices {
			each = append(each, o.faults(at, value, choice))
		}
		faults = append(faults, slices.MinFunc(each, func(a, b []string) int { return len(a) - len(b) })...)
	}
	fits, typed := map[string]bool{"object": value.IsObject(), "array": value.IsArray(), "string": value.Type == gjson.String,
		"boolean": value.IsBool(), "integer": value.Type == gjson.Number, "number": value.Type == gjson.Number}[schema.Get("type").Str]
	if enum := schema.Get("enum"); typed && !fits || enum.Exists() && !slices.Contains(texts(enum), value.String()) {
		return append(faults, fmt.Sprintf("%s is %.40s", at, value.Raw))
	}
	for _, key := range texts(schema.Get("required")) {
		if _, ok := value.Map()[key]; !ok {
			faults = append(faults, at+" lacks "+key)
		}
	}
	properties := schema.Get("properties").Map()
	for key, inner := range value.ForEach {
		if value.IsArray() {
			faults = append(faults, o.faults(at+"[]", inner, schema.Get("items"))...)
		} else if property, ok := properties[key.Str]; ok {
			faults = append(faults, o.faults(at+"."+key.Str, inner, property)...)
		}
	}
	return faults
}

var wildcard = regexp.MustCompile(`\{[^}]*\}`)

// operation returns the one whose path fits best.
func (o openAPI) operation(method, path string) (best gjson.Result) {
	longest := -1
	for template, item := range o.paths {
		pattern := wildcard.ReplaceAllString(regexp.MustCompile(`\{(path|ref)\}$`).ReplaceAllString(template, ".*"), "[^/]+")
		literal := len(wildcard.ReplaceAllString(template, ""))
		if op := item.Get(strings.ToLower(method)); literal > longest && op.Exists() &&
			regexp.MustCompile("^"+pattern+"$").MatchString(path) {
			best, longest = op, literal
		}
	}
	return best
}

func TestRESTRepliesFitGitHubsDescription(t *testing.T) {
	spec := gjson.Parse(ReadFile(t, NPM(t, "@octokit/openapi", "24.0.0").Dir, "generated/api.github.com.json"))
	o := openAPI{spec.Get("paths").Map(), map[string]gjson.Result{}}
	for kind, all := range spec.Get("components").ForEach {
		for name, component := range all.ForEach {
			o.components["#/components/"+kind.Str+"/"+name.Str] = component
		}
	}
	c := newClient(t)
	c.seen = func(method, path string, reply *httptest.ResponseRecorder) {
		response := o.resolve(o.operation(method, path).Get("responses." + strconv.Itoa(reply.Code)))
		if !response.Exists() {
			t.Errorf("GitHub never answers %s %s with %d", method, path, reply.Code)
		}
		if faults := o.faults("", gjson.Parse(reply.Body.String()), response.Get("content.application/json.schema")); faults != nil {
			t.Errorf("%s %s: %s", method, path, strings.Join(slices.Compact(slices.Sorted(slices.Values(faults))), "; "))
		}
	}
	c.do(201, "POST /user/repos", `{"name":"own"}`)
	c.do(200, "PATCH R", `{"description":"About it"}`)
	c.do(200, "PUT R/topics", `{"names":["one"]}`)
	file := c.put(201, "main", ".github/workflows/ci.yml", "on: push\njobs: {a: {steps: [{run: exit 1}]}}", "")
	tip, blob := file.Get("commit.sha").Str, c.do(201, "POST R/git/blobs", `{"content":"text\n"}`).Get("sha").Str
	tree := c.do(201, "POST R/git/trees", `{"base_tree":%q,"tree":[{"path":"d/f","mode":"100644","sha":%q}]}`, tip, blob).Get("sha").Str
	commit := c.do(201, "POST R/git/commits", `{"message":"More","tree":%q,"parents":[%q]}`, tree, tip).Get("sha").Str
	c.do(201, "POST R/git/refs", `{"ref":"refs/heads/topic","sha":%q}`, tip)
	c.do(201, "POST R/git/refs", `{"ref":"refs/tags/v1","sha":%q}`, tip)
	c.do(200, "PATCH R/git/refs/heads/topic", `{"sha":%q}`, commit)
	c.do(201, "POST R/labels", `{"name":"new","color":"112233"}`)
	c.do(200, "PATCH R/labels/new", `{"description":"New"}`)
	c.do(201, "POST R/issues", `{"title":"One","labels":["bug"],"assignees":["agent"]}`)
	c.do(200, "POST R/issues/1/labels", `["new"]`)
	c.do(201, "POST R/issues/1/assignees", `{"assignees":["controller"]}`)
	said := c.do(201, "POST R/issues/1/comments", `{"body":"Yes"}`).Get("id").Raw
	c.do(201, "POST R/pulls", `{"title":"Two","body":"Fixes #1","head":"topic","base":"main"}`)
	c.do(201, "POST R/pulls/2/requested_reviewers", `{"reviewers":["agent"]}`)
	c.as("write").do(200, "POST R/pulls/2/reviews", `{"event":"APPROVE"}`)
	run := c.do(200, "GET R/actions/runs").Get("workflow_runs.0.id").Raw
	job := c.do(200, "GET R/actions/runs/"+run+"/jobs").Get("jobs.0.id").Raw
	for path := range strings.FieldsSeq(`/user /users/org /user/orgs /user/repos /orgs/org/repos /meta /rate_limit R
		R/topics R/assignees R/collaborators
		R/labels R/labels/bug R/readme R/contents/README.md R/contents/.github
		R/git/ref/heads/main R/git/matching-refs/heads R/branches R/branches/main R/tags
		R/commits R/commits/topic R/commits/topic/status R/commits/topic/check-runs R/compare/main...topic
		R/issues R/issues/1 R/issues/1/comments
		R/issues/comments R/issues/1/labels R/pulls R/pulls/2 R/pulls/2/files R/pulls/2/commits R/pulls/2/reviews R/actions/workflows
		R/actions/workflows/ci.yml R/actions/workflows/ci.yml/runs
		/search/issues?q=is:issue+repo:org/r /search/issues?q=is:pr
		/search/repositories?q=r /search/code?q=push /search/commits?q=change
		R/git/trees/topic?recursive=1 R/git/blobs/` + blob + ` R/git/commits/` + commit + ` R/issues/comments/` + said +
		` R/actions/runs/` + run +
		` R/actions/jobs/` + job + ` R/check-runs/` + job) {
		if reply := c.do(200, "GET "+path); reply.Raw == "[]\n" || reply.Get("items").Raw == "[]" {
			t.Errorf("%s is empty, so its items were not checked", path)
		}
	}
	c.do(200, "PATCH R/pulls/2", `{"title":"Second"}`)
	c.do(200, "PUT R/pulls/2/merge")
	Equal(t, "the issue that it fixes", c.do(200, "GET R/issues/1").Get("state").Str, "closed")
	c.do(200, "DELETE R/contents/d/f", `{"message":"Less","sha":%q}`, blob)
	c.do(204, "DELETE R/git/refs/heads/topic")
	c.do(422, "POST R/issues", `{}`)
	c.do(404, "GET R/issues/9")
	c.do(204, "DELETE R")
}
