package ensuretest

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// MarkRolledOut gives a Deployment, DaemonSet or StatefulSet the status of a
// finished rollout of its current generation, or completes a Job. A DaemonSet
// that has no status yet runs on one node.
//
// The workload needs only its type, namespace and name, and is updated to the
// result. The client can also be controller-runtime's plain fake.
func MarkRolledOut(t testing.TB, c client.Client, workload client.Object) {
	t.Helper()
	if err := mark(context.Background(), c, workload, true); err != nil {
		t.Fatalf("ensuretest.MarkRolledOut: %v", err)
	}
}

// MarkFailed is [MarkRolledOut] for a rollout in which no pod becomes available.
// A Deployment passes its progress deadline, and a Job its backoff limit.
//
// The status of a DaemonSet or StatefulSet cannot say that it failed, so it gets
// one crashing pod, until it is marked again. As in a cluster, readiness.Of then
// says Progressing, and readiness.Explain says Failed.
func MarkFailed(t testing.TB, c client.Client, workload client.Object) {
	t.Helper()
	if err := mark(context.Background(), c, workload, false); err != nil {
		t.Fatalf("ensuretest.MarkFailed: %v", err)
	}
}

func mark(ctx context.Context, c client.Client, workload client.Object, healthy bool) error {
	if c == nil {
		return fmt.Errorf("the client for the %T is nil", workload)
	}
	gvk, err := identify(workload, c.Scheme())
	if err != nil {
		return err
	}
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		zero, _ := kube.BuiltIn().New(gvk)
		live, ok := zero.(client.Object)
		if !ok || !setStatus(live.DeepCopyObject().(client.Object), healthy) {
			return errNoWorkload
		}
		if err := c.Get(ctx, client.ObjectKeyFromObject(workload), live); err != nil {
			return err
		}
		setStatus(live, healthy)
		// The pod comes first, so that whoever sees the status can explain it.
		if err := placeCrashingPod(ctx, c, gvk, live, !healthy); err != nil {
			return err
		}
		if err := c.Status().Update(ctx, live, client.FieldOwner("kube-controller-manager")); err != nil {
			return err
		}
		live.GetObjectKind().SetGroupVersionKind(gvk)
		return convert(live, workload)
	})
	if err != nil {
		return fmt.Errorf("%s: %w", key{gvk, workload.GetNamespace(), workload.GetName()}, err)
	}
	return nil
}

var errNoWorkload = errors.New("only a Deployment, DaemonSet, StatefulSet or Job can be marked; set the status of others with Status().Update")

// setStatus reports whether it knows the kind.
func setStatus(workload client.Object, healthy bool) bool {
	// An observedGeneration of zero means none, but the plain fake client has no generations.
	generation := max(1, workload.GetGeneration())
	available := func(desired int32) int32 {
		if healthy {
			return desired
		}
		return 0
	}
	switch w := workload.(type) {
	case *appsv1.Deployment:
		n := ptr.Deref(w.Spec.Replicas, 1)
		w.Status = appsv1.DeploymentStatus{
			ObservedGeneration: generation, Replicas: n, UpdatedReplicas: n,
			ReadyReplicas: available(n), AvailableReplicas: available(n), UnavailableReplicas: n - available(n),
			Conditions: deploymentConditions(w.Name, healthy),
		}
	case *appsv1.DaemonSet:
		n := max(1, w.Status.DesiredNumberScheduled)
		w.Status = appsv1.DaemonSetStatus{
			ObservedGeneration: generation, DesiredNumberScheduled: n, CurrentNumberScheduled: n, UpdatedNumberScheduled: n,
			NumberReady: available(n), NumberAvailable: available(n), NumberUnavailable: n - available(n),
		}
	case *appsv1.StatefulSet:
		n := ptr.Deref(w.Spec.Replicas, 1)
		w.Status = appsv1.StatefulSetStatus{
			ObservedGeneration: generation, Replicas: n, UpdatedReplicas: n, CurrentReplicas: n,
			ReadyReplicas: available(n), AvailableReplicas: available(n), CurrentRevision: revision(w), UpdateRevision: revision(w),
		}
	case *batchv1.Job:
		w.Status = jobStatus(w, healthy)
	default:
		return false
	}
	return true
}

func revision(workload client.Object) string {
	if set, isStatefulSet := workload.(*appsv1.StatefulSet); isStatefulSet {
		template, _ := json.Marshal(set.Spec.Template) // it has come as JSON
		return fmt.Sprintf("revision-%.4x", sha256.Sum256(template))
	}
	return fmt.Sprint("generation-", workload.GetGeneration())
}

func deploymentConditions(name string, healthy bool) []appsv1.DeploymentCondition {
	if healthy {
		return []appsv1.DeploymentCondition{
			{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable"},
			{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
		}
	}
	return []appsv1.DeploymentCondition{
		{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionFalse, Reason: "MinimumReplicasUnavailable"},
		{
			Type: appsv1.DeploymentProgressing, Status: corev1.ConditionFalse, Reason: "ProgressDeadlineExceeded",
			Message: fmt.Sprintf("Deployment %q has timed out progressing.", name),
		},
	}
}

func jobStatus(job *batchv1.Job, healthy bool) batchv1.JobStatus {
	now := ptr.To(metav1.Now())
	status := batchv1.JobStatus{StartTime: cmp.Or(job.Status.StartTime, now)}
	outcomes, reason := []batchv1.JobConditionType{batchv1.JobFailureTarget, batchv1.JobFailed}, batchv1.JobReasonBackoffLimitExceeded
	if healthy {
		outcomes, reason = []batchv1.JobConditionType{batchv1.JobSuccessCriteriaMet, batchv1.JobComplete}, batchv1.JobReasonCompletionsReached
		status.Succeeded, status.CompletionTime = ptr.Deref(job.Spec.Completions, 1), now
	} else {
		status.Failed = 1 + ptr.Deref(job.Spec.BackoffLimit, 0)
	}
	for _, outcome := range outcomes {
		status.Conditions = append(status.Conditions, batchv1.JobCondition{Type: outcome, Status: corev1.ConditionTrue, Reason: reason})
	}
	return status
}

// placeCrashingPod removes the pod of an earlier mark, and adds one if it is wanted.
func placeCrashingPod(ctx context.Context, c client.Client, gvk schema.GroupVersionKind, workload client.Object, wanted bool) error {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: workload.GetNamespace(), Name: workload.GetName() + "-crashing",
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(workload, gvk)},
		Labels:          map[string]string{appsv1.ControllerRevisionHashLabelKey: revision(workload)},
	}}
	var template corev1.PodTemplateSpec
	switch w := workload.(type) {
	case *appsv1.DaemonSet:
		template, pod.Labels["pod-template-generation"] = w.Spec.Template, w.Annotations[appsv1.DeprecatedTemplateGeneration]
	case *appsv1.StatefulSet:
		template = w.Spec.Template
	default:
		return nil
	}
	if !wanted && !c.Scheme().IsGroupRegistered(corev1.GroupName) {
		return nil
	}
	if err := client.IgnoreNotFound(c.Delete(ctx, pod.DeepCopy())); err != nil || !wanted {
		return err
	}
	return createCrashing(ctx, c, pod, template)
}

func createCrashing(ctx context.Context, c client.Client, pod *corev1.Pod, template corev1.PodTemplateSpec) error {
	if len(template.Spec.Containers) == 0 {
		return errors.New("its pod template has no container that could crash")
	}
	maps.Copy(pod.Labels, template.Labels)
	container := template.Spec.Containers[0]
	pod.Spec.Containers = []corev1.Container{{Name: container.Name, Image: container.Image}}
	if err := c.Create(ctx, pod); err != nil {
		return err
	}
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{
		Name: container.Name, Image: container.Image, RestartCount: 5,
		State:                corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
		LastTerminationState: corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error"}},
	}}}
	return c.Status().Update(ctx, pod)
}
