package ensure

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1validation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/link"
	"github.com/workloadkit/workloadkit/ensure/internal/members"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/remove"
	"github.com/workloadkit/workloadkit/ensure/internal/stateful"
	"github.com/workloadkit/workloadkit/ensure/internal/writeloop"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/readiness"
)

const defaultRequeueAfter = 5 * time.Second

// An Ensurer writes objects under one field manager. Keep one for the life of a
// controller, as it remembers what it has seen. It is safe for concurrent use.
type Ensurer struct {
	linkedEnsurer //nolint:unused // Package link calls its methods.
	ensurerOptions
	err error // returned by every call

	matches  converge.Memory
	owners   owner.Memory
	removals remove.Memory
	steps    stateful.Memory
	loops    writeloop.Detector
	waits    members.Waits
}

type linkedEnsurer = link.Ensurer //nolint:unused // As above.

type ensurerOptions struct {
	cluster      kubeio.Cluster
	judge        members.Judge
	recorder     events.EventRecorder
	hooks        []func(context.Context, Change)
	requeueAfter time.Duration
}

// New returns an Ensurer that reads and writes through c, normally a manager's
// client. The field manager names your controller on the objects it writes, and
// is part of how they are recognized: keep it the same from release to release.
//
// If an argument is unusable, every call through the Ensurer returns an error that says so.
func New(c client.Client, fieldManager string, opts ...EnsurerOption) *Ensurer {
	e := &Ensurer{}
	e.cluster.Client, e.cluster.Manager, e.requeueAfter = c, fieldManager, defaultRequeueAfter
	e.judge.Cluster = &e.cluster
	applyOptions(&e.ensurerOptions, opts)
	invalid := metav1validation.ValidateFieldManager(fieldManager, field.NewPath("fieldManager"))
	switch {
	case kube.IsNil(c):
		e.err = errors.New("the client is nil; pass one to ensure.New")
	case fieldManager == "":
		e.err = errors.New("the field manager is empty; pass your controller's name to ensure.New")
	case len(invalid) > 0:
		e.err = fmt.Errorf("pass another field manager to ensure.New: %w", invalid.ToAggregate())
	}
	return e
}

// Index makes [Prune] find a set's objects of these kinds at once, where it
// would otherwise scan all in the namespace. Call it once, before the manager
// starts, with the manager's GetFieldIndexer and the kinds that you prune.
//
// Give it only kinds that the client reads from its cache. By default that
// excludes unstructured ones.
func (e *Ensurer) Index(ctx context.Context, indexer client.FieldIndexer, kinds ...client.ObjectList) error {
	if e.err != nil {
		return e.err
	}
	if kube.IsNil(indexer) {
		return errors.New("cannot index: the indexer is nil; pass the manager's GetFieldIndexer")
	}
	for _, list := range kinds {
		if err := e.removals.Index(ctx, &e.cluster, indexer, list); err != nil {
			return err
		}
	}
	return nil
}

// An EnsurerOption is a setting of [New].
type EnsurerOption func(*ensurerOptions)

// WithAPIReader gives the Ensurer a reader without a cache, such as a manager's
// GetAPIReader. It is used before a deletion, after a conflict, and when the
// cache is behind or has no managedFields.
//
// Without it, those reads go through the client as unstructured objects, which
// passes a manager's cache unless that is set to hold them too.
func WithAPIReader(r client.Reader) EnsurerOption {
	return func(e *ensurerOptions) {
		if !kube.IsNil(r) {
			e.cluster.APIReader = r
		}
	}
}

// WithExplain makes [Set.Finish] ask a [readiness.Explainer] why a workload is not
// ready, once its rollout has stopped advancing. Pods and events are listed past the cache.
func WithExplain(opts ...readiness.Option) EnsurerOption {
	return func(e *ensurerOptions) { e.judge.Explains, e.judge.Options = true, opts }
}

// WithEvents records a Kubernetes event for every change of more than this library's own
// marks, on the owner if there is one and otherwise on the object. A repair is a Warning, and
// so is the one event for a write loop; see [Change].
func WithEvents(recorder events.EventRecorder) EnsurerOption {
	return func(e *ensurerOptions) {
		if !kube.IsNil(recorder) {
			e.recorder = recorder
		}
	}
}

// WithHook calls hook after every change, on the goroutine that made it. It can be given more than once.
func WithHook(hook func(context.Context, Change)) EnsurerOption {
	return func(e *ensurerOptions) {
		if hook != nil {
			e.hooks = append(e.hooks, hook)
		}
	}
}

// WithRequeueAfter sets how soon [Set.Finish] asks to be called again while the
// set is not ready. The default is five seconds. While nothing changes, that grows to
// half the time so far, up to a minute or, if the set has failed, five. Zero leaves it to your watches,
// except where no event would come: for [IfInstalled], say, to explain a rollout that
// has stopped, or while a workload that has crashed must show that it stays up.
func WithRequeueAfter(delay time.Duration) EnsurerOption {
	return func(e *ensurerOptions) { e.requeueAfter = max(delay, 0) }
}

func applyOptions[T any, O ~func(*T)](target *T, opts []O) {
	for _, opt := range opts {
		if opt != nil {
			opt(target)
		}
	}
}
