package ways

import (
	"cmp"
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

// RestartedAt is the annotation that `kubectl rollout restart` puts in a pod template.
const RestartedAt = "kubectl.kubernetes.io/restartedAt"

// assign gives live the desired spec, apart from what an experienced author knows to leave alone.
func (o Operator) assign(live, desired client.Object) error {
	// Other controllers label and annotate objects too, so these maps are added to.
	live.SetLabels(merged(live.GetLabels(), desired.GetLabels()))
	live.SetAnnotations(merged(live.GetAnnotations(), desired.GetAnnotations()))

	// Sending an immutable field is of use only if a refusal may lead to a replacement.
	// Otherwise it would block every update once a webhook has rewritten the field.
	isNew := live.GetResourceVersion() == ""
	setImmutable := isNew || o.MayReplace

	switch desired := desired.DeepCopyObject().(type) {
	case *appsv1.Deployment:
		assignDeployment(&live.(*appsv1.Deployment).Spec, desired.Spec)
	case *appsv1.StatefulSet:
		assignStatefulSet(&live.(*appsv1.StatefulSet).Spec, desired.Spec, setImmutable)
	case *batchv1.Job:
		assignJob(&live.(*batchv1.Job).Spec, desired.Spec, setImmutable)
	case *corev1.Service:
		// The server puts back the addresses and node ports that an update leaves out.
		live.(*corev1.Service).Spec = desired.Spec
	case *fixture.Widget:
		live.(*fixture.Widget).Spec = desired.Spec
	default:
		return fmt.Errorf("no mutate function for %T; add one to assign", desired)
	}
	return nil
}

func assignDeployment(live *appsv1.DeploymentSpec, desired appsv1.DeploymentSpec) {
	desired.Replicas = cmp.Or(desired.Replicas, live.Replicas) // an autoscaler's, if we have none
	keepRestart(&live.Template, &desired.Template)
	*live = desired
}

func assignStatefulSet(live *appsv1.StatefulSetSpec, desired appsv1.StatefulSetSpec, setImmutable bool) {
	desired.Replicas = cmp.Or(desired.Replicas, live.Replicas)
	keepRestart(&live.Template, &desired.Template)
	if !setImmutable {
		desired.Selector = live.Selector
		desired.ServiceName = live.ServiceName
		desired.PodManagementPolicy = live.PodManagementPolicy
		desired.VolumeClaimTemplates = live.VolumeClaimTemplates
	}
	*live = desired
}

func assignJob(live *batchv1.JobSpec, desired batchv1.JobSpec, setImmutable bool) {
	// The server makes up the selector, and the labels that match it.
	desired.Selector = live.Selector
	desired.Template.Labels = merged(live.Template.Labels, desired.Template.Labels)
	if !setImmutable {
		desired.Template = live.Template
		desired.Completions = live.Completions
		desired.CompletionMode = live.CompletionMode
	}
	*live = desired
}

// keepRestart spares the pods a second restart after `kubectl rollout restart`.
func keepRestart(live, desired *corev1.PodTemplateSpec) {
	at, restarted := live.Annotations[RestartedAt]
	if restarted {
		desired.Annotations = merged(desired.Annotations, map[string]string{RestartedAt: at})
	}
}

func merged(into, from map[string]string) map[string]string {
	if into == nil {
		return maps.Clone(from)
	}
	maps.Copy(into, from)
	return into
}
