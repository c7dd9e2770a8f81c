// Package members keeps track of what a set was given in one reconcile, and judges that as a whole.
package members

import (
	"cmp"
	"iter"
	"maps"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/readiness"
)

// A Member is an object that a set was given.
type Member struct {
	// Object is the live one, or nil if there is none or it is to go.
	Object client.Object
	// LookAgain is when its kind is next looked up, if that is not installed.
	LookAgain time.Time

	// Kept is set if the object was passed to Keep, whatever other calls it was passed to.
	Kept *kubeio.Target

	status       readiness.Status
	explain      client.Object // a copy, if the Explainer may add to the status
	isJudged     bool
	isUnfinished bool // it is not yet as desired, so what it replaces must stay
	isHeldBack   bool
	deferred     client.Object // what is desired, if its pod template is not written yet
}

// IsOnlyKept reports whether the object was passed to Keep, and to no other call.
func (m *Member) IsOnlyKept() bool { return !m.isJudged }

// Status is the object's own, without an explanation.
func (m *Member) Status() readiness.Status { return m.status }

// Members are the objects of a set.
type Members map[kubeio.Identity]*Member

// anyNamespace stands in for the namespace of an object if it is not known whether its kind has any.
const anyNamespace = "*"

func keyOf(t kubeio.Target) kubeio.Identity {
	if !t.IsScopeKnown && t.Namespace == "" {
		t.Namespace = anyNamespace
	}
	return t.Identity
}

// Find returns nil for an object that the set was not given.
func (all Members) Find(id kubeio.Identity) *Member {
	if found := all[id]; found != nil {
		return found
	}
	id.Namespace = anyNamespace
	return all[id]
}

// AnyUnfinished reports whether a call has yet to get its object as desired.
func (all Members) AnyUnfinished() bool {
	return all.any(func(m *Member) bool { return m.isUnfinished })
}

// AnyJudged reports whether the set was given more than objects to keep.
func (all Members) AnyJudged() bool { return all.any(func(m *Member) bool { return m.isJudged }) }

func (all Members) any(test func(*Member) bool) bool {
	for _, m := range all {
		if test(m) {
			return true
		}
	}
	return false
}

// A Ledger collects the results of a set's calls. The zero value is empty. It is safe for concurrent use.
type Ledger struct {
	mu      sync.Mutex
	members Members
	errs    []failedCall
	stamped map[kubeio.Identity]error
	cleared map[kubeio.Identity]int // how many of errs there were at the last success for an object
}

type failedCall struct {
	id  kubeio.Identity
	err error
}

// Add records a call that has succeeded. It clears the errors of earlier calls for it.
func (r *Ledger) Add(t kubeio.Target, m *Member) {
	id := keyOf(t)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.members == nil {
		r.members = Members{}
	}
	if earlier := r.members[id]; earlier != nil {
		kept := cmp.Or(m.Kept, earlier.Kept)
		if !m.isJudged {
			*m = *earlier
		}
		m.Kept = kept
	}
	r.members[id] = m
	if len(r.errs) > 0 {
		if r.cleared == nil {
			r.cleared = map[kubeio.Identity]int{}
		}
		r.cleared[id] = len(r.errs)
	}
}

// Fail records a call that has failed.
func (r *Ledger) Fail(t kubeio.Target, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.errs = append(r.errs, failedCall{keyOf(t), err})
}

// NoteStamp records how a Kit's Stamp of a workload has ended. After an error, what is desired of it is incomplete.
func (r *Ledger) NoteStamp(id kubeio.Identity, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.stamped == nil {
		r.stamped = map[kubeio.Identity]error{}
	}
	r.stamped[id] = err
}

// Stamp returns what NoteStamp was last given for an object.
func (r *Ledger) Stamp(id kubeio.Identity) (wasTried bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	err, wasTried = r.stamped[id]
	return wasTried, err
}

// Snapshot returns the members so far, and the errors that no later call has cleared.
func (r *Ledger) Snapshot() (_ Members, errs []error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for index, failed := range r.errs {
		if index >= r.cleared[failed.id] {
			errs = append(errs, failed.err)
		}
	}
	return maps.Clone(r.members), errs
}

// Object returns the live object, or nil if the set has none of that name so far.
func (r *Ledger) Object(id kubeio.Identity) client.Object {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m := r.members[id]; m != nil {
		return m.Object
	}
	return nil
}

// Objects returns the live objects of a kind in a namespace, in no order. The ledger is locked during the loop.
func (r *Ledger) Objects(kind schema.GroupKind, namespace string) iter.Seq[client.Object] {
	return func(yield func(client.Object) bool) {
		r.mu.Lock()
		defer r.mu.Unlock()
		for id, m := range r.members {
			if id.GroupKind == kind && id.Namespace == namespace && m.Object != nil && !yield(m.Object) {
				return
			}
		}
	}
}
