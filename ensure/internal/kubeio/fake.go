package kubeio

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// Reconcilers are often tested on controller-runtime's fake client, which is not
// quite an API server. Nothing in this file has any effect on a real one.

// IsFake reports whether an object comes from the fake client. That assigns no UIDs, so nothing
// can refer to the object, and no controller, webhook or garbage collector acts on it.
func IsFake(live client.Object) bool { return live.GetUID() == "" }

// WasNeverStored reports whether a test has made up an owner, and has not put it
// into the client. That it cannot be read then does not mean that it was deleted.
func WasNeverStored(owner client.Object) bool { return owner.GetResourceVersion() == "" }

// AdaptToFake leaves the decision about a real object as it is.
func AdaptToFake(decision plan.Decision, live client.Object) plan.Decision {
	if !IsFake(live) {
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

// preconditions leaves out an empty UID, where the fake client would find a conflict.
func preconditions(live client.Object) client.Preconditions {
	pin := client.Preconditions{ResourceVersion: ptr.To(live.GetResourceVersion())}
	if !IsFake(live) {
		pin.UID = ptr.To(live.GetUID())
	}
	return pin
}

// A lazyPatch builds its body when the client asks for it, for two reasons. The
// fake client numbers a new object by setting a resourceVersion on the target,
// and conflicts with any other. And it answers a dry run without asking at all,
// which leaves the target blank: that must not be taken for the server's reply.
type lazyPatch struct {
	patchType types.PatchType
	body      func(assignedVersion string) []byte
	sent      int // the size of the body, once it has been asked for
}

func rawPatch(patchType types.PatchType, data []byte) *lazyPatch {
	return &lazyPatch{patchType: patchType, body: func(string) []byte { return data }}
}

func (p *lazyPatch) Type() types.PatchType { return p.patchType }

func (p *lazyPatch) Data(target client.Object) ([]byte, error) {
	data := p.body(target.GetResourceVersion())
	p.sent = len(data)
	return data, nil
}
