package mcpconfig

import (
	"encoding/json"
	"strings"
	"testing"

	"toolfit/internal/support/plainjson"
	. "toolfit/internal/support/testkit"
)

func TestSecretsGiveWayAndCanBeFoundAgain(t *testing.T) {
	// What stands between the marks is the secret.
	for _, marked := range []string{
		`{"env":{"API_KEY":"«abc»","LOG":"debug","TOKEN_FILE":"t.txt"}}`,
		`{"env":{"NOTION":"«f3a9c1d07b2e4c5d8a6f»","ZONE":"Europe/Lisbon"}}`,
		`{"env":{"DATABASE":"«postgres://me:hunter22@db/x»"}}`,
		`{"env":{"KEY":"«${KEY:-hunter22}»","TOKEN":"${TOKEN}"}}`,
		`{"args":["-y","@scope/server-name@2026.8.31","--token","«c2VjcmV0=x»","--port","8080"]}`,
		`{"args":["«postgres://me:root@db/x»","postgres://me:${PASSWORD}@db/x","--config","«{\"apiKey\":\"abc\"}»"]}`,
		`{"env":{"CONN":"«Server=db;Password=abc;»","MODE":"a=b"}}`,
		`{"args":["Server=«db;Password=abc»"]}`,
		`{"args":["--api-key=«abc»","--verbose"]}`,
		`{"args":["-e","GITHUB_PAT=«abc»"]}`,
		`{"args":["--header","Authorization: Bearer «abc»"]}`,
		`{"args":["«c2VjcmV0c2VjcmV0c2VjcmV0MQ==»"]}`,
		`{"url":"«https://a.example/mcp?api_key=hunter2222»"}`,
		`{"url":"https://a.example/mcp","headers":{"Accept":"text/plain","X-Team":"«c2VjcmV0==»"}}`,
		`{"headers":{"Authorization":"Bearer ${TOKEN}"},"oauth":{"clientSecret":"«abc»"}}`,
	} {
		var e Entry
		Must(t, json.Unmarshal([]byte(strings.NewReplacer("«", "", "»", "").Replace(marked)), &e))

		replaced := e.ReplaceSecrets(func(s Secret) string {
			again, _ := e.SecretAt(s.Key)
			return "«" + again + "»"
		})
		Equal(t, "the entry", string(plainjson.Compact(replaced)), marked)
	}
}
