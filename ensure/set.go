package ensure

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/link"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/members"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/remove"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/stamp"
)

// SetLabel is "workloadkit/set", on every object that this package writes. Its value identifies the
// object's [Set]. A cache can be limited to objects that have it.
const SetLabel = marks.SetLabel

// A Set is the objects that one reconcile wants for one owner. It is safe for concurrent use.
type Set struct {
	linkedSet //nolint:unused // Package link calls its methods.
	setOptions
	ensurer *Ensurer
	err     error // returned by every call

	calls  converge.Set
	pruner remove.Pruner
	draft  draft

	stoppedBy atomic.Pointer[error] // what has kept All from some of its objects
}

type linkedSet = link.Set //nolint:unused // As above.

// For returns the set of objects that belong to owner. The owner may be nil, as
// in an installer: objects then get no owner reference.
func (e *Ensurer) For(owner client.Object, opts ...SetOption) *Set {
	s := &Set{ensurer: e, err: e.err}
	applyOptions(&s.setOptions, opts)
	s.calls = converge.Set{Cluster: &e.cluster, Memory: &e.matches, Owner: link.Owner(s), Observer: (*observer)(s)}
	s.pruner.Set, s.pruner.Memory, s.pruner.Kinds, s.pruner.Namespaces = &s.calls, &e.removals, s.prune, s.pruneIn
	if len(s.pruneIn) == 0 {
		s.pruner.Namespaces, s.pruner.MayBeInstalledTwice = link.Namespaces(e), owner == nil
	}
	if s.err == nil {
		s.err = s.setUp(owner)
	}
	return s
}

func (s *Set) setUp(obj client.Object) error {
	e, o := s.ensurer, s.calls.Owner
	if err := o.Init(&e.cluster, &e.owners, obj, s.name); err != nil {
		return err
	}
	s.calls.Writer = e.cluster.Writer()
	if s.dryRun {
		s.calls.Writer = s.calls.Writer.DryRun()
		link.MarkDryRun(s)
	}
	s.calls.IsPaused = s.paused && !o.IsTerminating() // a pause must not hold up the owner's deletion
	if s.finalizer == nil {
		return nil
	}
	if obj == nil {
		return errors.New("ensure.Finalizer needs an owner to go on; pass one to For")
	}
	if err := kube.CheckFinalizerName(*s.finalizer); err != nil {
		return fmt.Errorf("ensure.Finalizer %w", err)
	}
	s.pruner.Finalizer = marks.Finalizer(*s.finalizer, s.name)
	return nil
}

// Deployment is [Set.Object] with types.
func (s *Set) Deployment(ctx context.Context, desired *appsv1.Deployment, opts ...Option) (Result[*appsv1.Deployment], error) {
	return Typed(ctx, s, desired, opts...)
}

// DaemonSet is [Set.Object] with types.
func (s *Set) DaemonSet(ctx context.Context, desired *appsv1.DaemonSet, opts ...Option) (Result[*appsv1.DaemonSet], error) {
	return Typed(ctx, s, desired, opts...)
}

// StatefulSet is [Set.Object] with types.
func (s *Set) StatefulSet(ctx context.Context, desired *appsv1.StatefulSet, opts ...Option) (Result[*appsv1.StatefulSet], error) {
	return Typed(ctx, s, desired, opts...)
}

// Service is [Set.Object] with types.
func (s *Set) Service(ctx context.Context, desired *corev1.Service, opts ...Option) (Result[*corev1.Service], error) {
	return Typed(ctx, s, desired, opts...)
}

// Typed is [Set.Object] for any Go type, such as a Secret or your own resource.
// The result's Object has that type too.
func Typed[T client.Object](ctx context.Context, set *Set, desired T, opts ...Option) (Result[T], error) {
	if set == nil {
		err := fmt.Errorf("%s: the set is nil; get one from Ensurer.For", kubeio.Describe(desired).Kind)
		return Result[T]{Status: statusOf(err)}, err
	}
	r, err := set.Object(ctx, desired, opts...)
	object, _ := r.Object.(T)
	return Result[T]{Action: r.Action, Object: object, Status: r.Status, Changes: r.Changes, Restarts: r.Restarts, Adopted: r.Adopted}, err
}

// Object makes the live object match desired, which can be of any kind, typed
// or unstructured. It does not modify desired.
//
// What desired leaves unset is left to the cluster and to others. A zero value
// counts as unset, unless it is behind a pointer, in a map or in a list. In a custom
// resource it is set wherever its JSON has it.
//
// It returns a [*NotOwnedError] if the name is taken, and an [*ImmutableError]
// if the change needs a new object. Errors of the API server still match
// apierrors.IsForbidden and its like.
func (s *Set) Object(ctx context.Context, desired client.Object, opts ...Option) (Result[client.Object], error) {
	r := s.newRequest(desired, opts, false)
	if r.err != nil {
		return r.fail(r.err)
	}
	var err error
	if r.stateful.IsStampedByKit, err = link.Ledger(s).Stamp(r.target.Identity); err != nil {
		return r.refuse(err)
	}
	s.pruner.NoteUse(ctx)
	cluster, call := s.calls.Cluster, r.call
	if r.ifInstalled && cluster.IsKnownUninstalled(call.GVK()) {
		return r.passOver(ctx), nil
	}
	out, err := r.stateful.Ensure(ctx, call, r.desired, &s.pruner, &s.ensurer.steps)
	if errors.Is(err, stamp.ErrFailed) {
		return r.refuse(stamp.ErrFailed)
	}
	if r.ifInstalled && kubeio.IsNotServed(err) {
		versions, lookUpErr := cluster.NoteNotServed(call.GVK(), err)
		if lookUpErr != nil {
			return r.fail(fmt.Errorf("%s: %w", call.Identity, lookUpErr))
		}
		if len(versions) == 0 {
			return r.passOver(ctx), nil
		}
	}
	if err != nil {
		return r.fail(err)
	}
	return r.succeed(out, time.Time{}), nil
}

// Absent deletes the object of obj's kind and name, and its dependents. The
// status is Ready once it is gone; see [Foreground]. It is no error if the
// object or its kind does not exist, and a [*NotOwnedError] if it is not the set's.
// If obj has a UID, an object with another UID is not deleted. Nothing is deleted
// while the owner has changed since it was read. A StatefulSet may first be scaled
// to zero, to spare claims that it is to retain: call again until the status is Ready.
//
// Unlike [Prune] and [Recreate], it deletes data: a claim, a Namespace, or the claims
// of a StatefulSet whose policy says so. With [Adopt], it also deletes an object that
// someone else made, if that has no controller and is in no other set.
func (s *Set) Absent(ctx context.Context, obj client.Object, opts ...Option) (Result[client.Object], error) {
	r := s.newRequest(obj, opts, true)
	if r.err != nil {
		return r.fail(r.err)
	}
	out, err := remove.Absent(ctx, r.call, &s.ensurer.removals.Copies, r.stateful.Replacer.IsForeground)
	if err != nil {
		return r.fail(err)
	}
	return r.succeed(out, time.Time{}), nil
}

// Live fills obj, by its name, with the live child. It costs no request where the cache holds it.
//
// If there is no such object, the error matches apierrors.IsNotFound. If it is not the set's, obj is
// filled, and the error is a [*NotOwnedError]. Live adds nothing to the set, and does not spare the child from [Prune].
func (s *Set) Live(ctx context.Context, obj client.Object) error {
	target, err := s.identify(obj)
	if err != nil {
		return describe(target, err)
	}
	call := s.calls.NewCall(target, owner.Child{Given: target.Blank()})
	call.Reader.ConfirmAbsence()
	found, err := call.Look(ctx)
	if found != nil {
		reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(found).Elem())
	}
	return exported(target.Identity, err)
}

// Keep leaves the content of the object of obj's kind and name as it is, and spares it from
// [Prune] and, by an annotation, from a [Finalizer]. It adds nothing to the set's status, and clears
// the error of an earlier call for the object, such as a [*NotOwnedError]. If obj
// does not identify an object, [Set.Finish] returns an error and prunes nothing.
func (s *Set) Keep(obj client.Object) {
	target, err := s.identify(obj)
	if err != nil {
		link.Ledger(s).Fail(target, describe(target, err))
		return
	}
	link.Ledger(s).Add(target, &members.Member{Kept: &target})
}
