package readiness

import (
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// rollout is a workload's progress in the terms that all workloads share.
type rollout struct {
	desired   int32 // pods there should be
	toUpdate  int32 // of those, how many the controller will bring up to date
	existing  int32
	updated   int32
	available int32
}

// replicated is the rollout of a controller whose pods all count as up to date.
func replicated(desired *int32, existing, available int32) rollout {
	return rollout{desired: ptr.Deref(desired, 1), existing: existing, available: available}
}

func (r rollout) status() Status {
	switch {
	case r.updated < r.toUpdate:
		return Waiting(ReasonRollingOut, count(r.updated, r.toUpdate, "pods updated"))
	case r.existing < r.desired:
		return Waiting(ReasonRollingOut, count(r.existing, r.desired, "pods created"))
	case r.existing > r.desired:
		return Waiting(ReasonRollingOut, count(r.existing-r.desired, r.existing, "pods still to be removed"))
	case r.available < r.desired:
		return Waiting(ReasonUnavailable, count(r.available, r.desired, "pods available"))
	}
	return ready("rolled out")
}

// awaitDeletion ends the one Ready message that [All] passes on.
const awaitDeletion = "pods have an older revision and await deletion"

// onDeleteStatus is status for a workload that updates a pod only when someone deletes it.
func (r rollout) onDeleteStatus(workload client.Object) Status {
	r.toUpdate = 0
	s := r.status()
	if s.Ready() && r.updated < r.desired {
		s.Message = describeWith(workload, ": ", count(r.desired-r.updated, r.desired, awaitDeletion))
	}
	return s
}

func count(n, total int32, what string) string {
	return strconv.Itoa(int(n)) + " of " + strconv.Itoa(int(total)) + " " + what
}

const pastDeadline = "passed its progress deadline with "

func deployment(d *appsv1.Deployment) Status {
	s := deploymentProgress(d)
	if deadlineCondition(d) == nil {
		return s
	}
	switch s.Reason {
	case ReasonRollingOut, ReasonUnavailable:
		return failed(ReasonProgressDeadlineExceeded, pastDeadline+s.Message)
	case ReasonPodsRefused:
		s.State = Failed
	}
	return s
}

// deploymentProgress judges a Deployment as if it had no progress deadline.
func deploymentProgress(d *appsv1.Deployment) Status {
	if message, ok := newReplicaSetRefusal(d); ok {
		return refusalOf("its ReplicaSet", message)
	}
	if d.Status.ObservedGeneration < d.Generation {
		return notObserved()
	}
	s := deploymentRollout(d).status()
	if s.Ready() {
		if d.Status.UnavailableReplicas == 0 {
			return s
		}
		// Only this count is derived from the ReplicaSets' specs. It shows pods
		// that an old ReplicaSet is about to create, or has not reported yet.
		s = Waiting(ReasonRollingOut, "an old ReplicaSet still to be scaled down")
	}
	if d.Spec.Paused && (d.Status.UpdatedReplicas < d.Status.Replicas || d.Status.Replicas == 0) {
		return Waiting(ReasonPaused, "is paused with "+s.Message)
	}
	for _, c := range d.Status.Conditions {
		if c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue && c.Reason == failedCreate {
			return refused(c.Message)
		}
	}
	return s
}

func deploymentRollout(d *appsv1.Deployment) rollout {
	r := replicated(d.Spec.Replicas, d.Status.Replicas, d.Status.AvailableReplicas)
	r.updated, r.toUpdate = d.Status.UpdatedReplicas, r.desired
	return r
}

// newReplicaSetRefusal returns why the controller cannot create the ReplicaSet for
// a new template. It gives up before it has advanced observedGeneration.
func newReplicaSetRefusal(d *appsv1.Deployment) (message string, ok bool) {
	for _, c := range d.Status.Conditions {
		if c.Type == appsv1.DeploymentProgressing && c.Reason == "ReplicaSetCreateError" && d.Status.ObservedGeneration < d.Generation {
			return c.Message, true
		}
	}
	return "", false
}

// deadlineCondition returns the condition that reports a missed progress deadline, if any.
func deadlineCondition(d *appsv1.Deployment) *appsv1.DeploymentCondition {
	for i := range d.Status.Conditions {
		if c := &d.Status.Conditions[i]; c.Type == appsv1.DeploymentProgressing && c.Reason == "ProgressDeadlineExceeded" {
			return c
		}
	}
	return nil
}

// daemonSet judges a DaemonSet's rollout. It ignores numberMisscheduled, which for good counts
// the pods that are allowed to stay on a node with a new NoSchedule taint.
func daemonSet(d *appsv1.DaemonSet) Status {
	// An empty status would otherwise read as "no node matches".
	empty := d.Status.ObservedGeneration == 0 && d.Status.DesiredNumberScheduled == 0
	if empty || d.Status.ObservedGeneration < d.Generation {
		return notObserved()
	}
	if d.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		return daemonSetRollout(d).onDeleteStatus(d)
	}
	return daemonSetRollout(d).status()
}

func daemonSetRollout(d *appsv1.DaemonSet) rollout {
	nodes := d.Status.DesiredNumberScheduled // at most one pod is counted on each
	return rollout{desired: nodes, toUpdate: nodes, existing: nodes, updated: d.Status.UpdatedNumberScheduled, available: d.Status.NumberAvailable}
}

func statefulSet(s *appsv1.StatefulSet) Status {
	if s.Status.ObservedGeneration < s.Generation {
		return notObserved()
	}
	if s.Spec.UpdateStrategy.Type != appsv1.OnDeleteStatefulSetStrategyType {
		return statefulSetRollout(s).status()
	}
	// A terminating pod counts as available, but under neither revision. Nor does one from between
	// the two, which OnDelete leaves behind, as older controllers do not advance its currentRevision.
	status, counted := statefulSetRollout(s).onDeleteStatus(s), s.Status.UpdatedReplicas
	if s.Status.CurrentRevision != s.Status.UpdateRevision {
		counted += s.Status.CurrentReplicas
	}
	if status.Ready() && counted < s.Status.Replicas && s.Status.CurrentRevision != "" {
		return Waiting(ReasonRollingOut, count(s.Status.Replicas-counted, s.Status.Replicas, mayBeTerminating))
	}
	return status
}

// mayBeTerminating ends the message of a StatefulSet that only its pods can show to be ready.
const mayBeTerminating = "pods are terminating or have an intermediate revision"

func statefulSetRollout(s *appsv1.StatefulSet) rollout {
	r := replicated(s.Spec.Replicas, s.Status.Replicas, s.Status.AvailableReplicas)
	r.updated, r.toUpdate = s.Status.UpdatedReplicas, r.desired
	// After a rollback the pods below the partition count as updated too, and
	// would make up for those above it that are not. A set that was created over
	// running pods has one revision as well, but not in the pods below its partition.
	oneRevision := s.Status.UpdateRevision != "" && s.Status.UpdateRevision == s.Status.CurrentRevision
	mayBeRolledBack := oneRevision && s.Generation > 1 && r.updated >= min(partitionOf(s), r.desired)
	if !mayBeRolledBack {
		r.toUpdate -= partitionOf(s)
	}
	return r
}

// partitionOf returns how many of a StatefulSet's pods a rolling update leaves alone.
func partitionOf(s *appsv1.StatefulSet) int32 {
	if s.Spec.UpdateStrategy.RollingUpdate == nil {
		return 0
	}
	return ptr.Deref(s.Spec.UpdateStrategy.RollingUpdate.Partition, 0)
}

func replicaSet(rs *appsv1.ReplicaSet) Status {
	if rs.Status.ObservedGeneration < rs.Generation {
		return notObserved()
	}
	s := replicated(rs.Spec.Replicas, rs.Status.Replicas, rs.Status.AvailableReplicas).status()
	if message, ok := replicaSetRefusal(rs); ok && !s.Ready() {
		return refused(message)
	}
	return s
}

func replicaSetRefusal(rs *appsv1.ReplicaSet) (message string, ok bool) {
	for _, c := range rs.Status.Conditions {
		if c.Type == appsv1.ReplicaSetReplicaFailure && c.Status == corev1.ConditionTrue && c.Reason == failedCreate {
			return c.Message, true
		}
	}
	return "", false
}

func replicationController(rc *corev1.ReplicationController) Status {
	if rc.Status.ObservedGeneration < rc.Generation {
		return notObserved()
	}
	s := replicated(rc.Spec.Replicas, rc.Status.Replicas, rc.Status.AvailableReplicas).status()
	for _, c := range rc.Status.Conditions {
		if c.Type == corev1.ReplicationControllerReplicaFailure && c.Status == corev1.ConditionTrue && c.Reason == failedCreate && !s.Ready() {
			return refused(c.Message)
		}
	}
	return s
}

func job(j *batchv1.Job) Status {
	for _, c := range j.Status.Conditions {
		if c.Status != corev1.ConditionTrue {
			continue
		}
		// FailureTarget comes first, while the remaining pods are being stopped.
		if c.Type == batchv1.JobFailed || c.Type == batchv1.JobFailureTarget {
			return failed(ReasonJobFailed, detailed("failed", c.Reason, c.Message))
		}
		if c.Type == batchv1.JobComplete {
			return ready("complete")
		}
	}
	if ptr.Deref(j.Spec.Suspend, false) {
		return Waiting(ReasonPaused, "is suspended")
	}
	if ptr.Deref(j.Spec.Completions, 0) <= 1 {
		return Waiting(ReasonJobRunning, "has not finished")
	}
	return Waiting(ReasonJobRunning, count(j.Status.Succeeded, *j.Spec.Completions, "completions"))
}
