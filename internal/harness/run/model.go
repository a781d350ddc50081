package run

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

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

// A model is the one that the options name, and the way to it.
type model struct {
	harness.Model
	endpoint gateway.Endpoint // empty for a script
	slots    int              // the requests that its server works on at once, or 0 if that is not known
}

func (o *Options) scripted() bool {
	return o.Model == Reference || strings.HasPrefix(o.Model, Reference+":")
}

// chooseModel settles the model's name and protocol. It asks no server.
func (o *Options) chooseModel(recipe *agent.Recipe) (model, error) {
	name := o.Model
	if o.scripted() {
		name = strings.TrimPrefix(strings.TrimPrefix(name, Reference), ":")
	} else if strings.TrimSpace(name) == "" {
		return model{}, usererror.Errorf("--model is empty; name a model, or leave it out for the reference solutions")
	}

	protocol := cmp.Or(o.Protocol, o.likelyProtocol(name, recipe.Protocols))
	if !slices.Contains(recipe.Protocols, protocol) {
		return model{}, usererror.Errorf("the agent %s does not speak %q; %s", recipe.Name, protocol, suggest.Clause(protocol, recipe.Protocols))
	}
	name = cmp.Or(name, protocols.Find(protocol).Provider().UsualModel)

	prices, err := price.Load(o.Prices)
	if err != nil {
		return model{}, err
	}
	billing := price.Billing{Table: prices, Model: name}
	return model{Model: harness.Model{Name: name, Protocol: protocol, Scripted: o.scripted(), Billing: billing}}, nil
}

// likelyProtocol picks one that an agent speaks. A name that is neither
// provider's goes to the one that the user has set up.
func (o *Options) likelyProtocol(name string, spoken []string) string {
	messagesAPI := anthropic.Protocol{}.Provider()
	responsesAPI := responses.Protocol{}.Provider()
	chatAPI := chat.Protocol{}.Provider()

	hasOpenAI := os.Getenv(responsesAPI.URLVar) != "" || os.Getenv(responsesAPI.KeyVar) != ""
	onlyOpenAI := hasOpenAI && os.Getenv(messagesAPI.URLVar) == ""
	lower := strings.ToLower(name)

	var preferred []string
	switch {
	case name == "":
	case o.viaOllama(name):
		preferred = []string{chatAPI.Name}
	case strings.Contains(lower, "claude"):
		preferred = []string{messagesAPI.Name}
	case strings.HasPrefix(lower, "gpt"), onlyOpenAI:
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
func (o *Options) viaOllama(name string) bool {
	return strings.HasPrefix(name, modelserver.OllamaPrefix) && o.BaseURL == ""
}

// connect returns a real model with its address, and with what its server and the options say of it.
func (o *Options) connect(ctx context.Context, m model) (model, error) {
	endpoint, server, err := o.locateModel(ctx, m)
	if err != nil {
		return m, err
	}

	m.endpoint = endpoint
	m.Billing.Provider = price.ProviderAt(endpoint.BaseURL)
	if server != nil {
		m.Name = server.Model
		m.Server = &server.Facts
		m.Sampling = server.Sampling
		m.Window = server.Window
		m.Billing.Local = server.Local
		m.slots = server.Slots
	}

	m.Sampling.Temperature = cmp.Or(o.Temperature, m.Sampling.Temperature)
	m.Sampling.Effort = o.Effort
	m.Window = cmp.Or(o.Window, m.Window, m.Billing.Table.OwnWindow(o.Model))
	return m, nil
}

// locateModel returns where a real model is. The server is nil for a hosted provider.
func (o *Options) locateModel(ctx context.Context, m model) (gateway.Endpoint, *modelserver.Server, error) {
	provider := protocols.Find(m.Protocol).Provider()
	if o.viaOllama(o.Model) {
		return o.locateOllama(ctx, provider)
	}

	endpoint, err := o.endpointOf(provider)
	if err != nil {
		return endpoint, nil, err
	}

	// A proxy in front of a hosted model has nothing to tell.
	if !modelserver.Own(endpoint.BaseURL) || price.Hosted(o.Model) && m.Billing.Table.Own(o.Model) == nil {
		return endpoint, nil, nil
	}
	server, err := modelserver.Ask(ctx, endpoint.BaseURL, endpoint.Credential(), o.Model)
	if err == nil && server.Kind != modelserver.Other { // its routes are known, so /v1 may be there or not
		endpoint.BaseURL = server.Root() + provider.Mount
	}
	return endpoint, server, err
}

func (o *Options) locateOllama(ctx context.Context, provider wire.Provider) (gateway.Endpoint, *modelserver.Server, error) {
	address := modelserver.OllamaURL(os.Getenv("OLLAMA_HOST"))
	if !isHTTP(address) {
		return gateway.Endpoint{}, nil, usererror.Errorf("OLLAMA_HOST must be written like 127.0.0.1:11434")
	}

	server, err := modelserver.AskOllama(ctx, address, strings.TrimPrefix(o.Model, modelserver.OllamaPrefix))
	if err != nil {
		return gateway.Endpoint{}, nil, err
	}
	return gateway.Endpoint{BaseURL: server.Root() + provider.Mount, Header: o.Header}, server, nil
}

func isHTTP(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host != "" && strings.HasPrefix(parsed.Scheme, "http")
}

// price returns that of the model which the user named, or nil.
func (m model) price() *price.Price { return m.Billing.Price(m.Billing.Model) }

// host returns the name of the machine that serves a real model.
func (m model) host() string {
	address, _ := url.Parse(m.endpoint.BaseURL)
	return address.Hostname()
}

// defaultTimeLimit is for a trial whose task and experiment name none.
func (m model) defaultTimeLimit() time.Duration {
	// On two cores, reading a window of 8,192 tokens takes over four minutes.
	const onOwnServer = 20 * time.Minute

	if m.Server != nil && m.price() == nil {
		return onOwnServer
	}
	return experiment.DefaultTimeout
}
