package ensure

import (
	"sync"

	"k8s.io/utils/lru"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// memoryLimit is the number of objects that an Ensurer remembers.
const memoryLimit = 100_000

// memory is what an Ensurer knows of the objects it has handled most recently. It is safe for concurrent use.
type memory struct {
	mu      sync.Mutex // makes update one step
	entries *lru.Cache // memoryKey to cacheEntry
}

// A cacheEntry has one part for each job. No job reads another's part.
type cacheEntry struct {
	seen      lastSeen      // notices a stale cache; see stalecache.go
	noOp      noOp          // spares the work of finding an object unchanged; see noop.go
	postponed *postponement // spaces out the checks of whether pods still need it; see inuse.go
	writes    *writeHistory // notices a write loop; see writeloop.go
	asOwner   *ownerVersion // see owner.go
	reported  *statusWrite  // spares writes of an owner's status; see ownerstatus.go

	claimsChecked     tree.Hash // the generation of a StatefulSet whose claims need no more listing; see capacity.go
	isWitness         bool      // it has been seen to exist; see witness.go
	isMissingHandover bool      // the server has said that it does not exist; see replaced.go
}

func newMemory(limit int) *memory { return &memory{entries: lru.New(limit)} }

// memoryKey is two hashes, as the names would take more room than the entry.
type memoryKey struct{ kind, object tree.Hash }

func keyOf(id identity) memoryKey {
	return memoryKey{tree.Hash(0).Text(id.Group).Text(id.Kind).Text(id.namespace), tree.Hash(0).Text(id.name)}
}

// get returns the zero entry for an unknown object.
func (m *memory) get(id identity) cacheEntry {
	found, _ := m.entries.Get(keyOf(id))
	entry, _ := found.(cacheEntry)
	return entry
}

func (m *memory) update(id identity, change func(*cacheEntry)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	entry := m.get(id)
	change(&entry)
	m.entries.Add(keyOf(id), entry)
}

// remember changes the entry of the call's object. A dry run leaves no trace.
func (c *call) remember(change func(*cacheEntry)) {
	if !c.set.dryRun {
		c.set.ensurer.memory.update(c.identity, change)
	}
}
