package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"strings"
	"time"
)

// pythonSpelling turns a version that npm takes into the same one as Python writes it.
var pythonSpelling = strings.NewReplacer("-alpha.", "a", "-beta.", "b", "-rc.", "rc")

// The classifier makes PyPI refuse the wheel.
const metadata = `Metadata-Version: 2.1
Name: %s
Version: %s
Summary: %s
Classifier: Private :: Do Not Upload
`

// wheel has the binaries as its scripts, so no Python stands between a client and them.
func (r *release) wheel() (file, error) {
	version := pythonSpelling.Replace(r.version)
	stem := name + "-" + version
	info := stem + ".dist-info/"

	about := "Wheel-Version: 1.0\nGenerator: " + name + "\nRoot-Is-Purelib: false\n"
	for _, tag := range r.system.wheelTags {
		about += "Tag: py3-none-" + tag + "\n"
	}

	var files []file
	for _, program := range r.programs {
		files = append(files, file{stem + ".data/scripts/" + program.path, runnable, program.data})
	}
	files = append(files,
		file{info + "METADATA", plain, fmt.Appendf(nil, metadata, name, version, description)},
		file{info + "WHEEL", plain, []byte(about)},
		file{info + noticesFile, plain, r.notices},
	)

	var record []byte
	for _, f := range files {
		sum := sha256.Sum256(f.data)
		record = fmt.Appendf(record, "%s,sha256=%s,%d\n", f.path, base64.RawURLEncoding.EncodeToString(sum[:]), len(f.data))
	}
	files = append(files, file{info + "RECORD", plain, fmt.Appendf(record, "%sRECORD,,\n", info)})

	data, err := zipOf(files)
	return file{stem + "-py3-none-" + strings.Join(r.system.wheelTags, ".") + ".whl", plain, data}, err
}

func zipOf(files []file) ([]byte, error) {
	earliest := time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC) // that a zip file can hold

	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.path, Method: zip.Deflate, Modified: earliest}
		header.SetMode(f.mode)
		writer, err := archive.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := writer.Write(f.data); err != nil {
			return nil, err
		}
	}

	err := archive.Close()
	return data.Bytes(), err
}
