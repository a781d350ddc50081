// Package relay stands between an MCP client and a server, and keeps bulk data
// on disk. It works on the bytes of JSON-RPC messages and changes only lists and
// calls of tools, so that all else passes whatever the protocol's revision.
package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"toolfit/internal/support/jsonspan"
	"toolfit/internal/support/signin"
)

// The defaults of the limits.
const (
	DefaultLimit = 8000
	DefaultMax   = 256 << 20
)

// grace is how long a server has to finish once the client has gone.
const grace = 3 * time.Second

// Options say what to relay, and how.
type Options struct {
	Command []string // or else
	URL     string
	Header  http.Header
	SSE     bool // the URL is known to speak the older transport
	SignIn  signin.Options

	Tools    []string // if any, the only ones offered
	Excluded []string // tools that are not offered
	// FilterOnly leaves all as it is but the choice of tools.
	FilterOnly bool

	Dir   string // all files are in it
	Limit int    // the bytes of a result past which it is saved
	Max   int    // the bytes of a message or a file past which it is refused
	Log   io.Writer
}

// A server is the far side. It hands what it receives to relay.fromServer.
type server interface {
	send(message string)
	// run returns when the server is gone. Once clientGone is closed, it should be.
	run(ctx context.Context, clientGone <-chan struct{}) error
}

type relay struct {
	Options
	server  server
	disk    *disk
	catalog catalog

	out     io.Writer
	writing sync.Mutex

	mu      sync.Mutex
	pending map[string]*request           // sent to the server, by id
	working map[string]context.CancelFunc // the calls that have a job, by id
	serial  int                           // of our latest own request

	jobs   sync.WaitGroup
	claims claims
}

var errEnding = errors.New("the relay is ending")

// Run relays until the client or the server is gone.
func Run(ctx context.Context, o Options, in io.Reader, out io.Writer) error {
	r, err := newRelay(ctx, o, out)
	if err != nil {
		return err
	}
	defer r.disk.root.Close()

	jobsCtx, stopJobs := context.WithCancel(ctx)
	defer stopJobs()
	clientGone := make(chan struct{})
	go func() {
		defer close(clientGone)
		r.readClient(jobsCtx, in)
		waitAtMost(grace, r.jobs.Wait)
		stopJobs()
	}()

	err = r.server.run(ctx, clientGone)
	r.failPending("", cmp.Or(err, errEnding).Error())
	waitAtMost(grace, r.jobs.Wait)

	select {
	case <-clientGone:
		return nil
	case <-ctx.Done():
		return nil
	default:
		return err
	}
}

func newRelay(ctx context.Context, o Options, out io.Writer) (*relay, error) {
	o.Limit = cmp.Or(o.Limit, DefaultLimit)
	o.Max = cmp.Or(o.Max, DefaultMax)
	disk, err := openDisk(o.Dir, o.Max)
	if err != nil {
		return nil, err
	}

	r := &relay{
		Options: o,
		disk:    disk,
		out:     out,
		pending: map[string]*request{},
		working: map[string]context.CancelFunc{},
		claims:  claims{held: map[claim]*claimant{}},
	}
	if o.URL != "" {
		r.server = newRemoteServer(ctx, r)
		return r, nil
	}

	r.server, err = newStdioServer(r)
	if err != nil {
		disk.root.Close()
		return nil, err
	}
	return r, nil
}

func waitAtMost(limit time.Duration, wait func()) {
	done := make(chan struct{})
	go func() {
		wait()
		close(done)
	}()

	select {
	case <-done:
	case <-time.After(limit):
	}
}

// awaitReplies gives the server some time for the requests that are open.
func (r *relay) awaitReplies() {
	const pause = 10 * time.Millisecond
	for deadline := time.Now().Add(grace); r.anyPending() && time.Now().Before(deadline); {
		time.Sleep(pause)
	}
}

// readClient returns when the client has gone. It reads ahead of what is passed on,
// or a server that takes nothing more would keep us from ever noticing that.
func (r *relay) readClient(ctx context.Context, in io.Reader) {
	passedOn := make(chan struct{}) // the latest message has been
	close(passedOn)

	for line := range spoolLines(in, &spool{limit: r.Max}) {
		if line.tooLong() {
			id, _ := identify(line.ends)
			r.toClient(errorMessage(id, jsonrpc.CodeInvalidRequest, r.tooLarge("request")))
			continue
		}

		message := parseClientMessage(line.since(0).Raw())
		before := passedOn
		this := make(chan struct{})
		passedOn = this
		go func() {
			defer close(this)
			<-before
			r.fromClient(ctx, message)
		}()
	}
	waitAtMost(grace, func() { <-passedOn })
}

func (r *relay) toClient(message string) { r.pass(jsonspan.Of(message)) }

// pass gives the client a message of any size.
func (r *relay) pass(message jsonspan.Value) {
	r.writing.Lock()
	defer r.writing.Unlock()

	_, _ = io.Copy(r.out, message.Reader())
	_, _ = io.WriteString(r.out, "\n")
}

func (r *relay) newSpool() *spool { return &spool{disk: r.disk, limit: r.Max} }

func (r *relay) tooLarge(what string) string {
	return fmt.Sprintf("the %s is larger than the relay's limit of %d MB, and was dropped; ask for less at once, or raise --max",
		what, r.Max>>20)
}

// dropped deals with a message from the server that was too large. A reply whose id is not known could be any call's.
func (r *relay) dropped(id string, isReply bool) {
	if isReply {
		r.failPending(id, r.tooLarge("reply"))
	} else {
		fmt.Fprintln(r.Log, "toolfit relay:", r.tooLarge("server's message"))
	}
}
