package stamp

import (
	"strings"

	"toolfit/internal/packctl/value"
)

// LedgerPrefix starts the name of every ledger.
const LedgerPrefix = "PACKCTL_"

// LedgerName is a name that even the strictest platform takes.
func LedgerName(pack string) string {
	return LedgerPrefix + strings.ToUpper(strings.ReplaceAll(pack, "-", "_"))
}

// A Ledger holds the stamps of a pack's objects that have no room for one.
type Ledger struct {
	Format  int              `json:"packctl"`
	Pack    string           `json:"pack"`
	Entries map[string]Entry `json:"objects"` // by KIND/KEY
}

// An Entry is written before its object is created, and gets the ID afterwards.
// Until then it claims the object that has its Match and Digest and is not one of Before.
type Entry struct {
	ID      string      `json:"id,omitempty"`
	Born    string      `json:"born,omitempty"` // tells an object from a later one with its ID
	Match   string      `json:"match,omitempty"`
	Before  []string    `json:"before,omitempty"`
	Fields  value.Paths `json:"fields,omitempty"` // that the digest is of
	Adopted bool        `json:"adopted,omitempty"`
	Digest  Digest      `json:"digest"`
	Tag     string      `json:"tag,omitempty"`
	Secrets string      `json:"secrets,omitempty"`
}

// Entry returns the stamp as a ledger keeps it, without an id.
func (s *Stamp) Entry() Entry {
	return Entry{Adopted: s.Adopted, Digest: s.Digest, Tag: s.Tag, Secrets: s.Secrets}
}

// Of returns the entry for an object that exists.
func (e Entry) Of(id, born string) Entry {
	e.ID = id
	e.Born = born
	return e
}

// Stamp returns the stamp that the entry stands for.
func (e Entry) Stamp(pack, key string) *Stamp {
	return &Stamp{Pack: pack, Key: key, Adopted: e.Adopted, Digest: e.Digest, Tag: e.Tag, Secrets: e.Secrets}
}
