package readiness

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
)

func (e *inspector) deployment(ctx context.Context, d *appsv1.Deployment) (finding, error) {
	sets, err := e.replicaSets(ctx, d, d.Spec.Selector)
	if err != nil {
		return finding{}, err
	}
	s, rs := deployment(d), newestReplicaSet(d, sets)
	if c := deadlineCondition(d); c != nil && isLeftOver(c, rs) {
		s = deploymentProgress(d)
	}
	if message, ok := newReplicaSetRefusal(d); ok {
		if rs == nil && isLastingRefusal(message) {
			s.State = Failed
		}
		return finding{Status: s}, nil
	}
	recreates := d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType
	if rs == nil && !recreates {
		return finding{Status: s}, nil
	}
	selected, err := e.selectedPods(ctx, d.Namespace, d.Spec.Selector)
	if err != nil {
		return finding{}, err
	}

	var cause finding
	if rs != nil {
		pods := controlledBy(rs, selected)
		cause = e.lostPods(ctx, finishedPods(pods), pods)
		if cause.weight < loop {
			cause = e.worstCause(ctx, pods).or(cause)
		}
		if cause.weight < fault {
			cause = e.replicaSetRefusalNow(ctx, rs).or(cause)
		}
	}
	// Only a Recreate waits for old pods to go.
	for _, old := range sets {
		if recreates && old != rs {
			running := slices.DeleteFunc(controlledBy(old, selected), hasFinished)
			cause = cause.or(stillTerminating(running, e.clock))
		}
	}
	return refine(s, cause), nil
}

// newestReplicaSet returns what the Deployment controller takes for it: the oldest with
// the Deployment's template. The revision annotations would not do, as they
// still point at the old one while a Recreate waits for its pods to go.
func newestReplicaSet(d *appsv1.Deployment, sets []*appsv1.ReplicaSet) *appsv1.ReplicaSet {
	withoutHash := func(t corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
		t.Labels = maps.Clone(t.Labels)
		delete(t.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
		return &t
	}
	template := withoutHash(d.Spec.Template)
	for _, rs := range sets {
		if equality.Semantic.DeepEqual(withoutHash(rs.Spec.Template), template) {
			return rs
		}
	}
	return nil
}

// isLeftOver reports whether a missed deadline was an earlier rollout's. Only the
// message tells: it names the ReplicaSet, or the Deployment while there was none.
func isLeftOver(deadline *appsv1.DeploymentCondition, newest *appsv1.ReplicaSet) bool {
	if named, ok := strings.CutPrefix(deadline.Message, "ReplicaSet "); ok {
		return newest == nil || !strings.HasPrefix(named, strconv.Quote(newest.Name))
	}
	return newest != nil && strings.HasPrefix(deadline.Message, "Deployment ")
}

// templateGenerationLabel holds, on a DaemonSet's pod, the value that the
// DaemonSet's DeprecatedTemplateGeneration annotation had when the pod was made.
const templateGenerationLabel = "pod-template-generation"

// randomSuffix matches what the server adds to a generateName.
var randomSuffix = regexp.MustCompile(`^[bcdfghjklmnpqrstvwxz2456789]{5}$`)

func (e *inspector) daemonSet(ctx context.Context, d *appsv1.DaemonSet) (finding, error) {
	pods, err := e.pods(ctx, d, d.Spec.Selector)
	if err != nil {
		return finding{}, err
	}
	// A pod of the current template generation gives away the newest revision's
	// hash, which spares callers the right to list ControllerRevisions.
	var newest []*corev1.Pod
	if made := labelled(pods, templateGenerationLabel, d.Annotations[appsv1.DeprecatedTemplateGeneration]); len(made) > 0 {
		newest = labelled(pods, appsv1.ControllerRevisionHashLabelKey, made[0].Labels[appsv1.ControllerRevisionHashLabelKey])
	}
	cause := e.worstCause(ctx, newest)
	if cause.weight < fault {
		cause = cause.or(e.lostPods(ctx, e.removedPods(ctx, d, daemonSetKind.Kind, randomSuffix, newest), newest))
	}
	if cause.weight == noCause && len(newest) < int(d.Status.DesiredNumberScheduled) {
		cause = e.refusalEvent(ctx, d, pods)
	}
	return refine(daemonSet(d), cause.or(stillTerminating(pods, e.clock))), nil
}

func (e *inspector) job(ctx context.Context, j *batchv1.Job) (finding, error) {
	pods, err := e.pods(ctx, j, j.Spec.Selector)
	if err != nil {
		return finding{}, err
	}
	firstFailure := finding{}
	i := slices.IndexFunc(pods, func(p *corev1.Pod) bool { return p.Status.Phase == corev1.PodFailed && p.DeletionTimestamp == nil })
	if i >= 0 {
		firstFailure = e.withEvents(ctx, pods[i], podFailure(pods[i])).of(pods[i])
	}
	s := job(j)
	if s.State == Failed {
		if firstFailure.weight != noCause {
			s.Message += "; " + firstFailure.Message
		}
		return finding{Status: s}, nil
	}
	cause := e.worstCause(ctx, pods)
	if cause.weight == noCause && len(pods)-int(j.Status.Succeeded+j.Status.Failed) < int(ptr.Deref(j.Spec.Parallelism, 1)) {
		cause = e.refusalEvent(ctx, j, pods)
	}
	if i >= 0 && cause.weight <= stage && !e.hasOutlasted(pods, terminationOf(pods[i])) {
		cause = firstFailure
	}
	if isCrash(cause.Reason) || cause.Reason == ReasonEvicted {
		cause.State = Progressing // the Job's backoffLimit decides when to give up
	}
	return refine(s, cause), nil
}

// hasOutlasted reports whether one of a Job's pods has run for clearly longer than one that failed.
func (e *inspector) hasOutlasted(pods []*corev1.Pod, failure termination) bool {
	return slices.ContainsFunc(pods, func(p *corev1.Pod) bool {
		return isActive(p) && p.Status.Phase == corev1.PodRunning && !e.within(failure.at.Sub(failure.created)*3/2+freshCrash, p.CreationTimestamp.Time)
	})
}

// pod explains a Pod that is judged by itself.
func (e *inspector) pod(ctx context.Context, p *corev1.Pod) (finding, error) {
	if !isActive(p) {
		return finding{Status: pod(p)}, nil
	}
	t := podTrouble(p, e.clock)
	if t.weight == noCause {
		t = e.notStarted(ctx, p)
	} else {
		t = e.withEvents(ctx, p, t)
	}
	return refine(pod(p), t.own()), nil
}
