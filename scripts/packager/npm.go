package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "embed"
	"errors"
	"fmt"

	"toolfit/internal/support/plainjson"
)

//go:embed launcher.js
var launcher []byte

// A packageJSON describes an npm package.
type packageJSON struct {
	Name        string `json:"name"`
	Version     string `json:"version"`
	Description string `json:"description"`
	// Private makes npm refuse to publish it.
	Private bool `json:"private"`

	Bin     map[string]string `json:"bin,omitempty"`
	Engines map[string]string `json:"engines,omitempty"`
	OS      []string          `json:"os,omitempty"`
	CPU     []string          `json:"cpu,omitempty"`
}

// npmLauncher is the same for every system. It does not depend on the packages
// of binaries, since npm would look for those names in a registry, where anyone may take them.
func (r *release) npmLauncher() (file, error) {
	about := packageJSON{Name: name, Description: description, Bin: map[string]string{}, Engines: map[string]string{"node": ">=18"}}
	files := []file{{"bin/launcher.js", plain, launcher}}
	for _, program := range packaged {
		path := "bin/" + program + ".js"
		about.Bin[program] = path
		files = append(files, file{path, runnable, fmt.Appendf(nil, "#!/usr/bin/env node\nrequire(\"./launcher.js\")(%q);\n", program)})
	}
	return r.npmPackage(about, files)
}

func (r *release) npmBinaries() (file, error) {
	about := packageJSON{
		Name:        fmt.Sprintf("%s-%s-%s", name, r.system.npmOS, r.system.npmCPU),
		Description: "The binaries that the package " + name + " starts",
		OS:          []string{r.system.npmOS},
		CPU:         []string{r.system.npmCPU},
	}
	files := []file{{noticesFile, plain, r.notices}}
	for _, program := range r.programs {
		files = append(files, file{"bin/" + program.path, runnable, program.data})
	}
	return r.npmPackage(about, files)
}

func (r *release) npmPackage(about packageJSON, files []file) (file, error) {
	about.Version = r.version
	about.Private = true
	files = append([]file{{"package.json", plain, plainjson.Indented(about)}}, files...)

	var data bytes.Buffer
	compressor := gzip.NewWriter(&data)
	archive := tar.NewWriter(compressor)
	for _, f := range files {
		if err := archive.WriteHeader(&tar.Header{Name: "package/" + f.path, Mode: int64(f.mode), Size: int64(len(f.data))}); err != nil {
			return file{}, err
		}
		if _, err := archive.Write(f.data); err != nil {
			return file{}, err
		}
	}

	err := errors.Join(archive.Close(), compressor.Close())
	return file{about.Name + "-" + r.version + ".tgz", plain, data.Bytes()}, err
}
