package gateway

import (
	"hash/maphash"

	"toolfit/internal/model/tokens"
	"toolfit/internal/model/transcript"
	"toolfit/internal/model/wire"
)

// minCached is the shortest context that the providers cache.
const minCached = 1024

var cacheSeed = maphash.MakeSeed()

// A cache counts a scripted request's tokens as a provider would bill them:
// the longest start that an earlier request had is read from the cache, and
// the rest is written to it. Each trial starts cold.
type cache struct{ seen map[uint64]bool }

func (c *cache) usage(request *wire.Request) transcript.Usage {
	var (
		start  maphash.Hash // of the request so far
		starts []uint64     // those that are long enough to be cached
		total  int64
		read   int64
	)
	start.SetSeed(cacheSeed)
	add := func(text string, size int64) {
		start.WriteString(text)
		total += size
		if total < minCached {
			return
		}

		starts = append(starts, start.Sum64())
		if c.seen[start.Sum64()] {
			read = total
		}
	}

	for _, tool := range request.Tools {
		text := tool.Text()
		add(text, tokens.Count(text))
	}
	for _, block := range request.Blocks {
		add(block.Text, block.Tokens())
	}
	if !request.Cached || total < minCached {
		return transcript.Usage{Input: total}
	}

	if c.seen == nil {
		c.seen = map[uint64]bool{}
	}
	for _, key := range starts {
		c.seen[key] = true
	}
	return transcript.Usage{CacheRead: read, CacheWrite: total - read}
}
