package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/lazyregexp"
)

// markPrefix starts the homepage of our repositories, and the run's id ends
// it. The homepage is set in the request that makes one, no task uses it, and
// neither of the agent's tokens can change it.
const markPrefix = "https://toolfit.invalid/run/"

var markPattern = lazyregexp.New(`^` + regexp.QuoteMeta(markPrefix) + `([a-z2-7]+)$`)

// abandonedAfter is the age from which a repository of another machine's run is taken for left over.
const abandonedAfter = 24 * time.Hour

// markedRun returns the id of the run that made a repository, or "" if it is not ours.
func (l *Live) markedRun(repo gjson.Result) string {
	mark := markPattern.FindStringSubmatch(repo.Get("homepage").Str)
	fullName := strings.ToLower(repo.Get("full_name").Str)
	hasOurName := strings.HasPrefix(fullName, strings.ToLower(l.owner)+"/"+repoPrefix)
	looksOurs := mark != nil && hasOurName && repo.Get("private").Bool()

	// A fork is someone else's, although it inherits all three signs.
	if !looksOurs || repo.Get("fork").Bool() {
		return ""
	}
	return mark[1]
}

// leftOver reports whether a repository was made by a run that is over.
func (l *Live) leftOver(repo gjson.Result) bool {
	runID := l.markedRun(repo)
	if runID == "" {
		return false
	}

	state := l.lease.stateOf(runID)
	if state == runUnknown {
		created := repo.Get("created_at").Time()
		return !created.IsZero() && time.Since(created) > abandonedAfter
	}
	return state == runEnded
}

// sweep deletes the repositories that are left over, and returns their names.
func (l *Live) sweep(ctx context.Context, b backend) ([]string, error) {
	names, err := l.listLeftOver(ctx, b)
	if err != nil {
		return nil, err
	}

	for _, name := range names {
		err = errors.Join(err, l.deleteRepo(ctx, b, name, l.leftOver))
	}
	return names, err
}

func (l *Live) listLeftOver(ctx context.Context, b backend) ([]string, error) {
	const pageSize = 100 // the most that GitHub gives

	var names []string
	for page := 1; ; page++ {
		list, err := b.call(ctx, http.MethodGet, fmt.Sprintf("%s?per_page=%d&page=%d", l.reposPath, pageSize, page), nil)
		if err != nil {
			return nil, err
		}

		repos := list.Array()
		for _, repo := range repos {
			if l.leftOver(repo) {
				names = append(names, repo.Get("name").Str)
			}
		}
		if len(repos) < pageSize {
			return names, nil
		}
	}
}

// deleteRepo looks at a repository once more, and deletes it only if it is still ours to delete.
func (l *Live) deleteRepo(ctx context.Context, b backend, name string, ours func(gjson.Result) bool) error {
	path := "/repos/" + l.owner + "/" + name
	err := l.retryWhile(ctx, stillBeingCreated, func() error {
		repo, err := b.call(ctx, http.MethodGet, path, nil)
		if err != nil {
			return err
		}
		if !ours(repo) {
			return fmt.Errorf("%s/%s does not have our mark, and was left alone", l.owner, name)
		}
		_, err = b.call(ctx, http.MethodDelete, path, nil)
		return err
	})

	if refusal, ok := errors.AsType[*statusError](err); ok && refusal.status == http.StatusNotFound {
		return nil
	}
	return err
}
