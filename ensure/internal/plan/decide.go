package plan

import (
	"bytes"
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

	// Altered says that the object is up to date although it lacks some of our
	// values. The server may have rewritten them, or a cache's transform.
	Altered bool

	// The rest is empty if the object is up to date.

	// Drifted says that the intent is the one last applied, so someone else has changed the object.
	Drifted bool
	// NeedsFresh says that the apply might undo what a webhook did to a pod template
	// on create, or lack a null. Decide again with Observed.Fresh.
	NeedsFresh bool
	// UsesLiveValues says that the write would lose something if a cache has altered the live object.
	UsesLiveValues bool
	// Explained says that no difference is merely what the server made of our values.
	Explained bool
	// Apply is what to apply.
	Apply *tree.Node
	// OwnershipPatch is the JSON patch to send before the apply, for TransferThenApply.
	OwnershipPatch []byte
	// Preview is a JSON merge patch with the effect of both. A dry run needs it,
	// since it cannot send one request that builds on another.
	Preview *tree.Node
	// ImmutableFields lists the immutable fields that differ from the intent. Unless the
	// verdict is Immutable, a webhook may be the cause, so only the server can
	// tell; see [Decision.Blame].
	ImmutableFields []string

	comparison *comparison
	leftovers  *leftovers
	fresh      *tree.Node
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
	if !live.isMarkedForDeletion() {
		if record.matches(intent, live) {
			return Decision{Verdict: UpToDate, Reason: "it is as our last apply left it", Record: record}, nil
		}
		if intent.request.CreateOnly && intent.isStampedOn(live) {
			return Decision{Verdict: UpToDate, Reason: "it exists, and is only to be created"}, nil
		}
	}

	if err := intent.readOwnership(live); err != nil {
		return Decision{}, err
	}
	c := compare(intent, live)
	reason, altered := c.reasonToApply()
	if reason == "" {
		return Decision{Verdict: UpToDate, Reason: "it has our digest, and our fields are still ours", Altered: altered}, nil
	}
	return decideWrite(*c, reason, record)
}

func decideWrite(c comparison, reason string, record *ApplyRecord) (d Decision, err error) {
	request := c.intent.request
	var fresh *tree.Node
	if request.Fresh != nil {
		fresh, err = tree.Of(request.Fresh, c.intent.builtIn)
		if err != nil {
			return Decision{}, err
		}
	}
	rewrites := findRewrites(&c, fresh)
	keepsRewrites := rewrites.want != c.want
	c.want = c.withReplicasRestored(rewrites.want)

	leftovers := findLeftovers(&c)
	mayUndoWebhook := rewrites.podAtStake && !request.AskedForFresh
	ignores := len(request.Ignore) > 0 || request.CreateOnly
	d = Decision{
		Verdict:        Apply,
		Reason:         reason,
		Drifted:        c.drifted(record),
		NeedsFresh:     mayUndoWebhook || c.intent.HasUncheckedNulls(),
		UsesLiveValues: ignores || keepsRewrites || c.live.lacksOurs,
		Explained:      rewrites.explained,
		Apply:          leftovers.applyBody(),
		comparison:     &c,
		leftovers:      leftovers,
		fresh:          fresh,
	}
	var certain []string
	d.ImmutableFields, certain = d.immutableFields()
	if len(certain) > 0 {
		d.Verdict, d.ImmutableFields = Immutable, certain
		d.Reason = strings.Join(certain, ", ") + " cannot change"
		return d, nil
	}

	transferred := leftovers.toTransfer()
	if len(transferred) > 0 {
		d.Verdict, d.UsesLiveValues = TransferThenApply, true
		d.Reason += "; an apply alone would mishandle " + strings.Join(transferred, ", ")
		d.Preview = leftovers.preview()
		d.OwnershipPatch, err = leftovers.ownershipPatch()
	}
	return d, err
}

// SendsTheSameAs reports whether two decisions to write are for the same requests.
func (d Decision) SendsTheSameAs(other Decision) bool {
	return tree.Equal(d.Apply, other.Apply) && bytes.Equal(d.OwnershipPatch, other.OwnershipPatch)
}
