// Package jq runs the jq programs that users and models write. A program sees
// its input and nothing else: no variables of the environment and no files.
package jq

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/itchyny/gojq"
)

// Limit is the longest that a program may run on one input.
const Limit = 10 * time.Second

// A Program is compiled, and safe for concurrent use.
type Program struct{ code *gojq.Code }

// Compile takes a program's text and the names of its variables, each with its "$".
func Compile(text string, variables ...string) (*Program, error) {
	query, err := gojq.Parse(text)
	if err != nil {
		return nil, err
	}
	code, err := gojq.Compile(query, gojq.WithVariables(variables))
	return &Program{code}, err
}

// Run yields the program's results. An error is the last of them.
func (p *Program) Run(ctx context.Context, input any, variables ...any) iter.Seq2[any, error] {
	return func(yield func(any, error) bool) {
		ctx, cancel := context.WithTimeout(ctx, Limit)
		defer cancel()

		results := p.code.RunWithContext(ctx, input, variables...)
		for {
			result, more := results.Next()
			if !more {
				return
			}

			if err, failed := result.(error); failed {
				if errors.Is(err, context.DeadlineExceeded) {
					err = fmt.Errorf("it ran for more than the limit of %v", Limit)
				}
				yield(nil, err)
				return
			}
			if !yield(result, nil) {
				return
			}
		}
	}
}

// First returns the program's first result, or nil if it has none.
func (p *Program) First(input any, variables ...any) (any, error) {
	for result, err := range p.Run(context.Background(), input, variables...) {
		return result, err
	}
	return nil, nil
}
