package skill

import (
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/goccy/go-yaml"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/platform"
	"toolfit/internal/support/usererror"
)

// copyPack copies only what was loaded, so that a target file in the pack's folder stays behind.
func copyPack(p *pack.Pack, from, to string) error {
	for _, name := range slices.Concat(p.Files, []string{pack.ManifestFile}) {
		if err := copyFile(filepath.Join(from, name), filepath.Join(to, name), 0o666); err != nil {
			return err
		}
	}

	if platform.IsPath(p.Manifest.Platform) {
		return copyPlatform(p, to)
	}
	return nil
}

// copyPlatform puts a pack's platform files, which may lie outside its folder, into the copy, and points pack.yaml at them.
func copyPlatform(p *pack.Pack, to string) error {
	manifest := p.Manifest
	manifest.Platform = platform.CopyName
	data, err := yaml.Marshal(manifest)
	if err != nil {
		return err
	}

	for name, text := range p.Platform.Copies() {
		if err := os.WriteFile(filepath.Join(to, name), []byte(text), 0o666); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(to, pack.ManifestFile), data, 0o666)
}

func copyFile(from, to string, mode os.FileMode) error {
	source, err := os.Open(from)
	if err != nil {
		return usererror.Unreadable(from, err)
	}
	defer source.Close()

	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}

	if _, err := io.Copy(file, source); err != nil {
		_ = file.Close()
		return err
	}
	return file.Close()
}
