// Package tokens estimates token counts where no provider reports them. It
// uses the o200k vocabulary for every model: ratios between texts carry over
// to other tokenizers far better than the counts themselves do.
package tokens

import (
	"hash/maphash"
	"sync"

	"github.com/tiktoken-go/tokenizer/codec"
)

// remembered bounds the memory spent on counts of texts seen before.
const remembered = 1 << 17

var (
	vocabulary = sync.OnceValue(codec.NewO200kBase)
	seed       = maphash.MakeSeed()

	mu     sync.Mutex
	counts = map[uint64]int{}
)

// Count returns the number of tokens in text. An agent sends its whole history
// with every request, so each distinct text is tokenized only once.
func Count(text string) int64 {
	key := maphash.String(seed, text)
	mu.Lock()
	n, ok := counts[key]
	mu.Unlock()
	if ok {
		return int64(n)
	}
	n, _ = vocabulary().Count(text) // fails only in a strict mode that we do not set
	mu.Lock()
	defer mu.Unlock()
	if len(counts) >= remembered {
		clear(counts)
	}
	counts[key] = n
	return int64(n)
}

// Image returns the tokens of a picture by Anthropic's rule: one for every 750
// pixels, after scaling down to about 1,600 tokens.
func Image(width, height int) int64 { return min(int64(width)*int64(height)/750, 1600) }
