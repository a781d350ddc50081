package profile

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	. "toolfit/internal/support/testkit"
)

// team has two people's logs: Ann's of 1 and 2 March, and Ben's of 3 March with a model that has no price.
func team(t *testing.T) (dir string, tokens [3]int64) {
	ann := newWriter("ann")
	ann.line("system", `"cwd":"=shop"`)
	ann.call("", "mcp__db__get", args{}, rows(50))
	tokens[0] = ann.total
	ann.now = ann.now.AddDate(0, 0, 1)
	ann.idle(2)
	tokens[1] = ann.total - tokens[0]

	ben := newWriter("ben")
	ben.model = "own-model"
	ben.now = ben.now.AddDate(0, 0, 2)
	ben.idle(1)
	tokens[2] = ben.total
	return Folder(t, map[string]string{"ann/deep/a.jsonl": ann.String(), "ben/b.jsonl": ben.String()}), tokens
}

func TestTheGroupsSumToTheTotal(t *testing.T) {
	dir, _ := team(t)
	for by, want := range map[Dimension]string{
		ByDay:     "2026-03-01, 2026-03-02, 2026-03-03",
		ByProject: "=shop, (not in the log)",
		ByModel:   "claude-sonnet-4-6, own-model",
		ByFolder:  "ann, ben",
		ByServer:  "(everything else), db, (the agent's own tools)",
		ByTool:    "(everything else), mcp__db__get, Bash",
	} {
		p := profileWith(t, Options{By: by}, dir)
		var names []string
		var tokens int64
		var dollars float64
		for _, group := range p.Groups {
			names = append(names, group.Name)
			tokens += group.Tokens
			dollars += group.Priced
		}
		Equal(t, string(by), strings.Join(names, ", "), want)
		Equal(t, "the sum by "+string(by), fmt.Sprintf("%d %.6f", tokens, dollars), fmt.Sprintf("%d %.6f", p.Totals.Tokens, p.Totals.Priced))
	}
}

func TestDollarsAreAtLeastThoseThatHaveAPrice(t *testing.T) {
	dir, _ := team(t)
	p := profileWith(t, Options{By: ByProject}, dir)

	var text, csv strings.Builder
	Must(t, p.Write(&text))
	Must(t, p.WriteCSV(&csv))
	Contains(t, text.String(), "≥")
	Contains(t, strings.Join(p.Notes, " "), "own-model, which is 24% of the tokens")
	Contains(t, csv.String(), "\n'=shop,3,", ",,0.000000\n")
}

func TestAWindowOfDates(t *testing.T) {
	dir, tokens := team(t)
	now := time.Date(2026, 3, 3, 9, 0, 0, 0, time.Local)
	for _, c := range []struct {
		since, until string
		want         int64
	}{
		{"2026-03-01", "2026-03-01", tokens[0]},
		{"1d", "20260302", tokens[1]},
		{"2026-03-02T11:00", "0d", tokens[1] + tokens[2]},
	} {
		since, _, err := ParseDate("", c.since, now)
		Must(t, err)
		_, until, err := ParseDate("", c.until, now)
		Must(t, err)
		Equal(t, c.since, profileWith(t, Options{Since: since, Until: until}, dir).Totals.Tokens, c.want)
	}

	_, _, err := ParseDate("--since", "3/1/2026", now)
	Fails(t, err, "--since", "like 2026-12-01")
}

func TestTermsThatChangeAPrice(t *testing.T) {
	for usage, want := range map[string]string{
		`"input_tokens":100000,"output_tokens":10000`:                     "0.7500",
		`"input_tokens":100000,"output_tokens":10000,"speed":"fast"`:      "1.5000",
		`"input_tokens":1000,"server_tool_use":{"web_search_requests":5}`: "0.0550",
	} {
		line := `{"type":"assistant","message":{"id":"a","model":"claude-opus-4-8","content":[],"usage":{` + usage + "}}}\n"
		p := profileOf(t, Folder(t, map[string]string{"log.jsonl": line + line}))
		Equal(t, usage, fmt.Sprintf("%.4f", *p.Totals.Cost), want)
	}
}

func TestASubagentsReplayOfItsParentCountsOnce(t *testing.T) {
	count := func(total, last int) string {
		return fmt.Sprintf(`{"type":"event_msg","payload":{"type":"token_count","info":`+
			`{"total_token_usage":{"input_tokens":%d},"last_token_usage":{"input_tokens":%d}}}}`+"\n", total, last)
	}
	const call = `{"type":"response_item","payload":{"type":"function_call","name":"shell","call_id":"c"}}` + "\n"
	dir := Folder(t, map[string]string{
		"rollout-1.jsonl": `{"type":"session_meta","payload":{"id":"p"}}` + "\n" + call + count(100, 100),
		"rollout-2.jsonl": `{"type":"session_meta","payload":{"id":"c","source":{"subagent":{"thread_spawn":{"parent_thread_id":"p"}}}}}` + "\n" +
			count(100, 100) + count(130, 30),
	})
	Equal(t, "tokens", profileOf(t, dir).Totals.Tokens, 130)
}

func TestBeforeAndAfterADate(t *testing.T) {
	date := time.Date(2026, 3, 5, 0, 0, 0, 0, time.Local)
	files := map[string]string{}
	for day := range 9 {
		w := newWriter(fmt.Sprint("day", day))
		w.now = w.now.AddDate(0, 0, day)
		w.unread += day * 100
		if day == 8 { // it starts before the date, and ends after it
			w.now = date.Add(-time.Second)
		} else if day >= 4 {
			w.unread /= 2
		}
		w.idle(2)
		files[w.session+".jsonl"] = w.String()
	}

	c := profileWith(t, Options{Split: date}, Folder(t, files)).Change
	Equal(t, "sessions", fmt.Sprint(c.Before, c.After, c.Across, len(c.Measures)), "4 4 1 4")
	for _, m := range c.Measures {
		Equal(t, m.Unit+" per "+m.Per+" are halved", 0.48 < *m.Low && *m.Low < m.Ratio && m.Ratio < *m.High && *m.High < 0.54, true)
	}
}

func TestTheIntervalOfAChangeHoldsTheTruth(t *testing.T) {
	const rounds = 1000

	chance := rand.New(rand.NewPCG(1, 1))
	sessions := func() (all []spend) {
		for range 12 {
			requests := 1 + int(math.Exp(3+chance.NormFloat64()))
			all = append(all, spend{amount: amount{tokens: float64(requests) * math.Exp(chance.NormFloat64()/2)}, requests: requests})
		}
		return all
	}

	for _, per := range []string{"request", "session"} {
		held := 0
		for range rounds {
			if m := newMeasure(inTokens, per, sessions(), sessions()); *m.Low < 1 && 1 < *m.High {
				held++
			}
		}
		if held < rounds*94/100 || held > rounds*99/100 {
			t.Errorf("per %s, %d of %d intervals hold the true ratio", per, held, rounds)
		}
	}
}

func TestWhatTheRelayWouldSave(t *testing.T) {
	saving := func(result string, later int) Saving {
		w := newWriter("s")
		w.call("", "mcp__db__export", args{}, result)
		w.idle(later)
		return w.profile(t).Savings[0]
	}

	// At best, 9,625 of 10,000 tokens are not written to the cache, nor read from it 19 times. The relay's own 192 are in 21 requests.
	large := saving(strings.Repeat("x", 36_000), 20)
	Equal(t, "the best case, in cents", math.Round(*large.Most*100), math.Round((9625*(3.75+19*0.3)-192*(3.75+20*0.3))/1e4))
	Contains(t, large.String(), "may save up to", "toolfit fix db --relay")
	Equal(t, "the worst case costs more", *large.Least < 0, true)

	small := saving("ok", 20).String()
	Contains(t, small, "db with the relay costs", "more")
	Lacks(t, small, "toolfit fix")
}

func TestLinksAndBackupsAreNoted(t *testing.T) {
	linked, _ := team(t)
	w := newWriter("own")
	w.idle(1)
	dir := Folder(t, map[string]string{"a.jsonl": w.String(), "b.jsonl.bak": w.String(), "notes.txt": ""})
	Must(t, os.Symlink(linked, dir+"/team"))

	p := profileOf(t, dir)
	Equal(t, "tokens", p.Totals.Tokens, w.total)
	Contains(t, strings.Join(p.Notes, " "), "leaves out 2 paths", "b.jsonl.bak")

	p = profileOf(t, dir, dir+"/team")
	Equal(t, "logs", len(p.Files), 3)
	Contains(t, strings.Join(p.Notes, " "), "leaves out 1 path,")
}
