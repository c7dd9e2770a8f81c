package ensuretest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

type indexKey struct {
	gvk   schema.GroupVersionKind
	field string
}

type index struct {
	prototype client.Object
	extract   client.IndexerFunc
}

func (s *server) addIndex(gvk schema.GroupVersionKind, field string, i index) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, taken := s.indexes[indexKey{gvk, field}]; taken {
		return fmt.Errorf("%s has an index of that name already", gvk.Kind)
	}
	s.indexes[indexKey{gvk, field}] = i
	return nil
}

// selectable are the fields that the API server can select by, beside name and namespace.
var selectable = map[string][]string{
	"Event": {"involvedObject.apiVersion", "involvedObject.kind", "involvedObject.namespace", "involvedObject.name",
		"involvedObject.uid", "involvedObject.fieldPath", "reason", "type"},
	"Namespace": {"status.phase"},
	"Pod":       {"spec.nodeName", "spec.restartPolicy", "spec.schedulerName", "spec.serviceAccountName", "status.phase", "status.podIP"},
	"Secret":    {"type"},
}

// fieldOf returns how to get the values of a field that a selector names.
func (s *server) fieldOf(gvk schema.GroupVersionKind, field string) (func(*object) []string, error) {
	if i, ok := s.indexes[indexKey{gvk, field}]; ok {
		return func(obj *object) []string {
			typed := i.prototype.DeepCopyObject().(client.Object)
			if convert(obj, typed) != nil {
				return nil
			}
			return i.extract(typed)
		}, nil
	}
	if field == "metadata.name" || field == "metadata.namespace" || gvk.Group == "" && slices.Contains(selectable[gvk.Kind], field) {
		return func(obj *object) []string { return []string{text(obj, field)} }, nil
	}
	return nil, apierrors.NewBadRequest(fmt.Sprintf("cannot select %s objects by %q; call Client.IndexField first", gvk.Kind, field))
}

// filter returns what tells whether a request for a collection covers an object, which may be nil.
func (s *server) filter(r *request) (func(*object) bool, error) {
	byLabel, err := labels.Parse(r.query.Get("labelSelector"))
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	byField, err := fields.ParseSelector(r.query.Get("fieldSelector"))
	if err != nil {
		return nil, apierrors.NewBadRequest(err.Error())
	}
	requirements := byField.Requirements()
	values := make([]func(*object) []string, len(requirements))
	for i, requirement := range requirements {
		if values[i], err = s.fieldOf(r.gvk, requirement.Field); err != nil {
			return nil, err
		}
	}
	return func(obj *object) bool {
		if obj == nil || obj.GroupVersionKind() != r.gvk || r.namespace != "" && obj.GetNamespace() != r.namespace {
			return false
		}
		for i, requirement := range requirements {
			if slices.Contains(values[i](obj), requirement.Value) == (requirement.Operator == selection.NotEquals) {
				return false
			}
		}
		return byLabel.Matches(labels.Set(obj.GetLabels()))
	}, nil
}

// where returns the stored objects that satisfy covers, in a stable order.
func (s *server) where(covers func(*object) bool) []*object {
	var found []*object
	for _, obj := range s.objects {
		if covers(obj) {
			found = append(found, obj)
		}
	}
	slices.SortFunc(found, func(a, b *object) int { return cmp.Compare(keyOf(a).String(), keyOf(b).String()) })
	return found
}

func (s *server) list(r *request) (runtime.Object, error) {
	covers, err := s.filter(r)
	if err != nil {
		return nil, err
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(r.gvk.GroupVersion().WithKind(r.gvk.Kind + "List"))
	if r.metadataOnly {
		list.SetGroupVersionKind(metav1.SchemeGroupVersion.WithKind("PartialObjectMetadataList"))
	}
	list.SetResourceVersion(strconv.Itoa(len(s.history)))
	for _, obj := range s.where(covers) {
		list.Items = append(list.Items, *r.present(obj))
	}
	return list, nil
}

// event is one change of the store. One side is nil for a creation or a deletion.
type event struct{ before, after *object }

// stream is the body of a watch.
type stream struct {
	server  *server
	request *request
	covers  func(*object) bool
	done    <-chan struct{}
	cancel  context.CancelFunc

	version int // the last one that was put into pending
	pending bytes.Buffer
}

func (s *server) watch(ctx context.Context, r *request) (io.ReadCloser, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	covers, err := s.filter(r)
	if err != nil {
		return nil, err
	}
	w := &stream{server: s, request: r, covers: covers}
	if w.version, _ = strconv.Atoi(r.query.Get("resourceVersion")); w.version <= 0 {
		w.version = len(s.history)
		for _, obj := range s.where(covers) {
			if err := w.send(watch.Added, obj); err != nil {
				return nil, err
			}
		}
	}
	ctx, w.cancel = context.WithCancel(ctx)
	w.done = ctx.Done()
	return w, nil
}

func (w *stream) Read(p []byte) (int, error) {
	for w.pending.Len() == 0 {
		w.server.mu.Lock()
		history, changed := w.server.history, w.server.changed
		w.server.mu.Unlock()
		if w.version < len(history) {
			w.version++
			if err := w.announce(history[w.version-1]); err != nil {
				return 0, err
			}
			continue
		}
		select {
		case <-changed:
		case <-w.done:
			return 0, io.EOF
		}
	}
	return w.pending.Read(p)
}

func (w *stream) announce(e event) error {
	switch was, is := w.covers(e.before), w.covers(e.after); {
	case was && is:
		return w.send(watch.Modified, e.after)
	case is:
		return w.send(watch.Added, e.after)
	case was:
		last := e.before.DeepCopy()
		last.SetResourceVersion(strconv.Itoa(w.version))
		return w.send(watch.Deleted, last)
	}
	return nil
}

func (w *stream) send(eventType watch.EventType, obj *object) error {
	return json.NewEncoder(&w.pending).Encode(metav1.WatchEvent{
		Type: string(eventType), Object: runtime.RawExtension{Object: w.request.present(obj)},
	})
}

func (w *stream) Close() error {
	w.cancel()
	return nil
}
