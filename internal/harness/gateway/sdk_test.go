//go:build sdk

// The providers' SDKs take minutes to compile, so only the full tests have this tag.

package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	claude "github.com/anthropics/anthropic-sdk-go/v2"
	claudeoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"
	openairesponses "github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/sjson"

	"toolfit/internal/model/anthropic"
	"toolfit/internal/model/chat"
	"toolfit/internal/model/responses"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/plainjson"
	. "toolfit/internal/support/testkit"
)

// heard is what an SDK has made of a reply.
type heard struct {
	text, tool, arguments string
	context, output       int64
}

// An sdk reads one of our requests into its own types, sends that, and reads the reply.
type sdk func(ctx context.Context, url, key string, request []byte, stream bool) (heard, error)

var sdks = map[wire.Protocol]sdk{anthropic.Protocol{}: askMessages, responses.Protocol{}: askResponses, chat.Protocol{}: askChat}

func askMessages(ctx context.Context, url, key string, request []byte, stream bool) (h heard, err error) {
	var params claude.MessageNewParams
	if err := json.Unmarshal(request, &params); err != nil {
		return h, err
	}

	service := claude.NewMessageService(claudeoption.WithBaseURL(url), claudeoption.WithAPIKey(key), claudeoption.WithRequestTimeout(time.Minute))
	message := new(claude.Message)
	if stream {
		events := service.NewStreaming(ctx, params)
		for events.Next() {
			err = errors.Join(err, message.Accumulate(events.Current()))
		}
		err = errors.Join(err, events.Err())
	} else {
		message, err = service.New(ctx, params)
	}
	if err != nil {
		return h, err
	}

	usage := message.Usage
	h = heard{context: usage.InputTokens + usage.CacheReadInputTokens + usage.CacheCreationInputTokens, output: usage.OutputTokens}
	for _, block := range message.Content {
		h.text += block.Text
		h.tool += block.Name
		h.arguments += string(block.Input)
	}
	return h, nil
}

func openAIOptions(url, key string) []openaioption.RequestOption {
	return []openaioption.RequestOption{openaioption.WithBaseURL(url + "/v1"), openaioption.WithAPIKey(key)}
}

func askResponses(ctx context.Context, url, key string, request []byte, stream bool) (h heard, err error) {
	var params openairesponses.ResponseNewParams
	if err := json.Unmarshal(request, &params); err != nil {
		return h, err
	}

	service := openairesponses.NewResponseService(openAIOptions(url, key)...)
	response := new(openairesponses.Response)
	if stream {
		events := service.NewStreaming(ctx, params)
		for events.Next() {
			if event := events.Current(); event.Type == "response.completed" {
				response = &event.Response
			}
		}
		err = events.Err()
	} else {
		response, err = service.New(ctx, params)
	}
	if err != nil {
		return h, err
	}

	h = heard{text: response.OutputText(), context: response.Usage.InputTokens, output: response.Usage.OutputTokens}
	for _, item := range response.Output {
		if item.Type == "function_call" {
			h.tool = item.AsFunctionCall().Name
			h.arguments = item.AsFunctionCall().Arguments
		}
	}
	return h, nil
}

func askChat(ctx context.Context, url, key string, request []byte, stream bool) (h heard, err error) {
	var params openai.ChatCompletionNewParams
	if err := json.Unmarshal(request, &params); err != nil {
		return h, err
	}

	service := openai.NewChatCompletionService(openAIOptions(url, key)...)
	var completion *openai.ChatCompletion
	if stream {
		var joined openai.ChatCompletionAccumulator
		chunks := service.NewStreaming(ctx, params)
		for chunks.Next() {
			joined.AddChunk(chunks.Current())
		}
		completion = &joined.ChatCompletion
		err = chunks.Err()
	} else {
		completion, err = service.New(ctx, params)
	}
	if err != nil {
		return h, err
	}

	message := completion.Choices[0].Message
	h = heard{text: message.Content, context: completion.Usage.PromptTokens, output: completion.Usage.CompletionTokens}
	for _, call := range message.ToolCalls {
		h.tool = call.Function.Name
		h.arguments = call.Function.Arguments
	}
	return h, nil
}

var sdkReply = &wire.Reply{
	ID:    "r",
	Model: "m",
	Text:  "One moment.",
	Calls: []transcript.Call{{ID: "call_1", Name: "shell", Arguments: json.RawMessage(`{"command":"ls"}`)}},
	Usage: transcript.Usage{Input: 30, CacheRead: 70, Output: 9},
}

// ourRequest is the builtin agent's second, which holds a call and its result.
func ourRequest(t *testing.T, protocol wire.Protocol) []byte {
	var first bytes.Buffer
	protocol.EncodeReply(&first, sdkReply, &wire.Request{Stream: true})

	tool := transcript.Tool{Name: "shell", Description: "Runs it.", Schema: json.RawMessage(`{"properties":{},"type":"object"}`)}
	talk := &wire.Conversation{Model: "m", System: "Be brief.", Prompt: "Go.", Tools: []transcript.Tool{tool}}
	talk.Messages = protocol.Results(protocol.DecodeReply(&first, true), []wire.Block{{CallID: "call_1", Text: "a file"}})

	request, err := sjson.DeleteBytes(protocol.EncodeRequest(talk), "stream") // an SDK sets that by the method
	Must(t, err)
	return request
}

func TestTheProvidersOwnClientsTalkThroughTheGateway(t *testing.T) {
	for protocol, ask := range sdks {
		for _, stream := range []bool{false, true} {
			t.Run(fmt.Sprint(protocol.Provider().Name, " stream ", stream), func(t *testing.T) {
				ours := ourRequest(t, protocol)
				g := before(t, protocol, func(w http.ResponseWriter, r *http.Request) {
					got := protocol.DecodeRequest([]byte(text(t, r.Body)))
					want := protocol.DecodeRequest(ours)
					Equal(t, "the key", protocol.Key(r.Header), "dummy")
					Equal(t, "our request, as the SDK has understood it", string(plainjson.Compact(got.Blocks)), string(plainjson.Compact(want.Blocks)))
					Equal(t, "its tool", got.Tools[0].Name+got.Tools[0].Description, "shellRuns it.")

					w.Header().Set("Content-Type", "application/json")
					if got.Stream {
						w.Header().Set("Content-Type", "text/event-stream")
					}
					protocol.EncodeReply(w, sdkReply, got)
				})

				h, err := ask(t.Context(), g.URL, g.Key, ours, stream)
				Must(t, err)
				Equal(t, "what the SDK has read", h, heard{"One moment.", "shell", `{"command":"ls"}`, 100, 9})

				traffic := g.Close(time.Second)
				Equal(t, "the blame", blamed(traffic), "nobody")
				Equal(t, "what the gateway has counted", traffic.Transcript.Final, transcript.Final(sdkReply.Usage.Metrics()))
			})
		}
	}
}

func TestTheProvidersOwnClientsTakeTheGatewaysRefusal(t *testing.T) {
	for protocol, ask := range sdks {
		g := before(t, protocol, nil, func(config *Config) {
			config.Admit = func(*wire.Request) error { return errors.New("not these tools") }
		})

		_, err := ask(t.Context(), g.URL, g.Key, ourRequest(t, protocol), true)
		if refusal, ok := errors.AsType[*openai.Error](err); ok { // its text leaves the message out
			err = fmt.Errorf("%w: %s", err, refusal.Message)
		}
		Fails(t, err, "400", "not these tools")
		Equal(t, "the requests", g.Close(0).Requests, 1)
	}
}
