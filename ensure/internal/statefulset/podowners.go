package statefulset

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
)

// Between the deletion of a StatefulSet and the create of its replacement, the pods belong
// to nobody. If the owner were deleted then, they would run for ever. So they get a
// plain reference to the owner first. One to the replacement then takes its place.

// AddOwnerToPods gives the live StatefulSet's pods the reference.
func AddOwnerToPods(ctx context.Context, a *converge.Attempt) error {
	references, err := json.Marshal([]metav1.OwnerReference{a.Set.Owner.Reference()})
	if err != nil {
		return err
	}
	err = patchOwners(ctx, a, references, func(pod *corev1.Pod) bool { return metav1.IsControlledBy(pod, a.Live.Object) })
	if kubeio.CannotRead(err) || kubeio.IsRefusal(err) { // nothing is lost without it, so a policy on pods must not hold up the StatefulSet
		// Where owner reference permissions are enforced, setting one takes delete.
		a.LogMissingRight(ctx, "list, patch, delete", "pods", "make the pods go with the owner, should that be deleted before the object is created again")
		return nil
	}
	return err
}

// RemoveOwnerFromPods has the pods refer to the live StatefulSet alone, also if that has yet to adopt them.
func RemoveOwnerFromPods(ctx context.Context, a *converge.Attempt) error {
	set, owner := a.Live.Object, a.Set.Owner.UID()
	references := fmt.Appendf(nil, `[{"$patch":"delete","uid":%q},{"apiVersion":"apps/v1","kind":"StatefulSet","name":%q,"uid":%q}]`, owner, a.Name, set.GetUID())
	err := patchOwners(ctx, a, references, func(pod *corev1.Pod) bool {
		_, isMember := OrdinalIn(pod.Name, a.Name)
		return isMember && kubeio.HasOwner(pod, owner) && (metav1.GetControllerOfNoCopy(pod) == nil || metav1.IsControlledBy(pod, set))
	})
	if kubeio.CannotRead(err) || kubeio.IsRefusal(err) {
		return nil // then we did not add any either
	}
	return err
}

// patchOwners merges a list into the owner references of the chosen pods.
func patchOwners(ctx context.Context, a *converge.Attempt, references []byte, isChosen func(*corev1.Pod) bool) error {
	if !a.Is(kubeio.StatefulSet) || a.Set.Owner.UID() == "" || !a.Writer.Stores() {
		return nil
	}
	set, err := Of(a.Live.Content())
	if err != nil {
		return err
	}
	pods, err := SelectedPods(ctx, &a.Reader, set.Spec.Selector)
	for _, pod := range pods {
		if !isChosen(&pod) {
			continue
		}
		patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"ownerReferences":%s}}`, pod.UID, references)
		if err := a.Writer.To(a.Beside(kubeio.Pod, pod.Name)).MergeStrategically(ctx, patch); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("setting the owners of pod %s: %w", pod.Name, err)
		}
	}
	return err
}
