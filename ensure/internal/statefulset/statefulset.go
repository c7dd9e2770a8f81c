// Package statefulset finds the pods and the volume claims of a StatefulSet.
package statefulset

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
)

// Of returns a typed or an unstructured StatefulSet in its Go type.
func Of(obj client.Object) (*appsv1.StatefulSet, error) { return kubeio.As[*appsv1.StatefulSet](obj) }

// Ordinals returns the range of the pods that a StatefulSet is to have.
func Ordinals(set *appsv1.StatefulSet) (first, end int) {
	if set.Spec.Ordinals != nil {
		first = int(set.Spec.Ordinals.Start)
	}
	return first, first + int(ptr.Deref(set.Spec.Replicas, 1))
}

// OrdinalIn reads a name that is exactly the prefix, a hyphen and an ordinal.
func OrdinalIn(name, prefix string) (ordinal int, ok bool) {
	digits, hasPrefix := strings.CutPrefix(name, prefix+"-")
	ordinal, err := strconv.Atoi(digits)
	return ordinal, hasPrefix && err == nil && ordinal >= 0 && digits == strconv.Itoa(ordinal)
}

// Claims lists claims in the namespace of the reader's object.
func Claims(ctx context.Context, r *kubeio.Reader, opts ...client.ListOption) ([]corev1.PersistentVolumeClaim, error) {
	var list corev1.PersistentVolumeClaimList
	err := r.ListBeside(ctx, kubeio.Claim, &list, opts...)
	return list.Items, err
}

// Claim returns one by its name, or nil. It takes the same right as Claims.
func Claim(ctx context.Context, r *kubeio.Reader, name string) (*corev1.PersistentVolumeClaim, error) {
	claims, err := Claims(ctx, r, client.MatchingFields{metav1.ObjectNameField: name})
	if len(claims) == 0 {
		return nil, err
	}
	return &claims[0], err
}

// SelectedPods lists the pods that match the selector, whoever controls them.
func SelectedPods(ctx context.Context, r *kubeio.Reader, given *metav1.LabelSelector) ([]corev1.Pod, error) {
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(given, &metav1.LabelSelector{}))
	if err != nil {
		return nil, err
	}
	var list corev1.PodList
	if err := r.ListBeside(ctx, kubeio.Pod, &list, client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return nil, fmt.Errorf("listing its pods: %w", err)
	}
	return list.Items, nil
}

// Pods lists the pods that the StatefulSet controls.
func Pods(ctx context.Context, r *kubeio.Reader, set *appsv1.StatefulSet) ([]corev1.Pod, error) {
	pods, err := SelectedPods(ctx, r, set.Spec.Selector)
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, set) }), err
}

// LastPod returns the chosen pod with the highest ordinal among those that set would have, and the replica count that includes it. It returns nil if there is none.
func LastPod(ctx context.Context, r *kubeio.Reader, set *appsv1.StatefulSet, isChosen func(*corev1.Pod) bool) (last *corev1.Pod, replicas int32, _ error) {
	pods, err := SelectedPods(ctx, r, set.Spec.Selector)
	first, _ := Ordinals(set)
	for i := range pods {
		if ordinal, isMember := OrdinalIn(pods[i].Name, set.Name); isMember && ordinal-first >= int(replicas) && isChosen(&pods[i]) {
			last, replicas = &pods[i], int32(ordinal-first+1)
		}
	}
	return last, replicas, err
}
