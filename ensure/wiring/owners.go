package wiring

import (
	"context"
	"reflect"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
)

// owners knows whom to wake for a child or an input. A child need not have an owner
// reference, and its label is a hash. So each reconcile tells the label before it reads
// anything: a change is then either seen by that read, or wakes the owner.
type owners struct {
	tracker *checksum.Tracker
	edits   edits
	cache   client.Reader // nil without a manager

	kind         schema.GroupKind
	isNamespaced bool

	mu      sync.RWMutex
	byLabel map[string]types.NamespacedName
	labels  map[types.NamespacedName][]string // one for each Named set
}

func newOwners() *owners {
	return &owners{
		tracker: &checksum.Tracker{}, edits: edits{cache.NewExpiring()},
		byLabel: map[string]types.NamespacedName{}, labels: map[types.NamespacedName][]string{},
	}
}

func (o *owners) add(owner client.Object, label string) {
	key := client.ObjectKeyFromObject(owner)
	o.mu.Lock()
	_, isKnown := o.byLabel[label]
	if !isKnown {
		o.byLabel[label], o.labels[key] = key, append(o.labels[key], label)
	}
	o.mu.Unlock()

	// The owner may have been deleted since this reconcile read it, and no later event would tell.
	if !isKnown && o.isGone(owner) {
		o.forget(key)
	}
}

func (o *owners) isGone(owner client.Object) bool {
	if o.cache == nil {
		return false
	}
	cached := reflect.New(reflect.TypeOf(owner).Elem()).Interface().(client.Object)
	cached.GetObjectKind().SetGroupVersionKind(owner.GetObjectKind().GroupVersionKind())
	return apierrors.IsNotFound(o.cache.Get(context.Background(), client.ObjectKeyFromObject(owner), cached, client.UnsafeDisableDeepCopy))
}

func (o *owners) forget(key types.NamespacedName) {
	o.mu.Lock()
	for _, label := range o.labels[key] {
		delete(o.byLabel, label)
	}
	delete(o.labels, key)
	o.mu.Unlock()
	o.tracker.Forget(key)
}

// untrackIfGone is for an owner that was forgotten while its reconcile went on to track inputs.
func (o *owners) untrackIfGone(owner client.Object) {
	key := client.ObjectKeyFromObject(owner)
	o.mu.RLock()
	_, isKnown := o.labels[key]
	o.mu.RUnlock()
	if !isKnown {
		o.tracker.Forget(key)
	}
}

// forgetDeleted returns a handler for events of owners.
func (o *owners) forgetDeleted() handler.EventHandler {
	return handler.Funcs{DeleteFunc: func(_ context.Context, e event.DeleteEvent, queue requestQueue) {
		key := client.ObjectKeyFromObject(e.Object)
		o.forget(key)
		// A new owner of that name may have been reconciled already, and has just been forgotten too.
		queue.Add(reconcile.Request{NamespacedName: key})
	}}
}

// wakeOwner returns a handler for events of children.
func (o *owners) wakeOwner() handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(_ context.Context, child client.Object) []reconcile.Request {
		o.mu.RLock()
		defer o.mu.RUnlock()
		key, isKnown := o.byLabel[child.GetLabels()[ensure.SetLabel]]
		if isKnown {
			return []reconcile.Request{{NamespacedName: key}}
		}
		return o.referredToBy(child)
	})
}

// referredToBy is for a child that several owners share. The caller holds the mutex.
// A watch of the caller's own would not do: it could wake the owner before the Kit's cache has the change.
//
// The cache holds the children of other operators too. So an owner that has never passed
// the caller's event filter is not woken: that may be leaving it to one of those.
func (o *owners) referredToBy(child client.Object) (requests []reconcile.Request) {
	var key types.NamespacedName
	if o.isNamespaced {
		key.Namespace = child.GetNamespace()
	}
	for _, reference := range child.GetOwnerReferences() {
		key.Name = reference.Name
		_, isKnown := o.labels[key]
		if isKnown && schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind() == o.kind {
			requests = append(requests, reconcile.Request{NamespacedName: key})
		}
	}
	return requests
}
