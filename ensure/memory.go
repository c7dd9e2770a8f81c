package ensure

import (
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// memoryLimit is the number of objects that an Ensurer remembers.
const memoryLimit = 100_000

// memory is what an Ensurer knows of the objects it has handled most recently.
type memory struct {
	memos   *lru.Cache
	writing *sync.Mutex
}

func newMemory(limit int) memory { return memory{lru.New(limit), &sync.Mutex{}} }

// memoryKey is two hashes, as the names would take more room than the memo.
type memoryKey struct{ kind, object tree.Hash }

func keyOf(id identity) memoryKey {
	return memoryKey{tree.Hash(0).Text(id.Group).Text(id.Kind).Text(id.namespace), tree.Hash(0).Text(id.name)}
}

func (m memory) get(id identity) memo {
	found, _ := m.memos.Get(keyOf(id))
	known, _ := found.(memo)
	return known
}

// replace stores next in place of last. If a concurrent call has stored something
// since, it is not known whose is newer, so the next call reads past the cache.
func (m memory) replace(id identity, last, next memo) {
	m.writing.Lock()
	defer m.writing.Unlock()
	if current := m.get(id); current != last && (current.version != next.version || current.doubt) {
		next.doubt = true
	}
	m.memos.Add(keyOf(id), next)
}

// memo is the newest state in which an object has been seen. The zero value is an unknown object.
type memo struct {
	version string
	uid     tree.Hash
	gone    bool // it has been seen not to exist; version and uid are its last
	doubt   bool // a write was sent, and its outcome is not known

	fingerprint tree.Hash    // the desired object that this version matches
	content     tree.Hash    // of this version, apart from its status
	recall      *plan.Recall // the outcome of the last apply

	// What a replacement takes from an object that is being recreated, and for which set.
	inheritance *tree.Node
	heir        tree.Hash
}

func uidOf(obj client.Object) tree.Hash { return tree.Hash(0).Text(string(obj.GetUID())) }

func (m memo) is(live client.Object) bool {
	return !m.gone && m.version == live.GetResourceVersion() && m.uid == uidOf(live)
}

// contentOf returns a hash that only a status update leaves the same, or zero.
func contentOf(live client.Object) tree.Hash {
	h, entries := uidOf(live), live.GetManagedFields()
	for i := range entries {
		if entries[i].Subresource != "status" {
			h = h.Text(entries[i].Manager).Bytes(fieldset.Raw(&entries[i]))
		}
	}
	if len(entries) > 0 && live.GetGeneration() > 0 { // the generation covers all but the metadata
		h = h.Number(uint64(live.GetGeneration()))
		live = &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
			Labels: live.GetLabels(), Annotations: live.GetAnnotations(), OwnerReferences: live.GetOwnerReferences(), Finalizers: live.GetFinalizers(),
		}}
	}
	if h, ok := h.Object(live); ok {
		return h
	}
	return 0
}

func (m memo) recallFor(live client.Object) *plan.Recall {
	if m.uid != uidOf(live) {
		return nil
	}
	return m.recall
}

// newerThan reports whether a cache that shows this object, or none, is behind what has been seen.
func (m memo) newerThan(cached client.Object) bool {
	switch {
	case m.version == "":
		return false
	case cached == nil:
		return !m.gone
	case m.gone && m.uid == uidOf(cached):
		return true
	case m.version == cached.GetResourceVersion():
		return false
	}
	order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), m.version)
	return err != nil || order < 0
}

func (c *call) remember(known memo) {
	if !c.set.dryRun {
		c.set.ensurer.memory.replace(c.identity, c.memo, known)
	}
	c.memo = known
}

// rememberRead records what a read past the cache showed.
func (c *call) rememberRead(live client.Object) {
	known := c.memo
	switch known.doubt = false; {
	case live == nil:
		known.gone, known.fingerprint, known.recall = true, 0, nil
	case !known.is(live):
		known.recall = known.recallFor(live)
		known.version, known.uid, known.gone, known.fingerprint = live.GetResourceVersion(), uidOf(live), false, 0
	}
	c.remember(known)
}

// rememberDoubt comes before a write, whose reply may be lost.
func (c *call) rememberDoubt() {
	known := c.memo
	known.doubt = true
	c.remember(known)
}

// rememberMatch records that live is as desired.
func (c *call) rememberMatch(live client.Object, recall *plan.Recall) {
	c.remember(memo{version: live.GetResourceVersion(), uid: uidOf(live), fingerprint: c.fingerprint, content: contentOf(live), recall: recall})
}

// rememberWrite records the server's reply to an apply, and returns it read.
func (c *call) rememberWrite(reply client.Object) (*plan.Plan, error) {
	written, err := c.intent.Against(reply)
	if err != nil {
		return nil, err
	}
	recall, err := written.Recall()
	if err != nil {
		return nil, err
	}
	c.rememberMatch(reply, recall)
	return written, nil
}
