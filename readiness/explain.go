package readiness

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// An Option changes what [Explain] looks at.
type Option func(*explainer)

// RequireEndpoints makes a Service ready only when it also has a ready endpoint,
// which takes the right to list EndpointSlices. It has no effect on other kinds,
// nor on a Service of type ExternalName.
func RequireEndpoints() Option {
	return func(e *explainer) { e.requireEndpoints = true }
}

// Explain is [Of] with a look at the pods. For a Deployment, DaemonSet,
// StatefulSet or Job that is not ready, it names a pod of the newest revision,
// the container and the cause:
//
//	Deployment shop/web: pod web-7d9f-x2k, container app: cannot pull image "web:typo"
//
// It sends no request for a workload that is ready, nor for other kinds unless an
// option asks for it. Otherwise it lists Pods, and ReplicaSets for a Deployment.
// It lists Events too, where nothing else shows the cause, but does without them
// if it may not. Along with an error it returns the status as far as it is known.
//
// Pass an uncached reader, such as a manager's GetAPIReader. The manager's own
// client would start to cache every Pod and Event in the cluster.
func Explain(ctx context.Context, r client.Reader, obj client.Object, opts ...Option) (Status, error) {
	return newExplainer(r, opts).explain(ctx, obj, Of(obj))
}

type explainer struct {
	reader           client.Reader
	requireEndpoints bool
}

func newExplainer(r client.Reader, opts []Option) *explainer {
	e := &explainer{reader: r}
	for _, opt := range opts {
		if opt != nil {
			opt(e)
		}
	}
	return e
}

// explain refines plain, which is what Of says about obj.
func (e *explainer) explain(ctx context.Context, obj client.Object, plain Status) (Status, error) {
	if kube.IsNil(obj) || plain.Ready() && !e.requireEndpoints {
		return plain, nil
	}
	switch plain.Reason {
	case ReasonTerminating, ReasonNotObserved, ReasonPaused, ReasonUnknown:
		return plain, nil // the pods are not the cause, or the newest revision is not known yet
	}

	var s Status
	var err error
	switch kind, isBuiltIn := kube.KindWithoutScheme(obj); {
	case !isBuiltIn:
		return plain, nil // without TypeMeta, a custom resource named Service has the built-in one's kind
	case plain.Ready() && kind == serviceKind:
		s, err = inspect(ctx, obj, e.endpoints)
		return about(obj, s), err
	case plain.Ready():
		return plain, nil
	case kind == deploymentKind:
		s, err = inspect(ctx, obj, e.deployment)
	case kind == daemonSetKind:
		s, err = inspect(ctx, obj, e.daemonSet)
	case kind == statefulSetKind:
		s, err = inspect(ctx, obj, e.statefulSet)
	case kind == jobKind:
		s, err = inspect(ctx, obj, e.job)
	default:
		return plain, nil
	}
	if err != nil {
		return plain, err
	}
	return about(obj, s), nil
}

// inspect calls look with obj as its Go type, and names obj in the error.
func inspect[T any](ctx context.Context, obj client.Object, look func(context.Context, *T) (Status, error)) (Status, error) {
	var s Status
	t, err := as[T](obj)
	if err == nil {
		s, err = look(ctx, t)
	}
	if err != nil {
		return s, fmt.Errorf("explaining %s: %w", describe(obj), err)
	}
	return s, nil
}

var errNoReader = errors.New("the reader is nil; pass a client")

func (e *explainer) list(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if kube.IsNil(e.reader) {
		return errNoReader
	}
	return e.reader.List(ctx, list, opts...)
}
