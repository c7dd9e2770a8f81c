package ensure

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Recreate deletes a Deployment that an autoscaler has scaled to 12, and a
// finalizer holds it. The later call that creates the new one must know of the 12.

// replaced is an object that is on its way out, for its replacement to take fields from.
type replaced struct {
	object client.Object
	set    tree.Hash // only this set, of this very owner, may use it
}

func (c *call) saveForRecreate(live client.Object) {
	if c.recreateIf == nil {
		return
	}
	c.replaced = &replaced{object: live.DeepCopyObject().(client.Object), set: c.set.hash()}
	c.remember(func(entry *cacheEntry) { entry.replaced = c.replaced })
}

// replacedObject returns what saveForRecreate saved, or nil.
func (c *call) replacedObject() client.Object {
	if c.recreateIf == nil || c.replaced == nil || c.replaced.set != c.set.hash() {
		return nil
	}
	return c.replaced.object
}
