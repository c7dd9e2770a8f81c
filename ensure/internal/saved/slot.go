package saved

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// A Slot is the place in which one call's object is saved.
type Slot struct {
	call   *converge.Call
	memory *Memory
}

func (m *Memory) Slot(call *converge.Call) Slot { return Slot{call, m} }

func (s Slot) beside(kind schema.GroupVersionKind) kubeio.Target {
	c := s.call
	return c.Beside(kind, marks.SavedCopy(c.Set.Owner.Label, c.GroupKind, c.Name))
}

// kinds returns those of the holders. The first is believed, and the last has the object.
func (s Slot) kinds() []schema.GroupVersionKind {
	switch {
	case s.call.Is(kubeio.Secret):
		return []schema.GroupVersionKind{kubeio.Secret}
	case kube.BuiltInType(s.call.GVK()) == nil:
		return []schema.GroupVersionKind{kubeio.ControllerRevision, kubeio.Secret}
	}
	return []schema.GroupVersionKind{kubeio.ControllerRevision}
}

// Read reads past the cache. It returns nil if there is no copy.
func (s Slot) Read(ctx context.Context) (*Copy, error) {
	kinds := s.kinds()
	first, err := s.readHolder(ctx, kinds[0])
	if err != nil {
		return nil, err
	}
	if s.noteExistence(first.Object() != nil); first.Object() == nil {
		return s.readOld(ctx)
	}
	found, data := &Copy{holders: []holder{first}}, first.data
	if len(kinds) > 1 && first.isOurs {
		secret, err := s.readHolder(ctx, kinds[1])
		if err != nil {
			return nil, err
		}
		if secret.isOurs {
			found.holders = append(found.holders, secret)
		}
		if data, found.isSpoiled = secret.data, !bytes.Equal(first.data, hashOf(secret.data)); found.isSpoiled {
			return found, nil
		}
	}
	if !first.isOurs || !s.decode(data, found) {
		return nil, errIsNoCopy(first.Target)
	}
	return found, nil
}

// errIsNoCopy has no cause, as that could quote a Secret.
func errIsNoCopy(holder kubeio.Target) error {
	return fmt.Errorf("%s %s has the name of its saved copy, and is none; restore that, or delete it to go on without", holder.Kind, holder.Name)
}

// CheckIntact returns an error if someone has changed or deleted the Secret of a custom resource's copy.
func (c *Copy) CheckIntact() error {
	if !c.isSpoiled {
		return nil
	}
	return fmt.Errorf("the Secret %s no longer has its saved copy; restore that, or delete the ControllerRevision of that name to go on without", c.holders[0].Name)
}

func hashOf(data []byte) []byte { return fmt.Appendf(nil, "%x", sha256.Sum256(data)) }

// decode takes no data for a holder that has been emptied.
func (s Slot) decode(data []byte, into *Copy) (ok bool) {
	if len(data) == 0 {
		return true
	}
	into.Object = s.call.Blank()
	return json.Unmarshal(data, into) == nil && utiljson.Unmarshal(into.JSON, into.Object) == nil && kubeio.WithKind(into.Object, s.call.GVK()).GetUID() != ""
}

// Save creates the holders of a copy that has its Object.
func (s Slot) Save(ctx context.Context, saved *Copy) error {
	return s.create(ctx, s.call.Writer, saved)
}

func (s Slot) create(ctx context.Context, writer kubeio.Writer, saved *Copy) (err error) {
	saved.Owner, saved.holders = s.call.Set.Owner.UID(), nil
	if saved.JSON, err = json.Marshal(saved.Object); err != nil {
		return err
	}
	whole, err := json.Marshal(saved)
	if err != nil {
		return err
	}
	s.noteExistence(true)
	kinds := s.kinds()
	for index, kind := range kinds {
		data := whole
		if index < len(kinds)-1 {
			data = hashOf(whole)
		}
		created, err := s.createHolder(ctx, writer, kind, data)
		if err != nil && (writer.Stores() || !apierrors.IsAlreadyExists(err)) {
			return fmt.Errorf("saving a copy of it: %w", err)
		}
		saved.holders = append(saved.holders, created)
	}
	return nil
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
	for _, kind := range s.kinds() {
		// The server checks the right before it looks for the object.
		if err := s.call.Writer.To(s.beside(kind)).TryDelete(ctx, metav1.DeletePropagationBackground); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	return earlier, s.create(ctx, s.call.Writer.Try(), saved)
}

// Delete deletes the very versions of the holders that were read or saved. It takes nil for none.
func (s Slot) Delete(ctx context.Context, saved *Copy) error {
	if saved == nil {
		return nil
	}
	for _, h := range saved.holders {
		if err := s.deleteHolder(ctx, h); err != nil {
			return fmt.Errorf("deleting its saved copy: %w", err)
		}
	}
	return nil
}

// Discard deletes any copy of an object that is to go for good, so that nothing is handed on. live is nil if that has gone.
func (s Slot) Discard(ctx context.Context, live client.Object) error {
	if !s.call.Writer.Stores() || s.call.Set.IsPaused {
		return nil
	}
	marked := cmp.Or(live, s.memory.get(s.call.Identity).object)
	if marked != nil && kubeio.HasAnnotation(marked, marks.HandoverAnnotation) || live == nil && s.mayHoldSecret() {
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

// mayHoldSecret reports whether an earlier process may have left a copy of a Secret. Each process looks once.
func (s Slot) mayHoldSecret() bool {
	return s.call.Is(kubeio.Secret) && !s.memory.isEmpty.Get(s.beside(kubeio.Secret).Identity)
}

// noteExistence records whether a Secret's copy exists, so that Discard need not ask the server in every reconcile.
func (s Slot) noteExistence(exists bool) {
	if s.call.Is(kubeio.Secret) {
		s.memory.isEmpty.Set(s.beside(kubeio.Secret).Identity, !exists)
	}
}
