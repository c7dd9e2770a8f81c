package readiness

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// refusalEvent returns why the owner's controller cannot create a pod, or the zero
// Status. Only ReplicaSets record that in their status; the others post an event.
func (e *explainer) refusalEvent(ctx context.Context, owner client.Object, pods []*corev1.Pod) Status {
	// Events outlast their cause. While pods come or go, the controller is not stuck.
	if slices.ContainsFunc(pods, func(p *corev1.Pod) bool {
		return p.DeletionTimestamp != nil || isActive(p) && !podIs(p, corev1.PodReady)
	}) {
		return Status{}
	}
	for _, event := range e.events(ctx, owner) {
		if len(pods) > 0 && lastSeen(event).Before(pods[len(pods)-1].CreationTimestamp.Time) {
			break
		}
		if event.Reason == failedCreate {
			return currentRefusal(event.Message)
		}
	}
	return Status{}
}

// missingMount matches the kubelet's words for a volume whose Secret, ConfigMap
// or key does not exist. Other mount failures are mostly slow storage.
var missingMount = regexp.MustCompile(`MountVolume\.SetUp failed for (volume "[^"]*") : (.*(?:(?:secret|configmap)s? "[^"]*" not found|references non-existent ).*)`)

// mountTrouble finds a volume that lacks its source. The pod's own status says
// no more than ContainerCreating.
func (e *explainer) mountTrouble(ctx context.Context, p *corev1.Pod) (trouble, bool) {
	events := e.events(ctx, p)
	// An event about a container shows that the volumes have been mounted since.
	if slices.ContainsFunc(events, func(event corev1.Event) bool { return event.InvolvedObject.FieldPath != "" }) {
		return trouble{}, false
	}
	// Several volumes can fail by turns, so the latest event would not be a stable choice.
	var causes []string
	for _, event := range events {
		if match := missingMount.FindStringSubmatch(event.Message); match != nil && event.Reason == "FailedMount" {
			causes = append(causes, "cannot mount "+match[1]+": "+match[2])
		}
	}
	if len(causes) == 0 {
		return trouble{}, false
	}
	slices.Sort(causes)
	return trouble{state: Failed, reason: ReasonContainerConfigError, cause: strings.Join(slices.Compact(causes), ", ")}, true
}

// events returns obj's events, latest first, or none if they cannot be listed:
// few operators may read events, and the explanation is useful without them.
func (e *explainer) events(ctx context.Context, obj client.Object) []corev1.Event {
	var list corev1.EventList
	if e.list(ctx, &list, client.InNamespace(obj.GetNamespace()), client.MatchingFields{"involvedObject.uid": string(obj.GetUID())}) != nil {
		return nil
	}
	slices.SortFunc(list.Items, func(a, b corev1.Event) int {
		return cmp.Or(lastSeen(b).Compare(lastSeen(a)), cmp.Compare(b.Name, a.Name))
	})
	return list.Items
}

// lastSeen covers both ways in which an event can be dated.
func lastSeen(event corev1.Event) time.Time {
	switch {
	case event.Series != nil:
		return event.Series.LastObservedTime.Time
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.Time
	}
	return event.EventTime.Time
}
