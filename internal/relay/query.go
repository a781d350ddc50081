package relay

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"toolfit/internal/support/jq"
)

// A query shows as many bytes as the limit for results, but at least minAnswer and at most maxAnswer.
const (
	minAnswer = 100
	maxAnswer = 4000
)

// countAhead is how many bytes from an excerpt's start are counted, to say how much there is.
const countAhead = 1 << 24

// An excerpt keeps one stretch of what is added to it.
type excerpt struct {
	from  int
	size  int
	total int
	text  strings.Builder
}

// add reports whether it is worth going on.
func (e *excerpt) add(text string) bool {
	start := min(len(text), max(0, e.from-e.total))
	end := min(len(text), start+e.size-e.text.Len())
	e.text.WriteString(text[start:end])
	e.total += len(text)
	return e.isCounting()
}

func (e *excerpt) isCounting() bool { return e.total < e.from+countAhead }

func (e *excerpt) String() string {
	text := e.text.String()
	if e.from+len(text) >= e.total {
		if text == "" {
			return "(nothing)"
		}
		return strings.ToValidUTF8(strings.TrimSuffix(text, "\n"), "")
	}

	text = endOnWholeCharacter(text)
	total := strconv.Itoa(e.total)
	if !e.isCounting() {
		total = "at least " + total
	}
	return fmt.Sprintf("%s\n[CUT: this is bytes %d to %d of %s. Narrow the query, or go on with offset %[3]d.]",
		strings.ToValidUTF8(text, ""), e.from, e.from+len(text), total)
}

func endOnWholeCharacter(text string) string {
	for range utf8.UTFMax - 1 {
		last, size := utf8.DecodeLastRuneInString(text)
		if len(text) > 1 && last == utf8.RuneError && size == 1 {
			text = text[:len(text)-1]
		}
	}
	return text
}

// query is the tool that we add. It reads saved results and nothing else, so that it gets round no rule of the client's.
func (r *relay) query(ctx context.Context, call clientMessage) (string, error) {
	args := call.params.Get("arguments")
	name := args.Get("path").Str
	local, err := r.disk.local(name)
	if err != nil || !strings.HasPrefix(local, Results+"/") {
		return "", fmt.Errorf("path must be that of a saved result, like %s/1-search.json", Results)
	}
	text, err := r.disk.read(name)
	if err != nil {
		return "", fmt.Errorf("%w; old results are removed, so make the call again", err)
	}

	program := args.Get("jq").Str
	pattern := args.Get("pattern").Str
	span := args.Get("lines").String()
	answer := &excerpt{from: max(0, int(args.Get("offset").Int())), size: max(minAnswer, min(maxAnswer, r.Limit))}
	switch {
	case program != "" && pattern != "", program != "" && span != "", pattern != "" && span != "":
		err = errors.New("give only one of jq, pattern and lines")
	case program != "":
		err = queryByJQ(ctx, answer, name, text, program)
	case pattern != "":
		err = grep(ctx, answer, text, pattern)
	case span != "":
		err = pickLines(answer, text, span)
	default:
		answer.add(text)
	}
	return textResult(answer.String(), false), err
}

func queryByJQ(ctx context.Context, answer *excerpt, name, text, program string) error {
	input, err := jqInput(name, text)
	if err != nil {
		return err
	}

	return runJQ(ctx, program, input, func(result gjson.Result) bool {
		if result.Type == gjson.String {
			return answer.add(result.Str + "\n")
		}
		return answer.add(result.Raw + "\n")
	})
}

// runJQ calls each for a program's results, until that returns false.
func runJQ(ctx context.Context, program string, input jq.Input, each func(gjson.Result) bool) error {
	if _, err := jq.Compile(program); err != nil {
		return fmt.Errorf("that is not jq: %w", err)
	}

	for result, err := range jq.RunApart(ctx, program, input) {
		if err != nil {
			return fmt.Errorf("jq: %s", clip(err.Error(), shownBytes))
		}
		if !each(gjson.Parse(result)) {
			break
		}
	}
	return nil
}

const (
	// aroundMatch bytes are shown on each side of a match in a long line.
	aroundMatch = 150
	// maxMatches in one line bound the memory of a search.
	maxMatches = 100_000
)

// grep shows the lines that match. Of a long line, as JSON often is, it shows what is around each match.
func grep(ctx context.Context, answer *excerpt, text, pattern string) error {
	re, err := regexp.Compile(pattern)
	if err != nil {
		return err
	}

	deadline := time.Now().Add(jq.Limit)
	var number, offset int
	for line := range strings.Lines(text) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return fmt.Errorf("the search ran for more than the limit of %v", jq.Limit)
		}
		number++
		if !grepLine(answer, re, line, number, offset) {
			break
		}
		offset += len(line)
	}
	return nil
}

// grepLine reports whether it is worth going on.
func grepLine(answer *excerpt, re *regexp.Regexp, line string, number, offset int) bool {
	content := strings.TrimRight(line, "\r\n")
	if len(line) <= 2*aroundMatch {
		if !re.MatchString(content) {
			return true
		}
		return answer.add(fmt.Sprintf("%d: %s\n", number, content))
	}

	for _, match := range re.FindAllStringIndex(content, maxMatches) {
		start := max(0, match[0]-aroundMatch)
		end := min(len(line), max(match[1], start+aroundMatch)+aroundMatch)
		if !answer.add(fmt.Sprintf("%d, at byte %d: %s\n", number, offset+start, strings.TrimSpace(line[start:end]))) {
			return false
		}
	}
	return true
}

func pickLines(answer *excerpt, text, span string) error {
	from, to, isSpan := strings.Cut(strings.ReplaceAll(span, " ", ""), "-")
	if !isSpan {
		to = from
	}
	if to == "" {
		to = strconv.Itoa(math.MaxInt)
	}
	first, firstErr := strconv.Atoi(from)
	last, lastErr := strconv.Atoi(to)
	if firstErr != nil || lastErr != nil {
		return errors.New("lines is like 10-40, or 10- for all from there")
	}

	number := 0
	for line := range strings.Lines(text) {
		number++
		if number > last {
			break
		}
		if number >= first {
			answer.add(line)
		}
	}
	return nil
}
