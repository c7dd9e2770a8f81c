// Package saved keeps an object while it is being replaced: in memory, and for a later process in a
// holder beside it. That lacks the set's label, so pruning does not see it.
//
// Whoever can write a holder decides what the operator creates. So it is a ControllerRevision, which the roles
// edit and admin cannot write. But the role view can read one. So a Secret is saved in a Secret, which
// takes no lesser right to write. So is a custom resource, and a ControllerRevision has the hash of that.
package saved

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// A Copy is the content of a holder. Its JSON is a stored format.
type Copy struct {
	Owner types.UID `json:"owner,omitempty"`
	// IsMarked is false if a policy refused the annotation on the old object. The new one then gets none, as it might not come off.
	IsMarked bool `json:"marked,omitempty"`
	// IsVerbatim says that the object is to be created as it is, and not only inherited from.
	IsVerbatim bool            `json:"copy,omitempty"`
	JSON       json.RawMessage `json:"object"`

	// Object is JSON in the caller's Go type. It is nil if the holder has been emptied, or is not believed.
	Object client.Object `json:"-"`

	holders []holder
	// isSpoiled says that the Secret of a custom resource's copy is not the one that was saved.
	isSpoiled bool
}

// GoesWithOwner reports whether the holder has an owner reference.
func (c *Copy) GoesWithOwner() bool { return len(c.holders[0].Object().GetOwnerReferences()) > 0 }

// IsLike reports whether two copies would lead to the same new object. Both must have their JSON.
func (c *Copy) IsLike(other *Copy) bool {
	content := func(c *Copy) *tree.Node {
		root, _ := tree.FromJSON(c.JSON) // nil for an emptied holder
		root.Delete("status")
		for _, name := range []string{"resourceVersion", "generation", "managedFields"} {
			root.Get("metadata").Delete(name)
		}
		root.Get("metadata", "annotations").Delete(marks.HandoverAnnotation)
		root.Get("metadata", "annotations").Delete(marks.DeletionAnnotation)
		return root
	}
	return c.Object != nil && c.Owner == other.Owner && c.IsVerbatim == other.IsVerbatim && tree.Equal(content(c), content(other))
}
