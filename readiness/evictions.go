package readiness

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// evicted is the kubelet's reason for an eviction, in a pod's status and in its events.
	evicted = "Evicted"
	// A pod that lived for longer than longestBriefLife was not evicted in a loop.
	// The kubelet measures volumes only every minute or two.
	longestBriefLife = 5 * time.Minute
	// For freshTermination an eviction explains why a workload is short of a pod.
	freshTermination = time.Minute
)

var (
	// rejection matches the kubelet's reasons for turning away a pod that was given to it.
	rejection = regexp.MustCompile(`^(OutOf.+|NodeAffinity|NodePorts|NodeName|TaintToleration|SysctlForbidden|AppArmor|UnexpectedAdmissionError|` +
		`TopologyAffinityError|SMTAlignmentError|PodOS.+|.+NotSupported|InvalidNodeInfo|VolumeAttachmentLimitExceeded)$`)
	// figures matches the measurements with which the kubelet ends its accounts.
	figures = regexp.MustCompile(`(?s)(\. |\.$|, requested: ).*`)
)

func withoutFigures(message string) string {
	return figures.ReplaceAllString(strings.TrimPrefix(message, "Pod was rejected: "), "")
}

func eviction(message string) trouble {
	return trouble{traits: traits{weight: obstacle}, reason: ReasonEvicted, cause: detailed("was evicted", withoutFigures(message))}
}

// termination is the kubelet's eviction or rejection of a pod.
type termination struct {
	pod             *corev1.Pod // only its name and node, if it is gone
	created, at     time.Time
	reason, message string
}

// terminationOf returns when and why a finished pod ended.
func terminationOf(p *corev1.Pod) termination {
	end := termination{pod: p, created: p.CreationTimestamp.Time, at: p.CreationTimestamp.Time, reason: p.Status.Reason, message: p.Status.Message}
	for _, c := range p.Status.Conditions {
		if c.LastTransitionTime.After(end.at) {
			end.at = c.LastTransitionTime.Time
		}
	}
	for _, c := range containersOf(p) {
		if exit := c.status.State.Terminated; exit != nil && exit.FinishedAt.After(end.at) {
			end.at = exit.FinishedAt.Time
		}
	}
	return end
}

// finishedPods returns the terminations that a ReplicaSet shows: it leaves such pods in place.
func finishedPods(pods []*corev1.Pod) []termination {
	var terminations []termination
	for _, p := range pods {
		if p.DeletionTimestamp == nil && hasFinished(p) {
			terminations = append(terminations, terminationOf(p))
		}
	}
	return terminations
}

// removedPods returns the terminations of a StatefulSet's or DaemonSet's pods since its
// spec last changed. These controllers delete such pods, so only events are left.
// suffix matches what the controller adds to its own name to name a pod.
func (e *inspector) removedPods(ctx context.Context, owner client.Object, kind string, suffix *regexp.Regexp, pods []*corev1.Pod) []termination {
	events, _ := e.events(ctx, owner.GetNamespace(), client.MatchingFields{
		"involvedObject.kind": "Pod", "involvedObject.fieldPath": "", "type": corev1.EventTypeWarning, "source": "kubelet",
	})
	changed := e.lastChange(owner)
	terminations := finishedPods(pods) // there for a moment, and all there is without events
	previous := map[string]time.Time{}
	for _, event := range slices.Backward(events) {
		rest, isOurs := strings.CutPrefix(event.InvolvedObject.Name, owner.GetName()+"-")
		isTermination := event.Reason == evicted || rejection.MatchString(event.Reason)
		if !isOurs || !suffix.MatchString(rest) || !isTermination || lastSeen(event).Before(changed) {
			continue
		}
		p := &corev1.Pod{Spec: corev1.PodSpec{NodeName: event.Source.Host}, ObjectMeta: metav1.ObjectMeta{
			Name: event.InvolvedObject.Name, GenerateName: owner.GetName() + "-", UID: event.InvolvedObject.UID,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, appsv1.SchemeGroupVersion.WithKind(kind))},
		}}
		// A pod is created when the one before it, of its name or on its node, has ended.
		created, ok := previous[stableName(p)]
		if !ok {
			created = changed
		}
		previous[stableName(p)] = lastSeen(event)
		terminations = slices.DeleteFunc(terminations, func(end termination) bool { return end.pod.UID == p.UID })
		terminations = append(terminations, termination{p, created, lastSeen(event), event.Reason, event.Message})
	}
	return terminations
}

// lastChange returns a time from which obj has had its present spec.
func (e *inspector) lastChange(obj client.Object) time.Time {
	if obj.GetGeneration() <= 1 {
		return obj.GetCreationTimestamp().Time
	}
	// Some caches strip managedFields.
	return cmp.Or(lastWrite(obj, ""), e.generationSince)
}

// lostPods reports the latest termination, for as long as it explains why a workload
// with these pods is not ready. It is Failed once a replacement has ended too.
func (e *inspector) lostPods(ctx context.Context, terminations []termination, pods []*corev1.Pod) finding {
	if len(terminations) == 0 {
		return finding{}
	}
	slices.SortStableFunc(terminations, func(a, b termination) int { return a.at.Compare(b.at) })
	latest, earlier := terminations[len(terminations)-1], terminations[:len(terminations)-1]
	life := latest.at.Sub(latest.created)
	repeated := life <= longestBriefLife && !latest.isNodesDoing() &&
		slices.ContainsFunc(earlier, func(end termination) bool { return end.wasReplacedBy(latest) && !end.isNodesDoing() })
	untilNext := max(2*life, longestBriefRun) + freshTermination
	lasts := freshTermination
	if life <= longestBriefLife {
		lasts = untilNext
	}
	replaced := slices.ContainsFunc(pods, func(p *corev1.Pod) bool {
		return isActive(p) && len(p.Status.ContainerStatuses) > 0 && !p.CreationTimestamp.Time.Before(latest.created)
	})
	if repeated && !replaced {
		lasts = time.Hour // the controller backs off, or the ended pods have used up a quota
	}
	if !e.within(lasts, latest.at) {
		return finding{}
	}

	t := e.terminationTrouble(ctx, latest)
	if t.vague && repeated {
		t = e.terminationTrouble(ctx, earlier[len(earlier)-1]) // the latest one's event is late, or was dropped
	}
	if t.reason == ReasonPodRejected && replaced {
		return finding{} // a kubelet has accepted the replacement
	}
	if t.weight != noCause && repeated {
		t.weight, t.state = loop, Failed
		if t.reason == ReasonEvicted {
			t.requiredUptime = untilNext
		}
	}
	f := t.of(latest.pod)
	if len(pods) > 0 {
		f.revision = revisionOf(pods[0])
	}
	return f
}

// isNodesDoing reports whether any pod would have ended so, which says nothing about the next one.
func (end termination) isNodesDoing() bool {
	words := end.message + podCondition(end.pod, corev1.DisruptionTarget).Message
	return containsAny(words, "node shutdown", "node is shutting down", "node had condition", "critical pod")
}

// wasReplacedBy reports whether next was created on the heels of end. A controller
// acts once a pod's containers have been stopped, and the kubelet's report of that can trail.
func (end termination) wasReplacedBy(next termination) bool {
	gap := next.created.Sub(end.at)
	return gap > -5*time.Second && gap < time.Hour && next.created.Compare(end.created) >= 0
}

func (e *inspector) terminationTrouble(ctx context.Context, end termination) trouble {
	if rejection.MatchString(end.reason) || strings.HasPrefix(end.message, "Pod was rejected: ") {
		return trouble{traits: traits{weight: obstacle}, reason: ReasonPodRejected, cause: detailed("was rejected by its node", withoutFigures(end.message))}
	}
	if end.reason == evicted {
		return eviction(end.message)
	}
	// A pod whose containers all exit with code 0 when they are evicted ends as Succeeded, with no reason.
	if c := podCondition(end.pod, corev1.DisruptionTarget); c.Reason == corev1.PodReasonTerminationByKubelet {
		return eviction(c.Message)
	}
	events, _ := e.eventsOf(ctx, end.pod)
	if i := slices.IndexFunc(events, func(event corev1.Event) bool { return event.Reason == evicted }); i >= 0 {
		return eviction(events[i].Message)
	}
	if end.pod.Status.Phase == corev1.PodSucceeded {
		return trouble{traits: traits{weight: obstacle, vague: true}, reason: ReasonEvicted, cause: "was stopped by its node; see the pod's events"}
	}
	return trouble{}
}
