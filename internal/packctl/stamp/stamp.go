// Package stamp defines the marks that packctl leaves on a target: stamps, ledgers and
// leases. They are its only state, so what one release wrote every later one must read.
package stamp

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"toolfit/internal/support/lazyregexp"
)

// Format is the version of stamps, ledgers and leases. Format 1 has one digest
// for a whole object, and format 2 adds one for each field.
const Format = 2

// A Record is what packctl knows of an object that a pack owns.
type Record struct {
	Adopted bool   `json:"adopted,omitempty"` // it was there before the pack
	Digest  Digest `json:"digest,omitzero"`   // of all the pack's values together; it counts only without Fields
	Tag     string `json:"tag,omitempty"`     // of the values last written that cannot be read back
	Secrets string `json:"secrets,omitempty"` // of the places at which secrets were written
	Fields  Fields `json:"fields,omitzero"`

	// Inherited says that only a parent's stamp shows whose the object is, so nothing is known of its values.
	Inherited bool `json:"inherited,omitempty"`
	// Unread says that the object was never read back, so Fields lacks what the server filled in.
	Unread bool `json:"unread,omitempty"`
}

// A Stamp says whose an object is. On an object it reads:
//
//	[packctl:2 PACK KEY created|adopted DIGEST[~TAG][!SECRETS] SERIAL:VERSION[ fields:FIELDS]]
//
// Format 1 ends after the digests. So does a stamp that a server has cut short.
type Stamp struct {
	Format int
	Pack   string
	Key    string // the object's key in the pack
	Record

	Serial  int    // counts the pack's deploys to this target, so the highest has the installed Version
	Version string // of the pack, when the stamp was written
}

// The two origins, as a stamp spells them.
const (
	created = "created"
	adopted = "adopted"
)

const fieldsPrefix = "fields:"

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

	words := []string{s.Pack, url.PathEscape(s.Key), origin, digests}
	if s.Format > 1 {
		words = append(words, strconv.Itoa(s.Serial)+":"+url.PathEscape(s.Version))
	}
	if s.Fields != nil {
		words = append(words, fieldsPrefix+s.Fields.String())
	}
	return fmt.Sprintf("[packctl:%d %s]", s.Format, strings.Join(words, " "))
}

// Short returns the stamp without the digests of single fields.
func (s *Stamp) Short() *Stamp {
	short := *s
	short.Fields = nil
	return &short
}

// Same reports whether two stamps, of which either may be nil, name the same write.
func Same(a, b *Stamp) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Pack == b.Pack && a.Key == b.Key && a.Adopted == b.Adopted && a.Digest == b.Digest && a.Tag == b.Tag
}

var (
	// anyFormat finds a stamp with the space before it. Its groups are the format, the words and the closing bracket.
	anyFormat = lazyregexp.New(` ?\[packctl:(\d+) ([^\[\]]*)(\]|$)`)
	// firstWords has a group for the pack, the key, the origin, the digest, the tag, the secrets and all that follows.
	firstWords = lazyregexp.New(`^(\S+) (\S+) (created|adopted) ([\w-]{22})(?:~([\w-]+))?(?:!([\w-]+))?(?: (.*))?$`)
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
	found := anyFormat().FindStringSubmatchIndex(text)
	if found == nil {
		return text, nil, nil
	}

	written := text[found[2]:found[3]]
	format, err := strconv.Atoi(written)
	if err != nil || format > Format {
		return text, nil, fmt.Errorf("its stamp has format %s, from a newer packctl; upgrade this one", written)
	}

	s, more := parseFirstWords(text[found[4]:found[5]])
	if s == nil {
		return text, nil, nil
	}
	s.Format = format
	if closed := found[7] > found[6]; closed {
		s.parseMore(more)
	}
	return text[:found[0]] + text[found[1]:], s, nil
}

// parseFirstWords reads the words that all formats have, and returns those that follow. The stamp is nil if it is malformed.
func parseFirstWords(text string) (s *Stamp, more string) {
	words := firstWords.FindStringSubmatch(text)
	if words == nil {
		return nil, ""
	}

	key, err := url.PathUnescape(words[2])
	if err != nil {
		return nil, ""
	}
	record := Record{Adopted: words[3] == adopted, Tag: words[5], Secrets: words[6]}
	if err := record.Digest.UnmarshalText([]byte(words[4])); err != nil {
		return nil, ""
	}
	return &Stamp{Pack: words[1], Key: key, Record: record}, words[7]
}

// parseMore reads what format 2 adds. A part that is damaged stays unset, since the stamp holds without it.
func (s *Stamp) parseMore(text string) {
	release, fields, hasFields := strings.Cut(text, " "+fieldsPrefix)
	serial, version, _ := strings.Cut(release, ":")
	s.Serial, _ = strconv.Atoi(serial)
	s.Version, _ = url.PathUnescape(version)

	if hasFields {
		_ = s.Fields.UnmarshalText([]byte(fields))
	}
}
