package ensuretest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// BindClaims does the work of the StatefulSet controller and of a storage driver. It
// creates the claims that the StatefulSet's pods lack, and reports all of its claims as
// bound, with the capacity that they ask for. Call it again to finish a growth by ensure.GrowClaims.
//
// The StatefulSet needs only its namespace and name. Every claim can grow, unless
// the client holds a StorageClass of its name that does not allow expansion.
func BindClaims(t testing.TB, c client.Client, statefulSet *appsv1.StatefulSet) {
	t.Helper()
	if err := withStatefulSet(c, statefulSet, bindClaims); err != nil {
		t.Fatalf("ensuretest.BindClaims: %v", err)
	}
}

// MarkStuck reports that a StatefulSet's current generation cannot roll out, as its first
// pod crashes on an earlier revision. That is the pod for ensure.ReplaceStuckPods to delete.
//
// The StatefulSet needs only its namespace and name.
func MarkStuck(t testing.TB, c client.Client, statefulSet *appsv1.StatefulSet) {
	t.Helper()
	if err := withStatefulSet(c, statefulSet, markStuck); err != nil {
		t.Fatalf("ensuretest.MarkStuck: %v", err)
	}
}

// StartPods does the work of the controller of an OnDelete StatefulSet, and of the nodes. It creates the pods that are missing, ready and
// on the latest revision, removes those that are scaled away, and sets the status. Other pods stay as they are, for ensure.Roll to evict.
//
// The StatefulSet needs only its namespace and name.
func StartPods(t testing.TB, c client.Client, statefulSet *appsv1.StatefulSet) {
	t.Helper()
	if err := withStatefulSet(c, statefulSet, startPods); err != nil {
		t.Fatalf("ensuretest.StartPods: %v", err)
	}
}

func withStatefulSet(c client.Client, name *appsv1.StatefulSet, do func(context.Context, client.Client, *appsv1.StatefulSet) error) error {
	if kube.IsNil(c) || name == nil {
		return errors.New("the client or the StatefulSet is nil")
	}
	ctx, key, live := context.Background(), client.ObjectKeyFromObject(name), &appsv1.StatefulSet{}
	err := c.Get(ctx, key, live)
	if err == nil {
		err = do(ctx, c, live)
	}
	if err != nil {
		return fmt.Errorf("StatefulSet %s: %w", key, err)
	}
	return nil
}

func podName(set *appsv1.StatefulSet, index int32) string {
	return fmt.Sprint(set.Name, "-", ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start+index)
}

func bindClaims(ctx context.Context, c client.Client, set *appsv1.StatefulSet) error {
	for _, template := range set.Spec.VolumeClaimTemplates {
		labels := map[string]string{}
		maps.Copy(labels, template.Labels)
		maps.Copy(labels, ptr.Deref(set.Spec.Selector, metav1.LabelSelector{}).MatchLabels)
		for index := range ptr.Deref(set.Spec.Replicas, 1) {
			name := metav1.ObjectMeta{Namespace: set.Namespace, Name: template.Name + "-" + podName(set, index), Labels: labels}
			err := c.Create(ctx, &corev1.PersistentVolumeClaim{ObjectMeta: name, Spec: *template.Spec.DeepCopy()})
			if client.IgnoreAlreadyExists(err) != nil {
				return err
			}
		}

		var claims corev1.PersistentVolumeClaimList
		if err := c.List(ctx, &claims, client.InNamespace(set.Namespace)); err != nil {
			return err
		}
		for _, claim := range claims.Items {
			ordinal, hasPrefix := strings.CutPrefix(claim.Name, template.Name+"-"+set.Name+"-")
			if !hasPrefix || strings.Trim(ordinal, "0123456789") != "" {
				continue
			}
			claim.Status = corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, Capacity: claim.Spec.Resources.Requests}
			claim.Status.CurrentVolumeAttributesClassName = claim.Spec.VolumeAttributesClassName
			if err := c.Status().Update(ctx, &claim); err != nil {
				return err
			}
		}
	}
	return nil
}

func markStuck(ctx context.Context, c client.Client, set *appsv1.StatefulSet) error {
	const earlier = "earlier-revision"
	gvk := appsv1.SchemeGroupVersion.WithKind("StatefulSet")
	if err := placeCrashingPod(ctx, c, gvk, set, false); err != nil {
		return err
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: set.Namespace, Name: podName(set, 0),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, gvk)},
		Labels:          map[string]string{appsv1.ControllerRevisionHashLabelKey: earlier},
	}}
	if err := c.Delete(ctx, pod.DeepCopy()); client.IgnoreNotFound(err) != nil {
		return err
	}
	if err := createCrashing(ctx, c, pod, set.Spec.Template); err != nil {
		return err
	}
	set.Status = appsv1.StatefulSetStatus{
		ObservedGeneration: max(1, set.Generation), Replicas: 1, CurrentReplicas: 1, CurrentRevision: earlier, UpdateRevision: revision(set),
	}
	return c.Status().Update(ctx, set, client.FieldOwner("kube-controller-manager"))
}

func startPods(ctx context.Context, c client.Client, set *appsv1.StatefulSet) error {
	var existing corev1.PodList
	if err := c.List(ctx, &existing, client.InNamespace(set.Namespace)); err != nil {
		return err
	}
	surplus := map[string]corev1.Pod{}
	for _, pod := range existing.Items {
		if metav1.IsControlledBy(&pod, set) {
			surplus[pod.Name] = pod
		}
	}
	setStatus(set, true)
	for index := range ptr.Deref(set.Spec.Replicas, 1) {
		pod, exists := surplus[podName(set, index)]
		delete(surplus, pod.Name)
		if !exists {
			if err := createReady(ctx, c, set, podName(set, index)); err != nil {
				return err
			}
		} else if pod.Labels[appsv1.ControllerRevisionHashLabelKey] != revision(set) {
			set.Status.UpdatedReplicas, set.Status.CurrentRevision = set.Status.UpdatedReplicas-1, pod.Labels[appsv1.ControllerRevisionHashLabelKey]
		}
	}
	if outdated := set.Status.Replicas - set.Status.UpdatedReplicas; outdated > 0 {
		set.Status.CurrentReplicas = outdated
	}
	for _, pod := range surplus {
		if err := c.Delete(ctx, &pod); err != nil {
			return err
		}
	}
	return c.Status().Update(ctx, set, client.FieldOwner("kube-controller-manager"))
}

func createReady(ctx context.Context, c client.Client, set *appsv1.StatefulSet, name string) error {
	pod := &corev1.Pod{ObjectMeta: *set.Spec.Template.ObjectMeta.DeepCopy(), Spec: *set.Spec.Template.Spec.DeepCopy()}
	pod.Namespace, pod.Name = set.Namespace, name
	pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(set, appsv1.SchemeGroupVersion.WithKind("StatefulSet"))}
	metav1.SetMetaDataLabel(&pod.ObjectMeta, appsv1.ControllerRevisionHashLabelKey, revision(set))
	if err := c.Create(ctx, pod); err != nil {
		return err
	}
	since := metav1.NewTime(time.Now().Add(-time.Duration(set.Spec.MinReadySeconds) * time.Second))
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: since}}}
	return c.Status().Update(ctx, pod)
}
