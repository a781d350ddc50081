package hub

import (
	"github.com/tidwall/gjson"

	"toolfit/internal/harness/world/github/graphql"
)

// mutations returns the fields of the type Mutation.
func (c *call) mutations() object {
	return object{
		"createIssue":    mutationOn(c, "repositoryId", createIssueMutation),
		"updateIssue":    c.issueMutation("id", applyIssueInput),
		"closeIssue":     c.issueMutation("issueId", closeMutation),
		"reopenIssue":    c.issueMutation("issueId", reopenMutation),
		"lockLockable":   c.issueMutation("lockableId", lockMutation(true)),
		"unlockLockable": c.issueMutation("lockableId", lockMutation(false)),

		"addComment":         mutationOn(c, "subjectId", addCommentMutation),
		"updateIssueComment": mutationOn(c, "id", updateCommentMutation),
		"deleteIssueComment": mutationOn(c, "id", deleteCommentMutation),

		"addLabelsToLabelable":          c.issueMutation("labelableId", addLabelsMutation),
		"removeLabelsFromLabelable":     c.issueMutation("labelableId", removeLabelsMutation),
		"addAssigneesToAssignable":      c.issueMutation("assignableId", addAssigneesMutation),
		"removeAssigneesFromAssignable": c.issueMutation("assignableId", removeAssigneesMutation),
		"replaceActorsForAssignable":    c.issueMutation("assignableId", replaceAssigneesMutation),

		"createPullRequest":             mutationOn(c, "repositoryId", createPullMutation),
		"updatePullRequest":             c.pullMutation(updatePullMutation),
		"closePullRequest":              c.pullMutation(closeMutation),
		"reopenPullRequest":             c.pullMutation(reopenMutation),
		"mergePullRequest":              c.pullMutation(mergeMutation),
		"markPullRequestReadyForReview": c.pullMutation(draftMutation(false)),
		"convertPullRequestToDraft":     c.pullMutation(draftMutation(true)),
		"addPullRequestReview":          mutationOn(c, "pullRequestId", addReviewMutation),
		"requestReviews":                c.pullMutation(requestReviewsMutation),
		"requestReviewsByLogin":         c.pullMutation(requestReviewsMutation),

		"createRef":            mutationOn(c, "repositoryId", createRefMutation),
		"createCommitOnBranch": c.mutation(c.commitOnBranch),
	}
}

// mutation is a field that needs the role Write. Change is given its input, and returns its payload.
func (c *call) mutation(change func(in gjson.Result) (object, error)) graphql.Resolver {
	return func(args gjson.Result) (any, error) {
		if err := c.needs(Write); err != nil {
			return nil, asGraphQLError(err)
		}

		in := args.Get("input")
		payload, err := change(in)
		if err != nil {
			return nil, asGraphQLError(err)
		}
		return with(object{"clientMutationId": in.Get("clientMutationId").Value()}, payload), nil
	}
}

// mutationOn is a mutation of the thing whose id the input has under key.
func mutationOn[T any](c *call, key string, change func(*call, T, gjson.Result) (object, error)) graphql.Resolver {
	return c.mutation(func(in gjson.Result) (object, error) {
		things, err := byIDs[T](c, in.Get(key))
		if err != nil {
			return nil, err
		}
		return change(c, things[0], in)
	})
}

// byIDs returns the things that some ids name, or none if one of them names no T.
func byIDs[T any](c *call, ids gjson.Result) ([]T, error) {
	var things []T
	for _, id := range texts(ids) {
		thing, ok := c.nodes[id].(T)
		if !ok {
			return nil, unknownID(id)
		}
		things = append(things, thing)
	}
	return things, nil
}

// An issueChange changes an issue or a pull request as a mutation's input says.
type issueChange func(c *call, i *issue, in gjson.Result) error

// issueMutation is a mutation whose payload is the issue or pull request that it changed.
func (c *call) issueMutation(key string, change issueChange) graphql.Resolver {
	return mutationOn(c, key, func(c *call, i *issue, in gjson.Result) (object, error) {
		if err := change(c, i, in); err != nil {
			return nil, err
		}
		return c.issuePayload(i), nil
	})
}

// pullMutation is an issueMutation that takes only a pull request.
func (c *call) pullMutation(change issueChange) graphql.Resolver {
	return c.issueMutation("pullRequestId", func(c *call, i *issue, in gjson.Result) error {
		if !i.isPull() {
			return notAPull(i)
		}
		return change(c, i, in)
	})
}

func notAPull(i *issue) error {
	return unresolved("a PullRequest with the global id of '%s'", nodeID(i.id))
}

// issuePayload offers an issue under each name that a mutation's result has for it.
func (c *call) issuePayload(i *issue) object {
	node := c.issueNode(i)
	return object{
		"issue":          node,
		"pullRequest":    node,
		"labelable":      node,
		"assignable":     node,
		"lockedRecord":   node,
		"unlockedRecord": node,
	}
}
