package members

import (
	"time"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/readiness"
)

// The longest delays: of a set that may get ready by itself, and of one that only a change can help.
const (
	maxDelay        = time.Minute
	maxDelayIfStuck = 5 * time.Minute
)

// BackOff returns the delay after a wait has lasted so long: half of that, and no less than first. Zero stays zero.
func BackOff(first, waited time.Duration, isStuck bool) time.Duration {
	switch {
	case first == 0:
		return 0
	case isStuck:
		return max(first, min(waited/2, maxDelayIfStuck))
	}
	return max(first, min(waited/2, maxDelay))
}

// Waits remembers since when each set has been waiting for the same thing. The zero value is empty.
type Waits struct{ bySet kubeio.Memory[wait] }

type wait struct {
	what  tree.Hash
	since time.Time
}

// Note returns how long the owner's generation has had this status, and whether it is new.
func (w *Waits) Note(o *owner.Owner, status readiness.Status) (waited time.Duration, isNew bool) {
	what := o.Hash().Text(status.Reason).Text(status.Message)
	if o.Object != nil {
		what = what.Number(uint64(o.Object.GetGeneration()))
	}
	noted := w.bySet.Update(kubeio.Identity{Name: o.Label}, func(last wait) wait {
		if isNew = last.what != what; isNew {
			return wait{what, time.Now()}
		}
		return last
	})
	return time.Since(noted.since), isNew
}

// End forgets a set that waits no longer.
func (w *Waits) End(o *owner.Owner) { w.bySet.Set(kubeio.Identity{Name: o.Label}, wait{}) }
