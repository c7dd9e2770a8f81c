package plan

import (
	"reflect"
	"slices"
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
	// The first of these checks that is not nil is to be sent. Then decide again with its answers.
	ClaimCheck    *ClaimCheck
	DefaultsCheck *DefaultsCheck
	// UsesLiveValues says that the write would lose something if a cache has altered the live object.
	UsesLiveValues bool
	// SendsMore says that the apply has fields that are not to stay ours. Decide again on its reply.
	SendsMore bool
	// Explained says that the digest or a fresh create was at hand to tell our changes from the server's.
	Explained bool
	// KeepsUnproven says that the apply leaves an immutable field at a value that a restore or a hand edit has given it.
	KeepsUnproven bool
	// Apply is what to apply.
	Apply *tree.Node
	// OwnershipPatch is the JSON patch to send before the apply, for TransferThenApply. The caller pins it to the live object.
	OwnershipPatch []Operation
	// Preview is a JSON merge patch with the effect of both. A dry run needs it,
	// since it cannot send one request that builds on another.
	Preview *tree.Node
	// ImmutableFields lists the immutable fields that differ from the intent. Unless the
	// verdict is Immutable, a webhook may be the cause, so only the server can
	// tell; see [Decision.Blame].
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
	// The object has changed since our last apply, and our entry shows no sign of that.
	isUnexplained := reason == "" && record.isFor(intent)
	c.doubtsEntry = isUnexplained || live.hasOlderEntry()
	if altered && c.doubtsEntry {
		reason = "our values have changed, and its managedFields do not show by whom"
	}
	if reason == "" {
		return Decision{Verdict: UpToDate, Reason: "it has our digest, and our fields are still ours", Altered: altered}, nil
	}
	return decideWrite(*c, reason, record)
}

func decideWrite(c comparison, reason string, record *ApplyRecord) (d Decision, err error) {
	request := c.intent.request
	rewrites := findRewrites(&c)
	keepsRewrites := rewrites.want != c.want
	c.want = c.complete(c.withReplicasRestored(rewrites.want))

	leftovers := findLeftovers(&c)
	admissionMatters := rewrites.muchAtStake || leftovers.dropsSetOnCreate()
	mayUndoAdmission := admissionMatters && !request.AskedForFresh
	ignores := len(request.Ignore) > 0 || request.CreateOnly
	d = Decision{
		Verdict:        Apply,
		Reason:         reason,
		Drifted:        c.drifted(record),
		NeedsFresh:     mayUndoAdmission || c.intent.HasUncheckedNulls(),
		UsesLiveValues: ignores || keepsRewrites || c.live.lacksOurs,
		SendsMore:      c.want != rewrites.want,
		Explained:      rewrites.explained,
		KeepsUnproven:  rewrites.unproven,
		Apply:          leftovers.applyBody(),
		comparison:     &c,
		leftovers:      leftovers,
	}
	var certain []string
	d.ImmutableFields, certain = d.immutableFields()
	d.UsesLiveValues = d.UsesLiveValues || len(d.ImmutableFields) > 0
	// A field that the caller calls immutable may come back as a default when we drop it.
	d.NeedsFresh = d.NeedsFresh || len(certain) > 0 && len(request.Immutable) > 0 && !request.AskedForFresh
	if len(certain) > 0 && !d.NeedsFresh {
		d.Verdict, d.ImmutableFields = Immutable, certain
		d.Reason = strings.Join(certain, ", ") + " cannot change"
		return d, nil
	}

	mishandled := slices.Concat(leftovers.toTransfer(), request.UnservedVersions)
	if c.live.hasInterimEntry() {
		mishandled = append(mishandled, "the fields of "+InterimManager(request.Manager))
	}
	if len(mishandled) > 0 {
		d.Verdict, d.UsesLiveValues = TransferThenApply, true
		d.Reason += "; an apply alone would mishandle " + strings.Join(mishandled, ", ")
		d.Preview = leftovers.preview()
		d.ClaimCheck, d.DefaultsCheck = leftovers.claimCheck(), leftovers.defaultsCheck()
		d.OwnershipPatch, err = leftovers.ownershipPatch()
	}
	return d, err
}

// SendsTheSameAs reports whether two decisions to write are for the same requests.
func (d Decision) SendsTheSameAs(other Decision) bool {
	return tree.Equal(d.Apply, other.Apply) && reflect.DeepEqual(d.OwnershipPatch, other.OwnershipPatch)
}
