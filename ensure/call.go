package ensure

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/readiness"
)

// maxAttempts bounds how often a call starts over because the object changed under it.
const maxAttempts = 8

// call is the state of one call of Object or Absent, or of one deletion by Prune.
type call struct {
	identity
	options
	set        *Set
	given      client.Object // by the caller
	desired    client.Object // given, or a completed copy of it; see complete.go
	gvk        schema.GroupVersionKind
	scopeKnown bool

	// What the Ensurer remembered of the object at the last read, and what the call has learned since.
	seen   lastSeen
	noOp   noOp
	writes *writeHistory

	callerContext context.Context // has the logger that requests about Secrets go without
	inCache       bool            // the client's cache has shown the object
	direct        bool            // reads go past the cache
	sources       []client.Object // the live objects that were read, whose values an error may echo
	unreported    *outcome        // a write that has happened, whatever becomes of the call

	// Of Object.
	intent            *plan.Intent
	observed          plan.Observed
	noFreshBecause    error // why the server refused a dry run of a create
	podsReferToOwner  bool
	handover          *handover     // that the attempt has found or saved
	volumes           []volume      // that the attempt has listed; see capacity.go
	growsAhead        bool          // of the claim templates
	halfWritten       outcome       // see noteHalfWritten
	lastLive          client.Object // what the last attempt read
	wasOvertaken      bool          // the last attempt ended in a conflict
	overtakenByStatus int           // see busy.go

	// Of Prune.
	wanted *wanted

	// Of Absent.
	deletes  bool
	firstUID types.UID // of the object to delete
	unserved []string  // the API versions that have been tried
}

// outcome is a Result before the object has been judged.
type outcome struct {
	action  Action
	object  client.Object // nil if there is none
	changes plan.Changes
	status  *readiness.Status  // set if it does not come from judging the object
	waits   []readiness.Status // beside the object's own status

	adopted bool

	searchWith *call // of a dry run; see planleftovers.go

	isHeldBack bool      // by Paused
	lookAgain  time.Time // set if IfInstalled has passed over the object
}

// errReadAgain makes a call start over, past the cache.
// A caller sees it only when all attempts are used up.
var errReadAgain = errors.New("it kept changing while it was being read; try again")

func (s *Set) newCall(obj client.Object, opts []Option) (*call, error) {
	c := &call{set: s, given: obj, desired: obj}
	applyOptions(&c.options, opts)
	if err := c.identify(); err != nil {
		return c, err
	}
	return c, cmp.Or(c.checkKind(), c.err, c.checkOnce())
}

// about returns a call for a write to another object in the namespace, such as a pod of the call's StatefulSet.
func (c *call) about(gvk schema.GroupVersionKind, name string) *call {
	other := &call{identity: identity{gvk.GroupKind(), c.namespace, name}, set: c.set, gvk: gvk, callerContext: c.callerContext, direct: true}
	other.desired = other.named(&unstructured.Unstructured{})
	return other
}

func (s *Set) run(ctx context.Context, obj client.Object, opts []Option, attempt func(*call, context.Context) (outcome, error)) (Result[client.Object], error) {
	c, err := s.newCall(obj, opts)
	var out outcome
	if err == nil {
		out, err = c.retry(ctx, attempt)
	}
	if err != nil {
		err = c.wrap(err)
		c.planFailure(err)
		s.record(c.memberIdentity(), member{}, err)
		return Result[client.Object]{Status: statusOf(err)}, err
	}

	m := member{judged: true, isHeldBack: out.isHeldBack, lookAgain: out.lookAgain}
	if !c.deletes {
		m.object = out.object
	}
	if out.object == nil {
		out.object = copyOf(obj)
	}
	if s.dryRun && out.action == Created {
		s.mu.Lock()
		s.dryRunCreated = append(s.dryRunCreated, c.identity)
		s.mu.Unlock()
	}
	if out.status != nil {
		m.status, m.unfinished = *out.status, !out.status.Ready()
	} else {
		m.status, m.explain = c.judge(out.object)
	}
	if len(out.waits) > 0 {
		m.status, m.explain = readiness.All(append(out.waits, m.status)...), nil
	}
	s.record(c.memberIdentity(), m, nil)
	return Result[client.Object]{
		Action:   out.action,
		Object:   out.object,
		Status:   m.status,
		Changes:  out.changes.Paths,
		Restarts: out.changes.Restarts,
		Adopted:  out.adopted,
	}, nil
}

// retry starts over when the object turns out not to be what was read. Any
// other error is returned, for the controller's own back-off to deal with.
func (c *call) retry(ctx context.Context, attempt func(*call, context.Context) (outcome, error)) (out outcome, err error) {
	c.callerContext = ctx
	for range maxAttempts {
		out, err = attempt(c, kube.WithoutSecretLogging(ctx, c.GroupKind))
		if err == nil {
			c.unreported = nil // the outcome tells of it
			out = c.withHalfWritten(out)
			c.report(ctx, out)
			return out, nil
		}
		if c.unreported != nil {
			c.report(ctx, *c.unreported)
			c.unreported = nil
		}
		c.wasOvertaken = overtaken(err)
		if !errors.Is(err, errReadAgain) && !c.wasOvertaken {
			break
		}
		c.direct = true
	}
	if len(c.halfWritten.changes.Paths) > 0 {
		c.halfWritten.object = c.lastLive
		c.report(ctx, c.halfWritten)
	}
	return outcome{}, err
}

func (c *call) withHalfWritten(out outcome) outcome {
	if len(c.halfWritten.changes.Paths) == 0 {
		return out
	}
	hasOnlyMended := out.action == Unchanged || out.action == Repaired // what we left half done
	isNew := c.halfWritten.action == Created || c.halfWritten.action == Recreated
	if hasOnlyMended || isNew {
		out.action = c.halfWritten.action
	}
	out.adopted = out.adopted || c.halfWritten.adopted
	out.changes = mergeChanges(out.changes, c.halfWritten.changes)
	return out
}

// overtaken reports whether a write failed on its pin to the UID or the resourceVersion.
func overtaken(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) ||
		slices.ContainsFunc(causes(err), func(cause metav1.StatusCause) bool {
			return cause.Field == "metadata.uid" || cause.Field == "metadata.resourceVersion"
		})
}

// skip is the outcome of a call that has to wait.
func (c *call) skip(live client.Object, reason, message string) outcome {
	status := readiness.Waiting(reason, c.String()+": "+message)
	return outcome{action: Skipped, object: live, status: &status}
}
