package value

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Equal reports whether two values mean the same.
func Equal(a, b any) bool {
	if text, ok := a.(string); ok {
		return b == any(text)
	}
	return Canonical(a) == Canonical(b)
}

// Alike is Equal, but takes an empty list or object for null.
func Alike(a, b any) bool { return Equal(Plain(a), Plain(b)) }

// Canonical returns a text that is the same for equal values. Stamps hold
// digests of it, so it must never change.
func Canonical(v any) string { return string(appendCanonical(nil, v)) }

func appendCanonical(out []byte, v any) []byte {
	switch v := v.(type) {
	case nil:
		return append(out, "null"...)

	case bool:
		return strconv.AppendBool(out, v)

	case string: // with its length first, so that nothing in it needs escaping
		out = append(out, 's')
		out = strconv.AppendInt(out, int64(len(v)), 10)
		out = append(out, ':')
		return append(out, v...)

	case []any:
		out = append(out, '[')
		for _, item := range v {
			out = appendCanonical(out, item)
			out = append(out, ',')
		}
		return append(out, ']')

	case Object:
		out = append(out, '{')
		for _, key := range SortedKeys(v) {
			out = appendCanonical(out, key)
			out = appendCanonical(out, v[key])
			out = append(out, ',')
		}
		return append(out, '}')
	}
	return append(out, canonicalNumber(fmt.Sprint(v))...)
}

// canonicalNumber spells 1.50, 15e-1 and 1.5 alike, as 15e-1, without ever rounding.
func canonicalNumber(text string) string {
	unsigned, negative := strings.CutPrefix(text, "-")
	mantissa, power, _ := strings.Cut(strings.ToLower(unsigned), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	exponent, err := strconv.ParseInt(power, 10, 32)
	if err != nil && power != "" {
		return text
	}

	digits := strings.TrimLeft(whole+fraction, "0")
	significant := strings.TrimRight(digits, "0")
	if significant == "" {
		return "0"
	}

	trailingZeros := len(digits) - len(significant)
	exponent += int64(trailingZeros - len(fraction))
	if negative {
		significant = "-" + significant
	}
	return significant + "e" + strconv.FormatInt(exponent, 10)
}

// A Unit is a value that is compared and written as one.
type Unit struct {
	Path  Path
	Value any
}

// Units takes an object apart, down to lists, plain values and the paths that stay whole.
func Units(object Object, whole Paths) []Unit { return appendUnits(nil, object, nil, whole) }

func appendUnits(units []Unit, object Object, at Path, whole Paths) []Unit {
	for _, key := range SortedKeys(object) {
		path := at.with(key)
		inner, isObject := object[key].(Object)
		if isObject && !whole.Cover(path) {
			units = appendUnits(units, inner, path, whole)
		} else {
			units = append(units, Unit{Path: path, Value: object[key]})
		}
	}
	return units
}

// Differences visits the deepest places at which two values differ.
func Differences(at Path, a, b any, visit func(at Path, a, b any)) {
	steps, sameShape := stepsOfBoth(a, b)
	if !sameShape {
		if !Equal(a, b) {
			visit(slices.Clone(at), a, b)
		}
		return
	}

	for _, step := range steps {
		childA, inA := child(a, step)
		childB, inB := child(b, step)
		if inA != inB {
			visit(at.with(step), childA, childB)
		} else {
			Differences(at.with(step), childA, childB, visit)
		}
	}
}

// stepsOfBoth returns, in order, the keys of two objects or the positions of two lists.
// For any other two values, sameShape is false.
func stepsOfBoth(a, b any) (steps []string, sameShape bool) {
	objectA, isObjectA := a.(Object)
	objectB, isObjectB := b.(Object)
	if isObjectA && isObjectB {
		steps = append(SortedKeys(objectA), SortedKeys(objectB)...)
		slices.Sort(steps)
		return slices.Compact(steps), true
	}

	listA, isListA := a.([]any)
	listB, isListB := b.([]any)
	if isListA && isListB {
		for i := range max(len(listA), len(listB)) {
			steps = append(steps, strconv.Itoa(i))
		}
		return steps, true
	}
	return nil, false
}
