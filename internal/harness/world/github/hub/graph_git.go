package hub

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"path"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/world/github/git"
	"toolfit/internal/harness/world/github/graphql"
)

// repoGitFields are the fields of a Repository that lead to its refs and objects.
func (c *call) repoGitFields(r *repo) object {
	refNode := func(name string) object { return c.refNode(r, name) }
	selectRefs := func(args gjson.Result) []string {
		return selectByName(args, r.refNames(args.Get("refPrefix").Str), shortRef)
	}

	return object{
		"defaultBranchRef": graphql.Lazy(func() object { return refNode(r.defaultBranch) }),
		"ref":              func(args gjson.Result) (any, error) { return refNode(args.Get("qualifiedName").Str), nil },
		"refs":             connection(selectRefs, refNode),
		"object":           func(args gjson.Result) (any, error) { return c.selectObject(args, r), nil },
	}
}

// selectObject finds an object by its oid, or by an expression such as main or main:docs/a.md.
func (c *call) selectObject(args gjson.Result, r *repo) object {
	name, filePath, hasPath := strings.Cut(args.Get("expression").Str, ":")
	o := cmp.Or(r.git[args.Get("oid").Str], r.git[name])
	if o == nil && name != "" {
		o = r.resolve(name)
	}

	filePath = strings.Trim(filePath, "/")
	if hasPath {
		o = r.git.Find(o, filePath)
	}
	return c.objectNode(r, o, filePath)
}

// refNode takes a ref's full name, a branch or a tag. It returns nil if there is none of that name.
func (c *call) refNode(r *repo, name string) object {
	for _, fullName := range []string{name, branchPrefix + name, tagPrefix + name} {
		tip := r.refTip(fullName)
		if tip == nil {
			continue
		}

		return object{
			"id":     refID(r, fullName),
			"name":   shortRef(fullName),
			"prefix": strings.TrimSuffix(fullName, shortRef(fullName)),
			"target": c.commitNode(r, tip),
			"compare": func(args gjson.Result) (any, error) {
				return comparisonNode(r, tip, args.Get("headRef").Str), nil
			},
		}
	}
	return nil
}

func comparisonNode(r *repo, base *git.Object, headRef string) object {
	head := r.resolve(strings.TrimPrefix(headRef, r.owner.login+":"))
	ahead := len(r.git.Log(head, base))
	behind := len(r.git.Log(base, head))
	return object{"aheadBy": ahead, "behindBy": behind, "status": strings.ToUpper(comparisonStatus(ahead, behind))}
}

// objectNode is the node of any of git's objects, or nil. Folder is a tree's own path.
func (c *call) objectNode(r *repo, o *git.Object, folder string) object {
	switch {
	case o == nil:
		return nil
	case o.Kind == git.KindBlob:
		return blobNode(o)
	case o.Kind == git.KindTree:
		return c.treeNode(r, o, folder)
	}
	return c.commitNode(r, o)
}

// gitObjectFields are those of the interface GitObject.
func gitObjectFields(o *git.Object) object {
	return object{"id": "G_" + o.SHA, "oid": o.SHA, "abbreviatedOid": o.SHA[:shortHashLength]}
}

func blobNode(blob *git.Object) object {
	binary := bytes.IndexByte(blob.Data, 0) >= 0
	node := with(gitObjectFields(blob), object{"__typename": "Blob", "byteSize": len(blob.Data), "isBinary": binary})
	if !binary {
		node["text"] = string(blob.Data)
	}
	return node
}

func (c *call) treeNode(r *repo, tree *git.Object, folder string) object {
	entries := graphql.List(tree.Entries, func(e git.Entry) object { return c.treeEntryNode(r, e, folder) })
	return with(gitObjectFields(tree), object{"__typename": "Tree", "entries": entries})
}

func (c *call) treeEntryNode(r *repo, e git.Entry, folder string) object {
	o := r.git[e.SHA]
	fullPath := path.Join(folder, e.Name)
	mode, _ := strconv.ParseInt(e.Mode, 8, 32) // git writes it in octal
	size := 0
	if e.Kind() == git.KindBlob {
		size = len(o.Data)
	}

	return object{
		"name":    e.Name,
		"nameRaw": base64.StdEncoding.EncodeToString([]byte(e.Name)),
		"path":    fullPath,
		"pathRaw": base64.StdEncoding.EncodeToString([]byte(fullPath)),
		"type":    e.Kind(),
		"mode":    mode,
		"oid":     e.SHA,
		"size":    size,
		"object":  graphql.Lazy(func() object { return c.objectNode(r, o, fullPath) }),
	}
}

func (c *call) commitNode(r *repo, commit *git.Object) object {
	author := object{
		"name":  commit.Author,
		"email": git.Email(commit.Author),
		"date":  timestamp(commit.Time),
		"user":  c.userNode(c.findUser(commit.Author)),
	}
	history := func(args gjson.Result) []*git.Object { return r.history(commit, args.Get("path").Str) }

	return with(gitObjectFields(commit), object{
		"__typename":        "Commit",
		"id":                "C_" + commit.SHA,
		"url":               r.commitWebURL(commit.SHA),
		"message":           commit.Message,
		"messageHeadline":   headline(commit),
		"messageBody":       strings.TrimSpace(strings.TrimPrefix(commit.Message, headline(commit))),
		"committedDate":     timestamp(commit.Time),
		"authoredDate":      timestamp(commit.Time),
		"author":            author,
		"committer":         author,
		"authors":           connectionOf([]object{author}, func(node object) object { return node }),
		"tree":              graphql.Lazy(func() object { return c.treeNode(r, r.git[commit.Tree], "") }),
		"history":           connection(history, func(earlier *git.Object) object { return c.commitNode(r, earlier) }),
		"statusCheckRollup": rollupNode(r.checks(commit)),
	})
}

// rollupNode sums up the jobs that ran on a commit. It is nil if none did.
func rollupNode(jobs []*job) object {
	if len(jobs) == 0 {
		return nil
	}

	contexts := func(args gjson.Result) (any, error) {
		checkRuns, err := paginate(args, jobs, checkRunNode)
		if err != nil {
			return nil, err
		}
		failed := len(where(jobs, (*job).failed))
		return with(checkRuns, object{
			"checkRunCount": len(jobs),
			"checkRunCountsByState": []any{
				object{"state": "SUCCESS", "count": len(jobs) - failed},
				object{"state": "FAILURE", "count": failed},
			},
		}), nil
	}
	return object{"state": strings.ToUpper(conclusion(jobs...)), "contexts": contexts}
}

func checkRunNode(j *job) object {
	workflowRun := object{"event": j.run.event.name, "workflow": object{"name": j.run.workflow.name}}
	return object{
		"__typename":  "CheckRun",
		"name":        j.name,
		"conclusion":  strings.ToUpper(conclusion(j)),
		"detailsUrl":  j.webURL(),
		"startedAt":   timestamp(j.run.created),
		"completedAt": timestamp(j.run.created),
		"checkSuite":  object{"workflowRun": workflowRun},
	}
}
