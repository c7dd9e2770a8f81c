package stateful

import (
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
	"github.com/workloadkit/workloadkit/readiness"
)

// The reasons of package ensure that have the same names.
const (
	ReasonResizing                = "Resizing"
	ReasonFileSystemResizePending = "FileSystemResizePending"
	ReasonResizeFailed            = "ResizeFailed"
)

// claimSizes has the sizes of a StatefulSet's claim templates, by their names.
type claimSizes map[string]resource.Quantity

func sizesOf(set *appsv1.StatefulSet) claimSizes {
	sizes := claimSizes{}
	for _, template := range set.Spec.VolumeClaimTemplates {
		sizes[template.Name] = *template.Spec.Resources.Requests.Storage()
	}
	return sizes
}

// exceed reports whether s is for the same templates as other, with some larger and none smaller.
func (s claimSizes) exceed(other claimSizes) bool {
	isLarger := false
	for name, size := range s {
		before, exists := other[name]
		if !exists || size.IsZero() || size.Cmp(before) < 0 {
			return false
		}
		isLarger = isLarger || size.Cmp(before) > 0
	}
	return isLarger && len(s) == len(other)
}

// A volume is a claim, and the size that it is to have at least.
type volume struct {
	claim  *corev1.PersistentVolumeClaim
	size   resource.Quantity
	pod    string // that mounts it, if that is known
	isIdle bool   // its pod has been scaled away
}

// volumesOf picks a StatefulSet's claims out of those of its namespace.
func volumesOf(set *appsv1.StatefulSet, sizes claimSizes, claims []corev1.PersistentVolumeClaim) (volumes []volume) {
	first, end := statefulset.Ordinals(set)
	for template, size := range sizes {
		for i := range claims {
			claim := &claims[i]
			ordinal, hasName := statefulset.OrdinalIn(claim.Name, template+"-"+set.Name)
			if !hasName || belongsToAnother(claim, set) {
				continue
			}
			// A pod mounts the claim of its name, whoever made that. For an idle claim the name is no
			// proof: data-a-db-0 can be template "data-a" of "db", or template "data" of "a-db".
			isIdle := ordinal < first || ordinal >= end
			if !isIdle || hasLabelsOf(claim, set) && claim.DeletionTimestamp == nil {
				volumes = append(volumes, volume{claim: claim, size: size, pod: fmt.Sprint(set.Name, "-", ordinal), isIdle: isIdle})
			}
		}
	}
	slices.SortFunc(volumes, func(a, b volume) int { return strings.Compare(a.claim.Name, b.claim.Name) })
	return volumes
}

func belongsToAnother(claim *corev1.PersistentVolumeClaim, set *appsv1.StatefulSet) bool {
	return slices.ContainsFunc(claim.OwnerReferences, func(owner metav1.OwnerReference) bool {
		return owner.Kind == kubeio.StatefulSet.Kind && owner.Name != set.Name
	})
}

// hasLabelsOf goes by matchLabels, which the controller copies to each claim that it creates.
func hasLabelsOf(claim *corev1.PersistentVolumeClaim, set *appsv1.StatefulSet) bool {
	return set.Spec.Selector == nil || labels.SelectorFromSet(set.Spec.Selector.MatchLabels).Matches(labels.Set(claim.Labels))
}

func (v volume) isBound() bool { return v.claim.Status.Phase == corev1.ClaimBound }

func (v volume) hasCapacity() bool { return v.claim.Status.Capacity.Storage().Cmp(v.size) >= 0 }

// isTooSmall is false for a volume that is larger than its claim asked for, and large enough.
func (v volume) isTooSmall() bool {
	return v.claim.DeletionTimestamp == nil && !v.hasCapacity() && v.claim.Spec.Resources.Requests.Storage().Cmp(v.size) < 0
}

// isGrown is also true of a claim that asks for enough and has no volume yet.
func (v volume) isGrown() bool {
	if v.claim.DeletionTimestamp != nil {
		return false
	}
	if v.isBound() {
		return v.hasCapacity()
	}
	return !v.isTooSmall()
}

// wait says what a volume waits for, without naming it. It reports false if there
// is nothing, or nothing that can happen before a pod mounts the claim again.
func (v volume) wait() (readiness.Status, bool) {
	switch {
	case v.isGrown():
		return readiness.Status{}, false
	case v.claim.DeletionTimestamp != nil:
		return readiness.Waiting(readiness.ReasonTerminating, "is being deleted, and goes with its data once its pod stops"), true
	case !v.isBound():
		return readiness.Waiting(ReasonResizing, fmt.Sprintf("can grow to %s only once it is bound", &v.size)), !v.isIdle
	}
	progress := fmt.Sprintf("has %s of %s", v.claim.Status.Capacity.Storage(), &v.size)
	failure, hasFailed := v.failure()
	if hasFailed {
		return readiness.Status{State: readiness.Failed, Reason: ReasonResizeFailed, Message: progress + ", and has failed to grow: " + failure}, true
	}
	_, isUpToNode := v.condition(corev1.PersistentVolumeClaimFileSystemResizePending)
	if !isUpToNode || v.isTooSmall() {
		return readiness.Waiting(ReasonResizing, progress+", and waits for its volume to grow"), true
	}
	pod := "its pod"
	if v.pod != "" {
		pod = "pod " + v.pod
	}
	message := progress + ", and waits for its file system to grow; restart " + pod + " if the driver cannot do that while it runs"
	return readiness.Waiting(ReasonFileSystemResizePending, message), !v.isIdle
}

func (v volume) failure() (cause string, hasFailed bool) {
	for _, kind := range []corev1.PersistentVolumeClaimConditionType{corev1.PersistentVolumeClaimControllerResizeError, corev1.PersistentVolumeClaimNodeResizeError} {
		message, found := v.condition(kind)
		if found {
			return strings.TrimSuffix(string(kind)+": "+message, ": "), true
		}
	}
	// Before Kubernetes 1.31, these end in Failed.
	state := string(v.claim.Status.AllocatedResourceStatuses[corev1.ResourceStorage])
	return state, strings.HasSuffix(state, "Infeasible") || strings.HasSuffix(state, "Failed")
}

func (v volume) condition(kind corev1.PersistentVolumeClaimConditionType) (message string, isTrue bool) {
	for _, condition := range v.claim.Status.Conditions {
		if condition.Type == kind && condition.Status == corev1.ConditionTrue {
			return condition.Message, true
		}
	}
	return "", false
}
