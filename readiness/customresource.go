package readiness

import (
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/wayout"
)

// This file judges a custom resource of a kind that has no rule. Only a Ready
// or a Reconciling condition can make it ready, but much else can object.

func customResource(obj client.Object) Status {
	r, err := reportOf(obj)
	if err != nil {
		return Waiting(ReasonUnknown, "has no Ready condition that can be read ("+err.Error()+")"+wayout.OtherChecks)
	}
	if s, ok := r.stated(); ok {
		return s
	}
	// A current observedGeneration alone shows that the controller has
	// started on the object, not that it has finished.
	return Waiting(ReasonUnknown, "has no Ready condition yet"+wayout.OtherChecks)
}

// stated returns what the object says of its own readiness, if it says anything.
func (r *report) stated() (Status, bool) {
	// This comes first, as a paused controller may never observe the generation that paused it.
	if s, ok := r.pausedBySpec(); ok {
		return s, true
	}
	if r.outdated() {
		return notObserved(), true
	}
	if c := r.find("Stalled"); c.isTrue() && r.current(c) {
		return failed(ReasonStalled, c.String()), true // it has the cause, where Ready may only echo it
	}

	summary, reconciling := r.find("Ready"), r.find("Reconciling")
	var found worstStatus
	switch {
	case summary != nil && r.current(summary):
		found.add(summary.asSummary())
	case summary != nil:
		found.add(notObserved())
	case reconciling.isFalse() && r.current(reconciling):
		found.add(ready("is reconciled"))
	case reconciling.isFalse():
		found.add(notObserved())
	}
	for i := range r.conditions {
		r.addObjection(&r.conditions[i], summary.isTrue(), &found)
	}
	if found.status.Reason == ReasonNotObserved {
		return found.status, true // the phase is as old as the conditions
	}
	for _, field := range []string{"phase", "state"} {
		s, ok := r.asPhase(field, r.status[field])
		if !ok || s.Ready() {
			continue
		}
		// Without a Ready condition, "Creating" would hide the advice to choose another check.
		if s.State == Failed || found.status.Ready() {
			found.add(s)
		}
	}
	return found.status, found.exists
}

func (r *report) pausedBySpec() (Status, bool) {
	for _, field := range []string{"paused", "suspend"} {
		if r.spec[field] == true {
			return Waiting(ReasonPaused, "is paused by spec."+field), true
		}
	}
	return Status{}, false
}

// addObjection adds the objection of a condition other than Ready, if it has one.
func (r *report) addObjection(c *condition, saysReady bool, found *worstStatus) {
	if c.Type == "Ready" {
		return
	}
	s, objects := c.objection(saysReady)
	if r.current(c) {
		if objects {
			found.add(s)
		}
		return
	}
	// Crossplane's Ready can outlast a change of spec. It is Synced that falls behind.
	matters := objects || c.Type == "Synced"
	if matters && !r.hasNewerCondition() {
		found.add(notObserved())
	}
}

// hasNewerCondition reports whether some condition names the current generation.
// An outdated one beside it is a left-over, which may never be written again.
func (r *report) hasNewerCondition() bool {
	return slices.ContainsFunc(r.conditions, func(c condition) bool {
		observed, _ := generationIn(c.ObservedGeneration)
		return observed >= r.generation
	})
}

// Conditions that are about the whole object, and so overrule Ready=True.
var (
	objectWhenTrue  = []string{"Stalled", "Failed", "Failure", "Error", "Degraded", "Invalid", "Paused", "Suspended", "Reconciling"}
	objectWhenFalse = []string{"Synced", "Reconciled", "Available", "Healthy", "Accepted", "Valid"}
)

// objection returns what c has against readiness. While the object says that it
// is ready, conditions about a part of it, such as BackupFailed, have no say.
func (c *condition) objection(saysReady bool) (Status, bool) {
	switch {
	case c.isTrue() && slices.Contains(objectWhenTrue, c.Type):
		return notReadyFor(meaningOfType(c.Type), c.String()), true
	case c.isFalse() && slices.Contains(objectWhenFalse, c.Type):
		return c.asSummary(), true
	case c.Type == "Progressing":
		return c.asProgress()
	case saysReady:
		return Status{}, false
	case c.isTrue() && meaningOfType(c.Type) == meansFailure:
		return failed(ReasonStalled, c.String()), true
	case c.isFalse() && meaningOfType(c.Type) <= meansGood && c.reportsFailure():
		return failed(ReasonStalled, c.String()), true
	}
	return Status{}, false
}

// asProgress reads a Progressing condition. Its status alone says nothing: in
// the style of a Deployment it stays True after a rollout and turns False on a
// missed deadline, while elsewhere False is the state of rest.
func (c *condition) asProgress() (Status, bool) {
	switch m := meaningOf(c.Reason); {
	case c.isFalse() && m == meansFailure:
		return failed(ReasonStalled, c.String()), true
	case c.isTrue() && m == meansBusy:
		return Waiting(ReasonConditionNotMet, c.String()), true
	}
	return Status{}, false
}

// asSummary reads a condition that should be True.
func (c *condition) asSummary() Status {
	switch {
	case c.isTrue():
		return ready("condition " + c.Type + " is True")
	case c.reportsFailure():
		return failed(ReasonStalled, c.String())
	case meaningOf(c.Reason) == meansPaused:
		return Waiting(ReasonPaused, c.String())
	}
	return Waiting(ReasonConditionNotMet, c.String())
}

// reportsFailure tells a condition that is False for a fault from one that is not True yet.
func (c *condition) reportsFailure() bool {
	if !c.isFalse() {
		return false
	}
	switch c.Severity {
	case "Error":
		return true
	case "Warning", "Info":
		return false
	}
	return meaningOf(c.Reason) == meansFailure
}

// asPhase reads a field of the status that holds a word, such as status.phase.
func (r *report) asPhase(field string, value any) (Status, bool) {
	phase, _ := value.(string)
	switch m := meaningOf(phase); m {
	case meansNothing:
		return Status{}, false
	case meansGood:
		return ready("status." + field + " is " + phase), true
	default:
		return notReadyFor(m, detailed("status."+field+" is "+phase, r.explanation())), true
	}
}

// explanation returns the text that goes with a phase, or nothing.
func (r *report) explanation() string {
	for _, field := range []string{"failureMessage", "errorMessage", "error", "message", "reason"} {
		if text, _ := r.status[field].(string); strings.TrimSpace(text) != "" {
			return text
		}
	}
	if c := r.find("Ready"); c.isFalse() {
		return c.String()
	}
	return ""
}

func notReadyFor(m meaning, message string) Status {
	switch m {
	case meansFailure:
		return failed(ReasonStalled, message)
	case meansPaused:
		return Waiting(ReasonPaused, message)
	}
	return Waiting(ReasonConditionNotMet, message)
}
