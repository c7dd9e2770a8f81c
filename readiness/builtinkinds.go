package readiness

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
)

func claim(c *corev1.PersistentVolumeClaim) Status {
	switch c.Status.Phase {
	case corev1.ClaimBound:
		return ready("is bound")
	case corev1.ClaimLost:
		return failed(ReasonStalled, "has lost its volume")
	default:
		return Waiting(ReasonPending, "is not bound to a volume yet")
	}
}

func volume(v *corev1.PersistentVolume) Status {
	switch v.Status.Phase {
	case corev1.VolumeAvailable, corev1.VolumeBound:
		return ready("is usable")
	case corev1.VolumeFailed:
		return failed(ReasonStalled, detailed("could not be reclaimed", v.Status.Message))
	case corev1.VolumeReleased:
		return Waiting(ReasonPending, "was released by its claim and has not been reclaimed")
	default:
		return Waiting(ReasonPending, "is not available yet")
	}
}

func namespace(n *corev1.Namespace) Status {
	if n.Status.Phase == corev1.NamespaceTerminating {
		return terminating()
	}
	return ready("is active")
}

// disruptionBudget asks whether the budget is in force, not whether it allows a
// disruption: the health of the pods is their workload's to report.
func disruptionBudget(b *policyv1.PodDisruptionBudget) Status {
	// A failed sync does not advance observedGeneration.
	if c := meta.FindStatusCondition(b.Status.Conditions, policyv1.DisruptionAllowedCondition); c != nil && c.Reason == policyv1.SyncFailedReason {
		return Waiting(ReasonConditionNotMet, detailed("cannot be computed", c.Message))
	}
	if b.Status.ObservedGeneration < b.Generation {
		return notObserved()
	}
	return ready("is in force")
}

// definition judges a CustomResourceDefinition.
func definition(r *report) Status {
	if c := r.find("NamesAccepted"); c.isFalse() {
		return failed(ReasonStalled, c.String())
	}
	return r.require("Established")
}
