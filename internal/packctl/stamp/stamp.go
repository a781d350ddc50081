// Package stamp defines the marks that packctl leaves on a target. They are its
// only state, so what one release wrote every later one must read.
package stamp

import (
	"fmt"
	"net/url"
	"regexp"
	"strconv"
)

// Format is the version of stamps and ledgers.
const Format = 1

// A Stamp says whose an object is. On the target it reads:
//
//	[packctl:1 PACK KEY created|adopted DIGEST[~TAG][!SECRETS]]
//
// Its fields' names and order enter each plan's hash, so they must not change either.
type Stamp struct {
	Pack    string
	Key     string // the object's key in the pack
	Adopted bool   // it was there before the pack
	Digest  Digest // of the values last written
	Tag     string // of the values last written that cannot be read back
	Secrets string // of the places at which secrets were written
}

// The two origins, as a stamp spells them.
const (
	created = "created"
	adopted = "adopted"
)

func (s *Stamp) String() string {
	origin := created
	if s.Adopted {
		origin = adopted
	}

	digests := s.Digest.String()
	if s.Tag != "" {
		digests += "~" + s.Tag
	}
	if s.Secrets != "" {
		digests += "!" + s.Secrets
	}
	return fmt.Sprintf("[packctl:%d %s %s %s %s]", Format, s.Pack, url.PathEscape(s.Key), origin, digests)
}

var (
	// anyFormat finds a stamp with the space before it. Its groups are the format and the fields.
	anyFormat = regexp.MustCompile(` ?\[packctl:(\d+) ([^\[\]]*)\]`)
	// format1 has a group for the pack, the key, the origin, the digest, the tag and the secrets.
	format1 = regexp.MustCompile(`^(\S+) (\S+) (created|adopted) ([\w-]{22})(?:~([\w-]+))?(?:!([\w-]+))?$`)
)

// Append returns the text with the stamp at its end.
func (s *Stamp) Append(text string) string {
	if text == "" {
		return s.String()
	}
	return text + " " + s.String()
}

// Cut finds a stamp in a text, and returns the text without it. A stamp that is malformed counts as plain text.
func Cut(text string) (rest string, s *Stamp, err error) {
	found := anyFormat.FindStringSubmatchIndex(text)
	if found == nil {
		return text, nil, nil
	}

	format := text[found[2]:found[3]]
	if format != strconv.Itoa(Format) {
		return text, nil, fmt.Errorf("its stamp has format %s, from a newer packctl; upgrade this one", format)
	}

	s = parseFields(text[found[4]:found[5]])
	if s == nil {
		return text, nil, nil
	}
	return text[:found[0]] + text[found[1]:], s, nil
}

// parseFields returns nil unless the text is the fields of a stamp of format 1.
func parseFields(text string) *Stamp {
	fields := format1.FindStringSubmatch(text)
	if fields == nil {
		return nil
	}

	key, err := url.PathUnescape(fields[2])
	if err != nil {
		return nil
	}
	var digest Digest
	if err := digest.UnmarshalText([]byte(fields[4])); err != nil {
		return nil
	}

	return &Stamp{
		Pack:    fields[1],
		Key:     key,
		Adopted: fields[3] == adopted,
		Digest:  digest,
		Tag:     fields[5],
		Secrets: fields[6],
	}
}
