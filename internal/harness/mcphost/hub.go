package mcphost

import (
	"bufio"
	"io"
	"slices"
	"strconv"
	"sync"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// A hub lets several clients talk to one run of a stdio server, which takes them all for one client.
// It edits the bytes of JSON-RPC, and so passes on what it does not know.
type hub struct {
	server lineWriter

	// greeting is held from a handshake's request to its reply, so that the server gets only one.
	greeting sync.Mutex

	mu          sync.Mutex
	clients     []*client // the one that spoke last is last
	pending     map[string]*request
	lastID      int
	hello       string // the server's reply to the handshake
	initialized bool   // the handshake's last step has been passed on
	called      bool   // a tool has been called, so the server may have state
	agentsTools []string
	ended       bool
}

type client struct {
	lineWriter
	conn    io.Closer
	isAgent bool
}

// A request is a client's that the server has yet to answer.
type request struct {
	from       *client
	id         string // the client's own, as JSON
	isGreeting bool
}

// A lineWriter keeps lines whole. It ignores errors, since the side that reads notices a hang-up.
type lineWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lineWriter) send(message string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, _ = io.WriteString(w.to, message)
}

// subscriptionID is where a notification names the request that subscribed to it.
const subscriptionID = `params._meta.io\.modelcontextprotocol/subscriptionId`

func newHub(serversInput io.Writer) *hub {
	return &hub{server: lineWriter{to: serversInput}, pending: map[string]*request{}}
}

func eachLine(r io.Reader, take func(line string)) {
	lines := bufio.NewReader(r)
	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		take(line)
	}
}

// serve carries a client's messages until it hangs up, or the server ends.
func (h *hub) serve(conn io.ReadWriteCloser, isAgent bool) {
	defer conn.Close()
	c := &client{lineWriter: lineWriter{to: conn}, conn: conn, isAgent: isAgent}
	if !h.join(c) {
		return
	}
	defer h.leave(c)

	eachLine(conn, func(line string) { h.fromClient(c, line) })
}

// join makes a client the one that spoke last. It returns false if the server has ended.
func (h *hub) join(c *client) bool {
	h.leave(c)

	h.mu.Lock()
	defer h.mu.Unlock()
	h.clients = append(h.clients, c)
	return !h.ended
}

func (h *hub) leave(c *client) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.clients = slices.DeleteFunc(h.clients, func(other *client) bool { return other == c })
}

func (h *hub) fromClient(c *client, line string) {
	method := gjson.Get(line, "method").Str
	id := gjson.Get(line, "id")

	switch {
	case method == "initialize":
		h.greet(c, line)
	case method == "server/discover" && h.handshake() != "":
		// The server has settled on the older opening, and a client falls back to that.
		c.send(refusal(id.Raw, "no such method"))
	case method == "notifications/initialized":
		h.finishHandshake(line)
	case method == "notifications/cancelled":
		h.cancel(c, line)
	case method != "" && id.Exists():
		h.ask(&request{from: c, id: id.Raw}, line)
	default:
		h.server.send(line)
	}
}

func refusal(id, why string) string {
	return `{"jsonrpc":"2.0","id":` + id + `,"error":{"code":-32601,"message":"` + why + `"}}` + "\n"
}

func (h *hub) handshake() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.hello
}

// greet passes the first handshake on, and answers the later ones with its reply. A second one would reset some servers.
func (h *hub) greet(c *client, line string) {
	id := gjson.Get(line, "id").Raw

	h.greeting.Lock()
	reply := h.handshake()
	if reply == "" {
		h.ask(&request{from: c, id: id, isGreeting: true}, line)
		return
	}
	h.greeting.Unlock()

	// Revisions are dates, and a client hangs up on one that is later than its own.
	wanted := gjson.Get(line, "params.protocolVersion").Str
	spoken := gjson.Get(reply, "result.protocolVersion").Str
	reply, _ = sjson.Set(reply, "result.protocolVersion", min(wanted, spoken))
	reply, _ = sjson.SetRaw(reply, "id", id)
	c.send(reply)
}

func (h *hub) finishHandshake(line string) {
	h.mu.Lock()
	repeated := h.initialized
	h.initialized = true
	h.mu.Unlock()

	if !repeated {
		h.server.send(line)
	}
}

// ask gives a request an id that no other client's has.
func (h *hub) ask(r *request, line string) {
	h.join(r.from)

	h.mu.Lock()
	if h.ended {
		h.mu.Unlock()
		h.settle(r)
		return
	}
	h.lastID++
	id := strconv.Itoa(h.lastID)
	h.pending[id] = r
	if gjson.Get(line, "method").Str == "tools/call" {
		h.noteCall(r.from, gjson.Get(line, "params.name").String())
	}
	h.mu.Unlock()

	line, _ = sjson.SetRaw(line, "id", id)
	h.server.send(line)
}

// noteCall is called with the lock held.
func (h *hub) noteCall(from *client, tool string) {
	h.called = true
	if from.isAgent && !slices.Contains(h.agentsTools, tool) {
		h.agentsTools = append(h.agentsTools, tool)
	}
}

// settle is called once for each request, when it has its reply or never will.
func (h *hub) settle(r *request) {
	if r.isGreeting {
		h.greeting.Unlock()
	}
}

func (h *hub) cancel(c *client, line string) {
	const place = "params.requestId"

	ours := ""
	h.mu.Lock()
	for id, r := range h.pending {
		if r.from == c && r.id == gjson.Get(line, place).Raw {
			ours = id
		}
	}
	h.mu.Unlock()

	if ours != "" {
		line, _ = sjson.SetRaw(line, place, ours)
		h.server.send(line)
	}
}

// listen carries the server's messages until its output ends, and then hangs up on all clients.
func (h *hub) listen(serversOutput io.Reader) {
	eachLine(serversOutput, h.fromServer)

	h.mu.Lock()
	defer h.mu.Unlock()
	h.ended = true
	for _, r := range h.pending {
		h.settle(r)
	}
	for _, c := range h.clients {
		c.conn.Close()
	}
}

func (h *hub) fromServer(line string) {
	id := gjson.Get(line, "id")
	if !gjson.Get(line, "method").Exists() {
		h.answer(id.Raw, line)
		return
	}

	h.mu.Lock()
	clients := slices.Clone(h.clients)
	subscriber := h.pending[gjson.Get(line, subscriptionID).Raw]
	h.mu.Unlock()

	switch {
	case id.Exists() && len(clients) == 0:
		go h.server.send(refusal(id.Raw, "no client is connected")) // it may not read before we have
	case id.Exists():
		clients[len(clients)-1].send(line)
	case subscriber != nil:
		line, _ = sjson.SetRaw(line, subscriptionID, subscriber.id)
		subscriber.from.send(line)
	default:
		for _, c := range clients {
			c.send(line)
		}
	}
}

func (h *hub) answer(id, line string) {
	h.mu.Lock()
	r := h.pending[id]
	delete(h.pending, id)
	if r != nil && r.isGreeting && gjson.Get(line, "result").Exists() {
		h.hello = line
	}
	h.mu.Unlock()
	if r == nil {
		return
	}

	h.settle(r)
	line, _ = sjson.SetRaw(line, "id", r.id)
	r.from.send(line)
}

// mayRestart reports whether the server has ended with no state to lose, as some do on an opening that they do not know.
func (h *hub) mayRestart() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.ended && !h.called
}

func (h *hub) hasEnded() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.ended
}

// toolsUsed returns those that the agent has called, by whatever way.
func (h *hub) toolsUsed() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.agentsTools)
}
