//go:build scale

package wiring_test

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/internal/test/storage"
)

// database ensures six children, one of them cluster-scoped. The Shop's image is an image and a size.
func (o *operator) database(ctx context.Context, children *ensure.Set, shop *fixture.Shop) error {
	image, size, _ := strings.Cut(shop.Spec.Image, " ")
	pods := o.deployment(image).Spec
	service := func(name, address string) *corev1.Service {
		return &corev1.Service{ObjectMeta: o.named(name), Spec: corev1.ServiceSpec{ClusterIP: address, Selector: pods.Template.Labels, Ports: []corev1.ServicePort{{Port: 5432}}}}
	}
	_, _ = children.Object(ctx, &corev1.Secret{ObjectMeta: o.named("db")}, ensure.Generate("password", ensure.Random(20)))
	role := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: o.Namespace}}
	_ = ensuring(&corev1.ConfigMap{ObjectMeta: o.named("db")}, service("db", ""), service("members", corev1.ClusterIPNone), role)(ctx, children, shop)

	members := &appsv1.StatefulSet{ObjectMeta: o.named("db"), Spec: appsv1.StatefulSetSpec{
		Replicas: ptr.To[int32](3), Selector: pods.Selector, Template: pods.Template,
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, StorageClassName: ptr.To(storage.Expandable),
			Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse(size)}},
		}}},
	}}
	if err := o.kit.Stamp(ctx, children, members); err != nil {
		return err
	}
	_, err := children.StatefulSet(ctx, members, ensure.GrowClaims(), ensure.ReplaceStuckPods())
	return err
}

// TestLifeOfADatabase logs each phase's requests. Their number depends on timing, so it is no assertion.
func TestLifeOfADatabase(t *testing.T) {
	o := newOperator(t, &corev1.Secret{}, &corev1.ConfigMap{}, &corev1.Service{}, &appsv1.StatefulSet{}, &rbacv1.ClusterRole{})
	o.config.Finalizer, o.config.EnsurerOptions = "example.com/children", nil
	must(t, storage.Install(t.Context(), o.admin))
	go storage.Serve(t.Context(), o.admin, o.Namespace)
	must(t, o.admin.Delete(t.Context(), o.shop))
	o.start(o.database)
	count := func(phase string) {
		sent := slices.DeleteFunc(o.requests.Take(), func(request string) bool {
			return !strings.Contains(request, "/namespaces/") && !strings.Contains(request, "clusterroles") && !strings.Contains(request, "storageclasses")
		})
		t.Logf("%s: %d requests\n%s", phase, len(sent), strings.ReplaceAll(strings.Join(sent, "\n"), o.Namespace, "shop"))
	}
	<-time.After(3 * time.Second)
	o.requests.Take()
	o.shop = &fixture.Shop{ObjectMeta: o.named("web"), Spec: fixture.ShopSpec{Image: "web:1 1Gi"}}
	must(t, o.admin.Create(t.Context(), o.shop))
	for _, phase := range []struct{ name, spec string }{{"Create", "web:1 1Gi"}, {"New image", "web:2 1Gi"}, {"Grow its volumes", "web:2 2Gi"}} {
		o.patch(o.shop, `{"spec": {"image": %q}}`, phase.spec)
		o.await("Ready: ")
		<-time.After(2 * time.Second)
		count(phase.name)
	}
	must(t, o.admin.Delete(t.Context(), o.shop))
	o.until("the Shop has gone", func() bool { return o.live(o.shop) == nil })
	<-time.After(2 * time.Second)
	count("Delete")
}
