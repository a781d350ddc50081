package e2e

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"toolfit/internal/packctl/tenancy"
	. "toolfit/internal/support/testkit"
)

func seconds(work func()) float64 {
	start := time.Now()
	work()
	return time.Since(start).Seconds()
}

func median(all []float64) float64 { return slices.Sorted(slices.Values(all))[len(all)/2] }

func thrice(measure func() float64) float64 {
	return median([]float64{measure(), measure(), measure()})
}

// race runs our command and a peer's in turn, three times, and reports the medians and their ratio.
func (u *user) race(b *testing.B, ours, theirs string) {
	for b.Loop() {
		var times, peaks [2][]float64
		for round := range 3 {
			for side, line := range []string{ours, theirs} {
				cmd := u.command(strings.ReplaceAll(line, "ROUND", strconv.Itoa(round)))
				var peak float64
				times[side] = append(times[side], seconds(func() { peak = finishWithPeakMB(b, cmd) }))
				peaks[side] = append(peaks[side], peak)
			}
		}
		for unit, figure := range map[string]float64{"ns/op": 0, "ours-s": median(times[0]), "peer-s": median(times[1]),
			"ours/peer": median(times[0]) / median(times[1]), "ours-MB": median(peaks[0]), "peer-MB": median(peaks[1])} {
			b.ReportMetric(figure, unit)
		}
	}
}

// A sent request can be sent again with nothing around it.
type sent struct{ line, body string }

// BenchmarkPackctlAgainstDirectusSync installs the example into three empty tenancies: with packctl, with
// directus-sync, and by replaying packctl's writes and then one read of each kind, which is the bare cost.
func BenchmarkPackctlAgainstDirectusSync(b *testing.B) {
	peer := installed(b, "nodejs/bin/node") + " " + NPM(b, "directus-sync", "3.4.1").Bins["directus-sync"]
	extension := NPM(b, "directus-extension-sync", "3.0.6")
	extensions := b.TempDir()
	Must(b, os.Symlink(extension.Dir, extensions+"/sync"))
	start := func() *server { return directus(b, "EXTENSIONS_PATH="+extensions) }
	for b.Loop() {
		ours, bare, theirs := start(), start(), start()
		i := newInstall(b, ours, example(b, "directus-reporting"))
		sync := func(s *server, command string) float64 {
			s.calls.Store(0)
			return seconds(func() { i.run(peer + " -u " + s.url + " -t " + s.token + " " + command) })
		}
		readAll := func(s *server) {
			for kind := range strings.FieldsSeq(directusKinds) {
				s.call("GET /" + kind + "?limit=-1")
			}
		}
		for _, s := range []*server{ours, bare, theirs} { // the first requests to a server are slow for anyone
			readAll(s)
		}
		var writes []sent
		ours.watch(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Method != http.MethodGet {
				body, _ := io.ReadAll(r.Body)
				writes, r.Body = append(writes, sent{r.Method + " " + r.URL.Path, string(body)}), io.NopCloser(strings.NewReader(string(body)))
			}
			next.ServeHTTP(w, r)
		})
		hash := i.plan("discover").json("plan").Str
		deploy := seconds(func() { i.run("packctl deploy" + i.args + " --plan " + hash) })
		ours.meddle.Store(nil)
		discover := thrice(func() float64 { return seconds(func() { i.expect(i.plan("discover"), "0/0/0/460/0") }) })
		floor := seconds(func() {
			for _, w := range writes {
				if !strings.Contains(w.line, "/translations") { // the ledger is packctl's own cost
					bare.call(w.line, w.body)
				}
			}
			readAll(bare)
		})
		sync(ours, "pull --exclude-collections translations")
		push := sync(theirs, "push --exclude-collections translations")
		calls := theirs.calls.Load()
		diff := thrice(func() float64 { return sync(theirs, "diff --exclude-collections translations") })
		Equal(b, "the panels that the peer pushed", len(theirs.call("GET /panels?limit=-1").Get("data").Array()), 179)
		for unit, figure := range map[string]float64{"ns/op": 0, "deploy-s": deploy, "writes": float64(len(writes)), "bare-s": floor, "push-s": push, "push-calls": float64(calls),
			"discover-s": discover, "diff-s": diff, "push/deploy": push / deploy, "deploy/bare": deploy / floor, "diff/discover": diff / discover} {
			b.ReportMetric(figure, unit)
		}
	}
}

// tenfold returns a pack with ten copies of each object, each copy with ids and names of its own.
func tenfold(pack map[string]string) map[string]string {
	var tables []string
	for name, text := range pack {
		if strings.HasPrefix(name, "collections/") {
			tables = append(tables, gjson.Get(text, "collection").Str)
		}
	}
	table, id := regexp.MustCompile(`"(`+strings.Join(tables, "|")+`)"`), regexp.MustCompile(`"[0-9a-f]([0-9a-f]{7}-[0-9a-f]{4}-)`)
	all := map[string]string{"pack.yaml": pack["pack.yaml"]}
	for name, text := range pack {
		for n := range 10 {
			if kind, ok := strings.CutSuffix(name, ".json"); ok {
				all[fmt.Sprintf("%s/%d.json", kind, n)] = id.ReplaceAllString(table.ReplaceAllString(text, `"${1}`+strconv.Itoa(n)+`"`), `"`+strconv.Itoa(n)+"${1}")
			}
		}
	}
	return all
}

// BenchmarkPackctlTenfold reports the time on the clock and packctl's own, since most of the first is the server's.
func BenchmarkPackctlTenfold(b *testing.B) {
	reporting, large := example(b, "directus-reporting"), tenancy.Recipes["reporting"]
	for _, n := range []*int{&large.Lookups, &large.Fields, &large.Forms, &large.Workspaces, &large.Insights, &large.Views, &large.Dashboards, &large.Rules} {
		*n *= 10
	}
	large.Flows = slices.Repeat(large.Flows, 10)
	packs := map[string]map[string]string{"directus/460": reporting, "directus/4600": tenfold(reporting),
		"sample/460": tenancy.Recipes["reporting"].Build(1).Files(), "sample/4600": large.Build(1).Files()}
	for _, name := range slices.Sorted(maps.Keys(packs)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s, _ := sample(b, nil)
				if strings.HasPrefix(name, "directus") {
					s = directus(b)
				}
				i := newInstall(b, s, packs[name], "timeout: 20m")
				line := "packctl deploy" + i.args + " --plan " + i.plan("discover").json("plan").Str
				for _, step := range [][2]string{{"deploy", line}, {"discover", "packctl discover" + i.args}} {
					cmd := i.command(step[1])
					var peak float64
					b.ReportMetric(seconds(func() { peak = finishWithPeakMB(b, cmd) }), step[0]+"-s")
					b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), step[0]+"-cpu-s")
					b.ReportMetric(peak, step[0]+"-MB")
				}
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

// BenchmarkRelay talks to a server directly and through the relay, a line at a time.
func BenchmarkRelay(b *testing.B) {
	u := newUser(b)
	open := func(line string) (call func(tool, arguments string) string, peak func() float64) {
		cmd := u.command(line)
		in, _ := cmd.StdinPipe()
		out, _ := cmd.StdoutPipe()
		Must(b, cmd.Start())
		b.Cleanup(func() { in.Close(); _ = cmd.Wait() })
		replies := bufio.NewReader(out)
		ask := func(method, params string) string {
			fmt.Fprintf(in, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`+"\n", method, params)
			reply, err := replies.ReadString('\n')
			Must(b, err)
			return reply
		}
		ask("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"b","version":"1"}}`)
		return func(tool, arguments string) string {
				return ask("tools/call", `{"name":"`+tool+`","arguments":`+arguments+`}`)
			},
			func() float64 { return peakMBSoFar(b, cmd) }
	}
	b.Run("small", func(b *testing.B) {
		const calls = 5000
		each := func(line string) float64 {
			call, _ := open(line)
			return 1000 * seconds(func() {
				for range calls {
					call("echo", `{"name":"x"}`)
				}
			}) / calls
		}
		for b.Loop() {
			b.ReportMetric(each("toolfit relay -- "+testServer(b))-each("env "+testServer(b)), "ms-added")
		}
		b.ReportMetric(0, "ns/op")
	})
	for _, megabytes := range []int{10, 100} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			for b.Loop() {
				call, peak := open("toolfit relay -- " + testServer(b))
				Contains(b, call("rows", fmt.Sprintf(`{"n":%d}`, megabytes*9400)), "Saved whole")
				b.ReportMetric(peak(), "peak-MB")
			}
		})
	}
}
