package hub

import "net/http"

var refRoutes = []route{
	{"GET R/git/ref/{ref...}", getRef},
	{"GET R/git/refs", getRefOrMatching},
	{"GET R/git/refs/{ref...}", getRefOrMatching},
	{"GET R/git/matching-refs/{ref...}", listMatchingRefs},
	{"POST R/git/refs", postRef},
	{"PATCH R/git/refs/{ref...}", patchRef},
	{"DELETE R/git/refs/{ref...}", deleteRef},

	{"GET R/branches", listBranches},
	{"GET R/branches/{name...}", getBranch},
	{"GET R/tags", listTags},
}

// pathRef returns the full name of the ref in the path.
func (c *call) pathRef() string { return "refs/" + c.r.PathValue("ref") }

func getRef(c *call) (any, error) {
	if c.repo.refTip(c.pathRef()) == nil {
		return nil, errNotFound
	}
	return c.refView(c.pathRef()), nil
}

// getRefOrMatching returns the ref of that name if there is one, and otherwise a list of those that start with it.
func getRefOrMatching(c *call) (any, error) {
	names := c.repo.refNames(c.pathRef())
	switch {
	case len(names) == 0:
		return nil, errNotFound
	case names[0] == c.pathRef():
		return c.refView(names[0]), nil
	}
	return page(c, names, c.refView), nil
}

func listMatchingRefs(c *call) (any, error) {
	return page(c, c.repo.refNames(c.pathRef()), c.refView), nil
}

func postRef(c *call) (any, error) {
	ref := c.body.Get("ref").Str
	if err := c.createRef(c.repo, ref, c.body.Get("sha").Str); err != nil {
		return nil, err
	}
	return c.refView(ref), nil
}

func patchRef(c *call) (any, error) {
	ref := c.pathRef()
	if err := c.updateRef(c.repo, ref, c.body.Get("sha").Str, c.body.Get("force").Bool()); err != nil {
		return nil, err
	}
	return c.refView(ref), nil
}

func deleteRef(c *call) (any, error) { return nil, c.deleteRef(c.repo, c.pathRef()) }

func listBranches(c *call) (any, error) {
	view := func(ref string) object { return with(tipView(c.repo, ref), object{"protected": false}) }
	return page(c, c.repo.refNames(branchPrefix), view), nil
}

func getBranch(c *call) (any, error) {
	name := c.r.PathValue("name")
	tip := c.repo.branchTip(name)
	if tip == nil {
		return nil, refuse(http.StatusNotFound, "Branch not found")
	}

	self := c.repo.apiURL() + "/branches/" + name
	return object{
		"name":           name,
		"commit":         c.repoCommitView(tip),
		"protected":      false,
		"protection":     object{"enabled": false},
		"protection_url": self + "/protection",
		"_links":         object{"self": self, "html": c.repo.webURL() + "/tree/" + name},
	}, nil
}

func listTags(c *call) (any, error) {
	r := c.repo
	view := func(ref string) object {
		return with(tipView(r, ref), object{
			"node_id":     refID(r, ref),
			"zipball_url": r.apiURL() + "/zipball/" + ref,
			"tarball_url": r.apiURL() + "/tarball/" + ref,
		})
	}
	return page(c, r.refNames(tagPrefix), view), nil
}

func (c *call) refView(ref string) object {
	r := c.repo
	return object{
		"ref":     ref,
		"node_id": refID(r, ref),
		"url":     r.apiURL() + "/git/" + ref,
		"object":  with(objectLink(r, r.refTip(ref)), object{"type": "commit"}),
	}
}

// tipView is what the lists of branches and of tags have in common.
func tipView(r *repo, ref string) object {
	sha := r.refs[ref]
	return object{
		"name":   shortRef(ref),
		"commit": object{"sha": sha, "url": r.commitURL(sha)},
	}
}
