package ensure

import (
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// Reconcilers are often tested on controller-runtime's fake client, which is not
// quite an API server. Nothing in this file has any effect on a real one.

// isFake reports whether an object comes from the fake client, which assigns no UIDs.
func isFake(live client.Object) bool { return live.GetUID() == "" }

// adaptToFakeClient leaves the decision about a real object as it is.
func adaptToFakeClient(decision plan.Decision, live client.Object) plan.Decision {
	if !isFake(live) {
		return decision
	}
	// It has no defaults or webhooks that a dry run could show.
	decision.NeedsFresh, decision.NeedsDryRun, decision.AtomicCheck, decision.DefaultsCheck = false, false, nil, nil
	switch {
	case len(decision.ImmutableFields) > 0:
		// It refuses nothing, and has no webhooks that could explain a difference.
		decision.Verdict, decision.Reason = plan.Immutable, "an immutable field differs"
	case decision.Verdict == plan.Patch && len(live.GetManagedFields()) == 0:
		// It hides managedFields by default, so they cannot be rewritten.
		decision.Verdict = plan.Apply
	}
	return decision
}

// uidPrecondition is nil for an object without a UID, where the fake client would find a conflict.
func uidPrecondition(live client.Object) *types.UID {
	if isFake(live) {
		return nil
	}
	uid := live.GetUID()
	return &uid
}

// canOwn is false for an object without a UID, which no owner reference can name.
func canOwn(obj client.Object) bool { return !isFake(obj) }

// wasNeverStored reports whether a test has made up an owner, and has not put it
// into the client. That it cannot be read then does not mean that it was deleted.
func wasNeverStored(owner client.Object) bool { return owner.GetResourceVersion() == "" }

// A lazyPatch builds its body when the client asks for it, for two reasons. The
// fake client numbers a new object by setting a resourceVersion on the target,
// and conflicts with any other. And it answers a dry run without asking at all,
// which leaves the target blank: that must not be taken for the server's reply.
type lazyPatch struct {
	patchType types.PatchType
	version   string
	body      func(resourceVersion string) []byte
	sent      bool
}

func (p *lazyPatch) Type() types.PatchType { return p.patchType }

func (p *lazyPatch) Data(target client.Object) ([]byte, error) {
	p.sent = true
	if target.GetResourceVersion() != "" {
		return p.body(target.GetResourceVersion()), nil
	}
	return p.body(p.version), nil
}
