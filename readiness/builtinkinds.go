package readiness

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
)

func claim(c *corev1.PersistentVolumeClaim) Status {
	switch c.Status.Phase {
	case corev1.ClaimBound:
		return boundClaim(c)
	case corev1.ClaimLost:
		return failed(ReasonStalled, "has lost its volume")
	default:
		return Waiting(ReasonPending, "is not bound to a volume yet")
	}
}

// boundClaim ignores the conditions for a resize's errors, which are retried and can outlast its success.
func boundClaim(c *corev1.PersistentVolumeClaim) Status {
	if change := c.Status.ModifyVolumeStatus; change != nil {
		message := "its change to VolumeAttributesClass " + change.TargetVolumeAttributesClassName + " is " + string(change.Status)
		if change.Status == corev1.PersistentVolumeClaimModifyVolumeInfeasible {
			return failed(ReasonStalled, message)
		}
		return Waiting(ReasonPending, message)
	}
	has, wants := c.Status.Capacity.Storage(), c.Spec.Resources.Requests.Storage()
	if has.IsZero() || has.Cmp(*wants) >= 0 {
		return ready("is bound")
	}
	progress, state := "has "+has.String()+" of "+wants.String(), string(c.Status.AllocatedResourceStatuses[corev1.ResourceStorage])
	if strings.HasSuffix(state, "Infeasible") && c.Status.AllocatedResources.Storage().Cmp(*wants) <= 0 {
		return failed(ReasonResizeFailed, progress+", and cannot grow: "+state)
	}
	for _, condition := range c.Status.Conditions {
		// To wait would hold back the very workload that has to mount it.
		if condition.Type == corev1.PersistentVolumeClaimFileSystemResizePending && condition.Status == corev1.ConditionTrue {
			return ready("is bound, and its file system grows once a pod mounts it")
		}
	}
	return Waiting(ReasonResizing, progress+", and waits for its volume to grow")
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
