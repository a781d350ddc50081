// Package fingerprint makes the short digests by which runs and plans notice a
// change. They are stored, so the way in which they are made must never change.
package fingerprint

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"io/fs"
	"os"
)

// size is the bytes of a digest that are kept.
const size = 8

// Of returns a digest of anything that JSON can hold.
func Of(v any) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(v)
	return hex.EncodeToString(sum.Sum(nil)[:size])
}

// Files returns a digest of the names and contents of all files.
func Files(files fs.FS) (string, error) {
	sums := map[string][]byte{}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		sums[name], err = digest(files.Open(name))
		return err
	})
	return Of(sums), err
}

// Path returns a digest of a file or a folder.
func Path(path string) (string, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return Files(os.DirFS(path))
	}
	sum, err := digest(os.Open(path))
	return Of(sum), err
}

// digest takes what opening a file returned.
func digest(file io.ReadCloser, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer file.Close()

	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return sum.Sum(nil), err
}
