package node

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// report writes the status unless the pod has it already.
func (s *standIn) report(ctx context.Context, pod *corev1.Pod, status *corev1.PodStatus) error {
	if equality.Semantic.DeepEqual(&pod.Status, status) {
		return nil
	}
	pod.Status = *status
	_, err := s.api.Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	return err
}

func phase(pod *corev1.Pod, status *corev1.PodStatus, initialized bool) corev1.PodPhase {
	final := pod.Spec.RestartPolicy == corev1.RestartPolicyNever
	if !initialized {
		for i, s := range status.InitContainerStatuses {
			if final && !isSidecar(&pod.Spec.InitContainers[i]) && s.State.Terminated != nil && !succeeded(s) {
				return corev1.PodFailed
			}
		}
		return corev1.PodPending
	}
	var ended, good int
	for _, s := range status.ContainerStatuses {
		if s.State.Waiting != nil && s.LastTerminationState.Terminated == nil {
			return corev1.PodPending
		}
		if s.State.Terminated != nil {
			ended++
		}
		if succeeded(s) {
			good++
		}
	}
	switch all := len(status.ContainerStatuses); {
	case good == all:
		return corev1.PodSucceeded
	case ended == all && final:
		return corev1.PodFailed
	}
	return corev1.PodRunning
}

func setInitialized(status *corev1.PodStatus, initialized bool) {
	var incomplete []string
	for _, s := range status.InitContainerStatuses {
		if !s.Ready {
			incomplete = append(incomplete, s.Name)
		}
	}
	switch {
	case status.Phase == corev1.PodSucceeded:
		setCondition(status, corev1.PodInitialized, true, "PodCompleted", "")
	case initialized:
		setCondition(status, corev1.PodInitialized, true, "", "")
	default:
		setCondition(status, corev1.PodInitialized, false, "ContainersNotInitialized", fmt.Sprintf("containers with incomplete status: %s", incomplete))
	}
}

func setReadiness(pod *corev1.Pod, status *corev1.PodStatus) {
	var unready []string
	for _, s := range status.ContainerStatuses {
		if !s.Ready {
			unready = append(unready, s.Name)
		}
	}
	var reason, message string
	switch {
	case status.Phase == corev1.PodSucceeded:
		reason = "PodCompleted"
	case status.Phase == corev1.PodFailed:
		reason = "PodFailed"
	case len(unready) > 0:
		reason, message = "ContainersNotReady", fmt.Sprintf("containers with unready status: %s", unready)
	}
	setCondition(status, corev1.ContainersReady, reason == "", reason, message)
	for _, gate := range pod.Spec.ReadinessGates {
		open := slices.ContainsFunc(status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == gate.ConditionType && c.Status == corev1.ConditionTrue
		})
		if reason == "" && !open {
			reason, message = "ReadinessGatesNotReady", fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", gate.ConditionType)
		}
	}
	setCondition(status, corev1.PodReady, reason == "", reason, message)
}

func setCondition(status *corev1.PodStatus, conditionType corev1.PodConditionType, holds bool, reason, message string) {
	c := corev1.PodCondition{Type: conditionType, Status: corev1.ConditionTrue, Reason: reason, Message: message, LastTransitionTime: stamp(time.Now())}
	if !holds {
		c.Status = corev1.ConditionFalse
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == conditionType })
	if i < 0 {
		status.Conditions = append(status.Conditions, c)
		return
	}
	if status.Conditions[i].Status == c.Status {
		c.LastTransitionTime = status.Conditions[i].LastTransitionTime
	}
	status.Conditions[i] = c
}

func hasEnded(status *corev1.PodStatus) bool {
	return status.Phase == corev1.PodSucceeded || status.Phase == corev1.PodFailed
}

func succeeded(s corev1.ContainerStatus) bool {
	return s.State.Terminated != nil && s.State.Terminated.ExitCode == 0
}

func isSidecar(c *corev1.Container) bool {
	return ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}
