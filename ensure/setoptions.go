package ensure

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/readiness"
)

// A SetOption is a setting of [Ensurer.For].
type SetOption func(*setOptions)

type setOptions struct {
	name       string
	prune      []client.ObjectList
	pruneIn    []string
	dryRun     bool
	paused     bool
	allowEmpty bool
	finalizer  *string
	onReport   []func(readiness.Status)
}

// Named tells apart several sets of one owner, or of none. The name is part of
// how the set's objects are recognized, so it must not change.
func Named(name string) SetOption { return func(s *setOptions) { s.name = name } }

// Prune makes [Set.Finish] delete the set's objects of these kinds that this reconcile neither
// ensured nor kept, once the set is ready. An autoscaler or a disruption budget goes at once.
// The lists only name kinds, and are not modified. It looks in the owner's namespace, or in all
// if the owner has none or the set has a [Finalizer]. Without an owner, it prunes in the namespaces of the set's objects.
//
// It leaves data, with an event: what has [Retain], a claim, a volume, a snapshot, or an object that
// takes claims along; see [Disposable]. It waits while the owner has changed since it was read,
// while a pod may need the object, and while a Job runs or is within its TTL.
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
// It is then ready, and [Prune] deletes the rest of what it had.
func AllowEmpty() SetOption { return func(s *setOptions) { s.allowEmpty = true } }

// Paused makes the set write, delete and prune nothing while paused is true. Fill it as
// always: each call then judges the live object, as it is and not as it is desired.
//
// A call that has something to do returns [Skipped], with the paths that wait in
// [Result.Changes]. Those are worked out without the server, so they can include a value
// that a webhook would rewrite. While anything waits, the set is not ready, with the reason Paused.
//
// [Set.Report] still writes the owner's status. A pause ends when the owner is being deleted.
func Paused(paused bool) SetOption { return func(s *setOptions) { s.paused = paused } }

// Finalizer deletes, along with the owner, the children that the garbage collector
// cannot: those that are cluster-scoped or in another namespace, and so can have no
// owner reference. Their kinds must be given to [Prune]. name is such as
// "shop.example.com/children". Give each controller its own, and never change it. A set
// that is [Named] adds a dot and its name, as each set cleans up for itself.
//
// The finalizer goes on the owner before the first such child is written. When the owner
// is deleted, [Set.Finish] deletes those children, whatever error it is given, and takes
// the finalizer off once they are gone. Until then the status says what is in the way.
// It first deletes the custom resources that have finalizers, and webhook configurations,
// also beside the owner, so that their controller outlives them.
//
// To stop using a set, finish it empty and with [AllowEmpty]. The finalizer then comes off too.
//
// It leaves what [Prune] would leave as data, and what was last passed to [Set.Keep]. It waits
// for a pod that needs a child. It spares all children if the owner is deleted with
// --cascade=orphan. It needs the rights of [Prune], and to patch the owner.
func Finalizer(name string) SetOption { return func(s *setOptions) { s.finalizer = &name } }

// OnReport is called with the verdict, after Report has set the conditions and before it writes the status.
// Use it to set fields or conditions of your own that follow from the verdict, such as a phase.
func OnReport(f func(readiness.Status)) SetOption {
	return func(s *setOptions) {
		if f != nil {
			s.onReport = append(s.onReport, f)
		}
	}
}
