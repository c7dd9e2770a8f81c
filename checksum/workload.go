package checksum

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/stamp"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// StampWorkload is [Stamp] for a whole workload. It changes the pod template only when the content
// changes: a workload that runs without a checksum, or with that of an earlier release, keeps its
// template until then. With [Track], so does one whose Secret is deleted and comes back the same.
// What the template stands for is noted in annotations of the workload itself, which restart nothing.
//
// The desired workload is a Deployment, DaemonSet, StatefulSet or Job, or an unstructured object with a
// pod template at spec.template. StampWorkload reads the live one through r. Call it before every
// write, after all other changes to desired; with CreateOrUpdate, that is last in the mutate function.
func StampWorkload(ctx context.Context, r client.Reader, desired client.Object, opts ...Option) error {
	w, err := workloadOf(desired)
	if err != nil {
		return fmt.Errorf("checksum.StampWorkload: %w", err)
	}
	m, err := w.marks(ctx, r, opts)
	if err := cmp.Or(err, w.setOnTemplate(stamped(w.template.Annotations, m.Stamp, err))); err != nil {
		return err
	}
	own := w.meta.Annotations
	m.Write(func(key, value string, isPresent bool) { own = with(own, key, value, isPresent) })
	desired.SetAnnotations(own)
	return nil
}

// marks returns those that w should have.
func (w workload) marks(ctx context.Context, r client.Reader, opts []Option) (stamp.Marks, error) {
	if w.meta.Name == "" || w.meta.Namespace == "" {
		return stamp.Marks{}, fmt.Errorf("checksum.StampWorkload: %s lacks a namespace or name; set both", w)
	}
	s, err := newSnapshot(ctx, r, w.meta.Namespace, w.template, opts)
	if err != nil || s.in.empty() {
		return stamp.Marks{}, err
	}
	name, readLive := w.String(), sync.OnceValues(func() (liveWorkload, error) { return w.readLive(ctx, r) })
	m, err := s.choose(ctx, readLive, s.tracker.lastDecision(s.owner, name))
	if err != nil {
		return stamp.Marks{}, err
	}
	if s.metadata != nil {
		m = s.withVersions(m, &w.template.Spec)
	}
	// A Secret without a UID is yet to be created, as in a plan.
	if secrets := s.secretUIDs(); !slices.Contains(slices.Collect(maps.Values(secrets)), "") {
		live, _ := readLive()
		s.tracker.decide(s.owner, name, decision{m, live.uid, secrets})
	}
	return m, nil
}

// choose reads no content if the workload's marks came from the versions that the cache shows.
func (s *snapshot) choose(ctx context.Context, readLive func() (liveWorkload, error), last decision) (stamp.Marks, error) {
	if slices.ContainsFunc(s.sorted(), func(obj object) bool { return obj.content == nil }) {
		live, err := readLive()
		if last.supersedes(live) {
			live.Marks = last.Marks
		}
		if err != nil || s.madeFromThese(live.Marks) {
			return live.Marks, err
		}
	}
	sums, err := s.checksums(ctx)
	if err != nil {
		return stamp.Marks{}, err
	}
	if slices.ContainsFunc(s.sorted(), func(obj object) bool { return obj.kind == kindSecret && obj.version == version{} }) {
		sums.current = sums.provisional()
	}
	live, err := readLive()
	return nextMarks(live, last, sums, s.isOutdated(live)), err
}

// A workload gives one shape to typed and unstructured objects.
type workload struct {
	object client.Object
	kind   string
	// These point into a typed object, and are copies from an unstructured one.
	meta     *metav1.ObjectMeta
	template *corev1.PodTemplateSpec
}

func workloadOf(obj client.Object) (workload, error) {
	if kube.IsNil(obj) {
		return workload{}, errors.New("the workload is nil; pass the desired one")
	}
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return workload{o, "Deployment", &o.ObjectMeta, &o.Spec.Template}, nil
	case *appsv1.DaemonSet:
		return workload{o, "DaemonSet", &o.ObjectMeta, &o.Spec.Template}, nil
	case *appsv1.StatefulSet:
		return workload{o, "StatefulSet", &o.ObjectMeta, &o.Spec.Template}, nil
	case *batchv1.Job:
		return workload{o, "Job", &o.ObjectMeta, &o.Spec.Template}, nil
	case *unstructured.Unstructured:
		return unstructuredWorkload(o)
	}
	return workload{}, fmt.Errorf("%s is a %T; pass a Deployment, DaemonSet, StatefulSet or Job, or an unstructured object",
		describe("", obj.GetNamespace(), obj.GetName()), obj)
}

func unstructuredWorkload(u *unstructured.Unstructured) (workload, error) {
	var fields struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     struct {
			Template *corev1.PodTemplateSpec `json:"template"`
		} `json:"spec"`
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, &fields)
	w := workload{u, u.GetKind(), &fields.Metadata, fields.Spec.Template}
	switch {
	case err != nil:
		return workload{}, fmt.Errorf("%s has malformed metadata or a malformed spec.template: %w", w, err)
	case w.template == nil:
		return workload{}, wayout.ForAuthor(fmt.Errorf("%s has no spec.template", w), "use checksum.Stamp on its pod template")
	}
	return w, nil
}

func (w workload) String() string {
	return describe(w.kind, w.object.GetNamespace(), w.object.GetName())
}

func (w workload) readLive(ctx context.Context, r client.Reader) (liveWorkload, error) {
	stored := reflect.New(reflect.TypeOf(w.object).Elem()).Interface().(client.Object)
	if u, ok := stored.(*unstructured.Unstructured); ok {
		u.SetGroupVersionKind(w.object.GetObjectKind().GroupVersionKind())
	}
	err := errNoReader
	if !kube.IsNil(r) {
		err = r.Get(ctx, client.ObjectKeyFromObject(w.object), stored, client.UnsafeDisableDeepCopy)
	}
	if apierrors.IsNotFound(err) {
		return liveWorkload{}, nil
	}
	if err != nil {
		return liveWorkload{}, fmt.Errorf("reading %s: %w", w, err)
	}
	live, err := workloadOf(stored)
	if err != nil {
		return liveWorkload{}, err
	}
	return liveWorkload{stamp.Read(live.meta.Annotations, live.template.Annotations), true, live.meta.UID, live.meta.CreationTimestamp.Time}, nil
}

func (w workload) setOnTemplate(annotations map[string]string) error {
	w.template.Annotations = annotations
	u, isUnstructured := w.object.(*unstructured.Unstructured)
	if !isUnstructured {
		return nil
	}
	path := []string{"spec", "template", "metadata", "annotations"}
	if annotations == nil {
		unstructured.RemoveNestedField(u.Object, path...)
	} else if err := unstructured.SetNestedStringMap(u.Object, annotations, path...); err != nil {
		return fmt.Errorf("checksum.StampWorkload: %s has a malformed spec.template: %w", w, err)
	}
	return nil
}
