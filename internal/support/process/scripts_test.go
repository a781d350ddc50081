package process

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestBatchLines(t *testing.T) {
	for arg, want := range map[string]string{
		"-y":          `"-y"`,
		"":            `""`,
		"a b & calc":  `"a b & calc"`,
		"^1.2|>=3!":   `"^1.2|>=3!"`,
		`C:\my data\`: `"C:\my data\\"`,
		`a" & calc`:   "refused",
		"%PATH%":      "refused",
		"a\ncalc":     "refused",
	} {
		line, err := batchLine(`C:\Program Files\npx.cmd`, []string{arg})
		got := strings.TrimSuffix(strings.TrimPrefix(line, `cmd.exe /d /v:off /s /c ""C:\Program Files\npx.cmd" `), `"`)
		if err != nil {
			got = "refused"
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", arg, got, want)
		}
	}
}

func TestScriptsForNode(t *testing.T) {
	for text, want := range map[string]bool{"#!/usr/bin/env node\r\nrun()": true, "#!/bin/sh\nexec node x": false, "MZ node": false} {
		path := filepath.Join(t.TempDir(), "program")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := isNodeScript(path); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
