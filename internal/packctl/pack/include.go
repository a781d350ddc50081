package pack

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"mime"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"toolfit/internal/packctl/value"
	"toolfit/internal/support/textfile"
	"toolfit/internal/support/usererror"
)

// FileKey is the only key of an object that stands for a file's content: {"$file": "assets/total.js"}.
// With one more dollar sign before it, it is a plain key that has one less.
const FileKey = "$file"

// MaxUpload is the largest file that is uploaded.
const MaxUpload = 256 << 20

// A Content is a file that is uploaded with an object.
type Content struct {
	Path   string
	Digest string
}

// MediaType returns the type that the file's name suggests.
func (c *Content) MediaType() string {
	mediaType, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(c.Path)), ";")
	return cmp.Or(mediaType, "application/octet-stream")
}

// Read returns the file's bytes, which must still be those that were planned.
func (c *Content) Read() ([]byte, error) {
	data, err := os.ReadFile(c.Path)
	if err == nil && fmt.Sprintf("%x", sha256.Sum256(data)) != c.Digest {
		err = fmt.Errorf("%s has changed since the plan was made", c.Path)
	}
	return data, err
}

// fileKeyOf returns the only key of an object, if that is FileKey with any number of further dollar signs.
func fileKeyOf(object value.Object) (key string, ok bool) {
	if len(object) != 1 {
		return "", false
	}
	key = value.SortedKeys(object)[0]
	return key, strings.HasPrefix(key, "$") && "$"+strings.TrimLeft(key, "$") == FileKey
}

// EscapeFileKeys returns a value that loads as the given one.
func EscapeFileKeys(v any) any {
	escaped, _ := mapFileKeys(v, func(key string, inner any) (any, error) {
		return value.Object{"$" + key: EscapeFileKeys(inner)}, nil
	})
	return escaped
}

// mapFileKeys returns a copy of a value in which change has replaced each object whose only key is a file key.
func mapFileKeys(v any, change func(key string, inner any) (any, error)) (_ any, err error) {
	switch v := v.(type) {
	case []any:
		list := make([]any, len(v))
		for i, item := range v {
			if list[i], err = mapFileKeys(item, change); err != nil {
				return nil, err
			}
		}
		return list, nil

	case value.Object:
		if key, ok := fileKeyOf(v); ok {
			return change(key, v[key])
		}
		object := make(value.Object, len(v))
		for key, item := range v {
			if object[key], err = mapFileKeys(item, change); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return v, nil
}

// include puts the texts of the files that an object names in their places. In format 1, the key is plain.
func (l *loader) include(o *Object) error {
	if l.Format == 1 {
		return nil
	}
	if err := l.noteUpload(o); err != nil {
		return err
	}

	var replace func(key string, inner any) (any, error)
	replace = func(key string, inner any) (any, error) {
		if key != FileKey {
			plain, err := mapFileKeys(inner, replace)
			return value.Object{key[1:]: plain}, err
		}
		return l.readText(o, inner)
	}

	body, err := mapFileKeys(o.Body, replace)
	if err != nil {
		return err
	}
	object, isObject := body.(value.Object)
	if !isObject {
		return o.Errorf("%s can stand only for the value of a field, and not for a whole object", FileKey)
	}
	o.Body = object
	return nil
}

func (l *loader) readText(o *Object, name any) (string, error) {
	file, err := l.locate(o, name)
	if err != nil {
		return "", err
	}

	text, err := textfile.Read(file, MaxFile)
	if err == nil && strings.Contains(text, "\ufffd") {
		err = usererror.At(file, 0, "this is not text in UTF-8; save it as that")
	}
	return text, err
}

// locate returns the path of a file that an object names. It must lie in the
// pack, links followed, so that a pack from someone else cannot send off any other.
func (l *loader) locate(o *Object, given any) (string, error) {
	name := path.Clean(strings.ReplaceAll(value.Text(given), `\`, "/"))
	root, err := os.OpenRoot(l.dir)
	if err != nil {
		return "", err
	}
	defer root.Close()

	hidden := strings.Contains("/"+name, "/.")
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() || hidden {
		return "", o.Errorf("the pack has no file %q; %s takes a path from the pack's folder, such as %s/total.js", name, FileKey, Assets)
	}

	if !l.included[name] && !slices.Contains(l.Files, name) {
		l.Files = append(l.Files, name)
	}
	l.included[name] = true
	return filepath.Join(l.dir, name), nil
}

// noteUpload puts the digest of an object's content in place of its file's name.
func (l *loader) noteUpload(o *Object) error {
	upload := o.Kind.Upload
	if upload == nil {
		return nil
	}

	field := value.Path{upload.Field}
	name := value.Path{upload.Field, FileKey}.Get(o.Body)
	if name == nil {
		return o.Errorf(`an object of %s needs its content, as "%s": {"%s": "%s/logo.png"}`, o.Kind.Name, field, FileKey, Assets)
	}
	file, err := l.locate(o, name)
	if err != nil {
		return err
	}

	digest, err := digestOf(file)
	if err != nil {
		return err
	}
	o.Upload = &Content{Path: file, Digest: digest}
	o.Body = field.Set(o.Body, digest)
	return nil
}

func digestOf(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", usererror.Unreadable(name, err)
	}
	defer file.Close()

	hash := sha256.New()
	size, err := io.Copy(hash, io.LimitReader(file, MaxUpload+1))
	if err != nil {
		return "", usererror.Unreadable(name, err)
	}
	if size > MaxUpload {
		return "", usererror.At(name, 0, "larger than the limit of %d MB", MaxUpload>>20)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)), nil
}
