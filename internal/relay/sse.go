package relay

import (
	"context"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"toolfit/internal/support/jsonspan"
	"toolfit/internal/support/mcpclient"
)

// An sseServer is one on the older transport over HTTP. The SDK reads it, and holds each message in memory.
type sseServer struct {
	*httpServer
	connected  chan struct{}
	connection mcp.Connection // nil if connecting failed
}

func (s *sseServer) send(message string) {
	<-s.connected
	err := errors.New("the server cannot be reached")
	if s.connection != nil {
		var decoded jsonrpc.Message
		if decoded, err = jsonrpc.DecodeMessage([]byte(message)); err == nil {
			err = s.connection.Write(s.life, decoded)
		}
	}

	if m := parseClientMessage(message); err != nil && m.isRequest() {
		s.failPending(m.id.Raw, s.redact(err.Error()))
	}
}

func (s *sseServer) run(_ context.Context, clientGone <-chan struct{}) (err error) {
	defer s.end(errEnding)
	go func() {
		select {
		case <-clientGone:
			s.awaitReplies()
			s.end(errEnding)
		case <-s.life.Done():
		}
	}()

	s.connection, err = mcpclient.HTTP(s.client, s.URL, true).Connect(s.life)
	close(s.connected)
	if err != nil {
		return fmt.Errorf("the server cannot be reached: %s", s.redact(err.Error()))
	}
	defer s.connection.Close()

	for {
		message, err := s.connection.Read(s.life)
		if err != nil {
			return errors.New("the server has closed its stream")
		}
		if data, err := jsonrpc.EncodeMessage(message); err == nil {
			s.fromServer(jsonspan.Of(string(data)))
		}
	}
}
