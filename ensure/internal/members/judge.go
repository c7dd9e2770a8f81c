package members

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/readiness"
)

// A Judge says how ready an Ensurer's objects are. The zero value explains nothing.
type Judge struct {
	Explains bool
	Options  []readiness.Option

	explainer readiness.Explainer
}

// Member judges the outcome of a call, which has an Object. readyWhen may be nil.
func (j *Judge) Member(call *converge.Call, out converge.Outcome, readyWhen func(client.Object) readiness.Status) *Member {
	m := &Member{isJudged: true, isHeldBack: out.IsHeldBack}
	if out.Status != nil {
		m.status, m.isUnfinished = withWaits(*out.Status, out.Waits), !out.Status.Ready()
		return m
	}
	own := readiness.Of(out.Object)
	m.status = own
	if readyWhen != nil {
		m.status = readyWhen(out.Object)
		if !m.status.Ready() && !strings.Contains(m.status.Message, call.String()) {
			m.status.Message = strings.TrimSuffix(call.String()+": "+m.status.Message, ": ")
		}
	}
	if j.Explains && call.Writer.Stores() && j.mayExplain(out.Object, own, m.status) {
		m.explain = out.Object.DeepCopyObject().(client.Object)
	}
	m.status = withWaits(m.status, out.Waits)
	return m
}

// mayExplain reports whether a check's verdict rests on own, which is what Of says, and the Explainer may add to that.
func (j *Judge) mayExplain(obj client.Object, own, verdict readiness.Status) bool {
	if !own.Ready() {
		return !verdict.Ready() && strings.Contains(verdict.Message, own.Message)
	}
	// An object can be found at fault by an option of Explain, or look ready between two crashes.
	return verdict == own && len(j.Options) > 0 || verdict.Ready() && j.explainer.NeedsCheck(obj) && verdict != readiness.Exists(obj)
}

func withWaits(status readiness.Status, waits []readiness.Status) readiness.Status {
	if len(waits) == 0 {
		return status
	}
	// The wait for a claim that grows says more than its own status.
	if status.Reason == readiness.ReasonResizing || status.Reason == readiness.ReasonResizeFailed {
		return readiness.All(waits...)
	}
	return readiness.All(append(waits, status)...)
}

// withCause puts found in the place of own, which a check or a wait may have wrapped in status.
func withCause(status, own, found readiness.Status) readiness.Status {
	switch {
	case status == own:
		return found
	case found.Ready():
		return status
	case own.Ready():
		return readiness.All(status, found)
	}
	status.Message = strings.Replace(status.Message, own.Message, found.Message, 1)
	if status.Reason == own.Reason && status.State == own.State {
		status.Reason, status.State = found.Reason, found.State
	} else if found.State == readiness.Failed {
		status.State = readiness.Failed
	}
	return status
}

// A Judgement is what a set's members and waits come to.
type Judgement struct {
	// Statuses has one for each wait and each judged member.
	Statuses []readiness.Status
	// IsRecovering says that an object is ready by its own status, and its pods have yet to show that they stay up.
	// It will not change, and wake the controller, when they have.
	IsRecovering bool
	// HeldBack names, in order, the objects whose changes wait for a pause to end.
	HeldBack []string
	// LookAgain is when a kind that is not installed is next looked up, or zero.
	LookAgain time.Time
}

// All explains the members through a reader without a cache.
func (j *Judge) All(ctx context.Context, reader client.Reader, all Members, waits []readiness.Status) Judgement {
	var result Judgement
	explained := sets.New[readiness.Status]()
	for id, m := range all {
		if !m.isJudged {
			continue
		}
		status := m.status
		if m.explain != nil {
			found, err := j.explainer.Explain(ctx, reader, m.explain, j.Options...)
			if err != nil {
				// The status is still true, only less telling.
				log.FromContext(ctx).Error(err, "Cannot explain why an object is not ready")
			}
			status = withCause(status, readiness.Of(m.explain), found)
		}
		if len(waits) > 0 && !status.Ready() && !m.status.Ready() {
			explained.Insert(m.status)
		}
		result.Statuses = append(result.Statuses, status)
		if m.status.Ready() && !status.Ready() && status.Reason != readiness.ReasonNoEndpoints {
			result.IsRecovering = true
		}
		if m.isHeldBack {
			result.HeldBack = append(result.HeldBack, id.String())
		}
		if !m.LookAgain.IsZero() && (result.LookAgain.IsZero() || m.LookAgain.Before(result.LookAgain)) {
			result.LookAgain = m.LookAgain
		}
	}
	// A wait that is a member's own status would say the same again, without the cause.
	result.Statuses = append(result.Statuses, slices.DeleteFunc(waits, explained.Has)...)
	slices.Sort(result.HeldBack)
	return result
}
