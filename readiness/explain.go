package readiness

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// An Option changes what [Explain] looks at.
type Option func(*settings)

type settings struct{ requireEndpoints bool }

// RequireEndpoints makes a Service ready only when it also has a ready endpoint,
// which takes the right to list EndpointSlices. It has no effect on other kinds,
// nor on a Service of type ExternalName.
func RequireEndpoints() Option {
	return func(s *settings) { s.requireEndpoints = true }
}

// Explain is [Of] with a look at the pods. For a Deployment, DaemonSet,
// StatefulSet or Job that is not ready, it names a pod of the newest revision,
// the container and the cause:
//
//	Deployment shop/web: pod web-7d9f-*, container app: cannot pull image "web:typo": it is not found in the registry
//
// It lists Pods, and ReplicaSets for a Deployment. It lists Events too, where
// nothing else shows the cause, but does without them if it may not. For a Pod, or a
// Service, Ingress or claim that is pending, it lists only those. It sends no request
// for what is ready, unless an option asks for it or that is a changed StatefulSet with
// spec.ordinals. Along with an error it returns the status as far as it is known.
//
// Pass an uncached reader, such as a manager's GetAPIReader. The manager's own
// client would start to cache every Pod and Event in the cluster. To ask about
// the same workload again and again, as a reconciler does, use an [Explainer].
func Explain(ctx context.Context, r client.Reader, obj client.Object, opts ...Option) (Status, error) {
	found, err := newInspector(r, opts).explain(ctx, obj, Of(obj))
	return found.Status, err
}

// inspector takes one look at what lies behind an object's status.
type inspector struct {
	settings
	*clock
	reader client.Reader

	// What is known from earlier looks.
	checksOrdinals  bool      // ordinals.start may have changed, whatever the spec has now
	generationSince time.Time // when this generation was first seen

	// What this look has seen.
	activePods   []types.UID
	readyPods    []types.UID
	readEvents   bool
	missedEvents bool // a list of events has failed, and might not next time
}

func newInspector(r client.Reader, opts []Option) *inspector {
	e := &inspector{clock: newClock(), reader: r}
	e.generationSince = e.now
	for _, opt := range opts {
		if opt != nil {
			opt(&e.settings)
		}
	}
	return e
}

// builtInKind returns obj's kind, or the zero value for a custom resource. Without TypeMeta,
// one that is named Service would otherwise have the built-in one's kind.
func builtInKind(obj client.Object) schema.GroupKind {
	if kube.IsNil(obj) {
		return schema.GroupKind{}
	}
	if kind, isBuiltIn := kube.KindWithoutScheme(obj); isBuiltIn {
		return kind
	}
	return schema.GroupKind{}
}

// explain refines plain, which is what Of says about obj.
func (e *inspector) explain(ctx context.Context, obj client.Object, plain Status) (finding, error) {
	mayHaveMoved := e.checksOrdinals || hasOrdinals(obj)
	mayHidePods := mayHaveMoved && obj.GetGeneration() > 1
	if plain.Ready() && !mayHidePods && !e.requireEndpoints {
		return finding{Status: plain}, nil
	}
	switch plain.Reason {
	case ReasonTerminating, ReasonNotObserved, ReasonPaused, ReasonUnknown:
		return finding{Status: plain}, nil // the pods are not the cause, or the newest revision is not known yet
	}

	var found finding
	var err error
	switch kind := builtInKind(obj); {
	case plain.Ready() && kind == serviceKind:
		found, err = inspect(ctx, obj, e.endpoints)
		return found.about(obj), err
	case plain.Ready() && !mayHidePods:
		return finding{Status: plain}, nil
	case kind == deploymentKind:
		found, err = inspect(ctx, obj, e.deployment)
	case kind == daemonSetKind:
		found, err = inspect(ctx, obj, e.daemonSet)
	case kind == statefulSetKind:
		found, err = inspect(ctx, obj, e.statefulSet)
	case kind == jobKind:
		found, err = inspect(ctx, obj, e.job)
	case kind == podKind:
		found, err = inspect(ctx, obj, e.pod)
	case plain.Reason == ReasonPending && (kind == serviceKind || kind == ingressKind || kind == claimKind):
		return e.pending(ctx, obj, plain), nil
	default:
		return finding{Status: plain}, nil
	}
	if err != nil {
		return finding{Status: plain}, err
	}
	return found.about(obj), nil
}

// hasOrdinals reports whether obj is a StatefulSet with spec.ordinals. After a change
// of those, its status counts the pods that are to go as if they were the new ones.
func hasOrdinals(obj client.Object) bool {
	switch set := obj.(type) {
	case *appsv1.StatefulSet:
		return set != nil && set.Spec.Ordinals != nil
	case *unstructured.Unstructured:
		if builtInKind(set) != statefulSetKind {
			return false
		}
		_, found, _ := unstructured.NestedFieldNoCopy(set.Object, "spec", "ordinals")
		return found
	}
	return false
}

func (f finding) about(obj client.Object) finding {
	f.Status = about(obj, f.Status)
	return f
}

// inspect calls look with obj as its Go type, and names obj in the error.
func inspect[T any](ctx context.Context, obj client.Object, look func(context.Context, *T) (finding, error)) (finding, error) {
	var found finding
	t, err := as[T](obj)
	if err == nil {
		found, err = look(ctx, t)
	}
	if err != nil {
		return found, fmt.Errorf("explaining %s: %w", describe(obj), err)
	}
	return found, nil
}

var errNoReader = errors.New("the reader is nil; pass a client")

func (e *inspector) list(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if kube.IsNil(e.reader) {
		return errNoReader
	}
	return e.reader.List(ctx, list, opts...)
}
