package replay

import (
	"fmt"
	"maps"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/harness/task"
	"toolfit/internal/support/lazyregexp"
	"toolfit/internal/support/plainjson"
)

// This file finds the values that the model copied from a result.

// word is a run of what ids, names and paths are made of.
var word = lazyregexp.New(`[\p{L}\p{N}_](?:[\p{L}\p{N}_./-]*[\p{L}\p{N}_])?`)

// Learn takes the steps of a try on another seed. A text that the model took from a result, and that
// the same step did not return this time, is saved from now on. It reports whether there was any.
func (d *Draft) Learn(tried []Step) (learned bool) {
	for _, step := range d.steps {
		for _, text := range d.plainTextsOf(step) {
			if !d.isValue(text) && d.saveFromAResult(text, step.reply, tried) {
				learned = true
			}
		}
	}
	return learned
}

func (d *Draft) isValue(text string) bool {
	for _, v := range d.values {
		if v.text == text || v.after > 0 && indexOf(v.text, text) >= 0 {
			return true
		}
	}
	return false
}

// plainTextsOf returns the texts of a step that are not yet a value, each whole and then word by word.
func (d *Draft) plainTextsOf(step Step) (texts []string) {
	mapTexts(step.SolutionStep, func(text string, _ bool) any {
		for _, p := range split(text, d.knownTo(step.reply)) {
			if whole := strings.TrimSpace(p.text); word.MatchString(whole) {
				texts = append(append(texts, whole), word.FindAllString(whole, -1)...)
			}
		}
		return text
	})
	return texts
}

// saveFromAResult takes the first result before a reply that has the text, since the later ones may only repeat it.
func (d *Draft) saveFromAResult(text string, reply int, tried []Step) bool {
	for i, source := range d.steps[:min(len(d.steps), len(tried))] {
		if source.reply >= reply || indexOf(source.Result, text) < 0 {
			continue
		}
		pick, found := d.pickFor(text, source)
		if !found || tried[i].Failed || indexOf(tried[i].Result, text) >= 0 {
			return false
		}

		name := d.unusedName()
		d.steps[i].Save = maps.Clone(source.Save)
		if source.Save == nil {
			d.steps[i].Save = map[string]task.Pick{}
		}
		d.steps[i].Save[name] = pick
		d.values = append(d.values, value{name: name, text: text, after: source.reply})
		return true
	}
	return false
}

func (d *Draft) unusedName() string {
	taken := map[string]bool{}
	for _, v := range d.values {
		taken[v.name] = true
	}
	for n := 1; ; n++ {
		if name := fmt.Sprint("saved", n); !taken[name] {
			return name
		}
	}
}

// pickFor returns what takes a text out of a step's result: its place in JSON, or else what stands before it on its line.
func (d *Draft) pickFor(text string, source Step) (task.Pick, bool) {
	result := strings.TrimSpace(source.Result)
	if result == text {
		return task.Pick{}, true
	}
	if path := pathTo(text, gjson.Parse(result)); path != "" && gjson.Valid(result) {
		return task.Pick{JQ: "." + task.Escape(path)}, true
	}
	if word.FindString(text) != text {
		return task.Pick{}, false
	}

	at := indexOf(result, text)
	before := result[strings.LastIndexByte(result[:at], '\n')+1 : at]
	pattern := "(?m)^" + d.looseStart(before, source.reply+1) + `([\pL\pN_./-]*[\pL\pN_])`
	return task.Pick{Find: pattern}, true
}

// digits are a word that has some, which may differ from seed to seed.
var digits = lazyregexp.New(`\w*\d\w*`)

func (d *Draft) looseStart(before string, reply int) string {
	return join(split(before, d.knownTo(reply)), func(plain string) string {
		return digits().ReplaceAllLiteralString(regexp.QuoteMeta(plain), `\w+`)
	})
}

// pathTo returns the place of the first member that is a text, as jq writes it, or "".
func pathTo(text string, in gjson.Result) (path string) {
	if !in.IsObject() && !in.IsArray() {
		return ""
	}

	for key, member := range in.ForEach {
		step := "[" + string(plainjson.Compact(key.Value())) + "]"
		if member.Type != gjson.JSON && member.String() == text {
			return step
		}
		if rest := pathTo(text, member); rest != "" {
			return step + rest
		}
	}
	return ""
}
