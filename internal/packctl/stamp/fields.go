package stamp

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"toolfit/internal/packctl/value"
)

// An Origin says where a field's value came from. It is stored as this character.
type Origin byte

// The origins.
const (
	Written  Origin = '=' // the pack set it
	Filled   Origin = '+' // the server chose it
	Found    Origin = '?' // it was there, and may be a customer's
	Default  Origin = '-' // it had the platform's default, as does every field that is not listed
	Volatile Origin = '*' // the server changes it by itself, so it is not compared
)

var origins = []Origin{Written, Filled, Found, Default, Volatile}

// A Field is the value that one field had when packctl last wrote its object.
type Field struct {
	Path   value.Path
	Origin Origin
	Digest string // "" if the value is not known
	Kept   string // the digest of an edit on the target that a deploy has left in place
	Former string // the JSON of what the field goes back to, if that is known and not the default
}

// slowMark starts the digest of a secret.
const slowMark = "~"

// DigestOf returns a short digest of a field's value. A secret's is slow to make, as a Tag is.
func DigestOf(path value.Path, v any, secret bool) string {
	const size = 6 // bytes: an edit goes unnoticed once in 2^48

	if secret {
		return slowMark + Tag("", path.String(), []value.Unit{{Path: path, Value: v}})
	}
	hash := sha256.Sum256([]byte(value.Canonical(value.Plain(v))))
	return base64.RawURLEncoding.EncodeToString(hash[:size])
}

// Has reports whether the field had this value.
func (f Field) Has(v any) bool { return f.isDigestOf(f.Digest, v) }

// Keeps reports whether this value is the edit that a deploy has left in place.
func (f Field) Keeps(v any) bool { return f.isDigestOf(f.Kept, v) }

// WasSecret reports whether the field held a secret.
func (f Field) WasSecret() bool { return strings.HasPrefix(f.Digest, slowMark) }

func (f Field) isDigestOf(digest string, v any) bool {
	return digest != "" && digest == DigestOf(f.Path, v, strings.HasPrefix(digest, slowMark))
}

// stepEscaper escapes the dots that url.QueryEscape leaves, since they part a path's steps.
var stepEscaper = strings.NewReplacer(".", "%2E")

// String spells the field as PATH/ORIGIN DIGEST/KEPT/FORMER, without the space and without empty parts at the end.
func (f Field) String() string {
	steps := make([]string, len(f.Path))
	for i, step := range f.Path {
		steps[i] = stepEscaper.Replace(url.QueryEscape(step))
	}

	parts := []string{strings.Join(steps, "."), string(f.Origin) + f.Digest, f.Kept, url.QueryEscape(f.Former)}
	return strings.TrimRight(strings.Join(parts, "/"), "/")
}

func parseField(text string) (f Field, err error) {
	parts := append(strings.Split(text, "/"), "", "", "")
	if parts[1] == "" || !slices.Contains(origins, Origin(parts[1][0])) {
		return f, fmt.Errorf("%.40q is not a field", text)
	}
	f.Origin = Origin(parts[1][0])
	f.Digest = parts[1][1:]
	f.Kept = parts[2]

	for escaped := range strings.SplitSeq(parts[0], ".") {
		step, err := url.QueryUnescape(escaped)
		if err != nil {
			return f, err
		}
		f.Path = append(f.Path, step)
	}
	f.Former, err = url.QueryUnescape(parts[3])
	return f, err
}

// Fields lists an object's fields by path, and none lies inside another. Nil means that they are not known.
type Fields []Field

// Sorted returns the fields in the order in which they are stored. It never returns nil.
func Sorted(fields []Field) Fields {
	sorted := append(Fields{}, fields...)
	slices.SortFunc(sorted, func(a, b Field) int { return slices.Compare(a.Path, b.Path) })
	return sorted
}

// At returns the field at a path.
func (fs Fields) At(path value.Path) (Field, bool) {
	i, found := slices.BinarySearchFunc(fs, path, func(f Field, path value.Path) int { return slices.Compare(f.Path, path) })
	if !found {
		return Field{}, false
	}
	return fs[i], true
}

// With returns the fields with one in place of all that lie at, above or below its path.
func (fs Fields) With(f Field) Fields {
	others := slices.DeleteFunc(slices.Clone(fs), func(other Field) bool { return other.Path.Overlaps(f.Path) })
	return Sorted(append(others, f))
}

func (fs Fields) String() string {
	texts := make([]string, len(fs))
	for i, f := range fs {
		texts[i] = f.String()
	}
	return strings.Join(texts, ",")
}

// MarshalText spells the fields as a stamp does.
func (fs Fields) MarshalText() ([]byte, error) { return []byte(fs.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (fs *Fields) UnmarshalText(text []byte) error {
	var fields []Field
	for item := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == ',' }) {
		f, err := parseField(item)
		if err != nil {
			return err
		}
		fields = append(fields, f)
	}
	*fs = Sorted(fields)
	return nil
}
