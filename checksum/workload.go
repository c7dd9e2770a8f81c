package checksum

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// StampWorkload is [Stamp] for workloads that may already run without a checksum.
// It keeps the first checksum that it sees in the workload's own annotation
// "workloadkit/checksum-baseline", which restarts nothing, and stamps the pod
// template only while the content differs from that. A workload that does not
// exist yet, or that is stamped already, is stamped as by Stamp.
//
// The desired workload is a Deployment, DaemonSet or StatefulSet, or an
// unstructured object with a pod template at spec.template. StampWorkload reads
// the live one through r, which must be able to see it, and sets both annotations
// on desired. Call it before every write, after all other changes to desired; with
// CreateOrUpdate, that is last in the mutate function. On an error desired is
// untouched, and must not be written.
func StampWorkload(ctx context.Context, r client.Reader, desired client.Object, opts ...Option) error {
	want, err := workloadOf(desired)
	if err != nil {
		return fmt.Errorf("checksum.StampWorkload: %w", err)
	}
	if desired.GetName() == "" || desired.GetNamespace() == "" {
		return fmt.Errorf("checksum.StampWorkload: %s lacks a namespace or name; set both", want)
	}
	sum, err := compute(ctx, r, desired.GetNamespace(), want.template, opts)
	if err != nil {
		return err
	}
	if sum == "" {
		return want.annotate(annotationPair{})
	}
	live, exists, err := want.liveAnnotations(ctx, r)
	if err != nil {
		return fmt.Errorf("reading %s: %w", want, err)
	}
	if !exists {
		return want.annotate(annotationPair{stamp: sum})
	}
	return want.annotate(live.next(sum))
}

// An annotationPair holds the baseline and the checksum. An empty one is absent.
type annotationPair struct {
	baseline string // on the workload
	stamp    string // on its pod template
}

// next returns the annotations that a workload with m should have for the checksum sum.
//
// The baseline outlives the first stamp. That makes the answer the same whether or
// not a cache shows our latest stamp, so a stale read cannot add a rollout.
func (m annotationPair) next(sum string) annotationPair {
	switch {
	case m == annotationPair{}:
		return annotationPair{baseline: sum}
	case m.baseline == sum && m.stamp != sum:
		return annotationPair{baseline: sum}
	}
	return annotationPair{baseline: m.baseline, stamp: sum}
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
	case *unstructured.Unstructured:
		return unstructuredWorkload(o)
	}
	return workload{}, fmt.Errorf("%s is a %T; pass a Deployment, DaemonSet or StatefulSet, or an unstructured object",
		client.ObjectKeyFromObject(obj), obj)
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
	return fmt.Sprintf("%s %s", w.kind, client.ObjectKeyFromObject(w.object))
}

// blank returns an empty object of the same kind.
func (w workload) blank() client.Object {
	obj := reflect.New(reflect.TypeOf(w.object).Elem()).Interface().(client.Object)
	if u, ok := obj.(*unstructured.Unstructured); ok {
		u.SetGroupVersionKind(w.object.GetObjectKind().GroupVersionKind())
	}
	return obj
}

func (w workload) liveAnnotations(ctx context.Context, r client.Reader) (m annotationPair, exists bool, err error) {
	if kube.IsNil(r) {
		return annotationPair{}, false, errNoReader
	}
	stored := w.blank()
	err = r.Get(ctx, client.ObjectKeyFromObject(w.object), stored, client.UnsafeDisableDeepCopy)
	if apierrors.IsNotFound(err) {
		return annotationPair{}, false, nil
	}
	if err != nil {
		return annotationPair{}, false, err
	}
	live, err := workloadOf(stored)
	if err != nil {
		return annotationPair{}, false, err
	}
	return annotationPair{baseline: live.meta.Annotations[kube.BaselineAnnotation], stamp: live.template.Annotations[Annotation]}, true, nil
}

func (w workload) annotate(m annotationPair) error {
	onTemplate := withAnnotation(w.template.Annotations, Annotation, m.stamp)
	if u, ok := w.object.(*unstructured.Unstructured); ok {
		path := []string{"spec", "template", "metadata", "annotations"}
		if onTemplate == nil {
			unstructured.RemoveNestedField(u.Object, path...)
		} else if err := unstructured.SetNestedStringMap(u.Object, onTemplate, path...); err != nil {
			return fmt.Errorf("checksum.StampWorkload: %s has a malformed spec.template: %w", w, err)
		}
	}
	w.template.Annotations = onTemplate
	w.object.SetAnnotations(withAnnotation(w.meta.Annotations, kube.BaselineAnnotation, m.baseline))
	return nil
}
