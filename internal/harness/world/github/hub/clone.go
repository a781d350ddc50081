package hub

import (
	"fmt"
	"strings"

	"toolfit/internal/support/lazyregexp"
)

// gitPath matches an owner, a repository and a file of its git folder.
var gitPath = lazyregexp.New(`^/([^/]+)/([^/]+?)(?:\.git)?/(HEAD|info/refs|objects/.*)$`)

// serveGit serves git's dumb protocol, which git falls back to by itself.
func serveGit(c *call) (any, error) {
	match := gitPath.FindStringSubmatch(c.r.URL.Path)
	if match == nil {
		return unknownPath(c)
	}
	r := c.findRepo(match[1], match[2])
	if r == nil {
		return nil, errNotFound
	}

	if c.param("service") == "git-receive-pack" {
		// The gap is noted even for a token that may not push.
		gap := c.unsupported("git push")
		if err := c.needs(Write); err != nil {
			return nil, err
		}
		return nil, gap
	}
	return r.gitFile(match[3])
}

// gitFile returns HEAD, info/refs or a file under objects.
func (r *repo) gitFile(name string) (any, error) {
	switch name {
	case "HEAD":
		return plainText([]byte("ref: " + branchPrefix + r.defaultBranch + "\n")), nil
	case "info/refs":
		var list []byte
		for _, ref := range r.refNames("") {
			list = fmt.Appendf(list, "%s\t%s\n", r.refs[ref], ref)
		}
		return plainText(list), nil
	}

	sha := strings.ReplaceAll(strings.TrimPrefix(name, "objects/"), "/", "")
	o := r.git[sha]
	if o == nil {
		return nil, errNotFound
	}
	return plainText(o.Loose()), nil
}
