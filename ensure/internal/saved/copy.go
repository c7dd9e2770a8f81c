// Package saved keeps an object while it is being replaced: in memory, and for a later process in a
// ConfigMap or Secret beside it. That holder lacks the set's label, so pruning does not see it.
package saved

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/redact"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// A Copy is the content of a holder. Its JSON is a stored format.
type Copy struct {
	Owner types.UID `json:"owner,omitempty"`
	// IsMarked is false if a policy refused the annotation on the old object. The new one then gets none, as it might not come off.
	IsMarked bool `json:"marked,omitempty"`
	// IsVerbatim says that the object is to be created as it is, and not only inherited from.
	IsVerbatim bool            `json:"copy,omitempty"`
	JSON       json.RawMessage `json:"object"`

	// Object is JSON in the caller's Go type. It is nil if the holder has been emptied.
	Object client.Object `json:"-"`

	holder kubeio.Fresh
}

// GoesWithOwner reports whether the holder has an owner reference.
func (c *Copy) GoesWithOwner() bool { return len(c.holder.Object().GetOwnerReferences()) > 0 }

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

// A Slot is the place in which one call's object is saved.
type Slot struct {
	call   *converge.Call
	memory *Memory
}

func (m *Memory) Slot(call *converge.Call) Slot { return Slot{call, m} }

// holder is a Secret for content that those who may read ConfigMaps may not be meant to see.
func (s Slot) holder() kubeio.Target {
	c, kind := s.call, kubeio.ConfigMap
	if c.Is(kubeio.Secret) || kube.BuiltInType(c.GVK()) == nil {
		kind = kubeio.Secret
	}
	return c.Beside(kind, marks.SavedCopy(c.Set.Owner.Label, c.GroupKind, c.Name))
}

// Read reads past the cache. It returns nil if there is no copy.
func (s Slot) Read(ctx context.Context) (*Copy, error) {
	target := s.holder()
	live, err := s.call.Reader.Beside(ctx, target)
	if err != nil {
		return nil, fmt.Errorf("looking for a saved copy of it: %w", err)
	}
	s.noteExistence(live.Object != nil)
	if live.Object == nil {
		return nil, nil
	}

	found := &Copy{}
	if found.holder, err = live.Fresh(); err != nil {
		return nil, err
	}
	// The error has no cause, as that could quote a Secret.
	if live.Object.GetLabels()[marks.SavedCopyLabel] != s.call.Set.Owner.Label || !s.decode(live, found) {
		return nil, fmt.Errorf("%s %s has the name of its saved copy, and is none; restore that, or delete it to go on without", target.Kind, target.Name)
	}
	return found, nil
}

func (s Slot) decode(holder kubeio.Live, into *Copy) (ok bool) {
	whole, err := holder.Whole()
	if err != nil {
		return false
	}
	text, _, err := unstructured.NestedString(whole.Object, "data", marks.SavedCopyKey)
	if err != nil || text == "" {
		return err == nil
	}
	data := []byte(text)
	if s.holder().Is(kubeio.Secret) {
		data, err = base64.StdEncoding.DecodeString(text)
	}
	into.Object = s.call.Blank()
	ok = err == nil && json.Unmarshal(data, into) == nil && utiljson.Unmarshal(into.JSON, into.Object) == nil && into.Object.GetUID() != ""
	s.call.Reader.Conceal(kubeio.WithKind(into.Object, s.call.GVK()))
	return ok
}

// Save creates the holder of a copy that has its Object.
func (s Slot) Save(ctx context.Context, saved *Copy) error {
	return s.create(ctx, s.call.Writer, saved)
}

func (s Slot) create(ctx context.Context, writer kubeio.Writer, saved *Copy) (err error) {
	c, target := s.call, s.holder()
	saved.Owner = c.Set.Owner.UID()
	if saved.JSON, err = json.Marshal(saved.Object); err != nil {
		return err
	}
	data, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	text := string(data)
	if target.Is(kubeio.Secret) {
		text = base64.StdEncoding.EncodeToString(data)
	}
	holder := target.Unstructured()
	holder.Object["data"] = map[string]any{marks.SavedCopyKey: text}
	holder.SetLabels(map[string]string{marks.SavedCopyLabel: c.Set.Owner.Label})
	kubeio.Annotate(holder, "kubernetes.io/description", "Holds "+c.String()+" while that is being replaced. It is removed afterwards.")
	if c.Child.WantsReference() {
		holder.SetOwnerReferences([]metav1.OwnerReference{c.Set.Owner.Reference()})
	}

	s.noteExistence(true)
	created, err := writer.To(target).Create(ctx, holder)
	if kubeio.IsDeniedByAdmission(err) && target.Is(kubeio.Secret) {
		err = redact.Secrets(holder).Error(err)
	}
	if err != nil {
		return fmt.Errorf("saving a copy of it: %w", err)
	}
	saved.holder, err = created.Fresh()
	return err
}

var errNoNamespace = wayout.ForAuthor(errors.New("it has no namespace to be saved in"), "ignore none of its fields, or replace it with Set.Absent")

// Try sends each request that saving a copy takes as a dry run, since a holder that could be created
// and never deleted would do harm. It returns the copy that is there already, or nil.
func (s Slot) Try(ctx context.Context, saved *Copy) (earlier *Copy, err error) {
	if s.call.Namespace == "" {
		return nil, errNoNamespace
	}
	if earlier, err = s.Read(ctx); err != nil {
		return nil, err
	}
	// The server checks the right before it looks for the object.
	if err := s.call.Writer.To(s.holder()).TryDelete(ctx, metav1.DeletePropagationBackground); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	return earlier, client.IgnoreAlreadyExists(s.create(ctx, s.call.Writer.Try(), saved))
}

// Delete deletes the very version of the holder that was read or saved. It takes nil for none.
func (s Slot) Delete(ctx context.Context, saved *Copy) error {
	if saved == nil {
		return nil
	}
	target := s.holder()
	logger, writer := log.FromContext(ctx).WithValues("object", s.call.String(), "kind", target.Kind, "name", target.Name), s.call.Writer.To(target)
	logger.V(1).Info("Deleting a saved copy")
	err := writer.Delete(ctx, saved.holder, metav1.DeletePropagationBackground)
	if kubeio.IsDeniedByAdmission(err) {
		// The object must not be held up by that, nor a later one inherit from the copy.
		empty := &tree.Node{Kind: tree.Object}
		empty.Put(tree.NewString(marks.SavedCopyKey, ""), "data")
		_, emptyErr := writer.Merge(ctx, empty, kubeio.Pin{UID: saved.holder.Object().GetUID()})
		logger.Error(err, "Cannot delete a saved copy; delete it by hand", "emptied", emptyErr == nil)
	} else if err != nil {
		return fmt.Errorf("deleting its saved copy: %w", err)
	}
	return nil
}

// Discard deletes any copy of an object that is to go for good, so that nothing is handed on. live is nil if that has gone.
func (s Slot) Discard(ctx context.Context, live client.Object) error {
	if !s.call.Writer.Stores() || s.call.Set.IsPaused {
		return nil
	}
	marked := cmp.Or(live, s.memory.get(s.call.Identity).object)
	if marked != nil && kubeio.HasAnnotation(marked, marks.HandoverAnnotation) || live == nil && s.mayHoldSecret(ctx) {
		found, err := s.Read(ctx)
		if err != nil && !kubeio.CannotRead(err) {
			return err
		}
		if err := s.Delete(ctx, found); err != nil {
			return err
		}
	}
	s.Remember(nil)
	return nil
}

// mayHoldSecret reports whether an earlier process may have left a copy of a Secret. That is a
// Secret too, so a cache of all Secrets can tell. Behind a filtered one, each process must look once.
func (s Slot) mayHoldSecret(ctx context.Context) bool {
	c := s.call
	if !c.Is(kubeio.Secret) {
		return false
	}
	if c.Set.Cluster.IsFiltered {
		return !s.memory.isEmpty.Get(s.holder().Identity)
	}
	inCallersType := c.Target
	inCallersType.Name = s.holder().Name
	_, err := c.Set.Cluster.Cached(ctx, inCallersType)
	return err == nil
}

// noteExistence records whether a Secret's copy exists, so that Discard need not ask the server in every reconcile.
func (s Slot) noteExistence(exists bool) {
	if s.call.Set.Cluster.IsFiltered && s.call.Is(kubeio.Secret) {
		s.memory.isEmpty.Set(s.holder().Identity, !exists)
	}
}
