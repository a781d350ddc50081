package process

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"strings"
)

// This file is for the scripts that Windows cannot start as programs. It is built everywhere, so that it is tested everywhere.

// isNodeScript reports whether a file's first line names Node.js, as that of an npm package's program does.
func isNodeScript(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()

	line, _, _ := bufio.NewReader(file).ReadLine()
	return bytes.HasPrefix(line, []byte("#!")) && bytes.Contains(line, []byte("node"))
}

// batchLine returns the command line with which cmd.exe runs a batch file. It refuses
// an argument that cmd.exe would change, or run a part of, even between quotes.
func batchLine(path string, args []string) (string, error) {
	words := []string{`"` + path + `"`}
	for i, arg := range args {
		if strings.ContainsAny(arg, "\"%\r\n") {
			return "", fmt.Errorf(`argument %d of the batch file %s has a ", a %% or a line break, which Windows cannot pass to one; `+
				"name the program that it starts, such as node", i+1, path)
		}

		// The program behind the batch file takes a backslash before a quote for an escape.
		trailing := arg[len(strings.TrimRight(arg, `\`)):]
		words = append(words, `"`+arg+trailing+`"`)
	}
	return `cmd.exe /d /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}
