package packctl

import (
	"sync"

	"toolfit/internal/packctl/pack"
	"toolfit/internal/support/fingerprint"
)

// Packs loads a pack once for all of a command's targets that give it the same variables.
type Packs struct {
	mu     sync.Mutex
	loaded map[string]func() (*pack.Pack, error)
}

// maxPacks bounds the memory where every target has variables of its own, and nothing can be shared.
const maxPacks = 8

// Load returns a pack that must not be changed. A nil Packs loads it each time.
func (ps *Packs) Load(dir string, options pack.Options) (*pack.Pack, error) {
	load := func() (*pack.Pack, error) { return pack.Load(dir, options) }
	if ps == nil {
		return load()
	}

	ps.mu.Lock()
	key := fingerprint.Of([]any{dir, options})
	if ps.loaded[key] == nil {
		if len(ps.loaded)%maxPacks == 0 {
			ps.loaded = map[string]func() (*pack.Pack, error){}
		}
		ps.loaded[key] = sync.OnceValues(load)
	}
	load = ps.loaded[key]
	ps.mu.Unlock()

	return load()
}
