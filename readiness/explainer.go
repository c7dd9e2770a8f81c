package readiness

import (
	"context"
	"hash/crc32"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// For eagerTime after a workload has changed, advanced or been ready, every call looks at pods that are in trouble.
	eagerTime = time.Minute
	// longestPause bounds the mean time between two looks after that.
	longestPause = 5 * time.Minute
	// trackedLimit is the number of workloads that an Explainer remembers.
	trackedLimit = 50_000
)

// An Explainer is [Explain] with a memory, for a controller that asks about the
// same workloads on every reconcile. ensure.WithExplain uses one.
//
//   - A rollout costs no request for as long as it advances. Its pods are looked at once it has stood
//     still for seven seconds, or one of them has stopped being available. See [Explainer.NextLook].
//   - A workload that stays stuck is looked at less and less often, down to about once in
//     five minutes. A change of its spec or of its own status is looked into at once.
//   - A cause keeps its message and its state through restarts, replaced pods and errors.
//   - A workload that is known to be crashing stays not ready until its containers
//     have outlasted their last run. No watch announces that moment, so requeue.
//
// The zero value is ready to use. It is safe for concurrent use, and must not be copied.
type Explainer struct {
	workloads atomic.Pointer[lru.Cache] // workloadKey to *tracked; nil until a workload is not ready
}

// workloadKey does not use the UID, so that a recreated workload takes the place of the old one.
type workloadKey struct {
	kind schema.GroupKind
	name types.NamespacedName
}

// tracked is a workload that is not known to be ready.
type tracked struct {
	mu sync.Mutex
	history
	since      time.Time // when the workload last changed, advanced or was ready
	plain      Status    // what Of said at the last look
	answer     Status
	failed     bool // the last look met an error that may pass
	isTroubled bool // the last look at the pods found more than healthy ones show
	nextLook   time.Time
	jitter     *rand.Rand // seeded by its name, so that the same history gives the same answers
}

// workloadKeyOf reports whether obj is of a kind whose explanations are worth remembering.
func workloadKeyOf(obj client.Object) (workloadKey, bool) {
	switch kind := builtInKind(obj); kind {
	case deploymentKind, daemonSetKind, statefulSetKind, jobKind, serviceKind, ingressKind, claimKind:
		return workloadKey{kind, client.ObjectKeyFromObject(obj)}, true
	}
	return workloadKey{}, false
}

func (x *Explainer) find(key workloadKey) *tracked {
	workloads := x.workloads.Load()
	if workloads == nil {
		return nil
	}
	found, _ := workloads.Get(key)
	c, _ := found.(*tracked)
	return c
}

// NeedsCheck reports whether obj, even if [Of] calls it ready, needs a call of
// [Explainer.Explain] to confirm that. It sends no request.
func (x *Explainer) NeedsCheck(obj client.Object) bool {
	if x.workloads.Load() == nil {
		return hasOrdinals(obj)
	}
	key, isWorkload := workloadKeyOf(obj)
	isTracked := isWorkload && x.find(key) != nil
	return isTracked || hasOrdinals(obj)
}

// NextLook returns when to call [Explainer.Explain] again for a rollout that it has left alone so
// far, or the zero time. No watch announces that a rollout has stopped. It sends no request.
func (x *Explainer) NextLook(obj client.Object) time.Time {
	key, _ := workloadKeyOf(obj)
	c := x.find(key)
	if c == nil {
		return time.Time{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.isTroubled || !c.isAdvancing(c.plain, time.Now()) {
		return time.Time{}
	}
	return c.stallAt
}

// Explain is the function [Explain], with what the Explainer remembers of obj.
// Along with an error it returns the last explanation that it found.
func (x *Explainer) Explain(ctx context.Context, r client.Reader, obj client.Object, opts ...Option) (Status, error) {
	plain := Of(obj)
	key, isWorkload := workloadKeyOf(obj)
	c := x.find(key)
	if !isWorkload || plain.Ready() && key.kind == serviceKind { // its endpoints are looked at each time
		if c != nil {
			x.workloads.Load().Remove(key)
		}
		return Explain(ctx, r, obj, opts...)
	}
	if c == nil {
		if plain.Ready() && !hasOrdinals(obj) {
			return plain, nil
		}
		seed := crc32.ChecksumIEEE([]byte(key.name.String()))
		c = &tracked{jitter: rand.New(rand.NewPCG(uint64(seed), 0))}
		x.workloads.CompareAndSwap(nil, lru.New(trackedLimit))
		x.workloads.Load().Add(key, c)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.update(ctx, newInspector(r, opts), obj, plain)
	if c.answer.Ready() && plain.Ready() && !c.hadOrdinals && !c.failed {
		x.workloads.Load().Remove(key)
	}
	return c.answer, err
}

// update looks at the pods, unless the last answer will do.
func (c *tracked) update(ctx context.Context, e *inspector, obj client.Object, plain Status) error {
	isNew := obj.GetUID() != c.uid || obj.GetGeneration() != c.generation || c.since.IsZero()
	c.follow(obj, e.now)
	c.note(obj, plain, e.now)
	if !c.isTroubled && c.isAdvancing(plain, e.now) {
		c.since, c.plain, c.answer, c.cause, c.nextLook = e.now, plain, plain, finding{}, time.Time{}
		return nil
	}
	if !plain.Ready() {
		c.readySince = time.Time{}
	} else if c.readySince.IsZero() {
		c.readySince = e.now
	}
	if !isNew && c.answerHolds(e.now, plain) {
		return nil
	}
	if isNew || c.answer.Ready() && plain != c.plain {
		c.since = e.now
	}

	found, err := c.look(ctx, e, obj, plain, 0)
	// A container that keeps crashing is Progressing each time that it runs again.
	if c.answer.State == Failed && found.weight >= fault && !found.isFirst && found.Message == c.answer.Message {
		found.State = Failed
	}
	c.plain, c.answer, c.failed = plain, found.Status, err != nil && mayPass(err)
	if plain.Reason != ReasonNotObserved {
		c.isTroubled = found.weight > stage || c.recurring.requiredUptime > 0
	}
	c.nextLook = e.now.Add(c.pause(e))
	return err
}

// answerHolds reports whether the last answer will do for the same generation.
func (c *tracked) answerHolds(now time.Time, plain Status) bool {
	if c.answer.Ready() {
		// Its pods have been checked. Soon after a change, the next one may be deleted without a trace in the status.
		return plain == c.plain && !c.failed && (!strings.HasSuffix(plain.Message, mayBeTerminating) || now.Sub(c.since) > eagerTime)
	}
	if !now.Before(c.nextLook) {
		return false
	}
	// The workload's own status swings each time that a cause recurs, which is no news.
	if c.recurring.requiredUptime > 0 && c.recurring.Message == c.answer.Message {
		switch plain.Reason {
		case ReasonReady:
			return now.Sub(c.readySince) < c.recurring.requiredUptime
		case ReasonRollingOut, ReasonUnavailable, ReasonProgressDeadlineExceeded:
			return true
		}
	}
	// Workloads that got stuck together also pass their deadlines together. That changes nothing for one that has Failed.
	hasCause := c.cause.weight != noCause
	if hasCause && c.answer.State == Failed && strings.Replace(plain.Message, pastDeadline, "", 1) == c.plain.Message {
		return true
	}
	return plain == c.plain
}

// pause returns how long the answer may be given without another look. A cause that
// is still Progressing is the likelier to give way to another, and more so if there is none.
func (c *tracked) pause(e *inspector) time.Duration {
	age := e.now.Sub(c.since)
	if age < eagerTime && (c.isTroubled || c.failed) {
		return 0
	}
	if age < eagerTime {
		return patience // its pods are only slow to start
	}
	if c.answer.State != Failed && age < longestPause {
		age /= 4
		if !c.isTroubled {
			age /= 2
		}
	}
	// Workloads that got stuck together must not all be looked at together.
	pause := time.Duration(float64(min(age, longestPause)) * (0.5 + c.jitter.Float64()))
	if c.plain.Ready() || !c.gapSince.IsZero() {
		return sooner(pause, e.recheck) // the required uptime ends, or the time for a replaced pod
	}
	return pause
}
