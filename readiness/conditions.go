package readiness

import (
	"fmt"
	"strconv"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// report is the part of any object that follows the API conventions for status.
type report struct {
	Metadata struct {
		Generation int64 `json:"generation"`
	} `json:"metadata"`
	Status struct {
		// ObservedGeneration is a number by convention, but a string in some APIs.
		ObservedGeneration any         `json:"observedGeneration"`
		Conditions         []condition `json:"conditions"`
	} `json:"status"`
}

type condition struct {
	Type               string `json:"type"`
	Status             string `json:"status"`
	Reason             string `json:"reason"`
	Message            string `json:"message"`
	ObservedGeneration int64  `json:"observedGeneration"`
}

func (c *condition) String() string {
	return detailed("condition "+c.Type+" is "+c.Status, c.Reason, c.Message)
}

func reportOf(obj client.Object) (*report, error) { return as[report](obj) }

func (r *report) find(conditionType string) *condition {
	for i := range r.Status.Conditions {
		if c := &r.Status.Conditions[i]; c.Type == conditionType {
			return c
		}
	}
	return nil
}

// outdated reports whether the status says that it describes an earlier generation.
func (r *report) outdated() bool {
	observed, err := strconv.ParseFloat(fmt.Sprint(r.Status.ObservedGeneration), 64)
	return err == nil && observed < float64(r.Metadata.Generation)
}

// current reports whether c is present and does not say that it is outdated.
func (r *report) current(c *condition) bool {
	return c != nil && (c.ObservedGeneration == 0 || c.ObservedGeneration >= r.Metadata.Generation)
}

// require is Ready when the condition is true of the current generation.
func (r *report) require(conditionType string) Status {
	switch c := r.find(conditionType); {
	case r.outdated():
		return notObserved()
	case c == nil:
		return Waiting(ReasonConditionNotMet, "has no "+conditionType+" condition yet")
	case !r.current(c):
		return notObserved()
	case c.Status != "True":
		return Waiting(ReasonConditionNotMet, c.String())
	}
	return ready("condition " + conditionType + " is True")
}

func conditionTrue(conditionType string) rule {
	return typed(func(r *report) Status { return r.require(conditionType) })
}

const otherChecks = "; if it never reports one, choose another check, such as ensure.ReadyWhen(readiness.Exists), readiness.ConditionTrue or readiness.FieldSet"

func customResource(obj client.Object) Status {
	r, err := reportOf(obj)
	if err != nil {
		return Waiting(ReasonUnknown, "has no Ready condition that can be read ("+err.Error()+")"+otherChecks)
	}
	stalled, reconciling := r.find("Stalled"), r.find("Reconciling")
	switch {
	case r.outdated():
		return notObserved()
	case stalled != nil && stalled.Status == "True":
		if !r.current(stalled) {
			return notObserved()
		}
		return failed(ReasonStalled, stalled.String())
	case reconciling != nil && reconciling.Status == "True":
		return Waiting(ReasonConditionNotMet, reconciling.String())
	case r.find("Ready") != nil:
		return r.require("Ready")
	case reconciling == nil || reconciling.Status != "False":
		// A current observedGeneration alone shows that the controller has
		// started on the object, not that it has finished.
		return Waiting(ReasonUnknown, "has no Ready condition yet"+otherChecks)
	case !r.current(reconciling):
		return notObserved()
	}
	return ready("is reconciled")
}
