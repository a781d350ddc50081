package run

import (
	"cmp"
	"maps"
	"net/http"
	"os"
	"strings"

	"toolfit/internal/harness/gateway"
	"toolfit/internal/model/protocols"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/envvar"
	"toolfit/internal/support/usererror"
)

// subscriptionToken starts the token of a Claude subscription, which is not meant for other programs to send.
const subscriptionToken = "sk-ant-oat"

// endpointOf returns a provider's address, key and headers, from the choice and the environment.
func (c choice) endpointOf(provider wire.Provider) (endpoint gateway.Endpoint, err error) {
	address, err := envvar.Expand(c.BaseURL, envvar.Environment)
	if err != nil {
		return endpoint, usererror.Errorf("the base_url of %s: %v", c.Label(), err)
	}
	endpoint = gateway.Endpoint{BaseURL: cmp.Or(address, os.Getenv(provider.URLVar), provider.BaseURL), Header: http.Header{}}
	if !isHTTP(endpoint.BaseURL) {
		return endpoint, usererror.Errorf("the provider's address (--base-url, base_url or %s) must be written like %s",
			provider.URLVar, provider.BaseURL)
	}

	if !c.ownAccess {
		if endpoint, err = withUsualAccess(endpoint, provider); err != nil {
			return endpoint, err
		}
	}
	if endpoint, err = c.withOwnAccess(endpoint); err != nil {
		return endpoint, err
	}

	switch {
	case endpoint.BaseURL != provider.BaseURL || endpoint.Credential() != "":
		return endpoint, nil
	case c.ownAccess:
		return endpoint, usererror.Errorf("the model %s needs an API key; add to its entry: key_env: %s", c.Label(), provider.KeyVar)
	}
	return endpoint, usererror.Errorf("the model %s needs an API key in %s (a subscription's sign-in cannot be used); "+
		"no key is needed with --model reference, or with --model ollama/NAME", c.Label(), provider.KeyVar)
}

// withUsualAccess adds the key and the headers from the variables that the provider's own programs read.
func withUsualAccess(endpoint gateway.Endpoint, provider wire.Provider) (gateway.Endpoint, error) {
	keys := protocols.Keys()
	endpoint.Key = keys[provider.KeyVar]

	// A token that is set beside a key is for some other address than the provider's own.
	atProvider := endpoint.BaseURL == provider.BaseURL
	if token := keys[provider.BearerVar]; token != "" && (endpoint.Key == "" || !atProvider) {
		if strings.HasPrefix(token, subscriptionToken) {
			return endpoint, usererror.Errorf("%s holds a subscription's token, which cannot be used; set an API key in %s",
				provider.BearerVar, provider.KeyVar)
		}
		endpoint.Header.Set("Authorization", "Bearer "+token)
	}

	for line := range strings.Lines(os.Getenv(provider.HeadersVar)) {
		name, value, isHeader := strings.Cut(line, ":")
		if isHeader {
			endpoint.Header.Set(strings.TrimSpace(name), strings.TrimSpace(value))
		} else if strings.TrimSpace(line) != "" {
			return endpoint, usererror.Errorf("each line of %s must be written NAME: VALUE", provider.HeadersVar)
		}
	}
	return endpoint, nil
}

// withOwnAccess adds the headers of the flags, and the key and the headers of the model's entry.
func (c choice) withOwnAccess(endpoint gateway.Endpoint) (gateway.Endpoint, error) {
	maps.Copy(endpoint.Header, c.header)
	for name, text := range c.Headers {
		value, err := envvar.Expand(text, envvar.Environment)
		if err != nil {
			return endpoint, usererror.Errorf("the header %s of %s: %v", name, c.Label(), err)
		}
		endpoint.Header.Set(name, value)
	}
	if c.KeyEnv == "" {
		return endpoint, nil
	}

	endpoint.Key = strings.TrimSpace(os.Getenv(c.KeyEnv))
	switch {
	case endpoint.Key == "":
		return endpoint, usererror.Errorf("the model %s needs an API key in %s; set it, or name the other models with --model",
			c.Label(), c.KeyEnv)
	case strings.HasPrefix(endpoint.Key, subscriptionToken):
		return endpoint, usererror.Errorf("%s holds a subscription's token, which cannot be used; set an API key there", c.KeyEnv)
	}
	return endpoint, nil
}
