package pyramid

import (
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/terrella-viewer/terrella/terrain/healpix"
)

const memoEntries = 768

// memo remembers recent results for the tiles of layers. Callers that want the same one share its computation.
type memo[T any] struct {
	entries *lru.Cache[memoKey, func() (T, error)]
}

type memoKey struct {
	layer int
	tile  healpix.Key
}

func newMemo[T any]() *memo[T] {
	entries, _ := lru.New[memoKey, func() (T, error)](memoEntries) // only a size below 1 fails
	return &memo[T]{entries}
}

func (m *memo[T]) get(layer int, tile healpix.Key, compute func() (T, error)) (T, error) {
	key := memoKey{layer, tile}
	if result, found := m.entries.Get(key); found {
		return result()
	}
	result := sync.OnceValues(compute)
	if earlier, found, _ := m.entries.PeekOrAdd(key, result); found {
		return earlier()
	}
	return result()
}
