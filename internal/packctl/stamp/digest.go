package stamp

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"maps"
	"math/big"
	"slices"
	"strings"

	"toolfit/internal/packctl/value"
)

// A Digest is the exclusive or of one hash for each unit that was written.
//
// It is all that a stamp of format 1 or a short one has. No list of fields is needed with it: if
// some of the units now on the target add up to it, those were written and nobody has edited them.
type Digest [16]byte

// Sum returns the digest of the units.
func Sum(units ...value.Unit) (d Digest) {
	for _, unit := range units {
		text := strings.Join(unit.Path, "\x00") + "\x01" + value.Canonical(value.Plain(unit.Value))
		hash := sha256.Sum256([]byte(text))
		for i := range d {
			d[i] ^= hash[i]
		}
	}
	return d
}

// MaxCandidates leaves a chance of 1 in 2^32 that Solve takes an edit for none.
const MaxCandidates = 96

// Solve returns the candidates that, with the known units, sum to the digest.
func (d Digest) Solve(known, candidates []value.Unit) (found []value.Unit, ok bool) {
	if len(candidates) > MaxCandidates {
		return nil, false
	}

	// Gaussian elimination over GF(2).
	rows := pivots{}
	for i, unit := range candidates {
		row := newRow(Sum(unit))
		row.SetBit(row, i, 1)
		if !rows.reduce(row) {
			rows[row.BitLen()] = row
		}
	}

	rest := newRow(d)
	rest.Xor(rest, newRow(Sum(known...)))
	if !rows.reduce(rest) {
		return nil, false
	}

	for i, unit := range candidates {
		if rest.Bit(i) == 1 {
			found = append(found, unit)
		}
	}
	return found, true
}

// newRow returns a row for the elimination: a digest, and below it one bit for
// each candidate, which says whether the digest is made of that candidate.
func newRow(d Digest) *big.Int {
	row := new(big.Int).SetBytes(d[:])
	return row.Lsh(row, MaxCandidates)
}

// pivots holds rows by the place of their highest bit.
type pivots map[int]*big.Int

// reduce clears a row's high bits with the pivots, and reports whether nothing is left of its digest.
func (p pivots) reduce(row *big.Int) bool {
	for p[row.BitLen()] != nil {
		row.Xor(row, p[row.BitLen()])
	}
	return row.BitLen() <= MaxCandidates
}

func (d Digest) String() string { return base64.RawURLEncoding.EncodeToString(d[:]) }

// MarshalText spells the digest as a stamp does.
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (d *Digest) UnmarshalText(text []byte) error {
	data, err := base64.RawURLEncoding.DecodeString(string(text))
	if err != nil || len(data) != len(d) {
		return errors.New("not a digest")
	}
	copy(d[:], data)
	return nil
}

// Tag tells whether values that the target never shows have changed in the pack.
// They are secrets and the tag is public, so it is salted, slow and short.
func Tag(pack, key string, units []value.Unit) string {
	const (
		iterations = 20_000 // makes each guess at a secret slow
		size       = 4      // bytes: enough to notice a change, and few enough that many secrets share a tag
	)
	if len(units) == 0 {
		return ""
	}

	salt := []byte("packctl/" + pack + "/" + key)
	tag, _ := pbkdf2.Key(sha256.New, Sum(units...).String(), salt, iterations, size)
	return base64.RawURLEncoding.EncodeToString(tag)
}

// Places tells whether an object's secrets are where they were. It says nothing of their values.
func Places(secrets value.Paths) string {
	const length = 4 // characters: enough to notice a change, in a stamp that must stay short

	// Each path counts once, since two equal units would cancel out.
	units := map[string]value.Unit{}
	for _, path := range secrets {
		units[path.String()] = value.Unit{Path: path}
	}
	if len(units) == 0 {
		return ""
	}
	return Sum(slices.Collect(maps.Values(units))...).String()[:length]
}
