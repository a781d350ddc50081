package main

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A hub downloads models from the Hugging Face Hub. The Hub's own client is
// not used, since it starts an interrupted download again from nothing.
type hub struct {
	url      string
	token    string // for a model that asks its users to sign in
	progress *os.File
}

// A hubFile is an entry of a repository's listing.
type hubFile struct {
	Path string `json:"path"`
	Size int64  `json:"size"`
	ID   string `json:"oid"` // changes with the content
	LFS  struct {
		SHA256 string `json:"oid"` // only large files have one
	} `json:"lfs"`
}

// download brings what Ollama needs of a model into a folder. It keeps what an earlier call got.
func (h hub) download(ctx context.Context, repository, folder string) error {
	files, err := h.list(ctx, repository)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}

	var total, done int64
	for _, file := range files {
		total += file.Size
		done += sizeOf(filepath.Join(folder, file.Path)) + sizeOf(file.partial(folder))
	}
	fmt.Fprintf(h.progress, "Downloading %s into %s: %s", repository, folder, amount(total))
	if done > 0 {
		fmt.Fprintf(h.progress, ", of which %s is there already", amount(done))
	}
	fmt.Fprintln(h.progress, ".")

	bar := h.newBar(total - done)
	defer fmt.Fprintln(h.progress)
	for _, file := range files {
		if err := h.fetch(ctx, repository, file, folder, bar); err != nil {
			return fmt.Errorf("download %s: %w; the same command goes on from here", file.Path, err)
		}
	}
	return nil
}

// list returns the weights and settings at the top of a repository.
func (h hub) list(ctx context.Context, repository string) ([]hubFile, error) {
	response, err := h.get(ctx, "/api/models/"+repository+"/tree/main", 0)
	if err != nil {
		return nil, fmt.Errorf("look up %s: %w; check the name, and set HF_TOKEN if the model asks you to sign in", repository, err)
	}
	defer response.Body.Close()

	var files []hubFile
	if err := json.NewDecoder(response.Body).Decode(&files); err != nil {
		return nil, fmt.Errorf("read the list of %s: %w", repository, err)
	}
	files = slices.DeleteFunc(files, func(f hubFile) bool { return !f.needed() })
	if !slices.ContainsFunc(files, func(f hubFile) bool { return isWeights(f.Path) }) {
		return nil, fmt.Errorf("%s has no .safetensors file; name a model that has", repository)
	}
	return files, nil
}

func (f hubFile) needed() bool {
	atTop := filepath.Base(f.Path) == f.Path
	return atTop && slices.Contains([]string{".safetensors", ".json", ".model"}, filepath.Ext(f.Path))
}

// partial is where a file grows. The name keeps the start of one version apart from the end of another.
func (f hubFile) partial(folder string) string {
	return filepath.Join(folder, f.Path+"."+filepath.Base(f.ID)+".partial")
}

func (h hub) fetch(ctx context.Context, repository string, file hubFile, folder string, bar *progressbar.ProgressBar) error {
	whole := filepath.Join(folder, file.Path)
	if _, err := os.Stat(whole); err == nil {
		return nil
	}

	partial := file.partial(folder)
	out, err := os.OpenFile(partial, os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer out.Close()

	if have := sizeOf(partial); have < file.Size {
		response, err := h.get(ctx, "/"+repository+"/resolve/main/"+file.Path, have)
		if err != nil {
			return err
		}
		defer response.Body.Close()

		if have > 0 && response.StatusCode != http.StatusPartialContent { // the server sends all of it again
			bar.AddMax64(have)
			if err := out.Truncate(0); err != nil {
				return err
			}
		}
		if _, err := io.Copy(out, io.TeeReader(response.Body, bar)); err != nil {
			return err
		}
	}

	if err := file.verify(out); err != nil {
		_ = os.Remove(partial)
		return err
	}
	return os.Rename(partial, whole)
}

func (f hubFile) verify(content io.ReadSeeker) error {
	if _, err := content.Seek(0, io.SeekStart); err != nil {
		return err
	}
	sum := sha256.New()
	size, err := io.Copy(sum, content)
	if err != nil {
		return err
	}

	if size != f.Size {
		return fmt.Errorf("it came with %d bytes, and should have %d", size, f.Size)
	}
	if f.LFS.SHA256 != "" && hex.EncodeToString(sum.Sum(nil)) != f.LFS.SHA256 {
		return fmt.Errorf("it came damaged, since its SHA-256 is not %s", f.LFS.SHA256)
	}
	return nil
}

// get asks for the bytes of a path from an offset on.
func (h hub) get(ctx context.Context, path string, offset int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, h.url+path, nil)
	if err != nil {
		return nil, err
	}
	if h.token != "" {
		request.Header.Set("Authorization", "Bearer "+h.token)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}

	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusPartialContent {
		response.Body.Close()
		return nil, fmt.Errorf("the Hub answered %s", response.Status)
	}
	return response, nil
}

// newBar redraws often on a terminal, and seldom where each drawing stays in a log.
func (h hub) newBar(bytes int64) *progressbar.ProgressBar {
	redraw := 15 * time.Second
	if term.IsTerminal(int(h.progress.Fd())) {
		redraw = 200 * time.Millisecond
	}
	return progressbar.NewOptions64(max(bytes, 1),
		progressbar.OptionSetWriter(h.progress),
		progressbar.OptionShowBytes(true),
		progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(20),
		progressbar.OptionThrottle(redraw),
	)
}

// sizeOf returns 0 for a file that is not there.
func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

func amount(bytes int64) string {
	if bytes >= 1e9 {
		return fmt.Sprintf("%.1f GB", float64(bytes)/1e9)
	}
	return fmt.Sprintf("%.0f MB", float64(bytes)/1e6)
}
