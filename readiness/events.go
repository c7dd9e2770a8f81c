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

// eventLife is how long an API server keeps an event by default.
const eventLife = time.Hour

// events returns the matching events, latest first, and whether they could be
// listed. Few operators may read events, and an explanation is useful without them.
func (e *inspector) events(ctx context.Context, namespace string, selector client.MatchingFields) ([]corev1.Event, bool) {
	// A watchingReader bounds its lists itself, and needs ctx to last for its watch.
	if _, isWatching := e.reader.(*watchingReader); !isWatching {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, listTimeout)
		defer cancel()
	}
	var list corev1.EventList
	if err := e.list(ctx, &list, client.InNamespace(namespace), selector); err != nil {
		e.missedEvents = e.missedEvents || !isLasting(err)
		return nil, false
	}
	e.readEvents = true
	slices.SortFunc(list.Items, func(a, b corev1.Event) int {
		return cmp.Or(lastSeen(b).Compare(lastSeen(a)), cmp.Compare(b.Name, a.Name))
	})
	return list.Items, true
}

// eventsOf returns obj's events, latest first. They are complete if they could be
// listed and none can have expired.
func (e *inspector) eventsOf(ctx context.Context, obj client.Object) (events []corev1.Event, complete bool) {
	events, listed := e.events(ctx, obj.GetNamespace(), client.MatchingFields{"involvedObject.uid": string(obj.GetUID())})
	return events, listed && e.now.Sub(obj.GetCreationTimestamp().Time) < eventLife
}

// isSubjectOf reports whether an event of the container's pod is about the container.
func (c *container) isSubjectOf(event corev1.Event) bool {
	return strings.HasSuffix(event.InvolvedObject.FieldPath, "{"+c.status.Name+"}")
}

// lastSeen returns when an event last occurred, whichever events API wrote it.
func lastSeen(event corev1.Event) time.Time {
	switch {
	case event.Series != nil:
		return event.Series.LastObservedTime.Time
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.Time
	}
	return event.EventTime.Time
}

// requestID matches what a cloud adds to each of its answers, and would change a message with every attempt.
var requestID = regexp.MustCompile(`(?i),? *(request|correlation|trace)[ _-]?id"?[:=] *"?[\w-]+"?`)

// pending adds to the status of an object that waits for an address or a volume what its controller has complained of.
func (e *inspector) pending(ctx context.Context, obj client.Object, plain Status) finding {
	events, _ := e.eventsOf(ctx, obj)
	why := whyUnbound(events)
	i := slices.IndexFunc(events, func(event corev1.Event) bool {
		return event.Reason == "EnsuredLoadBalancer" || event.Type == corev1.EventTypeWarning && !containsAny(event.Reason, "Endpoint", "Topology")
	})
	if i >= 0 && events[i].Type == corev1.EventTypeWarning && builtInKind(obj) != claimKind {
		why = detailed(events[i].Reason, truncate(requestID.ReplaceAllString(events[i].Message, ""), maxListedBytes))
	}
	if why == "" {
		return finding{Status: plain}
	}
	return finding{Status: Waiting(plain.Reason, detailed(plain.Message, why)), traits: traits{weight: obstacle}}
}
