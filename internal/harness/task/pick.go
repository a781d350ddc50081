package task

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"toolfit/internal/support/display"
	"toolfit/internal/support/jq"
	"toolfit/internal/support/plainjson"
)

// inJQ makes a value safe between the quotes of a jq program.
func inJQ(text string) string {
	quoted := plainjson.Compact(text)
	return string(quoted[1 : len(quoted)-1])
}

func (v values) compileJQ(text string) (*jq.Program, error) {
	filled, err := v.fill(text, inJQ)
	if err != nil {
		return nil, err
	}
	program, err := jq.Compile(filled)
	if err != nil {
		return nil, fmt.Errorf("this is not jq: %w", err)
	}
	return program, nil
}

func (v values) compilePattern(text string) (*regexp.Regexp, error) {
	filled, err := v.fill(text, regexp.QuoteMeta)
	if err != nil {
		return nil, err
	}
	pattern, err := regexp.Compile(filled)
	if err != nil {
		return nil, fmt.Errorf("%w; the syntax is Go's, which has no look-ahead, and lacks says what must not be there", err)
	}
	return pattern, nil
}

// decodeJSON keeps the digits of numbers.
func decodeJSON(text string) (value any, ok bool) {
	decoder := json.NewDecoder(bytes.NewReader([]byte(text)))
	decoder.UseNumber()
	return value, json.Valid([]byte(text)) && decoder.Decode(&value) == nil
}

// runJQ returns a program's results for an outcome.
func runJQ(ctx context.Context, program *jq.Program, outcome Outcome) (results []any, err error) {
	input, isJSON := decodeJSON(outcome.data())
	if !isJSON {
		return nil, errors.New("is not JSON")
	}

	for result, err := range program.Run(ctx, input) {
		if err != nil {
			return nil, fmt.Errorf("does not fit the jq program: %w", err)
		}
		results = append(results, result)
	}
	return results, nil
}

// save adds the values that some picks take from an outcome.
func (v values) save(ctx context.Context, picks map[string]Pick, outcome Outcome) error {
	for _, name := range slices.Sorted(maps.Keys(picks)) {
		value, err := v.take(ctx, picks[name], outcome)
		if err != nil {
			return fmt.Errorf("{%s} cannot be saved, since the result %w: %s", name, err, excerpt(outcome.Text))
		}
		v[name] = value
	}
	return nil
}

func (v values) take(ctx context.Context, pick Pick, outcome Outcome) (any, error) {
	var value any = strings.TrimSpace(outcome.Text)
	if pick.JQ != "" {
		program, err := v.compileJQ(pick.JQ)
		if err != nil {
			return nil, err
		}
		results, err := runJQ(ctx, program, outcome)
		if err != nil {
			return nil, err
		}
		if len(results) == 0 || results[0] == nil {
			return nil, errors.New("has nothing at " + pick.JQ)
		}
		value = results[0]
	}
	if pick.Find == "" {
		return value, nil
	}

	pattern, err := v.compilePattern(pick.Find)
	if err != nil {
		return nil, err
	}
	found := pattern.FindStringSubmatch(textOf(value))
	if found == nil {
		return nil, errors.New("does not match " + pick.Find)
	}
	return found[min(1, len(found)-1)], nil
}

// excerpt quotes the start of a text for a message. It cuts between words, so that a
// credential is there whole or not at all, and can still be struck out.
func excerpt(text string) string {
	const maxExcerpt = 200

	text = display.Squeeze(text)
	if len(text) <= maxExcerpt {
		return "«" + text + "»"
	}
	end := max(strings.LastIndexAny(text[:maxExcerpt], ` ",`), 0)
	return "«" + text[:end] + "…»"
}
