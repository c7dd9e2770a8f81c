package readiness

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func (e *explainer) deployment(ctx context.Context, d *appsv1.Deployment) (Status, error) {
	rs, err := e.newestReplicaSet(ctx, d)
	if err != nil {
		return Status{}, err
	}
	s := deployment(d)
	if c := deadlineCondition(d); c != nil && isLeftOver(c, rs) {
		s = deploymentProgress(d)
	}
	if rs == nil {
		return s, nil
	}
	pods, err := e.pods(ctx, rs, d.Spec.Selector)
	if err != nil {
		return Status{}, err
	}
	cause := e.blame(ctx, pods)
	if message, ok := replicaSetRefusal(rs); ok && !isBroken(cause.Reason) {
		cause = currentRefusal(message)
	}
	return refine(s, cause), nil
}

// newestReplicaSet picks as the Deployment controller does: the oldest one with
// the Deployment's template. The revision annotations would not do, as they
// still point at the old one while a Recreate waits for its pods to go.
func (e *explainer) newestReplicaSet(ctx context.Context, d *appsv1.Deployment) (*appsv1.ReplicaSet, error) {
	var sets appsv1.ReplicaSetList
	if err := e.listSelected(ctx, &sets, d.Namespace, d.Spec.Selector); err != nil {
		return nil, fmt.Errorf("listing ReplicaSets: %w", err)
	}
	withoutHash := func(t corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
		t.Labels = maps.Clone(t.Labels)
		delete(t.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
		return &t
	}
	template := withoutHash(d.Spec.Template)
	for _, rs := range controlledBy(d, sets.Items) {
		if equality.Semantic.DeepEqual(withoutHash(rs.Spec.Template), template) {
			return rs, nil
		}
	}
	return nil, nil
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

func (e *explainer) daemonSet(ctx context.Context, d *appsv1.DaemonSet) (Status, error) {
	pods, err := e.pods(ctx, d, d.Spec.Selector)
	if err != nil {
		return Status{}, err
	}
	// A pod of the current template generation gives away the newest revision's
	// hash, which spares callers the right to list ControllerRevisions.
	var newest []*corev1.Pod
	if made := labelled(pods, templateGenerationLabel, d.Annotations[appsv1.DeprecatedTemplateGeneration]); len(made) > 0 {
		newest = labelled(pods, appsv1.ControllerRevisionHashLabelKey, made[0].Labels[appsv1.ControllerRevisionHashLabelKey])
	}
	cause := e.blame(ctx, newest)
	if cause.Reason == "" && len(newest) < int(d.Status.DesiredNumberScheduled) {
		cause = e.refusalEvent(ctx, d, pods)
	}
	return refine(daemonSet(d), cause), nil
}

func (e *explainer) statefulSet(ctx context.Context, set *appsv1.StatefulSet) (Status, error) {
	pods, err := e.pods(ctx, set, set.Spec.Selector)
	if err != nil {
		return Status{}, err
	}
	s := statefulSet(set)
	newest := labelled(pods, appsv1.ControllerRevisionHashLabelKey, set.Status.UpdateRevision)
	cause := e.blame(ctx, newest)
	if cause.Reason == "" && len(pods) < int(ptr.Deref(set.Spec.Replicas, 1)) {
		cause = e.refusalEvent(ctx, set, pods)
	}
	// Correcting a template does not replace a pod that the old one broke.
	stuck := slices.ContainsFunc(pods, func(p *corev1.Pod) bool {
		t, _ := podTrouble(p)
		return isActive(p) && !slices.Contains(newest, p) && t.reason != "" && t.reason != ReasonPodNotReady
	})
	if stuck && set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement {
		s.Message += "; a broken pod of an older revision holds up the rest until it is deleted"
	}
	return refine(s, cause), nil
}

func (e *explainer) job(ctx context.Context, j *batchv1.Job) (Status, error) {
	pods, err := e.pods(ctx, j, j.Spec.Selector)
	if err != nil {
		return Status{}, err
	}
	var firstFailure Status
	if i := slices.IndexFunc(pods, func(p *corev1.Pod) bool { return p.Status.Phase == corev1.PodFailed && p.DeletionTimestamp == nil }); i >= 0 {
		firstFailure = podFailure(pods[i]).of(pods[i])
	}
	s := job(j)
	if s.State == Failed {
		if firstFailure.Message != "" {
			s.Message += "; " + firstFailure.Message
		}
		return s, nil
	}
	cause := e.blame(ctx, pods)
	if cause.Reason == "" && len(pods)-int(j.Status.Succeeded+j.Status.Failed) < int(ptr.Deref(j.Spec.Parallelism, 1)) {
		cause = e.refusalEvent(ctx, j, pods)
	}
	if cause.Reason == "" || cause.Reason == ReasonPodNotReady {
		cause = firstFailure
	}
	if isCrash(cause.Reason) {
		cause.State = Progressing // the Job's backoffLimit decides when to give up
	}
	return refine(s, cause), nil
}

// refine replaces s by its cause, if one was found. A failure stays one, so a
// progress deadline that passes changes neither the reason nor the message.
func refine(s, cause Status) Status {
	if cause.Reason == "" {
		return s
	}
	if s.State == Failed {
		cause.State = Failed
	}
	return cause
}

// blame returns the weightiest trouble among the pods, from the oldest pod that
// has it, or the zero Status.
func (e *explainer) blame(ctx context.Context, pods []*corev1.Pod) Status {
	var worst trouble
	var culprit, mounting *corev1.Pod
	for _, p := range pods {
		if !isActive(p) || podIs(p, corev1.PodReady) {
			continue
		}
		t, ok := podTrouble(p)
		if !ok && mounting == nil && p.Spec.NodeName != "" && !podIs(p, corev1.PodReadyToStartContainers) {
			mounting = p
		}
		if t.weight() > worst.weight() {
			culprit = p
		}
		worst = worst.worse(t)
	}
	if mounting != nil && !isBroken(worst.reason) {
		if t, ok := e.mountTrouble(ctx, mounting); ok {
			return t.of(mounting)
		}
	}
	if culprit == nil {
		return Status{}
	}
	return worst.of(culprit)
}

// pods returns the pods that owner controls, oldest first.
func (e *explainer) pods(ctx context.Context, owner client.Object, selector *metav1.LabelSelector) ([]*corev1.Pod, error) {
	var pods corev1.PodList
	if err := e.listSelected(ctx, &pods, owner.GetNamespace(), selector); err != nil {
		return nil, fmt.Errorf("listing Pods: %w", err)
	}
	return controlledBy(owner, pods.Items), nil
}

func (e *explainer) listSelected(ctx context.Context, list client.ObjectList, namespace string, selector *metav1.LabelSelector) error {
	if selector == nil {
		return nil // it selects nothing, but would go over the wire as everything
	}
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return fmt.Errorf("spec.selector: %w", err)
	}
	return e.list(ctx, list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: parsed})
}

// controlledBy returns the items whose controller is owner, oldest first.
func controlledBy[T any, P interface {
	*T
	metav1.Object
}](owner metav1.Object, items []T) []P {
	var owned []P
	for i := range items {
		// The name matters on a fake client, where all UIDs are empty.
		if ref := metav1.GetControllerOfNoCopy(P(&items[i])); ref != nil && ref.UID == owner.GetUID() && ref.Name == owner.GetName() {
			owned = append(owned, &items[i])
		}
	}
	slices.SortFunc(owned, func(a, b P) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
	})
	return owned
}

func labelled(pods []*corev1.Pod, key, value string) []*corev1.Pod {
	return slices.DeleteFunc(slices.Clone(pods), func(p *corev1.Pod) bool { return p.Labels[key] != value })
}

func isActive(p *corev1.Pod) bool {
	return p.DeletionTimestamp == nil && p.Status.Phase != corev1.PodSucceeded && p.Status.Phase != corev1.PodFailed
}
