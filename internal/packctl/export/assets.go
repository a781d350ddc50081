package export

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/packctl/target"
	"toolfit/internal/packctl/value"
	"toolfit/internal/support/lazyregexp"
)

// isLong reports whether a text is easier to review in a file of its own, and would load from one unchanged.
func isLong(text string) bool {
	const (
		leastBytes = 200
		leastLines = 4
	)
	survives := !strings.ContainsAny(text, "\r\x00\ufeff\ufffd")
	return survives && len(text) >= leastBytes && strings.Count(text, "\n") >= leastLines-1
}

// withTextsInFiles moves an object's scripts and templates to files of their own.
func (r *renderer) withTextsInFiles(o *target.Object, body value.Object) value.Object {
	k := o.Kind
	naming := slices.Concat(k.Paths.ID, k.Paths.Match)

	value.ParsePath("**").Each(body, func(at value.Path, found any) {
		text, _ := found.(string)
		if !isLong(text) || naming.Cover(at) {
			return
		}

		suffix := cmp.Or(endingOf("."+strings.TrimPrefix(k.Suffixes[at.String()], ".")), ".txt")
		name := r.claimAsset(o, r.stems[o]+"."+slug(at.String(), "-"), suffix)
		r.files[name] = []byte(text)
		body = at.Set(body, value.Object{pack.FileKey: name})
	})
	return body
}

// withContent adds an object's upload to the pack.
func (r *renderer) withContent(o *target.Object, body value.Object) (value.Object, error) {
	upload := o.Kind.Upload
	if upload == nil {
		return body, nil
	}

	content, err := r.content(o)
	if err != nil {
		return nil, fmt.Errorf("the content of %s cannot be read; --except leaves it out: %w", o.Name(), err)
	}
	name := r.claimAsset(o, r.stems[o], endingOf(value.Text(o.Body[upload.Name])))
	r.files[name] = append([]byte{}, content...)
	return value.Path{upload.Field}.Set(body, value.Object{pack.FileKey: name}), nil
}

// claimAsset returns a name for one of an object's files that no other has.
func (r *renderer) claimAsset(o *target.Object, stem, ending string) string {
	return r.assets.claim(path.Join(pack.Assets, o.Kind.Name, stem), "-") + ending
}

var plainEnding = lazyregexp.New(`\.[a-z0-9]{1,8}$`)

// endingOf returns how a file's name ends, if that is safe to use in another's.
func endingOf(name string) string { return plainEnding.FindString(strings.ToLower(name)) }
