package readiness

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// container is one container of a pod, with its status.
type container struct {
	pod    *corev1.Pod
	spec   *corev1.Container
	status *corev1.ContainerStatus
	isInit bool
}

// containersOf returns the containers that have a status, init containers first.
func containersOf(p *corev1.Pod) []*container {
	var all []*container
	add := func(specs []corev1.Container, statuses []corev1.ContainerStatus, isInit bool) {
		for i := range statuses {
			c := &container{pod: p, spec: &corev1.Container{Image: statuses[i].Image}, status: &statuses[i], isInit: isInit}
			if j := slices.IndexFunc(specs, func(spec corev1.Container) bool { return spec.Name == c.status.Name }); j >= 0 {
				c.spec = &specs[j]
			}
			all = append(all, c)
		}
	}
	add(p.Spec.InitContainers, p.Status.InitContainerStatuses, true)
	add(p.Spec.Containers, p.Status.ContainerStatuses, false)
	return all
}

func (c *container) String() string {
	if c.isInit {
		return "init container " + c.status.Name
	}
	return "container " + c.status.Name
}

// runsOnce reports whether exiting with code 0 is what the container should do.
func (c *container) runsOnce() bool {
	if c.isInit {
		return !isSidecar(c.spec)
	}
	return c.pod.Spec.RestartPolicy == corev1.RestartPolicyNever || c.pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure
}

func isSidecar(initContainer *corev1.Container) bool {
	return ptr.Deref(initContainer.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

func (c *container) troubled(w weight, state State, reason, cause string) trouble {
	return trouble{traits: traits{weight: w}, state: state, reason: reason, container: c, cause: cause}
}

// trouble returns why the container is not ready, in the same words for all the states
// that the kubelet cycles through as it retries. It leaves out the messages of the runtime
// and of the container, which vary by attempt and can quote the environment.
func (c *container) trouble(clock *clock) trouble {
	switch state := c.status.State; {
	case state.Waiting != nil:
		return c.waiting(state.Waiting)
	case c.isFault(state.Terminated):
		return c.crash(Failed, state.Terminated)
	case state.Running == nil:
		return trouble{}
	case c.ranOutOfStartupTime(c.lastExit()) && !ptr.Deref(c.status.Started, false) && c.status.RestartCount >= 3:
		return c.crash(Failed, c.lastExit())
	case c.mayCrashAgain(clock):
		// Not Failed, as this run may be the good one.
		return c.crash(Progressing, c.status.LastTerminationState.Terminated)
	case c.status.Ready:
		return trouble{}
	case c.runsOnce() && !podIs(c.pod, corev1.PodInitialized):
		return c.troubled(stage, Progressing, ReasonPodNotReady, "has not finished")
	case c.spec.StartupProbe != nil && !ptr.Deref(c.status.Started, false):
		return c.troubled(stage, Progressing, ReasonPodNotReady, "is running but not ready: its startup probe has not passed")
	case c.spec.ReadinessProbe != nil:
		return c.troubled(stage, Progressing, ReasonPodNotReady, "is running but not ready: its readiness probe does not pass")
	}
	return c.troubled(stage, Progressing, ReasonPodNotReady, "is running but not ready")
}

func (c *container) waiting(waiting *corev1.ContainerStateWaiting) trouble {
	switch waiting.Reason {
	case "ErrImagePull", "ImagePullBackOff", "RegistryUnavailable", "SignatureValidationFailed", "ImageInspectError", "InvalidImageName", "ErrImageNeverPull":
		return c.pullFailure(waiting.Reason, waiting.Message)
	case "CreateContainerConfigError":
		if isKubeletBehind(waiting.Message) {
			return trouble{}
		}
		// The kubelet ends some of these with the pod's UID and the container's name.
		why, _, _ := strings.Cut(waiting.Message, " (pod: ")
		t := c.troubled(fault, Failed, ReasonContainerConfigError, cmp.Or(why, "cannot be configured"))
		// Only another image can change the user that it runs as.
		t.final = strings.Contains(why, "has runAsNonRoot") && c.spec.ImagePullPolicy != corev1.PullAlways
		return t
	case "CreateContainerError", "PreCreateHookError":
		if containsAny(waiting.Message, "deadline exceeded", "is reserved") { // the name, by the attempt that has timed out
			return c.troubled(obstacle, Progressing, ReasonPending, "the container runtime is slow to create it")
		}
		return c.troubled(fault, Failed, ReasonContainerConfigError, "the container runtime cannot create it; see the pod's events")
	case "PostStartHookError":
		return c.troubled(fault, Failed, ReasonCrashing, failedHook)
	case "CrashLoopBackOff", "RunContainerError", "PreStartHookError":
		last := c.status.LastTerminationState.Terminated
		if last != nil && c.isBlameless(last) {
			return trouble{}
		}
		return c.crash(Failed, last)
	}
	return trouble{}
}
