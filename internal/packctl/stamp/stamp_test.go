package stamp_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/value"
	. "toolfit/internal/support/testkit"
)

func drawRecord(t *rapid.T) stamp.Record {
	record := stamp.Record{
		Adopted: rapid.Bool().Draw(t, "adopted"),
		Digest:  stamp.Sum(value.Unit{Value: rapid.String().Draw(t, "value")}),
		Tag:     rapid.SampledFrom([]string{"", "a-_b"}).Draw(t, "tag"),
	}
	if rapid.Bool().Draw(t, "short") {
		return record
	}

	record.Fields = stamp.Fields{}
	for range rapid.IntRange(0, 4).Draw(t, "fields") {
		path := value.Path(rapid.SliceOfN(rapid.String(), 1, 3).Draw(t, "path"))
		record.Fields = record.Fields.With(stamp.Field{
			Path:   path,
			Origin: rapid.SampledFrom([]stamp.Origin{stamp.Written, stamp.Filled, stamp.Found, stamp.Default, stamp.Volatile}).Draw(t, "origin"),
			Digest: rapid.SampledFrom([]string{"", stamp.DigestOf(path, 1, false)}).Draw(t, "digest"),
			Kept:   rapid.SampledFrom([]string{"", "~abc"}).Draw(t, "kept"),
			Former: rapid.String().Draw(t, "former"),
		})
	}
	return record
}

func TestAStampThatTheServerCutsShortStillShowsItsOwner(t *testing.T) {
	s := &stamp.Stamp{Format: stamp.Format, Pack: "p", Key: "k", Version: "1.0.0"}
	s.Fields = stamp.Fields{{Path: value.Path{"name"}, Origin: stamp.Written, Digest: "AAAAAAAA"}}
	text := s.Append("Help")

	rest, got, err := stamp.Cut(text[:len(text)-5])
	Must(t, err)
	Equal(t, "the text", rest, "Help")
	Equal(t, "the same write", stamp.Same(got, s), true)
	Equal(t, "its fields are unknown", got.Fields == nil, true)
}

func TestALedgerOfAnySizeReadsAsItWasWritten(t *testing.T) {
	Property(t, func(t *rapid.T) {
		ledger := stamp.Ledger{Format: stamp.Format, Pack: "p-1", Version: "2", Serial: 7, Entries: map[string]stamp.Entry{}}
		for n := range rapid.IntRange(0, 60).Draw(t, "entries") {
			ledger.Entries[fmt.Sprint("labels/", n)] = stamp.Entry{ID: fmt.Sprint(n), Record: drawRecord(t)}
		}

		texts := ledger.Texts(1000)
		got, err := stamp.ParseLedger(texts["PACKCTL_P_1"], texts)
		if err != nil || !reflect.DeepEqual(*got, ledger) {
			t.Fatalf("%v: %+v", err, got)
		}
		for name, text := range texts {
			if strings.HasPrefix(name, stamp.PartPrefix) && len(text) > 1000 {
				t.Fatalf("%s has %d bytes", name, len(text))
			}
		}
	})
}

func TestALedgerOfFormat1(t *testing.T) {
	const digest = `"digest":"gUplv6_iAgexjwSRZovNkw"`
	ledger, err := stamp.ParseLedger(`{"packctl":1,"pack":"p","objects":{"hooks/a":{"id":"7","adopted":true,`+digest+`},`+
		`"hooks/b":{"match":"m","before":["7"],"fields":[["config","url"]],`+digest+`}}}`, nil)
	Must(t, err)

	listed := ledger.Entries["hooks/a"]
	Equal(t, "the listed one", fmt.Sprint(listed.ID, listed.Adopted, listed.Digest), "7true gUplv6_iAgexjwSRZovNkw")
	coming := ledger.Entries["hooks/b"].Coming
	Equal(t, "the claim", fmt.Sprint(coming.Match, coming.Before, coming.Paths), "m[7] [config.url]")

	_, err = stamp.ParseLedger(`{"packctl":3,"objects":7}`, nil)
	Fails(t, err, "newer packctl")
}

func FuzzParseLedger(f *testing.F) {
	f.Add(stamp.Ledger{Pack: "p", Entries: map[string]stamp.Entry{"a/b": {ID: "1"}}}.Texts(1000)["PACKCTL_P"])
	f.Fuzz(func(t *testing.T, text string) {
		if ledger, err := stamp.ParseLedger(text, nil); err == nil && ledger == nil {
			t.Fatalf("%q gave neither a ledger nor an error", text)
		}
	})
}

func TestAStampComesOffAsItWentOn(t *testing.T) {
	Property(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		s := &stamp.Stamp{
			Format:  stamp.Format,
			Pack:    "p-1",
			Key:     rapid.StringN(1, 20, -1).Draw(t, "key"),
			Record:  drawRecord(t),
			Serial:  rapid.IntRange(0, 99).Draw(t, "serial"),
			Version: rapid.String().Draw(t, "version"),
		}

		rest, got, err := stamp.Cut(s.Append(text) + " added later")
		if err != nil || got == nil || !reflect.DeepEqual(got, s) || rest != text+" added later" {
			t.Fatalf("%q gave %q, %v, %v", s.Append(text), rest, got, err)
		}
	})
	_, _, err := stamp.Cut("[packctl:3 anything]")
	Fails(t, err, "newer packctl")
}

func TestSolveFindsWhatWasWrittenUnlessItWasEdited(t *testing.T) {
	Property(t, func(t *rapid.T) {
		var all, written []value.Unit
		for i := range rapid.IntRange(1, stamp.MaxCandidates).Draw(t, "fields") {
			all = append(all, value.Unit{Path: value.Path{fmt.Sprint(i)}, Value: i % 3})
			if i == 0 || rapid.Bool().Draw(t, "written") {
				written = append(written, all[i])
			}
		}
		digest := stamp.Sum(written...)
		found, ok := digest.Solve(nil, all)
		if !ok || !slices.EqualFunc(found, written, func(a, b value.Unit) bool { return a.Path[0] == b.Path[0] }) {
			t.Fatalf("found %v of %v", found, written)
		}
		all[0].Value = "edited"
		if _, ok := digest.Solve(nil, all); ok {
			t.Fatal("the edit went unnoticed")
		}
	})
}

func FuzzCut(f *testing.F) {
	f.Add("a [packctl:1 p k%20 created AAAAAAAAAAAAAAAAAAAAAA~t] b")
	f.Fuzz(func(t *testing.T, text string) {
		if rest, s, _ := stamp.Cut(text); (s == nil) != (rest == text) {
			t.Fatalf("%q gave %q and %v", text, rest, s)
		}
	})
}
