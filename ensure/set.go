package ensure

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/watched"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/readiness"
)

// SetLabel is on every object that this package writes. Its value identifies the
// object's [Set]. A cache can be limited to objects that have it.
const SetLabel = marks.SetLabel

// A Set is the objects that one reconcile wants for one owner. It is safe for concurrent use.
type Set struct {
	ensurer   *Ensurer
	owner     client.Object
	ownerKind schema.GroupVersionKind
	label     string
	err       error // returned by every call

	setOptions

	mu            sync.Mutex
	members       map[identity]*member
	errs          []failedCall
	cleared       map[identity]int // how many of errs there were at the last success for an object
	dryRunCreated []identity
	planned       map[identity]plannedCall // by a dry run
	plannedEnd    string                   // see planEnd
	isFinished    bool

	finalizing finalizerState
}

type setOptions struct {
	name       string
	prune      []client.ObjectList
	pruneIn    []string
	dryRun     bool
	paused     bool
	allowEmpty bool
	finalizer  *string
}

// member is what Finish needs to know of an object that the set was given.
type member struct {
	status     readiness.Status
	judged     bool          // false for an object that was only kept
	unfinished bool          // it is not yet as desired, so what it replaces must stay
	explain    client.Object // a copy, if Explain may add to the status

	object     client.Object // the live one, or nil if there is none or it is to go
	isHeldBack bool          // a change waits for the pause to end
	lookAgain  time.Time     // when its kind is next looked up, if that is not installed
}

// For returns the set of objects that belong to owner. The owner may be nil, as
// in an installer: objects then get no owner reference.
func (e *Ensurer) For(owner client.Object, opts ...SetOption) *Set {
	s := &Set{ensurer: e, owner: owner, err: e.err}
	applyOptions(&s.setOptions, opts)
	if kit, isKit := e.client.(watched.Client); isKit && len(s.pruneIn) == 0 {
		s.pruneIn = kit.WatchedNamespaces()
	}
	if s.err == nil && owner != nil {
		s.err = s.identifyOwner()
	}
	if s.err == nil {
		s.label = s.computeLabel()
		s.err = s.checkFinalizer()
	}
	if s.err == nil && s.finalizer != nil {
		s.finalizer = ptr.To(finalizerOfSet(*s.finalizer, s.name))
	}
	// A pause must not hold up the owner's deletion.
	s.paused = s.paused && s.err == nil && !s.ownerTerminating()
	return s
}

// Owner returns the object that was given to [Ensurer.For].
func (s *Set) Owner() client.Object { return s.owner }

// LabelValue returns the value of [SetLabel] on the set's objects. It is empty if the owner is unusable.
func (s *Set) LabelValue() string { return s.label }

// Objects returns the live objects that the set has ensured so far, in no order. Each
// is the very Object of its call's [Result], and so at least as new as a cache's.
func (s *Set) Objects() []client.Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	objects := make([]client.Object, 0, len(s.members))
	for _, m := range s.members {
		if m.object != nil {
			objects = append(objects, m.object)
		}
	}
	return objects
}

func (s *Set) identifyOwner() (err error) {
	if kube.IsNil(s.owner) {
		return fmt.Errorf("the owner is a nil %T; pass a plain nil to For if there is no owner", s.owner)
	}
	s.ownerKind, err = kube.KindOf(s.owner, s.ensurer.client.Scheme())
	if err != nil {
		return fmt.Errorf("the owner %q: %w", s.owner.GetName(), err)
	}
	if s.owner.GetName() == "" {
		return fmt.Errorf("the owner, a %s, has no name; pass the object that you read from the cluster", s.ownerKind.Kind)
	}
	return nil
}

// computeLabel is a stored format. It leaves out the owner's UID and version,
// so that it survives a restore from backup.
func (s *Set) computeLabel() string {
	parts := [6]string{s.ensurer.manager, s.name, s.ownerKind.Group, s.ownerKind.Kind}
	if s.owner != nil {
		parts[4], parts[5] = s.owner.GetNamespace(), s.owner.GetName()
	}
	data := make([]byte, 0, 256)
	for _, part := range parts {
		data = append(append(strconv.AppendInt(data, int64(len(part)), 10), ':'), part...)
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:16])
}

// A SetOption is a setting of [Ensurer.For].
type SetOption func(*setOptions)

// Named tells apart several sets of one owner, or of none. The name is part of
// how the set's objects are recognized, so it must not change.
func Named(name string) SetOption { return func(s *setOptions) { s.name = name } }

// Prune makes [Set.Finish] delete the set's objects of these kinds that this
// reconcile neither ensured nor kept. It looks in the owner's namespace, or in
// all namespaces if there is none or the set has a [Finalizer]. The lists only name kinds, and are not modified.
//
// It refuses to delete data: a PersistentVolumeClaim, a PersistentVolume, a
// Namespace, a CustomResourceDefinition, or an object that
// takes claims along. It waits while the owner has changed since it was read, and
// keeps a ConfigMap, Secret or ServiceAccount for as long as a pod may need it.
func Prune(kinds ...client.ObjectList) SetOption {
	return func(s *setOptions) { s.prune = append(s.prune, kinds...) }
}

// PruneIn makes [Prune] look in these namespaces, and no longer in the owner's.
// The empty string means all. A [Finalizer] cleans up only there too.
func PruneIn(namespaces ...string) SetOption {
	return func(s *setOptions) { s.pruneIn = append(s.pruneIn, namespaces...) }
}

// DryRun makes every call report what it would do, and write nothing. The
// server checks creates and updates, but not deletions. It records no events.
// Hooks are called, with Change.DryRun set. [Set.Plan] returns all that it has found.
func DryRun() SetOption { return func(s *setOptions) { s.dryRun = true } }

// AllowEmpty says that the set may be given no object, or only objects to keep.
// It is then ready, and [Set.Report] prunes the rest of what it had.
func AllowEmpty() SetOption { return func(s *setOptions) { s.allowEmpty = true } }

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
		err := fmt.Errorf("%s: the set is nil; get one from Ensurer.For", typeName(desired))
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
// counts as unset, unless it is behind a pointer.
//
// It returns a [*NotOwnedError] if the name is taken, and an [*ImmutableError]
// if the change needs a new object. Errors of the API server still match
// apierrors.IsForbidden and its like.
func (s *Set) Object(ctx context.Context, desired client.Object, opts ...Option) (Result[client.Object], error) {
	return s.run(ctx, desired, opts, (*call).ensureIfInstalled)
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
	return s.run(ctx, obj, opts, (*call).absent)
}

// Keep leaves the object of obj's kind and name as it is, and spares it from
// [Prune]. It sends no request and adds nothing to the set's status. If obj
// does not identify an object, [Set.Finish] returns an error and prunes nothing.
func (s *Set) Keep(obj client.Object) {
	c, err := s.newCall(obj, nil)
	s.record(c.memberIdentity(), member{}, c.wrap(err))
}

// A failedCall is an error that Finish is to return, unless a later call for the object succeeds.
type failedCall struct {
	id  identity
	err error
}

func (s *Set) record(id identity, m member, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		s.errs = append(s.errs, failedCall{id, err})
		return
	}
	if s.members == nil {
		s.members = map[identity]*member{}
	}
	if m.judged || s.members[id] == nil {
		s.members[id] = &m
	}
	if m.judged && len(s.errs) > 0 {
		if s.cleared == nil {
			s.cleared = map[identity]int{}
		}
		s.cleared[id] = len(s.errs)
	}
}

// errors needs s.mu held.
func (s *Set) errors() (errs []error) {
	for index, failed := range s.errs {
		if index >= s.cleared[failed.id] {
			errs = append(errs, failed.err)
		}
	}
	return errs
}

var errNoOwnerOrName = errors.New("cannot prune a set with neither an owner nor a name; give it one with ensure.Named before it creates objects")
