package run

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"toolfit/internal/harness"
	"toolfit/internal/harness/agent"
	"toolfit/internal/harness/experiment"
	"toolfit/internal/harness/gateway"
	"toolfit/internal/harness/modelserver"
	"toolfit/internal/model/anthropic"
	"toolfit/internal/model/chat"
	"toolfit/internal/model/price"
	"toolfit/internal/model/protocols"
	"toolfit/internal/model/responses"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/suggest"
	"toolfit/internal/support/usererror"
)

// Reference is the model that plays the tasks' solutions.
const Reference = "reference"

// A choice is a model as the experiment and the flags name it, before any server has been asked.
type choice struct {
	experiment.Model
	header http.Header
	prices *price.Table
	// ownAccess is set if the experiment names the address or the key. The keys that are meant for the usual provider then stay out.
	ownAccess bool
	turns     *semaphore.Weighted // nil for no limit
}

// A model is a choice as one agent reaches it.
type model struct {
	harness.Model
	// Address is the host and the port of its server.
	Address string `json:"address,omitempty"`
	// Slots are the requests that its server works on at once, or 0 if that is not known.
	Slots int `json:"slots,omitempty"`

	endpoint gateway.Endpoint // empty for a script; it holds the key, so it stays on this machine
}

// choose returns the model with a label. Its own way to the provider comes before the flags', and the flags' settings before its own.
func (s *session) choose(label string) choice {
	c := choice{Model: s.experiment.ModelNamed(label), prices: s.prices}
	c.ownAccess = c.BaseURL != "" || c.KeyEnv != ""
	if c.BaseURL == "" {
		c.BaseURL = s.BaseURL
		c.header = s.Header
	}
	c.Protocol = cmp.Or(c.Protocol, s.Protocol)

	c.Temperature = cmp.Or(s.Temperature, c.Temperature)
	c.Effort = cmp.Or(s.Effort, c.Effort)
	c.Window = cmp.Or(s.Window, c.Window)

	if c.Concurrency > 0 && s.turns[label] == nil {
		s.turns[label] = semaphore.NewWeighted(int64(c.Concurrency))
	}
	c.turns = s.turns[label]
	return c
}

// asked is the name by which the provider knows the model, or Reference.
func (c choice) asked() string { return c.Model.Model }

func (c choice) scripted() bool {
	return c.asked() == Reference || strings.HasPrefix(c.asked(), Reference+":")
}

// told is the name that the agent is told, or "" for its usual model.
func (c choice) told() string {
	if c.scripted() {
		return strings.TrimPrefix(strings.TrimPrefix(c.asked(), Reference), ":")
	}
	return c.asked()
}

// drivenBy settles the model's name and protocol. It asks no server.
func (c choice) drivenBy(recipe *agent.Recipe) (model, error) {
	protocol := cmp.Or(c.Protocol, c.likelyProtocol(recipe.Protocols))
	if !slices.Contains(recipe.Protocols, protocol) {
		return model{}, usererror.Errorf("the agent %s does not speak %q; %s", recipe.Name, protocol, suggest.Clause(protocol, recipe.Protocols))
	}
	name := cmp.Or(c.told(), protocols.Find(protocol).Provider().UsualModel)

	billing := price.Billing{Table: c.prices, Model: name}
	return model{Model: harness.Model{Name: name, Protocol: protocol, Scripted: c.scripted(), Billing: billing}}, nil
}

// makersProtocols returns those in which a model's maker serves it, or nil if its name does not tell.
func (c choice) makersProtocols() []string {
	name := strings.ToLower(c.told())
	switch {
	case c.viaOllama():
		return nil
	case strings.Contains(name, "claude"):
		return []string{anthropic.Protocol{}.Provider().Name}
	case strings.HasPrefix(name, "gpt"):
		return []string{responses.Protocol{}.Provider().Name, chat.Protocol{}.Provider().Name}
	}
	return nil
}

// likelyProtocol picks one that an agent speaks. A name that is neither
// provider's goes to the one that the user has set up.
func (c choice) likelyProtocol(spoken []string) string {
	messagesAPI := anthropic.Protocol{}.Provider()
	responsesAPI := responses.Protocol{}.Provider()
	chatAPI := chat.Protocol{}.Provider()

	hasOpenAI := os.Getenv(responsesAPI.URLVar) != "" || os.Getenv(responsesAPI.KeyVar) != ""
	onlyOpenAI := hasOpenAI && os.Getenv(messagesAPI.URLVar) == ""

	preferred := c.makersProtocols()
	switch {
	case c.told() == "" || preferred != nil:
	case c.viaOllama():
		preferred = []string{chatAPI.Name}
	case onlyOpenAI:
		preferred = []string{responsesAPI.Name, chatAPI.Name}
	}

	for _, protocol := range preferred {
		if slices.Contains(spoken, protocol) {
			return protocol
		}
	}
	return spoken[0]
}

// viaOllama reports whether a model is at OLLAMA_HOST. With --base-url, the prefix may be a proxy's own.
func (c choice) viaOllama() bool {
	return strings.HasPrefix(c.told(), modelserver.OllamaPrefix) && c.BaseURL == ""
}

// connect returns a real model with its address, and with what its server and the options say of it.
func (c choice) connect(ctx context.Context, m model) (model, error) {
	endpoint, server, err := c.locateModel(ctx, m)
	if err != nil {
		return m, err
	}

	address, _ := url.Parse(endpoint.BaseURL) // it has been checked
	m.Address = address.Host
	m.endpoint = endpoint
	m.endpoint.Turns = c.turns
	m.Billing.Provider = price.ProviderAt(endpoint.BaseURL)
	if server != nil {
		m.Name = server.Model
		m.Server = &server.Facts
		m.Sampling = server.Sampling
		m.Window = server.Window
		m.Billing.Local = server.Local
		m.Slots = server.Slots
	}

	m.Sampling.Temperature = cmp.Or(c.Temperature, m.Sampling.Temperature)
	m.Sampling.Effort = c.Effort
	m.Window = cmp.Or(c.Window, m.Window, m.Billing.Table.OwnWindow(c.asked()))
	return m, nil
}

// locateModel returns where a real model is. The server is nil for a hosted provider.
func (c choice) locateModel(ctx context.Context, m model) (gateway.Endpoint, *modelserver.Server, error) {
	provider := protocols.Find(m.Protocol).Provider()
	if c.viaOllama() {
		return c.locateOllama(ctx, provider)
	}

	endpoint, err := c.endpointOf(provider)
	if err != nil {
		return endpoint, nil, err
	}

	// A proxy in front of a hosted model has nothing to tell.
	if !modelserver.Own(endpoint.BaseURL) || price.Hosted(c.asked()) && m.Billing.Table.Own(c.asked()) == nil {
		return endpoint, nil, nil
	}
	server, err := modelserver.Ask(ctx, endpoint.BaseURL, endpoint.Credential(), c.asked())
	if err == nil && server.Kind != modelserver.Other { // its routes are known, so /v1 may be there or not
		endpoint.BaseURL = server.Root() + provider.Mount
	}
	return endpoint, server, err
}

func (c choice) locateOllama(ctx context.Context, provider wire.Provider) (gateway.Endpoint, *modelserver.Server, error) {
	address := modelserver.OllamaURL(os.Getenv("OLLAMA_HOST"))
	if !isHTTP(address) {
		return gateway.Endpoint{}, nil, usererror.Errorf("OLLAMA_HOST must be written like 127.0.0.1:11434")
	}

	server, err := modelserver.AskOllama(ctx, address, strings.TrimPrefix(c.asked(), modelserver.OllamaPrefix))
	if err != nil {
		return gateway.Endpoint{}, nil, err
	}
	endpoint, err := c.withOwnAccess(gateway.Endpoint{BaseURL: server.Root() + provider.Mount, Header: http.Header{}})
	return endpoint, server, err
}

func isHTTP(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host != "" && strings.HasPrefix(parsed.Scheme, "http")
}

// price returns that of the model which the user named, or nil.
func (m model) price() *price.Price { return m.Billing.Price(m.Billing.Model) }

// host returns the name of the machine that serves a real model.
func (m model) host() string { return (&url.URL{Host: m.Address}).Hostname() }

// defaultTimeLimit is for a trial whose task and experiment name none.
func (m model) defaultTimeLimit() time.Duration {
	// On two cores, reading a window of 8,192 tokens takes over four minutes.
	const onOwnServer = 20 * time.Minute

	if m.Server != nil && m.price() == nil {
		return onOwnServer
	}
	return experiment.DefaultTimeout
}
