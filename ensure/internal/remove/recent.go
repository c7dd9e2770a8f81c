package remove

import (
	"cmp"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
)

// recentWrites is the objects of one set that have been written, and that no list has shown since. The nil one is empty.
//
// One reconcile creates a child, and the next no longer wants it. If the cache has yet
// to see the child, a list does not find it, and nothing may cause another reconcile.
type recentWrites struct {
	mu      sync.Mutex
	written map[kubeio.Identity]time.Time
	expiry  *time.Timer // for those of a kind that is never listed
}

// NoteWrite records that an object of the set has been written.
func (p *Pruner) NoteWrite(id kubeio.Identity) {
	if group := kinds.DefinedGroup(id.GroupKind, id.Name); group != "" {
		p.Set.Cluster.NoteDefined(group)
	}
	r := p.Memory.recent.Update(kubeio.Identity{Name: p.Set.Owner.Label}, func(r *recentWrites) *recentWrites { return cmp.Or(r, &recentWrites{}) })
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.written == nil {
		r.written, r.expiry = map[kubeio.Identity]time.Time{}, time.AfterFunc(kubeio.MaxCacheLag, r.expire)
	}
	r.written[id] = time.Now()
}

func (r *recentWrites) expire() {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.written, func(_ kubeio.Identity, at time.Time) bool { return time.Since(at) >= kubeio.MaxCacheLag })
	if len(r.written) == 0 {
		r.written, r.expiry = nil, nil
	} else {
		r.expiry.Reset(kubeio.MaxCacheLag)
	}
}

func (p *Pruner) recentWrites() *recentWrites {
	return p.Memory.recent.Get(kubeio.Identity{Name: p.Set.Owner.Label})
}

func (r *recentWrites) forget(id kubeio.Identity) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if delete(r.written, id); r.written != nil && len(r.written) == 0 {
		r.expiry.Stop()
		r.written, r.expiry = nil, nil
	}
}

// of returns those of a kind, in some namespaces.
func (r *recentWrites) of(kind schema.GroupKind, namespaces []string) (ids []kubeio.Identity) {
	if r == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for id := range r.written {
		if id.GroupKind == kind && isIn(namespaces, id.Namespace) {
			ids = append(ids, id)
		}
	}
	return ids
}
