package ensure

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Between Recreate's deletion of a StatefulSet and its create, the pods belong to
// nobody. If the owner were deleted then, they would run for ever. So they get a
// plain reference to the owner first. It comes off again once the replacement has
// adopted them, as it would keep them alive after a deletion of that.

// preparePods comes before the deletion of any object.
func (c *call) preparePods(ctx context.Context, d deletion, propagation metav1.DeletionPropagation) (err error) {
	switch {
	case c.GroupKind != statefulSetKind || c.set.owner == nil || !canOwn(c.set.owner):
		return nil
	case d.keepsPods && c.wantsReference():
		c.podsReferToOwner, err = c.addOwnerToPods(ctx, d.live)
	case propagation != metav1.DeletePropagationOrphan:
		// The process that added the references may have ended before it removed them.
		err = c.removeOwnerFromPods(ctx, d.live)
	}
	return err
}

// addOwnerToPods reports whether any pod has the reference now.
func (c *call) addOwnerToPods(ctx context.Context, statefulSet client.Object) (bool, error) {
	reference, err := json.Marshal(c.set.plainReference())
	if err != nil {
		return false, err
	}
	patched, err := c.patchPodOwners(ctx, statefulSet, reference, func(*corev1.Pod) bool { return true })
	if cannotList(err) || isRefusal(err) { // a policy on pods must not hold up the StatefulSet
		// Where owner reference permissions are enforced, setting one takes delete.
		c.logMissingRight("list, patch, delete", "pods", "make the pods go with the owner, should that be deleted before the object is created again")
		err = nil
	}
	return patched > 0, err
}

func (c *call) removeOwnerFromPods(ctx context.Context, statefulSet client.Object) error {
	owner := c.set.owner.GetUID()
	removal := fmt.Appendf(nil, `{"$patch":"delete","uid":%q}`, owner)
	_, err := c.patchPodOwners(ctx, statefulSet, removal, func(pod *corev1.Pod) bool { return hasOwner(pod, owner) })
	if cannotList(err) || isRefusal(err) {
		return nil // then we did not add any either
	}
	return err
}

// patchPodOwners merges one item into the owner references of the chosen pods of a StatefulSet, and counts them.
func (c *call) patchPodOwners(ctx context.Context, statefulSet client.Object, item []byte, chosen func(*corev1.Pod) bool) (int, error) {
	set, err := asStatefulSet(statefulSet)
	if err != nil {
		return 0, err
	}
	pods, err := c.podsOf(ctx, set)
	if err != nil {
		return 0, err
	}

	e, patched := c.set.ensurer, 0
	for _, pod := range pods {
		if !chosen(&pod) {
			continue
		}
		target := &unstructured.Unstructured{}
		target.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("Pod"))
		target.SetNamespace(pod.Namespace)
		target.SetName(pod.Name)
		patch := client.RawPatch(types.StrategicMergePatchType, fmt.Appendf(nil, `{"metadata":{"uid":%q,"ownerReferences":[%s]}}`, pod.UID, item))
		err := e.client.Patch(ctx, target, patch, client.FieldOwner(e.manager), unobserved{})
		if client.IgnoreNotFound(err) != nil {
			return patched, fmt.Errorf("setting the owners of pod %s: %w", pod.Name, err)
		}
		patched++
	}
	return patched, nil
}
