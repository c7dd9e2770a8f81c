package readiness

import (
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// replayTime is how long a watch gets to deliver changes that the server has already stored.
	replayTime = 2 * time.Second
	// cacheLag is how long a reader may take to show a Job that has been created.
	cacheLag = 30 * time.Second
)

// expiringJob finds the outcome of a Job that its ttlSecondsAfterFinished removes,
// which with a TTL of zero can happen between two reads.
type expiringJob struct {
	began   time.Time
	last    *batchv1.Job // its latest known version; nil for any other object
	wasRead bool         // a reader has shown it, so that NotFound is no lag
	result  Status       // the zero value until it is known to have finished
}

// note records obj as the Job's latest known version, with its result if it has finished.
func (j *expiringJob) note(obj client.Object) {
	if builtInKind(obj) != jobKind {
		return
	}
	version, err := as[batchv1.Job](obj)
	if err != nil || version.Spec.TTLSecondsAfterFinished == nil || version.ResourceVersion == "" {
		j.last, j.result = nil, Status{}
		return
	}
	j.last, j.result = version, resultOf(version)
}

// resultOf returns the status of a finished Job, and the zero Status for any other.
func resultOf(version *batchv1.Job) Status {
	if s := job(version); s.State != Progressing {
		return about(version, s)
	}
	return Status{}
}

// outcome returns the result of a Job that the reader does not show, from a watch or its
// events. While the reader may only be lagging, it returns missing.
func (j *expiringJob) outcome(ctx context.Context, s *watchingReader, missing Status) Status {
	if j.result.Reason == "" {
		j.replay(ctx, s.watcher)
	}
	if j.result.Reason == "" {
		j.readEvents(ctx, newInspector(s.reader, nil))
	}
	switch {
	case j.result.Reason != "":
		return j.result
	case !j.wasRead && time.Since(j.began) < cacheLag:
		return missing
	}
	return about(j.last, failed(ReasonNotFound, "was deleted, and its outcome is unknown; raise ttlSecondsAfterFinished, or allow watching Jobs or listing Events"))
}

// replay asks the server for the versions that followed the last known one. It keeps them for some minutes.
func (j *expiringJob) replay(ctx context.Context, watcher client.WithWatch) {
	if watcher == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, replayTime)
	defer cancel()
	w, err := watcher.Watch(ctx, &batchv1.JobList{}, &client.ListOptions{
		Namespace:     j.last.Namespace,
		FieldSelector: fields.OneTermEqualSelector(metav1.ObjectNameField, j.last.Name),
		Raw:           &metav1.ListOptions{ResourceVersion: j.last.ResourceVersion},
	})
	if err != nil {
		return
	}
	defer w.Stop()
	for j.result.Reason == "" {
		select {
		case <-ctx.Done():
			return
		case event := <-w.ResultChan():
			version, ok := event.Object.(*batchv1.Job)
			if !ok || version.UID != j.last.UID || version.Name != j.last.Name {
				return
			}
			j.result = resultOf(version)
		}
	}
}

// jobFailures are the reasons of the events with which the controller gives up on a Job.
var jobFailures = []string{
	batchv1.JobReasonBackoffLimitExceeded, batchv1.JobReasonDeadlineExceeded, batchv1.JobReasonPodFailurePolicy,
	batchv1.JobReasonMaxFailedIndexesExceeded, batchv1.JobReasonFailedIndexes,
}

func (j *expiringJob) readEvents(ctx context.Context, e *inspector) {
	events, _ := e.eventsOf(ctx, j.last)
	for _, event := range events {
		switch {
		case event.Reason == "Completed" && event.Type == corev1.EventTypeNormal:
			j.result = ready("complete")
		case slices.Contains(jobFailures, event.Reason):
			j.result = about(j.last, failed(ReasonJobFailed, detailed("failed", event.Reason, event.Message)))
		}
	}
}
