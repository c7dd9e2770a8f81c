package ensure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// Someone has added a sidecar to a StatefulSet. Recreate makes the new one from the
// desired object, so that goes, and the pods roll. GrowClaims must restart nothing.
// So it creates a copy of the old object that differs only in its sizes, and gives
// that the old managedFields. Whatever else is desired is then an ordinary update.

// copyWithSizes returns the server's whole object, with fields that the caller's Go type may lack.
func (c *call) copyWithSizes(ctx context.Context, live client.Object, sizes claimSizes) (*unstructured.Unstructured, error) {
	whole, err := c.readWhole(ctx, live)
	if err != nil {
		return nil, err
	}
	copied := whole.DeepCopy()
	templates, _, err := unstructured.NestedSlice(copied.Object, "spec", "volumeClaimTemplates")
	if err != nil {
		return nil, err
	}
	for _, item := range templates {
		template, _ := item.(map[string]any) // the server has validated it
		name, _, _ := unstructured.NestedString(template, "metadata", "name")
		size := sizes[name]
		if err := unstructured.SetNestedField(template, size.String(), "spec", "resources", "requests", "storage"); err != nil {
			return nil, err
		}
	}
	return copied, unstructured.SetNestedSlice(copied.Object, templates, "spec", "volumeClaimTemplates")
}

// creatable leaves out what the server sets, and the finalizers, whose controllers have released the old object.
func (c *call) creatable(copied *unstructured.Unstructured) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	c.named(obj)
	obj.SetLabels(copied.GetLabels())
	obj.SetAnnotations(copied.GetAnnotations())
	obj.SetOwnerReferences(copied.GetOwnerReferences())
	obj.Object["spec"] = copied.DeepCopy().Object["spec"]
	return obj
}

var errCopyWouldRoll = errors.New("a webhook would give the new StatefulSet another pod template, which would restart its pods")

// checkCopy tries what only the copy takes: its create, and the annotation on the old object.
func (c *call) checkCopy(ctx context.Context, live client.Object, copied *unstructured.Unstructured) error {
	if _, err := c.sendMarks(ctx, live, map[string]string{plan.HandoverAnnotation: ""}, true); err != nil {
		return err
	}
	e, probe := c.set.ensurer, c.creatable(copied)
	probe.SetName(c.previewName())
	if err := e.client.Create(ctx, probe, client.DryRunAll, client.FieldOwner(e.manager), unobserved{}); err != nil {
		return fmt.Errorf("not replaced, as the new object could not be shown to work: %w", err)
	}
	before, _, _ := unstructured.NestedFieldNoCopy(copied.Object, "spec", "template")
	after, _, _ := unstructured.NestedFieldNoCopy(probe.Object, "spec", "template")
	if !equality.Semantic.DeepEqual(before, after) {
		return errCopyWouldRoll
	}
	return nil
}

// createCopy has the call start over, to go on as with any live object. It
// returns nil if the server refuses the copy, which the desired object may cure.
func (c *call) createCopy(ctx context.Context) error {
	copied := &unstructured.Unstructured{}
	if err := copied.UnmarshalJSON(c.handover.Object); err != nil {
		return err
	}
	e, obj := c.set.ensurer, c.creatable(copied)
	annotate(obj, plan.HandoverAnnotation, string(copied.GetUID()))
	c.willWrite()
	err := e.client.Create(ctx, obj, client.FieldOwner(e.manager), unobserved{})
	if isDeniedByAdmission(err) {
		return nil
	}
	if err != nil {
		return err
	}
	c.halfWritten = outcome{action: Created, changes: plan.Changes{Paths: []string{"spec.volumeClaimTemplates"}}}
	c.lastLive = obj
	return errReadAgain
}

// restoreManagedFields is for a live object that was created as a copy. The create has made every field ours.
func (c *call) restoreManagedFields(ctx context.Context, live client.Object) (client.Object, error) {
	if c.handover == nil || !c.handover.Copy {
		return live, nil
	}
	old := c.handover.old
	isCopy := live.GetUID() != old.GetUID() && live.GetAnnotations()[plan.HandoverAnnotation] == string(old.GetUID())
	entries := slices.DeleteFunc(slices.Clone(old.GetManagedFields()), func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "status" })
	if !isCopy || len(entries) == 0 {
		return live, nil
	}
	value, err := json.Marshal(entries)
	if err != nil {
		return nil, err
	}
	return c.patchMarked(ctx, live, plan.Operation{Op: "add", Path: "/metadata/managedFields", Value: value})
}
