package redact_test

import (
	"strings"
	"testing"

	"toolfit/internal/support/redact"
	. "toolfit/internal/support/testkit"
)

func TestTheSecretsInACommandLine(t *testing.T) {
	for line, want := range map[string]string{
		"run --api-key dummy-value --name some-long-name":   "run --api-key __REDACTED__ --name some-long-name",
		"run --token=dummy-value some-long-name":            "run --token=__REDACTED__ some-long-name",
		"env GITHUB_PAT=dummy-value --author-name Someone1": "env GITHUB_PAT=__REDACTED__ --author-name Someone1",
		"run --auth-mode interactive":                       "run --auth-mode interactive",
		"run postgres://app:dummy-value@db/app":             "run postgres://app:__REDACTED__@db/app",
		"run https://a.test/s/dummy1dummy2dummy3dummy4/mcp": "run https://a.test/s/__REDACTED__/mcp",
		"run ghp_dummydummydummydummy":                      "run __REDACTED__",
	} {
		Equal(t, line, redact.Known(redact.InArguments(strings.Fields(line))...)(line), want)
	}
}
