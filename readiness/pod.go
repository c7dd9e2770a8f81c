package readiness

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

func pod(p *corev1.Pod) Status {
	switch resize := podCondition(p, corev1.PodResizePending); {
	case p.Status.Phase == corev1.PodSucceeded:
		return ready("succeeded")
	case p.Status.Phase == corev1.PodFailed:
		return failed(ReasonPodFailed, podFailure(p).message())
	// Kubelets before 1.34 report no generation.
	case p.Status.ObservedGeneration != 0 && p.Status.ObservedGeneration < p.Generation:
		return notObserved()
	case !podIs(p, corev1.PodReady):
	case resize.Reason == corev1.PodReasonInfeasible:
		return failed(ReasonResizeFailed, "has not been resized: "+resize.Reason)
	case resize.Status == corev1.ConditionTrue, podIs(p, corev1.PodResizeInProgress):
		return Waiting(ReasonResizing, detailed("has not been resized", resize.Reason))
	default:
		return ready("is ready")
	}
	if t := podTrouble(p, newClock()); t.weight != noCause {
		return t.own().Status
	}
	if p.Status.Phase == corev1.PodRunning {
		return Waiting(ReasonPodNotReady, "is running but not ready")
	}
	return Waiting(ReasonPending, "has not started yet")
}

// podTrouble finds what the status of a pod that has not finished says is wrong with it.
func podTrouble(p *corev1.Pod, clock *clock) trouble {
	if c := podCondition(p, corev1.PodScheduled); c.Status == corev1.ConditionFalse && c.Reason != corev1.PodReasonSchedulerError {
		return unschedulable(p, c)
	}
	if hasLostItsNode(p) {
		return trouble{traits: traits{weight: obstacle}, reason: ReasonPodNotReady, cause: "its node " + p.Spec.NodeName + " has stopped reporting"}
	}
	var worst trouble
	for _, c := range containersOf(p) {
		worst = worst.worse(c.trouble(clock))
	}
	if gate := closedGate(p); worst.weight == noCause && gate != "" && podIs(p, corev1.ContainersReady) {
		return trouble{traits: traits{weight: stage}, reason: ReasonPodNotReady, cause: fmt.Sprintf("readiness gate %s is not True", gate)}
	}
	return withHolder(p, worst)
}

// withHolder adds to t the container that keeps a pod from ending after another is done, as a mesh's proxy does.
func withHolder(p *corev1.Pod, t trouble) trouble {
	containers := slices.DeleteFunc(containersOf(p), func(c *container) bool { return c.isInit || !c.runsOnce() })
	running := slices.IndexFunc(containers, func(c *container) bool { return c.status.State.Running != nil })
	done := slices.IndexFunc(containers, func(c *container) bool {
		return c.status.State.Terminated != nil && !c.isFault(c.status.State.Terminated)
	})
	hasFailedForGood := isCrash(t.reason) && p.Spec.RestartPolicy == corev1.RestartPolicyNever
	switch {
	case running >= 0 && done >= 0 && t.weight <= stage:
		t = containers[done].troubled(obstacle, Progressing, ReasonPodNotReady, "has finished")
	case running < 0 || !hasFailedForGood:
		return t
	}
	t.cause += ", but " + containers[running].String() + " still runs"
	return t
}

// hasLostItsNode recognizes the work of the node controller, which sets Ready to
// False on the pods of a silent node and leaves the rest as the kubelet wrote it.
func hasLostItsNode(p *corev1.Pod) bool {
	c := podCondition(p, corev1.PodReady)
	if c.Reason == "ReadinessGatesNotReady" {
		return false // the kubelet's own verdict, even if the gate has opened since
	}
	return c.Status == corev1.ConditionFalse && podIs(p, corev1.ContainersReady) && closedGate(p) == ""
}

// closedGate returns a readiness gate that is not True, or "".
func closedGate(p *corev1.Pod) corev1.PodConditionType {
	for _, gate := range p.Spec.ReadinessGates {
		if !podIs(p, gate.ConditionType) {
			return gate.ConditionType
		}
	}
	return ""
}

// podFailure says what ended a pod in the Failed phase.
func podFailure(p *corev1.Pod) trouble {
	t := trouble{traits: traits{weight: fault}, state: Failed, reason: ReasonCrashing, cause: detailed("failed", p.Status.Reason, withoutFigures(p.Status.Message))}
	if p.Status.Reason == evicted {
		t.reason = ReasonEvicted
	}
	if p.Status.Reason != "" {
		return t // evicted or timed out, so the exit codes are only a consequence
	}
	// The last one wins: a sidecar is killed because a main container has ended.
	for _, c := range containersOf(p) {
		if exit := c.status.State.Terminated; exit != nil && exit.ExitCode != 0 {
			t = c.crash(Failed, exit)
		}
	}
	return t
}

// stillTerminating names the first of the pods that has been told to go and is still there.
func stillTerminating(pods []*corev1.Pod, clock *clock) finding {
	i := slices.IndexFunc(pods, func(p *corev1.Pod) bool { return p.DeletionTimestamp != nil })
	if i < 0 {
		return finding{}
	}
	p := pods[i]
	if hasLostItsNode(p) {
		return podTrouble(p, clock).of(p)
	}
	// The next step is to look at this very pod, so it gets its full name.
	message := "pod " + p.Name + " is still terminating"
	if hasFinished(p) && len(p.Finalizers) > 0 {
		message += ", held by the finalizer " + p.Finalizers[0]
	}
	return finding{Status: Waiting(ReasonRollingOut, message), traits: traits{weight: stage}}
}

// podCondition returns the zero value if the pod lacks the condition.
func podCondition(p *corev1.Pod, conditionType corev1.PodConditionType) corev1.PodCondition {
	for _, c := range p.Status.Conditions {
		if c.Type == conditionType {
			return c
		}
	}
	return corev1.PodCondition{}
}

func podIs(p *corev1.Pod, conditionType corev1.PodConditionType) bool {
	return podCondition(p, conditionType).Status == corev1.ConditionTrue
}

func hasFinished(p *corev1.Pod) bool {
	return p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
}

func isActive(p *corev1.Pod) bool { return p.DeletionTimestamp == nil && !hasFinished(p) }
