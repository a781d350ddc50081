package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	. "toolfit/internal/support/testkit"
)

// A keeper is a relay in front of a server that logs each row that it is asked to keep.
type keeper struct {
	*user
	session *mcp.ClientSession
}

const keptRows = 60

func newKeeper(t *testing.T) keeper {
	u := newUser(t, "LOG=log")
	rows := "row\n"
	for n := range keptRows {
		rows += fmt.Sprintln(n)
	}
	u.write(map[string]string{"rows.csv": rows, "log": ""})
	return keeper{user: u, session: u.connect("2025-11-25", nil, "toolfit relay -- node "+plainServer(t))}
}

func (k keeper) kept() (rows []string) {
	for line := range strings.Lines(ReadFile(k.t, k.path("log"))) {
		if row, ok := strings.CutPrefix(strings.TrimSpace(line), "keep "); ok {
			rows = append(rows, row)
		}
	}
	return rows
}

func (k keeper) expectNoRepeat() {
	k.t.Helper()
	rows := k.kept()
	Equal(k.t, "the writes", len(rows), len(slices.Compact(slices.Sorted(slices.Values(rows)))))
}

func TestACancelledLoopIsNotRepeated(t *testing.T) {
	t.Parallel()
	k := newKeeper(t)
	const loop = `{"_disk": {"each": "rows.csv", "start": 5}}`

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		eventually(t, "some rows", func() bool { return len(k.kept()) > 3 })
		cancel()
	}()
	_, _ = k.session.CallTool(ctx, &mcp.CallToolParams{Name: "keep", Arguments: json.RawMessage(loop)})

	expectCall(t, k.session, false, "keep", loop, "nothing was sent", `"again": true`)
	expectCall(t, k.session, false, "keep", `{"_disk": {"each": "rows.csv"}}`, "nothing was sent")
	k.expectNoRepeat()
}

func TestALoopThatIsSentTwiceAtOnceRunsOnce(t *testing.T) {
	t.Parallel()
	k := newKeeper(t)
	var together sync.WaitGroup
	for range 3 {
		together.Go(func() { callTool(t, k.session, "keep", `{"_disk": {"each": "rows.csv"}}`) })
	}
	together.Wait()
	Equal(t, "the writes", len(k.kept()), keptRows)

	expectCall(t, k.session, true, "keep", `{"_disk": {"each": "rows.csv", "start": 58, "again": true}}`, "All 2 calls")
}

func TestALoopOverAMendedFileRepeatsNoRow(t *testing.T) {
	t.Parallel()
	k := newKeeper(t)
	k.write(map[string]string{"rows.csv": "row\n0\n1\n-2\n3\n"})
	expectCall(t, k.session, false, "keep", `{"_disk": {"each": "rows.csv"}}`, "STOPPED at item 2")

	k.write(map[string]string{"rows.csv": "row\n0\n1\n2\n3\n"})
	expectCall(t, k.session, false, "keep", `{"_disk": {"each": "rows.csv"}}`, "nothing was sent", "up to item 1")
	expectCall(t, k.session, true, "keep", `{"_disk": {"each": "rows.csv", "start": 2}}`, "All 2 calls")
	Equal(t, "the rows", strings.Join(k.kept(), " "), "0 1 -2 2 3")
}

func TestTheRelayOutlivesWhatIsTooLarge(t *testing.T) {
	t.Parallel()
	Slow(t)
	s := newUser(t).connect("2025-11-25", nil, "toolfit relay -- node "+plainServer(t))

	expectCall(t, s, true, "large", `{"bytes": 50000, "as": "nest"}`, "Saved whole", "300,001 bytes")
	path := savedPath.FindString(expectCall(t, s, true, "large", `{"bytes": 50000, "as": "structure"}`, "Saved whole"))
	expectCall(t, s, false, "relay_query", `{"path": "`+path+`", "jq": "length"}`, "max depth")

	path = savedPath.FindString(expectCall(t, s, true, "large", `{"bytes": 50000, "as": "list"}`, "Saved whole"))
	expectCall(t, s, false, "relay_query", `{"path": "`+path+`", "jq": "\"x\" * 2000000000"}`, "more than the limit")
	expectCall(t, s, true, "relay_query", `{"path": "`+path+`", "jq": "length"}`, "50000")
}

func TestTheRelayLeavesAHungServerOnceItsClientHas(t *testing.T) {
	t.Parallel()
	Slow(t)
	mark := fmt.Sprint("sleep 500.", os.Getpid())
	cmd := newUser(t).command("toolfit relay -- " + mark)
	cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"a":"` +
		strings.Repeat("x", 1<<20) + `"}}}` + "\n")
	Must(t, cmd.Start())
	defer cmd.Wait() //nolint:errcheck // any ending will do

	eventually(t, "the server", func() bool { return len(processes(t, mark)) > 1 })
	eventually(t, "both to end", func() bool { return len(processes(t, mark)) == 0 })
}

func TestADyingServersPasswordDoesNotReachTheModel(t *testing.T) {
	t.Parallel()
	u := newUser(t, "DATABASE_URL=postgres://app:dummy-password@db/app")
	cmd := u.command("toolfit relay -- sh -c", `read line; echo "cannot reach $DATABASE_URL" >&2; exit 1`)
	_, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).
		Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, &mcp.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	Fails(t, err, "cannot reach")
	Lacks(t, err.Error(), "dummy-password")
}
