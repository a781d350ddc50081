// Package modelname reads the many spellings that providers, proxies and users give to one model's name.
package modelname

import (
	"slices"
	"strings"

	"toolfit/internal/support/lazyregexp"
)

var (
	// route is what LiteLLM, OpenRouter, Vertex and Bedrock put in front: "anthropic/", "us.anthropic.".
	route = lazyregexp.New(`^(.*/)?(([a-z-]+\.)?(anthropic|openai)\.)?`)
	// edition is what may follow without making it another model: a date, "-latest", Bedrock's "-v1:0", Claude Code's "[1m]".
	edition = lazyregexp.New(`([-@]\d{8}|-\d{4}-\d\d-\d\d|[-:]latest)?(-v\d+(:\d+)?)?(\[1m\])?$`)

	wordOrNumber = lazyregexp.New(`[a-z]+|\d+`)
)

// Unrouted returns a name in lower case, without its route.
func Unrouted(name string) string { return route.ReplaceAllString(strings.ToLower(name), "") }

// Undated returns a name without its edition.
func Undated(name string) string { return edition.ReplaceAllString(name, "") }

// Bare returns a name in lower case, without its route and its edition.
func Bare(name string) string { return Undated(Unrouted(name)) }

// Same reports whether two names are spellings of one, as "claude-sonnet-4-6" and "anthropic/claude-4.6-sonnet" are.
func Same(a, b string) bool { return slices.Equal(parts(a), parts(b)) }

// parts returns a name's words, sorted, and then its numbers as they stand.
func parts(name string) []string {
	var words, numbers []string
	for _, part := range wordOrNumber.FindAllString(Bare(name), -1) {
		if part[0] >= 'a' {
			words = append(words, part)
		} else {
			numbers = append(numbers, part)
		}
	}

	slices.Sort(words)
	return append(words, numbers...)
}
