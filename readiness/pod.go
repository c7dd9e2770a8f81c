package readiness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

func pod(p *corev1.Pod) Status {
	switch {
	case p.Status.Phase == corev1.PodSucceeded:
		return ready("succeeded")
	case p.Status.Phase == corev1.PodFailed:
		return failed(ReasonPodFailed, podFailure(p).message())
	// Kubelets before 1.34 report no generation.
	case p.Status.ObservedGeneration != 0 && p.Status.ObservedGeneration < p.Generation:
		return notObserved()
	case podIs(p, corev1.PodReady):
		return ready("is ready")
	}
	if t, ok := podTrouble(p); ok {
		return Status{State: t.state, Reason: t.reason, Message: t.message()}
	}
	if p.Status.Phase == corev1.PodRunning { // its node has gone silent, or one container has finished
		return Waiting(ReasonPodNotReady, "is running but not ready")
	}
	return Waiting(ReasonPending, "has not started yet")
}

// trouble is what keeps one pod from being ready.
type trouble struct {
	state     State
	reason    string
	container string // "container app" or "init container setup"; empty if it is the whole pod
	cause     string
}

func (t trouble) message() string {
	if t.container == "" {
		return t.cause
	}
	return t.container + ": " + t.cause
}

// of returns t as the status of the workload that p belongs to.
func (t trouble) of(p *corev1.Pod) Status {
	separator := ": "
	if t.container != "" {
		separator = ", "
	}
	return Status{State: t.state, Reason: t.reason, Message: "pod " + p.Name + separator + t.message()}
}

// weight orders troubles by how much they explain. It does not depend on the
// state, which swings as a crashing container is restarted.
func (t trouble) weight() int {
	switch {
	case isBroken(t.reason):
		return 3
	case t.reason == ReasonUnschedulable:
		return 2
	case t.reason != "":
		return 1
	}
	return 0
}

// isBroken reports whether the reason is a fault in a container, as opposed to a delay.
func isBroken(reason string) bool {
	return isCrash(reason) || reason == ReasonImagePullFailed || reason == ReasonContainerConfigError
}

func isCrash(reason string) bool { return reason == ReasonCrashing || reason == ReasonOOMKilled }

// worse returns the weightier of two troubles, t if they are equal, and makes it
// Failed if either is.
func (t trouble) worse(other trouble) trouble {
	anyFailed := t.state == Failed || other.state == Failed
	if other.weight() > t.weight() {
		t = other
	}
	if anyFailed {
		t.state = Failed
	}
	return t
}

// podTrouble finds what is wrong with a pod that has not finished.
func podTrouble(p *corev1.Pod) (trouble, bool) {
	if c := podCondition(p, corev1.PodScheduled); c.Status == corev1.ConditionFalse && c.Reason != corev1.PodReasonSchedulerError {
		// The scheduler's account of preemption varies, and adds little.
		why, _, _ := strings.Cut(c.Message, " preemption: ")
		return trouble{reason: ReasonUnschedulable, cause: detailed("cannot be scheduled", why)}, true
	}
	var worst trouble
	eachContainer(p, func(name string, spec *corev1.Container, status *corev1.ContainerStatus, runsOnce bool) {
		t := containerTrouble(p, spec, status, runsOnce)
		t.container = name
		worst = worst.worse(t)
	})
	if worst.reason != "" {
		return worst, true
	}
	for _, gate := range p.Spec.ReadinessGates {
		if podIs(p, corev1.ContainersReady) && !podIs(p, gate.ConditionType) {
			return trouble{reason: ReasonPodNotReady, cause: fmt.Sprintf("readiness gate %s is not True", gate.ConditionType)}, true
		}
	}
	return trouble{}, false
}

// eachContainer visits the containers that have a status, init containers first.
// runsOnce tells whether exiting with code 0 is what the container should do.
func eachContainer(p *corev1.Pod, visit func(name string, spec *corev1.Container, status *corev1.ContainerStatus, runsOnce bool)) {
	find := func(specs []corev1.Container, status *corev1.ContainerStatus) *corev1.Container {
		if i := slices.IndexFunc(specs, func(c corev1.Container) bool { return c.Name == status.Name }); i >= 0 {
			return &specs[i]
		}
		return &corev1.Container{Image: status.Image}
	}
	for i := range p.Status.InitContainerStatuses {
		status := &p.Status.InitContainerStatuses[i]
		spec := find(p.Spec.InitContainers, status)
		visit("init container "+status.Name, spec, status, ptr.Deref(spec.RestartPolicy, "") != corev1.ContainerRestartPolicyAlways)
	}
	finite := p.Spec.RestartPolicy == corev1.RestartPolicyNever || p.Spec.RestartPolicy == corev1.RestartPolicyOnFailure
	for i := range p.Status.ContainerStatuses {
		status := &p.Status.ContainerStatuses[i]
		visit("container "+status.Name, find(p.Spec.Containers, status), status, finite)
	}
}

// containerTrouble gives one answer for all the states that the kubelet cycles
// through as it retries. It leaves out the messages of the container runtime and
// of the container, which vary by attempt and can quote the environment.
func containerTrouble(p *corev1.Pod, spec *corev1.Container, status *corev1.ContainerStatus, runsOnce bool) trouble {
	last := status.LastTerminationState.Terminated
	isFault := func(exit *corev1.ContainerStateTerminated) bool {
		return exit != nil && (exit.ExitCode != 0 || !runsOnce)
	}
	switch state := status.State; {
	case status.Ready:
		return trouble{}
	case state.Waiting != nil:
		return waitingTrouble(spec, state.Waiting, last)
	case isFault(state.Terminated):
		return exitTrouble(Failed, state.Terminated)
	case state.Running == nil:
		return trouble{}
	case isFault(last) && !podCondition(p, corev1.PodReady).LastTransitionTime.After(state.Running.StartedAt.Time):
		// It has not been ready since its restart, but this run may be the good one.
		return exitTrouble(Progressing, last)
	case runsOnce && !podIs(p, corev1.PodInitialized):
		return trouble{reason: ReasonPodNotReady, cause: "has not finished"}
	}
	return trouble{reason: ReasonPodNotReady, cause: "is running but not ready"}
}

func waitingTrouble(spec *corev1.Container, waiting *corev1.ContainerStateWaiting, last *corev1.ContainerStateTerminated) trouble {
	switch waiting.Reason {
	case "ErrImagePull", "ImagePullBackOff", "RegistryUnavailable", "SignatureValidationFailed", "ImageInspectError":
		return trouble{state: Failed, reason: ReasonImagePullFailed, cause: fmt.Sprintf("cannot pull image %q", spec.Image)}
	case "InvalidImageName":
		return trouble{state: Failed, reason: ReasonImagePullFailed, cause: fmt.Sprintf("cannot pull image %q: the name is invalid", spec.Image)}
	case "ErrImageNeverPull":
		return trouble{state: Failed, reason: ReasonImagePullFailed, cause: fmt.Sprintf("image %q is not on the node, and the pull policy is Never", spec.Image)}
	case "CreateContainerConfigError":
		// The kubelet ends some of these with the pod's UID and the container's name.
		why, _, _ := strings.Cut(waiting.Message, " (pod: ")
		return trouble{state: Failed, reason: ReasonContainerConfigError, cause: cmp.Or(why, "cannot be configured")}
	case "CreateContainerError", "PreCreateHookError":
		return trouble{state: Failed, reason: ReasonContainerConfigError, cause: "the container runtime cannot create it; see the pod's events"}
	case "CrashLoopBackOff", "RunContainerError", "PreStartHookError", "PostStartHookError":
		return exitTrouble(Failed, last)
	}
	return trouble{}
}

func exitTrouble(state State, exit *corev1.ContainerStateTerminated) trouble {
	switch {
	case exit == nil || exit.Reason == "StartError" || exit.Reason == "ContainerCannotRun":
		return trouble{state: state, reason: ReasonCrashing, cause: "cannot start; see the pod's events"}
	case exit.Reason == "OOMKilled":
		return trouble{state: state, reason: ReasonOOMKilled, cause: "ran out of memory (OOMKilled)"}
	}
	return trouble{state: state, reason: ReasonCrashing, cause: fmt.Sprintf("exited with code %d", exit.ExitCode)}
}

// podFailure says what ended a pod in the Failed phase.
func podFailure(p *corev1.Pod) trouble {
	t := trouble{state: Failed, reason: ReasonCrashing, cause: detailed("failed", p.Status.Reason, p.Status.Message)}
	if p.Status.Reason != "" {
		return t // evicted or timed out, so the exit codes are only a consequence
	}
	// The last one wins: a sidecar is killed because a main container has ended.
	eachContainer(p, func(name string, _ *corev1.Container, status *corev1.ContainerStatus, _ bool) {
		if exit := status.State.Terminated; exit != nil && exit.ExitCode != 0 {
			t = exitTrouble(Failed, exit)
			t.container = name
		}
	})
	return t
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
