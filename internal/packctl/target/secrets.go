package target

import (
	"regexp"
	"strings"

	"toolfit/internal/packctl/value"
	"toolfit/internal/support/display"
	"toolfit/internal/support/redact"
)

// Hide adds to the secrets that a Redactor strikes out.
func (c *Client) Hide(secrets ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()

	for _, secret := range secrets {
		if secret == "" {
			continue
		}
		c.secrets[secret] = true

		// Of "Bearer …", the second word may be echoed alone.
		if _, credential, ok := strings.Cut(secret, " "); ok && len(credential) >= redact.MinLength {
			c.secrets[credential] = true
		}
	}
}

// Redactor returns a function that strikes out the secrets known so far.
func (c *Client) Redactor() func(string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return redact.Secrets(value.SortedKeys(c.secrets)...)
}

// quote makes a server's words fit to show. There even a short secret is struck out, where it stands as a word.
func (c *Client) quote(text string) string {
	const kept = 2000 // bytes at each end: a database's error has its cause after the whole statement

	text = c.Redactor()(text)

	c.mu.Lock()
	defer c.mu.Unlock()
	for secret := range c.secrets {
		if len(secret) < redact.MinLength {
			word := regexp.MustCompile(`(^|\W)` + regexp.QuoteMeta(strings.ToValidUTF8(secret, "")) + `($|\W)`)
			text = word.ReplaceAllString(text, "${1}"+redact.Mark+"${2}")
		}
	}
	return display.Line(display.Abridge(display.Squeeze(text), kept, kept))
}
