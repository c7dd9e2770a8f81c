package readiness

import (
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// patience is how long a rollout may stand still before its pods are looked at.
const patience = 7 * time.Second

// progress follows one generation of a workload by the counts in its status, which cost no request.
type progress struct {
	last    *rollout  // nil until the controller has seen the generation
	started int32     // how often a pod of this generation has become available
	best    int32     // the most steps that were done at any time
	stallAt time.Time // when it counts as standing still, unless it advances
	// hasRelapsed says that such a pod has stopped being available, as by a crash.
	hasRelapsed bool
}

// note takes in the latest version of obj, of which Of says plain.
func (p *progress) note(obj client.Object, plain Status, now time.Time) {
	// What was not seen to begin, as after a restart of the caller, may have been stuck for long.
	isBeginning := p.last == nil && now.Sub(obj.GetCreationTimestamp().Time).Abs() < patience
	if p.stallAt.IsZero() && (isBeginning || plain.Reason == ReasonNotObserved) {
		p.stallAt = now.Add(patience)
	}
	if plain.Reason == ReasonNotObserved {
		return
	}
	r, hasDeadline := rolloutOf(obj)
	if p.last == nil {
		p.started = min(max(r.available-(r.existing-r.updated), 0), r.desired)
	} else {
		p.started += max(r.available-p.last.available, 0)
	}
	p.hasRelapsed = p.hasRelapsed || p.started > min(r.updated, r.available)

	wanted := min(r.updated, r.desired)
	switch steps := wanted + p.started - (r.existing - wanted); {
	case p.last != nil && steps <= p.best:
	case p.last != nil:
		p.best, p.stallAt = steps, now.Add(patience)
	case !hasDeadline && r.desired > 0 && r.updated >= r.desired && r.available == 0:
		p.best, p.stallAt = steps, now // its first status is all that it would ever say of a failure
	default:
		p.best = steps
	}
	p.last = &r
}

// isAdvancing reports whether plain is all that there is to say for now.
func (p *progress) isAdvancing(plain Status, now time.Time) bool {
	switch plain.Reason {
	case ReasonRollingOut, ReasonUnavailable, ReasonJobRunning, ReasonPending:
		return now.Before(p.stallAt) && !p.hasRelapsed && !strings.HasSuffix(plain.Message, mayBeTerminating)
	}
	return false
}

// rolloutOf also reports whether the object's own status would tell of a failure in the end.
func rolloutOf(obj client.Object) (_ rollout, hasDeadline bool) {
	switch builtInKind(obj) {
	case deploymentKind:
		return countsOf(obj, deploymentRollout), true
	case daemonSetKind:
		return countsOf(obj, daemonSetRollout), false
	case statefulSetKind:
		return countsOf(obj, statefulSetRollout), false
	case jobKind:
		return countsOf(obj, jobRollout), true
	}
	return rollout{}, false
}

func jobRollout(j *batchv1.Job) rollout {
	done := j.Status.Succeeded
	return rollout{desired: done, existing: done, updated: done, available: done}
}

func countsOf[T any](obj client.Object, count func(*T) rollout) rollout {
	if t, err := as[T](withoutBulk(obj)); err == nil {
		return count(t)
	}
	return rollout{} // Of has reported it
}
