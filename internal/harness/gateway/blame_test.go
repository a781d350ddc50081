package gateway

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"toolfit/internal/harness/cause"
	"toolfit/internal/model/anthropic"
	"toolfit/internal/model/chat"
	"toolfit/internal/support/redact"
	. "toolfit/internal/support/testkit"
)

// blamed says in a few words whom a gateway has blamed.
func blamed(traffic Traffic) string {
	fault := traffic.Fault
	if traffic.Stopped != nil {
		fault = cause.FaultOf(traffic.Stopped)
	}

	switch {
	case fault != nil && fault.Lasting:
		return "stop the run: " + string(fault.Kind)
	case fault != nil:
		return "error: " + string(fault.Kind)
	case traffic.Last.Kind != "":
		return "the model: " + string(traffic.Last.Kind)
	}
	return "nobody"
}

func TestWhoIsBlamedForARefusal(t *testing.T) {
	for _, c := range []struct {
		status      int
		body, retry string
		tries       int
		want        string
	}{
		{503, "later", "", Attempts, "error: provider_busy"},
		{429, "over the maximum context length for a minute", "", Attempts, "error: provider_busy"},
		{503, "later", "false", 1, "stop the run: provider_rejected"},
		{422, "odd", "true", Attempts, "error: provider_rejected"},
		{400, "max_tokens exceeds the context window", "", 1, "error: provider_rejected"},
		{413, `{"error":{"code":"rate_limit_exceeded"}}`, "", 1, "error: provider_rejected"},
		{401, "who?", "", 1, "stop the run: no_access"},
		{403, "no access to this maximum context length", "", 1, "stop the run: no_access"},
		{404, "where?", "", 1, "stop the run: no_access"},
		{429, `{"error":{"type":"insufficient_quota"}}`, "", 1, "stop the run: no_access"},
		{500, "Context size has been exceeded.", "", 1, "stop the run: provider_rejected"},
		{400, "maximum context length", "", 1, "the model: context"},
		{500, "error parsing tool call", "", 1, "the model: malformed_call"},
		{400, `{"error":{"code":"content_filter"}}`, "", 1, "the model: refusal"},
	} {
		tries := 0
		g := before(t, chat.Protocol{}, func(w http.ResponseWriter, _ *http.Request) {
			tries++
			w.Header().Set("Retry-After", "0")
			w.Header().Set(retryHeader, c.retry)
			http.Error(w, c.body, c.status)
		})
		Contains(t, text(t, post(t, g, "/v1/chat/completions", asking).Body), c.body)

		traffic := g.Close(time.Second)
		Equal(t, c.body, blamed(traffic), c.want)
		Equal(t, c.body+": the tries", tries, c.tries)
		Equal(t, c.body+": tokens are missing", traffic.Uncounted, traffic.Last.Kind == cause.MalformedCall)
		if traffic.Fault != nil {
			Contains(t, traffic.Fault.Error(), "/v1/chat/completions", fmt.Sprint(c.status))
		}
	}
}

func stream(events ...string) string { return "data: " + strings.Join(events, "\n\ndata: ") + "\n\n" }

func begins(model string) string {
	return `{"type":"message_start","message":{"model":"` + model + `","usage":{"input_tokens":9}}}`
}

func ends(reason string) string {
	return `{"type":"message_delta","delta":{"stop_reason":"` + reason + `"},"usage":{"output_tokens":2}}`
}

const (
	says        = `{"type":"content_block_start","content_block":{"type":"text","text":"a"}}` + "\n\ndata: " + `{"type":"content_block_stop"}`
	overloaded  = `{"type":"error","error":{"type":"overloaded_error","message":"try again in 1ms"}}`
	asked       = "claude-opus-5"
	askingForIt = `{"model":"` + asked + `","tools":[{"name":"t"}]}`
)

func TestWhoIsBlamedForAReply(t *testing.T) {
	whole := stream(begins(asked), says, ends("end_turn"))
	for name, c := range map[string]struct {
		replies          []string
		want, stopReason string
	}{
		"a whole reply":      {[]string{whole}, "nobody", "end_turn"},
		"a dated name":       {[]string{stream(begins(asked+"-20260101"), says, ends("end_turn"))}, "nobody", "end_turn"},
		"another model":      {[]string{stream(begins("claude-opus-4-8"), says, ends("end_turn"))}, "error: wrong_model", "end_turn"},
		"a refusal":          {[]string{stream(begins(asked), ends("refusal"))}, "the model: refusal", "refusal"},
		"the output limit":   {[]string{stream(begins(asked), says, ends("max_tokens"))}, "the model: output_limit", "max_tokens"},
		"a refusal got over": {[]string{stream(begins(asked), ends("refusal")), whole}, "nobody", "end_turn"},
		"an overload":        {[]string{whole, stream(begins(asked), overloaded)}, "error: provider_busy", "end_turn"},
		"one that passes":    {[]string{stream(begins(asked), overloaded), whole}, "nobody", "end_turn"},
		"half a reply":       {[]string{stream(begins(asked), says)}, "error: provider_broke_off", ""},
	} {
		next := 0
		g := before(t, anthropic.Protocol{}, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			next++
			fmt.Fprint(w, c.replies[next-1])
		}, func(config *Config) {
			config.Upstream.Model = asked
		})
		for range c.replies {
			text(t, post(t, g, "/v1/messages", askingForIt).Body)
		}

		traffic := g.Close(time.Second)
		Equal(t, name, blamed(traffic), c.want)
		Equal(t, name+": the stop reason", traffic.StopReason, c.stopReason)
	}
}

func TestAnAgentThatTurnsToAnotherModelIsAnError(t *testing.T) {
	g := before(t, anthropic.Protocol{}, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, stream(begins(asked), ends("refusal")))
	})
	text(t, post(t, g, "/v1/messages", askingForIt).Body)

	Equal(t, "a side question's status", post(t, g, "/v1/messages", `{"model":"small"}`).StatusCode, http.StatusOK)
	Contains(t, text(t, post(t, g, "/v1/messages", strings.Replace(askingForIt, asked, "claude-opus-4-8", 1)).Body), "asked for the model claude-opus-4-8")
	Equal(t, "the blame", blamed(g.Close(time.Second)), "error: wrong_model")
}

// A tallyClock adds up the time that it is given back.
type tallyClock struct {
	noClock
	mu    sync.Mutex
	given time.Duration
}

func (c *tallyClock) Await() func(time.Duration) {
	return func(giveBack time.Duration) {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.given += giveBack
	}
}

func TestASlowRefusalIsOffTheClock(t *testing.T) {
	const delay = 100 * time.Millisecond
	clock := new(tallyClock)
	tries := 0
	g := before(t, anthropic.Protocol{}, func(w http.ResponseWriter, _ *http.Request) {
		tries++
		if tries == 1 {
			time.Sleep(delay)
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusGatewayTimeout)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, stream(begins(asked), says, ends("end_turn")))
	}, func(config *Config) {
		config.Clock = clock
		config.StallAfter = time.Minute
	})
	text(t, post(t, g, "/v1/messages", askingForIt).Body)

	Equal(t, "the blame", blamed(g.Close(time.Second)), "nobody")
	Equal(t, "the delay was given back", clock.given >= delay, true)
}

func TestAKeyInARefusalIsStruckOutBeforeItIsClipped(t *testing.T) {
	const key = "dummy-key-0123456789abcdef"
	g := before(t, anthropic.Protocol{}, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, strings.Repeat("x", maxQuote-20)+key, http.StatusUnauthorized)
	}, func(config *Config) { config.Redact = redact.Secrets(key) })

	Lacks(t, text(t, post(t, g, "/v1/messages", asking).Body), key[:12])
	Lacks(t, g.Close(time.Second).Fault.Error(), key[:12])
}

func TestABaseURLWithOrWithoutItsVersion(t *testing.T) {
	for _, c := range []struct{ ending, served string }{
		{"", "/v1"}, {"/", "/v1"}, {"/v1", "/v1"}, {"/v1/", "/v1"}, {"/api/v1", "/api/v1"}, {"/api", "/api/v1"},
	} {
		for route, change := range map[string]func(*Config){
			"/messages":         func(*Config) {},
			"/chat/completions": func(config *Config) { config.Protocol = chat.Protocol{} },
		} {
			g := before(t, anthropic.Protocol{}, func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path != c.served+route {
					w.WriteHeader(http.StatusNotFound)
				}
				_, _ = io.Copy(w, r.Body)
			}, change, func(config *Config) { config.Upstream.BaseURL += c.ending })

			Equal(t, c.ending+" and "+route, post(t, g, "/v1"+route, asking).StatusCode, http.StatusOK)
		}
	}
}
