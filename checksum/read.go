package checksum

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

var errNoReader = errors.New("the reader is nil; pass a client")

// A snapshot holds one version of each object that a call looks at: the first
// that it comes by.
type snapshot struct {
	reader    client.Reader
	tracker   *Tracker // or nil
	namespace string
	objects   map[objectID]object
}

// A source adds objects to a snapshot.
type source interface {
	get(ctx context.Context, id objectID) error
	list(ctx context.Context, sel selector) error
}

// read returns the inputs that exist. The objects may be a cache's own.
func read(ctx context.Context, r client.Reader, namespace string, in inputs, s *settings) (map[objectID]object, error) {
	snap := snapshot{reader: r, tracker: s.tracker, namespace: namespace, objects: map[objectID]object{}}
	for _, obj := range s.supplied {
		if obj.namespace == namespace || obj.namespace == "" {
			snap.objects[obj.objectID] = obj
		}
	}
	var from source = snap
	if s.metadata != nil {
		from = versionedSnapshot{snap, s.metadata, in}
	}
	for _, sel := range in.selectors {
		if err := from.list(ctx, sel); err != nil {
			return nil, fmt.Errorf("listing %ss in %s with labels %q: %w", sel.kind, namespace, sel.labels, err)
		}
	}
	// In order, so that the same trouble gives the same message.
	for _, id := range slices.SortedFunc(maps.Keys(in.named), objectID.compare) {
		if _, ok := snap.objects[id]; ok {
			continue
		}
		if err := from.get(ctx, id); err != nil {
			return nil, fmt.Errorf("reading %s %s/%s: %w", id.kind, namespace, id.name, err)
		}
	}
	return snap.objects, nil
}

func (s snapshot) get(ctx context.Context, id objectID) error {
	if kube.IsNil(s.reader) {
		return errNoReader
	}
	obj := id.kind.newObject()
	err := s.reader.Get(kube.WithoutSecretLogging(ctx, schema.GroupKind{Kind: string(id.kind)}), client.ObjectKey{Namespace: s.namespace, Name: id.name}, obj, client.UnsafeDisableDeepCopy)
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	return s.add(obj)
}

func (s snapshot) list(ctx context.Context, sel selector) error {
	if kube.IsNil(s.reader) {
		return errNoReader
	}
	index := s.tracker.indexFor(s.namespace, sel, false)
	list := sel.kind.newList()
	err := s.reader.List(kube.WithoutSecretLogging(ctx, schema.GroupKind{Kind: string(sel.kind)}), list, s.listOptions(sel, index)...)
	if index != nil && apierrors.IsBadRequest(err) {
		return fmt.Errorf("%w; after Tracker.Index, read from the cache that was indexed", err)
	}
	if err != nil {
		return err
	}
	return meta.EachListItem(list, s.add)
}

// listOptions returns the options that list what sel matches, through index unless that is nil.
func (s snapshot) listOptions(sel selector, index client.MatchingFields) []client.ListOption {
	opts := []client.ListOption{
		client.InNamespace(s.namespace),
		client.MatchingLabelsSelector{Selector: sel.labels},
		client.UnsafeDisableDeepCopy,
	}
	if index != nil {
		opts = append(opts, index)
	}
	return opts
}

func (s snapshot) add(obj runtime.Object) error {
	view, err := viewOf(obj)
	if err != nil {
		return err
	}
	if _, ok := s.objects[view.objectID]; !ok {
		s.objects[view.objectID] = view
	}
	return nil
}
