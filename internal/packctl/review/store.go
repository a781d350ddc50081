package review

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2/maybe"

	"toolfit/internal/packctl/value"
	"toolfit/internal/support/fingerprint"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/usererror"
)

// A store keeps the latest reports, and beyond those all that a plan for many targets may still be waiting on.
const (
	Kept    = 100
	KeptFor = 14 * 24 * time.Hour
)

// A Store is a private folder of reports, journals and what a rollback needs. No plan to deploy depends on it.
type Store string

// DefaultStore returns PACKCTL_STATE, or a folder in the user's cache.
func DefaultStore() Store {
	cache, _ := os.UserCacheDir()
	return Store(cmp.Or(os.Getenv("PACKCTL_STATE"), filepath.Join(cache, "packctl")))
}

// Hash is the form of a plan's hash.
var Hash = lazyregexp.New(`^[0-9a-f]{16}$`)

func (s Store) reports() string { return filepath.Join(string(s), "reports") }

func (s Store) path(hash string) string { return filepath.Join(s.reports(), hash+".json") }

// Locks returns the folder in which runs show that they are alive.
func (s Store) Locks() string { return filepath.Join(string(s), "leases") }

// Journal returns the file for a pack's writes to the target with an identity.
func (s Store) Journal(pack string, identity any) string {
	const digits = 8 // of the target's fingerprint: enough to tell one user's targets apart

	return filepath.Join(string(s), "journals", pack+"-"+fingerprint.Of(identity)[:digits]+".jsonl")
}

// Undo returns the folder for what a rollback of a pack needs, on the tenancy with an identity.
func (s Store) Undo(pack string, identity any) string {
	return filepath.Join(string(s), "rollback", pack+"-"+fingerprint.Of(identity))
}

// Platforms returns the folder that remembers, for the target with an identity, which platform it is.
func (s Store) Platforms(identity any) string {
	return filepath.Join(string(s), "platforms", fingerprint.Of(identity))
}

// Save writes a report, sets its Path, and removes those that need not be kept.
func (s Store) Save(r *Report) error {
	if err := s.write(r); err != nil {
		return fmt.Errorf("the report cannot be saved; PACKCTL_STATE names another folder for it: %w", err)
	}

	prune(s.reports())
	return nil
}

func prune(dir string) {
	paths := newestFirst(dir)
	for _, path := range paths[min(len(paths), Kept):] {
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > KeptFor {
			_ = os.Remove(path) // the next save tries again
		}
	}
}

func (s Store) write(r *Report) (err error) {
	r.Path, err = filepath.Abs(s.path(r.Plan))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(r.Path), 0o700); err != nil {
		return err
	}
	return maybe.WriteFile(r.Path, value.Indent(r, " "), 0o600)
}

// newestFirst returns the paths of the JSON files in some folders. Of two as new, the earlier folder's comes first.
func newestFirst(dirs ...string) (paths []string) {
	modified := map[string]time.Time{}
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			info, err := entry.Info()
			if err != nil || filepath.Ext(entry.Name()) != ".json" {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			modified[path] = info.ModTime()
			paths = append(paths, path)
		}
	}

	slices.SortStableFunc(paths, func(a, b string) int { return modified[b].Compare(modified[a]) })
	return paths
}

// Load returns a plan's report, or the latest if the hash is "".
// It can be shown and compared; a summary needs a report from New.
func (s Store) Load(hash string) (*Report, error) {
	path, err := s.find(hash)
	if err != nil {
		return nil, err
	}

	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, usererror.Errorf("there is no such report here; run discover")
	}
	if err != nil {
		return nil, err
	}

	r := &Report{Path: path}
	if err := json.Unmarshal(data, r); err != nil || r.Format != Format {
		return nil, usererror.At(path, 0, "not a report that this packctl reads; run discover again")
	}
	return r, nil
}

// find returns the path at which Load looks. There may be no file.
func (s Store) find(hash string) (string, error) {
	if hash == "" {
		if paths := newestFirst(s.reports()); len(paths) > 0 {
			return paths[0], nil
		}
	} else if !Hash.MatchString(hash) {
		return "", usererror.Errorf("%.40q is not a plan's hash, which is the 16 characters that discover prints", hash)
	}
	return s.path(hash), nil
}
