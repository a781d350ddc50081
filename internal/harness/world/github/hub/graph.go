package hub

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/world/github/graphql"
)

func serveGraphQL(c *call) (any, error) {
	reply := graphql.Execute(schema(), with(c.queries(), c.mutations()), c.body)

	// Whether GitHub has such a field, only its whole schema could tell.
	for _, unknown := range reply.Unknown {
		gap := c.unsupported("GraphQL: %s", unknown)
		for _, e := range reply.Errors {
			if strings.HasPrefix(e.Message, unknown) {
				e.Message = gap.Error()
			}
		}
	}
	return reply, nil
}

// queries returns the fields of the type Query.
func (c *call) queries() object {
	return object{
		"viewer":       c.userNode(c.viewer),
		"user":         c.userOfKind(kindUser, "a User"),
		"organization": c.userOfKind(kindOrganization, "an Organization"),
		"repositoryOwner": func(args gjson.Result) (any, error) {
			return c.userNode(c.findUser(args.Get("login").Str)), nil
		},
		"repository": func(args gjson.Result) (any, error) {
			return c.repoNodeByName(args.Get("owner").Str, args.Get("name").Str)
		},
		"node": func(args gjson.Result) (any, error) {
			id := args.Get("id").Str
			if node := c.nodeByID(id); node != nil {
				return node, nil
			}
			return nil, unknownID(id)
		},
		"nodes": func(args gjson.Result) (any, error) {
			return graphql.List(texts(args.Get("ids")), c.nodeByID), nil
		},
		"search": c.searchNodes,
		"rateLimit": object{
			"cost":      1,
			"limit":     hourlyLimit,
			"remaining": hourlyLimit,
			"resetAt":   timestamp(time.Now().Add(time.Hour)),
		},
	}
}

func unresolved(format string, args ...any) error {
	return &graphql.Error{Type: "NOT_FOUND", Message: "Could not resolve to " + fmt.Sprintf(format, args...) + "."}
}

func unknownID(id string) error { return unresolved("a node with the global id of '%s'", id) }

// asGraphQLError turns an operation's refusal into GraphQL's form.
func asGraphQLError(err error) error {
	r, ok := errors.AsType[*refusal](err)
	if !ok {
		return err
	}

	errorType := "UNPROCESSABLE"
	if r.status == http.StatusForbidden {
		errorType = "FORBIDDEN"
	}
	message := r.message
	if ownMessage, ok := r.detail["message"].(string); ok {
		message = ownMessage
	} else if r.detail != nil {
		message = fmt.Sprintf("The %s is blank or invalid", r.detail["field"])
	}
	return &graphql.Error{Type: errorType, Message: message}
}

// userOfKind is a field that finds a user or an organisation. Its error calls that by the noun.
func (c *call) userOfKind(kind, noun string) graphql.Resolver {
	return func(args gjson.Result) (any, error) {
		login := args.Get("login").Str
		u := c.findUser(login)
		if u == nil || u.kind != kind {
			return nil, unresolved("%s with the login of '%s'", noun, login)
		}
		return c.userNode(u), nil
	}
}

func (c *call) repoNodeByName(owner, name string) (any, error) {
	r := c.findRepo(owner, name)
	if r == nil {
		return nil, unresolved("a Repository with the name '%s/%s'", owner, name)
	}
	return c.repoNode(r), nil
}

// nodeByID returns nil for an id that names nothing of these types.
func (c *call) nodeByID(id string) object {
	switch thing := c.nodes[id].(type) {
	case *user:
		return c.userNode(thing)
	case *repo:
		return c.repoNode(thing)
	case *issue:
		return c.issueNode(thing)
	case *comment:
		return c.commentNode(thing)
	case *label:
		return labelNode(thing)
	}
	return nil
}

func (c *call) searchNodes(args gjson.Result) (any, error) {
	q := parseQuery(args.Get("query").Str)
	if args.Get("type").Str == "REPOSITORY" {
		repos, err := c.searchRepos(q)
		if err != nil {
			return nil, err
		}
		return paginate(args, repos, c.repoNode)
	}

	issues, err := c.searchIssues(q, "", "")
	if err != nil {
		return nil, err
	}
	// gh pages a search with "last", and GitHub gives it the first results all the same.
	args = gjson.Parse(strings.Replace(args.Raw, `"last":`, `"first":`, 1))
	return paginate(args, issues, c.issueNode)
}
