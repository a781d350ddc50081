package display

import (
	"fmt"
	"io"
	"os"
	"runtime"

	"golang.org/x/term"
)

// coloured marks a writer whose reader wants colour.
type coloured struct{ io.Writer }

// InColour marks a writer that leads to a file, if that is a terminal and its user has not set NO_COLOR.
// Older consoles of Windows would show the codes.
func InColour(w io.Writer, file *os.File) io.Writer {
	refused := os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" || runtime.GOOS == "windows"
	if refused || !term.IsTerminal(int(file.Fd())) {
		return w
	}
	return coloured{w}
}

// Paint colours text that is safe for a terminal. Its zero value leaves the text as it is.
type Paint struct{ on bool }

// PaintFor returns the paint for a writer that InColour may have marked.
func PaintFor(w io.Writer) Paint {
	_, on := w.(coloured)
	return Paint{on: on}
}

// A Tone is a way to set text apart. Its value is the terminal's code.
type Tone int

// The tones.
const (
	Strong Tone = 1
	Faint  Tone = 2
	Bad    Tone = 31
	Good   Tone = 32
)

// Series returns the tone of the nth of several things. The 0th is grey, as it is on a page.
func Series(n int) Tone {
	const blue, yellow, green, magenta, cyan = 34, 33, 32, 35, 36

	if n <= 0 {
		return Faint
	}
	tones := []Tone{blue, yellow, green, magenta, cyan}
	return tones[(n-1)%len(tones)]
}

// As returns text in a tone.
func (p Paint) As(tone Tone, text string) string {
	if !p.on || text == "" {
		return text
	}
	return fmt.Sprintf("\x1b[%dm%s\x1b[0m", tone, text)
}
