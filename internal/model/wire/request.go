package wire

import (
	"encoding/base64"
	"image"
	_ "image/jpeg" // screenshots are measured, to count their tokens
	_ "image/png"
	"slices"
	"strings"

	"toolfit/internal/model/tokens"
	"toolfit/internal/model/transcript"
)

// A Request is what an agent sent.
type Request struct {
	Model  string
	Stream bool
	Cached bool              // the provider will cache this request's context
	Tools  []transcript.Tool // in the model's context from the start
	Loaded []transcript.Tool // brought in by a search; their text is in its result
	Blocks []Block
	// MayBeTrimmed is set if the request lets the provider drop some of its history.
	MayBeTrimmed bool
	// Forms says, by a tool's name, how it is called. Only the Responses API has more than one way.
	Forms map[string]ToolForm
}

// A ToolForm is how one tool must be called.
type ToolForm struct {
	Type      string
	Namespace string
	Name      string // within the namespace
}

// HasImages reports whether any block has a picture.
func (r *Request) HasImages() bool {
	return slices.ContainsFunc(r.Blocks, func(b Block) bool { return len(b.Images) > 0 })
}

// SpecialTools returns the names of the tools that are not plain functions.
func (r *Request) SpecialTools() (names []string) {
	for _, tool := range r.Tools {
		form, ok := r.Forms[tool.Name]
		if ok && (form.Type != "function" || form.Namespace != "") {
			names = append(names, tool.Name)
		}
	}
	return names
}

// A BlockKind says who a block is from.
type BlockKind string

// The kinds. The first two are spelled as a transcript's sources are.
const (
	System BlockKind = transcript.System
	User   BlockKind = transcript.User
	Said   BlockKind = "said" // the model's earlier text or thinking
	Called BlockKind = "called"
	Result BlockKind = "result"
)

// A Block is one piece of a request's context.
type Block struct {
	Kind   BlockKind
	CallID string
	Text   string
	Failed bool
	Images []Image
	// Opaque marks a block whose text does not tell what the model reads: earlier
	// reasoning, which providers may leave out, or a part in a form that we do not know.
	Opaque bool
}

// Tokens estimates the size of a block.
func (b Block) Tokens() int64 {
	sum := tokens.Count(b.Text)
	for _, picture := range b.Images {
		sum += picture.tokens()
	}
	return sum
}

// ImageText stands for a picture in a block's text.
const ImageText = "[image]"

// An Image is a picture, encoded as base64.
type Image struct{ Type, Data string }

// DataURL returns the picture as an address.
func (i Image) DataURL() string { return "data:" + i.Type + ";base64," + i.Data }

func (i Image) tokens() int64 {
	const screenshotWidth, screenshotHeight = 1280, 720

	size, _, err := image.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(i.Data)))
	if err != nil {
		return tokens.Image(screenshotWidth, screenshotHeight)
	}
	return tokens.Image(size.Width, size.Height)
}
