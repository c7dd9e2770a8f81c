package readiness

import (
	"context"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// failedCreate is the reason that controllers give, in conditions and in events,
// when the server refuses a pod.
const failedCreate = "FailedCreate"

var (
	// refusalPreamble matches what controllers and the event recorder put before the server's words.
	refusalPreamble = regexp.MustCompile(`^(\(combined from similar events\): )?(Error creating: |[Cc]reate .*? failed error: |Failed to create new replica set "[^"]*": )?`)
	// refusedName matches the name of the pod, new at each attempt.
	refusedName = regexp.MustCompile(`^(pods|Pod|replicasets\.apps|ReplicaSet\.apps) "[^"]*" is `)
	// quotaUse matches how much of a quota is used, which other workloads change.
	quotaUse = regexp.MustCompile(`, used: \S+, limited: `)
)

func refusalOf(what, message string) Status {
	message = refusedName.ReplaceAllString(refusalPreamble.ReplaceAllString(message, ""), "")
	return Waiting(ReasonPodsRefused, detailed("cannot create "+what, quotaUse.ReplaceAllString(message, ", limited: ")))
}

func refused(message string) Status { return refusalOf("pods", message) }

// lastingRefusal matches the server's words for a pod that admission or
// validation rejects. passingRefusal matches the exceptions, where a later
// attempt may succeed: a full quota, and what is created along with a workload.
var (
	lastingRefusal = regexp.MustCompile(`is forbidden: |is invalid: |denied (the )?request`)
	passingRefusal = regexp.MustCompile(`exceeded quota|status unknown for quota|error looking up service account|not yet ready to handle request|` +
		`no PriorityClass with name|RuntimeClass "[^"]*" not found`)
)

func isLastingRefusal(message string) bool {
	return lastingRefusal.MatchString(message) && !passingRefusal.MatchString(message)
}

// currentRefusal is refused for a message that is known to concern the newest
// revision, and so can show that the rollout will not succeed.
func currentRefusal(message string) finding {
	f := finding{Status: refused(message), traits: traits{weight: obstacle}}
	if isLastingRefusal(message) {
		f.State = Failed
	}
	return f
}

// replicaSetRefusalNow returns why a ReplicaSet cannot create pods, or the zero finding.
func (e *inspector) replicaSetRefusalNow(ctx context.Context, rs *appsv1.ReplicaSet) finding {
	message, ok := replicaSetRefusal(rs)
	if !ok {
		return finding{}
	}
	// The condition keeps the words of the first refusal, whatever the later ones say.
	events, _ := e.eventsOf(ctx, rs)
	i := slices.IndexFunc(events, func(event corev1.Event) bool { return event.Reason == failedCreate })
	if i >= 0 {
		message = events[i].Message
	}
	f := currentRefusal(message)
	f.vague = i < 0
	// A ReplicaSet's template never changes, so validation will never accept it.
	f.final = strings.HasPrefix(f.Message, "cannot create pods: invalid: ")
	return f
}

// refusalEvent returns why the owner's controller cannot create a pod, or the zero
// finding. Only ReplicaSets record that in their status; the others post an event.
func (e *inspector) refusalEvent(ctx context.Context, owner client.Object, pods []*corev1.Pod) finding {
	// Events outlast their cause. While pods come or go, the controller is not stuck.
	if slices.ContainsFunc(pods, isChanging) {
		return finding{}
	}
	events, _ := e.eventsOf(ctx, owner)
	for _, event := range events {
		if len(pods) > 0 && lastSeen(event).Before(pods[len(pods)-1].CreationTimestamp.Time) {
			break
		}
		if event.Reason == failedCreate {
			return currentRefusal(event.Message)
		}
	}
	return finding{}
}

func isChanging(p *corev1.Pod) bool {
	isStarting := isActive(p) && !podIs(p, corev1.PodReady)
	return isStarting || p.DeletionTimestamp != nil
}
