package anthropic

import (
	"strings"

	"github.com/tidwall/gjson"

	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
)

// readUsage takes what an event tells of the bill. Its counts are running totals, so a later one replaces an earlier one.
func readUsage(reply *wire.Reply, usage gjson.Result) {
	readCounts(&reply.Usage, usage)

	terms := &reply.Terms
	terms.SetTier(usage.Get("service_tier").Str)
	terms.SetTier(usage.Get("speed").Str)
	if region := usage.Get("inference_geo").Str; region != "" && region != "global" && region != "not_available" {
		terms.Region = strings.Clone(region)
	}
	for counter, count := range usage.Get("server_tool_use").Map() {
		if tool := strings.TrimSuffix(counter, "_requests"); tool != "web_fetch" { // that one is free
			terms.SetUses(strings.Clone(tool), count.Int())
		}
	}

	if passes := usage.Get("iterations").Array(); len(passes) > 0 {
		readPasses(reply, passes)
	}
}

func readCounts(into *transcript.Usage, usage gjson.Result) {
	counts := map[string]*int64{
		"input_tokens":                             &into.Input,
		"output_tokens":                            &into.Output,
		"cache_creation_input_tokens":              &into.CacheWrite,
		"cache_read_input_tokens":                  &into.CacheRead,
		"cache_creation.ephemeral_1h_input_tokens": &into.CacheWriteHour,
	}
	for path, count := range counts {
		if value := usage.Get(path); value.Type == gjson.Number {
			*count = value.Int()
		}
	}
}

// readPasses takes the work inside a reply that is billed, but left out of its own counts.
func readPasses(reply *wire.Reply, passes []gjson.Result) {
	terms := &reply.Terms
	terms.Nested = nil
	terms.Unread = nil

	for _, pass := range passes {
		var used transcript.Usage
		readCounts(&used, pass)

		switch kind := pass.Get("type").Str; kind {
		case "message":
		case "compaction":
			reply.Usage.Add(used)
		case "advisor_message":
			terms.Nested = append(terms.Nested, transcript.Nested{Model: strings.Clone(pass.Get("model").Str), Usage: used})
		default:
			terms.Unread = append(terms.Unread, "work of the kind "+kind+" inside a reply")
		}
	}
}

// TermsOf returns what a usage object says of the bill besides its counts.
func TermsOf(usage string) transcript.Terms {
	var reply wire.Reply
	readUsage(&reply, gjson.Parse(usage))
	return reply.Terms
}
