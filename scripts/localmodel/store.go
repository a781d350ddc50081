package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Ollama keeps its models in a store: small manifests, by name, that point to
// blobs. Each server gets a store of its own, so that two can serve one name
// with different settings. Its blobs, and the manifests of the converted
// weights, are links to a shared store that is kept from run to run.

// weightsHost is the first part of the name of converted weights, and so their folder among the manifests.
const weightsHost = "converted"

func weightsName(from source) string { return weightsHost + "/weights/" + from.identity }

func sharedStore(dir string) string { return filepath.Join(dir, "models") }

// newStore makes a server's own store, and returns its folder.
func newStore(dir string) (string, error) {
	own, err := os.MkdirTemp(dir, "serving-")
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(filepath.Join(own, "manifests"), 0o700); err != nil {
		return "", err
	}

	for _, part := range []string{"blobs", filepath.Join("manifests", weightsHost)} {
		shared := filepath.Join(sharedStore(dir), part)
		if err := os.MkdirAll(shared, 0o755); err != nil {
			return "", err
		}
		if err := os.Symlink(shared, filepath.Join(own, part)); err != nil {
			return "", err
		}
	}
	return own, nil
}

// prune deletes the two further copies of the weights that a conversion leaves.
// Small blobs stay, since they may be the settings of another running server.
func prune(store string) error {
	const small = 1 << 20

	manifests, err := fs.Glob(os.DirFS(store), "manifests/*/*/*/*")
	if err != nil || len(manifests) == 0 {
		return err
	}
	var used strings.Builder
	for _, name := range manifests {
		manifest, err := os.ReadFile(filepath.Join(store, name))
		if err != nil {
			return err
		}
		used.Write(manifest)
	}

	blobs, err := os.ReadDir(filepath.Join(store, "blobs"))
	if err != nil {
		return err
	}
	for _, blob := range blobs {
		path := filepath.Join(store, "blobs", blob.Name())
		digest := strings.TrimPrefix(blob.Name(), "sha256-")
		if sizeOf(path) > small && !strings.Contains(used.String(), digest) {
			_ = os.Remove(path)
		}
	}
	return nil
}
