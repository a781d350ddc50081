package task

import (
	"errors"
	"math/rand/v2"
	"slices"

	"go.starlark.net/starlark"

	"toolfit/internal/harness/script"
)

// maxHex is far more digits than a code needs.
const maxHex = 1 << 20

// random is ctx.rand, the only chance that a task has.
type random struct{ source *rand.Rand }

func newSource(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func newRandom(seed uint64) starlark.Value {
	r := random{source: newSource(seed)}
	return script.Struct("rand", script.Funcs{
		"int":    r.integer,
		"hex":    r.hex,
		"choice": r.choice,
		"sample": r.sample,
	}.With(nil))
}

// integer includes both ends.
func (r random) integer(a script.Args) (starlark.Value, error) {
	var low, high int64
	if err := a.Unpack("low", &low, "high", &high); err != nil {
		return nil, err
	}

	choices := high - low + 1
	if choices <= 0 {
		return nil, errors.New("int: high must not be below low")
	}
	return starlark.MakeInt64(low + r.source.Int64N(choices)), nil
}

func (r random) hex(a script.Args) (starlark.Value, error) {
	var digits uint
	if err := a.Unpack("digits", &digits); err != nil {
		return nil, err
	}
	return starlark.String(hexDigits(r.source, digits)), nil
}

func hexDigits(source *rand.Rand, digits uint) string {
	const alphabet = "0123456789abcdef"

	text := make([]byte, min(digits, maxHex))
	for i := range text {
		text[i] = alphabet[source.IntN(len(alphabet))]
	}
	return string(text)
}

func (r random) choice(a script.Args) (starlark.Value, error) {
	var items starlark.Iterable
	if err := a.Unpack("items", &items); err != nil {
		return nil, err
	}

	all := slices.Collect(starlark.Elements(items))
	if len(all) == 0 {
		return nil, errors.New("choice: there is nothing to choose from")
	}
	return all[r.source.IntN(len(all))], nil
}

func (r random) sample(a script.Args) (starlark.Value, error) {
	var (
		items starlark.Iterable
		count uint
	)
	if err := a.Unpack("items", &items, "count", &count); err != nil {
		return nil, err
	}

	all := slices.Collect(starlark.Elements(items))
	if count > uint(len(all)) {
		return nil, errors.New("sample: there are not that many items")
	}
	r.source.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return starlark.NewList(all[:count]), nil
}
