package ensure

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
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
	copied := withOwnPolicy(whole).(*unstructured.Unstructured)
	return copied, setSizes(copied, sizes)
}

// setSizes takes a StatefulSet that is known to convert to its Go type.
func setSizes(set *unstructured.Unstructured, sizes claimSizes) error {
	templates, _, err := unstructured.NestedSlice(set.Object, "spec", "volumeClaimTemplates")
	if err != nil {
		return err
	}
	for _, item := range templates {
		template, _ := item.(map[string]any)
		name, _, _ := unstructured.NestedString(template, "metadata", "name")
		size := sizes[name]
		if err := unstructured.SetNestedField(template, size.String(), "spec", "resources", "requests", "storage"); err != nil {
			return err
		}
	}
	return unstructured.SetNestedSlice(set.Object, templates, "spec", "volumeClaimTemplates")
}

// creatable leaves out what the server sets, and the finalizers, whose controllers have released the old object.
func (c *call) creatable(copied *unstructured.Unstructured) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	c.named(obj)
	obj.SetLabels(copied.GetLabels())
	// The digest vouches for the old sizes, and would hide that a caller has gone back to them.
	annotations := copied.GetAnnotations()
	delete(annotations, marks.DigestAnnotation)
	delete(annotations, marks.DeletionAnnotation)
	obj.SetAnnotations(annotations)
	obj.SetOwnerReferences(copied.GetOwnerReferences())
	obj.Object["spec"] = copied.DeepCopy().Object["spec"]
	return obj
}

var errCopyWouldRoll = errors.New("a webhook would give the new StatefulSet another pod template, which would restart its pods")

// checkCopy tries what only the copy takes: its create, and the annotation on the old object.
func (c *call) checkCopy(ctx context.Context, live client.Object, copied *unstructured.Unstructured) error {
	if _, err := c.sendMarks(ctx, live, map[string]string{marks.HandoverAnnotation: ""}, true); err != nil {
		return err
	}
	e, probe := c.set.ensurer, c.creatable(copied)
	probe.SetName(c.previewName())
	annotate(probe, marks.HandoverAnnotation, string(live.GetUID()))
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
// returns nil if the desired object is to be created instead.
func (c *call) createCopy(ctx context.Context) error {
	copied := &unstructured.Unstructured{}
	if err := copied.UnmarshalJSON(c.handover.Object); err != nil {
		return err
	}
	isOfUse, err := c.hasPodsToKeep(ctx, copied)
	if err != nil || !isOfUse {
		return err
	}
	e, obj := c.set.ensurer, c.creatable(copied)
	annotate(obj, marks.HandoverAnnotation, string(copied.GetUID()))
	c.willWrite()
	err = e.client.Create(ctx, obj, client.FieldOwner(e.manager), unobserved{})
	switch {
	case isDeniedByAdmission(err) && c.recreateIf != nil && c.recreateIf(copyOf(c.handover.old), []string{"spec.volumeClaimTemplates"}):
		return nil
	case isDeniedByAdmission(err):
		return fmt.Errorf("its pods run without it, as its copy with the new sizes is refused; "+
			"allow that, or add ensure.Recreate to create the desired object, which may restart them: %w", err)
	case err != nil:
		return err
	}
	c.halfWritten = outcome{action: Created, changes: plan.Changes{Paths: []string{"spec.volumeClaimTemplates"}}}
	c.lastLive = obj
	return errReadAgain
}

// hasPodsToKeep is false if the copy would only start pods of an old template, as
// when the StatefulSet was given up halfway and its name is used again much later.
func (c *call) hasPodsToKeep(ctx context.Context, copied *unstructured.Unstructured) (bool, error) {
	set, err := asStatefulSet(copied)
	if err != nil || set.Status.Replicas == 0 {
		return true, err
	}
	selector, err := metav1.LabelSelectorAsSelector(set.Spec.Selector)
	if err != nil {
		return false, err
	}
	var pods corev1.PodList
	err = c.listDirect(ctx, &pods, client.MatchingLabelsSelector{Selector: selector})
	if cannotList(err) {
		return true, nil
	}
	return len(pods.Items) > 0, err
}

// restoreManagedFields is for a live object that was created as a copy. The create has made every field ours.
func (c *call) restoreManagedFields(ctx context.Context, live client.Object) (client.Object, error) {
	if c.handover == nil || !c.handover.Copy {
		return live, nil
	}
	old := c.handover.old
	isCopy := live.GetUID() != old.GetUID() && live.GetAnnotations()[marks.HandoverAnnotation] == string(old.GetUID())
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
