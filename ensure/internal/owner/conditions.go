package owner

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/readiness"
)

// The types of the conditions that Report sets. kstatus knows Reconciling and Stalled by these names.
const (
	conditionReady       = "Ready"
	conditionReconciling = "Reconciling"
	conditionStalled     = "Stalled"
	conditionPaused      = "Paused"
)

// HoldMessageFor is how long a message stands at least before one of its own sort replaces it.
const HoldMessageFor = 10 * time.Second

// Set puts the conditions and the observed generation into the owner. It returns what Ready now says,
// and whether that is an earlier message, which a later call is to replace.
func (s *Status) Set(verdict readiness.Status, isPaused bool) (shown readiness.Status, isHeld bool, _ error) {
	generation := s.owner.Object.GetGeneration()
	shown, isHeld = s.hold(verdict)
	shown, reporters := s.share(shown)
	ready := shown.Condition(conditionReady, generation)
	meta.SetStatusCondition(s.conditions, ready)

	// kstatus asks that these be absent unless they are true.
	if shown.State != readiness.Failed {
		meta.RemoveStatusCondition(s.conditions, conditionStalled)
	}
	if shown.Ready() || shown.State == readiness.Failed {
		meta.RemoveStatusCondition(s.conditions, conditionReconciling)
	}
	if !shown.Ready() {
		s.setAbnormal(ready, shown.State, reporters)
	}
	s.setPaused(isPaused)
	return shown, isHeld, s.complete()
}

// hold keeps the stored message for a while, if the new one has the same reason, or is only the next step of a rollout.
// Each write wakes the controller, so a message with a count or a port number in it would never let that back off.
func (s *Status) hold(verdict readiness.Status) (_ readiness.Status, isHeld bool) {
	last, written := meta.FindStatusCondition(*s.conditions, conditionReady), s.lastWrite()
	if last == nil || verdict.Ready() || last.Status == metav1.ConditionTrue || written.generation != s.owner.Object.GetGeneration() {
		return verdict, false
	}
	hasSameState := (verdict.State == readiness.Failed) == (meta.FindStatusCondition(*s.conditions, conditionStalled) != nil)
	isSameSort := hasSameState && (last.Reason == verdict.Reason || isStep(last.Reason) && isStep(verdict.Reason))
	if !isSameSort || time.Since(written.at) >= HoldMessageFor || len(s.reporters()) > 1 {
		return verdict, false
	}
	return readiness.Status{State: verdict.State, Reason: last.Reason, Message: last.Message}, last.Message != verdict.Message
}

func isStep(reason string) bool {
	return reason == readiness.ReasonNotObserved || reason == readiness.ReasonRollingOut || reason == readiness.ReasonUnavailable
}

// abnormal returns Stalled or Reconciling, or nil if the owner has neither.
func (s *Status) abnormal() *metav1.Condition {
	return cmp.Or(meta.FindStatusCondition(*s.conditions, conditionStalled), meta.FindStatusCondition(*s.conditions, conditionReconciling))
}

func (s *Status) setAbnormal(condition metav1.Condition, state readiness.State, reporters reporters) {
	condition.Type, condition.Status, condition.Message = conditionReconciling, metav1.ConditionTrue, reporters.sign(condition.Message)
	if state == readiness.Failed {
		condition.Type = conditionStalled
	}
	// A new generation is a new attempt, for which the back-off starts again. Zero is one that the CRD has pruned.
	if last := meta.FindStatusCondition(*s.conditions, condition.Type); last != nil && (!s.isCurrent(last) || s.reporters().first() != reporters.first()) {
		last.LastTransitionTime = condition.LastTransitionTime
	}
	meta.SetStatusCondition(s.conditions, condition)
}

func (s *Status) isCurrent(condition *metav1.Condition) bool {
	return condition.ObservedGeneration == 0 || condition.ObservedGeneration == s.owner.Object.GetGeneration()
}

// setPaused leaves a condition of that type alone if someone else has set it.
func (s *Status) setPaused(isPaused bool) {
	paused := readiness.Status{State: readiness.Ready, Reason: readiness.ReasonPaused, Message: reporters{s.reporter}.sign("nothing is written")}
	switch last := meta.FindStatusCondition(*s.conditions, conditionPaused); {
	case last != nil && last.Message != paused.Message:
	case isPaused:
		meta.SetStatusCondition(s.conditions, paused.Condition(conditionPaused, s.owner.Object.GetGeneration()))
	default:
		meta.RemoveStatusCondition(s.conditions, conditionPaused)
	}
}

// StalledFor returns how long this generation has been stalled, which the owner remembers across restarts.
func (s *Status) StalledFor() time.Duration {
	if stalled := meta.FindStatusCondition(*s.conditions, conditionStalled); stalled != nil {
		return time.Since(stalled.LastTransitionTime.Time)
	}
	return 0
}
