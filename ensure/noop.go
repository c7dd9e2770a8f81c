package ensure

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Nearly every call is the same as the last: the same desired object, and the
// same live one or that with a new status. Two hashes show that, at a fraction
// of the cost of plan.Decide.

// A noOp is a desired object and a live one that were found to match. The zero value matches nothing.
type noOp struct {
	desired tree.Hash // with the options and the set
	uid     tree.Hash
	version string
	content tree.Hash         // of that version, apart from its status
	values  int               // see countValues
	record  *plan.ApplyRecord // the outcome of the last apply, if that is known

	allButManagedFields tree.Hash // of the reply to that apply; see mayHaveLostManagedFields
}

// recordFor returns the record of the last apply to this very object, or nil.
func (n noOp) recordFor(live client.Object) *plan.ApplyRecord {
	if n.uid != uidOf(live) {
		return nil
	}
	return n.record
}

// isKnownNoOp reports whether neither the live object nor the desired one has
// changed, apart from status, since they were found to match.
func (c *call) isKnownNoOp(live client.Object) bool {
	last := c.noOp
	if last.desired == 0 || last.uid != uidOf(live) || last.desired != c.desiredHash() {
		return false
	}
	if last.version == live.GetResourceVersion() {
		return true
	}
	hasLostManagedFields := c.direct && len(live.GetManagedFields()) == 0
	if hasLostManagedFields || last.content == 0 || last.content != contentHash(live) {
		return false
	}
	last.version = live.GetResourceVersion()
	c.remember(func(entry *cacheEntry) { entry.noOp = last })
	c.saw(live)
	return true
}

// rememberUpToDate records that live is as desired.
func (c *call) rememberUpToDate(live client.Object, record *plan.ApplyRecord) {
	c.noOp = noOp{
		desired: c.desiredHash(),
		uid:     uidOf(live),
		version: live.GetResourceVersion(),
		content: contentHash(live),
		values:  countValues(live),
		record:  record,
	}
	c.remember(func(entry *cacheEntry) { entry.noOp, entry.postponed = c.noOp, nil })
	c.saw(live)
}

func (c *call) forgetNoOp() {
	c.noOp = noOp{}
	c.remember(func(entry *cacheEntry) { entry.noOp = noOp{} })
}

// desiredHash covers all that goes into a plan.Request. It is zero if the desired object has no JSON form.
func (c *call) desiredHash() tree.Hash {
	h := c.set.hash().Text(c.gvk.Version).Number(uint64(c.pathsHash)).Number(uint64(c.reference)).Flag(c.createOnly)
	h = h.Flag(c.wantsReference())
	for _, manager := range c.takeOver {
		h = h.Text(manager)
	}
	h, ok := h.Object(c.desired)
	if !ok {
		return 0
	}
	return h
}

// hash identifies the set and the very owner.
func (s *Set) hash() tree.Hash {
	h := tree.Hash(0).Text(s.label)
	if s.owner != nil {
		h = h.Text(string(s.owner.GetUID())).Text(s.ownerKind.Version)
	}
	return h
}

// contentHash returns a hash that only a status update leaves the same, or zero.
func contentHash(live client.Object) tree.Hash {
	h, entries := uidOf(live), live.GetManagedFields()
	for i := range entries {
		if entries[i].Subresource != "status" {
			h = h.Text(entries[i].Manager).Bytes(fieldset.Raw(&entries[i]))
		}
	}
	// The generation covers all but the metadata.
	if len(entries) > 0 && live.GetGeneration() > 0 {
		h = h.Number(uint64(live.GetGeneration()))
		live = &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
			Labels:          live.GetLabels(),
			Annotations:     live.GetAnnotations(),
			OwnerReferences: live.GetOwnerReferences(),
			Finalizers:      live.GetFinalizers(),
		}}
	}
	h, ok := h.Object(live)
	if !ok {
		return 0
	}
	return h
}
