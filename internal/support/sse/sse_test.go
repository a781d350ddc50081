package sse

import (
	"fmt"
	"strings"
	"testing"

	. "toolfit/internal/support/testkit"
)

func TestRead(t *testing.T) {
	long := strings.Repeat("x", 128<<10-len("data: "))
	for stream, want := range map[string]string{
		"event: a\nid: 7\ndata: x\n\n":                 `a 7 "x"`,
		"data:x\r\ndata: y\r\n\r\n\r\ndata: z\r\n\r\n": `"x\ny" | "z"`,
		": a comment\n\ndata: x\n\n":                   `"" | "x"`,
		"data: x":                                      `"x" unfinished`,
		"retry: 250\n\n":                               `"" 250ms`,
		"data: " + long + "\ndata: y\n\n":              `"` + long + `\ny"`,
	} {
		var got []string
		for e := range Read(strings.NewReader(stream)) {
			text := fmt.Sprintf("%s %s %q", e.Name, e.ID, e.Data)
			switch {
			case e.Unfinished:
				text += " unfinished"
			case e.Retry != nil:
				text += " " + e.Retry.String()
			}
			got = append(got, strings.TrimSpace(text))
		}
		Equal(t, stream, strings.Join(got, " | "), want)
	}
}
