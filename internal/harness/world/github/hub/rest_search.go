package hub

import (
	"slices"
	"strings"

	"toolfit/internal/support/lazyregexp"
)

var searchRoutes = []route{
	{"GET /search/issues", getIssueSearch},
	{"GET /search/repositories", getRepoSearch},
	{"GET /search/code", getCodeSearch},
	{"GET /search/commits", getCommitSearch},
}

// issueKind is the qualifier without which a fine-grained token may not search issues.
var issueKind = lazyregexp.New(`(?i)^(is|type):(issue|pr|pull-request)$`)

func getIssueSearch(c *call) (any, error) {
	text := c.param("q")
	q := parseQuery(text)
	if text != "" && !slices.ContainsFunc(q.terms, issueKind.MatchString) {
		return nil, unprocessable("Query must include 'is:issue' or 'is:pull-request'")
	}

	search := func(q *query) ([]*issue, error) { return c.searchIssues(q, c.param("sort"), c.param("order")) }
	return searchPage(c, q, search, func(i *issue) object {
		return with(issueView(i), object{"body": i.body}) // here an empty body is not null
	})
}

func getRepoSearch(c *call) (any, error) {
	return searchPage(c, parseQuery(c.param("q")), c.searchRepos, c.repoView)
}

func getCodeSearch(c *call) (any, error) {
	q := parseQuery(c.param("q"))
	return searchPage(c, q, c.searchCode, func(h hit) object {
		return with(contentView(h.repo, h.repo.defaultBranch, h.path, h.object), object{
			"repository":   c.repoView(h.repo),
			"text_matches": textMatches(string(h.object.Data), q.terms),
		})
	})
}

func getCommitSearch(c *call) (any, error) {
	return searchPage(c, parseQuery(c.param("q")), c.searchCommits, func(h hit) object {
		return with(c.commitView(h.repo, h.object), object{"repository": c.repoView(h.repo)})
	})
}

var errNothingToSearch = validationFailed(object{
	"resource": "Search",
	"field":    "q",
	"code":     "invalid",
	"message": "The listed users and repositories cannot be searched either because the resources do not exist " +
		"or you do not have permission to view them.",
})

// searchPage runs a search, and returns the page of results that the request asks for.
func searchPage[T any](c *call, q *query, search func(*query) ([]T, error), view func(T) object) (any, error) {
	// GitHub's own refusals come before a gap of the hub's.
	found, err := search(q)
	switch {
	case strings.TrimSpace(c.param("q")) == "":
		return nil, invalid("Search", "q", "missing")
	case c.allScopesMissing(q):
		return nil, errNothingToSearch
	case err != nil:
		return nil, err
	}

	scored := func(item T) object { return with(view(item), object{"score": 1}) }
	results := countedPage(c, "items", found, scored)
	return with(results, object{"incomplete_results": false, "search_type": "lexical"}), nil
}

// textMatches returns the lines of a file that hold a term of the search, each with the first such term.
func textMatches(text string, terms []string) []any {
	matches := []any{}
	for line := range strings.Lines(text) {
		for _, term := range terms {
			term = strings.ToLower(strings.Trim(term, `"`))
			start := strings.Index(strings.ToLower(line), term)
			if start < 0 {
				continue
			}

			match := object{"text": term, "indices": []int{start, start + len(term)}}
			matches = append(matches, object{"property": "content", "fragment": line, "matches": []any{match}})
			break
		}
	}
	return matches
}
