package statefulset

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
)

// Between the deletion of a StatefulSet and the create of its replacement, the pods belong
// to nobody. If the owner were deleted then, they would run for ever. So they get a
// plain reference to the owner first. It comes off again once the replacement has
// adopted them, as it would keep them alive after a deletion of that.

// AddOwnerToPods gives the live StatefulSet's pods the reference, and reports whether any has it now.
func AddOwnerToPods(ctx context.Context, a *converge.Attempt) (bool, error) {
	reference, err := json.Marshal(a.Set.Owner.Reference())
	if err != nil {
		return false, err
	}
	patched, err := patchOwners(ctx, a, reference, func(*corev1.Pod) bool { return true })
	if kubeio.CannotRead(err) || kubeio.IsRefusal(err) { // a policy on pods must not hold up the StatefulSet
		// Where owner reference permissions are enforced, setting one takes delete.
		a.LogMissingRight(ctx, "list, patch, delete", "pods", "make the pods go with the owner, should that be deleted before the object is created again")
		err = nil
	}
	return patched > 0, err
}

// RemoveOwnerFromPods takes the reference off the live StatefulSet's pods.
func RemoveOwnerFromPods(ctx context.Context, a *converge.Attempt) error {
	uid := a.Set.Owner.UID()
	removal := fmt.Appendf(nil, `{"$patch":"delete","uid":%q}`, uid)
	_, err := patchOwners(ctx, a, removal, func(pod *corev1.Pod) bool { return kubeio.HasOwner(pod, uid) })
	if kubeio.CannotRead(err) || kubeio.IsRefusal(err) {
		return nil // then we did not add any either
	}
	return err
}

// patchOwners merges one item into the owner references of the chosen pods, and counts them.
func patchOwners(ctx context.Context, a *converge.Attempt, item []byte, isChosen func(*corev1.Pod) bool) (patched int, _ error) {
	if !a.Is(kubeio.StatefulSet) || a.Set.Owner.UID() == "" || !a.Writer.Stores() {
		return 0, nil
	}
	set, err := Of(a.Live.Content())
	if err != nil {
		return 0, err
	}
	pods, err := Pods(ctx, &a.Reader, set)
	for _, pod := range pods {
		if !isChosen(&pod) {
			continue
		}
		patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"ownerReferences":[%s]}}`, pod.UID, item)
		if err := a.Writer.To(a.Beside(kubeio.Pod, pod.Name)).MergeStrategically(ctx, patch); client.IgnoreNotFound(err) != nil {
			return patched, fmt.Errorf("setting the owners of pod %s: %w", pod.Name, err)
		}
		patched++
	}
	return patched, err
}
