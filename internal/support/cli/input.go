package cli

import (
	"bufio"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"toolfit/internal/support/usererror"
)

// Confirm asks a question at the terminal, and reports whether the answer is yes.
func Confirm(cmd *cobra.Command, question string) bool {
	if cmd.Context().Err() != nil {
		return false
	}

	fmt.Fprint(os.Stderr, question, " [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		return word == "y" || word == "yes"
	case <-cmd.Context().Done():
		return false
	}
}

// Headers reads the values of --header. Their variables are not filled in.
func Headers(lines []string) (http.Header, error) {
	header := http.Header{}
	for _, line := range lines {
		name, value, ok := strings.Cut(line, ":")
		if !ok {
			return nil, usererror.Errorf("--header takes 'NAME: VALUE'")
		}
		header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	return header, nil
}
