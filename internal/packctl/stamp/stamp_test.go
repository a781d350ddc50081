package stamp_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"toolfit/internal/packctl/stamp"
	"toolfit/internal/packctl/value"
	. "toolfit/internal/support/testkit"
)

func TestAStampComesOffAsItWentOn(t *testing.T) {
	Property(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		s := &stamp.Stamp{
			Pack:    "p-1",
			Key:     rapid.StringN(1, 20, -1).Draw(t, "key"),
			Adopted: rapid.Bool().Draw(t, "adopted"),
			Digest:  stamp.Sum(value.Unit{Value: text}),
			Tag:     rapid.SampledFrom([]string{"", "a-_b"}).Draw(t, "tag"),
		}

		rest, got, err := stamp.Cut(s.Append(text) + " added later")
		if err != nil || got == nil || *got != *s || rest != text+" added later" {
			t.Fatalf("%q gave %q, %v, %v", s.Append(text), rest, got, err)
		}
	})
	_, _, err := stamp.Cut("[packctl:2 anything]")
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
