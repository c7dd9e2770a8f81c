package stateful

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
	"github.com/workloadkit/workloadkit/internal/wayout"
	"github.com/workloadkit/workloadkit/readiness"
)

// The reasons of package ensure that have the same names.
const (
	ReasonResizing                = readiness.ReasonResizing
	ReasonFileSystemResizePending = "FileSystemResizePending"
	ReasonResizeFailed            = readiness.ReasonResizeFailed
)

// A volume is a claim, and the size that it is to have at least.
type volume struct {
	claim *corev1.PersistentVolumeClaim
	size  resource.Quantity
	// template is what the claim is to follow, and before is what the live StatefulSet has. Both may be empty.
	template, before corev1.PersistentVolumeClaim
	pod              string // that mounts it, if that is known
	isIdle           bool   // its pod has been scaled away
}

// volumesOf picks a StatefulSet's claims out of those of its namespace.
func volumesOf(set *appsv1.StatefulSet, wanted templates, claims []corev1.PersistentVolumeClaim) (volumes []volume) {
	first, end := statefulset.Ordinals(set)
	live := templatesOf(set)
	for name, template := range wanted {
		template.Labels = maps.Clone(template.Labels)
		maps.DeleteFunc(template.Labels, func(key, _ string) bool { return claimLabels(set)[key] != "" }) // the selector's win
		for i := range claims {
			claim := &claims[i]
			ordinal, hasName := statefulset.OrdinalIn(claim.Name, name+"-"+set.Name)
			if !hasName || belongsToAnother(claim, set) {
				continue
			}
			// A pod mounts the claim of its name, whoever made that. For an idle claim the name is no
			// proof: data-a-db-0 can be template "data-a" of "db", or template "data" of "a-db".
			isIdle := ordinal < first || ordinal >= end
			if !isIdle || hasLabelsOf(claim, set) && claim.DeletionTimestamp == nil {
				volumes = append(volumes, volume{
					claim: claim, size: sizeOf(&template), template: template, before: live[name], pod: fmt.Sprint(set.Name, "-", ordinal), isIdle: isIdle,
				})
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
	return labels.SelectorFromSet(claimLabels(set)).Matches(labels.Set(claim.Labels))
}

func claimLabels(set *appsv1.StatefulSet) map[string]string {
	return ptr.Deref(set.Spec.Selector, metav1.LabelSelector{}).MatchLabels
}

func (v volume) isBound() bool { return v.claim.Status.Phase == corev1.ClaimBound }

func (v volume) hasCapacity() bool { return v.claim.Status.Capacity.Storage().Cmp(v.size) >= 0 }

// isTooSmall is false for a volume that is larger than its claim asked for, and large enough.
func (v volume) isTooSmall() bool {
	return v.claim.DeletionTimestamp == nil && !v.hasCapacity() && v.claim.Spec.Resources.Requests.Storage().Cmp(v.size) < 0
}

// asksTooMuch reports whether the claim is on its way to a size that is no longer wanted: the earlier template's, or one that has failed.
func (v volume) asksTooMuch() bool {
	request := sizeOf(v.claim)
	cause, _ := v.failure()
	return !v.hasCapacity() && request.Cmp(v.size) > 0 && (request.Equal(sizeOf(&v.before)) || cause != "")
}

// hasEarlierMistake reports whether a pod's claim, which cannot change before it is bound, may wait for what a corrected template no longer asks for.
func (v volume) hasEarlierMistake() bool {
	has, wants := v.claim.Spec, v.template.Spec
	isGivenData := has.VolumeName != "" || has.Selector != nil || has.DataSourceRef != nil
	if v.template.Name == "" || v.isIdle || v.claim.Status.Phase != corev1.ClaimPending || isGivenData || v.claim.DeletionTimestamp != nil {
		return false
	}
	return has.Resources.Requests.Storage().Cmp(v.size) > 0 || !slices.Equal(has.AccessModes, wants.AccessModes) || attributesOf(v.claim) != attributesOf(&v.template) ||
		wants.StorageClassName != nil && !ptr.Equal(has.StorageClassName, wants.StorageClassName)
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
	case v.hasEarlierMistake():
		return readiness.Waiting(readiness.ReasonPending, "is not bound, and asks for something else than its template; delete it to have it made anew, as it holds no data"), true
	case v.isGrown():
		return v.waitForAttributes()
	case v.claim.DeletionTimestamp != nil:
		return readiness.Waiting(readiness.ReasonTerminating, "is being deleted, and goes with its data once its pod stops"), true
	case !v.isBound():
		return readiness.Waiting(ReasonResizing, fmt.Sprintf("can grow to %s only once it is bound", &v.size)), !v.isIdle
	}
	progress := fmt.Sprintf("has %s of %s", v.claim.Status.Capacity.Storage(), &v.size)
	failure, isFinal := v.failure()
	if isFinal {
		return readiness.Status{State: readiness.Failed, Reason: ReasonResizeFailed, Message: progress + ", and cannot grow: " + failure}, true
	}
	_, isUpToNode := v.condition(corev1.PersistentVolumeClaimFileSystemResizePending)
	if !isUpToNode || v.isTooSmall() {
		return readiness.Waiting(ReasonResizing, wayout.Join(progress+", and waits for its volume to grow", cmp.Or(failure, "its events tell how that goes"))), true
	}
	pod := "its pod"
	if v.pod != "" {
		pod = "pod " + v.pod
	}
	message := progress + ", and waits for its file system to grow; restart " + pod + " if the driver cannot do that while it runs"
	if _, hasFailed := v.condition(corev1.PersistentVolumeClaimNodeResizeError); hasFailed {
		message = wayout.Join(message, failure)
	}
	return readiness.Waiting(ReasonFileSystemResizePending, message), !v.isIdle
}

// waitForAttributes is wait for a volume that has its size.
func (v volume) waitForAttributes() (readiness.Status, bool) {
	class, status := attributesOf(v.claim), v.claim.Status
	if !v.isBound() || class == "" || class != attributesOf(&v.template) || class == ptr.Deref(status.CurrentVolumeAttributesClassName, "") {
		return readiness.Status{}, false
	}
	if modifying := status.ModifyVolumeStatus; modifying != nil && modifying.TargetVolumeAttributesClassName == class && modifying.Status == corev1.PersistentVolumeClaimModifyVolumeInfeasible {
		return readiness.Status{State: readiness.Failed, Reason: ReasonResizeFailed, Message: "cannot get the attributes of class " + class}, true
	}
	return readiness.Waiting(ReasonResizing, "waits for the attributes of class "+class), true
}

// failure returns the driver's last error, or "". It is tried again, and may be long past, unless it isFinal.
func (v volume) failure() (cause string, isFinal bool) {
	// Before Kubernetes 1.31, these end in Failed. They are about the size that was last tried.
	state, tried := string(v.claim.Status.AllocatedResourceStatuses[corev1.ResourceStorage]), v.claim.Status.AllocatedResources.Storage()
	if strings.HasSuffix(state, "Infeasible") || strings.HasSuffix(state, "Failed") {
		cause, isFinal = state, tried.IsZero() || tried.Equal(sizeOf(v.claim)) || strings.HasPrefix(state, "Node")
	}
	for _, kind := range []corev1.PersistentVolumeClaimConditionType{corev1.PersistentVolumeClaimNodeResizeError, corev1.PersistentVolumeClaimControllerResizeError} {
		if message, found := v.condition(kind); found {
			return strings.TrimSuffix(string(kind)+": "+message, ": "), isFinal
		}
	}
	return cause, isFinal
}

func (v volume) condition(kind corev1.PersistentVolumeClaimConditionType) (message string, isTrue bool) {
	for _, condition := range v.claim.Status.Conditions {
		if condition.Type == kind && condition.Status == corev1.ConditionTrue {
			return condition.Message, true
		}
	}
	return "", false
}
