package remove

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/podtemplate"
	"github.com/workloadkit/workloadkit/readiness"
)

// A ConfigMap that is named by its content is replaced, and the rollout gets
// stuck. The pods that still serve mount the old one. If it were pruned, they
// could not restart.

// IsNeededByPods is true of the kinds that a pod cannot start without.
func IsNeededByPods(kind schema.GroupKind) bool {
	return kind.Group == "" && slices.Contains([]string{"ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim"}, kind.Kind)
}

// rollout is what a workload's status says about pods of its older revisions. The zero value is no workload.
type rollout struct {
	hasOldPods bool // or may have
	lacksPods  bool // so a pod that is not there yet may be of an older revision
}

func rolloutOf(id kubeio.Identity, obj client.Object) rollout {
	if id.Group != appsv1.GroupName {
		return rollout{}
	}
	var observed int64
	var wanted, current, updated int32
	switch w := kubeio.Typed(obj).(type) {
	case *appsv1.Deployment:
		observed, wanted, current, updated = w.Status.ObservedGeneration, ptr.Deref(w.Spec.Replicas, 1), w.Status.Replicas, w.Status.UpdatedReplicas
	case *appsv1.StatefulSet:
		// Below a partition, any pod comes back on the current revision, whose template only a ControllerRevision has.
		if w.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType && w.Status.CurrentRevision != w.Status.UpdateRevision {
			return rollout{hasOldPods: true, lacksPods: true}
		}
		observed, wanted, current, updated = w.Status.ObservedGeneration, ptr.Deref(w.Spec.Replicas, 1), w.Status.Replicas, w.Status.UpdatedReplicas
	case *appsv1.DaemonSet:
		observed, wanted = w.Status.ObservedGeneration, w.Status.DesiredNumberScheduled
		current, updated = w.Status.CurrentNumberScheduled, w.Status.UpdatedNumberScheduled
	default:
		return rollout{}
	}
	// A new StatefulSet may have adopted the pods of one that it replaces.
	hasHistory := obj.GetGeneration() > 1 || id.Is(kubeio.StatefulSet)
	isUnderWay := observed < obj.GetGeneration() || updated < max(current, wanted)
	return rollout{
		hasOldPods: hasHistory && isUnderWay,
		lacksPods:  hasHistory && 0 < current-updated && current < wanted,
	}
}

// podSpecOf returns the spec of the pods that a built-in kind is yet to start, or nil.
func podSpecOf(obj client.Object) *corev1.PodSpec {
	switch w := kubeio.Typed(obj).(type) {
	case *appsv1.Deployment:
		return &w.Spec.Template.Spec
	case *appsv1.StatefulSet:
		return &w.Spec.Template.Spec
	case *appsv1.DaemonSet:
		return &w.Spec.Template.Spec
	case *batchv1.CronJob:
		return &w.Spec.JobTemplate.Spec.Template.Spec
	case *batchv1.Job:
		if readiness.Of(w).State == readiness.Progressing {
			return &w.Spec.Template.Spec
		}
	}
	return nil
}

// findUser names a pod or a workload that may need the attempt's object, or returns "".
func (w *wanted) findUser(ctx context.Context, a *converge.Attempt) (string, error) {
	if !IsNeededByPods(a.GroupKind) {
		return "", nil
	}
	rollingOut := w.findRollout(a.Namespace, func(r rollout) bool { return r.hasOldPods })
	// A suspended Job, or a CronJob between its runs, has no pod to show for it.
	for id, spec := range w.summary().podSpecs {
		if id.Namespace == a.Namespace && uses(spec, a.Identity, false) {
			return "a pod of " + id.String(), nil
		}
	}
	pods, err := w.podsBeside(ctx, a)
	if err != nil {
		return "", fmt.Errorf("not deleted, as the pods that may use it could not be listed: %w", err)
	}
	for i := range pods {
		phase := pods[i].Status.Phase
		if pods[i].DeletionTimestamp != nil || phase == corev1.PodSucceeded || phase == corev1.PodFailed {
			continue // it starts no more
		}
		// Dropping an optional Secret is a way to turn something off, but not for pods that are to be replaced.
		if uses(&pods[i].Spec, a.Identity, rollingOut != "") {
			return "pod " + pods[i].Name, nil
		}
	}
	return w.findRollout(a.Namespace, func(r rollout) bool { return r.lacksPods }), nil
}

// findRollout names a pod of a workload that has old ones and for which test is true, or returns "".
func (w *wanted) findRollout(namespace string, test func(rollout) bool) string {
	for id, r := range w.summary().rollouts {
		if id.Namespace == namespace && test(r) {
			return "a pod of " + id.String()
		}
	}
	return ""
}

func uses(spec *corev1.PodSpec, id kubeio.Identity, optionalCounts bool) bool {
	if id.Kind == "ServiceAccount" {
		return spec.ServiceAccountName == id.Name
	}
	if id.Is(kubeio.Claim) {
		return slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == id.Name
		})
	}
	return slices.ContainsFunc(podtemplate.References(&corev1.PodTemplateSpec{Spec: *spec}), func(r podtemplate.Reference) bool {
		counts := optionalCounts || !r.Optional
		return counts && r.Kind == id.Kind && r.Name == id.Name
	})
}

// maxPostponement bounds how long an object outlives its last user, if no workload of the set shows that change.
const maxPostponement = time.Minute

// A postponement keeps a rollout that is stuck for days from costing a list of pods in every reconcile.
type postponement struct {
	since, checked time.Time
	circumstances  tree.Hash
}

// holds is true for a quarter of the time that the object has been kept so far, unless something has changed.
func (p postponement) holds(now time.Time, circumstances tree.Hash) bool {
	if p.circumstances != circumstances {
		return false
	}
	return now.Sub(p.checked) < min(p.checked.Sub(p.since)/4, maxPostponement)
}

// extended returns the postponement after another check has found the object in use.
func (p postponement) extended(now time.Time, circumstances tree.Hash) postponement {
	if p.since.IsZero() || p.circumstances != circumstances {
		p.since = now
	}
	p.checked, p.circumstances = now, circumstances
	return p
}
