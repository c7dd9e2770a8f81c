package readiness

import "sigs.k8s.io/controller-runtime/pkg/client"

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
