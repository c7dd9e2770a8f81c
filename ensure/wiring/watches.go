package wiring

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/internal/kube"
)

const (
	// syncTimeout bounds how long a reconcile waits for the first list of an optional kind.
	syncTimeout = 30 * time.Second
	// retryWatchAfter is the longest pause between two attempts to watch an optional kind that is installed.
	retryWatchAfter = time.Minute
)

type requestQueue = workqueue.TypedRateLimitingInterface[reconcile.Request]

// childWatches starts the informers of a Kit's children.
type childWatches struct {
	kit    *Kit
	cache  cache.Cache
	rights rightsChecker
}

// An optionalWatch starts when its kind is first read and found to be installed. The
// Ensurer tries that once a minute, so nothing else needs to look for the CRD.
type optionalWatch struct {
	isRunning atomic.Bool

	mu      sync.Mutex
	failure *watchError
	// The controller's start gives the queue, and the first read the informer. The later of the two connects them.
	connect  func(cache.Informer) error
	informer cache.Informer
}

// A watchError says that an optional kind is installed, and cannot be watched.
type watchError struct {
	cause          error
	since, retryAt time.Time
}

// next returns the error after another attempt. The pause is half the time that it has been failing. A missing right takes an administrator.
func (e *watchError) next(cause error) *watchError {
	now := time.Now()
	next := &watchError{cause: cause, since: now}
	if e != nil {
		next.since = e.since
	}
	next.retryAt = now.Add(min(now.Sub(next.since)/2, retryWatchAfter))
	if errors.Is(cause, errMissingRights) || apierrors.IsForbidden(cause) {
		next.retryAt = now.Add(retryWatchAfter)
	}
	return next
}

func (e *watchError) Error() string { return "cannot watch its kind: " + e.cause.Error() }

func (w *childWatches) addTo(ctx context.Context, controller *builder.Builder) error {
	wake := w.kit.owners.wakeOwner()
	for _, child := range w.kit.children {
		if child.optional == nil {
			// The cache is then filled also in a process that waits to become the leader.
			if _, err := w.cache.GetInformer(ctx, child.object, cache.BlockUntilSynced(false)); err != nil {
				return fmt.Errorf("watching %s objects: %w", child.gvk.Kind, kubeio.WithWayOut(err))
			}
			controller.WatchesRawSource(source.Kind(w.cache, child.object, wake))
			continue
		}
		controller.WatchesRawSource(source.Func(func(ctx context.Context, queue requestQueue) error {
			watch := child.optional
			watch.mu.Lock()
			defer watch.mu.Unlock()
			watch.connect = func(informer cache.Informer) error {
				return (&source.Informer{Informer: informer, Handler: wake}).Start(ctx, queue)
			}
			if watch.informer == nil {
				return nil
			}
			return watch.connect(watch.informer)
		}))
	}
	return nil
}

// require returns nil once the cache can be read for a kind. If that is not installed, the error is the RESTMapper's or the server's.
func (w *childWatches) require(ctx context.Context, child *childKind) error {
	watch := child.optional
	if w == nil || watch == nil || watch.isRunning.Load() {
		return nil
	}
	watch.mu.Lock()
	defer watch.mu.Unlock()
	switch {
	case watch.isRunning.Load():
		return nil
	case watch.failure != nil && time.Now().Before(watch.failure.retryAt):
		return watch.failure
	}
	_, err := w.kit.client.RESTMapper().RESTMapping(child.gvk.GroupKind(), child.gvk.Version)
	if err == nil {
		err = w.start(ctx, child)
	}
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		watch.failure = nil
		return err
	}
	if err != nil {
		watch.failure = watch.failure.next(err)
		log.FromContext(ctx).Error(err, "Cannot watch an optional kind, so its objects are neither ensured nor pruned", "kind", child.String())
		return watch.failure
	}
	log.FromContext(ctx).Info("Watching an optional kind", "kind", child.String())
	watch.isRunning.Store(true)
	return nil
}

// start needs the watch's mutex held.
func (w *childWatches) start(ctx context.Context, child *childKind) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	if err := w.rights.check(ctx, rightsToWatch(child.gvk)); err != nil {
		return err
	}
	// The RESTMapper still knows a kind whose CRD has been removed. An informer would retry that until the time-out.
	list := child.list.DeepCopyObject().(client.ObjectList)
	if err := w.kit.apiReader.List(kube.WithoutSecretLogging(ctx, child.gvk.GroupKind()), list, client.InNamespace(w.kit.namespaces[0]), client.Limit(1)); err != nil {
		return fmt.Errorf("listing its objects: %w", err)
	}
	informer, err := w.cache.GetInformer(ctx, child.object)
	if err != nil {
		return fmt.Errorf("listing its objects: %w", err)
	}
	watch := child.optional
	watch.informer = informer
	if watch.connect == nil {
		return nil
	}
	return watch.connect(informer)
}
