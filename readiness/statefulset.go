package readiness

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

var ordinalSuffix = regexp.MustCompile(`^\d+$`)

func (e *inspector) statefulSet(ctx context.Context, set *appsv1.StatefulSet) (finding, error) {
	pods, err := e.pods(ctx, set, set.Spec.Selector)
	if err != nil {
		return finding{}, err
	}
	s := statefulSetByPods(set, pods)
	if s.Ready() {
		return finding{Status: s}, nil
	}
	// A pod below the partition has the revision that it is meant to have.
	var current, outdated []*corev1.Pod
	for _, p := range pods {
		index, ok := indexOf(set, p)
		isHeldBack := ok && index >= 0 && index < partitionOf(set)
		if isHeldBack || revisionOf(p) == set.Status.UpdateRevision {
			current = append(current, p)
		} else {
			outdated = append(outdated, p)
		}
	}

	cause := e.worstCause(ctx, current)
	if cause.weight < fault {
		cause = cause.or(e.lostPods(ctx, e.removedPods(ctx, set, statefulSetKind.Kind, ordinalSuffix, current), current))
	}
	if set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement {
		for _, p := range outdated {
			cause = cause.or(e.holdsUpRollout(set, p))
		}
	}
	if cause.weight == noCause && missingPod(set, pods) != "" {
		cause = e.refusalEvent(ctx, set, pods)
	}
	return refine(s, cause.or(stillTerminating(pods, e.clock))), nil
}

// statefulSetByPods corrects the two things that a StatefulSet's status cannot show, as it has only counts.
func statefulSetByPods(set *appsv1.StatefulSet, pods []*corev1.Pod) Status {
	s := statefulSet(set)
	// After ordinals.start has changed, the pods that are to go count as replicas.
	if missing := missingPod(set, pods); s.Ready() && missing != "" && len(pods) > 0 {
		return Waiting(ReasonRollingOut, "pod "+missing+" has not been created")
	}
	// In a set that was created over running pods, those below the partition may have no known revision.
	if r := statefulSetRollout(set); !s.Ready() && partitionOf(set) > 0 && missingPod(set, pods) == "" {
		awaitsUpdate := slices.ContainsFunc(pods, func(p *corev1.Pod) bool {
			index, _ := indexOf(set, p)
			isUpdated := isActive(p) && podIs(p, corev1.PodReady) && revisionOf(p) == set.Status.UpdateRevision
			return index >= partitionOf(set) && !isUpdated
		})
		if !awaitsUpdate {
			r.toUpdate = 0
			return r.status()
		}
	}
	return s
}

func firstOrdinal(set *appsv1.StatefulSet) int32 {
	return ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start
}

// indexOf returns a pod's place among the replicas, which is what the partition counts.
func indexOf(set *appsv1.StatefulSet, p *corev1.Pod) (int32, bool) {
	if len(p.Name) <= len(set.Name) {
		return 0, false
	}
	ordinal, err := strconv.ParseInt(p.Name[len(set.Name)+1:], 10, 32)
	return int32(ordinal) - firstOrdinal(set), err == nil
}

// missingPod returns the name of the first pod that the set should have and lacks, or "".
func missingPod(set *appsv1.StatefulSet, pods []*corev1.Pod) string {
	present := map[int32]bool{}
	for _, p := range pods {
		if index, ok := indexOf(set, p); ok {
			present[index] = true
		}
	}
	for index := range ptr.Deref(set.Spec.Replicas, 1) {
		if !present[index] {
			return fmt.Sprintf("%s-%d", set.Name, firstOrdinal(set)+index)
		}
	}
	return ""
}

// holdsUpRollout reports a pod of an older revision that is not ready. The controller replaces no
// pod while one is not ready, so correcting a template does not help a pod that the old one broke.
func (e *inspector) holdsUpRollout(set *appsv1.StatefulSet, p *corev1.Pod) finding {
	if !isActive(p) || podIs(p, corev1.PodReady) {
		return finding{}
	}
	t := podTrouble(p, e.clock)
	if hasLostItsNode(p) {
		return t.of(p) // deleting it would not help
	}
	notReady := "pod " + p.Name + " has an older revision and is not ready"
	since := podCondition(p, corev1.PodReady).LastTransitionTime
	if since.IsZero() {
		since = p.CreationTimestamp
	}
	if t.weight < fault && e.within(timeToGetReady(p), since.Time) {
		return finding{Status: Waiting(ReasonRollingOut, notReady), traits: traits{weight: stage}}
	}
	stuck := finding{Status: failed(ReasonStalled, notReady+"; it holds up the rollout until it is ready or you delete it"), traits: traits{weight: fault}, pod: p.UID}
	stuck.mayBeSlow = t.weight < fault
	switch {
	case set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		stuck.Status = Waiting(ReasonUnavailable, notReady+"; delete it to have it replaced") // as its owner means to
	case t.weight == fault && t.state != Failed:
		stuck.State = Progressing // it has crashed, but runs again
	}
	return stuck
}

// initTime is allowed to an init container, which may be restoring a backup. No spec says how long it should take.
const initTime = 10 * time.Minute

// timeToGetReady is how long a pod's own spec allows for its start.
func timeToGetReady(p *corev1.Pod) time.Duration {
	allowance := func(probe *corev1.Probe) time.Duration {
		if probe == nil {
			return 0
		}
		return (time.Duration(probe.InitialDelaySeconds) + time.Duration(probe.FailureThreshold)*time.Duration(probe.PeriodSeconds)) * time.Second
	}
	longest := time.Duration(0)
	for _, c := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers) {
		longest = max(longest, allowance(c.StartupProbe)+allowance(c.ReadinessProbe))
	}
	isInitializing := slices.ContainsFunc(containersOf(p), func(c *container) bool { return c.isInit && c.runsOnce() && c.status.State.Running != nil })
	switch {
	case isInitializing:
		return longest + initTime
	case p.Status.Phase == corev1.PodPending:
		return longest + usualStart
	}
	return longest
}
