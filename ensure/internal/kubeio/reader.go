package kubeio

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// A Reader reads one object for one call. It starts with the client's cache, and once it has
// gone past that, it stays there.
//
// We change an image, and the next reconcile wants the old one back. A cache that has yet to
// see our write shows the old image, and we would do nothing. So the Cluster remembers the
// newest version of each object, and a Reader believes no older one.
type Reader struct {
	cluster *Cluster
	target  Target

	source          source
	confirmsAbsence bool
	isCached        bool // the cache has shown the object
	seen            lastSeen
	last            client.Object
}

type source uint8

const (
	fromCache source = iota
	fromServer
	wholeFromServer
)

func (c *Cluster) Reader(t Target) Reader { return Reader{cluster: c, target: t} }

// ConfirmAbsence makes the Reader ask the server, once, about an object that the cache lacks. A filter may hide it.
func (r *Reader) ConfirmAbsence() { r.confirmsAbsence = true }

// PassCache makes all later reads go to the server.
func (r *Reader) PassCache() { r.source = max(r.source, fromServer) }

// NoteCached records that a list has shown the cache to hold the object.
func (r *Reader) NoteCached() { r.isCached = true }

// ReadWhole makes all later reads go to the server, and have the fields that the object's Go type may lack.
func (r *Reader) ReadWhole() { r.source = wholeFromServer }

// Read returns the live object.
func (r *Reader) Read(ctx context.Context) (Live, error) {
	r.seen = r.cluster.versions.Get(r.target.Identity)
	if r.source == fromCache && !r.seen.isInDoubt {
		cached, err := r.cluster.Cached(ctx, r.target)
		r.isCached = err == nil
		switch {
		case ignoreMissing(err) != nil:
			return Live{}, err
		case err == nil && !r.seen.isNewerThan(cached):
			r.saw(r.target.withKind(cached))
			return Live{Object: cached}, nil
		case err != nil && !r.seen.mayExist(r.confirmsAbsence):
			return Live{}, nil
		}
	}

	r.PassCache()
	get := r.cluster.Get
	if r.source == wholeFromServer {
		get = r.cluster.getWhole
	}
	live, err := get(ctx, r.target)
	if err == nil {
		alignClaimTemplates(live.Object, r.last)
		r.saw(live.Object)
	}
	return live, err
}

// Beside reads another object in the same namespace, past the cache.
func (r *Reader) Beside(ctx context.Context, other Target) (Live, error) {
	if err := r.cluster.requireUncached(ctx, r.target); err != nil {
		return Live{}, err
	}
	return r.cluster.Get(ctx, other)
}

// ListBeside fills in a list of a built-in kind in the object's namespace, past the cache.
func (r *Reader) ListBeside(ctx context.Context, kind schema.GroupVersionKind, list client.ObjectList, opts ...client.ListOption) error {
	c := r.cluster
	opts = append(opts, client.InNamespace(r.target.Namespace))
	if c.APIReader != nil && c.Client.Scheme().Recognizes(kind) {
		return c.APIReader.List(ctx, list, append(opts, unobserved{})...)
	}
	if err := c.requireUncached(ctx, r.target); err != nil {
		return err
	}
	content, err := c.ListUnstructured(ctx, kind, opts...)
	if err != nil {
		return err
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(content.UnstructuredContent(), list)
}

// saw records the newest state of the object. obj is nil if the server has none.
func (r *Reader) saw(obj client.Object) {
	if obj == nil {
		r.remember(lastSeen{version: r.seen.version, uid: r.seen.uid, isGone: true})
		return
	}
	r.last = obj
	r.remember(lastSeen{version: obj.GetResourceVersion(), uid: HashUID(obj)})
}

func (r *Reader) remember(next lastSeen) {
	if next != r.seen {
		r.cluster.versions.Update(r.target.Identity, func(stored lastSeen) lastSeen { return stored.advance(r.seen, next) })
		r.seen = next
	}
}

// lastSeen is the newest state in which an object has been seen. The zero value is an unknown object.
type lastSeen struct {
	version   string
	uid       tree.Hash
	isGone    bool // version and uid are its last
	isInDoubt bool // a write was sent, and its outcome is not known
}

// isNewerThan reports whether a cache that shows this object is behind.
func (s lastSeen) isNewerThan(cached client.Object) bool {
	switch {
	case s.version == "":
		return false
	case s.isGone && s.uid == HashUID(cached):
		return true
	case s.version == cached.GetResourceVersion():
		return false
	}
	order, err := resourceversion.CompareResourceVersion(cached.GetResourceVersion(), s.version)
	return err != nil || order < 0
}

// mayExist reports whether a cache that shows no object must not be believed.
func (s lastSeen) mayExist(ifUnknown bool) bool { return !s.isGone && (s.version != "" || ifUnknown) }

// advance moves from last, which a call found, to next. If a concurrent call has stored
// something since, it is not known whose is newer, so the next call reads past the cache.
func (s lastSeen) advance(last, next lastSeen) lastSeen {
	agrees := s.version == next.version && !s.isInDoubt
	if s != last && !agrees {
		next.isInDoubt = true
	}
	return next
}

// MaxCacheLag is longer than a working cache stays behind.
const MaxCacheLag = 5 * time.Minute
