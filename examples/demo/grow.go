package main

import (
	"context"
	"errors"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/storage"
	"github.com/workloadkit/workloadkit/readiness"
)

const members = 2

var databaseLabels = map[string]string{"app": "db"}

// grow calls the library itself, as the example operator has no StatefulSet.
func (s *stage) grow(ctx context.Context) error {
	namespace := s.web.Namespace
	if err := storage.Install(ctx, s.client); err != nil {
		return err
	}
	if _, err := s.reconcileDatabase(ctx, "1Gi", readiness.ReasonReady); err != nil {
		return err
	}
	if err := s.until(ctx, func() error { return storage.Provision(ctx, s.client, namespace) }); err != nil {
		return err
	}
	before, err := s.databasePods(ctx)
	if err != nil {
		return err
	}

	waiting, err := s.reconcileDatabase(ctx, "2Gi", ensure.ReasonResizing)
	if err != nil {
		return err
	}
	s.report("Not ready until the storage driver is done. The status:")
	s.report("  %s", waiting.Message)
	if err := s.until(ctx, func() error { return storage.Expand(ctx, s.client, namespace) }); err != nil {
		return err
	}
	if _, err := s.reconcileDatabase(ctx, "2Gi", readiness.ReasonReady); err != nil {
		return err
	}

	var claims corev1.PersistentVolumeClaimList
	after, err := s.databasePods(ctx)
	if err := errors.Join(err, s.client.List(ctx, &claims, client.InNamespace(namespace))); err != nil {
		return err
	}
	grown, restarted := 0, before.Difference(after).Len()
	for _, claim := range claims.Items {
		if claim.Status.Capacity.Storage().String() == "2Gi" {
			grown++
		}
	}
	s.report("Ready after %s: %d volumes have 2Gi, and %d of %d pods restarted.", since(s.began), grown, restarted, before.Len())
	return errors.Join(expect("grown volumes", grown, members), expect("pods", before.Len(), members), expect("restarted pods", restarted, 0))
}

// reconcileDatabase reconciles until the status has this reason, each time with a new Ensurer.
func (s *stage) reconcileDatabase(ctx context.Context, size, reason string) (status readiness.Status, _ error) {
	err := s.until(ctx, func() error {
		result, err := ensure.New(s.client, "demo").For(nil).StatefulSet(ctx, database(s.web.Namespace, size), ensure.GrowClaims())
		status = result.Status
		if err == nil && status.Reason != reason {
			return errors.New(status.Message)
		}
		return err
	})
	return status, err
}

func (s *stage) databasePods(ctx context.Context) (sets.Set[types.UID], error) {
	var pods corev1.PodList
	err := s.client.List(ctx, &pods, client.InNamespace(s.web.Namespace), client.MatchingLabels(databaseLabels))
	running := sets.New[types.UID]()
	for _, pod := range pods.Items {
		if pod.DeletionTimestamp == nil {
			running.Insert(pod.UID)
		}
	}
	return running, err
}

func database(namespace, size string) *appsv1.StatefulSet {
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "db"}}
	set.Spec.Replicas, set.Spec.Selector = ptr.To[int32](members), &metav1.LabelSelector{MatchLabels: databaseLabels}
	set.Spec.Template.Labels = databaseLabels
	set.Spec.Template.Spec.Containers = []corev1.Container{{Name: "db", Image: "db:1"}}

	data := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data"}}
	data.Spec.StorageClassName = ptr.To(storage.Expandable)
	data.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	data.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)}
	set.Spec.VolumeClaimTemplates = []corev1.PersistentVolumeClaim{data}
	return set
}
