package saved

import (
	"context"
	"encoding/base64"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// A holder is a ControllerRevision, a Secret or a ConfigMap. Each has one key under data.
type holder struct {
	kubeio.Target
	kubeio.Fresh
	data   []byte
	isOurs bool // it has the label and the form that we would give it
}

// readHolder returns one without an Object if there is none.
func (s Slot) readHolder(ctx context.Context, kind schema.GroupVersionKind) (h holder, _ error) {
	h.Target = s.beside(kind)
	live, err := s.call.Reader.Beside(ctx, h.Target)
	if err != nil {
		return h, fmt.Errorf("looking for a saved copy of it: %w", err)
	}
	if h.Fresh, err = live.Fresh(); err != nil || live.Object == nil {
		return h, err
	}
	whole, err := live.Whole()
	if err != nil {
		return h, err
	}
	text, _, err := unstructured.NestedString(whole.Object, "data", marks.SavedCopyKey)
	if h.data = []byte(text); err == nil && h.Is(kubeio.Secret) {
		h.data, err = base64.StdEncoding.DecodeString(text)
	}
	h.isOurs = err == nil && whole.GetLabels()[marks.SavedCopyLabel] == s.call.Set.Owner.Label
	return h, nil
}

func (s Slot) createHolder(ctx context.Context, writer kubeio.Writer, kind schema.GroupVersionKind, data []byte) (h holder, _ error) {
	c, text := s.call, string(data)
	h.Target = s.beside(kind)
	obj := h.Unstructured()
	switch {
	case !h.Is(kubeio.Secret):
		obj.Object["revision"] = int64(1)
	case len(data) > corev1.MaxSecretSize:
		return h, &kubeio.TooLargeError{Size: len(data), Limit: corev1.MaxSecretSize, Advice: "make it smaller first, or give the new object another name"}
	default:
		text = base64.StdEncoding.EncodeToString(data)
	}
	obj.Object["data"] = map[string]any{marks.SavedCopyKey: text}
	obj.SetLabels(map[string]string{marks.SavedCopyLabel: c.Set.Owner.Label})
	kubeio.Annotate(obj, "kubernetes.io/description", "Holds "+c.String()+" while that is being replaced. It is removed afterwards.")
	if c.Child.WantsReference() {
		obj.SetOwnerReferences([]metav1.OwnerReference{c.Set.Owner.Reference()})
	}
	created, err := writer.To(h.Target).Create(ctx, obj)
	if err != nil {
		return h, err
	}
	h.Fresh, err = created.Fresh()
	return h, err
}

// deleteHolder fails only if a later call would believe what is left.
func (s Slot) deleteHolder(ctx context.Context, h holder) error {
	logger, writer := log.FromContext(ctx).WithValues("object", s.call.String(), "kind", h.Kind, "name", h.Name), s.call.Writer.To(h.Target)
	logger.V(1).Info("Deleting a saved copy")
	err := writer.Delete(ctx, h.Fresh, metav1.DeletePropagationBackground)
	if !kubeio.IsRefusal(err) || h.Is(kubeio.ControllerRevision) { // whose data cannot change
		return err
	}
	empty := &tree.Node{Kind: tree.Object}
	empty.Put(tree.NewString(marks.SavedCopyKey, ""), "data")
	if _, emptyErr := writer.Merge(ctx, empty, kubeio.Pin{UID: h.Object().GetUID()}); emptyErr != nil && h.Is(s.call.GVK()) {
		return err
	}
	logger.Error(err, "Cannot delete a saved copy; delete it by hand")
	return nil
}
