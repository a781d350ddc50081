// Package lazyregexp compiles a package's regular expressions when they are first
// used. toolfit starts again inside every trial, and then needs next to none of them.
package lazyregexp

import (
	"os"
	"regexp"
	"strings"
	"sync"
)

// A Regexp returns the compiled one. It has the commonest of that one's methods itself.
type Regexp func() *regexp.Regexp

// inTest is set in a test's program, so that a mistake in a pattern shows even if no test uses it.
var inTest = len(os.Args) > 0 && strings.HasSuffix(os.Args[0], ".test")

// New is regexp.MustCompile, put off.
func New(pattern string) Regexp {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
	if inTest {
		compiled()
	}
	return compiled
}

func (r Regexp) MatchString(text string) bool { return r().MatchString(text) }

func (r Regexp) FindString(text string) string { return r().FindString(text) }

func (r Regexp) FindStringSubmatch(text string) []string { return r().FindStringSubmatch(text) }

func (r Regexp) FindAllString(text string, n int) []string { return r().FindAllString(text, n) }

func (r Regexp) FindAllStringSubmatch(text string, n int) [][]string {
	return r().FindAllStringSubmatch(text, n)
}

func (r Regexp) ReplaceAllString(text, with string) string { return r().ReplaceAllString(text, with) }

func (r Regexp) ReplaceAllStringFunc(text string, with func(string) string) string {
	return r().ReplaceAllStringFunc(text, with)
}
