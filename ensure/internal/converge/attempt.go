package converge

import (
	"context"
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/readiness"
)

// An Attempt is one time round the loop of [Call.Run].
type Attempt struct {
	*Call
	// Live is what the attempt has read, or what its last write has left.
	Live kubeio.Live
}

// Read reads the object into Live, past the cache if the call has had a reason to.
func (a *Attempt) Read(ctx context.Context) error {
	live, err := a.Reader.Read(ctx)
	if err != nil && !a.Writer.IsDueToDryRun(err) {
		return err
	}
	a.Live = live
	return nil
}

// Wait returns an error that ends the call as Skipped, with a status that is not ready.
func (a *Attempt) Wait(reason, message string) error {
	status := readiness.Waiting(reason, a.String()+": "+message)
	return &wait{Outcome{Write: Write{Action: Skipped}, Object: a.Live.Object, Status: &status, IsHeldBack: reason == readiness.ReasonPaused}}
}

// HoldBack is Wait for an object that cannot be ready until a pause ends.
func (a *Attempt) HoldBack(what string) error {
	return a.Wait(readiness.ReasonPaused, what+" during the pause")
}

// collectedWithin is far longer than the garbage collector takes, unless it has missed a deletion.
const collectedWithin = time.Minute

// WaitForCollector is Wait for an object that an earlier owner of the same name has left.
func (a *Attempt) WaitForCollector() error {
	const whose = "belongs to an earlier owner of the same name, "
	created := a.Set.Owner.Object.GetCreationTimestamp()
	if created.IsZero() || time.Since(created.Time) < collectedWithin {
		return a.Wait(readiness.ReasonTerminating, whose+"and has yet to be garbage collected")
	}
	err := a.Wait(readiness.ReasonTerminating, whose+"and has not been garbage collected; remove its owner reference to go on with it, or delete it to start anew")
	asWait(err).outcome.Status.State = readiness.Failed
	return err
}

// What a call can wait for.
const (
	OwnerIsBeingDeleted = "its owner is being deleted"
	WillBeCreatedAgain  = "is being deleted, and will be created again once it is gone"
)

// CheckWritable returns a wait or an error, unless the call may write the live object, or create it.
func (a *Attempt) CheckWritable(ctx context.Context) error {
	live, o := a.Live.Object, a.Set.Owner
	switch {
	case live == nil && a.Set.IsPaused:
		return a.HoldBack("is not created")
	case o.IsTerminating():
		return a.Wait(readiness.ReasonTerminating, OwnerIsBeingDeleted)
	case live == nil:
		return a.checkVanished(ctx)
	}
	ownership, err := a.Child.Check(a.Live)
	if err == nil {
		err = a.Child.CheckIsUnclaimed(ctx, a.GroupKind, live)
	}
	switch {
	case live.GetDeletionTimestamp() != nil && (err != nil || ownership == owner.EarlierOwner):
		return a.Wait(readiness.ReasonTerminating, "another object of this name is being deleted")
	case live.GetDeletionTimestamp() != nil:
		return a.Wait(readiness.ReasonTerminating, WillBeCreatedAgain)
	case err != nil:
		return err
	case ownership == owner.EarlierOwner:
		return a.WaitForCollector()
	case a.Child.HasReference(live):
		return nil
	}

	// We are about to add a reference to the owner. A deletion of the owner with
	// --cascade=orphan removes those, perhaps before the cache shows that deletion.
	current, err := o.Read(ctx)
	if err != nil || o.Stays(current) || current == nil && kubeio.WasNeverStored(o.Object) {
		return err
	}
	return a.Wait(readiness.ReasonTerminating, OwnerIsBeingDeleted)
}

// checkVanished reads the owner if someone else has deleted the object. That is the garbage collector, if it cannot find the owner.
func (a *Attempt) checkVanished(ctx context.Context) error {
	if a.Set.Memory.matches.Get(a.Identity).uid == 0 {
		return nil
	}
	err := a.CheckOwnerStays(ctx)
	if err == nil {
		a.Forget()
	}
	return err
}

// CheckOwnerStays returns a wait or an error if the server shows that the garbage collector would take a new object.
func (a *Attempt) CheckOwnerStays(ctx context.Context) error {
	o := a.Set.Owner
	if !a.Child.WantsReference() || !o.IsStored() {
		return nil
	}
	current, err := o.Read(ctx)
	switch {
	case err != nil:
		return err
	case current == nil:
		return owner.ErrElsewhere
	case !o.Stays(current):
		return a.Wait(readiness.ReasonTerminating, OwnerIsBeingDeleted)
	}
	return nil
}

// Forget drops what is remembered of an object that is gone for a known reason.
func (a *Attempt) Forget() { a.rememberMatch(match{}) }

// Merge sends a merge patch of the very version of Live, and makes the reply Live.
func (a *Attempt) Merge(ctx context.Context, content *tree.Node) error {
	reply, err := a.Writer.Merge(ctx, content, a.Live.Pin())
	if err == nil && reply.Object != nil {
		a.Live = reply
	}
	return err
}

// Edit is Merge for a patch that counts as an update of one path.
func (a *Attempt) Edit(ctx context.Context, content *tree.Node, path string) error {
	err := a.Merge(ctx, content)
	if err == nil {
		a.Record(Write{Action: Updated, Changes: plan.Changes{Paths: []string{path}}})
	}
	return err
}

// Lists are the lists in an object's metadata. One that is nil is left as it is.
type Lists struct {
	Finalizers      []string                    `json:"finalizers,omitzero"`
	OwnerReferences []metav1.OwnerReference     `json:"ownerReferences,omitzero"`
	ManagedFields   []metav1.ManagedFieldsEntry `json:"managedFields,omitzero"`
}

// Patch returns a merge patch that replaces the lists.
func (l Lists) Patch() *tree.Node {
	data, _ := json.Marshal(map[string]Lists{"metadata": l}) // it has come as JSON
	patch, _ := tree.FromJSON(data)
	return patch
}

// Annotations returns a merge patch that sets these.
func Annotations(annotations map[string]string) *tree.Node {
	content := &tree.Node{Kind: tree.Object}
	for name, value := range annotations {
		content.Put(tree.NewString(name, value), "metadata", "annotations")
	}
	return content
}
