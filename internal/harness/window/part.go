package window

import (
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"toolfit/internal/model/tokens"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
)

// These are the least shares of our count that another tokenizer gives. Ours
// is among the most compact for English and code, but not for every script.
const (
	leastForASCII = 0.85
	leastForOther = 0.4
)

// A part is some of a request.
type part struct {
	tools  []transcript.Tool
	blocks []wire.Block
}

func (p part) estimate() (sum int64) {
	for _, tool := range p.tools {
		sum += tokens.Count(tool.Text())
	}
	for _, block := range p.blocks {
		sum += block.Tokens()
	}
	return sum
}

// least counts only what every provider shows its model. That leaves out
// images, earlier reasoning, and the syntax of the tools' schemas.
func (p part) least() (sum int64) {
	for _, tool := range p.tools {
		sum += leastTokens(toolWords(tool))
	}
	for _, block := range p.blocks {
		if !block.Opaque {
			sum += leastTokens(block.Text)
		}
	}
	return sum
}

func (p part) bytes() (sum int64) {
	for _, tool := range p.tools {
		sum += int64(len(tool.Text()))
	}
	for _, block := range p.blocks {
		sum += int64(len(block.Text))
	}
	return sum
}

func leastTokens(text string) int64 {
	if text == "" {
		return 0
	}

	ascii := 0
	for i := range len(text) {
		if text[i] < utf8.RuneSelf {
			ascii++
		}
	}
	share := float64(ascii) / float64(len(text))
	return int64(float64(tokens.Count(text)) * (share*leastForASCII + (1-share)*leastForOther))
}

// toolWords is a tool in the shortest form that a provider gives it: a
// signature with comments. Some templates leave out all that is nested deeper.
func toolWords(tool transcript.Tool) string {
	var words strings.Builder
	words.WriteString(tool.Name + " " + tool.Description + "\n")
	for name, argument := range gjson.GetBytes(tool.Schema, "properties").ForEach {
		words.WriteString(name.Str + ": " + argument.Get("type").Str + " " + argument.Get("description").Str + "\n")
	}
	return words.String()
}
