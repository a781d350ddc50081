package e2e

import (
	"encoding/base64"
	"strings"
	"testing"

	"toolfit/internal/support/redact"
	. "toolfit/internal/support/testkit"
)

const (
	longToken = "dummy/0123456789+abcdefghijklmnopqrstuvwxyz ABCDEFGHIJKLMNOPQRSTUVWXYZ9876543210"
	password  = "dummy-password-77"
)

func userWithSecrets(t *testing.T, more ...string) *user {
	return newUser(t, append(more, "TOKEN="+longToken, "DATABASE_URL=postgres://app:"+password+"@db/shop")...)
}

func TestWhatOrdinaryToolsPrintOfASecretIsNotStored(t *testing.T) {
	t.Parallel()
	u := userWithSecrets(t)
	u.write(note(`  cli: {enforce: false, shell: {allow: [echo]}, env: {TOKEN: "${TOKEN}", DB: "${DATABASE_URL}"}}`,
		`solutions = {"cli": lambda agent, params: agent.shell("printenv TOKEN | base64; env | base64; echo $DB | cut -d: -f3 | cut -d@ -f1").text}`))
	u.run("toolfit run x --out run")

	stored := u.stored("run")
	Contains(t, stored, redact.Mark)
	Lacks(t, stored, password)
	for skip := 3; skip < len(longToken)-12; skip++ {
		Lacks(t, stored, base64.StdEncoding.EncodeToString([]byte(longToken[skip:skip+9])))
	}
}

func TestASecretInAServersLongLastWordsIsNotStored(t *testing.T) {
	t.Parallel()
	u := userWithSecrets(t)
	u.write(note(`  cli: {mcp: {db: {command: sh, args: [-c, "for i in $(seq 99); do echo $T >&2; done"], env: {T: "${TOKEN}"}}}}`,
		`solutions = {"cli": lambda agent, params: None}`))

	said := u.exits(1, "toolfit run x --out run").all()
	Contains(t, said, "did not start", redact.Mark)
	Lacks(t, said+u.stored("run"), strings.Fields(longToken)...)
}

func TestASecretThatIsAWordOfTheTranscriptChangesNoVerdict(t *testing.T) {
	t.Parallel()
	u := newUser(t, "A=function", "B=tool_calls", "C=function_name", "D=load_tools")
	u.write(note(`  cli: {shell: {allow: [echo]}, enforce: false, env: {ALL: "${A} ${B} ${C} ${D}"}}`, `solutions = {
    "cli": lambda agent, params: agent.shell("echo hello > note.txt").text,
    "cli:outside": lambda agent, params: agent.shell("echo hello | tee note.txt").text,
}`))

	Equal(t, "a clean trial", u.run("toolfit run x --out a --format json").json("cells.0.clean").Raw, "1")
	Equal(t, "one that is not", u.run("toolfit run x --out b --solution outside --format json").json("cells.0.[passed,valid]").Raw, "[1,0]")
	Contains(t, u.stored("a"), `"type": "function"`)
}
