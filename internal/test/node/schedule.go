package node

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

func (s *standIn) schedule(ctx context.Context, pod *corev1.Pod) (time.Duration, error) {
	if len(pod.Spec.SchedulingGates) > 0 {
		return 0, nil
	}
	nodes, err := s.api.Nodes().List(ctx, metav1.ListOptions{ResourceVersion: "0"})
	if err != nil {
		return 0, err
	}
	total := len(nodes.Items)
	fitting := slices.DeleteFunc(nodes.Items, func(node corev1.Node) bool { return !fits(pod, &node) })
	if len(fitting) == 0 {
		status := pod.Status.DeepCopy()
		setCondition(status, corev1.PodScheduled, false, corev1.PodReasonUnschedulable, fmt.Sprintf(
			"0/%[1]d nodes are available: %[1]d node(s) didn't match Pod's node affinity/selector. "+
				"no new claims to deallocate, preemption: 0/%[1]d nodes are available: %[1]d Preemption is not helpful for scheduling.", total))
		return time.Second, s.report(ctx, pod, status)
	}
	return 0, s.api.Pods(pod.Namespace).Bind(ctx, &corev1.Binding{
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, UID: pod.UID},
		Target:     corev1.ObjectReference{Kind: "Node", Name: fitting[int(s.bound.Add(1))%len(fitting)].Name},
	}, metav1.CreateOptions{})
}

func fits(pod *corev1.Pod, node *corev1.Node) bool {
	if !labels.SelectorFromSet(pod.Spec.NodeSelector).Matches(labels.Set(node.Labels)) {
		return false
	}
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return true
	}
	terms := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	return slices.ContainsFunc(terms, func(term corev1.NodeSelectorTerm) bool {
		return len(term.MatchExpressions)+len(term.MatchFields) > 0 &&
			matches(term.MatchExpressions, node.Labels) &&
			matches(term.MatchFields, labels.Set{metav1.ObjectNameField: node.Name})
	})
}

var operators = map[corev1.NodeSelectorOperator]selection.Operator{
	corev1.NodeSelectorOpIn:           selection.In,
	corev1.NodeSelectorOpNotIn:        selection.NotIn,
	corev1.NodeSelectorOpExists:       selection.Exists,
	corev1.NodeSelectorOpDoesNotExist: selection.DoesNotExist,
	corev1.NodeSelectorOpGt:           selection.GreaterThan,
	corev1.NodeSelectorOpLt:           selection.LessThan,
}

func matches(requirements []corev1.NodeSelectorRequirement, set labels.Set) bool {
	for _, r := range requirements {
		requirement, err := labels.NewRequirement(r.Key, operators[r.Operator], r.Values)
		if err != nil || !requirement.Matches(set) {
			return false
		}
	}
	return true
}
