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

// Replaced is what this process knows of a replacement that is under way. The zero value is none.
type Replaced struct {
	// Object is the one that we have deleted. It is nil once the replacement exists.
	Object client.Object
	// PodsReferToOwner says that a StatefulSet's pods have a reference that is yet to come off.
	PodsReferToOwner bool

	set tree.Hash // only this set, of this very owner, may use it
}

// Memory holds whole objects, so it drops them by itself. The zero value is empty.
type Memory struct {
	mu      sync.Mutex
	entries map[kubeio.Identity]*expiring

	isEmpty kubeio.Memory[bool] // by holder: the server has said that it does not exist
}

type expiring struct {
	Replaced
	timer *time.Timer
}

// Recall returns what Remember was last given.
func (s Slot) Recall() Replaced {
	if found := s.memory.get(s.call.Identity); found.set != 0 && found.set == s.call.Set.Owner.Hash() {
		return found
	}
	return Replaced{}
}

// Remember keeps a value for the later calls of this set. A dry run leaves no trace.
func (s Slot) Remember(value Replaced) {
	if s.call.Writer.Stores() {
		value.set = s.call.Set.Owner.Hash()
		s.memory.put(s.call.Identity, value)
	}
}

func (m *Memory) get(id kubeio.Identity) Replaced {
	m.mu.Lock()
	defer m.mu.Unlock()
	entry := m.entries[id]
	if entry == nil {
		return Replaced{}
	}
	entry.timer.Reset(lifetime)
	return entry.Replaced
}

// put removes the entry if nothing in value is of use.
func (m *Memory) put(id kubeio.Identity, value Replaced) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.entries[id] != nil {
		m.entries[id].timer.Stop()
		delete(m.entries, id)
	}
	if value.Object == nil && !value.PodsReferToOwner {
		return
	}
	if m.entries == nil {
		m.entries = map[kubeio.Identity]*expiring{}
	}
	m.entries[id] = &expiring{value, time.AfterFunc(lifetime, func() { m.put(id, Replaced{}) })}
}
