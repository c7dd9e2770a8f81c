package ensure

import (
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// We change an image, and the next reconcile wants the old one back. A cache
// that has yet to see our write shows the old image, and we would do nothing. So
// we remember the newest version of each object, and believe no older one.

// lastSeen is the newest state in which an object has been seen. The zero value is an unknown object.
type lastSeen struct {
	version          string
	uid              tree.Hash
	gone             bool // it has been seen not to exist; version and uid are its last
	writeUnconfirmed bool // a write was sent, and its outcome is not known
}

func uidOf(obj client.Object) tree.Hash { return tree.Hash(0).Text(string(obj.GetUID())) }

// isNewerThan reports whether a cache that shows this object, or none, is behind.
func (s lastSeen) isNewerThan(cached client.Object) bool {
	switch {
	case s.version == "":
		return false
	case cached == nil:
		return !s.gone
	case s.gone && s.uid == uidOf(cached):
		return true
	case s.version == cached.GetResourceVersion():
		return false
	}
	order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), s.version)
	return err != nil || order < 0
}

// advance moves from last, which a call found, to next. If a concurrent call has
// stored something since, it is not known whose is newer, so the next call reads
// past the cache.
func (s *lastSeen) advance(last, next lastSeen) {
	overtaken := *s != last
	agrees := s.version == next.version && !s.writeUnconfirmed
	if overtaken && !agrees {
		next.writeUnconfirmed = true
	}
	*s = next
}

func (c *call) rememberSeen(next lastSeen) {
	c.remember(func(entry *cacheEntry) { entry.seen.advance(c.seen, next) })
	c.seen = next
}

// saw records a state of the object that is known not to be stale. live is nil if there is none.
func (c *call) saw(live client.Object) {
	if live == nil {
		c.rememberSeen(lastSeen{version: c.seen.version, uid: c.seen.uid, gone: true})
		return
	}
	c.rememberSeen(lastSeen{version: live.GetResourceVersion(), uid: uidOf(live)})
}

// willWrite comes before a write, whose reply may be lost. Until saw follows, reads go past the cache.
func (c *call) willWrite() {
	next := c.seen
	next.writeUnconfirmed = true
	c.rememberSeen(next)
}
