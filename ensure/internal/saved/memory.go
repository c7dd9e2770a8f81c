package saved

import (
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// lifetime is how long a replaced object is kept after its last use. It
// outlasts the longest back-off of a controller whose create keeps failing.
const lifetime = time.Hour

// Memory holds whole objects, so it drops them by itself. The zero value is empty.
type Memory struct {
	mu      sync.Mutex
	entries map[kubeio.Identity]*expiring

	isEmpty kubeio.Memory[bool] // by holder: the server has said that it does not exist
}

type expiring struct {
	object client.Object
	set    tree.Hash // only this set, of this very owner, may use it
	timer  *time.Timer
}

// Recall returns what Remember was last given.
func (s Slot) Recall() client.Object {
	if found := s.memory.get(s.call.Identity); found.object != nil && found.set == s.call.Set.Owner.Hash() {
		return found.object
	}
	return nil
}

// Remember keeps the object that we have deleted for the later calls of this set, or drops it for nil. A dry run leaves no trace.
func (s Slot) Remember(deleted client.Object) {
	if s.call.Writer.Stores() {
		s.memory.put(s.call.Identity, deleted, s.call.Set.Owner.Hash())
	}
}

func (m *Memory) get(id kubeio.Identity) expiring {
	m.mu.Lock()
	defer m.mu.Unlock()
	entry := m.entries[id]
	if entry == nil {
		return expiring{}
	}
	entry.timer.Reset(lifetime)
	return *entry
}

func (m *Memory) put(id kubeio.Identity, object client.Object, set tree.Hash) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries[id] != nil {
		m.entries[id].timer.Stop()
		delete(m.entries, id)
	}
	if object == nil {
		return
	}
	if m.entries == nil {
		m.entries = map[kubeio.Identity]*expiring{}
	}
	m.entries[id] = &expiring{object, set, time.AfterFunc(lifetime, func() { m.put(id, nil, 0) })}
}
