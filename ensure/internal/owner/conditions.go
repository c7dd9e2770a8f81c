package owner

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/internal/wayout"
	"github.com/workloadkit/workloadkit/readiness"
)

// The types of the conditions that Report sets. kstatus knows the last two by these names.
const (
	conditionReady       = "Ready"
	conditionReconciling = "Reconciling"
	conditionStalled     = "Stalled"
)

// HoldMessageFor is how long the message of an error stands before that of another replaces it.
const HoldMessageFor = 10 * time.Second

// A Verdict is what a reconcile has come to, in words for the owner's user.
type Verdict struct {
	readiness.Status
	IsError bool
	// HeldBack names the objects whose changes wait for a pause to end.
	HeldBack []string
}

// Set sets the conditions. It reports whether Ready has changed, and whether that keeps the message of an earlier error.
func (s Status) Set(verdict Verdict) (hasChanged, isMessageHeld bool) {
	status, generation := verdict.Status, s.owner.Object.GetGeneration()
	status.Message = wayout.OneLine(strings.ReplaceAll(status.Message, "\n", "; ")) // which errors.Join puts between errors

	// An error's text can differ each time, as with a port number. Each write of it
	// would wake the controller at once, which would never back off.
	last := meta.FindStatusCondition(*s.conditions, conditionReady)
	if verdict.IsError && last != nil && last.Reason == status.Reason {
		written := s.lastWrite() // has the generation, which a CRD may prune from a condition
		if time.Since(written.at) < HoldMessageFor && written.generation == generation {
			isMessageHeld = status.Message != last.Message
			status.Message = last.Message
		}
	}

	var reconciling, stalled *readiness.Status
	switch {
	case status.State == readiness.Failed:
		stalled = &status
	case !status.Ready():
		reconciling = &status
	case len(verdict.HeldBack) > 0:
		// What runs is healthy, but it is not what this generation asks for.
		reconciling = &readiness.Status{Reason: readiness.ReasonPaused, Message: "changes wait for the pause to end: " + wayout.List(verdict.HeldBack)}
	}
	hasChanged = meta.SetStatusCondition(s.conditions, status.Condition(conditionReady, generation))
	setWhileTrue(s.conditions, conditionReconciling, reconciling, generation)
	setWhileTrue(s.conditions, conditionStalled, stalled, generation)
	return hasChanged, isMessageHeld
}

// StalledFor returns how long this generation has been stalled, which the owner remembers across restarts.
func (s Status) StalledFor() time.Duration {
	if stalled := meta.FindStatusCondition(*s.conditions, conditionStalled); stalled != nil {
		return time.Since(stalled.LastTransitionTime.Time)
	}
	return 0
}

// setWhileTrue removes the condition if cause is nil, as kstatus asks.
func setWhileTrue(conditions *[]metav1.Condition, conditionType string, cause *readiness.Status, generation int64) {
	if cause == nil {
		meta.RemoveStatusCondition(conditions, conditionType)
		return
	}
	condition := cause.Condition(conditionType, generation)
	condition.Status = metav1.ConditionTrue
	// A new generation is a new attempt, for which the back-off starts again. Zero is one that the CRD has pruned.
	last := meta.FindStatusCondition(*conditions, conditionType)
	if last != nil && last.ObservedGeneration != 0 && last.ObservedGeneration != generation {
		last.LastTransitionTime = condition.LastTransitionTime
	}
	meta.SetStatusCondition(conditions, condition)
}
