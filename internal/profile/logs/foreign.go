package logs

import "strings"

// foreignRecord names the program of a record that would pass for Claude Code's and give wrong totals, or else returns "".
func foreignRecord(rec *record) string {
	switch {
	case rec.kind != "user" && rec.kind != "assistant":
		return ""
	case rec.message.Get("parts") != "":
		return "Qwen Code, which profile does not read"
	case strings.HasPrefix(rec.session, "session-") && rec.text.Get("version").Inner() == "1.0.0":
		return "iFlow, which profile does not read"
	}
	return ""
}

// foreignDocument names the program of a file that has tokens in a form that is not read, or else returns "".
func foreignDocument(start Raw) string {
	switch {
	case start.startsLike(`{"data":[{"traceID":`):
		return "Jaeger's own format: export the traces as OTLP JSON"
	case start.startsLike(`{"id":"msg_`) && start.Get("sessionID") != "":
		return "an older OpenCode: save each session with opencode export"
	}
	return ""
}
