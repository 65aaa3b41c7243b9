package match

import (
	"sync"
	"sync/atomic"
)

// memoBytes is roughly the size limit of one memo.
const memoBytes = 16 << 20

// A memo caches results that can be computed again. When it is full it drops
// everything. Real catalogs never fill it, and this way a read needs no lock.
type memo[V any] struct {
	values sync.Map
	bytes  atomic.Int64
}

func (m *memo[V]) get(key string) (V, bool) {
	value, ok := m.values.Load(key)
	v, _ := value.(V)
	return v, ok
}

// put stores v, which takes about the given number of bytes.
func (m *memo[V]) put(key string, v V, bytes int) {
	const overhead = 128
	size := int64(overhead + len(key) + bytes)
	if m.bytes.Add(size) > memoBytes {
		m.values.Clear()
		m.bytes.Store(size)
	}
	m.values.Store(key, v)
}
