package relay

import (
	"crypto/sha256"
	"io"
	"math"

	"toolfit/internal/support/jsonspan"
)

// A body is the bulk of a tool's result.
type body struct {
	texts      []jsonspan.Value // decoded
	blocks     []jsonspan.Value // that the texts came from
	resource   string           // what is known of one that is an embedded resource
	others     []jsonspan.Value // blocks that are not text for the model, such as images
	structured jsonspan.Value

	// scratch holds all that is decoded or joined.
	scratch *spool
}

// bodyOf returns a result's. Its values hold until close.
func (d *disk) bodyOf(result jsonspan.Value) *body {
	members := result.Members()
	b := &body{structured: members["structuredContent"], scratch: &spool{disk: d, limit: math.MaxInt}}
	for _, block := range members["content"].Children() {
		b.add(block)
	}
	return b
}

func (b *body) close() { b.scratch.reset() }

func (b *body) add(block jsonspan.Value) {
	members := block.Members()
	text := members["text"]
	resource := members["resource"]
	if resource.Exists() {
		text = resource.Members()["text"]
	}
	if !text.IsString() || members["annotations"].Parse().Get("audience|@ugly").Raw == `["user"]` {
		b.others = append(b.others, block)
		return
	}

	b.texts = append(b.texts, b.decode(text))
	b.blocks = append(b.blocks, block)
	if resource.Exists() {
		b.resource = without(resource, "text")
	}
}

func (b *body) decode(text jsonspan.Value) jsonspan.Value {
	start := b.scratch.size
	text.WriteText(b.scratch)
	return b.scratch.since(start)
}

func (b *body) join(opening string, parts []jsonspan.Value, between, closing string) jsonspan.Value {
	start := b.scratch.size
	before := opening
	for _, part := range parts {
		_, _ = io.WriteString(b.scratch, before)
		_, _ = io.Copy(b.scratch, part.Reader())
		before = between
	}
	_, _ = io.WriteString(b.scratch, closing)
	return b.scratch.since(start)
}

// size is that of the texts or of the structured content, whichever is larger.
func (b *body) size() int {
	size := 0
	for _, text := range b.texts {
		size += text.Size()
	}
	return max(size, b.structured.Size())
}

// text returns the text blocks as one. JSON is unwrapped, and several blocks of it
// make an array. Where resources are among several blocks, each block is kept whole.
func (b *body) text() (text jsonspan.Value, isJSON bool) {
	if b.resource != "" && len(b.blocks) > 1 {
		return b.join("[", b.blocks, ",\n", "]"), true
	}

	var values []jsonspan.Value
	for _, text := range b.texts {
		value, ok := b.unwrapJSON(text)
		if !ok {
			return b.join("", b.texts, "\n", ""), false
		}
		values = append(values, value)
	}

	switch len(values) {
	case 0:
		return jsonspan.Value{}, false
	case 1:
		return values[0], true
	}
	return b.join("[", values, ",\n", "]"), true
}

// unwrapJSON returns the object or array that a text is, even if that was encoded more than once.
func (b *body) unwrapJSON(text jsonspan.Value) (jsonspan.Value, bool) {
	for text.Head(1) == `"` && text.Valid() {
		text = b.decode(text)
	}
	return text, (text.IsObject() || text.IsArray()) && text.Valid()
}

// repeats reports whether the structured content is only the text again, as it is or as an object's one member.
func (b *body) repeats(text jsonspan.Value, isJSON bool) bool {
	var only jsonspan.Value
	count := 0
	for _, only = range b.structured.Children() {
		count++
	}

	if count == 1 && b.structured.IsObject() && only.IsString() {
		meant := digest(func(w io.Writer) { only.WriteText(w) })
		if meant == digest(func(w io.Writer) { _, _ = io.Copy(w, text.Reader()) }) {
			return true
		}
	}
	return isJSON && digest(text.WriteCompact) == digest(b.structured.WriteCompact)
}

func digest(write func(io.Writer)) string {
	sum := sha256.New()
	write(sum)
	return string(sum.Sum(nil))
}
