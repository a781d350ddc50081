package stamp

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"toolfit/internal/packctl/value"
	"toolfit/internal/support/fingerprint"
)

// The starts of the names of the texts that packctl keeps on a target. No pack's name gives two underscores there.
const (
	Prefix      = "PACKCTL_"
	PartPrefix  = Prefix + "_PART_"
	LeasePrefix = Prefix + "_LEASE_"
)

// LedgerName is a name that even the strictest platform takes.
func LedgerName(pack string) string {
	return Prefix + strings.ToUpper(strings.ReplaceAll(pack, "-", "_"))
}

// A Ledger lists the objects that a pack owns on a target.
type Ledger struct {
	Format     int    `json:"packctl"`
	Pack       string `json:"pack"`
	Version    string `json:"version,omitempty"`    // of the last deploy that ran to its end
	Unfinished bool   `json:"unfinished,omitempty"` // a run has begun since, and has not ended well
	Serial     int    `json:"serial,omitempty"`     // counts the ledger's writes

	Needs map[string]string `json:"needs,omitempty"` // the packs that this one rests on, with ranges of versions

	Entries map[string]Entry `json:"-"` // by KIND/KEY
}

// An Entry is one object's. Before a run writes anything, it notes here what it is about to
// write, so that after a crash the next plan can tell those writes from a customer's.
type Entry struct {
	ID   string `json:"id,omitempty"`   // "" until the object is known to exist
	Born string `json:"born,omitempty"` // tells an object from a later one with its ID
	Record

	Coming  *Claim   `json:"coming,omitempty"`  // it was about to be created
	Next    []Fields `json:"next,omitempty"`    // these fields were about to change, one update after the other
	Leaving bool     `json:"leaving,omitempty"` // it was about to be deleted
}

// A Claim says how to recognise an object whose create may have reached the server.
type Claim struct {
	ID     string   `json:"id,omitempty"`     // unless the server chooses it
	Match  string   `json:"match,omitempty"`  // a fingerprint of the fields by which it is matched
	Before []string `json:"before,omitempty"` // the ids of objects that looked like it already
	Record

	Paths value.Paths `json:"-"` // the fields that the digest is of, in a ledger of format 1
}

// storedLedger is the text of a ledger or of a further part of it. The entries are JSON,
// compressed and in base64, and they go on in as many parts as the platform's limit demands.
type storedLedger struct {
	Ledger
	Data  string   `json:"data"`
	Parts []string `json:"parts,omitempty"` // their names
}

// headroom is what a text needs besides its data: the pack's name and version, and the names of some parts.
const headroom = 400

// Texts returns the ledger as named texts of about the given size. Only
// the one with LedgerName ever changes, so writing it last changes all at once.
func (l Ledger) Texts(maxSize int) map[string]string {
	l.Format = Format
	data := compress(value.Encode(l.Entries))
	size := max(maxSize-headroom, headroom)
	if len(data) <= size {
		return map[string]string{LedgerName(l.Pack): string(value.Encode(storedLedger{Ledger: l, Data: data}))}
	}

	texts := map[string]string{}
	head := storedLedger{Ledger: l}
	for chunk := range slices.Chunk([]byte(data), size) {
		part := storedLedger{Ledger: Ledger{Format: Format, Pack: l.Pack}, Data: string(chunk)}
		name := PartPrefix + strings.ToUpper(fingerprint.Of(part))
		texts[name] = string(value.Encode(part))
		head.Parts = append(head.Parts, name)
	}
	texts[LedgerName(l.Pack)] = string(value.Encode(head))
	return texts
}

// ErrNewer says that a text has a format that this release does not know.
var ErrNewer = errors.New("it is from a newer packctl; upgrade this one")

// PackOf returns the name of the pack that a ledger or a part of one belongs to.
func PackOf(text string) string {
	var stored Ledger
	_ = json.Unmarshal([]byte(text), &stored)
	return stored.Pack
}

// ParseLedger reads a ledger of any format. Its further parts are looked up by name.
func ParseLedger(text string, parts map[string]string) (*Ledger, error) {
	var stored storedLedger
	err := json.Unmarshal([]byte(text), &stored)
	switch {
	case stored.Format > Format:
		return nil, ErrNewer
	case err != nil:
		return nil, err
	case stored.Format == 1:
		return parseFormat1(stored.Ledger, text)
	}

	data := []string{stored.Data}
	for _, name := range stored.Parts {
		var part storedLedger
		if err := json.Unmarshal([]byte(parts[name]), &part); err != nil {
			return nil, fmt.Errorf("its part %s is missing or damaged", name)
		}
		data = append(data, part.Data)
	}

	entries, err := expand(strings.Join(data, ""))
	if err != nil {
		return nil, err
	}
	stored.Entries = map[string]Entry{}
	return &stored.Ledger, json.Unmarshal(entries, &stored.Entries)
}

// parseFormat1 reads the entries of a ledger that lists only the objects with no stamp of their own.
func parseFormat1(l Ledger, text string) (*Ledger, error) {
	var stored struct {
		Objects map[string]struct {
			ID, Born, Match string
			Before          []string
			Fields          value.Paths
			Adopted         bool
			Digest          Digest
			Tag, Secrets    string
		}
	}
	if err := json.Unmarshal([]byte(text), &stored); err != nil {
		return nil, err
	}

	l.Entries = map[string]Entry{}
	for name, old := range stored.Objects {
		record := Record{Adopted: old.Adopted, Digest: old.Digest, Tag: old.Tag, Secrets: old.Secrets}
		if old.ID == "" {
			l.Entries[name] = Entry{Coming: &Claim{Match: old.Match, Before: old.Before, Paths: old.Fields, Record: record}}
		} else {
			l.Entries[name] = Entry{ID: old.ID, Born: old.Born, Record: record}
		}
	}
	return &l, nil
}

// compressors are kept, since each takes a megabyte to set up.
var compressors = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}

func compress(data []byte) string {
	var packed bytes.Buffer
	writer := compressors.Get().(*gzip.Writer)
	defer compressors.Put(writer)

	writer.Reset(&packed)
	_, _ = writer.Write(data) // a buffer takes everything
	_ = writer.Close()
	return base64.StdEncoding.EncodeToString(packed.Bytes())
}

// maxEntries is the most bytes that a ledger's entries may expand to: several times what the largest pack needs.
const maxEntries = 512 << 20

func expand(text string) ([]byte, error) {
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(text)))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.LimitReader(reader, maxEntries))
}
