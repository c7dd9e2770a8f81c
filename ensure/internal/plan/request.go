package plan

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/intent"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Request is what the caller asked for.
type Request struct {
	Desired       client.Object
	GVK           schema.GroupVersionKind
	ClusterScoped bool // so a namespace in Desired is a stray one
	Manager       string
	Set           string                 // the value of marks.SetLabel
	Owner         *metav1.OwnerReference // nil for none
	Disown        *metav1.OwnerReference // an owner that the object is not to refer to, unless Desired does
	Policy        marks.Policy
	GeneratedKeys string // the value of marks.GeneratedAnnotation
	Ignore        []tree.Path
	CreateOnly    bool
	TakeOver      []string
	Immutable     []tree.Path // fields that the caller says cannot be updated

	Observed
}

// Observed is what the cluster has shown so far. A call starts with Live alone,
// and makes a new intent whenever it has learned more.
type Observed struct {
	// Live is the live object, the one that is being replaced, or nil.
	Live client.Object
	// AskedForFresh says that a dry run of a create has been tried. Fresh is its
	// result, or nil if the server refused it.
	AskedForFresh bool
	Fresh         client.Object
	// AppliedWithNulls is the result of a dry run of the apply, where there is no Fresh to show which nulls are stored.
	AppliedWithNulls client.Object
	// SentEmpty and Defaulted have the answers to each [AtomicCheck] and [DefaultsCheck] so far.
	SentEmpty, Defaulted []Answer
	// Refused is why the server has refused an update, if that was over immutable fields.
	Refused Refusal
	// Survivors are fields that we have just dropped, and that stayed; see [Decision.Survivors].
	Survivors []tree.Path
	// UnservedVersions are API versions that entries in managedFields name, and the server no longer knows.
	UnservedVersions []string
	// RefusedRepeats says that the server has refused two list items with one key.
	RefusedRepeats bool
	// IsBusy says that the status changes too fast for a write that is pinned to a resourceVersion.
	IsBusy bool
}

// Intent is the desired content, with the request that it was made for. It does not change once it is made.
type Intent struct {
	*intent.Intent
	request Request
	fresh   *tree.Node // of Observed.Fresh
}

// NewIntent returns an error if the desired object has no JSON form, or an ignored path cannot be in it.
func NewIntent(r Request) (*Intent, error) {
	desired, err := intent.New(intent.Request{
		Desired: r.Desired, GVK: r.GVK, ClusterScoped: r.ClusterScoped, Manager: r.Manager, Set: r.Set, Owner: r.Owner, Disown: r.Disown,
		Policy: r.Policy, GeneratedKeys: r.GeneratedKeys, Ignore: r.Ignore, CreateOnly: r.CreateOnly, Immutable: r.Immutable,
		Live: r.Live, ShowsNulls: cmp.Or(r.Fresh, r.AppliedWithNulls, r.Live), RefusedRepeats: r.RefusedRepeats,
	})
	if err != nil {
		return nil, err
	}
	i := &Intent{Intent: desired, request: r}
	if r.Fresh != nil {
		i.fresh, err = i.TreeOf(r.Fresh)
	}
	return i, err
}

// HasUncheckedNulls reports whether a write must wait for Observed.Fresh to show which nulls to send.
func (i *Intent) HasUncheckedNulls() bool { return i.LeavesOutNulls() && !i.request.AskedForFresh }
