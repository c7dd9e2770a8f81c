package readiness

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// Wait is [Waiter.Wait] with the default settings.
func Wait(ctx context.Context, r client.Reader, objs ...client.Object) error {
	return Waiter{}.Wait(ctx, r, objs...)
}

const (
	// defaultGrace outlasts the kubelet's first two back-offs, of 10 and 20 seconds.
	defaultGrace = 45 * time.Second
	// defaultMinUptime catches a container that exits as soon as it has read its configuration.
	defaultMinUptime = 5 * time.Second
)

// Waiter holds the settings for waiting. The zero value is ready to use.
type Waiter struct {
	// Grace is how long an object may stay Failed before the wait ends. Zero means
	// 45 seconds, and a negative value no time at all. What cannot recover gets
	// none, such as a failed Job or an invalid image name.
	Grace time.Duration

	// Check replaces [Of]. To change the rule for some objects only, return Of's
	// answer for the others: those are still explained. Calls do not overlap,
	// but come from other goroutines, where the caller cannot recover a panic.
	Check func(client.Object) Status

	// Progress is told the first status of each object, and every change. It gets
	// the object that was passed to Wait, and runs on Wait's goroutine.
	Progress func(client.Object, Status)

	// Options are passed to [Explain].
	Options []Option

	// MinUptime is how long a container without a readiness probe must have run
	// before it counts, since Kubernetes takes it for ready until it crashes. Zero
	// means 5 seconds, and a negative value means no time at all.
	MinUptime time.Duration
}

// Wait blocks until all objects are ready at once. It does not modify them.
//
// An object needs no more than its type, name and namespace, and need not exist
// yet. After a write, pass the server's reply: Wait then ignores any copy with an
// earlier UID, generation or resourceVersion, such as a cache may still hold.
//
// When an object stays Failed for longer than the grace, Wait returns a
// [*NotReadyError] with the cause. When ctx ends, the error matches ctx.Err() and
// says what each object was waiting for. Errors in reading are retried, apart
// from those that will not pass, such as Forbidden.
//
// Wait watches if r is a [client.WithWatch], as from client.NewWithWatch, and
// otherwise polls with a back-off. It finds causes with [Explain], so r should be
// uncached. Without the right to list pods it says less, and cannot see that an OnDelete
// StatefulSet is ready while some of its pods have a revision between the first and the last.
func (w Waiter) Wait(ctx context.Context, r client.Reader, objs ...client.Object) error {
	statuses := make([]Status, len(objs))
	for i, obj := range objs {
		if err := readable(r, obj); err != nil {
			return err
		}
		statuses[i] = about(obj, Waiting(ReasonUnknown, "has not been read yet"))
	}
	if w.MinUptime == 0 {
		w.MinUptime = defaultMinUptime
	}
	if w.Check != nil {
		w.Check = serialized(w.Check)
	}

	var running sync.WaitGroup
	defer running.Wait()
	following, stop := context.WithCancel(ctx)
	defer stop()
	updates := make(chan update)
	for i, obj := range objs {
		running.Go(func() { newObjectWaiter(w, r, obj).run(following, i, updates) })
	}

	for slices.ContainsFunc(statuses, func(s Status) bool { return !s.Ready() }) {
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w while waiting: %w", ctx.Err(), summarize(notReady(statuses), len(statuses)).Err())
		case u := <-updates:
			if w.Progress != nil && u.status != statuses[u.index] {
				w.Progress(objs[u.index], u.status)
			}
			statuses[u.index] = u.status
			if u.err != nil {
				return u.err
			}
		}
	}
	return nil
}

// update is an objectWaiter's news about one object. An error ends the wait.
type update struct {
	index  int
	status Status
	err    error
}

// readable rejects what no amount of waiting would let r read.
func readable(r client.Reader, obj client.Object) error {
	switch {
	case kube.IsNil(obj):
		return errors.New("cannot wait for a nil object")
	case kube.IsNil(r):
		return fmt.Errorf("waiting for %s: %w", describe(obj), errNoReader)
	case reflect.TypeOf(obj).Kind() != reflect.Pointer:
		return fmt.Errorf("waiting for %s: %T cannot be read into; pass a pointer", describe(obj), obj)
	case obj.GetName() == "":
		return fmt.Errorf("waiting for %s: it has no name; set metadata.name", describe(obj))
	}
	return nil
}

func serialized(check func(client.Object) Status) func(client.Object) Status {
	var mu sync.Mutex
	return func(obj client.Object) Status {
		mu.Lock()
		defer mu.Unlock()
		return check(obj)
	}
}
