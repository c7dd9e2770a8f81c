package readiness

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// For eagerTime after a change of spec, or after a workload was last ready, every call looks at the pods.
	eagerTime = time.Minute
	// longestRest bounds the time between two looks after that.
	longestRest = 5 * time.Minute
	// casesLimit is the number of workloads that an Explainer remembers.
	casesLimit = 50_000
)

// An Explainer is [Explain] with a memory, for a controller that asks about the
// same workloads on every reconcile. ensure.WithExplain uses one.
//
//   - A workload that stays stuck is looked at less and less often, down to once in
//     five minutes. A change of its spec or of its own status is looked into at once.
//   - A cause keeps its message and its state through restarts, replaced pods and errors.
//   - A workload that is known to be crashing stays not ready until its containers
//     have outlasted their last run. No watch announces that moment, so requeue.
//
// The zero value is ready to use. It is safe for concurrent use, and must not be copied.
type Explainer struct {
	cases atomic.Pointer[lru.Cache] // caseKey to *openCase; nil until a workload is not ready
}

// caseKey has more than the UID for the sake of fake clients, which assign none.
type caseKey struct {
	kind schema.GroupKind
	name types.NamespacedName
}

// openCase is a workload that is in doubt.
type openCase struct {
	mu sync.Mutex
	history
	since    time.Time // when the generation changed, or the workload was last ready
	plain    Status    // what Of said at the last look
	answer   Status
	nextLook time.Time
}

// caseKeyOf reports whether obj is of a kind whose explanations are worth remembering.
func caseKeyOf(obj client.Object) (caseKey, bool) {
	switch kind := builtInKind(obj); kind {
	case deploymentKind, daemonSetKind, statefulSetKind, jobKind:
		return caseKey{kind, client.ObjectKeyFromObject(obj)}, true
	}
	return caseKey{}, false
}

func (x *Explainer) find(key caseKey) *openCase {
	cases := x.cases.Load()
	if cases == nil {
		return nil
	}
	found, _ := cases.Get(key)
	c, _ := found.(*openCase)
	return c
}

// Doubts reports whether obj, even if [Of] calls it ready, needs a call of
// [Explainer.Explain] to confirm that. It sends no request.
func (x *Explainer) Doubts(obj client.Object) bool {
	if x.cases.Load() == nil {
		return hasOrdinals(obj)
	}
	key, isWorkload := caseKeyOf(obj)
	isOpen := isWorkload && x.find(key) != nil
	return isOpen || hasOrdinals(obj)
}

// Explain is the function [Explain], with what the Explainer remembers of obj.
// Along with an error it returns the last explanation that it found.
func (x *Explainer) Explain(ctx context.Context, r client.Reader, obj client.Object, opts ...Option) (Status, error) {
	plain := Of(obj)
	key, isWorkload := caseKeyOf(obj)
	if !isWorkload {
		return Explain(ctx, r, obj, opts...)
	}
	c := x.find(key)
	if c == nil {
		if plain.Ready() && !hasOrdinals(obj) {
			return plain, nil
		}
		c = &openCase{}
		x.cases.CompareAndSwap(nil, lru.New(casesLimit))
		x.cases.Load().Add(key, c)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.update(ctx, newInspector(r, opts), obj, plain)
	if c.answer.Ready() && plain.Ready() && !c.hadOrdinals {
		x.cases.Load().Remove(key)
	}
	return c.answer, err
}

// update looks at the pods, unless the last answer will do.
func (c *openCase) update(ctx context.Context, e *inspector, obj client.Object, plain Status) error {
	isNew := obj.GetUID() != c.uid || obj.GetGeneration() != c.generation || c.since.IsZero()
	if !isNew && c.answerHolds(e.now, plain) {
		if !plain.Ready() {
			c.plain, c.readySince = plain, time.Time{}
		}
		return nil
	}
	if isNew || c.answer.Ready() {
		c.since = e.now
	}

	found, err := c.look(ctx, e, obj, plain, 0)
	// A crashing container is Progressing each time that it runs again.
	if c.answer.State == Failed && found.weight >= fault && found.Message == c.answer.Message {
		found.State = Failed
	}
	c.plain, c.answer = plain, found.Status
	c.nextLook = e.now.Add(c.rest(e))
	return err
}

// answerHolds reports whether the last answer will do for the same generation.
func (c *openCase) answerHolds(now time.Time, plain Status) bool {
	switch {
	case c.answer.Ready() && plain.Ready() && plain == c.plain:
		return true // its ordinals have been checked
	case !now.Before(c.nextLook):
		return false
	case c.plain.Ready() && c.relapse.probation > 0:
		// It was on probation. If it is no longer ready, it has crashed again.
		return plain.Ready() || plain.Reason == ReasonUnavailable
	}
	return plain == c.plain
}

// rest returns how long the answer may be given without another look. A cause
// that is still Progressing is the likelier to give way to another.
func (c *openCase) rest(e *inspector) time.Duration {
	age := e.now.Sub(c.since)
	if age < eagerTime {
		return 0
	}
	if c.answer.State != Failed {
		age /= 4
	}
	// Workloads that got stuck together must not all be looked at together.
	rest := wait.Jitter(min(age, longestRest)*2/3, 0.5)
	if c.plain.Ready() || !c.gapSince.IsZero() {
		return sooner(rest, e.recheck) // a probation ends, or the time for a replaced pod
	}
	return rest
}
