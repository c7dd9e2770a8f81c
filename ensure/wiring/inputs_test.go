package wiring_test

import (
	"context"
	"errors"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

// awaitRollouts waits until the pod template has had this many versions, and expects no more.
func (o *operator) awaitRollouts(want int) {
	o.t.Helper()
	count := func() int {
		var list appsv1.ReplicaSetList
		must(o.t, o.admin.List(o.t.Context(), &list, client.InNamespace(o.Namespace)))
		return len(list.Items)
	}
	o.until("the Deployment has rolled", func() bool { return count() >= want })
	o.await("Ready: ")
	o.settles()
	equal(o.t, "ReplicaSets", want, count())
}

func TestRotationRollsPodsWhateverTheManagersFilter(t *testing.T) {
	o := newOperator(t, &appsv1.Deployment{})
	hidden := cache.ByObject{Label: labels.SelectorFromSet(labels.Set{"managed-by": "someone"})}
	o.cache.ByObject = map[client.Object]cache.ByObject{&corev1.Secret{}: hidden, &appsv1.Deployment{}: hidden}
	o.start(o.stamping)
	o.await("InputMissing", "Secret "+o.Namespace+"/db")

	must(t, o.admin.Create(t.Context(), o.secret("first")))
	o.awaitRollouts(1)
	must(t, o.admin.Update(t.Context(), o.secret("second")))
	o.awaitRollouts(2)
	o.patch(o.secret(""), `{"metadata": {"labels": {"only": "metadata"}}}`)
	o.awaitRollouts(2)
	must(t, o.admin.Delete(t.Context(), o.secret("")))
	o.await("InputMissing")
	must(t, o.admin.Create(t.Context(), o.secret("third")))
	o.awaitRollouts(3)
}

func TestStampUsesWhatTheSetHasJustWritten(t *testing.T) {
	o := newOperator(t, &appsv1.Deployment{}, &corev1.Secret{})
	o.start(func(ctx context.Context, children *ensure.Set, shop *fixture.Shop) error {
		if _, err := children.Object(ctx, o.secret(shop.Spec.Image)); err != nil {
			return err
		}
		return o.stamping(ctx, children, shop)
	})
	o.awaitRollouts(1)
	// The image and the Secret change in one reconcile, long before any cache shows the Secret.
	o.patch(o.shop, `{"spec": {"image": "web:2"}}`)
	o.awaitRollouts(2)
}

func TestAdoptionRestartsNothing(t *testing.T) {
	o := newOperator(t, &appsv1.Deployment{})
	must(t, o.admin.Create(t.Context(), o.secret("first")))
	must(t, o.admin.Create(t.Context(), o.deployment("web:1")))
	o.start(o.stamping)
	o.awaitRollouts(1)
	adopted := o.live(o.deployment("")).(*appsv1.Deployment)
	equal(t, "it has the label", true, adopted.Labels[ensure.SetLabel] != "")
	equal(t, "the template's checksum", "", adopted.Spec.Template.Annotations[checksum.Annotation])

	must(t, o.admin.Update(t.Context(), o.secret("second")))
	o.awaitRollouts(2)
}

func TestWorkloadThatCannotBeStampedIsNotWritten(t *testing.T) {
	o := newOperator(t, &appsv1.Deployment{})
	must(t, o.admin.Create(t.Context(), o.secret("1")))
	o.start(func(ctx context.Context, children *ensure.Set, shop *fixture.Shop) error {
		desired := o.deployment(shop.Spec.Image)
		stampErr := o.kit.Stamp(ctx, children, desired)
		_, err := children.Deployment(ctx, desired)
		return errors.Join(stampErr, err)
	})
	o.await("Ready")
	must(t, o.admin.Delete(t.Context(), o.secret("1")))
	o.await("db")
	o.wake()
	equal(t, "generation", 1, o.live(o.deployment("")).GetGeneration())
}
