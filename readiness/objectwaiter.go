package readiness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/wayout"
)

const (
	minPause = 50 * time.Millisecond
	maxPause = 2 * time.Second

	// explainRest is how long to do without explanations after one has timed out.
	explainRest = time.Minute
)

// objectWaiter keeps track of one object for a Waiter.
type objectWaiter struct {
	Waiter
	given  client.Object
	reader *watchingReader

	history      history
	job          expiringJob
	known        finding             // from the last read that was answered
	recheck      time.Duration       // when that may change with time alone; zero if never
	failingSince time.Time           // zero unless the grace is running
	wereReady    sets.Set[types.UID] // pods
}

func newObjectWaiter(w Waiter, r client.Reader, obj client.Object) *objectWaiter {
	f := &objectWaiter{Waiter: w, given: obj, reader: newWatchingReader(r), wereReady: sets.New[types.UID]()}
	f.job.began = time.Now()
	f.job.note(obj)
	return f
}

func (f *objectWaiter) run(ctx context.Context, index int, updates chan<- update) {
	defer f.reader.running.Wait()
	var previous Status
	for pause := minPause; ; pause = min(pause*3/2, maxPause) {
		began := time.Now()
		f.reader.poll, f.recheck = false, 0
		found, err := f.look(ctx)
		if ctx.Err() != nil {
			return
		}
		// However fast pods change, the server gets a rest between two looks.
		rest := min(max(minPause, 2*time.Since(began)), maxPause)
		graceLeft, over := f.grace(found, err)
		if !over {
			err = nil
		} else if err == nil {
			err = found.Err()
		}
		if found.Status != previous || over {
			previous, pause = found.Status, minPause
			select {
			case updates <- update{index, found.Status, err}:
			case <-ctx.Done():
			}
		}
		if !sleep(ctx, rest) || !f.reader.await(ctx, pause, sooner(graceLeft, f.recheck)) {
			return
		}
	}
}

// grace reports whether the wait is over for a failure, or else how long until it
// would be. That is zero while the object is not Failed.
func (f *objectWaiter) grace(found finding, readErr error) (left time.Duration, over bool) {
	if found.State != Failed {
		// A crashing container is Progressing each time that it is started again, and a pod when it is replaced.
		if found.weight < fault {
			f.failingSince = time.Time{}
		}
		return 0, false
	}
	if f.failingSince.IsZero() {
		f.failingSince = time.Now()
	}
	// A refusal after a good read gets the grace: a restarting API server can deny
	// requests until it has loaded its RBAC rules.
	refusedFromTheStart := readErr != nil && f.known == finding{}
	final := found.final || found.Reason == ReasonJobFailed || found.Reason == ReasonPodFailed || refusedFromTheStart
	left = cmp.Or(f.Grace, defaultGrace) - time.Since(f.failingSince)
	return left, final || left <= 0
}

// look reads and judges the object. It returns an error, along with a Failed
// status, only when another read would fail in the same way.
func (f *objectWaiter) look(ctx context.Context) (finding, error) {
	ctx = withoutSecretLogging(ctx, f.given)
	live := blank(f.given)
	err := f.reader.Get(ctx, client.ObjectKeyFromObject(f.given), live)
	switch status, missing := missingStatus(f.given, err); {
	case missing:
		// With a UID it did exist, so this may be a reader that lags. A missing kind cannot be watched.
		f.reader.poll = f.reader.poll || f.given.GetUID() != "" || !apierrors.IsNotFound(err)
		if f.job.last != nil {
			status, f.reader.poll = f.job.outcome(ctx, f.reader, status), true
		}
		f.known = finding{Status: status}
	case err != nil:
		f.reader.poll = true
		s := about(f.given, Waiting(ReasonUnknown, "cannot be read: "+err.Error()))
		if isLasting(err) {
			s.State = Failed
			return finding{Status: s}, fmt.Errorf("waiting for %s: %w", describe(f.given), err)
		}
		if f.known.Reason != "" && !f.known.Ready() {
			s = Waiting(f.known.Reason, f.known.Message+"; now it cannot be read: "+err.Error())
		}
		return finding{Status: s}, nil
	case isOlder(live, f.given):
		f.reader.poll = true
		f.known = finding{Status: about(f.given, Waiting(ReasonNotObserved, "the reader still shows an earlier version"))}
	default:
		f.known = f.judge(ctx, live)
	}
	return f.known, nil
}

func (f *objectWaiter) judge(ctx context.Context, live client.Object) finding {
	plain := Of(live)
	if f.Check != nil {
		if s := f.Check(live); s != plain {
			return finding{Status: named(live, s)}
		}
	}
	f.job.note(live)
	f.job.wasRead = true
	if f.job.result.Reason != "" && plain.Reason == ReasonTerminating {
		return finding{Status: f.job.result}
	}
	e := newInspector(f.reader, f.Options)
	needsEndpoints := plain.Ready() && builtInKind(live) == serviceKind
	if time.Since(f.reader.timedOut) < explainRest && !needsEndpoints {
		e.reader, f.reader.poll = nil, true
	}
	// The write that is being waited for may have removed spec.ordinals.
	e.checksOrdinals = isUnobservedStatefulSet(f.given)
	// Without the pods, a workload counts after MinUptime. A cache that may not list them must not make that much longer.
	f.reader.listTimeout = listTimeout
	if plain.Ready() && !needsEndpoints {
		f.reader.listTimeout = min(max(f.MinUptime, maxPause), listTimeout)
	}
	found, err := f.history.look(ctx, e, live, plain, max(f.MinUptime, 0))
	f.recheck = e.recheck
	// Where each pod crashes a few times and then serves, the rollout is advancing.
	if isCrash(found.Reason) && !f.wereReady.HasAll(e.readyPods...) {
		f.failingSince = time.Time{}
	}
	f.wereReady.Insert(e.readyPods...)
	switch {
	case err != nil && needsEndpoints:
		// The endpoints are part of the verdict, so there is no doing without them.
		f.reader.poll = true
		if isLasting(err) {
			found.State = Failed
		}
		found.Message = wayout.OneLine(detailed(found.Message, errors.Unwrap(err).Error()))
	case found.isRemembered:
		// Keep the cause through a gap in what can be seen, but do not end the wait on it.
		found.State = Progressing
	case err != nil && !plain.Ready():
		found.Status = f.unexplained(live, plain)
	case err != nil && mayPass(err):
		found.Status = about(live, Waiting(ReasonUnknown, "its pods cannot be read: "+errors.Unwrap(err).Error()))
	}
	return found
}

// isUnobservedStatefulSet recognizes the server's reply to a change of a StatefulSet's spec.
func isUnobservedStatefulSet(obj client.Object) bool {
	return builtInKind(obj) == statefulSetKind && Of(obj).Reason == ReasonNotObserved
}

// unexplained tells a missed deadline from a left-over one without the
// ReplicaSets: it is left over if the reply to the write already had it.
func (f *objectWaiter) unexplained(live client.Object, plain Status) Status {
	if builtInKind(live) != deploymentKind || plain.State != Failed {
		return plain
	}
	given, givenErr := as[appsv1.Deployment](f.given)
	d, err := as[appsv1.Deployment](live)
	if givenErr != nil || err != nil || given.Status.ObservedGeneration >= given.Generation {
		return plain
	}
	if then, now := deadlineCondition(given), deadlineCondition(d); then != nil && then.LastUpdateTime.Equal(&now.LastUpdateTime) {
		return about(live, deploymentProgress(d))
	}
	return plain
}

// named makes sure that the message of a caller's check says which object it is about.
func named(obj client.Object, s Status) Status {
	if s.Ready() || strings.HasPrefix(s.Message, describe(obj)+": ") {
		return s
	}
	s.Message = s.Err().Error()
	return about(obj, s)
}

// isOlder reports whether live, as far as can be told, dates from before given.
func isOlder(live, given client.Object) bool {
	order, err := resourceversion.CompareResourceVersion(live.GetResourceVersion(), given.GetResourceVersion())
	if given.GetUID() != "" && live.GetUID() != given.GetUID() {
		// UIDs have no order, and times are whole seconds. A successor was created
		// later, or has a later version.
		created := given.GetCreationTimestamp()
		createdLater := !created.IsZero() && live.GetCreationTimestamp().After(created.Time)
		return !createdLater && (err != nil || order <= 0)
	}
	// Some kinds, Services among them, have no generation.
	return live.GetGeneration() < given.GetGeneration() || given.GetUID() != "" && err == nil && order < 0
}

func isLasting(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsBadRequest(err) ||
		apierrors.IsMethodNotSupported(err) || runtime.IsNotRegisteredError(err) ||
		runtime.IsMissingKind(err) || runtime.IsMissingVersion(err) ||
		// client-go has no types for its complaints about a name or namespace.
		strings.Contains(err.Error(), "an empty namespace may not be set") ||
		strings.HasPrefix(err.Error(), "invalid resource name") || strings.HasPrefix(err.Error(), "invalid namespace")
}

// blank returns an empty object of obj's type and kind.
func blank(obj client.Object) client.Object {
	empty, _ := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(client.Object)
	empty.GetObjectKind().SetGroupVersionKind(obj.GetObjectKind().GroupVersionKind())
	return empty
}

// sleep reports whether ctx outlasted d.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
