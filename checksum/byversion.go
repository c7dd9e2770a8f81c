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
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// A MetadataCache holds the metadata of Secrets and ConfigMaps, as a manager's cache does after WatchesMetadata.
type MetadataCache interface {
	client.Reader
	client.FieldIndexer
}

// ByVersion spares both a cache of every Secret and a request in every reconcile. It looks an
// input's version up in cache, and reads its content only if that version is new to the
// [Tracker]. [StampWorkload] also notes the versions on the workload, to read none after a restart.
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

// A summary holds the labels, keys and digests of one version of an object. It is not
// modified once a Tracker has it. The zero value holds for no version.
type summary struct {
	// The server may be ahead of the cache. Then the summary holds for the version that the cache
	// showed as well, or the checksum would go back and forth until the cache has caught up.
	shown, read version

	labels  map[string]string
	names   []string                     // of its keys, sorted
	digests map[string][sha256.Size]byte // by joinKeys, of those keys that some call has asked for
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

func (s *snapshot) trackedName(id objectID) trackedName {
	return trackedName{scope{id.kind, s.namespace}, id.name}
}

// remembered returns the object that the cache shows, with content if the tracker knows what counts of it.
func (s *snapshot) remembered(shown object) object {
	known := s.tracker.summaryOf(s.trackedName(shown.objectID))
	if known == nil || known.digests == nil || shown.version != known.shown && shown.version != known.read {
		return shown
	}
	view := object{objectID: shown.objectID, version: known.read, labels: known.labels, content: known}
	keys, counts := s.in.keysThatCount(view)
	if _, hasDigest := known.digests[joinKeys(keys)]; counts && !hasDigest {
		return shown
	}
	return view
}

// load replaces an object that the cache shows with the server's, and has the tracker remember it.
func (s *snapshot) load(ctx context.Context, shown object) error {
	name := s.trackedName(shown.objectID)
	before := s.tracker.startRead(name)
	atLeast := shown.resourceVersion
	if before.read != before.shown {
		atLeast = "" // the last read was ahead of the cache, and this one must not fall behind it
	}
	obj, err := s.readFromServer(ctx, shown.objectID, atLeast)
	if err != nil {
		return err
	}
	if obj == nil {
		s.tracker.forgetContent(name)
		delete(s.objects, shown.objectID)
		return nil
	}
	view, err := viewOf(obj)
	if err != nil {
		return err
	}
	next := &summary{shown.version, view.version, view.labels, view.content.keys(), map[string][sha256.Size]byte{}}
	slices.Sort(next.names)
	if keys, counts := s.in.keysThatCount(view); counts {
		next.digests[joinKeys(keys)] = view.content.digest(keys)
	}
	s.tracker.endRead(name, before, next)
	view.content = next
	s.objects[view.objectID] = view
	return nil
}

// readFromServer returns an object in at least that version, or nil if it has gone. With no version it
// returns the latest, which can take a tenth of a second while the server's watch cache catches up with etcd.
func (s *snapshot) readFromServer(ctx context.Context, id objectID, atLeast string) (runtime.Object, error) {
	if kube.IsNil(s.reader) {
		return nil, errNoReader
	}
	list, opts := id.kind.newList(), &client.ListOptions{Namespace: s.namespace, Raw: &metav1.ListOptions{ResourceVersion: atLeast}}
	if err := s.reader.List(id.kind.quiet(ctx), list, opts, client.MatchingFields{metav1.ObjectNameField: id.name}); err != nil {
		return nil, err
	}
	items, err := meta.ExtractList(list)
	if err != nil || len(items) == 0 {
		return nil, err
	}
	return items[0], nil
}

func (t *Tracker) summaryOf(name trackedName) *summary {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.summaries[name]
}

// startRead returns the object's summary, by which endRead tells whether another call has come between.
func (t *Tracker) startRead(name trackedName) *summary {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.summaries[name] == nil {
		t.summaries[name] = &summary{}
	}
	return t.summaries[name]
}

// endRead stores next, along with the digests that other owners have needed of the same version.
func (t *Tracker) endRead(name trackedName, before, next *summary) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch last := t.summaries[name]; {
	case last != nil && last.read == next.read:
		maps.Copy(next.digests, last.digests)
		t.summaries[name] = next
	case last == before:
		t.summaries[name] = next
	default:
		// Replies can arrive in any order. If two overlapping reads disagree, either may be the older, and
		// keeping that one would take the other call's checksum back. So the next call reads again.
		delete(t.summaries, name)
	}
}

// forgetContent drops the summary of a deleted object, whose version a cache that is behind may yet show.
func (t *Tracker) forgetContent(name trackedName) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.summaries, name)
}
