package checksum

import (
	"context"
	"maps"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// A Tracker remembers which owners use which inputs, and turns an event on a
// Secret or ConfigMap into requests for just those owners. It learns through
// [Track], and holds names, UIDs, selectors and digests, never content. An event is
// looked up by the object's name and labels, without going through all owners.
//
// Use one Tracker per controller. The zero value is ready and safe for concurrent
// use. A Tracker must not be copied after its first use.
type Tracker struct {
	mu          sync.RWMutex
	owners      map[types.NamespacedName]*tracked
	byName      map[trackedName]sets.Set[types.NamespacedName]
	byLabels    selectorIndex
	cacheFields sync.Map                 // the field name of each informer's index
	indexing    sync.Mutex               // held while an index is added
	summaries   map[trackedName]*summary // what ByVersion has read
	forgotten   int                      // inputs, since unused summaries were last dropped

	decisions map[types.NamespacedName]map[string]*decision // by owner and workload
}

// A scope is the objects of one kind in one namespace.
type scope struct {
	kind      kind
	namespace string
}

type trackedName struct {
	scope
	name string
}

// tracked is what one owner has put into the indexes.
type tracked struct {
	reconcile reconcileKey
	names     []trackedName
	selectors []*trackedSelector
}

// hasOnlyNames reports whether these very inputs are tracked, and all by name.
func (t *tracked) hasOnlyNames(namespace string, in inputs) bool {
	if t == nil || len(t.selectors) > 0 || len(in.selectors) > 0 || len(t.names) != len(in.named) {
		return false
	}
	return !slices.ContainsFunc(t.names, func(name trackedName) bool {
		return name.namespace != namespace || in.named[objectID{name.kind, name.name}] == nil
	})
}

// A reconcileKey tells one reconcile of an owner from the next.
type reconcileKey struct {
	id         types.UID
	generation int64
}

func reconcileKeyOf(ctx context.Context, owner client.Object) reconcileKey {
	if id := controller.ReconcileIDFromContext(ctx); id != "" {
		return reconcileKey{id: id}
	}
	return reconcileKey{id: owner.GetUID(), generation: owner.GetGeneration()}
}

// Secrets returns the handler for a watch on Secrets:
//
//	Watches(&corev1.Secret{}, tracker.Secrets())
//
// It needs only metadata, so WatchesMetadata works too. In that case give [Stamp]
// a reader that asks the API server, and [ByVersion] to spare most requests: a second
// cache can lag behind the watch, and the change would be missed.
func (t *Tracker) Secrets() handler.EventHandler {
	return t.handler(kindSecret)
}

// ConfigMaps is [Tracker.Secrets] for a watch on ConfigMaps.
func (t *Tracker) ConfigMaps() handler.EventHandler {
	return t.handler(kindConfigMap)
}

// handler enqueues the owners of an event's object. On an update it maps both the
// old and the new object, which covers one that stops matching a selector.
func (t *Tracker) handler(k kind) handler.EventHandler {
	return eventHandler{t, k, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []reconcile.Request {
		if t == nil || kube.IsNil(obj) { // Track reports a nil tracker, where an error can be returned
			return nil
		}
		var requests []reconcile.Request
		in := scope{k, obj.GetNamespace()}

		t.mu.RLock()
		defer t.mu.RUnlock()
		for owner := range t.byName[trackedName{in, obj.GetName()}] {
			requests = append(requests, reconcile.Request{NamespacedName: owner})
		}
		for _, owner := range t.byLabels.owners(in, obj.GetLabels()) {
			requests = append(requests, reconcile.Request{NamespacedName: owner})
		}
		return requests
	})}
}

// An eventHandler drops the summary of a deleted object before it passes the event on.
type eventHandler struct {
	tracker *Tracker
	kind    kind
	handler.EventHandler
}

func (h eventHandler) Delete(ctx context.Context, e event.DeleteEvent, queue workqueue.TypedRateLimitingInterface[reconcile.Request]) {
	if h.tracker != nil && !kube.IsNil(e.Object) {
		h.tracker.forgetContent(trackedName{scope{h.kind, e.Object.GetNamespace()}, e.Object.GetName()})
	}
	h.EventHandler.Delete(ctx, e, queue)
}

// Forget drops all that is tracked for an owner. Call it when the owner of a
// request is not found.
func (t *Tracker) Forget(owner types.NamespacedName) {
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if entry := t.owners[owner]; entry != nil {
		t.forgotten += len(entry.names) + len(entry.selectors)
	}
	t.forget(owner)
	delete(t.decisions, owner)

	// Now and then, so that the cost for each owner does not grow with their number.
	if 4*t.forgotten >= len(t.summaries) || len(t.owners) == 0 {
		t.forgotten = 0
		maps.DeleteFunc(t.summaries, func(name trackedName, s *summary) bool {
			return len(t.byName[name]) == 0 && len(t.byLabels.owners(name.scope, s.labels)) == 0
		})
	}
}

// lastDecision returns the zero value if there is none.
func (t *Tracker) lastDecision(owner client.Object, workload string) decision {
	if t == nil {
		return decision{}
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	return ptr.Deref(t.decisions[client.ObjectKeyFromObject(owner)][workload], decision{})
}

func (t *Tracker) decide(owner client.Object, workload string, d decision) {
	if t == nil {
		return
	}
	key := client.ObjectKeyFromObject(owner)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.decisions[key] == nil {
		t.decisions[key] = map[string]*decision{}
	}
	t.decisions[key][workload] = &d
}

func (t *Tracker) forget(owner types.NamespacedName) {
	entry := t.owners[owner]
	if entry == nil {
		return
	}
	delete(t.owners, owner)
	for _, name := range entry.names {
		if t.byName[name].Delete(owner).Len() == 0 {
			delete(t.byName, name)
		}
	}
	for _, sel := range entry.selectors {
		t.byLabels.remove(sel)
	}
}

// track adds in to what this reconcile has tracked, and drops what earlier ones did.
// An input of a later call in this reconcile is untracked until that call, which loses
// nothing: the call tracks it again before reading it.
func (t *Tracker) track(ctx context.Context, owner client.Object, namespace string, in inputs) {
	key, now := client.ObjectKeyFromObject(owner), reconcileKeyOf(ctx, owner)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.owners == nil { // every call that stores anything tracks first
		t.owners, t.byName = map[types.NamespacedName]*tracked{}, map[trackedName]sets.Set[types.NamespacedName]{}
		t.summaries, t.decisions = map[trackedName]*summary{}, map[types.NamespacedName]map[string]*decision{}
	}
	last := t.owners[key]
	if last.hasOnlyNames(namespace, in) { // as in nearly every reconcile
		last.reconcile = now
		return
	}
	if last != nil && last.reconcile != now {
		t.forget(key)
	}
	if in.empty() {
		return
	}
	entry := t.owners[key]
	if entry == nil {
		entry = &tracked{reconcile: now}
		t.owners[key] = entry
	}
	for id := range in.named {
		name := trackedName{scope{id.kind, namespace}, id.name}
		if t.byName[name] == nil {
			t.byName[name] = sets.New[types.NamespacedName]()
		}
		if !t.byName[name].Has(key) {
			t.byName[name].Insert(key)
			entry.names = append(entry.names, name)
		}
	}
	for _, sel := range in.selectors {
		where, text := scope{sel.kind, namespace}, sel.labels.String()
		if !slices.ContainsFunc(entry.selectors, func(other *trackedSelector) bool { return other.scope == where && other.text == text }) {
			added := &trackedSelector{scope: where, owner: key, labels: sel.labels, text: text, required: requiredValues(sel.labels)}
			t.byLabels.add(added)
			entry.selectors = append(entry.selectors, added)
		}
	}
}
