package readiness_test

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/workloadkit/workloadkit/internal/test/realnode"
)

// replay is a client that shows a recording as it stood at the present time,
// which the test has set with synctest. It can only read.
type replay struct {
	client.Client
	realnode.Recording
	forbidden string // the kinds that it refuses to list or watch, with spaces between
}

func (r replay) Scheme() *runtime.Scheme { return scheme.Scheme }

func kindOf(obj runtime.Object) string {
	kind, _ := apiutil.GVKForObject(obj, scheme.Scheme)
	return strings.TrimSuffix(kind.Kind, "List")
}

func frameKind(f realnode.Frame) string { return f.Object.GetObjectKind().GroupVersionKind().Kind }

// present returns the objects of a kind, by name.
func (r replay) present(kind string) map[string]client.Object {
	objects := map[string]client.Object{}
	for _, f := range r.Frames {
		switch {
		case f.At > time.Since(r.Start), frameKind(f) != kind:
		case f.Deleted:
			delete(objects, f.Object.GetName())
		default:
			objects[f.Object.GetName()] = f.Object
		}
	}
	return objects
}

func (r replay) Get(_ context.Context, key client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	obj, ok := r.present(kindOf(into))[key.Name]
	if !ok {
		return apierrors.NewNotFound(schema.GroupResource{Resource: kindOf(into)}, key.Name)
	}
	reflect.ValueOf(into).Elem().Set(reflect.ValueOf(obj.DeepCopyObject()).Elem())
	return nil
}

func selects(opts []client.ListOption, obj client.Object) bool {
	set := fields.Set{"metadata.name": obj.GetName()}
	if event, ok := obj.(*corev1.Event); ok {
		set = eventFields(event)
	}
	o := (&client.ListOptions{}).ApplyOptions(opts)
	if o.LabelSelector != nil && !o.LabelSelector.Matches(labels.Set(obj.GetLabels())) {
		return false
	}
	return o.FieldSelector == nil || o.FieldSelector.Matches(set)
}

func (r replay) List(_ context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if slices.Contains(strings.Fields(r.forbidden), kindOf(list)) {
		return errForbidden
	}
	objects := r.present(kindOf(list))
	var items []runtime.Object
	for _, name := range slices.Sorted(maps.Keys(objects)) {
		if selects(opts, objects[name]) {
			items = append(items, objects[name].DeepCopyObject())
		}
	}
	return meta.SetList(list, items)
}

// Watch starts at the present, or after the resourceVersion that is asked for.
func (r replay) Watch(ctx context.Context, list client.ObjectList, opts ...client.ListOption) (watch.Interface, error) {
	if slices.Contains(strings.Fields(r.forbidden), kindOf(list)) {
		return nil, errForbidden
	}
	after := (&client.ListOptions{}).ApplyOptions(opts).AsListOptions().ResourceVersion
	first := 1 + slices.IndexFunc(r.Frames, func(f realnode.Frame) bool { return f.Object.GetResourceVersion() == after })
	for after == "0" && first < len(r.Frames) && r.Frames[first].At <= time.Since(r.Start) {
		first++
	}
	frames := slices.DeleteFunc(slices.Clone(r.Frames[first:]), func(f realnode.Frame) bool {
		return frameKind(f) != kindOf(list) || !selects(opts, f.Object)
	})
	events := make(chan watch.Event, len(frames))
	go func() {
		for _, f := range frames {
			select {
			case <-ctx.Done():
				return
			case <-time.After(time.Until(r.Start.Add(f.At))):
				events <- watch.Event{Type: map[bool]watch.EventType{false: watch.Modified, true: watch.Deleted}[f.Deleted], Object: f.Object.DeepCopyObject()}
			}
		}
	}()
	return watch.NewProxyWatcher(events), nil
}

// versions returns the frames of the workload.
func (r replay) versions() []realnode.Frame {
	return slices.DeleteFunc(slices.Clone(r.Frames), func(f realnode.Frame) bool { return f.Object.GetName() != "web" })
}

// lastWrite returns the server's reply to the last change of the workload's spec.
func (r replay) lastWrite() realnode.Frame {
	versions := r.versions()
	last := versions[0]
	for _, f := range versions {
		isChange := f.Object.GetUID() != last.Object.GetUID() || f.Object.GetGeneration() != last.Object.GetGeneration()
		if isChange && f.Object.GetDeletionTimestamp() == nil {
			last = f
		}
	}
	return last
}

// reconciles calls reconcile as a controller would be: at each change of the workload, and five seconds after the last call.
func (r replay) reconciles(reconcile func(workload client.Object)) {
	r.requeues(func(workload client.Object) time.Duration {
		reconcile(workload)
		return 5 * time.Second
	})
}

// requeues is reconciles for a controller that says how soon to call it again.
func (r replay) requeues(reconcile func(workload client.Object) time.Duration) {
	versions := r.versions()
	for i, f := range versions {
		end := r.Length
		if i+1 < len(versions) {
			end = versions[i+1].At
		}
		for at := f.At; at < end && !f.Deleted; {
			r.advanceTo(at)
			at += reconcile(f.Object)
		}
	}
}

func (r replay) advanceTo(at time.Duration) { <-time.After(time.Until(r.Start.Add(at))) }
