package mcphttp

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	. "toolfit/internal/support/testkit"
)

func post(t *testing.T, client *http.Client, address, method, session string) *http.Response {
	request, err := http.NewRequest(http.MethodPost, address, strings.NewReader(`{"method":"`+method+`"}`))
	Must(t, err)
	if session != "" {
		request.Header.Set(SessionHeader, session)
	}
	reply, err := client.Do(request)
	Must(t, err)
	reply.Body.Close()
	return reply
}

func TestOnlyARequestThatWasRefusedForItsSessionIsSentAgain(t *testing.T) {
	for status, want := range map[int]string{
		http.StatusNotFound:            "initialize/ call/1 initialize/ notifications/initialized/2 call/2",
		http.StatusInternalServerError: "initialize/ call/1",
		http.StatusBadGateway:          "initialize/ call/1",
	} {
		var heard []string
		sessions := 0
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			method := gjson.GetBytes(body, "method").Str
			heard = append(heard, method+"/"+r.Header.Get(SessionHeader))
			switch {
			case method == "initialize":
				sessions++
				w.Header().Set(SessionHeader, fmt.Sprint(sessions))
				fmt.Fprint(w, `{"result":{"protocolVersion":"2025-11-25"}}`)
			case r.Header.Get(SessionHeader) == "1":
				w.WriteHeader(status)
			}
		}))

		client := Plain()
		post(t, client, server.URL, "initialize", "")
		post(t, client, server.URL, "call", "1")
		server.Close()
		Equal(t, fmt.Sprint(status), strings.Join(heard, " "), want)
	}
}

func TestHeadersFollowNoRedirectToAnotherHost(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the other host was asked") }))
	defer other.Close()
	own := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	defer own.Close()

	server := Server{URL: own.URL, Header: http.Header{"Authorization": {"Bearer dummy"}}}
	Equal(t, "the status", post(t, server.Client(), own.URL, "call", "").StatusCode, http.StatusTemporaryRedirect)
}
