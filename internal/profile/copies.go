package profile

import (
	"cmp"
	"slices"
	"strings"

	"toolfit/internal/profile/logs"
)

const (
	// largeArgument is the size from which an argument is looked for in what came before.
	largeArgument = 3000
	// largeSource is the size from which a text is kept as a possible source.
	largeSource = 1500
	// maxRemembered bounds the bytes of those texts, and maxCandidates how many are read whole for one argument.
	maxRemembered = 6 << 20
	maxCandidates = 16

	// An argument is a copy if it has minSamples, and its sources have copyPercent of them.
	// A text is one of its sources if it has sourcePercent of them.
	// The agent's own tools also write code that follows a model, so a copy there must have ownCopyPercent.
	minSamples     = 8
	copyPercent    = 70
	ownCopyPercent = 90
	sourcePercent  = 5
)

// copied is on an argument that repeats earlier text. That text has one too, which is empty.
type copied struct {
	sources    []*item
	difference *difference // nil if none was found
}

// A rememberedText is an item that still has its text.
type rememberedText struct {
	*item
	raw     logs.Raw
	indexed bool
}

// A copyFinder matches texts by a sample of their letters and digits, so that
// quoting, indentation and line numbers do not hide a copy. Most logs have no
// large argument, so nothing is sampled until one comes. A nil one finds nothing.
type copyFinder struct {
	texts []*rememberedText // the oldest first
	bytes int
	index map[uint64]*rememberedText // by sample
}

func newCopyFinder() *copyFinder { return &copyFinder{index: map[uint64]*rememberedText{}} }

// remember keeps a text that a later argument may copy.
func (c *copyFinder) remember(it *item, raw logs.Raw) {
	if c == nil || len(raw) < largeSource || len(raw) > maxRemembered {
		return
	}

	c.texts = append(c.texts, &rememberedText{item: it, raw: logs.Raw(strings.Clone(string(raw)))})
	c.bytes += len(raw)
	if c.bytes > maxRemembered {
		c.forgetOlderHalf()
	}
}

// forgetOlderHalf forgets much at once, since the index must then be made anew.
func (c *copyFinder) forgetOlderHalf() {
	for c.bytes > maxRemembered/2 && len(c.texts) > 1 {
		c.bytes -= len(c.texts[0].raw)
		c.texts[0] = nil // so that it can be collected
		c.texts = c.texts[1:]
	}

	clear(c.index)
	for _, t := range c.texts {
		t.indexed = false
	}
}

// A stretch of indexedBytes in every indexStride is enough to name the candidates, which are then read whole.
const (
	indexedBytes = 320
	indexStride  = 2500
)

// updateIndex indexes the texts that came since the last large argument.
func (c *copyFinder) updateIndex() {
	first := len(c.texts)
	for first > 0 && !c.texts[first-1].indexed {
		first--
	}

	for _, t := range c.texts[first:] {
		t.indexed = true
		for at := indexedBytes; at < len(t.raw); at += indexStride {
			stretch := t.raw[at:min(at+indexedBytes, len(t.raw))]
			sample(stretch, func(h uint64) { c.index[h] = t })
		}
	}
}

// checkCall looks for a large argument's sources. An edit repeats what it replaces by design, and is left out.
func (c *copyFinder) checkCall(call *item, arguments logs.Raw) {
	if c == nil || len(arguments) < largeArgument || roleOf(call.tool) == roleEdit {
		return
	}

	c.updateIndex()
	sources := c.sourcesOf(call, arguments)
	switch {
	case sources != nil:
		markCopy(call, arguments, sources)
	case roleOf(call.tool) == roleWrite: // what it wrote is now a file
		c.remember(call, arguments.Get("content"))
	}
}

// sourcesOf returns the texts that the arguments are a copy of, or nil.
func (c *copyFinder) sourcesOf(call *item, arguments logs.Raw) []*rememberedText {
	unmatched := map[uint64]bool{}
	var candidates []*rememberedText
	sample(arguments, func(h uint64) {
		unmatched[h] = true
		t := c.index[h]
		if t != nil && !slices.Contains(candidates, t) && !writesBack(call, t.item) {
			candidates = append(candidates, t)
		}
	})
	slices.SortFunc(candidates, func(a, b *rememberedText) int { return cmp.Compare(len(b.raw), len(a.raw)) })

	var sources []*rememberedText
	samples := len(unmatched)
	allMatched := 0
	for _, t := range candidates[:min(len(candidates), maxCandidates)] {
		matched := 0
		sample(t.raw, func(h uint64) {
			if unmatched[h] {
				unmatched[h] = false
				matched++
			}
		})
		if atLeastPercent(matched, samples, sourcePercent) {
			sources = append(sources, t)
			allMatched += matched
		}
	}

	needed := ownCopyPercent
	if isMCPTool(call.tool) {
		needed = copyPercent
	}
	if samples < minSamples || !atLeastPercent(allMatched, samples, needed) {
		return nil
	}
	return sources
}

func atLeastPercent(part, whole, percent int) bool { return 100*part >= percent*whole }

// writesBack reports whether a call writes the very file that a text came from, which is ordinary work.
func writesBack(call, text *item) bool {
	return text.file != 0 && text.file == call.file && roleOf(call.tool) == roleWrite
}

func markCopy(call *item, arguments logs.Raw, sources []*rememberedText) {
	slices.SortFunc(sources, func(a, b *rememberedText) int { return cmp.Compare(a.place, b.place) })

	var items []*item
	var whole strings.Builder
	for _, t := range sources {
		items = append(items, t.item)
		whole.WriteString(fileContent(t.raw.Text()) + "\n")
		if t.kind != logs.Call {
			t.copy = new(copied)
		}
	}
	call.copy = &copied{sources: items, difference: findDifference(whole.String(), string(arguments))}
}

const (
	// goldenRatio, as 64 bits, spreads a byte's value over the whole word.
	goldenRatio = 0x9e3779b97f4a7c15
	// The hash moves on by shiftBits with each letter or digit, so its 64 bits cover the last 32 of them.
	shiftBits = 2
	shiftMask = 3
	// A place is sampled if the hash's first sampleBits are zero: one place in 32.
	sampleBits = 5
)

// byteHashes holds a number for each letter and digit, and 0 for the rest. Its two
// lowest bits are how far the hash moves on, which spares the loop a branch.
var byteHashes = func() (table [256]uint64) {
	for c := range table {
		if isDigit(byte(c)) || isASCIILetter(byte(c)) {
			table[c] = uint64(c)*goldenRatio&^shiftMask | shiftBits
		}
	}
	return table
}()

// sample calls found with a hash of the last 32 letters and digits, at one
// place in 32 that those choose. It passes over escapes, and the number that starts a line.
func sample(raw logs.Raw, found func(uint64)) {
	var h uint64
	for i := 0; i < len(raw); i++ {
		c := raw[i]
		h = h<<(byteHashes[c]&shiftMask) + byteHashes[c]

		if h>>(64-sampleBits) == 0 && byteHashes[c] != 0 {
			found(h)
		} else if c == '\\' && i+1 < len(raw) && raw[i+1] != '\\' {
			i = endOfEscape(raw, i+1)
		}
	}
}

// endOfEscape returns the last place of the escape whose letter is at i. A line break takes the line's number with it.
func endOfEscape(raw logs.Raw, i int) int {
	switch raw[i] {
	case 'u':
		i += len("0000")
	case 'n':
		for i+1 < len(raw) && (raw[i+1] == ' ' || isDigit(raw[i+1])) {
			i++
		}
	}
	return i
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isASCIILetter(c byte) bool {
	const lowerCaseBit = 0x20
	lower := c | lowerCaseBit
	return 'a' <= lower && lower <= 'z'
}
