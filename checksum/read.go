package checksum

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/stamp"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

var errNoReader = errors.New("the reader is nil; pass a client")

// A snapshot holds one version of each input of a call: the first that it comes by.
// The objects may be a cache's own. Under ByVersion, some may have no content yet.
type snapshot struct {
	*settings
	reader    client.Reader
	written   stamp.Written // or nil
	namespace string
	in        inputs
	objects   map[objectID]object
}

// newSnapshot tracks the inputs of t, and finds those that exist.
func newSnapshot(ctx context.Context, r client.Reader, namespace string, t *corev1.PodTemplateSpec, opts []Option) (*snapshot, error) {
	settings, err := newSettings(opts)
	if err != nil {
		return nil, err
	}
	s := &snapshot{settings: settings, reader: r, namespace: namespace, in: newInputs(t, settings), objects: map[objectID]object{}}
	s.written, _ = r.(stamp.Written)

	// Track first. An informer stores an object before it announces it, so a change
	// is either seen by the reads below or announced to a tracker that knows the owner.
	if s.tracker != nil {
		s.tracker.track(ctx, s.owner, namespace, s.in)
	}
	for _, obj := range s.supplied {
		if obj.namespace == namespace || obj.namespace == "" {
			s.objects[obj.objectID] = obj
		}
	}
	for _, sel := range s.in.selectors {
		if err := s.addSelected(ctx, sel); err != nil {
			return nil, fmt.Errorf("listing %ss in %s with labels %q: %w", sel.kind, wayout.Quote(namespace), sel.labels, err)
		}
	}
	for _, id := range s.in.names {
		if err := s.addNamed(ctx, id); err != nil {
			return nil, s.readError(id, err)
		}
	}
	maps.DeleteFunc(s.objects, func(id objectID, obj object) bool { return s.in.named[id] == nil && !s.in.selects(obj) })
	return s, s.addMissingUIDs(ctx)
}

func (s *snapshot) readError(id objectID, err error) error {
	return fmt.Errorf("reading %s: %w", describe(string(id.kind), s.namespace, id.name), err)
}

func (s *snapshot) key(id objectID) client.ObjectKey {
	return client.ObjectKey{Namespace: s.namespace, Name: id.name}
}

// sorted returns the objects by kind and name.
func (s *snapshot) sorted() []object {
	objects := slices.AppendSeq(make([]object, 0, len(s.objects)), maps.Values(s.objects))
	slices.SortFunc(objects, func(a, b object) int { return a.compare(b.objectID) })
	return objects
}

func (s *snapshot) addNamed(ctx context.Context, id objectID) error {
	if _, has := s.objects[id]; has {
		return nil
	}
	if own := s.ownObject(id); own != nil {
		return s.addSupplied(own)
	}
	obj, err := s.get(ctx, id)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	return s.add(id.kind, obj)
}

func (s *snapshot) ownObject(id objectID) client.Object {
	if s.written == nil {
		return nil
	}
	return s.written.Object(string(id.kind), s.key(id))
}

// get reads an object, or under ByVersion its metadata.
func (s *snapshot) get(ctx context.Context, id objectID) (client.Object, error) {
	if s.metadata != nil {
		obj := id.kind.newMetadata()
		return obj, s.metadata.Get(ctx, s.key(id), obj, client.UnsafeDisableDeepCopy)
	}
	if kube.IsNil(s.reader) {
		return nil, errNoReader
	}
	obj := id.kind.newObject()
	return obj, s.reader.Get(id.kind.quiet(ctx), s.key(id), obj, client.UnsafeDisableDeepCopy)
}

func (s *snapshot) addSelected(ctx context.Context, sel selector) error {
	if s.written != nil {
		for own := range s.written.Objects(string(sel.kind), s.namespace) {
			if !sel.labels.Matches(labels.Set(own.GetLabels())) {
				continue
			}
			if err := s.addSupplied(own); err != nil {
				return err
			}
		}
	}
	reader, list := s.reader, sel.kind.newList()
	if s.metadata != nil {
		reader, list = s.metadata, sel.kind.newMetadataList()
		// Only now, as the index takes more memory than the metadata itself.
		if err := s.tracker.index(ctx, s.metadata, informer{sel.kind, true}); err != nil {
			return err
		}
	}
	if kube.IsNil(reader) {
		return errNoReader
	}
	opts := []client.ListOption{client.InNamespace(s.namespace), client.MatchingLabelsSelector{Selector: sel.labels}, client.UnsafeDisableDeepCopy}
	index := s.tracker.indexFor(s.namespace, sel, s.metadata != nil)
	if index != nil {
		opts = append(opts, index)
	}
	err := reader.List(sel.kind.quiet(ctx), list, opts...)
	if index != nil && apierrors.IsBadRequest(err) {
		return fmt.Errorf("%w; after Tracker.Index, read from the cache that was indexed", err)
	}
	if err != nil {
		return err
	}
	return meta.EachListItem(list, func(item runtime.Object) error { return s.add(sel.kind, item.(client.Object)) })
}

// add takes what get or a list has returned, unless a later version is at hand.
func (s *snapshot) add(k kind, obj client.Object) (err error) {
	id := objectID{k, obj.GetName()}
	_, has := s.objects[id]
	own := s.ownObject(id)
	switch {
	case has:
	case own != nil:
		err = s.addSupplied(own)
	case s.metadata != nil:
		s.objects[id] = s.remembered(newObject(k, obj, nil))
	default:
		s.objects[id], err = viewOf(obj)
	}
	return err
}

func (s *snapshot) addSupplied(obj client.Object) error {
	view, err := viewOf(obj)
	if _, has := s.objects[view.objectID]; err == nil && !has {
		view.isSupplied = true
		s.objects[view.objectID] = view
	}
	return err
}

// addMissingUIDs gives a Secret that the caller has built the UID of the stored one, if there is one.
func (s *snapshot) addMissingUIDs(ctx context.Context) error {
	for id, obj := range s.objects {
		if id.kind != kindSecret || !obj.isSupplied || obj.version != (version{}) || kube.IsNil(s.reader) {
			continue
		}
		stored, err := s.get(ctx, id)
		if client.IgnoreNotFound(err) != nil {
			return s.readError(id, fmt.Errorf("%w; give checksum.Using the Secret as the server has returned it, with its UID", err))
		}
		obj.uid = stored.GetUID()
		s.objects[id] = obj
	}
	return nil
}

// checksums reads whatever content is still unknown, and digests it all.
func (s *snapshot) checksums(ctx context.Context) (checksums, error) {
	for _, obj := range s.sorted() { // so that the same trouble gives the same message
		if obj.content != nil {
			continue
		}
		if err := s.load(ctx, obj); err != nil {
			return checksums{}, s.readError(obj.objectID, err)
		}
	}
	if missing := s.in.missing(s.objects); len(missing) > 0 {
		return checksums{}, &MissingError{Namespace: s.namespace, Inputs: missing}
	}
	return newChecksums(s.in.records(s.sorted()), s.namespace, s.hmacKey, s.secretUIDs()), nil
}

func (s *snapshot) secretUIDs() uids {
	secrets := uids{}
	for id, obj := range s.objects {
		if id.kind == kindSecret {
			secrets[id.name] = obj.uid
		}
	}
	return secrets
}
