package remove

import (
	"strconv"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
)

// JobEnd returns when a Job has succeeded or failed, or false if it has not.
func JobEnd(job *batchv1.Job) (time.Time, bool) {
	for _, condition := range job.Status.Conditions {
		if (condition.Type == batchv1.JobComplete || condition.Type == batchv1.JobFailed) && condition.Status == corev1.ConditionTrue {
			return condition.LastTransitionTime.Time, true
		}
	}
	return time.Time{}, false
}

// JobLifeLeft returns how much is left of a Job's TTL, which may have been kept out of its spec. It is zero for a Job that has not ended.
func JobLifeLeft(job *batchv1.Job) time.Duration {
	end, hasEnded := JobEnd(job)
	if !hasEnded {
		return 0
	}
	held, _ := strconv.ParseInt(job.Annotations[marks.TTLAnnotation], 10, 32) // zero for none
	ttl := time.Duration(ptr.Deref(job.Spec.TTLSecondsAfterFinished, int32(held))) * time.Second
	return max(time.Until(end.Add(ttl)), 0)
}

func isRunning(job *batchv1.Job) bool {
	_, hasEnded := JobEnd(job)
	neverStarted := ptr.Deref(job.Spec.Suspend, false) && job.Status.Active+job.Status.Succeeded+job.Status.Failed == 0
	return !hasEnded && !neverStarted
}
