package saved

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// readOld returns what release 2 has saved, or nil. That used a ConfigMap or a Secret
// alone, so the copy has its Object only as far as the cluster bears it out.
func (s Slot) readOld(ctx context.Context) (*Copy, error) {
	kind := kubeio.ConfigMap
	switch {
	case s.call.Is(kubeio.Secret):
		return nil, nil
	case slices.Contains(s.kinds(), kubeio.Secret):
		kind = kubeio.Secret
	}
	h, err := s.readHolder(ctx, kind)
	found := &Copy{holders: []holder{h}}
	switch {
	case err != nil && !kubeio.CannotRead(err):
		return nil, err
	case !h.isOurs || !s.decode(h.data, found):
		return nil, nil
	case found.Object == nil || s.call.Is(kubeio.ConfigMap): // whoever can write the holder can write the object
		return found, nil
	}
	borneOut, err := s.bearOut(ctx, found.Object)
	if err != nil {
		return nil, fmt.Errorf("checking its saved copy in %s: %w", h.Identity, err)
	}
	if borneOut == nil {
		log.FromContext(ctx).Info("Not using a saved copy that others could have written", "object", s.call.String(), "holder", h.String())
		found.Object = nil
		return found, nil
	}
	found.Object, found.IsVerbatim = s.call.Blank(), found.IsVerbatim && s.call.Is(kubeio.StatefulSet)
	if found.JSON, err = borneOut.MarshalJSON(); err != nil {
		return nil, err
	}
	return found, utiljson.Unmarshal(found.JSON, found.Object)
}

// bearOut returns the desired workload with what its pods show of the old one, or nil if it has none.
// Of the claimed copy it takes only what records who wrote which field, and the checksum's baseline.
func (s Slot) bearOut(ctx context.Context, claimed client.Object) (*unstructured.Unstructured, error) {
	var spec map[string]any
	var err error
	switch kubeio.Typed(claimed).(type) {
	case *appsv1.Deployment:
		spec, err = s.specOfDeployment(ctx)
	case *appsv1.StatefulSet:
		spec, err = s.specOfStatefulSet(ctx)
	}
	if err != nil || spec == nil {
		return nil, err
	}
	c, obj := s.call, s.call.Unstructured()
	desired, err := runtime.DefaultUnstructuredConverter.ToUnstructured(kubeio.Copy(c.Child.Given))
	if err != nil {
		return nil, err
	}
	merged, _ := desired["spec"].(map[string]any)
	for name, value := range merged {
		if name == "replicas" || spec[name] == nil {
			spec[name] = value
		}
	}
	obj.Object["spec"] = spec
	obj.SetUID(claimed.GetUID())
	obj.SetManagedFields(claimed.GetManagedFields())
	obj.SetLabels(labels.Merge(c.Child.Given.GetLabels(), labels.Set{marks.SetLabel: c.Set.Owner.Label}))
	obj.SetAnnotations(c.Child.Given.GetAnnotations())
	if baseline := claimed.GetAnnotations()[kube.BaselineAnnotation]; baseline != "" {
		kubeio.Annotate(obj, kube.BaselineAnnotation, baseline)
	}
	reference, _, err := c.Child.References(c.Namespace)
	if reference != nil {
		obj.SetOwnerReferences([]metav1.OwnerReference{*reference})
	}
	return obj, err
}

// specOfDeployment returns the replica count that the pods show, or nil.
func (s Slot) specOfDeployment(ctx context.Context) (map[string]any, error) {
	pods, err := statefulset.SelectedPods(ctx, &s.call.Reader, nil)
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		controller := metav1.GetControllerOfNoCopy(&pod)
		return controller == nil || controller.Name != s.call.Name+"-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
	})
	if len(pods) == 0 {
		return nil, err
	}
	return map[string]any{"replicas": int64(len(pods))}, nil
}

// specOfStatefulSet returns the replica count and, if its revision is there, the last pod's template. It
// returns nil unless pods show a replacement, for which they are given a reference to the owner.
func (s Slot) specOfStatefulSet(ctx context.Context) (map[string]any, error) {
	desired, err := statefulset.Of(s.call.Child.Given)
	if err != nil {
		return nil, err
	}
	last, replicas, err := statefulset.LastPod(ctx, &s.call.Reader, desired, func(pod *corev1.Pod) bool { return kubeio.HasOwner(pod, s.call.Set.Owner.UID()) })
	if last == nil {
		return nil, err
	}
	spec := map[string]any{"replicas": int64(replicas)}
	revision := last.Labels[appsv1.StatefulSetRevisionLabel]
	if !strings.HasPrefix(revision, s.call.Name+"-") {
		return spec, nil
	}
	live, err := s.call.Reader.Beside(ctx, s.call.Beside(kubeio.ControllerRevision, revision))
	if whole, _ := live.Whole(); whole != nil {
		if template, found, _ := unstructured.NestedMap(whole.Object, "data", "spec", "template"); found {
			delete(template, "$patch")
			spec["template"] = template
		}
	}
	return spec, err
}
