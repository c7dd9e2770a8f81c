package stateful

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/members"
	"github.com/workloadkit/workloadkit/ensure/internal/remove"
	"github.com/workloadkit/workloadkit/ensure/internal/replace"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
	"github.com/workloadkit/workloadkit/internal/wayout"
	"github.com/workloadkit/workloadkit/readiness"
)

// An eviction is sent within evictWithin of the annotation that announces it, or not at all. So once that is
// older than announcedFor, which leaves room for clocks that differ, another pod may be chosen.
const (
	evictWithin  = 10 * time.Second
	announcedFor = time.Minute
)

// A container without a readiness probe is ready as soon as it runs, also on its way to a crash. One
// that keeps crashing is ready in between. So each must have run for this long before its pod counts.
const (
	uptimeWithoutProbe = 5 * time.Second
	uptimeAfterRestart = time.Minute
)

// Roll is the option of that name.
type Roll struct {
	// Next may be nil.
	Next func(ctx context.Context, outdated []corev1.Pod) (*corev1.Pod, error)
}

// roll is the step that restarts the outdated pods of an OnDelete StatefulSet, one at a time.
//
// Two processes may each see that all pods are ready, and choose different ones. So each announces its
// choice on the StatefulSet, pinned to the version that it had read before the pods.
type roll struct {
	Roll
	*Memory
}

var errNotOnDelete = wayout.ForAuthor(errors.New("its controller restarts its pods itself, as its strategy is not OnDelete"),
	"set spec.updateStrategy.type to OnDelete, or drop ensure.Roll")

func (s roll) ensure(ctx context.Context, a *replace.Attempt, desired converge.Desired, rest chain) (converge.Outcome, error) {
	if wanted, err := statefulset.Of(desired.Object); err != nil || !isOnDelete(wanted) {
		return converge.Outcome{}, cmp.Or(err, errNotOnDelete)
	}
	out, err := rest.ensure(ctx, a, desired)
	if err != nil || a.Live.Object == nil {
		return out, err
	}
	set, err := statefulset.Of(a.Live.Object)
	if err != nil || set.Status.UpdatedReplicas >= set.Status.Replicas {
		return out, err
	}
	wait := readiness.Waiting(readiness.ReasonRollingOut, fmt.Sprintf("%d of %d pods are updated", set.Status.UpdatedReplicas, set.Status.Replicas))
	switch {
	case a.Set.IsPaused:
		wait.Reason, out.IsHeldBack = readiness.ReasonPaused, true
	case !isOnDelete(set):
		return out, errNotOnDelete
	case !a.HasWritten() && set.Status.ObservedGeneration >= set.Generation:
		err = s.restartOne(ctx, a, set)
	}
	waits, err := members.SplitWaits(err)
	out.Object = a.Live.Object
	if len(waits) == 0 && !a.Set.IsPaused && set.Status.AvailableReplicas < ptr.Deref(set.Spec.Replicas, 1) {
		return out, err // its own status says more
	}
	if len(waits) > 0 {
		wait.State, wait.Reason, wait.Message = waits[0].State, waits[0].Reason, wait.Message+"; "+waits[0].Message
	}
	wait.Message = a.String() + ": " + wait.Message
	out.Waits = append(out.Waits, wait)
	return out, err
}

func isOnDelete(set *appsv1.StatefulSet) bool {
	return set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType
}

// restartOne evicts a pod if one is due. Its error may be a [*readiness.NotReadyError].
func (s roll) restartOne(ctx context.Context, a *replace.Attempt, set *appsv1.StatefulSet) error {
	switch _, err := a.Live.Fresh(); {
	case err == nil:
	case set.Status.AvailableReplicas >= ptr.Deref(set.Spec.Replicas, 1):
		return err // at once, as a pod is likely to be due
	case s.isAdvancing(a, set):
		return nil
	}
	pods, err := s.listPods(ctx, a, set)
	if err != nil {
		return err
	}
	broken := findStuckPod(set, pods, time.Now())
	outdated := dueForRestart(set, pods, time.Now())
	if broken == nil && len(outdated) == 0 {
		return nil
	}
	if _, err := a.Live.Fresh(); err != nil {
		return err
	}
	pod := broken
	if pod == nil {
		if pod, err = s.choose(ctx, a, outdated); pod == nil {
			return err
		}
	}
	last := marks.RestartOf(set)
	isAnnounced := func(other corev1.Pod) bool { return other.UID == last.Pod && other.UID != pod.UID }
	if broken == nil && slices.ContainsFunc(pods, isAnnounced) && time.Since(last.At).Abs() < announcedFor {
		return readiness.Waiting(readiness.ReasonRollingOut, "pod "+pod.Name+" waits, as another may be about to be evicted").Err()
	}
	eviction, err := remove.AskToEvict(ctx, a.Attempt, pod, broken != nil)
	if broken != nil && errors.As(err, new(*readiness.NotReadyError)) { // it is down already, so its budget protects nothing
		return remove.StuckPod(ctx, a.Attempt, broken)
	}
	if err != nil {
		return err
	}
	if broken != nil || !a.Writer.Stores() { // which takes no member down
		return eviction.CarryOut(ctx)
	}
	return announceAndEvict(ctx, a, set, pod, eviction)
}

// choose returns nil if no pod is to go now. A dry run does not ask Next, which may hand the leadership over.
func (s roll) choose(ctx context.Context, a *replace.Attempt, outdated []corev1.Pod) (*corev1.Pod, error) {
	if s.Next == nil {
		return &outdated[0], nil
	}
	if !a.Writer.Stores() {
		return nil, nil
	}
	chosen, err := s.Next(ctx, (&corev1.PodList{Items: outdated}).DeepCopy().Items)
	if err != nil || chosen == nil {
		return nil, err
	}
	index := slices.IndexFunc(outdated, func(pod corev1.Pod) bool { return pod.Name == chosen.Name })
	if index < 0 {
		return nil, wayout.ForAuthor(fmt.Errorf("pod %q is not outdated", chosen.Name), "have the function of ensure.Roll return one of those that it is given")
	}
	return &outdated[index], nil
}

func announceAndEvict(ctx context.Context, a *replace.Attempt, set *appsv1.StatefulSet, pod *corev1.Pod, eviction *remove.Eviction) error {
	restart := marks.Restart{Pod: pod.UID, At: time.Now()}
	ctx, cancel := context.WithTimeout(ctx, evictWithin)
	defer cancel()
	if err := a.Merge(ctx, converge.Annotations(map[string]string{marks.RestartAnnotation: restart.String()})); err != nil {
		return err
	}
	// Choosing may have taken long, and the StatefulSet's status lags behind its pods.
	pods, err := statefulset.Pods(ctx, &a.Reader, set)
	if err != nil || len(dueForRestart(set, pods, time.Now())) == 0 {
		return err
	}
	return eviction.CarryOut(ctx)
}

// dueForRestart returns the outdated pods, the highest ordinal first. It returns none unless the pods are just those that set is to have, and all are available.
func dueForRestart(set *appsv1.StatefulSet, pods []corev1.Pod, now time.Time) []corev1.Pod {
	first, end := statefulset.Ordinals(set)
	if len(pods) != end-first {
		return nil
	}
	ordered := make([]corev1.Pod, len(pods))
	for _, pod := range pods {
		ordinal, isMember := statefulset.OrdinalIn(pod.Name, set.Name)
		if !isMember || ordinal < first || ordinal >= end || !isAvailable(&pod, time.Duration(set.Spec.MinReadySeconds)*time.Second, now) {
			return nil
		}
		ordered[end-1-ordinal] = pod
	}
	return slices.DeleteFunc(ordered, func(pod corev1.Pod) bool { return revisionOf(&pod) == set.Status.UpdateRevision })
}

func isAvailable(pod *corev1.Pod, minReady time.Duration, now time.Time) bool {
	hasJustStarted := slices.ContainsFunc(pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
		var required time.Duration
		switch {
		case status.RestartCount > 0:
			required = uptimeAfterRestart
		case minReady == 0 && slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Name == status.Name && c.ReadinessProbe == nil }):
			required = uptimeWithoutProbe
		}
		return required > 0 && (status.State.Running == nil || now.Sub(status.State.Running.StartedAt.Time) < required)
	})
	return !hasJustStarted && staysReady(pod, minReady, now)
}

// staysReady reports whether a pod has been ready for minReady, and is not terminating.
func staysReady(pod *corev1.Pod, minReady time.Duration, now time.Time) bool {
	return pod.DeletionTimestamp == nil && isReady(pod) && (minReady == 0 || now.Sub(readyCondition(pod).LastTransitionTime.Time) >= minReady)
}
