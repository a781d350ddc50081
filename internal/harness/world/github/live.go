package github

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/world"
	"toolfit/internal/harness/world/github/hub"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/loopback"
	"toolfit/internal/support/usererror"
)

// tokenVars are our own names, so that a token which is set for other work is never used.
var tokenVars = map[hub.Role]string{
	hub.Admin: "TOOLFIT_GITHUB_TOKEN",
	hub.Write: "TOOLFIT_GITHUB_WRITE_TOKEN",
	hub.Read:  "TOOLFIT_GITHUB_READ_TOKEN",
}

// For how long reads may lag behind writes, and how often we look in that time.
const (
	usualPatience    = time.Minute
	loopbackPatience = 3 * time.Second
	pollsInPatience  = 60
)

// Live is a real GitHub, for the length of one run. Open must come before Start.
type Live struct {
	remote   *remote
	tokens   map[hub.Role]string
	owner    string
	patience time.Duration // for which reads may lag behind writes

	// Open finds these.
	reposPath string // where the owner's repositories are made and listed
	lease     *lease
}

var ownerName = lazyregexp.New(`^\w[\w-]*$`)

// NewLive checks the settings, and sends nothing. Host is a name or a URL.
func NewLive(host, owner string) (*Live, error) {
	if !strings.Contains(host, "://") {
		host = "https://" + host
	}
	onLoopback := loopback.Port(host) != 0
	root, err := url.Parse(host)
	wellFormed := err == nil && root.Host != ""
	if !wellFormed || (root.Scheme != "https" && !onLoopback) {
		return nil, usererror.Errorf("--github-host must be written like github.example.com; " +
			"plain http is for this machine only")
	}
	if !ownerName.MatchString(owner) {
		return nil, usererror.Errorf("--github-owner must be the login of an organisation or a user, not %q", owner)
	}
	tokens, err := tokensFromEnv()
	if err != nil {
		return nil, err
	}

	writeGap := usualWriteGap
	patience := usualPatience
	if onLoopback {
		writeGap = 0
		patience = loopbackPatience
	}
	return &Live{
		remote: &remote{
			root:       &url.URL{Scheme: root.Scheme, Host: strings.TrimPrefix(root.Host, "api.")},
			pacedToken: tokens[hub.Admin],
			writeGap:   writeGap,
		},
		tokens:   tokens,
		owner:    owner,
		patience: patience,
	}, nil
}

func tokensFromEnv() (map[hub.Role]string, error) {
	tokens := map[hub.Role]string{}
	for _, role := range []hub.Role{hub.Admin, hub.Write, hub.Read} {
		name := tokenVars[role]
		token := strings.TrimSpace(os.Getenv(name))
		if token == "" {
			return nil, usererror.Errorf("a live GitHub needs a token in %s", name)
		}
		if role != hub.Admin && token == tokens[hub.Admin] {
			return nil, usererror.Errorf("%s is the controller's token, which can delete repositories; "+
				"give the agent one without administration", name)
		}
		tokens[role] = token
	}
	return tokens, nil
}

// Name says which GitHub this is.
func (l *Live) Name() string { return l.remote.root.Hostname() + "/" + l.owner }

func (l *Live) backend(onFailure func(error)) backend {
	return backend{Handler: l.remote.handler(onFailure), tokens: l.tokens}
}

// Open takes a lease in a folder that lasts between runs, and deletes what
// runs that crashed have left. It returns their names.
func (l *Live) Open(ctx context.Context, leases string) (swept []string, err error) {
	b := l.backend(func(error) {})
	l.reposPath, err = l.findReposPath(ctx, b)
	if err != nil {
		return nil, err
	}
	l.lease, err = takeLease(leases)
	if err != nil {
		return nil, err
	}
	return l.sweep(ctx, b)
}

// findReposPath asks whether the owner is an organisation or a user, whose repositories have different paths.
func (l *Live) findReposPath(ctx context.Context, b backend) (string, error) {
	owner, err := b.call(ctx, http.MethodGet, "/users/"+l.owner, nil)
	if err != nil {
		return "", err
	}
	if owner.Get("type").Str != "User" {
		return "/orgs/" + l.owner + "/repos", nil
	}

	me, err := b.call(ctx, http.MethodGet, "/user", nil)
	if err != nil {
		return "", err
	}
	if !strings.EqualFold(me.Get("login").Str, l.owner) {
		return "", usererror.Errorf("%s is a user, and %s is not theirs", l.owner, tokenVars[hub.Admin])
	}
	return "/user/repos", nil
}

// Close ends the lease.
func (l *Live) Close() {
	if l.lease != nil {
		l.lease.release()
	}
}

// Start makes a trial's repository. Closing the world deletes it, also after an error here.
func (l *Live) Start(ctx context.Context, dir string, _ uint64) (*world.World, error) {
	var firstFailure atomic.Pointer[error]
	b := l.backend(func(err error) { firstFailure.CompareAndSwap(nil, &err) })

	const randomLetters = 8 // as long as a local repository's name
	name := repoPrefix + strings.ToLower(rand.Text()[:randomLetters])
	w, err := openWorld(b, dir, l.owner, name)
	if err != nil {
		return w, err
	}

	w.Vars["patience"] = strconv.Itoa(int(l.patience.Seconds()))
	w.Health = func() error {
		if failure := firstFailure.Load(); failure != nil {
			return *failure
		}
		return nil
	}
	w.OnClose(func(ctx context.Context) error {
		madeByThisRun := func(repo gjson.Result) bool { return l.markedRun(repo) == l.lease.runID }
		return l.deleteRepo(ctx, b, name, madeByThisRun)
	})
	return w, l.createRepo(ctx, b, name)
}

// createRepo makes a marked repository, and waits until it can be used.
func (l *Live) createRepo(ctx context.Context, b backend, name string) error {
	settings := map[string]any{
		"name":      name,
		"private":   true,
		"auto_init": true,
		"homepage":  markPrefix + l.lease.runID,
	}
	if _, err := b.call(ctx, http.MethodPost, l.reposPath, settings); err != nil {
		return err
	}

	// GitHub answers before the repository and its first commit can be read.
	notReady := func(e *statusError) bool { return e.status == http.StatusNotFound || stillBeingCreated(e) }
	return l.retryWhile(ctx, notReady, func() error {
		_, err := b.call(ctx, http.MethodGet, "/repos/"+l.owner+"/"+name+"/commits", nil)
		return err
	})
}

// stillBeingCreated reports whether GitHub refused because it is still making the repository.
func stillBeingCreated(e *statusError) bool {
	if e.status == http.StatusForbidden {
		return strings.Contains(e.text, "being created")
	}
	return e.status == http.StatusConflict
}

// retryWhile repeats a step while its failure is temporary, and patience lasts.
func (l *Live) retryWhile(ctx context.Context, temporary func(*statusError) bool, step func() error) error {
	deadline := time.Now().Add(l.patience)
	_, err := repeat(ctx, func() (struct{}, error) {
		err := step()
		refusal, refused := errors.AsType[*statusError](err)
		if refused && temporary(refusal) && time.Now().Before(deadline) {
			err = tryAgainAfter(l.patience / pollsInPatience)
		}
		return struct{}{}, err
	})
	return err
}
