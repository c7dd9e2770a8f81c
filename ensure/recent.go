package ensure

import (
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// One reconcile creates a child, and the next no longer wants it. If the cache has
// yet to see the child, Prune does not find it, and nothing may cause another reconcile.

const (
	recentSets = 10_000
	// recentFor is longer than a working cache lags.
	recentFor = 5 * time.Minute
)

// recentWrites is the objects of one set that have been written, and that Prune has not seen in a list since.
type recentWrites struct {
	mu      sync.Mutex
	objects sets.Set[identity]
}

func (s *Set) rememberWrite(id identity) {
	e := s.ensurer
	e.memory.mu.Lock() // makes the Get and the Add one step
	found, _ := e.recentWrites.Get(s.label)
	recent, _ := found.(*recentWrites)
	if recent == nil {
		recent = &recentWrites{objects: sets.New[identity]()}
	}
	e.recentWrites.Add(s.label, recent, recentFor)
	e.memory.mu.Unlock()

	recent.mu.Lock()
	defer recent.mu.Unlock()
	recent.objects.Insert(id)
}

// recentWrites returns nil if there are none.
func (s *Set) recentWrites() *recentWrites {
	found, _ := s.ensurer.recentWrites.Get(s.label)
	recent, _ := found.(*recentWrites)
	return recent
}

func (r *recentWrites) forget(id identity) {
	if r != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.objects.Delete(id)
	}
}

func (r *recentWrites) isEmpty() bool {
	if r == nil {
		return true
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.objects) == 0
}

// of returns those of a kind, in a namespace or in all.
func (r *recentWrites) of(kind schema.GroupKind, namespace string) (ids []identity) {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for id := range r.objects {
		inNamespace := namespace == metav1.NamespaceAll || id.namespace == namespace
		if inNamespace && id.GroupKind == kind {
			ids = append(ids, id)
		}
	}
	return ids
}
