package checksum

import (
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// A MetadataCache holds the metadata of Secrets and ConfigMaps, as a manager's cache does after WatchesMetadata.
type MetadataCache interface {
	client.Reader
	client.FieldIndexer
}

// ByVersion spares both a cache of every Secret and a request in every reconcile. It looks
// an input's version up in cache, and reads its content only if the [Tracker] has no digest
// of that version yet. So an input costs one request per change, and at most one after a restart.
//
// Where a namespace has many small inputs, they are read in pages after a restart. The
// pages hold objects that are nobody's input too, whose digests are soon dropped.
//
// It needs [Track], with the tracker whose handlers watch that same cache. The call's reader
// must ask the API server, as a manager's GetAPIReader does. Inputs are read by a list of one
// name, so the verbs list and watch are enough.
func ByVersion(cache MetadataCache) Option {
	return func(s *settings) error {
		if kube.IsNil(cache) {
			return errors.New("checksum.ByVersion: the cache is nil; pass the manager's GetCache()")
		}
		s.metadata = cache
		return nil
	}
}

// A summary holds the labels, keys and digests of one version of an object. It is not modified once a Tracker has it.
type summary struct {
	// The server may be ahead of the cache. Then the summary holds for the version that the cache
	// showed as well, or the checksum would go back and forth until the cache has caught up.
	shown, read version

	labels  map[string]string
	names   []string                     // of its keys, sorted
	digests map[string][sha256.Size]byte // by joinKeys, of those keys that some call has asked for
}

type version struct {
	uid             types.UID
	resourceVersion string
}

func versionOf(obj metav1.Object) version { return version{obj.GetUID(), obj.GetResourceVersion()} }

// newSummary returns a summary of view that has no digests yet.
func newSummary(view object, shown, read version) *summary {
	names := slices.Sorted(slices.Values(view.content.keys()))
	return &summary{shown: shown, read: read, labels: view.labels, names: names, digests: map[string][sha256.Size]byte{}}
}

func (s *summary) has(key string) bool {
	_, found := slices.BinarySearch(s.names, key)
	return found
}

func (s *summary) keys() []string { return slices.Clone(s.names) }

func (s *summary) digest(keys []string) [sha256.Size]byte { return s.digests[joinKeys(keys)] }

// joinKeys returns one string for a set of keys. It sorts keys in place.
func joinKeys(keys []string) string {
	slices.Sort(keys)
	return strings.Join(keys, "\x00")
}

// A versionedSnapshot looks versions up in a cache of metadata, and reads only content that it has no digest of.
type versionedSnapshot struct {
	snapshot
	cache MetadataCache
	in    inputs
}

func (s versionedSnapshot) get(ctx context.Context, id objectID) error {
	shown := id.kind.newMetadata()
	err := s.cache.Get(ctx, client.ObjectKey{Namespace: s.namespace, Name: id.name}, shown, client.UnsafeDisableDeepCopy)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	return s.addVersion(ctx, id, versionOf(shown))
}

func (s versionedSnapshot) list(ctx context.Context, sel selector) error {
	if err := s.tracker.indexMetadata(ctx, s.cache, sel.kind); err != nil {
		return err
	}
	list := sel.kind.newMetadataList()
	if err := s.cache.List(ctx, list, s.listOptions(sel, s.tracker.indexFor(s.namespace, sel, true))...); err != nil {
		return err
	}
	for i := range list.Items {
		id := objectID{sel.kind, list.Items[i].Name}
		_, isSupplied := s.objects[id]
		if isSupplied || s.in.excluded.covers(id, "") {
			continue
		}
		if err := s.addVersion(ctx, id, versionOf(&list.Items[i])); err != nil {
			return err
		}
	}
	return nil
}

// addVersion adds the version that the cache shows, or a later one.
func (s versionedSnapshot) addVersion(ctx context.Context, id objectID, shown version) error {
	name := trackedName{scope{id.kind, s.namespace}, id.name}
	known := s.tracker.summaryOf(name)
	if known == nil {
		s.readAhead(ctx, name.scope)
		known = s.tracker.takeReadAhead(name)
	}
	if known != nil && slices.Contains([]version{known.shown, known.read}, shown) {
		view := object{id, s.namespace, known.labels, known}
		keys, counts := s.in.keysThatCount(view)
		_, hasDigest := known.digests[joinKeys(keys)]
		if hasDigest || !counts {
			s.objects[id] = view
			return nil
		}
	}

	pending := s.tracker.startRead(name)
	defer s.tracker.endRead(name, pending)
	obj, err := s.readContent(ctx, id)
	if err != nil {
		return err
	}
	if obj == nil {
		s.tracker.forgetContent(name)
		return nil
	}
	view, err := viewOf(obj)
	if err != nil {
		return err
	}
	next := newSummary(view, shown, versionOf(obj))
	keys, counts := s.in.keysThatCount(view)
	if counts {
		next.digests[joinKeys(keys)] = view.content.digest(keys)
	}
	s.tracker.remember(name, next, pending)
	view.content = next
	s.objects[id] = view
	return nil
}

// readContent reads an object from the server, and returns nil if it has gone. The server
// answers a list of one name as cheaply as a get.
func (s versionedSnapshot) readContent(ctx context.Context, id objectID) (client.Object, error) {
	if kube.IsNil(s.reader) {
		return nil, errNoReader
	}
	list := id.kind.newList()
	ctx = kube.WithoutSecretLogging(ctx, schema.GroupKind{Kind: string(id.kind)})
	if err := s.reader.List(ctx, list, client.InNamespace(s.namespace), client.MatchingFields{metav1.ObjectNameField: id.name}); err != nil {
		return nil, err
	}
	items, err := meta.ExtractList(list)
	if err != nil || len(items) == 0 {
		return nil, err
	}
	return items[0].(client.Object), nil
}

func (t *Tracker) summaryOf(name trackedName) *summary {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.summaries[name]
}

// A pendingRead is a read by name that is under way. The Tracker's mutex guards it.
type pendingRead struct {
	seenMeanwhile []version // by other calls; the zero version stands for a deletion
}

func (t *Tracker) startRead(name trackedName) *pendingRead {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pendingReads == nil {
		t.pendingReads = map[trackedName][]*pendingRead{}
	}
	pending := &pendingRead{}
	t.pendingReads[name] = append(t.pendingReads[name], pending)
	return pending
}

func (t *Tracker) endRead(name trackedName, pending *pendingRead) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pendingReads[name] = slices.DeleteFunc(t.pendingReads[name], func(other *pendingRead) bool { return other == pending })
	if len(t.pendingReads[name]) == 0 {
		delete(t.pendingReads, name)
	}
}

// remember stores next, along with the digests that other owners have needed of the same version.
func (t *Tracker) remember(name trackedName, next *summary, pending *pendingRead) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.noteSeen(name, next.read)

	// Replies can arrive in any order. If two overlapping reads disagree, either may be the older, and
	// keeping that one would take the other call's checksum back. So the next call reads again.
	isInConflict := slices.ContainsFunc(pending.seenMeanwhile, func(seen version) bool { return seen != next.read })
	if isInConflict {
		delete(t.summaries, name)
		return
	}
	if t.summaries == nil {
		t.summaries = map[trackedName]*summary{}
	}
	last := t.summaries[name]
	if last != nil && last.read == next.read {
		maps.Copy(next.digests, last.digests)
	}
	t.summaries[name] = next
}

// forgetContent drops the summary of a deleted object, whose version a cache that is behind may yet show.
func (t *Tracker) forgetContent(name trackedName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.noteSeen(name, version{})
	delete(t.summaries, name)
}

// noteSeen records a version with the reads whose results may be older: those under way, and
// the pages. The caller holds the mutex.
func (t *Tracker) noteSeen(name trackedName, seen version) {
	for _, pending := range t.pendingReads[name] {
		pending.seenMeanwhile = append(pending.seenMeanwhile, seen)
	}
	b := t.bursts[name.scope]
	if b != nil && b.paged != nil {
		b.superseded.Insert(name.name)
	}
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
