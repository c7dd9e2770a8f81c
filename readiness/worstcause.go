package readiness

import (
	"context"

	corev1 "k8s.io/api/core/v1"
)

// worstCause returns the weightiest trouble among the pods, or the zero finding. It
// reads the events of at most two pods, however many there are.
func (e *inspector) worstCause(ctx context.Context, pods []*corev1.Pod) finding {
	var worst trouble
	var worstPod, starting *corev1.Pod
	anyFailed := false
	for _, p := range pods {
		if !isActive(p) {
			continue
		}
		t := podTrouble(p, e.clock)
		anyFailed = anyFailed || t.state == Failed
		switch {
		case t.weight == noCause:
			if starting == nil && !podIs(p, corev1.PodReady) {
				starting = p
			}
		// Among equals the message decides, which does not change when a pod is replaced.
		case t.weight > worst.weight, t.weight == worst.weight && t.of(p).Message < worst.of(worstPod).Message:
			worst, worstPod = t, p
		}
	}

	var found finding
	if worstPod != nil {
		if anyFailed {
			worst.state = Failed
		}
		found = e.withEvents(ctx, worstPod, worst).of(worstPod)
	}
	if starting != nil && found.weight < fault {
		found = found.or(e.notStarted(ctx, starting).of(starting))
	}
	return found
}

// withEvents adds to a pod's trouble what only the events show.
func (e *inspector) withEvents(ctx context.Context, p *corev1.Pod, t trouble) trouble {
	switch {
	case t.reason == ReasonCrashing && t.container != nil:
		return e.whoStopped(ctx, t)
	case t.reason == ReasonImagePullFailed && t.vague:
		return e.pullEvent(ctx, t)
	case t.reason == ReasonUnschedulable && t.vague:
		return e.unboundClaim(ctx, p).worse(t)
	}
	return t
}
