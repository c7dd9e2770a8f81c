package plan

import (
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// A Verdict is what must be done about a live object.
type Verdict string

const (
	UpToDate Verdict = "nothing to do"
	// Apply is one request: a forced apply of Decision.Apply, pinned to the live object.
	Apply Verdict = "apply"
	// Patch is two writes: [Decision.ContentPatch], and then [Decision.OwnershipPatch].
	Patch     Verdict = "patch"
	Immutable Verdict = "cannot update"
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
	// on create, remove a field that a webhook added, or lack a null. Decide again with Observed.Fresh.
	NeedsFresh bool
	// The first of these checks that is not nil is to be sent. Then decide again with its answers.
	AtomicCheck   *AtomicCheck
	DefaultsCheck *DefaultsCheck
	// UsesLiveValues says that the write would lose something if a cache has altered the live object.
	UsesLiveValues bool
	// Explained says that the digest or a fresh create was at hand to tell our changes from the server's.
	Explained bool
	// KeepsUnproven says that the apply leaves an immutable field at a value that a restore or a hand edit has given it.
	KeepsUnproven bool
	// Apply is what to apply.
	Apply *tree.Node
	// Owned is Apply without the fields that are not to stay ours.
	Owned *tree.Node
	// NeedsDryRun says that [Decision.ContentPatch] is to be given a dry run of the apply.
	NeedsDryRun bool
	// ImmutableFields lists the immutable fields that differ from the intent. Unless the
	// verdict is Immutable, a webhook may be the cause, so only the server can
	// tell; see [Decision.Blame].
	ImmutableFields []string

	comparison *comparison
	removals   *removals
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
		if intent.request.CreateOnly && intent.IsStampedOn(obj, live.root) {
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
	return decideWrite(*c, reason, record), nil
}

func decideWrite(c comparison, reason string, record *ApplyRecord) Decision {
	request := c.intent.request
	rewrites := findRewrites(&c)
	keepsRewrites := rewrites.want != c.want
	c.want = c.complete(c.withReplicasRestored(rewrites.want))

	removals := findRemovals(&c)
	admissionMatters := rewrites.muchAtStake || removals.dropsSetOnCreate() || removals.needsFresh
	mayUndoAdmission := admissionMatters && !request.AskedForFresh
	ignores := len(c.intent.Ignore) > 0 || request.CreateOnly
	d := Decision{
		Verdict:        Apply,
		Reason:         reason,
		Drifted:        c.drifted(record),
		NeedsFresh:     mayUndoAdmission || c.intent.HasUncheckedNulls(),
		UsesLiveValues: ignores || keepsRewrites || c.live.lacksOurs,
		Explained:      rewrites.explained,
		KeepsUnproven:  rewrites.unproven,
		Apply:          c.want,
		Owned:          withoutAdded(c.want, rewrites.want),
		comparison:     &c,
		removals:       removals,
	}
	var certain []string
	d.ImmutableFields, certain = d.immutableFields()
	dependsOnOwners := d.Removes() || !d.Explained
	d.UsesLiveValues = d.UsesLiveValues || len(d.ImmutableFields) > 0 || dependsOnOwners && c.live.mayHideOwners(record)
	// A field that the caller calls immutable may come back as a default when we drop it.
	d.NeedsFresh = d.NeedsFresh || len(certain) > 0 && len(c.intent.Immutable) > 0 && !request.AskedForFresh
	if len(certain) > 0 && !d.NeedsFresh {
		d.Verdict, d.ImmutableFields = Immutable, certain
		d.Reason = strings.Join(certain, ", ") + " cannot change"
		return d
	}

	if why := d.reasonToPatch(); why != "" {
		d.Verdict, d.Reason, d.UsesLiveValues = Patch, d.Reason+"; "+why, true
		d.AtomicCheck, d.DefaultsCheck = removals.atomicCheck(), removals.defaultsCheck()
		d.NeedsDryRun = removals.needsDryRun()
	}
	return d
}

// withoutAdded returns completed without the fields of its spec that want lacks.
func withoutAdded(completed, want *tree.Node) *tree.Node {
	if completed == want {
		return want
	}
	owned := completed.Clone()
	for _, field := range completed.Get("spec").Items() {
		if want.Get("spec", field.Name) == nil {
			owned.Get("spec").Delete(field.Name)
		}
	}
	if want.Get("spec") == nil {
		owned.Delete("spec")
	}
	return owned
}

// SendsTheSameAs reports whether two decisions to write ask the server for the same change.
func (d Decision) SendsTheSameAs(other Decision) bool {
	return tree.Equal(d.Apply, other.Apply) && tree.Equal(d.removals.predicted(), other.removals.predicted())
}
