package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/mcphttp"
	"toolfit/internal/support/signin"
	. "toolfit/internal/support/testkit"
)

// testClientArgument makes this test binary a client for the conformance suite.
const testClientArgument = "__client"

// runTestClient calls each tool of a server. It has the builtin agent's session, and the sign-in that a trial's proxy adds to that.
func runTestClient(address string) error {
	given := gjson.Parse(os.Getenv("MCP_CONFORMANCE_CONTEXT"))
	options := signin.Options{ClientID: given.Get("client_id").Str, ClientSecret: given.Get("client_secret").Str, Browse: visit}
	if strings.HasSuffix(os.Getenv("MCP_CONFORMANCE_SCENARIO"), "cimd") {
		options.ClientID = "https://conformance-test.local/client-metadata.json" // the suite only compares it
	}

	session, err := mcphttp.Server{URL: address, SignIn: options}.Open(context.Background())
	if err != nil {
		return err
	}
	defer session.Close()

	for _, call := range given.Get("toolCalls").Array() {
		_, _ = session.Call(context.Background(), call.Get("name").Str, call.Get("arguments").Value())
	}
	for _, tool := range session.Listed {
		arguments := map[string]any{}
		switch {
		case given.Get("toolCalls").Exists():
			continue
		case tool.Name == "add_numbers":
			arguments = map[string]any{"a": 5, "b": 3}
		case tool.Name == "json_schema_echo":
			arguments["schema"] = session.InputSchema(session.Listed[0])
		}
		if _, err := session.Call(context.Background(), tool.Name, arguments); err != nil {
			fmt.Fprintln(os.Stderr, err)
		}
	}
	return nil
}

// visit plays the browser of a user who is signed in already, and follows the redirect back to toolfit.
func visit(address string) {
	if reply, err := http.Get(address); err == nil {
		reply.Body.Close()
	}
}

func TestOurClientConforms(t *testing.T) {
	t.Parallel()
	// No full release has the cases of 2026-07-28 yet.
	suite := installed(t, "nodejs/bin/node") + " " + NPM(t, "@modelcontextprotocol/conformance", "0.2.0-alpha.12").Bins["conformance"]
	self, err := os.Executable()
	Must(t, err)

	// The extensions are ways for a machine to sign in with no user. They are no part of a revision.
	cases := regexp.MustCompile(`(?m)^  - (\S+) \[\d`).FindAllStringSubmatch(newUser(t).run(suite+" list --client").stdout, -1)
	Equal(t, "the cases", len(cases), 38)
	for _, found := range cases {
		t.Run(found[1], func(t *testing.T) {
			o := newUser(t).run(suite+" client --scenario "+found[1]+" --command", self+" "+testClientArgument)
			Contains(t, o.all(), "OVERALL: PASSED")
		})
	}
}
