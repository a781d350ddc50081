package hub

import "time"

var userRoutes = []route{
	{"GET /{$}", fixed(withURLs(object{}, apiRoot, "current_user:user rate_limit"))},
	{"GET /meta", fixed(object{"verifiable_password_authentication": false})},
	{"GET /rate_limit", getRateLimit},
	{"GET /user", getViewer},
	{"GET /users/{owner}", getUser},
	{"GET /user/orgs", listOrgs},
	{"GET R/assignees", listAssignees},
	{"GET R/collaborators", listCollaborators},
}

// pathOwner returns the user or organisation that the path names, or nil.
func (c *call) pathOwner() *user { return c.findUser(c.r.PathValue("owner")) }

func getRateLimit(*call) (any, error) {
	limit := object{
		"limit":     hourlyLimit,
		"remaining": hourlyLimit,
		"used":      0,
		"reset":     time.Now().Add(time.Hour).Unix(),
	}
	return object{"rate": limit, "resources": object{"core": limit, "search": limit, "graphql": limit}}, nil
}

func getViewer(c *call) (any, error) { return profileView(c.viewer), nil }

func getUser(c *call) (any, error) {
	u := c.pathOwner()
	if u == nil {
		return nil, errNotFound
	}
	return profileView(u), nil
}

func listOrgs(c *call) (any, error) {
	view := with(userView(c.org), object{"description": nil})
	return []any{withURLs(view, apiRoot+"/orgs/"+c.org.login, "hooks issues members public_members")}, nil
}

func listAssignees(c *call) (any, error) { return page(c, c.members(), userView), nil }

func listCollaborators(c *call) (any, error) {
	view := func(u *user) object { return with(userView(u), object{"role_name": "write"}) }
	return page(c, c.members(), view), nil
}

const userURLs = `followers following:following{/other_user} gists:gists{/gist_id} starred:starred{/owner}{/repo}
	subscriptions organizations:orgs repos events:events{/privacy} received_events`

func userView(u *user) object {
	if u == nil {
		return nil
	}

	self := apiRoot + "/users/" + u.login
	view := object{
		"login":       u.login,
		"id":          u.id,
		"node_id":     nodeID(u.id),
		"type":        u.kind,
		"site_admin":  false,
		"gravatar_id": "",
		"url":         self,
		"html_url":    u.webURL(),
		"avatar_url":  u.avatarURL(),
	}
	return withURLs(view, self, userURLs)
}

func profileView(u *user) object {
	epoch := timestamp(time.Unix(0, 0))
	return with(userView(u), object{
		"name":         nil,
		"company":      nil,
		"blog":         "",
		"location":     nil,
		"email":        nil,
		"hireable":     nil,
		"bio":          nil,
		"public_repos": 0,
		"public_gists": 0,
		"followers":    0,
		"following":    0,
		"created_at":   epoch,
		"updated_at":   epoch,
	})
}
