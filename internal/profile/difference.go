package profile

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/lazyregexp"
)

// A difference is where a copy departs from its source. It names places and never values, since logs hold secrets.
type difference struct {
	kind differenceKind
	path string // in JSON, such as ".nodes[3].name"; "" for the whole

	items, sourceItems int // for otherLength
	percent            int // for partOfSource and departsMidway
}

type differenceKind uint8

const (
	missingValue differenceKind = iota
	otherValue
	otherLength
	extraKeys
	partOfSource
	departsMidway
)

var lineNumber = lazyregexp.New(`(?m)^ *\d+(\t|→|$)`)

// firstLineNumberWithin is how many bytes of a text tell whether its lines are numbered.
const firstLineNumberWithin = 12

// fileContent takes off what an agent puts around a file that it shows.
func fileContent(text string) string {
	reminder := strings.LastIndex(text, "<system-reminder>")
	if reminder > 0 && strings.HasSuffix(strings.TrimSpace(text), "</system-reminder>") {
		text = text[:reminder]
	}
	if lineNumber.MatchString(text[:min(len(text), firstLineNumberWithin)]) {
		text = lineNumber.ReplaceAllString(text, "")
	}
	return strings.TrimSpace(text)
}

// maxNesting bounds the search for a copy inside a call's arguments, and the comparison.
const maxNesting = 64

// findDifference returns where a call's arguments depart from their source, or nil.
func findDifference(source, arguments string) *difference {
	original := gjson.Parse(source)
	given := gjson.Parse(arguments)
	if original.Type == gjson.JSON && gjson.Valid(source) {
		if duplicate, ok := counterpart(original, given, 0); ok {
			return compareJSON("", original, duplicate, 0)
		}
	}
	return compareWords(words(source), words(flatten(given, 0)))
}

// counterpart finds the part of the arguments that stands for a JSON source.
func counterpart(source, value gjson.Result, depth int) (gjson.Result, bool) {
	if value.Type == gjson.String && gjson.Valid(value.Str) {
		value = gjson.Parse(value.Str)
	}
	if value.Type != gjson.JSON || depth > maxNesting || len(value.Raw) < largeArgument/2 {
		return value, false
	}

	bothArrays := value.IsArray() && source.IsArray()
	if bothArrays || hasMostKeys(value, source) {
		return value, true
	}

	for _, inner := range value.ForEach {
		if found, ok := counterpart(source, inner, depth+1); ok {
			return found, true
		}
	}
	return value, false
}

func hasMostKeys(value, source gjson.Result) bool {
	wanted := source.Map()
	shared := 0
	for key := range value.Map() {
		if wanted[key].Exists() {
			shared++
		}
	}
	return 2*shared > len(wanted)
}

func compareJSON(path string, source, duplicate gjson.Result, depth int) *difference {
	switch {
	case !duplicate.Exists():
		return &difference{kind: missingValue, path: path}
	case depth > maxNesting:
		return nil
	case source.IsArray() && duplicate.IsArray():
		return compareArrays(path, source.Array(), duplicate.Array(), depth)
	case source.IsObject() && duplicate.IsObject():
		return compareObjects(path, source, duplicate.Map(), depth)
	case !sameScalar(source, duplicate):
		return &difference{kind: otherValue, path: path}
	}
	return nil
}

func compareArrays(path string, source, duplicate []gjson.Result, depth int) *difference {
	if len(source) != len(duplicate) {
		return &difference{kind: otherLength, path: path, items: len(duplicate), sourceItems: len(source)}
	}

	for i := range source {
		if found := compareJSON(fmt.Sprintf("%s[%d]", path, i), source[i], duplicate[i], depth+1); found != nil {
			return found
		}
	}
	return nil
}

func compareObjects(path string, source gjson.Result, duplicate map[string]gjson.Result, depth int) *difference {
	for key, value := range source.ForEach {
		if found := compareJSON(path+"."+key.Str, value, duplicate[key.Str], depth+1); found != nil {
			return found
		}
		delete(duplicate, key.Str)
	}

	if len(duplicate) > 0 && depth > 0 { // at the top, a call has arguments of its own
		return &difference{kind: extraKeys, path: path}
	}
	return nil
}

func sameScalar(a, b gjson.Result) bool {
	if a.Type != b.Type || a.Type == gjson.JSON {
		return false
	}

	areIntegers := a.Type == gjson.Number && !strings.ContainsAny(a.Raw+b.Raw, ".eE")
	if areIntegers { // a float cannot tell long ones apart
		return a.Raw == b.Raw
	}
	return a.Str == b.Str && a.Num == b.Num
}

// flatten returns all keys and values as text.
func flatten(value gjson.Result, depth int) string {
	if value.Type != gjson.JSON || depth > maxNesting {
		return value.String()
	}

	var all strings.Builder
	for key, inner := range value.ForEach {
		all.WriteString(key.Str + " " + flatten(inner, depth+1) + " ")
	}
	return all.String()
}

func words(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

const (
	// anchorWords in a row line a copy up with its source.
	anchorWords = 8
	// Each may have marginWords of its own around what they share, and the source a heading of headingWords.
	marginWords  = 12
	headingWords = 4 * marginWords
	// maxAnchors bounds the work on a source that repeats itself.
	maxAnchors = 100
)

// compareWords lines the copy up with its source by an early run of words.
func compareWords(source, duplicate []string) *difference {
	furthest := 0
	for start := 0; start <= marginWords && start+anchorWords <= len(duplicate); start++ {
		anchor := duplicate[start : start+anchorWords]
		anchors := 0
		for at := 0; at+anchorWords <= len(source) && anchors < maxAnchors; at++ {
			if !slices.Equal(source[at:at+anchorWords], anchor) {
				continue
			}
			anchors++

			shared := sharedStart(source[at:], duplicate[start:])
			leftInCopy := len(duplicate) - start - shared
			leftInSource := len(source) - at - shared
			switch {
			case leftInCopy > marginWords:
				furthest = max(furthest, start+shared)
			case leftInSource > marginWords || at > headingWords:
				return &difference{kind: partOfSource, percent: 100 * shared / len(source)}
			default:
				return nil
			}
		}
	}
	return &difference{kind: departsMidway, percent: 100 * furthest / max(len(duplicate), 1)}
}

// sharedStart counts the words with which both lists start.
func sharedStart(a, b []string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
