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
	switch {
	case out.Status != nil:
		m.status, m.isUnfinished = *out.Status, !out.Status.Ready()
	case readyWhen != nil:
		m.status = readyWhen(out.Object)
		if !m.status.Ready() && !strings.Contains(m.status.Message, call.String()) {
			m.status.Message = strings.TrimSuffix(call.String()+": "+m.status.Message, ": ")
		}
	default:
		m.status = readiness.Of(out.Object)
		// An object can look ready between two crashes, or be found at fault by an option of Explain.
		if j.Explains && call.Writer.Stores() && (!m.status.Ready() || len(j.Options) > 0 || j.explainer.NeedsCheck(out.Object)) {
			m.explain = out.Object.DeepCopyObject().(client.Object)
		}
	}
	if len(out.Waits) > 0 {
		m.status, m.explain = readiness.All(append(out.Waits, m.status)...), nil
	}
	return m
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
	result := Judgement{Statuses: withoutOwn(waits, all)}
	for id, m := range all {
		if !m.isJudged {
			continue
		}
		status := m.status
		if m.explain != nil {
			var err error
			if status, err = j.explainer.Explain(ctx, reader, m.explain, j.Options...); err != nil {
				// The status is still true, only less telling.
				log.FromContext(ctx).Error(err, "Cannot explain why an object is not ready")
			}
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
	slices.Sort(result.HeldBack)
	return result
}

// withoutOwn drops each wait that is a member's own status. The member's explained status says the same, with the cause.
func withoutOwn(waits []readiness.Status, all Members) []readiness.Status {
	if len(waits) == 0 {
		return nil
	}
	own := sets.New[readiness.Status]()
	for _, m := range all {
		if m.isJudged {
			own.Insert(m.status)
		}
	}
	return slices.DeleteFunc(waits, func(wait readiness.Status) bool { return !wait.Ready() && own.Has(wait) })
}
