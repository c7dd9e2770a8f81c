package node

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	slowness = 2 * time.Second
	// glimpse is how long each of the short states of a retry lasts.
	glimpse  = 250 * time.Millisecond
	briefRun = time.Second
)

// tagged reports whether the tag of the container's image holds the word.
func tagged(c *corev1.Container, word string) bool {
	name := c.Image[strings.LastIndex(c.Image, "/")+1:]
	name, _, _ = strings.Cut(name, "@")
	_, tag, _ := strings.Cut(name, ":")
	return strings.Contains(tag, word)
}

// process is a container that the kubelet has begun to start. Its status is a
// function of the time alone.
type process struct {
	pod    *corev1.Pod
	spec   *corev1.Container
	policy corev1.RestartPolicy
	since  time.Time
}

// status also returns when it next changes, or the zero time.
func (p process) status(now time.Time) (corev1.ContainerStatus, time.Time) {
	switch {
	case tagged(p.spec, "typo"):
		return p.pulling(now)
	case tagged(p.spec, "crash"):
		return p.crashing(now, 0, 1, "Error")
	case tagged(p.spec, "brief"):
		return p.crashing(now, briefRun, 1, "Error")
	case tagged(p.spec, "oom"):
		return p.crashing(now, 0, 137, "OOMKilled")
	case tagged(p.spec, "unready"):
		return running(p.spec, p.since), time.Time{}
	case tagged(p.spec, "slow") && now.Before(p.since.Add(slowness)):
		return running(p.spec, p.since), p.since.Add(slowness)
	case p.policy != corev1.RestartPolicyAlways:
		return terminated(p.spec, exit(p.since, 0, 0, "Completed")), time.Time{}
	}
	status := running(p.spec, p.since)
	status.Ready = true
	return status, time.Time{}
}

// attempt returns the number and start of the latest attempt, and the start of the next. Each lasts for run.
func (p process) attempt(now time.Time, run time.Duration) (n int32, start, next time.Time) {
	start = p.since
	for delay := time.Second; ; delay = min(2*delay, 5*time.Minute) {
		if next = start.Add(run + delay); now.Before(next) {
			return n, start, next
		}
		n, start = n+1, next
	}
}

func (p process) pulling(now time.Time) (corev1.ContainerStatus, time.Time) {
	_, start, next := p.attempt(now, 0)
	cause := fmt.Sprintf("rpc error: code = NotFound desc = failed to pull and unpack image %[1]q: failed to resolve reference %[1]q: %[1]s: not found", p.spec.Image)
	if end := start.Add(2 * glimpse); now.Before(end) {
		return waiting(p.spec, "ErrImagePull", cause), end
	}
	return waiting(p.spec, "ImagePullBackOff", fmt.Sprintf("Back-off pulling image %q: ErrImagePull: %s", p.spec.Image, cause)), next
}

// crashing is a container that exits after run. One that exits at once is never seen running.
func (p process) crashing(now time.Time, run time.Duration, code int32, reason string) (corev1.ContainerStatus, time.Time) {
	n, start, next := p.attempt(now, run)
	if p.policy == corev1.RestartPolicyNever {
		n, start, next = 0, p.since, time.Time{}
	}
	var status corev1.ContainerStatus
	switch end := start.Add(run); {
	case now.Before(end):
		status, next = running(p.spec, start), end
		status.Ready = p.spec.ReadinessProbe == nil
	case p.policy == corev1.RestartPolicyNever:
		status = terminated(p.spec, exit(start, run, code, reason))
	case now.Before(end.Add(2 * glimpse)):
		status, next = terminated(p.spec, exit(start, run, code, reason)), end.Add(2*glimpse)
	default:
		status = waiting(p.spec, "CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container=%s pod=%s_%s(%s)",
			next.Sub(end), p.spec.Name, p.pod.Name, p.pod.Namespace, p.pod.UID))
		status.LastTerminationState.Terminated = exit(start, run, code, reason)
	}
	status.RestartCount = n
	if n > 0 && status.State.Waiting == nil {
		_, previous, _ := p.attempt(start.Add(-glimpse), run)
		status.LastTerminationState.Terminated = exit(previous, run, code, reason)
	}
	return status, next
}

func waiting(c *corev1.Container, reason, message string) corev1.ContainerStatus {
	return inState(c, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}})
}

func running(c *corev1.Container, since time.Time) corev1.ContainerStatus {
	return inState(c, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: stamp(since)}})
}

func terminated(c *corev1.Container, exit *corev1.ContainerStateTerminated) corev1.ContainerStatus {
	return inState(c, corev1.ContainerState{Terminated: exit})
}

func inState(c *corev1.Container, state corev1.ContainerState) corev1.ContainerStatus {
	return corev1.ContainerStatus{Name: c.Name, Image: c.Image, State: state, Started: ptr.To(state.Running != nil)}
}

func exit(start time.Time, run time.Duration, code int32, reason string) *corev1.ContainerStateTerminated {
	return &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason, StartedAt: stamp(start), FinishedAt: stamp(start.Add(run))}
}

// stamp rounds as the server does, so that an unchanged status compares equal.
func stamp(t time.Time) metav1.Time { return metav1.NewTime(t.Truncate(time.Second)) }
