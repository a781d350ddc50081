package store

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/harness/record"
	"toolfit/internal/harness/sandbox"
	"toolfit/internal/support/cachedir"
	"toolfit/internal/support/phrase"
	"toolfit/internal/support/redact"
	"toolfit/internal/support/usererror"
)

// The limits of an experiment's folder, which every worker downloads.
const (
	maxMegabytes = 500
	maxFiles     = 200_000
)

// The only modes that an archive has, so that its digest is the same from any machine.
const (
	plainFile = fs.FileMode(0o644)
	program   = fs.FileMode(0o755)
	folder    = fs.ModeDir | 0o755
	link      = fs.ModeSymlink | 0o777
)

// An Archive is an experiment's folder, ready to be uploaded.
type Archive struct {
	Digest string
	// LeftOut names the files that were taken to hold credentials.
	LeftOut []string

	data []byte
}

// Pack reads an experiment's folder, without its runs, its own .git and .env, and some other files and folders.
// It refuses a file that holds a credential from this machine's environment.
func Pack(dir string, others ...string) (*Archive, error) {
	var data bytes.Buffer
	p := &packer{dir: dir, files: sandbox.Portable(dir), writer: zip.NewWriter(&data), credentials: credentialsHere()}
	for _, other := range others {
		if info, err := os.Stat(other); err == nil {
			p.others = append(p.others, info)
		}
	}

	if err := fs.WalkDir(p.files, ".", p.visit); err != nil {
		return nil, err
	}
	if err := p.writer.Close(); err != nil {
		return nil, err
	}
	return &Archive{Digest: digestOf(data.Bytes()), LeftOut: p.leftOut, data: data.Bytes()}, nil
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// credentialsHere returns those in our environment, with the name of each one's variable.
func credentialsHere() map[string]string {
	credentials := map[string]string{}
	for _, pair := range os.Environ() {
		name, value, _ := strings.Cut(pair, "=")
		for _, secret := range redact.InSetting(name, strings.TrimSpace(value)) {
			if len(secret) >= redact.MinLength {
				credentials[secret] = name
			}
		}
	}
	return credentials
}

type packer struct {
	dir         string
	files       fs.FS
	others      []fs.FileInfo
	credentials map[string]string
	writer      *zip.Writer

	count   int
	size    int64
	leftOut []string
}

func (p *packer) visit(name string, entry fs.DirEntry, err error) error {
	where := filepath.Join(p.dir, name)
	if err != nil {
		return usererror.Unreadable(where, err)
	}
	info, err := entry.Info()
	if err != nil {
		return usererror.Unreadable(where, err)
	}

	switch {
	case name == ".":
		return nil
	case info.IsDir() && p.isNotOurs(name):
		return fs.SkipDir
	case !info.IsDir() && (p.isNamed(name) || isEnvFile(name)):
		p.leftOut = append(p.leftOut, name)
		return nil
	}

	p.count++
	p.size += info.Size()
	if p.count > maxFiles || p.size > maxMegabytes<<20 {
		return usererror.At(p.dir, 0, "this folder has more than %d MB or %s files, and every worker would download it; "+
			"install what is large on the workers, and name it in mounts", maxMegabytes, phrase.Number(maxFiles))
	}
	return p.add(name, info.Mode())
}

// isNotOurs reports whether a folder changes while the experiment stays the same.
func (p *packer) isNotOurs(name string) bool {
	has := func(file string) bool {
		_, err := fs.Stat(p.files, path.Join(name, file))
		return err == nil
	}
	isRun := has(record.ManifestFile) && has(record.LockFile)
	return isRun || p.isNamed(name) || name == ".git" || name == "runs" || path.Base(name) == "__pycache__"
}

// isNamed reports whether a file or a folder is one of the others, or a link to one.
func (p *packer) isNamed(name string) bool {
	info, err := fs.Stat(p.files, name)
	return err == nil && slices.ContainsFunc(p.others, func(other fs.FileInfo) bool { return os.SameFile(info, other) })
}

// isEnvFile is false for one in a further folder, which may be a task's fixture.
func isEnvFile(name string) bool {
	return name == ".env" || strings.HasPrefix(name, ".env.") && path.Dir(name) == "."
}

func (p *packer) add(name string, mode fs.FileMode) error {
	where := filepath.Join(p.dir, name)
	switch {
	case mode.IsDir():
		return addFile(p.writer, name+"/", folder, nil)
	case mode&fs.ModeSymlink != 0:
		target, err := fs.ReadLink(p.files, name)
		if err != nil {
			return usererror.Unreadable(where, err)
		}
		return addFile(p.writer, name, link, []byte(target))
	case !mode.IsRegular(): // such as a socket
		return nil
	}

	data, err := fs.ReadFile(p.files, name)
	if err != nil {
		return usererror.Unreadable(where, err)
	}
	for secret, variable := range p.credentials {
		if before, _, found := bytes.Cut(data, []byte(secret)); found {
			return usererror.At(where, 1+bytes.Count(before, []byte("\n")),
				"this holds the value of %s, and would be uploaded; take it out, and set the variable on the workers", variable)
		}
	}

	if mode&0o111 != 0 {
		return addFile(p.writer, name, program, data)
	}
	return addFile(p.writer, name, plainFile, data)
}

func addFile(archive *zip.Writer, name string, mode fs.FileMode, data []byte) error {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate}
	header.SetMode(mode)
	file, err := archive.CreateHeader(header)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return err
}

func experimentName(digest string) string { return "experiments/" + digest + ".zip" }

// PutExperiment uploads one, unless the store has it.
func (s *Store) PutExperiment(ctx context.Context, a *Archive) error {
	exists, err := s.bucket.Exists(ctx, experimentName(a.Digest))
	if err != nil || exists {
		return err
	}
	return s.put(ctx, experimentName(a.Digest), a.data, replace)
}

// Experiment returns the folder of a request's in this machine's cache, to which it is downloaded on first use.
func (s *Store) Experiment(ctx context.Context, r *Request) (string, error) {
	name := experimentName(r.Digest)
	copied := path.Join(r.Digest, r.Experiment)
	if !filepath.IsLocal(copied) || path.Dir(copied) != r.Digest {
		return "", damaged("the request for "+name, nil)
	}

	return cachedir.Folder(filepath.Join("uploaded", copied), func(dir string) error {
		data, err := s.get(ctx, name)
		if err != nil {
			return err
		}
		if digestOf(data) != r.Digest {
			return damaged(name, nil)
		}
		return unpack(data, dir)
	})
}

// unpack writes nothing outside the folder, even through a link.
func unpack(data []byte, dir string) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()

	for _, file := range archive.File {
		if err := unpackFile(root, file); err != nil {
			return fmt.Errorf("unpack %s: %w", file.Name, err)
		}
	}
	return nil
}

func unpackFile(root *os.Root, file *zip.File) error {
	if file.Mode().IsDir() {
		return root.MkdirAll(path.Clean(file.Name), folder.Perm())
	}

	reader, err := file.Open()
	if err != nil {
		return err
	}
	defer reader.Close()
	data, err := io.ReadAll(reader)
	if err != nil {
		return err
	}

	if file.Mode()&fs.ModeSymlink != 0 {
		return root.Symlink(string(data), file.Name)
	}
	return root.WriteFile(file.Name, data, file.Mode().Perm())
}
