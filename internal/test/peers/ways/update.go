package ways

import (
	"context"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// These ways call CreateOrUpdate.
var (
	AssignSpec = createOrUpdate("CreateOrUpdate, whole spec", Operator.assign)

	// TwoFields is the least that a mutate function can do. It is only for timing, and only for Deployments.
	TwoFields = createOrUpdate("CreateOrUpdate, two fields", func(_ Operator, liveObject, desiredObject client.Object) error {
		live, desired := liveObject.(*appsv1.Deployment), desiredObject.(*appsv1.Deployment)
		if live.CreationTimestamp.IsZero() {
			desired.Spec.DeepCopyInto(&live.Spec)
		}
		if desired.Spec.Replicas != nil {
			live.Spec.Replicas = new(*desired.Spec.Replicas)
		}
		live.Spec.Template.Spec.Containers[0].Image = desired.Spec.Template.Spec.Containers[0].Image
		return nil
	})
)

func createOrUpdate(name string, mutate func(o Operator, live, desired client.Object) error) Way {
	return Way{name, func(o Operator) Process {
		return func(desired client.Object) (Reconcile, error) {
			return func(ctx context.Context) error {
				live := Blank(desired)
				_, err := controllerutil.CreateOrUpdate(ctx, o.Client, live, func() error {
					if err := mutate(o, live, desired); err != nil {
						return err
					}
					return controllerutil.SetControllerReference(o.Owner, live, o.Client.Scheme())
				})
				return o.deleteIfRefused(ctx, live, err)
			}, nil
		}
	}}
}

// Blank returns an object with the type, namespace and name of obj, and nothing else.
func Blank(obj client.Object) client.Object {
	blank := reflect.New(reflect.TypeOf(obj).Elem()).Interface().(client.Object)
	blank.SetNamespace(obj.GetNamespace())
	blank.SetName(obj.GetName())
	return blank
}
