package hub

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"toolfit/internal/harness/world/github/git"
)

// search returns the items that match a query.
func search[T any](c *call, q *query, items []T, describe func(T) subject) ([]T, error) {
	found := where(items, func(item T) bool { return q.matches(describe(item)) })
	if q.unknownQualifier != "" {
		return nil, c.unsupported("the search qualifier %s:", q.unknownQualifier)
	}
	return found, nil
}

// allScopesMissing reports whether a query names repositories or owners to search, and none of them exists.
func (h *Hub) allScopesMissing(q *query) bool {
	hasScope := false
	for i, term := range q.terms {
		term = strings.ReplaceAll(term, `"`, "")
		isNegated := i > 0 && q.terms[i-1] == "NOT"
		if !isScope(term) || isNegated {
			continue
		}

		hasScope = true
		key, names, _ := strings.Cut(term, ":")
		for name := range strings.SplitSeq(names, ",") {
			if h.scopeExists(key, name) {
				return false
			}
		}
	}
	return hasScope
}

func (h *Hub) scopeExists(key, name string) bool {
	if key == "repo" {
		owner, repoName, _ := strings.Cut(name, "/")
		return h.findRepo(owner, repoName) != nil
	}
	return name == "@me" || h.findUser(name) != nil
}

func day(t time.Time) string { return t.UTC().Format(time.DateOnly) }

// dayFact is empty for what has not happened.
func dayFact(t time.Time) []string {
	if t.IsZero() {
		return nil
	}
	return []string{day(t)}
}

// logins returns the names by which a filter finds users, with "@me" for the viewer.
func (c *call) logins(users ...*user) []string {
	var logins []string
	for _, u := range users {
		logins = append(logins, u.login)
		if u == c.viewer {
			logins = append(logins, "@me")
		}
	}
	return logins
}

// searchIssues sorts as the query's own "sort:" says, or else as the arguments do.
func (c *call) searchIssues(q *query, sort, order string) ([]*issue, error) {
	var issues []*issue
	for _, r := range c.repos {
		issues = append(issues, c.listedIssues(r)...)
	}
	found, err := search(c, q, issues, c.issueSubject)
	if err != nil {
		return nil, err
	}

	by, direction, _ := strings.Cut(q.sort, "-")
	sortIssues(found, cmp.Or(by, sort), cmp.Or(direction, order) != "asc")
	return found, nil
}

func (c *call) issueSubject(i *issue) subject {
	var labels []string
	for _, l := range i.labels {
		labels = append(labels, l.name)
	}
	var commenters []string
	for _, m := range i.comments {
		commenters = append(commenters, c.logins(m.author)...)
	}
	author := c.logins(i.author)
	assignees := c.logins(i.assignees...)
	mentions := c.mentions(i)
	states := i.searchStates()

	facts := map[string][]string{
		"is":        states,
		"type":      states,
		"state":     states,
		"reason":    {i.reason, strings.ReplaceAll(i.reason, "_", " ")},
		"no":        i.missingMetadata(),
		"label":     labels,
		"author":    author,
		"assignee":  assignees,
		"commenter": commenters,
		"mentions":  mentions,
		"involves":  slices.Concat(author, assignees, commenters, mentions),
		"created":   dayFact(i.created),
		"updated":   dayFact(i.updated),
		"closed":    dayFact(i.closed),
		"merged":    dayFact(i.mergedAt()),
		"comments":  {strconv.Itoa(len(i.comments))},
		"archived":  {"false"},
		"milestone": nil,

		// Only a pull request has these.
		"head":             nil,
		"base":             nil,
		"draft":            nil,
		"review-requested": nil,
		"reviewed-by":      nil,
	}
	if i.isPull() {
		c.addPullFacts(facts, i.pull)
	}

	return subject{
		repo:       i.repo,
		texts:      map[string]string{"title": i.title, "body": i.body, "comments": i.commentText()},
		usualTexts: []string{"title", "body", "comments"},
		facts:      facts,
	}
}

func (c *call) addPullFacts(facts map[string][]string, p *pull) {
	facts["head"] = []string{p.head}
	facts["base"] = []string{p.base}
	facts["draft"] = []string{strconv.FormatBool(p.draft)}
	facts["review-requested"] = c.logins(p.requestedReviewers...)
	for _, v := range p.reviews {
		facts["reviewed-by"] = append(facts["reviewed-by"], c.logins(v.author)...)
	}
}

// searchStates returns the values of "is:" that find an issue.
func (i *issue) searchStates() []string {
	lock := "unlocked"
	if i.locked {
		lock = "locked"
	}
	states := []string{i.state(), i.repo.visibility(), lock}
	if !i.isPull() {
		return append(states, "issue")
	}

	merge := "unmerged"
	if i.isMerged() {
		merge = "merged"
	}
	draft := ""
	if i.pull.draft {
		draft = "draft"
	}
	return append(states, "pr", "pull-request", merge, draft)
}

// missingMetadata returns the values of "no:" that find an issue.
func (i *issue) missingMetadata() []string {
	missing := []string{"milestone", "project"}
	if len(i.labels) == 0 {
		missing = append(missing, "label")
	}
	if len(i.assignees) == 0 {
		missing = append(missing, "assignee")
	}
	return missing
}

func (i *issue) commentText() string {
	var text strings.Builder
	for _, m := range i.comments {
		text.WriteString(m.body + "\n")
	}
	return text.String()
}

// mentions returns the values of "mentions:" that find an issue. An empty one finds them all.
func (c *call) mentions(i *issue) []string {
	text := i.body + i.commentText()
	mentioned := where(c.users, func(u *user) bool { return strings.Contains(text, "@"+u.login) })
	return append(c.logins(mentioned...), "")
}

func (c *call) searchRepos(q *query) ([]*repo, error) {
	return search(c, q, c.listedRepos(), repoSubject)
}

func repoSubject(r *repo) subject {
	texts := map[string]string{
		"name":        r.fullName(),
		"description": r.description,
		"topics":      strings.Join(r.topics, " "),
	}
	if _, readme := r.readme(r.head()); readme != nil {
		texts["readme"] = string(readme.Data)
	}

	return subject{
		repo:       r,
		texts:      texts,
		usualTexts: []string{"name", "description", "topics"},
		facts: map[string][]string{
			"topic":    r.topics,
			"is":       {r.visibility()},
			"fork":     {"true", "false"}, // fork:true means "forks too"
			"archived": {"false"},
			"language": nil,
			"stars":    {"0"},
			"created":  dayFact(r.created),
			"pushed":   dayFact(r.pushed),
		},
	}
}

// A hit is a file or a commit of a default branch.
type hit struct {
	repo   *repo
	path   string // of a file
	object *git.Object
}

func (c *call) searchCode(q *query) ([]hit, error) {
	var files []hit
	for _, r := range c.repos {
		for e := range r.git.Walk(r.head()) {
			if e.Mode != git.ModeDir {
				files = append(files, hit{repo: r, path: e.Name, object: r.git[e.SHA]})
			}
		}
	}
	return search(c, q, files, fileSubject)
}

func fileSubject(h hit) subject {
	// "path:" takes the file or any folder above it, with or without a slash at the end.
	parts := strings.Split(h.path, "/")
	paths := []string{"/"}
	for i := range parts {
		prefix := strings.Join(parts[:i+1], "/")
		paths = append(paths, prefix, prefix+"/")
	}

	name := parts[len(parts)-1]
	nameParts := strings.Split(name, ".")
	return subject{
		repo:       h.repo,
		texts:      map[string]string{"file": string(h.object.Data), "path": h.path},
		usualTexts: []string{"file"},
		facts: map[string][]string{
			"path":      paths,
			"filename":  {name, nameParts[0]},
			"extension": {nameParts[len(nameParts)-1]},
		},
	}
}

func (c *call) searchCommits(q *query) ([]hit, error) {
	var commits []hit
	for _, r := range c.repos {
		for _, commit := range r.git.Log(r.head(), nil) {
			commits = append(commits, hit{repo: r, object: commit})
		}
	}
	return search(c, q, commits, commitSubject)
}

func commitSubject(h hit) subject {
	commit := h.object
	return subject{
		repo:       h.repo,
		texts:      map[string]string{"message": commit.Message},
		usualTexts: []string{"message"},
		facts: map[string][]string{
			"author":    {commit.Author},
			"committer": {commit.Author},
			"hash":      {commit.SHA, commit.SHA[:shortHashLength]},
		},
	}
}
