package profile

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/support/mcpconfig"
	"toolfit/internal/support/usererror"
)

// OwnLogs returns the places in which this user's agents keep logs, as far as they exist.
func OwnLogs() ([]string, error) {
	home, _ := os.UserHomeDir()
	under := func(variable string, usual ...string) string {
		return cmp.Or(os.Getenv(variable), filepath.Join(append([]string{home}, usual...)...))
	}

	places := []string{
		filepath.Join(mcpconfig.ClaudeFolder(), "projects"),
		filepath.Join(under("XDG_CONFIG_HOME", ".config"), "claude", "projects"),
		filepath.Join(under("CODEX_HOME", ".codex"), "sessions"),
		filepath.Join(under("CODEX_HOME", ".codex"), "archived_sessions"),
		filepath.Join(under("GEMINI_CLI_HOME"), ".gemini", "tmp"),
		filepath.Join(under("XDG_DATA_HOME", ".local", "share"), "opencode", "opencode.db"),
	}

	found := slices.DeleteFunc(slices.Clone(places), func(place string) bool {
		_, err := os.Stat(place)
		return err != nil
	})
	if len(found) == 0 {
		return nil, usererror.Errorf("there are no logs in the usual places; name a log, or a folder with logs or with one of toolfit's runs. "+
			"These were looked at:\n  %s", strings.Join(places, "\n  "))
	}
	return found, nil
}
