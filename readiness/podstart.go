package readiness

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// usualStart is how long a pod may say no more than ContainerCreating before that is worth a message.
const usualStart = 30 * time.Second

// notStarted finds what holds up a pod whose own status shows no trouble. The
// kubelet mounts the volumes, makes the sandbox and starts each container in turn,
// so an event about a later step shows that the earlier ones are done.
func (e *inspector) notStarted(ctx context.Context, p *corev1.Pod) trouble {
	if p.Spec.NodeName == "" {
		return e.unboundClaim(ctx, p) // the scheduler reports nothing while it waits for a provisioner
	}
	events, _ := e.eventsOf(ctx, p)
	if slices.ContainsFunc(events, func(event corev1.Event) bool { return event.InvolvedObject.FieldPath != "" }) {
		return slowContainer(p, events)
	}
	if t := sandboxFailure(events); t.weight != noCause {
		return t
	}
	if t := mountFailure(events); t.weight != noCause {
		return t
	}

	t := trouble{traits: traits{weight: stage, vague: true}, reason: ReasonPending}
	sandbox := podCondition(p, corev1.PodReadyToStartContainers)
	scheduled := podCondition(p, corev1.PodScheduled)
	switch {
	case sandbox.Status == corev1.ConditionFalse && !e.within(usualStart, sandbox.LastTransitionTime.Time):
		t.cause = "waits for its volumes, sandbox or images; see the pod's events"
	case p.Status.StartTime == nil && scheduled.Status == corev1.ConditionTrue && !e.within(usualStart, scheduled.LastTransitionTime.Time):
		t.cause = "its node " + p.Spec.NodeName + " has not started it"
	default:
		return trouble{}
	}
	return t
}

// slowContainer names a pull or a hook that is under way. The kubelet does not
// update the pod's status until either has ended.
func slowContainer(p *corev1.Pod, events []corev1.Event) trouble {
	for _, c := range containersOf(p) {
		has := func(reason string) bool {
			return slices.ContainsFunc(events, func(event corev1.Event) bool { return event.Reason == reason && c.isSubjectOf(event) })
		}
		switch {
		case c.status.State.Waiting == nil:
		case has("Pulling") && !has("Pulled"):
			return c.troubled(stage, Progressing, ReasonPending, fmt.Sprintf("is pulling image %q", c.spec.Image))
		case has("Started") && hasPostStartHook(c.spec):
			return c.troubled(stage, Progressing, ReasonPending, "its postStart hook has not finished")
		}
	}
	return trouble{}
}

var missingHandler = regexp.MustCompile(`no runtime for ("[^"]*") is configured|failed to find runtime handler (\S+)`)

func sandboxFailure(events []corev1.Event) trouble {
	t := trouble{traits: traits{weight: obstacle}, reason: ReasonPending}
	for _, event := range events {
		handler := missingHandler.FindStringSubmatch(event.Message)
		switch {
		case event.Reason == "FailedMount":
			return trouble{} // it is later than any event below, so the network is there now
		case event.Reason == "NetworkNotReady":
			t.cause = "its node's network is not ready"
		case event.Reason != "FailedCreatePodSandBox":
			continue
		case handler != nil:
			t.weight, t.state, t.reason = fault, Failed, ReasonContainerConfigError
			t.cause = "cannot create its sandbox: the node has no runtime handler " + handler[1] + handler[2]
		case containsAny(event.Message, "setup network", "set up network", "network sandbox"):
			t.cause = "cannot create its sandbox: the network plugin fails; see the pod's events"
		default:
			t.cause = "cannot create its sandbox; see the pod's events"
		}
		return t
	}
	return trouble{}
}

var (
	failedVolume = regexp.MustCompile(`(?:failed|error) for (volume "[^"]*")`)
	// wrongMount matches the kubelet's words for a volume whose source is not as the spec says.
	wrongMount = regexp.MustCompile(`(?:secret|configmap)s? "[^"]*" not found|(?:configmap )?references non-existent .*|hostPath type check failed: .*|path "[^"]*" does not exist`)
	// blockedMount matches those for storage that may yet become usable. Any other
	// words are a driver's, which vary by attempt and can quote mount options.
	blockedMount = regexp.MustCompile(`driver name \S+ not found in the list of registered CSI drivers|Multi-Attach error`)
)

func mountFailure(events []corev1.Event) trouble {
	// Several volumes can fail by turns, so the latest event would not be a stable choice.
	var wrong, blocked []string
	unnamed := false
	for _, event := range presentMountFailures(events) {
		verb := mountVerbs[event.Reason]
		volume := failedVolume.FindStringSubmatch(event.Message)
		switch {
		case volume == nil: // the kubelet's summary when it gives up waiting
			unnamed = true
		case wrongMount.MatchString(event.Message):
			wrong = append(wrong, detailed("cannot "+verb+" "+volume[1], wrongMount.FindString(event.Message)))
		case verb == "mount" && isKubeletBehind(event.Message):
		case verb == "attach" && wasAttached(events, volume[1]):
		default:
			blocked = append(blocked, detailed("cannot "+verb+" "+volume[1], blockedMount.FindString(event.Message)))
		}
	}
	switch {
	case len(wrong) > 0:
		return trouble{traits: traits{weight: fault}, state: Failed, reason: ReasonContainerConfigError, cause: listed(wrong)}
	case len(blocked) > 0:
		return trouble{traits: traits{weight: obstacle}, reason: ReasonPending, cause: listed(blocked) + "; see the pod's events"}
	case unnamed:
		return trouble{traits: traits{weight: obstacle, vague: true}, reason: ReasonPending, cause: "cannot mount its volumes; see the pod's events"}
	}
	return trouble{}
}

// isKubeletBehind recognizes a kubelet that has only begun to watch a Secret or ConfigMap, as on a busy node.
func isKubeletBehind(message string) bool {
	return containsAny(message, "failed to sync secret cache", "failed to sync configmap cache", "not registered")
}

var mountVerbs = map[string]string{"FailedMount": "mount", "FailedMapVolume": "map", "FailedAttachVolume": "attach"}

// presentMountFailures returns the latest failure of each volume that still fails. No event
// says that a volume has been mounted. But the kubelet retries them all on one schedule,
// so a volume that has missed two rounds of failures is done.
func presentMountFailures(events []corev1.Event) []corev1.Event {
	var latest []corev1.Event
	attempts := map[string]int32{}
	step := func(event corev1.Event) string { return event.Reason + failedVolume.FindString(event.Message) }
	for _, event := range events {
		if mountVerbs[event.Reason] == "" {
			continue
		}
		if attempts[step(event)] == 0 {
			latest = append(latest, event)
		}
		attempts[step(event)] += max(event.Count, 1)
	}
	return slices.DeleteFunc(slices.Clone(latest), func(event corev1.Event) bool {
		return slices.ContainsFunc(latest, func(other corev1.Event) bool {
			isLater := lastSeen(other).Sub(lastSeen(event)) > 5*time.Second
			return other.Reason == event.Reason && isLater && attempts[step(other)] >= attempts[step(event)]+2
		})
	})
}

func wasAttached(events []corev1.Event, volume string) bool {
	return slices.ContainsFunc(events, func(event corev1.Event) bool {
		return event.Reason == "SuccessfulAttachVolume" && strings.Contains(event.Message, volume)
	})
}

func listed(causes []string) string {
	slices.Sort(causes)
	return strings.Join(slices.Compact(causes), ", ")
}
