package stateful

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/remove"
	"github.com/workloadkit/workloadkit/ensure/internal/replace"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/readiness"
)

// startupAllowance is for a pod that runs but is not ready, where no other pod shows whether its revision works.
const startupAllowance = 10 * time.Minute

// replaceStuckPods is the step that deletes the pod which blocks the rollout of a StatefulSet that is as desired.
type replaceStuckPods struct{ *Memory }

func (s replaceStuckPods) ensure(ctx context.Context, a *replace.Attempt, desired converge.Desired, rest chain) (converge.Outcome, error) {
	out, err := rest.ensure(ctx, a, desired)
	if err != nil || a.HasWritten() || a.Set.IsPaused {
		return out, err
	}
	set, err := statefulset.Of(a.Live.Object)
	if err != nil || !mayBeBlocked(set) || s.isAdvancing(a, set) {
		return out, err
	}
	pods, err := s.listPods(ctx, a, set)
	stuck := findStuckPod(set, pods, time.Now())
	if err != nil || stuck == nil {
		return out, err
	}
	s.rollouts.Set(a.Identity, rollout{})
	if err := remove.StuckPod(ctx, a.Attempt, stuck); err != nil {
		return out, fmt.Errorf("deleting its stuck pod %s: %w", stuck.Name, err)
	}
	return out, nil
}

// standsStillAfter is less than the first requeue of a set that is not ready.
const standsStillAfter = 3 * time.Second

// A rollout is the last version of a StatefulSet that was seen with an unready pod, and when its pods are due for a look.
type rollout struct {
	generation tree.Hash
	version    string
	lookAt     time.Time
}

func rolloutOf(set *appsv1.StatefulSet, lookIn time.Duration) rollout {
	return rollout{kubeio.HashUID(set).Number(uint64(set.Generation)), set.ResourceVersion, time.Now().Add(lookIn)}
}

// isAdvancing reports whether the status has just changed, so that the pods need no look. A generation's first always gets one.
func (m *Memory) isAdvancing(a *replace.Attempt, set *appsv1.StatefulSet) bool {
	if !a.Writer.Stores() || kubeio.IsFake(set) {
		return false
	}
	known := m.rollouts.Update(a.Identity, func(last rollout) rollout {
		switch now := rolloutOf(set, 0); {
		case last.generation != now.generation:
			return now
		case last.version != now.version:
			return rolloutOf(set, standsStillAfter)
		}
		return last
	})
	return time.Now().Before(known.lookAt)
}

// listPods puts the next look off while an updated pod is unready. No pod goes before that is ready, which the status will show.
func (m *Memory) listPods(ctx context.Context, a *replace.Attempt, set *appsv1.StatefulSet) ([]corev1.Pod, error) {
	pods, err := statefulset.Pods(ctx, &a.Reader, set)
	if slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return isUpdatedAndUnready(set, &pod) }) && a.Writer.Stores() {
		m.rollouts.Set(a.Identity, rolloutOf(set, time.Minute))
	}
	return pods, err
}

func isUpdatedAndUnready(set *appsv1.StatefulSet, pod *corev1.Pod) bool {
	return revisionOf(pod) == set.Status.UpdateRevision && !isReady(pod)
}

// mayBeBlocked goes by the status, so that a healthy StatefulSet costs no request.
func mayBeBlocked(set *appsv1.StatefulSet) bool {
	status := set.Status
	isObserved := status.ObservedGeneration >= set.Generation && status.UpdateRevision != ""
	return isObserved && !isOnDelete(set) && status.ReadyReplicas < status.Replicas && status.UpdatedReplicas < status.Replicas
}

// findStuckPod takes the pods that set controls. It returns nil if none is to be deleted now.
func findStuckPod(set *appsv1.StatefulSet, pods []corev1.Pod, now time.Time) *corev1.Pod {
	byOrdinal := map[int]*corev1.Pod{}
	for i := range pods {
		pod := &pods[i]
		// The last replacement is not over, or the new template is no better and must not spread.
		if pod.DeletionTimestamp != nil || isUpdatedAndUnready(set, pod) {
			return nil
		}
		ordinal, ok := statefulset.OrdinalIn(pod.Name, set.Name)
		if ok {
			byOrdinal[ordinal] = pod
		}
	}

	first, end := statefulset.Ordinals(set)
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
	if !isOnDelete(set) && set.Spec.UpdateStrategy.RollingUpdate == nil && revisionOf(pod) == set.Status.CurrentRevision {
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
	cannotRun := status.Reason == readiness.ReasonUnschedulable || status.Reason == readiness.ReasonImagePullFailed
	if status.State == readiness.Failed || cannotRun || keepsFailingToStart(pod) {
		return true
	}
	if isOnDelete(set) && pod.Status.Phase == corev1.PodPending && !hasBegun(pod) {
		return true // nothing is lost, and no controller would ever replace it
	}
	// A revision becomes current by rolling out, or by being the first.
	isCurrent := revision == set.Status.CurrentRevision || isOnDelete(set) && mayHaveRolledOut(pod, pods)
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
	// A StatefulSet knows nothing of the revisions of one that it has replaced.
	isAdopted := !isOnDelete(set) && (set.Generation == 1 || pod.CreationTimestamp.Before(&set.CreationTimestamp))
	isWhereRolloutStopped := !isCurrent && !isShared && !isAdopted
	hasHadItsTime := now.Sub(unreadySince(pod)) > startupAllowance && !awaitsStartupProbe(pod)
	return isWhereRolloutStopped || hasHadItsTime
}

// mayHaveRolledOut stands in for the current revision, which may not advance under OnDelete. It is false if an older pod has another.
func mayHaveRolledOut(pod *corev1.Pod, pods []corev1.Pod) bool {
	return !slices.ContainsFunc(pods, func(other corev1.Pod) bool {
		return revisionOf(&other) != revisionOf(pod) && !pod.CreationTimestamp.Before(&other.CreationTimestamp)
	})
}

// keepsFailingToStart reports whether a container has been restarted more than once, the last time after a whole
// run in which the pod was never ready. If a probe kills it after a long run, it is never seen in a back-off.
func keepsFailingToStart(pod *corev1.Pod) bool {
	return slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses), func(c corev1.ContainerStatus) bool {
		last := c.LastTerminationState.Terminated
		isStarting := !ptr.Deref(c.Started, false) && c.State.Terminated == nil
		return c.RestartCount > 1 && isStarting && last != nil && !unreadySince(pod).After(last.StartedAt.Time)
	})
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
