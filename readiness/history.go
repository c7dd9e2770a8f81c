package readiness

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// replacementTime is how long a new pod gets to show the trouble of the one that it replaces.
const replacementTime = 30 * time.Second

// history is what earlier looks at an object add to the next one. Each look shows only a
// moment, and history makes one trouble keep one message. It remembers two things:
//
//   - The last cause, which stands in for a look that sees less: one that meets an
//     error, misses the events, or finds only the new pod that replaces the failing one.
//   - A recurring cause, such as a crash loop, in whose pauses Kubernetes calls the
//     pods ready. They count as ready only once they have stayed up for long enough.
type history struct {
	uid             types.UID
	generation      int64
	generationSince time.Time
	hadOrdinals     bool // when it was last ready, or since
	progress             // only an Explainer follows it

	cause         finding   // the last one found for this generation
	causeIsDetail bool      // it says more than a pod's status always shows
	gapSince      time.Time // since when no pod has shown it, or zero

	recurring   finding   // outlives a generation, as scaling does not cure it
	recurringIn int64     // the generation that last showed it
	readySince  time.Time // since when Of has said Ready, or zero
	wasUnready  bool      // so that readySince is the time of a change
}

// follow forgets what held only for an earlier object or generation.
func (h *history) follow(obj client.Object, now time.Time) {
	if obj.GetUID() != h.uid {
		*h = history{uid: obj.GetUID()}
	}
	if obj.GetGeneration() != h.generation {
		h.generation, h.generationSince = obj.GetGeneration(), now
		// A new generation is no advance. An autoscaler could keep a stuck rollout from ever being looked at.
		h.cause, h.readySince, h.progress = finding{}, time.Time{}, progress{stallAt: h.stallAt}
	}
	h.hadOrdinals = h.hadOrdinals || hasOrdinals(obj)
}

// look explains obj, of which Of says plain. Along with an error it returns the status as far as it is known.
func (h *history) look(ctx context.Context, e *inspector, obj client.Object, plain Status, minUptime time.Duration) (finding, error) {
	h.follow(obj, e.now)
	e.checksOrdinals, e.generationSince = e.checksOrdinals || h.hadOrdinals, h.generationSince

	found, err := e.explain(ctx, obj, plain)
	switch {
	case found.Ready() && err != nil && mayPass(err):
		// The pods had to confirm it, and an error does not.
		if h.cause.weight != noCause {
			return h.cause.remembered(), err
		}
		return found, err
	case found.Ready():
		return h.confirm(ctx, e, obj, found, minUptime), err
	}

	h.readySince, h.wasUnready = time.Time{}, true
	if h.cause.weight != noCause && h.stillHolds(e, found, err) {
		return h.cause.remembered(), err
	}
	if h.knowsBetter(e, found) {
		found.Message = h.cause.Message
		if found.Reason == ReasonImagePullFailed && found.vague && !strings.Contains(plain.Message, pastDeadline) {
			found.State = h.cause.State // only the details say whether it passes
		}
	} else {
		usedEvents := e.readEvents && !found.vague
		h.causeIsDetail = usedEvents || strings.HasSuffix(found.Message, failedHook)
	}
	h.cause, h.gapSince = found, time.Time{}
	if found.requiredUptime > 0 {
		h.recurring, h.recurringIn = found, h.generation
	}
	return found, err
}

// confirm returns found, which is Ready, unless the containers have yet to stay up.
func (h *history) confirm(ctx context.Context, e *inspector, obj client.Object, found finding, minUptime time.Duration) finding {
	if h.readySince.IsZero() {
		h.readySince = e.now
	}
	if short := e.uptimeShortfall(ctx, obj, h, minUptime); short.weight != noCause {
		return short
	}
	h.cause, h.recurring, h.hadOrdinals, h.progress = finding{}, finding{}, hasOrdinals(obj), progress{}
	return found
}

// mayRecurIn reports whether p has the template that showed the recurring cause. A cause
// that was found between an evicted pod and its replacement has no revision to go by.
func (h *history) mayRecurIn(p *corev1.Pod) bool {
	isSameTemplate := h.recurringIn == h.generation || revisionOf(p) == h.recurring.revision
	return h.recurring.requiredUptime > 0 && isSameTemplate
}

func (f finding) remembered() finding {
	f.isRemembered = true
	return f
}

// mayPass reports whether a list that has failed is worth another try.
func mayPass(err error) bool { return !isLasting(err) && !errors.Is(err, errNoReader) }

// knowsBetter reports whether the last message is about the same trouble as found, and should stay.
func (h *history) knowsBetter(e *inspector, found finding) bool {
	if h.cause.weight == noCause || found.Reason != h.cause.Reason {
		return false
	}
	// A program that fails in several places has several exit codes.
	before, _, exitedBefore := strings.Cut(h.cause.Message, exitedWithCode)
	if exitedBefore && !h.cause.vague && !found.vague && strings.HasPrefix(found.Message, before+exitedWithCode) {
		return true
	}
	lacksDetails := found.vague || e.missedEvents
	hadDetails := h.causeIsDetail || strings.HasPrefix(h.cause.Message, found.Message)
	return lacksDetails && hadDetails
}

// stillHolds reports whether the last cause is a better answer than what this look has found.
func (h *history) stillHolds(e *inspector, found finding, err error) bool {
	switch {
	case found.Reason == ReasonTerminating, found.Reason == ReasonJobFailed, found.Reason == ReasonPodFailed:
		return false
	case err != nil:
		return !isLasting(err)
	case e.missedEvents && found.weight < h.cause.weight:
		return true
	}
	// The pod that showed the cause has gone, and its replacement has not got as far yet.
	replaced := h.cause.pod != "" && !slices.Contains(e.activePods, h.cause.pod)
	if !replaced || found.weight > stage || found.weight >= h.cause.weight || h.cause.Reason == ReasonStalled {
		return false
	}
	if h.gapSince.IsZero() {
		h.gapSince = e.now
	}
	return e.within(replacementTime, h.gapSince)
}
