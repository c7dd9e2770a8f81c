package kubeio

import (
	"sync"
	"time"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

const (
	// memoryLimit is how many objects a Memory is sure to remember. It never holds more than twice that.
	memoryLimit = 100_000
	// memoryLasts is how long it is sure to remember one that nobody asks about. It drops that within twice the time, if it is in use at all.
	// A cache resyncs every 11 hours at the latest, by default, so what belongs to an owner that exists is never dropped.
	memoryLasts = 12 * time.Hour
)

// A Memory holds a value for each of the objects that were most recently asked about.
// The zero value is empty. It is safe for concurrent use.
type Memory[T comparable] struct {
	mu            sync.Mutex
	recent, older map[memoryKey]T
	since         time.Time // when recent was begun
}

// memoryKey is two hashes, as the names would take more room than the values.
type memoryKey struct{ kind, object tree.Hash }

func keyOf(id Identity) memoryKey {
	return memoryKey{tree.Hash(0).Text(id.Group).Text(id.Kind).Text(id.Namespace), tree.Hash(0).Text(id.Name)}
}

// Get returns the zero value for an unknown object.
func (m *Memory[T]) Get(id Identity) T { return m.Update(id, func(value T) T { return value }) }

// Set replaces the value of an object.
func (m *Memory[T]) Set(id Identity, value T) { m.Update(id, func(T) T { return value }) }

// Update replaces the value of an object in one step, and returns the new one. The zero value takes no room.
func (m *Memory[T]) Update(id Identity, change func(T) T) T {
	key := keyOf(id)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.recent == nil || time.Since(m.since) >= memoryLasts {
		m.age()
	}
	before, isRecent := m.recent[key]
	if !isRecent {
		before = m.older[key]
		delete(m.older, key)
	}

	var zero T
	after := change(before)
	switch {
	case after == zero:
		delete(m.recent, key)
	case !isRecent && len(m.recent) >= memoryLimit:
		m.age()
		m.recent[key] = after
	case !isRecent || after != before:
		m.recent[key] = after
	}
	return after
}

// age drops all that has not been asked about since the last time.
func (m *Memory[T]) age() { m.older, m.recent, m.since = m.recent, map[memoryKey]T{}, time.Now() }
