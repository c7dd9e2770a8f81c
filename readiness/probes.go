package readiness

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

const (
	failedHook    = "its postStart hook fails"
	failedStartup = "is restarted for failing its startup probe"
)

// stopCodes are what processes exit with when they are told to stop: they finish
// cleanly, die of SIGTERM, or ignore it and are killed.
var stopCodes = []int32{0, 128 + 15, killedExitCode}

// A stopper is a reason for the kubelet to stop a container. The status then shows only the exit code.
type stopper struct {
	name     string
	cause    string
	event    string        // the reason of the event that the kubelet posts
	words    string        // in that event's message
	earliest time.Duration // before which it cannot end a run
}

func stoppersOf(c *corev1.Container) []stopper {
	var all []stopper
	addProbe := func(kind string, p *corev1.Probe) {
		if p != nil {
			name := "its " + kind + " probe"
			all = append(all, stopper{name, "is restarted for failing " + name, "Killing", "failed " + kind + " probe", earliestKill(p)})
		}
	}
	addProbe("liveness", c.LivenessProbe)
	addProbe("startup", c.StartupProbe)
	if hasPostStartHook(c) {
		all = append(all, stopper{name: "its postStart hook", cause: failedHook, event: "FailedPostStartHook"})
	}
	return all
}

// earliestKill returns how long a container has run at least when a probe stops it. Exits are dated to the second.
func earliestKill(p *corev1.Probe) time.Duration {
	return time.Duration(int64(p.InitialDelaySeconds)+int64(p.FailureThreshold-1)*int64(p.PeriodSeconds)-1) * time.Second
}

// ranOutOfStartupTime reports whether a run has ended just when its startup probe would end it, and was
// so long that the kubelet restarts it without a back-off. The status then never shows it waiting.
func (c *container) ranOutOfStartupTime(exit *corev1.ContainerStateTerminated) bool {
	p := c.spec.StartupProbe
	if p == nil || exit == nil || runLength(exit) <= backOffReset {
		return false
	}
	grace := ptr.Deref(cmp.Or(p.TerminationGracePeriodSeconds, c.pod.Spec.TerminationGracePeriodSeconds), corev1.DefaultTerminationGracePeriodSeconds)
	probing := int64(p.FailureThreshold+1) * int64(max(p.PeriodSeconds, p.TimeoutSeconds))
	return runLength(exit) >= earliestKill(p) && runLength(exit) <= time.Duration(int64(p.InitialDelaySeconds)+probing+grace)*time.Second+reportLag
}

func hasPostStartHook(c *corev1.Container) bool {
	return c.Lifecycle != nil && c.Lifecycle.PostStart != nil
}

// whoStopped refines a crash, if it was the kubelet that stopped the container.
func (e *inspector) whoStopped(ctx context.Context, t trouble) trouble {
	c, exit := t.container, t.container.lastExit()
	if exit == nil || t.cause == failedHook || t.cause == failedStartup {
		return t
	}
	stoppers, toldToStop := stoppersOf(c.spec), slices.Contains(stopCodes, exit.ExitCode)
	if len(stoppers) == 0 && !toldToStop {
		return t
	}

	events, complete := e.eventsOf(ctx, c.pod)
	for _, event := range events {
		if event.Reason == evicted {
			return eviction(event.Message)
		}
		for _, s := range stoppers {
			if c.isSubjectOf(event) && s.explains(event, exit) {
				t.cause = s.cause
				return t
			}
		}
	}
	var suspects []string
	for _, s := range stoppers {
		if runLength(exit) >= s.earliest {
			suspects = append(suspects, s.name)
		}
	}
	if !complete && toldToStop && len(suspects) > 0 {
		t.cause, t.vague = t.cause+", perhaps for failing "+strings.Join(suspects, " or "), true
	}
	return t
}

// explains reports whether an event shows that s caused an exit.
func (s stopper) explains(event corev1.Event, exit *corev1.ContainerStateTerminated) bool {
	if event.Reason != s.event || !strings.Contains(event.Message, s.words) {
		return false
	}
	if !lastSeen(event).Before(exit.StartedAt.Time) {
		return true
	}
	// The kubelet drops most events about a pod after the first 25, so this run may
	// have ended like the earlier one. Some programs exit with an error when told to stop.
	hasRepeated := event.Count >= 3
	looksAlike := hasRepeated || slices.Contains(stopCodes, exit.ExitCode)
	return looksAlike && runLength(exit) >= s.earliest
}
