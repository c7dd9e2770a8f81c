package readiness

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

const (
	// A container that served for longer than longestBriefRun before it crashed
	// is of use between its crashes, and is trusted again as soon as it is Ready.
	longestBriefRun = 2 * time.Minute
	// After its first crash, the same holds from longestBriefFirstRun.
	longestBriefFirstRun = 30 * time.Second
	// After backOffReset the kubelet itself no longer takes a crash for part of a loop.
	backOffReset = 10 * time.Minute
	// For freshCrash a crash is the best explanation of a container that is not ready again.
	freshCrash = 30 * time.Second

	killedExitCode = 128 + 9
	exitedWithCode = "exited with code "
)

func (c *container) isFault(exit *corev1.ContainerStateTerminated) bool {
	if exit == nil || c.isBlameless(exit) {
		return false
	}
	return exit.ExitCode != 0 || !c.runsOnce()
}

// isBlameless recognizes a container that has ended with its node, or by the restart rule
// RestartAllContainers, by which the exit of one has the kubelet kill the healthy ones too.
func (c *container) isBlameless(exit *corev1.ContainerStateTerminated) bool {
	if exit.Reason == "Unknown" || exit.Reason == "ContainerStatusUnknown" || exit.Reason == "RestartingAllContainers" {
		return true
	}
	return podIs(c.pod, "AllContainersRestarting") && exit.ExitCode == killedExitCode && exit.Reason != "OOMKilled"
}

// runLength returns how long the container ran before an exit.
func runLength(exit *corev1.ContainerStateTerminated) time.Duration {
	if exit.StartedAt.Unix() <= 0 { // it could not be started
		return 0
	}
	return max(exit.FinishedAt.Sub(exit.StartedAt.Time), 0)
}

// outlasting returns a time that is clearly longer than the run before an exit. A
// busy kubelet reports an exit many seconds late, so the margin grows with each restart.
func (c *container) outlasting(exit *corev1.ContainerStateTerminated) time.Duration {
	margin := 5 * time.Second * time.Duration(1+min(c.status.RestartCount, 5))
	return runLength(exit)*3/2 + margin
}

// uptimeRequiredAfter returns how long the next run must last to show that an exit was not part of a loop.
func (c *container) uptimeRequiredAfter(exit *corev1.ContainerStateTerminated) time.Duration {
	longest := longestBriefRun
	if c.hasExitedOnce() {
		longest = longestBriefFirstRun
	}
	if exit.FinishedAt.IsZero() || runLength(exit) > longest {
		return 0
	}
	return c.outlasting(exit)
}

func (c *container) hasExitedOnce() bool {
	if c.status.State.Running != nil {
		return c.status.RestartCount <= 1
	}
	return c.status.RestartCount == 0
}

// lastExit returns nil if the container has never exited.
func (c *container) lastExit() *corev1.ContainerStateTerminated {
	return cmp.Or(c.status.State.Terminated, c.status.LastTerminationState.Terminated)
}

// mayCrashAgain reports whether a running container has crashed before, and has
// not yet shown that it has got over that.
func (c *container) mayCrashAgain(clock *clock) bool {
	last, started := c.status.LastTerminationState.Terminated, c.status.State.Running.StartedAt.Time
	switch {
	case !c.isFault(last):
		return false
	case c.status.Ready:
		return clock.within(c.uptimeRequiredAfter(last), started)
	case last.FinishedAt.IsZero():
		return !c.wasReadyAfter(started)
	case c.ranOutOfStartupTime(last) && !ptr.Deref(c.status.Started, false):
		return true
	case runLength(last) > backOffReset:
		return clock.within(freshCrash, started)
	}
	return clock.within(max(freshCrash, c.outlasting(last)), started)
}

// wasReadyAfter reports whether the pod's readiness has changed since a time.
func (c *container) wasReadyAfter(t time.Time) bool {
	return podCondition(c.pod, corev1.PodReady).LastTransitionTime.After(t)
}

// crash describes an exit, which is nil if the container has never run.
func (c *container) crash(state State, exit *corev1.ContainerStateTerminated) trouble {
	if exit == nil || exit.Reason == "StartError" || exit.Reason == "ContainerCannotRun" {
		return c.troubled(fault, state, ReasonCrashing, startFailure(exit))
	}
	t := c.troubled(fault, state, ReasonCrashing, fmt.Sprint(exitedWithCode, exit.ExitCode))
	t.isFirst = c.hasExitedOnce()
	if exit.Reason == "OOMKilled" {
		t.reason, t.cause = ReasonOOMKilled, "ran out of memory (OOMKilled)"
	} else if c.ranOutOfStartupTime(exit) {
		t.cause = failedStartup
	}
	// A probe that never passed in the run that crashed can be believed when it does pass.
	passedItsProbe := !podIs(c.pod, corev1.PodReady) && c.wasReadyAfter(exit.StartedAt.Time)
	readyBetweenCrashes := c.spec.ReadinessProbe == nil || passedItsProbe
	if readyBetweenCrashes && !c.runsOnce() {
		t.requiredUptime = c.uptimeRequiredAfter(exit)
	}
	return t
}

func startFailure(exit *corev1.ContainerStateTerminated) string {
	if exit != nil && strings.Contains(exit.Message, `exec: "`) {
		if containsAny(exit.Message, "no such file or directory", "executable file not found") {
			return "cannot start: its command is not in the image"
		}
		if strings.Contains(exit.Message, "permission denied") {
			return "cannot start: its command is not executable"
		}
	}
	return "cannot start; see the pod's events"
}
