package relay

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"toolfit/internal/support/display"
	"toolfit/internal/support/jsonspan"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/phrase"
)

const (
	// maxDepth is how many levels a shape shows, if they fit.
	maxDepth = 4
	// After shownKeys, a member is shown only if it is one part in largeShare of its object, or more.
	shownKeys  = 12
	largeShare = 4
	// A value is described from longValue bytes. At the top, one under shortValue is shown as it is.
	longValue  = 200
	shortValue = 40
	// How many bytes are shown of a path, a key and a number.
	shownPath   = 80
	shownKey    = 60
	shownNumber = 20
	// indentedBudgets of an item are enough to fill one budget once its indentation is gone.
	indentedBudgets = 4
)

// clip is at most about n bytes of a text.
func clip(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return strings.ToValidUTF8(text[:n], "") + "…"
}

// start is clip for a value.
func start(v jsonspan.Value, n int) string { return clip(v.Head(n+1), n) }

// A counter measures what is written to it.
type counter struct{ bytes, lineBreaks int }

func (c *counter) Write(p []byte) (int, error) {
	c.bytes += len(p)
	c.lineBreaks += bytes.Count(p, []byte("\n"))
	return len(p), nil
}

func outlineText(text jsonspan.Value, budget int) string {
	var c counter
	_, _ = io.CopyN(&c, text.Reader(), int64(text.Size()-1)) // a break at the very end starts no line
	return fmt.Sprintf("Text of %s, starting:\n%s", phrase.Count(c.lineBreaks+1, "line"), display.Lines(start(text, budget/2)))
}

// outlineJSON gives half the budget to a value's shape, and half to the first item of its largest array.
func outlineJSON(value jsonspan.Value, budget int) string {
	var o outliner
	var shape string
	for depth := maxDepth; depth > 0; depth-- {
		shape = o.shape(value, "", depth)
		if len(shape) <= budget/2 {
			break
		}
	}

	outline := "Shape: " + clip(shape, budget/2)
	if o.size == 0 {
		return outline
	}

	path := clip("."+strings.TrimPrefix(o.path, "."), shownPath)
	item := strings.Join(strings.Fields(start(o.first, indentedBudgets*budget)), " ")
	return fmt.Sprintf("%s\n%s[0]: %s", outline, path, clip(item, budget/2))
}

// An outliner describes a value, and finds the array that holds most of it.
type outliner struct {
	// Of the largest array so far:
	path  string
	first jsonspan.Value
	size  int
}

func (o *outliner) shape(v jsonspan.Value, path string, depth int) string {
	switch {
	case v.IsArray():
		return o.arrayShape(v, path, depth)
	case v.IsObject():
		return o.objectShape(v, path, depth)
	case v.IsString():
		var c counter
		v.WriteText(&c)
		return fmt.Sprintf("text(%d)", c.bytes)
	}
	return start(v, shownNumber)
}

func (o *outliner) arrayShape(array jsonspan.Value, path string, depth int) string {
	if depth < -maxDepth { // arrays in arrays cost few bytes, so they are followed further than objects
		return "[…]"
	}

	var first jsonspan.Value
	count := 0
	for _, item := range array.Children() {
		if count == 0 {
			first = item
		}
		count++
	}
	if count == 0 {
		return "[0]"
	}

	if array.Size() > o.size {
		*o = outliner{path: path, first: first, size: array.Size()}
	}
	return fmt.Sprintf("[%d × %s]", count, o.shape(first, path+"[0]", depth-1))
}

var identifier = lazyregexp.New(`^[A-Za-z_]\w*$`)

func (o *outliner) objectShape(object jsonspan.Value, path string, depth int) string {
	var parts []string
	count := 0
	for name, member := range object.Children() {
		count++
		isMinor := count > shownKeys && member.Size() < object.Size()/largeShare
		if depth <= 0 || isMinor {
			continue
		}

		label := name.Str
		if !identifier.MatchString(label) {
			label = clip(name.Raw, shownKey)
		}
		switch {
		case member.IsObject() || member.IsArray() || member.Size() > longValue:
			parts = append(parts, label+": "+o.shape(member, path+"."+label, depth-1))
		case path == "" && member.Size() < shortValue: // such as a total or a cursor, which say whether this is all
			parts = append(parts, label+": "+member.Raw())
		default:
			parts = append(parts, label)
		}
	}

	if count > len(parts) {
		parts = append(parts, fmt.Sprintf("… %d keys", count))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}
