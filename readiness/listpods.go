package readiness

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// replicaSets returns a Deployment's ReplicaSets, oldest first.
func (e *inspector) replicaSets(ctx context.Context, d client.Object, selector *metav1.LabelSelector) ([]*appsv1.ReplicaSet, error) {
	var sets appsv1.ReplicaSetList
	if err := e.listSelected(ctx, &sets, d.GetNamespace(), selector); err != nil {
		return nil, fmt.Errorf("listing ReplicaSets: %w", err)
	}
	return controlledBy(d, sets.Items), nil
}

// selectedPods returns the pods that match, whoever owns them.
func (e *inspector) selectedPods(ctx context.Context, namespace string, selector *metav1.LabelSelector) ([]corev1.Pod, error) {
	var pods corev1.PodList
	if err := e.listSelected(ctx, &pods, namespace, selector); err != nil {
		return nil, fmt.Errorf("listing Pods: %w", err)
	}
	for i := range pods.Items {
		p := &pods.Items[i]
		if isActive(p) {
			e.activePods = append(e.activePods, p.UID)
		}
		if isActive(p) && podIs(p, corev1.PodReady) {
			e.readyPods = append(e.readyPods, p.UID)
		}
	}
	return pods.Items, nil
}

// pods returns the pods that owner controls, oldest first.
func (e *inspector) pods(ctx context.Context, owner client.Object, selector *metav1.LabelSelector) ([]*corev1.Pod, error) {
	selected, err := e.selectedPods(ctx, owner.GetNamespace(), selector)
	return controlledBy(owner, selected), err
}

func (e *inspector) listSelected(ctx context.Context, list client.ObjectList, namespace string, selector *metav1.LabelSelector) error {
	if selector == nil {
		return nil // it selects nothing, but would go over the wire as everything
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return fmt.Errorf("spec.selector: %w", err)
	}
	return e.list(ctx, list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: parsed})
}

// controlledBy returns the items whose controller is owner, oldest first.
func controlledBy[T any, P interface {
	*T
	metav1.Object
}](owner metav1.Object, items []T) []P {
	var owned []P
	for i := range items {
		// The name matters on a fake client, where all UIDs are empty.
		if ref := metav1.GetControllerOfNoCopy(P(&items[i])); ref != nil && ref.UID == owner.GetUID() && ref.Name == owner.GetName() {
			owned = append(owned, &items[i])
		}
	}
	slices.SortFunc(owned, func(a, b P) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
	})
	return owned
}

func labelled(pods []*corev1.Pod, key, value string) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(p *corev1.Pod) bool { return p.Labels[key] != value })
}
