package builtin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"toolfit/internal/harness/gateway"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/retry"
	"toolfit/internal/support/sse"
)

// A Model is one behind a gateway.
type Model struct {
	Protocol wire.Protocol
	URL, Key string
}

// Ask asks again for a reply that the provider has broken off. The gateway sets
// the waits between such requests, and itself repeats those that are refused.
func (m Model) Ask(ctx context.Context, talk *wire.Conversation) (*wire.Reply, error) {
	body := m.Protocol.EncodeRequest(talk)
	return retry.Do(ctx, retry.Policy{Tries: gateway.Attempts}, func() (*wire.Reply, error) {
		reply, err := m.askOnce(ctx, body)
		switch {
		case err != nil, reply.Complete:
			return reply, err
		case reply.Failure == nil:
			return nil, retry.After(0, errors.New("the reply ended early"))
		}

		err = errors.New("the reply broke off: " + reply.Failure.Message)
		if reply.Failure.Kind == wire.Busy {
			err = retry.After(0, err)
		}
		return nil, err
	})
}

func (m Model) askOnce(ctx context.Context, body []byte) (*wire.Reply, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, m.URL+m.Protocol.Provider().Path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	m.Protocol.Authorize(request.Header, m.Key)

	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()

	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(response.Body)
		return nil, fmt.Errorf("the model answered %d: %s", response.StatusCode, wire.ErrorText(text))
	}
	return m.Protocol.DecodeReply(response.Body, sse.IsStream(response.Header)), nil
}
