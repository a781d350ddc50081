package record

import (
	"toolfit/internal/support/display"
	"toolfit/internal/support/lazyregexp"
)

// Messages counts texts by their kind. Two are of a kind if they differ only in words that hold digits, as ids and numbers do.
type Messages []Message

// A Message is the first text of its kind, and how many there were.
type Message struct {
	Text  string `json:"text"`
	Count int    `json:"count"`
}

var wordWithDigit = lazyregexp.New(`[\pL\d_-]*\d[\pL\d_-]*`)

// MessageKind returns the same for all texts of a kind.
func MessageKind(text string) string { return wordWithDigit.ReplaceAllString(text, "#") }

// ShortMessage returns a text on one line, with the middle left out if it is long.
func ShortMessage(text string) string {
	const start, end = 200, 200 // a program's last words often say the most

	return display.Squeeze(display.Abridge(display.Squeeze(text), start, end))
}

// With returns the messages with one more text counted. A new kind is passed over once there are plenty.
func (m Messages) With(text string) Messages {
	const maxKinds = 10

	text = ShortMessage(text)
	kind := MessageKind(text)
	for i := range m {
		if MessageKind(m[i].Text) == kind {
			m[i].Count++
			return m
		}
	}
	if len(m) == maxKinds {
		return m
	}
	return append(m, Message{Text: text, Count: 1})
}
