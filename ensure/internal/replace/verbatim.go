package replace

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/remove"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// Someone has added a sidecar to a StatefulSet. A new one that is made from the desired object
// lacks it, and the pods roll. To restart nothing, the new one must be a copy of the old that differs
// only where it has to, with the old managedFields. Whatever else is desired is then an ordinary update.

// UseCopy has the replacement be the server's StatefulSet as edit changes it. It tries what only that takes.
func (r *Replacement) UseCopy(ctx context.Context, edit func(client.Object) error) error {
	a := r.attempt
	if kubeio.IsFake(a.Live.Object) {
		return nil
	}
	whole, err := a.Live.Whole()
	if err != nil {
		return err
	}
	r.verbatim = remove.UndoRetain(whole).(*unstructured.Unstructured)
	if err := edit(r.verbatim); err != nil {
		return err
	}
	if _, err := a.Writer.Try().Merge(ctx, converge.Annotations(map[string]string{marks.HandoverAnnotation: ""}), a.Live.Pin()); err != nil {
		return err
	}
	probe := a.creatable(r.verbatim)
	probe.SetName(a.FreeName())
	if _, err := a.Writer.Try().Create(ctx, probe); err != nil {
		return fmt.Errorf("not replaced, as the new object could not be shown to work: %w", err)
	}

	before, _, _ := unstructured.NestedFieldNoCopy(r.verbatim.Object, "spec", "template")
	after, _, _ := unstructured.NestedFieldNoCopy(probe.Object, "spec", "template")
	r.deletion.Changes.Restarts = !equality.Semantic.DeepEqual(before, after)
	if r.deletion.Changes.Restarts && r.CheckAllowed() != nil {
		return r.cause.Refuse("nothing was changed, as a webhook would give the new StatefulSet another pod template, which would restart its pods",
			"add ensure.Recreate to accept that")
	}
	return nil
}

// creatable leaves out what the server sets, and the finalizers, whose controllers have released the old object.
func (a *Attempt) creatable(copied *unstructured.Unstructured) *unstructured.Unstructured {
	obj := a.Unstructured()
	obj.SetLabels(copied.GetLabels())
	obj.SetOwnerReferences(a.Child.CurrentReferences(copied))
	obj.Object["spec"] = runtime.DeepCopyJSONValue(copied.Object["spec"])
	// The digest vouches for the old content, and would hide that a caller has gone back to it.
	annotations := copied.GetAnnotations()
	delete(annotations, marks.DigestAnnotation)
	delete(annotations, marks.DeletionAnnotation)
	obj.SetAnnotations(annotations)
	kubeio.Annotate(obj, marks.HandoverAnnotation, string(copied.GetUID()))
	return obj
}

const claimTemplates = "spec.volumeClaimTemplates"

// createVerbatim creates a verbatim copy, and has the next attempt go on as with
// any live object. It returns nil if the desired object is to be created instead.
func (a *Attempt) createVerbatim(ctx context.Context) error {
	if !a.found.IsVerbatim {
		return nil
	}
	copied := &unstructured.Unstructured{}
	if err := copied.UnmarshalJSON(a.found.JSON); err != nil {
		return err
	}
	if isOfUse, err := a.hasPodsToKeep(ctx, copied); err != nil || !isOfUse {
		return err
	}
	created, err := a.Writer.Create(ctx, a.creatable(copied))
	switch {
	case kubeio.IsDeniedByAdmission(err) && a.Allow != nil && a.Allow(kubeio.Copy(a.Previous()), []string{claimTemplates}):
		return nil
	case kubeio.IsDeniedByAdmission(err):
		return &wayout.Error{
			Cause: fmt.Errorf("its pods run without it, as its copy with the new sizes is refused: %w", err),
			User:  "allow that", Author: "or add ensure.Recreate to create the desired object, which may restart them",
		}
	case err != nil:
		return err
	}
	a.Live = created
	a.Record(converge.Write{Action: converge.Created, Changes: plan.Changes{Paths: []string{claimTemplates}}})
	return converge.ErrNextStep
}

// hasPodsToKeep is false if the copy would only start pods of an old template, as
// when the StatefulSet was given up halfway and its name is used again much later.
func (a *Attempt) hasPodsToKeep(ctx context.Context, copied *unstructured.Unstructured) (bool, error) {
	set, err := statefulset.Of(copied)
	if err != nil || set.Status.Replicas == 0 {
		return true, err
	}
	pods, err := statefulset.SelectedPods(ctx, &a.Reader, set.Spec.Selector)
	if kubeio.CannotRead(err) {
		return true, nil
	}
	return len(pods) > 0, err
}

// restoreManagedFields gives a verbatim copy the entries of the old object. The create has made every field ours.
func (a *Attempt) restoreManagedFields(ctx context.Context) error {
	if a.found == nil || !a.found.IsVerbatim {
		return nil
	}
	live, old := a.Live.Object, a.found.Object
	isCopy := live.GetUID() != old.GetUID() && live.GetAnnotations()[marks.HandoverAnnotation] == string(old.GetUID())
	entries := slices.DeleteFunc(slices.Clone(old.GetManagedFields()), func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "status" })
	if !isCopy || len(entries) == 0 {
		return nil
	}
	value, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	return a.patchMarked(ctx, plan.Operation{Op: "add", Path: "/metadata/managedFields", Value: value})
}
