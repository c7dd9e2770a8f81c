// Package storage stands in for the storage driver of a control plane that has none.
// It makes a PersistentVolume for each claim, which the real controller binds, and
// reports a volume as grown when its claim asks for more. No volume holds any data.
package storage

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// The classes that Install creates.
const (
	Expandable = "expandable"
	Fixed      = "fixed"
)

// Install creates the classes, unless they exist.
func Install(ctx context.Context, c client.Client) error {
	for name, expands := range map[string]bool{Expandable: true, Fixed: false} {
		class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: name}, Provisioner: "example.com/stand-in", AllowVolumeExpansion: &expands}
		if err := c.Create(ctx, class); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	return nil
}

// Provision returns an error until every claim in the namespace is bound.
func Provision(ctx context.Context, c client.Client, namespace string) error {
	return eachClaim(ctx, c, namespace, func(claim *corev1.PersistentVolumeClaim) error {
		if claim.Status.Phase == corev1.ClaimBound {
			return nil
		}
		err := c.Create(ctx, &corev1.PersistentVolume{
			ObjectMeta: metav1.ObjectMeta{Name: "pvc-" + string(claim.UID)},
			Spec: corev1.PersistentVolumeSpec{
				Capacity:               claim.Spec.Resources.Requests,
				AccessModes:            claim.Spec.AccessModes,
				StorageClassName:       ptr.Deref(claim.Spec.StorageClassName, ""),
				ClaimRef:               &corev1.ObjectReference{Namespace: namespace, Name: claim.Name, UID: claim.UID},
				PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/never-mounted"}},
			},
		})
		return errors.Join(fmt.Errorf("claim %s is not bound yet", claim.Name), client.IgnoreAlreadyExists(err))
	})
}

// Expand gives every bound claim in the namespace the capacity that it asks for.
func Expand(ctx context.Context, c client.Client, namespace string) error {
	return eachClaim(ctx, c, namespace, func(claim *corev1.PersistentVolumeClaim) error {
		isLargeEnough := claim.Status.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) >= 0
		if claim.Status.Phase != corev1.ClaimBound || isLargeEnough && ptr.Equal(claim.Spec.VolumeAttributesClassName, claim.Status.CurrentVolumeAttributesClassName) {
			return nil
		}
		claim.Status.CurrentVolumeAttributesClassName = claim.Spec.VolumeAttributesClassName
		claim.Status.Capacity, claim.Status.Conditions, claim.Status.AllocatedResourceStatuses = claim.Spec.Resources.Requests, nil, nil
		return c.Status().Update(ctx, claim)
	})
}

// Serve provisions and expands until ctx ends.
func Serve(ctx context.Context, c client.Client, namespace string) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		// The next round tries again.
		_ = Provision(ctx, c, namespace)
		_ = Expand(ctx, c, namespace)
	}, 100*time.Millisecond)
}

func eachClaim(ctx context.Context, c client.Client, namespace string, do func(*corev1.PersistentVolumeClaim) error) error {
	var claims corev1.PersistentVolumeClaimList
	errs := []error{c.List(ctx, &claims, client.InNamespace(namespace))}
	for i := range claims.Items {
		errs = append(errs, do(&claims.Items[i]))
	}
	return errors.Join(errs...)
}
