package wiring

import (
	"context"
	"slices"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/workloadkit/workloadkit/ensure"
)

// places knows in which of several watched namespaces each set has children. The cache has
// an index for each namespace, so a list in all of them would cost as much as one in each.
type places struct {
	watched []string // sorted

	mu     sync.RWMutex
	counts map[place]int
}

type place struct{ label, namespace string }

func newPlaces(watched []string) *places { return &places{watched: watched, counts: map[place]int{}} }

// counting returns a handler that counts a child before next wakes its owner.
func (p *places) counting(next handler.EventHandler) handler.EventHandler {
	if len(p.watched) == 1 {
		return next
	}
	return countingHandler{next, p}
}

func (p *places) add(child client.Object, n int) {
	at := place{child.GetLabels()[ensure.SetLabel], child.GetNamespace()}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.counts[at] += n; p.counts[at] == 0 {
		delete(p.counts, at)
	}
}

// narrow leaves out the watched namespaces in which a set has nothing. It never returns none, as a list is what starts an optional kind's watch.
func (p *places) narrow(namespaces []string, label string) (occupied []string) {
	if len(p.watched) == 1 {
		return namespaces
	}
	p.mu.RLock()
	defer p.mu.RUnlock()
	for _, namespace := range namespaces {
		if _, isWatched := slices.BinarySearch(p.watched, namespace); !isWatched || p.counts[place{label, namespace}] > 0 {
			occupied = append(occupied, namespace)
		}
	}
	if len(occupied) == 0 {
		return namespaces[:1]
	}
	return occupied
}

// A countingHandler is no handler.Funcs, which would give the queue's priorities a second time.
type countingHandler struct {
	handler.EventHandler
	places *places
}

func (h countingHandler) Create(ctx context.Context, e event.CreateEvent, queue requestQueue) {
	h.places.add(e.Object, 1)
	h.EventHandler.Create(ctx, e, queue)
}

func (h countingHandler) Update(ctx context.Context, e event.UpdateEvent, queue requestQueue) {
	h.places.add(e.ObjectNew, 1)
	h.places.add(e.ObjectOld, -1)
	h.EventHandler.Update(ctx, e, queue)
}

func (h countingHandler) Delete(ctx context.Context, e event.DeleteEvent, queue requestQueue) {
	h.places.add(e.Object, -1)
	h.EventHandler.Delete(ctx, e, queue)
}
