package mcphost

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	. "toolfit/internal/support/testkit"
)

// A party is one end of a connection to a hub.
type party struct {
	t     *testing.T
	conn  net.Conn
	lines chan string
}

func newParty(t *testing.T) (*party, net.Conn) {
	ours, theirs := net.Pipe()
	p := &party{t: t, conn: ours, lines: make(chan string, 100)}
	t.Cleanup(func() { ours.Close() })
	go func() {
		defer close(p.lines)
		for lines := bufio.NewScanner(ours); lines.Scan(); {
			p.lines <- lines.Text()
		}
	}()
	return p, theirs
}

func (p *party) says(message string) {
	_, err := io.WriteString(p.conn, message+"\n")
	Must(p.t, err)
}

func (p *party) hears(message string) {
	p.t.Helper()
	Equal(p.t, "the next message", <-p.lines, message)
}

func startHub(t *testing.T) (h *hub, server *party, connect func(isAgent bool) *party) {
	server, conn := newParty(t)
	h = newHub(conn)
	go h.listen(conn)

	return h, server, func(isAgent bool) *party {
		client, conn := newParty(t)
		go h.serve(conn, isAgent)
		return client
	}
}

func hello(id any, revision string) string {
	return fmt.Sprintf(`{"id":%v,"method":"initialize","params":{"protocolVersion":%q}}`, id, revision)
}

func TestAServerGetsOneHandshake(t *testing.T) {
	_, server, connect := startHub(t)
	first := connect(false)
	first.says(hello(`"a"`, "2025-11-25"))
	server.hears(hello(1, "2025-11-25"))
	server.says(`{"id":1,"result":{"protocolVersion":"2025-11-25"}}`)
	first.hears(`{"id":"a","result":{"protocolVersion":"2025-11-25"}}`)
	first.says(`{"method":"notifications/initialized"}`)
	server.hears(`{"method":"notifications/initialized"}`)

	older := connect(true)
	older.says(`{"id":6,"method":"server/discover"}`)
	Contains(t, <-older.lines, `"id":6`, "-32601")
	older.says(hello(7, "2025-06-18"))
	older.hears(`{"id":7,"result":{"protocolVersion":"2025-06-18"}}`)
	older.says(`{"method":"notifications/initialized"}`)
	older.says(`{"id":8,"method":"ping"}`)
	server.hears(`{"id":2,"method":"ping"}`)
}

func TestARefusedHandshakeIsNotKept(t *testing.T) {
	_, server, connect := startHub(t)
	client := connect(true)
	for id := 1; id <= 2; id++ {
		client.says(hello(0, "2025-11-25"))
		server.hears(hello(id, "2025-11-25"))
		server.says(fmt.Sprintf(`{"id":%d,"error":{}}`, id))
		client.hears(`{"id":0,"error":{}}`)
	}
}

func TestClientsWithTheSameIDsGetTheirOwnReplies(t *testing.T) {
	h, server, connect := startHub(t)
	controller := connect(false)
	agent := connect(true)
	controller.says(`{"id":1,"method":"tools/call","params":{"name":"list"}}`)
	server.hears(`{"id":1,"method":"tools/call","params":{"name":"list"}}`)
	agent.says(`{"id":1,"method":"tools/call","params":{"name":"add","n":12345678901234567890}}`)
	server.hears(`{"id":2,"method":"tools/call","params":{"name":"add","n":12345678901234567890}}`)

	// The server's own request goes to the client that spoke last, and a notification to all.
	server.says(`{"id":1,"method":"roots/list"}`)
	agent.hears(`{"id":1,"method":"roots/list"}`)
	agent.says(`{"id":1,"result":{}}`)
	server.hears(`{"id":1,"result":{}}`)
	server.says(`{"method":"changed"}`)
	agent.hears(`{"method":"changed"}`)
	controller.hears(`{"method":"changed"}`)

	const subscribed = `{"method":"n","params":{"_meta":{"io.modelcontextprotocol/subscriptionId":%d}}}`
	server.says(fmt.Sprintf(subscribed, 2))
	agent.hears(fmt.Sprintf(subscribed, 1))
	agent.says(`{"method":"notifications/cancelled","params":{"requestId":1}}`)
	server.hears(`{"method":"notifications/cancelled","params":{"requestId":2}}`)

	server.says(`{"id":2,"result":"added"}`)
	server.says(`{"id":1,"result":"listed"}`)
	agent.hears(`{"id":1,"result":"added"}`)
	controller.hears(`{"id":1,"result":"listed"}`)
	Equal(t, "the agent's tools", strings.Join(h.toolsUsed(), ","), "add")
}

func TestOnlyAServerWithoutStateIsStartedAgain(t *testing.T) {
	for method, restarts := range map[string]bool{"initialize": true, "server/discover": true, "tools/call": false} {
		h, server, connect := startHub(t)
		client := connect(true)
		client.says(`{"id":1,"method":"` + method + `"}`)
		<-server.lines
		server.conn.Close()

		_, isOpen := <-client.lines
		Equal(t, "the client is still connected", isOpen, false)
		Equal(t, "it is started again after "+method, h.mayRestart(), restarts)
	}
}
