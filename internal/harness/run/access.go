package run

import (
	"cmp"
	"net/http"
	"os"
	"strings"

	"toolfit/internal/harness/gateway"
	"toolfit/internal/model/protocols"
	"toolfit/internal/model/wire"
	"toolfit/internal/support/usererror"
)

// subscriptionToken starts the token of a Claude subscription, which is not meant for other programs to send.
const subscriptionToken = "sk-ant-oat"

// endpointOf returns a provider's address, key and headers, from the options and the environment.
func (o *Options) endpointOf(provider wire.Provider) (gateway.Endpoint, error) {
	keys := protocols.Keys()
	endpoint := gateway.Endpoint{
		BaseURL: cmp.Or(o.BaseURL, os.Getenv(provider.URLVar), provider.BaseURL),
		Key:     keys[provider.KeyVar],
		Header:  http.Header{},
	}
	if !isHTTP(endpoint.BaseURL) {
		return endpoint, usererror.Errorf("the provider's address (--base-url or %s) must be written like %s", provider.URLVar, provider.BaseURL)
	}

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
	for name, values := range o.Header {
		endpoint.Header[name] = values
	}

	if atProvider && endpoint.Credential() == "" {
		return endpoint, usererror.Errorf("the model %s needs an API key in %s (a subscription's sign-in cannot be used); "+
			"no key is needed without --model, or with --model ollama/NAME", o.Model, provider.KeyVar)
	}
	return endpoint, nil
}
