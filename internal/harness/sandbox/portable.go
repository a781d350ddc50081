package sandbox

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// Portable returns a folder as it must be copied into a workspace. A link that would lead
// nowhere there shows as what it leads to here. Links within the folder, or to the system's files, stay links.
func Portable(dir string) fs.FS { return portable{ReadLinkFS: os.DirFS(dir).(fs.ReadLinkFS), dir: dir} }

type portable struct {
	fs.ReadLinkFS
	dir string
}

func (p portable) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(p.ReadLinkFS, name)
	for i, entry := range entries {
		file := path.Join(name, entry.Name())
		if entry.Type()&fs.ModeSymlink == 0 || !p.mustFollow(file) {
			continue
		}
		if info, err := fs.Stat(p.ReadLinkFS, file); err == nil {
			entries[i] = fs.FileInfoToDirEntry(info)
		}
	}
	return entries, err
}

func (p portable) mustFollow(link string) bool {
	target, _ := p.ReadLink(link)
	if isSystem(target) || !filepath.IsAbs(target) && filepath.IsLocal(filepath.Join(path.Dir(link), target)) {
		return false
	}

	// A link to a folder that has been entered on the way here would never end.
	real, _ := filepath.EvalSymlinks(filepath.Join(p.dir, link))
	for above := link; above != "."; {
		above = path.Dir(above)
		if entered, _ := filepath.EvalSymlinks(filepath.Join(p.dir, above)); Within(entered, real) {
			return false
		}
	}
	return true
}
