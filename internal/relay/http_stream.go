package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"toolfit/internal/support/retry"
	"toolfit/internal/support/sse"
)

// reconnect gives a server that is down about a minute to come back.
var reconnect = retry.Policy{Tries: 7, First: time.Second, Longest: 32 * time.Second}

// defaultPause is the wait before coming back to a stream that has named none.
const defaultPause = time.Second

var (
	errStreamDown = errors.New("the server's event stream does not come back, so its notifications are lost")
	errNoStream   = errors.New("there is no stream to read")
)

func isEventStream(reply *http.Response) bool {
	return reply.StatusCode == http.StatusOK && strings.HasPrefix(reply.Header.Get("Content-Type"), "text/event-stream")
}

// listen reads the server's own stream, or the rest of another, for as long as it is wanted. It reports whether there was one.
func (s *httpServer) listen(ctx context.Context, lastID string, wanted func() bool) (existed bool) {
	open := func() (io.ReadCloser, error) {
		if ctx.Err() != nil || !wanted() {
			return nil, errNoStream
		}
		return s.openStream(ctx, lastID)
	}

	for {
		stream, err := retry.Do(ctx, reconnect, open)
		if errors.Is(err, errStreamDown) && ctx.Err() == nil {
			fmt.Fprintln(s.Log, "toolfit relay:", err)
		}
		if err != nil {
			return existed
		}

		existed = true
		id, pause := s.readEvents(stream, "", func() {})
		stream.Close()
		lastID = cmp.Or(id, lastID)
		if !wanted() {
			return true
		}
		time.Sleep(pause)
	}
}

// openStream asks for the events after lastID, or for new ones if that is "".
func (s *httpServer) openStream(ctx context.Context, lastID string) (io.ReadCloser, error) {
	header := s.headers()
	header.Set("Accept", "text/event-stream")
	if lastID != "" {
		header.Set("Last-Event-ID", lastID)
	}

	reply, err := s.do(ctx, http.MethodGet, header, "")
	if err != nil {
		return nil, retry.Later(errStreamDown)
	}
	if isEventStream(reply) {
		return reply.Body, nil
	}

	reply.Body.Close()
	if reply.StatusCode >= http.StatusInternalServerError || reply.StatusCode == http.StatusTooManyRequests {
		return nil, retry.Later(errStreamDown)
	}
	return nil, errNoStream
}

// readEvents passes a stream's messages on. It returns the last event's id, and how long to wait before coming back.
func (s *httpServer) readEvents(stream io.Reader, requestID string, heard func()) (lastID string, pause time.Duration) {
	pause = defaultPause
	data := s.newSpool()
	defer data.reset()
	for event := range sse.ReadInto(stream, withoutLineBreaks{data}) {
		if data.tooLong() { // it would be no shorter if it were sent again, so it need not be finished
			id, isReply := identify(data.ends)
			s.dropped(cmp.Or(id, requestID), isReply)
		}
		if event.Unfinished {
			break
		}

		lastID = cmp.Or(event.ID, lastID)
		if event.Retry != nil {
			pause = *event.Retry
		}

		isMessage := event.Name == "" || event.Name == "message"
		if isMessage && data.size > 0 && !data.tooLong() {
			s.receive(data.since(0))
			heard()
		}
		data.reset()
	}
	return lastID, pause
}
