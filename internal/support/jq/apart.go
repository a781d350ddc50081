package jq

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"time"

	"toolfit/internal/support/tail"
)

// This file runs a model's program in a process of its own. One step of jq can
// take all memory or overflow the stack, and Go survives neither.

// Command is the first argument with which this executable must call Main.
const Command = "__jq"

// MaxGrowth is how much memory such a program may take beyond its input.
const MaxGrowth = 512 << 20

// An Input is what a program runs on.
type Input struct {
	Text   string
	IsJSON bool // or else the text is one string, whatever its bytes
}

// An order is the first line that Main reads. The input's text follows.
type order struct {
	Program string
	IsJSON  bool
}

// The exit codes of Main's process besides 0 and 1. Go's own, for an overflowing stack, is 2.
const (
	crashed     = 2
	outOfMemory = 3
)

// RunApart yields a program's results as JSON. An error is the last of them.
func RunApart(ctx context.Context, program string, input Input) iter.Seq2[string, error] {
	const maxComplaint = 600

	return func(yield func(string, error) bool) {
		// The program stops itself at the limit, unless it is stuck in one step. The rest is time to read the input.
		ctx, cancel := context.WithTimeout(ctx, 3*Limit)
		defer cancel()
		self, _ := os.Executable()
		first, _ := json.Marshal(order{Program: program, IsJSON: input.IsJSON})
		complaint := tail.New(maxComplaint)

		cmd := exec.CommandContext(ctx, self, Command)
		cmd.Env = []string{}
		cmd.Stdin = io.MultiReader(strings.NewReader(string(first)+"\n"), strings.NewReader(input.Text))
		cmd.Stderr = complaint
		stdout, err := cmd.StdoutPipe()
		if err == nil {
			err = cmd.Start()
		}
		if err != nil {
			yield("", err)
			return
		}

		wanted := yieldLines(stdout, yield)
		if !wanted {
			cancel()
		}
		if cmd.Wait() != nil && wanted {
			yield("", failure(ctx, cmd.ProcessState.ExitCode(), complaint.String()))
		}
	}
}

// yieldLines leaves out a last line that is not whole. It reports whether all were wanted.
func yieldLines(from io.Reader, yield func(string, error) bool) bool {
	lines := bufio.NewReader(from)
	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			return true
		}
		if !yield(strings.TrimSuffix(line, "\n"), nil) {
			return false
		}
	}
}

func failure(ctx context.Context, code int, complaint string) error {
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("it ran for more than the limit of %v", Limit)
	case ctx.Err() != nil:
		return ctx.Err()
	case code == crashed || code == outOfMemory || code < 0:
		return fmt.Errorf("it needs more than the limit of %d MB of memory", MaxGrowth>>20)
	}
	return errors.New(cmp.Or(complaint, "it ended with code "+strconv.Itoa(code)))
}

// Main is the other side of RunApart. It writes a line for each result.
func Main(stdin io.Reader, stdout io.Writer) error {
	const maxMessage = 300

	program, input, err := readOrder(bufio.NewReader(stdin))
	if err != nil {
		return err
	}
	debug.SetMaxStack(MaxGrowth / 2)
	go watchHeap(2*heapSize() + MaxGrowth) // the collector lets the heap double

	out := bufio.NewWriter(stdout)
	defer out.Flush()
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	for result, err := range program.Run(context.Background(), input) {
		if err == nil {
			err = encoder.Encode(result)
		}
		if err != nil {
			return fmt.Errorf("%.*s", maxMessage, err)
		}
	}
	return nil
}

// readOrder returns the program and its input, in which numbers keep their digits.
func readOrder(stdin *bufio.Reader) (program *Program, input any, err error) {
	var o order
	first, _ := stdin.ReadBytes('\n')
	if err := json.Unmarshal(first, &o); err != nil {
		return nil, nil, err
	}
	if program, err = Compile(o.Program); err != nil {
		return nil, nil, err
	}

	if !o.IsJSON {
		text, err := io.ReadAll(stdin)
		return program, string(text), err
	}
	decoder := json.NewDecoder(stdin)
	decoder.UseNumber()
	err = decoder.Decode(&input)
	return program, input, err
}

func watchHeap(limit uint64) {
	const interval = 5 * time.Millisecond
	for heapSize() <= limit {
		time.Sleep(interval)
	}
	os.Exit(outOfMemory)
}

func heapSize() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
