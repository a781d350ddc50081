package relay

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"toolfit/internal/support/jsonspan"
	. "toolfit/internal/support/testkit"
)

func TestALineTooLongIsKnownByItsID(t *testing.T) {
	Property(t, func(t *rapid.T) {
		filler := `{"id":9,"text":"` + strings.Repeat("x", rapid.IntRange(1000, 200_000).Draw(t, "size")) + `","id":8}`
		long := rapid.SampledFrom([]string{`{"jsonrpc":"2.0","id":"a","result":` + filler + `}`, `{"result":` + filler + `,"jsonrpc":"2.0","id":"a"}`, `{ "result": ` + filler + `, "id": "a", "jsonrpc": "2.0" }`}).Draw(t, "line")
		var got []string
		for line := range spoolLines(strings.NewReader("one\r\n"+long+"\ntwo"), &spool{limit: 1000}) {
			if !line.tooLong() {
				got = append(got, line.since(0).Raw())
				continue
			}
			id, _ := identify(line.ends)
			got = append(got, "refused "+id)
		}
		if strings.Join(got, ", ") != `one, refused "a", two` {
			t.Fatalf("got %q", got)
		}
	})
}

func FuzzEditAndOutline(f *testing.F) {
	f.Add(`{"a": [1, {"b": 2}], "c.d": "e"}`, "a", "1")
	f.Add(` [ {"*": null} ]`, "0", "*")
	f.Fuzz(func(t *testing.T, text, first, second string) {
		if !json.Valid([]byte(text)) || first == "" || second == "" || encode(first+second) != `"`+first+second+`"` {
			return
		}
		if outline := outlineJSON(jsonspan.Of(text), 600); len(outline) > 800 {
			t.Fatalf("an outline of %d bytes", len(outline))
		}
		edited := setPath(text, []string{first, second}, "7")
		if !json.Valid([]byte(edited)) || !strings.Contains(edited, "7") || gjson.Parse(edited).Type != gjson.JSON {
			t.Fatalf("%s became %s", text, edited)
		}
	})
}

func TestAnEditLeavesTheRestAlone(t *testing.T) {
	for _, c := range []struct{ whole, path, want string }{
		{`{"b": 1.0, "a": 2, "c": "\u00e9"}`, "a", `{"b": 1.0, "a": 7, "c": "\u00e9"}`},
		{`{}`, "a/0", `{"a":{"0":7}}`},
		{`{"a":[1,2]}`, "a/1", `{"a":[1,7]}`},
		{`{"a":[1,2]}`, "a/9", `{"a":[1,2,7]}`},
		{`{"a":[]}`, "a/x", `{"a":[7]}`},
		{`{"a":3}`, "a/-1", `{"a":{"-1":7}}`},
		{`{"ab":1}`, "a*", `{"ab":1,"a*":7}`},
		{`{"a.b":1}`, "a.b", `{"a.b":7}`},
		{`{"":1}`, "", `{"":7}`},
		{`{}`, `:#@|\"`, `{":#@|\\\"":7}`},
	} {
		Equal(t, c.whole+" at "+c.path, setPath(c.whole, strings.Split(c.path, "/"), "7"), c.want)
	}
	Equal(t, "a deletion", deleteMember(`{"$schema":1,"a": 2.0}`, "$schema"), `{"a": 2.0}`)
}

func TestOurOwnMessages(t *testing.T) {
	Equal(t, "a result", resultMessage("9007199254740993", `{"a": 1}`), `{"jsonrpc":"2.0","id":9007199254740993,"result":{"a": 1}}`)
	Equal(t, "a request", requestMessage(`"<\u0061"`, "m", "{}"), `{"jsonrpc":"2.0","id":"<\u0061","method":"m","params":{}}`)
	Equal(t, "an error", errorMessage("", -1, "<"),
		`{"jsonrpc":"2.0","id":null,"error":{"code":-1,"message":"toolfit relay: <","data":{"from":"toolfit-relay"}}}`)
}

func TestALoopTellsTheRelaysErrorsFromTheServers(t *testing.T) {
	tests := []struct{ name, reply, want string }{
		{"the relay's", errorMessage("1", -1, "lost"), `"toolfit relay: lost (the server may have done it)"`},
		{"the server's, in the same words", `{"error":{"message":"toolfit relay: lost"}}`, `"toolfit relay: lost"`},
	}
	for _, test := range tests {
		answer, failed := new(relay).answerOf(gjson.Parse(test.reply), nil)
		Equal(t, test.name, answer, test.want)
		Equal(t, test.name+": failed", failed, true)
	}
}
