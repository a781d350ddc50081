package hub

import (
	"cmp"
	_ "embed"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
)

//go:embed schema.graphql
var schemaText string

var schema = sync.OnceValue(loadSchema)

// loadSchema writes out what schema.graphql abbreviates: the arguments of paging, and most connections.
func loadSchema() *ast.Schema {
	text := strings.ReplaceAll(schemaText, "PAGE", "first: Int, last: Int, after: String, before: String")

	connectionUse := regexp.MustCompile(`: (\w+)Connection`)
	for _, match := range connectionUse.FindAllStringSubmatch(text, -1) {
		name := match[1]
		if !strings.Contains(text, "type "+name+"Connection ") {
			text += connectionTypes(name)
		}
	}
	return gqlparser.MustLoadSchema(&ast.Source{Input: text})
}

// Most of GitHub's connections are named for their nodes and their edges. These are not.
var (
	nodeTypes = map[string]string{"CommitHistory": "Commit", "ReactingUser": "User", "RepositoryCollaborator": "User"}
	edgeNames = map[string]string{"CommitHistory": "Commit"}
)

// connectionTypes declares the type NAMEConnection and its edge, as GitHub does.
func connectionTypes(name string) string {
	node := cmp.Or(nodeTypes[name], name)
	edge := cmp.Or(edgeNames[name], name)

	// An edge that is not named for its node always has one.
	nodeOfEdge := node
	if edge != node {
		nodeOfEdge += "!"
	}

	const types = "type %sConnection { nodes: [%s] edges: [%sEdge] totalCount: Int! pageInfo: PageInfo! }\n" +
		"type %sEdge { cursor: String! node: %s }\n"
	return fmt.Sprintf(types, name, node, edge, edge, nodeOfEdge)
}
