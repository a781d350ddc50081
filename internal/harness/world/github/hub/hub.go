// Package hub is a local GitHub with real state. REST, GraphQL and git are
// views of one store. The operations in repo.go, ref.go, label.go, issue.go,
// pull.go and actions.go hold the rules. The files rest*.go, graph*.go and
// clone.go only translate.
//
// What it lacks is never passed off as GitHub's own refusal. Such a reply
// names the gap in the header Unsupported.
package hub

import (
	"encoding/base64"
	"fmt"
	"strings"
	"sync"
	"time"
)

// Unsupported is the header that names what a request needed and the hub lacks.
const Unsupported = "X-Toolfit-Unsupported"

// NotAccessible is what GitHub says to a token that lacks a permission.
const NotAccessible = "Resource not accessible by personal access token"

// The addresses in replies are GitHub's own.
const (
	apiRoot = "https://api.github.com"
	webRoot = "https://github.com"
	rawRoot = "https://raw.githubusercontent.com"
)

const (
	hourlyLimit = 5000 // GitHub's rate limit, which the hub reports and never applies
	maxPageSize = 100  // in both of GitHub's APIs

	// idsBefore keeps ids apart from issue numbers, so that one is not accepted for the other.
	idsBefore = 1000
)

// A Role is what a token may do.
type Role int

// Each role includes those before it.
const (
	Read Role = iota
	Write
	Admin
)

// The kinds of user, as both APIs name them.
const (
	kindUser         = "User"
	kindOrganization = "Organization"
)

type user struct {
	id    int
	login string
	kind  string
}

func (u *user) webURL() string { return webRoot + "/" + u.login }

func (u *user) avatarURL() string {
	return fmt.Sprintf("https://avatars.githubusercontent.com/u/%d?v=4", u.id)
}

// A grant is what a token stands for.
type grant struct {
	viewer *user
	role   Role
}

// A Hub is one GitHub with one organisation. It is safe for concurrent use.
type Hub struct {
	// Lag is how long a new thing stays out of lists and searches, as on GitHub.
	Lag time.Duration

	mu     sync.Mutex
	lastID int
	org    *user
	users  []*user // the organisation too
	tokens map[string]grant
	repos  []*repo
	nodes  map[string]any // by GraphQL id
}

// New returns a hub that has an organisation and nothing in it.
func New(org string) *Hub {
	h := &Hub{lastID: idsBefore, tokens: map[string]grant{}, nodes: map[string]any{}}
	h.org = h.addUser(org, kindOrganization)
	return h
}

// Grant makes a token. The user is made with the first one.
func (h *Hub) Grant(token, login string, role Role) {
	h.mu.Lock()
	defer h.mu.Unlock()

	u := h.findUser(login)
	if u == nil {
		u = h.addUser(login, kindUser)
	}
	h.tokens[token] = grant{viewer: u, role: role}
}

func (h *Hub) addUser(login, kind string) *user {
	u := &user{login: login, kind: kind}
	u.id = h.register(u)
	h.users = append(h.users, u)
	return u
}

func (h *Hub) findUser(login string) *user {
	return find(h.users, func(u *user) bool { return strings.EqualFold(u.login, login) })
}

// findUsers passes over logins that nobody has.
func (h *Hub) findUsers(logins []string) []*user {
	var users []*user
	for _, login := range logins {
		if u := h.findUser(login); u != nil {
			users = append(users, u)
		}
	}
	return users
}

func (h *Hub) members() []*user { return without(h.users, h.org) }

// register gives a thing its number, from which both APIs' ids follow.
func (h *Hub) register(thing any) int {
	h.lastID++
	h.nodes[nodeID(h.lastID)] = thing
	return h.lastID
}

func nodeID(id int) string {
	return "N_" + base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "node:%07d", id))
}

// listed reports whether a thing is old enough to show in lists and searches.
func (h *Hub) listed(created time.Time) bool { return time.Since(created) >= h.Lag }
