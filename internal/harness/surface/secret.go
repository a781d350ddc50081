package surface

import (
	"path"
	"strings"

	"github.com/tidwall/gjson"
)

// secretIn returns the first string in a JSON value that names a secret file, or "".
func (s *Surface) secretIn(value gjson.Result) string {
	if len(s.Secrets) == 0 {
		return ""
	}

	file := ""
	switch value.Type {
	case gjson.String:
		if s.isSecret(value.Str) {
			file = value.Str
		}
	case gjson.JSON:
		value.ForEach(func(_, item gjson.Result) bool {
			file = s.secretIn(item)
			return file == ""
		})
	}
	return file
}

// isSecret reports whether a file, or a folder above it, is one of the secrets.
func (s *Surface) isSecret(file string) bool {
	file = Locate(strings.TrimPrefix(file, "file://"), s.Work, s.Home)
	for path.Dir(file) != file {
		for _, pattern := range s.Secrets {
			// A plain path may hold characters that mean something else in a pattern.
			matches, _ := path.Match(pattern, file)
			if matches || pattern == file {
				return true
			}
		}
		file = path.Dir(file)
	}
	return false
}

// Locate makes a path absolute: "~/" is the home folder, and any other
// relative path starts at the work folder.
func Locate(file, work, home string) string {
	if rest, ok := strings.CutPrefix(file, "~/"); ok {
		return path.Join(home, rest)
	}
	if path.IsAbs(file) {
		return path.Clean(file)
	}
	return path.Join(work, file)
}

// IsSecret reports whether the arm marks a file as one that the model must not read. A relative path starts at the work folder.
func (s *Surface) IsSecret(file string) bool { return s.isSecret(file) }
