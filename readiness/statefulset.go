package readiness

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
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
	s := statefulSetByPods(set, pods, e.now)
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

// statefulSetByPods corrects what a StatefulSet's status cannot show, as it has only counts.
func statefulSetByPods(set *appsv1.StatefulSet, pods []*corev1.Pod, now time.Time) Status {
	s := statefulSet(set)
	minReady := time.Duration(set.Spec.MinReadySeconds) * time.Second
	isUnavailable := func(p *corev1.Pod) bool {
		return isChanging(p) || minReady > 0 && now.Sub(podCondition(p, corev1.PodReady).LastTransitionTime.Time) < minReady
	}
	if strings.HasSuffix(s.Message, mayBeTerminating) && len(pods) == int(set.Status.Replicas) && !slices.ContainsFunc(pods, isUnavailable) {
		s = statefulSetRollout(set).onDeleteStatus(set)
	}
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
	if set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType { // as its owner means to
		return finding{Status: Waiting(ReasonUnavailable, notReady+"; delete it to have it replaced"), traits: traits{weight: max(t.weight, stage)}, pod: p.UID}
	}
	// Without a fault of its own it may only be slow, as when it replays a log.
	status := newStatus(t.state, ReasonStalled, notReady+"; it holds up the rollout until it is ready or you delete it")
	if t.weight < fault {
		status.Reason = ReasonRollingOut
	}
	return finding{Status: status, traits: traits{weight: max(t.weight, stage)}, pod: p.UID}
}
