package ensure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/readiness"
)

// ReplaceStuckPods lets a corrected template of a StatefulSet roll out. Kubernetes
// waits for the unready pod of a bad revision for ever, so this deletes that pod,
// and reports it as a [Change]. It needs the rights to get, list and delete pods, and
// to list volume claims.
//
// It deletes one pod at a time, and only once the controller has observed the generation.
// It never deletes a ready pod, one below the partition, one that is merely starting on
// the revision that the others run, or any under the OnDelete strategy.
func ReplaceStuckPods() Option { return func(o *options) { o.replaceStuckPods = true } }

// startupAllowance is for a pod that runs but is not ready, where no other pod shows whether its revision works.
const startupAllowance = 10 * time.Minute

// freeRollout deletes the pod that blocks the rollout of live, if there is one.
func (c *call) freeRollout(ctx context.Context, live client.Object) error {
	set, err := asStatefulSet(live)
	if err != nil || !mayBeBlocked(set) {
		return err
	}
	pods, err := c.podsOf(ctx, set)
	if err != nil {
		return err
	}
	stuck := findStuckPod(set, pods, time.Now())
	if stuck == nil {
		return nil
	}

	// The cache may be behind, and the pod's revision be the wanted one again.
	current := c.blank()
	if err := c.set.ensurer.getDirect(ctx, current); err != nil {
		return client.IgnoreNotFound(err)
	}
	if current.GetUID() != set.UID || current.GetGeneration() != set.Generation || current.GetDeletionTimestamp() != nil {
		return nil
	}
	err = c.deleteStuckPod(ctx, current, stuck)
	if err != nil && !overtaken(err) { // a pod that has changed may have become ready
		return fmt.Errorf("deleting its stuck pod %s: %w", stuck.Name, err)
	}
	return nil
}

// mayBeBlocked goes by the status, so that a healthy StatefulSet costs no request.
func mayBeBlocked(set *appsv1.StatefulSet) bool {
	status := set.Status
	isObserved := status.ObservedGeneration >= set.Generation && status.UpdateRevision != ""
	rolls := set.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType
	return isObserved && rolls && status.ReadyReplicas < status.Replicas && status.UpdatedReplicas < status.Replicas
}

// findStuckPod takes the pods that set controls. It returns nil if none is to be deleted now.
func findStuckPod(set *appsv1.StatefulSet, pods []corev1.Pod, now time.Time) *corev1.Pod {
	byOrdinal := map[int]*corev1.Pod{}
	for i := range pods {
		pod := &pods[i]
		// The last replacement is not over, or the new template is no better and must not spread.
		isNewAndUnready := revisionOf(pod) == set.Status.UpdateRevision && !isReady(pod)
		if pod.DeletionTimestamp != nil || isNewAndUnready {
			return nil
		}
		ordinal, ok := ordinalIn(pod.Name, set.Name)
		if ok {
			byOrdinal[ordinal] = pod
		}
	}

	first, end := ordinalsOf(set)
	isOrdered := set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	var stuck *corev1.Pod
	for ordinal := first; ordinal < end; ordinal++ {
		pod := byOrdinal[ordinal]
		if pod == nil {
			return nil // the controller has yet to create it
		}
		if isReady(pod) {
			continue
		}
		if wouldBeUpdated(set, pod, ordinal-first) && isBeyondStarting(set, pod, pods, now) {
			stuck = pod
		}
		// The controller gets no further than this pod, so it would not create a later one again.
		if isOrdered {
			break
		}
	}
	return stuck
}

// wouldBeUpdated reports whether the pod at this index may be updated, and would come back on another revision.
func wouldBeUpdated(set *appsv1.StatefulSet, pod *corev1.Pod, index int) bool {
	// Without rollingUpdate, the controller creates the first status.currentReplicas pods on the current revision.
	if set.Spec.UpdateStrategy.RollingUpdate == nil && revisionOf(pod) == set.Status.CurrentRevision {
		return index >= int(set.Status.CurrentReplicas)-1
	}
	return index >= partitionOf(set)
}

func partitionOf(set *appsv1.StatefulSet) int {
	if set.Spec.UpdateStrategy.RollingUpdate == nil {
		return 0
	}
	return int(ptr.Deref(set.Spec.UpdateStrategy.RollingUpdate.Partition, 0))
}

// isBeyondStarting reports whether an unready pod of a superseded revision is not worth waiting for.
// A database that replays its log can be unready for hours, and would start over if it were deleted.
func isBeyondStarting(set *appsv1.StatefulSet, pod *corev1.Pod, pods []corev1.Pod, now time.Time) bool {
	revision := revisionOf(pod)
	if revision == "" {
		return false
	}
	status := readiness.Of(pod)
	if status.State == readiness.Failed || status.Reason == readiness.ReasonUnschedulable {
		return true
	}
	// A revision becomes current by rolling out, or by being the first.
	isCurrent := revision == set.Status.CurrentRevision
	isShared := false
	for i := range pods {
		other := &pods[i]
		if other.Name == pod.Name || revisionOf(other) != revision {
			continue
		}
		if isCurrent || isReady(other) {
			return false
		}
		isShared = true
	}
	isWhereRolloutStopped := !isCurrent && !isShared
	hasHadItsTime := now.Sub(unreadySince(pod)) > startupAllowance && !awaitsStartupProbe(pod)
	return isWhereRolloutStopped || hasHadItsTime
}

// awaitsStartupProbe reports whether the pod is within the time that its own spec allows. After that, the kubelet restarts the container.
func awaitsStartupProbe(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		hasProbe := slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == status.Name && c.StartupProbe != nil })
		return hasProbe && status.State.Running != nil && !ptr.Deref(status.Started, false)
	})
}

func revisionOf(pod *corev1.Pod) string { return pod.Labels[appsv1.StatefulSetRevisionLabel] }

func readyCondition(pod *corev1.Pod) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodReady {
			return condition
		}
	}
	return corev1.PodCondition{}
}

func isReady(pod *corev1.Pod) bool { return readyCondition(pod).Status == corev1.ConditionTrue }

func unreadySince(pod *corev1.Pod) time.Time {
	since := readyCondition(pod).LastTransitionTime
	if since.IsZero() {
		return pod.CreationTimestamp.Time
	}
	return since.Time
}

// ordinalsOf returns the range of the pods that a StatefulSet is to have.
func ordinalsOf(set *appsv1.StatefulSet) (first, end int) {
	if set.Spec.Ordinals != nil {
		first = int(set.Spec.Ordinals.Start)
	}
	return first, first + int(ptr.Deref(set.Spec.Replicas, 1))
}

// ordinalIn reads a name that is exactly the prefix, a hyphen and an ordinal.
func ordinalIn(name, prefix string) (ordinal int, ok bool) {
	digits, hasPrefix := strings.CutPrefix(name, prefix+"-")
	ordinal, err := strconv.Atoi(digits)
	return ordinal, hasPrefix && err == nil && ordinal >= 0 && digits == strconv.Itoa(ordinal)
}

// deleteStuckPod takes a StatefulSet and its pod that were both read past the cache.
func (c *call) deleteStuckPod(ctx context.Context, set client.Object, pod *corev1.Pod) error {
	d := deletion{live: pod, why: isStuck, changes: plan.Changes{Restarts: true}}
	e := evidence{why: d.why, readPastCache: true, loss: loss{checked: true}}
	if metav1.IsControlledBy(pod, set) {
		e.ownership = c.ownership(set)
	}
	// Under whenScaled: Delete, the controller hands a claim to a pod that is to go for good.
	// If that scale-down was taken back, the claim may still be the pod's.
	claims, err := c.claimsThatGoWith(ctx, pod)
	if err != nil {
		return err
	}
	if len(claims) > 0 {
		e.loss.data = "its volume claim " + claims[0]
	}
	e.owner, err = c.checkOwner(ctx, d)
	if err != nil {
		return err
	}
	waitFor, err := gate(e)
	var lost *dataError
	if errors.As(err, &lost) {
		return fmt.Errorf("that would delete %s; remove the claim's owner reference to the pod", lost.data)
	}
	if err != nil || waitFor != "" {
		return err
	}

	about := c.about(corev1.SchemeGroupVersion.WithKind("Pod"), pod.Name)
	_, err = about.sendDelete(ctx, d, metav1.DeletePropagationBackground)
	isDeleted := err == nil || about.unreported != nil
	if isDeleted {
		about.report(c.callerContext, about.deleted(d, nil))
	}
	return err
}

// claimsThatGoWith leaves out the pod's ephemeral volumes, which are meant to.
func (c *call) claimsThatGoWith(ctx context.Context, pod *corev1.Pod) (names []string, _ error) {
	mounted := sets.New[string]()
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			mounted.Insert(volume.PersistentVolumeClaim.ClaimName)
		}
	}
	if mounted.Len() == 0 {
		return nil, nil
	}
	claims, err := c.claimsInNamespace(ctx)
	if err != nil {
		return nil, fmt.Errorf("listing the volume claims that might go with it: %w", err)
	}
	for _, claim := range claims {
		if mounted.Has(claim.Name) && hasOwner(&claim, pod.UID) {
			names = append(names, claim.Name)
		}
	}
	return names, nil
}
