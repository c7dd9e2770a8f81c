package plan

import (
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// A Verdict is what must be done about a live object.
type Verdict string

const (
	UpToDate          Verdict = "nothing to do"
	Apply             Verdict = "apply"
	TransferThenApply Verdict = "transfer ownership, then apply"
	Immutable         Verdict = "cannot update"
)

// A Decision is a verdict, with what is needed to carry it out.
type Decision struct {
	Verdict Verdict
	// Reason holds paths, and no values.
	Reason string

	// Record is the record that showed the object to be up to date, if it took that.
	Record *ApplyRecord

	// The rest is empty if the object is up to date.

	// Drifted says that the intent is the one last applied, so someone else has changed the object.
	Drifted bool
	// Apply is what to apply.
	Apply *tree.Node
	// OwnershipPatch is the JSON patch to send before the apply, for TransferThenApply.
	OwnershipPatch []byte
	// Preview is a JSON merge patch with the effect of both. A dry run needs it,
	// since it cannot send one request that builds on another.
	Preview *tree.Node
	// ImmutableFields lists the immutable fields that differ from the intent. Unless the
	// verdict is Immutable, a webhook may be the cause, so only the server can
	// tell; see [Decision.Refused].
	ImmutableFields []string

	comparison *comparison
	leftovers  *leftovers
}

// String returns a line such as "apply: spec.replicas differs from what we applied".
func (d Decision) String() string { return string(d.Verdict) + ": " + d.Reason }

// Decide works out what makes obj match the intent. record is that of the last
// apply to this very object, or nil. Decide modifies none of its arguments.
func Decide(intent *Intent, obj client.Object, record *ApplyRecord) (Decision, error) {
	live, err := intent.readContent(obj)
	if err != nil {
		return Decision{}, err
	}
	if record.matches(intent, live) {
		return Decision{Verdict: UpToDate, Reason: "it is as our last apply left it", Record: record}, nil
	}
	if intent.request.CreateOnly && intent.isStampedOn(live) {
		return Decision{Verdict: UpToDate, Reason: "it exists, and is only to be created"}, nil
	}

	if err := intent.readOwnership(live); err != nil {
		return Decision{}, err
	}
	c := compare(intent, live)
	reason := c.reasonToApply()
	if reason == "" {
		return Decision{Verdict: UpToDate, Reason: "it has our digest, our fields and our values"}, nil
	}

	leftovers := findLeftovers(c)
	d := Decision{
		Verdict:    Apply,
		Reason:     reason,
		Drifted:    c.drifted(record),
		Apply:      leftovers.applyBody(),
		comparison: c,
		leftovers:  leftovers,
	}
	var certain []string
	d.ImmutableFields, certain = leftovers.immutableFields()
	if len(certain) > 0 {
		d.Verdict, d.ImmutableFields = Immutable, certain
		d.Reason = strings.Join(certain, ", ") + " cannot change"
		return d, nil
	}

	transferred := leftovers.toTransfer()
	if len(transferred) > 0 {
		d.Verdict = TransferThenApply
		d.Reason += "; an apply alone would mishandle " + strings.Join(transferred, ", ")
		d.Preview = leftovers.preview()
		d.OwnershipPatch, err = leftovers.ownershipPatch()
	}
	return d, err
}
