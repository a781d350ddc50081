package relay

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"toolfit/internal/support/jsonspan"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/usererror"
)

// Results is the folder of saved results, under the relay's own.
const Results = ".relay"

// The oldest results are removed once there are more than these.
const (
	KeptFiles = 500
	KeptBytes = 1 << 30
)

// A disk is the one folder that the relay may touch. No link leads out of it.
type disk struct {
	root   *os.Root
	dir    string
	max    int
	saving sync.Mutex
}

func openDisk(dir string, max int) (*disk, error) {
	dir, _ = filepath.Abs(dir)
	_ = os.MkdirAll(dir, 0o700)
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, usererror.Unreadable(dir, err)
	}
	return &disk{root: root, dir: dir, max: max}, nil
}

// local returns a path from the folder. Hidden files, such as .env and .git, are none of the model's business.
func (d *disk) local(name string) (string, error) {
	local := filepath.Clean(name)
	if filepath.IsAbs(local) {
		local, _ = filepath.Rel(d.dir, local)
	}

	if !filepath.IsLocal(local) {
		return "", fmt.Errorf("%s is outside %s, the only folder that the relay reads", name, d.dir)
	}

	local = filepath.ToSlash(local)
	if strings.Contains("/"+strings.TrimPrefix(local, Results+"/"), "/.") {
		return "", fmt.Errorf("%s is a hidden file, or in a hidden folder, and the relay reads none", name)
	}
	return local, nil
}

// resolve is local for a path that may go through links, and holds their target to the same rules.
func (d *disk) resolve(name string) (string, error) {
	local, err := d.local(name)
	if err != nil {
		return "", err
	}
	target, err := filepath.EvalSymlinks(filepath.Join(d.dir, local))
	if err != nil { // opening it will say what is wrong
		return local, nil
	}

	top, _ := filepath.EvalSymlinks(d.dir)
	inside, _ := filepath.Rel(top, target)
	local, err = d.local(inside)
	if err != nil {
		return "", fmt.Errorf("%s is a link to a file that is hidden or outside %s", name, d.dir)
	}
	return local, nil
}

func (d *disk) read(name string) (string, error) {
	local, err := d.resolve(name)
	if err != nil {
		return "", err
	}

	info, err := d.root.Stat(local)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("there is no %s in %s", local, d.dir)
	case err != nil:
		return "", usererror.Unreadable(name, err)
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a plain file", name)
	case info.Size() > int64(d.max):
		return "", fmt.Errorf("%s is larger than the relay's limit of %d MB", name, d.max>>20)
	}

	file, err := d.root.Open(local)
	if err != nil {
		return "", usererror.Unreadable(name, err)
	}
	defer file.Close()

	var text strings.Builder
	text.Grow(int(info.Size()))
	_, err = io.Copy(&text, io.LimitReader(file, int64(d.max)))
	return text.String(), err
}

var (
	savedName = lazyregexp.New(`^(\d+)-[\w-]*\.(json|jsonl|txt)$`)
	notPlain  = lazyregexp.New(`[^\w-]+`)
)

func (d *disk) makeResults() {
	if err := d.root.Mkdir(Results, 0o700); err == nil {
		_ = d.root.WriteFile(Results+"/.gitignore", []byte("*\n"), 0o600)
	}
}

// nameless makes a file that goes when it is closed. It is beside the results, since the temporary folder may be in memory.
func (d *disk) nameless() (*os.File, error) {
	if d == nil {
		return nil, fs.ErrNotExist
	}

	d.makeResults()
	name := Results + "/.spool-" + rand.Text()
	defer d.root.Remove(name) //nolint:errcheck // it may not have been made
	return d.root.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
}

// create makes a private file for a result, numbered after the last, and frees space for it.
func (d *disk) create(tool, extension string, size int) (*os.File, string, error) {
	d.saving.Lock()
	defer d.saving.Unlock()

	d.makeResults()
	saved, err := d.savedResults()
	if err != nil {
		return nil, "", err
	}
	d.removeOldest(saved, size)

	number := 1
	if len(saved) > 0 {
		number = max(number, resultNumber(saved[0])+1)
	}
	for ; ; number++ { // another relay may share the folder
		name := fmt.Sprintf("%s/%d-%.40s%s", Results, number, notPlain.ReplaceAllString(tool, "_"), extension)
		file, err := d.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return file, name, err
		}
	}
}

// savedResults lists them, the newest first.
func (d *disk) savedResults() ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(d.root.FS(), Results)
	if err != nil {
		return nil, err
	}

	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return resultNumber(entry) == 0 })
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return cmp.Compare(resultNumber(b), resultNumber(a)) })
	return entries, nil
}

// resultNumber is 0 for a file that the relay did not save.
func resultNumber(entry fs.DirEntry) int {
	match := savedName.FindStringSubmatch(entry.Name())
	if match == nil {
		return 0
	}
	number, _ := strconv.Atoi(match[1])
	return number
}

// removeOldest keeps the results within the limits, with one more of this size among them.
func (d *disk) removeOldest(saved []fs.DirEntry, size int) {
	files := 1
	for _, entry := range saved {
		files++
		if info, err := entry.Info(); err == nil {
			size += int(info.Size())
		}
		if files > KeptFiles || size > KeptBytes {
			_ = d.root.Remove(path.Join(Results, entry.Name()))
		}
	}
}

func (d *disk) save(tool, extension string, text jsonspan.Value) (string, error) {
	file, name, err := d.create(tool, extension, text.Size())
	if err != nil {
		return "", err
	}

	_, writeErr := io.Copy(file, text.Reader())
	closeErr := file.Close()
	if err := cmp.Or(writeErr, closeErr); err != nil {
		_ = d.root.Remove(name)
		return "", err
	}
	return name, nil
}
