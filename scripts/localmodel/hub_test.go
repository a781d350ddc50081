package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "toolfit/internal/support/testkit"
)

var weights = strings.Repeat("0123456789", 300_000)

// fakeHub lists one model, and leaves the download of its weights to serve.
func fakeHub(t *testing.T, serve http.HandlerFunc) hub {
	routes := http.NewServeMux()
	routes.HandleFunc("/api/models/a/b/tree/main", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `[{"path":"model.safetensors","oid":"1","size":%d,"lfs":{"oid":"%x"}},
			{"path":"README.md","oid":"2","size":5}, {"path":"../escape.json","oid":"3","size":5}]`, len(weights), sha256.Sum256([]byte(weights)))
	})
	routes.HandleFunc("/a/b/resolve/main/model.safetensors", serve)
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)

	progress, err := os.Create(filepath.Join(t.TempDir(), "progress"))
	Must(t, err)
	t.Cleanup(func() { progress.Close() })
	return hub{url: server.URL, progress: progress}
}

func TestADownloadGoesOnWhereItBroke(t *testing.T) {
	for name, honoursRange := range map[string]bool{"a server that honours Range": true, "one that sends all again": false} {
		t.Run(name, func(t *testing.T) {
			ranges := make(chan string, 3)
			h := fakeHub(t, func(w http.ResponseWriter, r *http.Request) {
				ranges <- r.Header.Get("Range")
				if r.Header.Get("Range") == "" {
					w.Header().Set("Content-Length", fmt.Sprint(len(weights)))
					fmt.Fprint(w, weights[:1_000_000])
					return
				}
				if !honoursRange {
					r.Header.Del("Range")
				}
				http.ServeContent(w, r, "", time.Time{}, strings.NewReader(weights))
			})
			folder := t.TempDir()

			Fails(t, h.download(t.Context(), "a/b", folder), "the same command goes on from here")
			Must(t, h.download(t.Context(), "a/b", folder))
			Must(t, h.download(t.Context(), "a/b", folder))

			Equal(t, "the requests for the weights", len(ranges), 2)
			Equal(t, "their ranges", <-ranges+"|"+<-ranges, "|bytes=1000000-")
			Equal(t, "the weights are whole", ReadFile(t, folder, "model.safetensors") == weights, true)
			Contains(t, ReadFile(t, h.progress.Name()), ": 3 MB.", ": 3 MB, of which 1 MB is there already.", "100%")
		})
	}
}

func TestADamagedDownloadIsThrownAway(t *testing.T) {
	h := fakeHub(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "x"+weights[1:]) })
	folder := t.TempDir()

	Fails(t, h.download(t.Context(), "a/b", folder), "it came damaged")
	left, err := os.ReadDir(folder)
	Must(t, err)
	Equal(t, "the files left", len(left), 0)
	Fails(t, h.download(t.Context(), "a/unknown", folder), "404", "check the name")
}

func TestSources(t *testing.T) {
	folder := filepath.Join(Folder(t, map[string]string{"My Model/model.safetensors": "1"}), "My Model")
	for text, want := range map[string]string{
		defaultSource:                         "smollm2",
		"HuggingFaceTB/SmolLM2-135M-Instruct": "smollm2-135m-instruct",
		folder:                                "my-model",
	} {
		s, err := parseSource(text)
		Must(t, err)
		Equal(t, "the name of "+text, s.name, want)
	}

	before, _ := parseSource(folder)
	WriteFiles(t, folder, map[string]string{"model.safetensors": "22"})
	after, _ := parseSource(folder)
	Equal(t, "changed weights are converted again", before.identity != after.identity, true)

	_, err := parseSource("smollm2")
	Fails(t, err, "neither a folder nor a name")
	_, err = parseSource(t.TempDir())
	Fails(t, err, "no .safetensors file")
}
