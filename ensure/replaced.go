package ensure

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Recreate deletes a Deployment that an autoscaler has scaled to 12, and a
// finalizer holds it. The later call that creates the new one must know of the 12.
// This file keeps the old object in memory. handover.go keeps it for a later process.
//
// Only a deletion of ours hands anything on. Someone who deletes a Secret by hand
// wants a new password, not the old one.

// replacedLifetime is how long a replaced object is kept after its last use. It
// outlasts the longest back-off of a controller whose create keeps failing.
const replacedLifetime = time.Hour

// replaced is an object that Recreate has deleted.
type replaced struct {
	object           client.Object // nil once the replacement exists
	set              tree.Hash     // only this set, of this very owner, may use it
	podsReferToOwner bool          // see pods.go
}

// replacements holds objects, unlike the rest of the memory, so it drops them by itself.
type replacements struct {
	mu      sync.Mutex
	entries map[identity]*expiring
}

type expiring struct {
	replaced
	timer *time.Timer
}

// get returns the zero value if there is none.
func (r *replacements) get(id identity) replaced {
	r.mu.Lock()
	defer r.mu.Unlock()
	entry := r.entries[id]
	if entry == nil {
		return replaced{}
	}
	entry.timer.Reset(replacedLifetime)
	return entry.replaced
}

// put removes the entry if nothing in value is of use.
func (r *replacements) put(id identity, value replaced) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries[id] != nil {
		r.entries[id].timer.Stop()
		delete(r.entries, id)
	}
	if value.object == nil && !value.podsReferToOwner {
		return
	}
	if r.entries == nil {
		r.entries = map[identity]*expiring{}
	}
	r.entries[id] = &expiring{value, time.AfterFunc(replacedLifetime, func() { r.put(id, replaced{}) })}
}

func (c *call) replaced() replaced {
	if !c.mayReplace() {
		return replaced{}
	}
	found := c.set.ensurer.replacements.get(c.identity)
	if found.set != c.set.hash() {
		return replaced{}
	}
	return found
}

func (c *call) rememberReplaced(value replaced) {
	if !c.set.dryRun && c.mayReplace() {
		value.set = c.set.hash()
		c.set.ensurer.replacements.put(c.identity, value)
	}
}

// replacedObject returns the object that a create is to take fields from, or nil.
func (c *call) replacedObject() client.Object {
	object := c.replaced().object
	if object == nil && c.handover != nil {
		object = c.handover.old
	}
	if object != nil {
		c.sources = append(c.sources, object)
	}
	return object
}

func (c *call) forgetReplacedObject() {
	c.rememberReplaced(replaced{podsReferToOwner: c.replaced().podsReferToOwner})
}

// beginReplacement comes just before Recreate's deletion, and returns the version to delete.
// If the object will linger, it is marked, so that a later process knows whose deletion that is.
func (c *call) beginReplacement(ctx context.Context, d deletion, lingers bool) (client.Object, error) {
	live, annotations := d.live, map[string]string{}
	hasGracePeriod := c.GroupKind == schema.GroupKind{Kind: "Pod"}
	lingers = lingers || hasGracePeriod
	if lingers && !isMarkedForDeletion(live) {
		annotations[marks.DeletionAnnotation] = ""
	}
	if d.isSaved {
		annotations[marks.HandoverAnnotation] = string(live.GetUID())
	}
	if len(annotations) > 0 {
		marked, err := c.mark(ctx, live, annotations)
		switch {
		case err == nil:
			live = marked
		case !isRefusal(err), d.copy != nil: // a policy may forbid updates and allow the deletion
			return nil, err
		}
	}
	if d.isSaved {
		if err := c.saveHandover(ctx, d, hasHandoverMark(live)); err != nil {
			return nil, err
		}
	}
	c.rememberReplaced(replaced{object: withOwnPolicy(live), podsReferToOwner: c.podsReferToOwner})
	return live, nil
}

func isMarkedForDeletion(live client.Object) bool {
	_, isMarked := live.GetAnnotations()[marks.DeletionAnnotation]
	return isMarked
}

// resumeReplacement picks up a terminating object that an earlier process has deleted.
func (c *call) resumeReplacement(live client.Object) error {
	known := c.replaced().object
	if known != nil && known.GetUID() == live.GetUID() {
		return nil
	}
	if !c.mayReplace() || !isMarkedForDeletion(live) {
		c.forgetReplacedObject()
		return nil
	}
	if !c.direct {
		return errReadAgain // a cache's transform may have removed what is to be handed on
	}
	mayHavePods := c.GroupKind == statefulSetKind && c.wantsReference()
	c.rememberReplaced(replaced{object: withOwnPolicy(live), podsReferToOwner: mayHavePods})
	return nil
}

// abandonReplacement is for an object that has gone, and is no longer wanted.
func (c *call) abandonReplacement(ctx context.Context) error {
	if c.set.dryRun || c.set.paused {
		return nil
	}
	old := c.set.ensurer.replacements.get(c.identity).object
	wasSavedHere := old != nil && hasHandoverMark(old)
	if wasSavedHere || c.mayHaveEarlierHandover(ctx) {
		if err := c.discardHandover(ctx); err != nil {
			return err
		}
	}
	c.set.ensurer.replacements.put(c.identity, replaced{})
	return nil
}

// mayHaveEarlierHandover is for one that an earlier process has left for a Secret. That is a
// Secret too, so a cache of all Secrets can tell. Behind a filtered one, each process must look once.
func (c *call) mayHaveEarlierHandover(ctx context.Context) bool {
	if c.GroupKind != secretKind {
		return false
	}
	holder, ctx := c.blankHolder(ctx)
	if c.set.ensurer.filtered {
		return !c.set.ensurer.memory.get(holderIdentity(holder)).isMissingHandover
	}
	return c.set.ensurer.client.Get(ctx, client.ObjectKeyFromObject(holder), c.blank()) == nil
}

// finishReplacement is for a live object that is not being deleted: the replacement, or the old one after all.
func (c *call) finishReplacement(ctx context.Context, live client.Object) error {
	pending := c.replaced()
	if pending.object != nil {
		c.forgetReplacedObject()
	}
	if !pending.podsReferToOwner || c.set.dryRun {
		return nil
	}
	set, err := asStatefulSet(live)
	if err != nil || set.Status.ObservedGeneration == 0 { // its controller has yet to adopt the pods
		return err
	}
	if err := c.removeOwnerFromPods(ctx, live); err != nil {
		return err
	}
	c.rememberReplaced(replaced{})
	return nil
}
