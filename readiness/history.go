package readiness

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// replacementTime is how long a new pod gets to show the trouble of the one that it replaces.
const replacementTime = 30 * time.Second

// history is what earlier looks at an object add to the next one. It makes one
// trouble keep one message, although each look shows only a moment of it.
type history struct {
	uid        types.UID
	generation int64

	cause           finding // the last one found for this generation
	causeUsedEvents bool
	gapSince        time.Time // since when no pod has shown it, or zero
	// relapse is the last cause that lets pods count as Ready between its bouts. It
	// outlives a generation, as scaling does not cure it.
	relapse     finding
	readySince  time.Time // since when Of has said Ready, or zero
	hadOrdinals bool
}

// look explains obj, of which Of says plain. Along with an error it returns the status as far as it is known.
func (h *history) look(ctx context.Context, e *inspector, obj client.Object, plain Status, minUptime time.Duration) (finding, error) {
	if obj.GetUID() != h.uid {
		*h = history{uid: obj.GetUID()}
	}
	if obj.GetGeneration() != h.generation {
		h.generation, h.cause, h.readySince = obj.GetGeneration(), finding{}, time.Time{}
	}
	e.doubtsOrdinals = h.hadOrdinals

	found, err := e.explain(ctx, obj, plain)
	if found.Ready() {
		if h.readySince.IsZero() {
			h.readySince = e.now
		}
		if unproven := e.unproven(ctx, obj, h, minUptime); unproven.weight != noCause {
			return unproven, nil
		}
		h.cause, h.relapse, h.hadOrdinals = finding{}, finding{}, hasOrdinals(obj)
		return found, err
	}

	h.readySince, h.hadOrdinals = time.Time{}, h.hadOrdinals || hasOrdinals(obj)
	if h.cause.weight != noCause && h.stillHolds(e, found, err) {
		remembered := h.cause
		remembered.isRemembered = true
		return remembered, err
	}
	if h.knowsBetter(e, found) {
		found.Message = h.cause.Message
	} else {
		h.causeUsedEvents = e.readEvents && !found.vague
	}
	h.cause, h.gapSince = found, time.Time{}
	if found.probation > 0 {
		h.relapse = found
	}
	return found, err
}

// knowsBetter reports whether the last message says the same as found, with the details that are out of sight now.
func (h *history) knowsBetter(e *inspector, found finding) bool {
	lacksDetails := found.vague || e.missedEvents
	hadDetails := h.causeUsedEvents || strings.HasPrefix(h.cause.Message, found.Message)
	return lacksDetails && hadDetails && h.cause.weight != noCause && found.Reason == h.cause.Reason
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
