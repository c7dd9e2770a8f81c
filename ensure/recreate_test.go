package ensure_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

type immutableChange struct {
	name     string
	from, to client.Object
	field    string
}

func immutableChanges() []immutableChange {
	sealed := on(func(c *corev1.ConfigMap) { c.Immutable = ptr.To(true) })
	indexed := func(completions int32) change {
		return on(func(j *batchv1.Job) {
			j.Spec.CompletionMode, j.Spec.Completions = ptr.To(batchv1.IndexedCompletion), &completions
		})
	}
	binding := func(role string) client.Object {
		return &rbacv1.RoleBinding{ObjectMeta: web, RoleRef: rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role}}
	}
	return []immutableChange{
		{"a selector is narrowed", deployment(), deployment(otherSelector), "spec.selector"},
		{"a selector is widened", daemonSet(otherSelector), daemonSet(), "spec.selector"},
		{"a selector changes along with the strategy", deployment(), deployment(otherSelector, strategy("Recreate")), "spec.selector"},
		{"to headless", service(), service(headless), "spec.clusterIP"},
		{"from headless", service(headless), service(), "spec.clusterIP"},
		{"IP family", service(), service(families("IPv6")), "spec.ipFamilies"},
		{"claim templates are added", statefulSet(), statefulSet(claimTemplate), "spec.volumeClaimTemplates"},
		{"claim templates are dropped", statefulSet(claimTemplate), statefulSet(), "spec.volumeClaimTemplates"},
		{"a Job's template", job(), job(image("web:2")), "spec.template"},
		{"a Job's template loses a field", job(env("A", "1")), job(), "spec.template"},
		{"an immutable ConfigMap", configMap(sealed), configMap(sealed, data("a", "2")), "data"},
		{"a Secret's type", secret(), secret(on(func(s *corev1.Secret) { s.Type = "example.com/token" })), "type"},
		{"an Indexed Job's completions", job(indexed(2)), job(indexed(3)), "spec.completions"},
		{"a custom resource's field with a bare rule", widget(func(s *WidgetSpec) { s.Region = "a" }), widget(func(s *WidgetSpec) { s.Region = "b" }), "spec.region"},
		{"a binding's role", binding("a"), binding("b"), "roleRef"},
		{"a custom resource's field", widget(func(s *WidgetSpec) { s.ID = "a" }), widget(func(s *WidgetSpec) { s.ID = "b" }), "spec.id"},
	}
}

func TestImmutableChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, tc := range immutableChanges() {
		t.Run(tc.name, func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			w.needsFamiliesOf(tc.to)
			from, to := with(tc.from, rename), with(tc.to, rename)
			old := w.ensure(from, ensure.Created).Object

			var offered []string
			decline := ensure.RecreateIf(func(_ client.Object, fields []string) bool { offered = fields; return false })
			for _, option := range []ensure.Option{nil, decline} {
				_, err := w.try(to, option)
				var immutable *ensure.ImmutableError
				if !errors.As(err, &immutable) {
					t.Fatalf("error = %v, want an ImmutableError", err)
				}
				equal(t, "fields", []string{tc.field}, immutable.Fields)
				mentions(t, err, to.GetName(), tc.field+" is immutable", "ensure.Recreate")
			}
			equal(t, "fields offered to RecreateIf", []string{tc.field}, offered)
			predicted, err := w.set(ensure.DryRun()).Object(w.ctx, w.here(to), ensure.Recreate())
			must(t, err)
			equal(t, "the old object", content(t, old), content(t, w.live(from)))
			w.settled(from)

			result, err := w.try(to, ensure.Recreate())
			must(t, err)
			if _, slow := to.(*appsv1.StatefulSet); !slow { // how soon pods are orphaned is up to the cluster
				equal(t, "dry run", summary(result), summary(predicted))
				equal(t, "action", ensure.Recreated, result.Action)
			}
			replacement := w.converge(to, ensure.Recreate())
			if replacement.GetUID() == old.GetUID() || !metav1.IsControlledBy(replacement, w.owner) {
				t.Errorf("not replaced, or without its owner: %v", replacement.GetOwnerReferences())
			}
			if _, generated := to.(*batchv1.Job); !generated { // a Job's selector holds its UID
				w.equalsFreshCreate(to)
			}
			w.settled(to, ensure.Recreate())
		})
	}
}

// converge calls until there is nothing left to do, as a controller would.
func (w *world) converge(obj client.Object, opts ...ensure.Option) (live client.Object) {
	w.t.Helper()
	cluster.Eventually(w.t, func() error {
		result, err := w.try(obj, opts...)
		must(w.t, err)
		if live = result.Object; result.Action != ensure.Unchanged {
			return fmt.Errorf("still %s", result.Action)
		}
		return nil
	})
	return live
}

func TestReplacementInherits(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	opts := []ensure.Option{ensure.Recreate(), ensure.Ignore("metadata.annotations.tuned")}
	for name, hold := range map[string]change{"at once": finalizers(), "after a slow deletion": finalizers("example.com/hold")} {
		t.Run(name, func(t *testing.T) {
			w, obj := w.sub(t), deployment(freshName(), replicas(nil), annotation("tuned", "initial"))
			w.ensure(obj, ensure.Created, opts...)
			w.autoscale(obj, 0)
			w.edit(editor, obj, all(annotation("tuned", "by hand"), hold))

			if obj = with(obj, otherSelector); name == "at once" {
				equal(t, "Restarts", true, w.ensure(obj, ensure.Recreated, opts...).Restarts)
			} else {
				equal(t, "ready", false, w.ensure(obj, ensure.Deleted, opts...).Status.Ready())
				w.restart()
				w.ensure(obj, ensure.Skipped, opts...)
				w.edit(editor, obj, finalizers())
				w.ensure(obj, ensure.Created, opts...)
			}
			w.equalsFreshCreate(with(obj, scaled(0), annotation("tuned", "by hand")))
			w.ensure(with(obj, label("a", "b")), ensure.Updated, opts...)
			w.equalsFreshCreate(with(obj, scaled(0), annotation("tuned", "by hand"), label("a", "b")))
		})
	}
}

func (w *world) podUIDs() (uids []types.UID) {
	var pods corev1.PodList
	must(w.t, w.admin.List(w.ctx, &pods, client.InNamespace(w.Namespace)))
	for _, p := range pods.Items {
		uids = append(uids, p.UID)
	}
	slices.Sort(uids)
	return uids
}

func TestRecreatedStatefulSetKeepsItsPodsAndClaims(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	obj := statefulSet(scaled(2), claimTemplate)
	w.ensure(obj, ensure.Created)
	w.edit("kubectl-rollout", obj, podAnnotation(restartedAt, "now"))
	w.awaitReady(obj)
	claim := with(volumeClaim(), named("data-web-1"))
	pods, claimUID := w.podUIDs(), w.live(claim).GetUID()

	obj = with(obj, replicas(nil), on(func(s *appsv1.StatefulSet) {
		s.Spec.VolumeClaimTemplates[0].Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("2Gi")
	}))
	result, err := w.try(obj, ensure.Recreate())
	must(t, err)
	equal(t, "Restarts", false, result.Restarts)
	w.converge(obj, ensure.Recreate())
	w.awaitReady(obj)
	equal(t, "pods", pods, w.podUIDs())
	equal(t, "claim", claimUID, w.live(claim).GetUID())
	equal(t, "Restarts of a later change", false, w.ensure(with(obj, label("a", "b")), ensure.Updated).Restarts)

	// Running pods cannot be given another volume.
	obj = with(obj, on(func(s *appsv1.StatefulSet) {
		s.Spec.VolumeClaimTemplates = append(s.Spec.VolumeClaimTemplates, *with(volumeClaim(), named("logs")))
	}))
	equal(t, "Restarts with a new claim template", true, w.ensure(obj, ensure.Recreated, ensure.Recreate()).Restarts)
	w.awaitReady(obj)
	equal(t, "claim", claimUID, w.live(claim).GetUID())
}

func TestRecreateSaysThatPodsRollWithoutASidecar(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(statefulSet(), ensure.Created)
	w.edit(editor, statefulSet(), container("sidecar"))
	result, err := w.try(statefulSet(on(func(s *appsv1.StatefulSet) { s.Spec.PodManagementPolicy = "Parallel" })), ensure.Recreate())
	must(t, err)
	equal(t, "Restarts", true, result.Restarts)
}

func TestNothingIsInheritedFromAnEarlierOwner(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	opts := []ensure.Option{ensure.Recreate(), ensure.Ignore("data.password")}
	w.ensure(secret(), ensure.Created, opts...)
	w.edit(editor, secret(), finalizers("example.com/hold"))
	must(t, errors.Join(w.admin.Delete(w.ctx, w.here(secret())), w.admin.Delete(w.ctx, w.owner)))
	w.owner = w.newOwner("owner")
	w.sync(secret())
	w.ensure(secret(data("password", "new")), ensure.Skipped, opts...)
	w.edit(editor, secret(), finalizers())
	w.ensure(secret(data("password", "new")), ensure.Created, opts...)
	w.equalsFreshCreate(secret(data("password", "new")))
}

func TestRecreatedServiceKeepsItsNodePort(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.needsFamiliesOf(service(families("IPv6")))
	opts := []ensure.Option{ensure.Recreate(), ensure.Ignore("spec.ports")}
	old := w.ensure(service(serviceType("NodePort")), ensure.Created, opts...).Object.(*corev1.Service)
	replacement := w.ensure(service(serviceType("NodePort"), families("IPv6")), ensure.Recreated, opts...).Object.(*corev1.Service)
	equal(t, "ports", old.Spec.Ports, replacement.Spec.Ports)
}

func TestRecreateLeavesTheOldObject(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	takesClaims := on(func(s *appsv1.StatefulSet) {
		s.Spec.PersistentVolumeClaimRetentionPolicy = &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{WhenDeleted: "Delete"}
	})
	twice := serviceSpec(func(s *corev1.ServiceSpec) { s.Ports = append(s.Ports, corev1.ServicePort{Name: "again", Port: 80}) })
	for _, tc := range []struct {
		name     string
		from, to client.Object
		says     string
	}{
		{"the new one is invalid", deployment(), deployment(otherSelector, image("")), "image: Required value"},
		{"it is merely invalid", deployment(), deployment(containerPort("immutable_", 80)), "Invalid value"},
		{"the new one cannot be applied", service(), service(headless, twice), "correct the desired object"},
		{"an ignored node port does not fit the new type", service(serviceType("NodePort")), service(headless), "nodePort: Forbidden"},
		{"the new address may be taken", service(headless), service(serviceSpec(func(s *corev1.ServiceSpec) { s.ClusterIP = "10.96.0.1" })), "cluster IP is free"},
		{"it is a claim", volumeClaim(), with(volumeClaim(), on(func(c *corev1.PersistentVolumeClaim) { c.Spec.AccessModes[0] = "ReadWriteMany" })), "would delete the data on its volume"},
		{"it takes claims along", statefulSet(claimTemplate, takesClaims), statefulSet(claimTemplate, takesClaims, otherSelector), "its volume claims"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			old := w.ensure(with(tc.from, rename), ensure.Created).Object
			opts := []ensure.Option{ensure.Recreate()}
			if strings.Contains(tc.name, "ignored node port") {
				opts = append(opts, ensure.Ignore("spec.ports"))
			}
			_, err := w.try(with(tc.to, rename), opts...)
			mentions(t, err, tc.says)
			advisesNoLoss(t, err)
			if live := w.live(old); live == nil || live.GetUID() != old.GetUID() || live.GetDeletionTimestamp() != nil {
				t.Error("the old object was deleted")
			}
		})
	}

	t.Run("quota forbids a second one", func(t *testing.T) {
		w := w.sub(t)
		old := w.ensure(secret(), ensure.Created).Object
		w.createAs(editor, &corev1.ResourceQuota{ObjectMeta: web, Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{"secrets": resource.MustParse("1")}}}, nil)
		cluster.Eventually(t, func() error {
			if err := w.admin.Create(w.ctx, w.here(secret(named("second"))), client.DryRunAll); !apierrors.IsForbidden(err) {
				return fmt.Errorf("the quota is not enforced yet: %w", err)
			}
			return nil
		})
		_, err := w.try(secret(on(func(s *corev1.Secret) { s.Type = "example.com/token" })), ensure.Recreate())
		mentions(t, err, "not recreated", "quota")
		equal(t, "the old object", old.GetUID(), w.live(old).GetUID())
	})
}

func TestInvalidChangeTakesNobodysFields(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(deployment(probe(byHTTP)), ensure.Created)
	w.edit(editor, deployment(), tuneProbe)
	if _, err := w.try(deployment(image(""))); !apierrors.IsInvalid(err) {
		t.Fatalf("error = %v, want Invalid", err)
	}
	w.ensure(deployment(probe(byHTTP), image("web:2")), ensure.Updated)
	w.equalsFreshCreate(deployment(probe(byHTTP), image("web:2"), tuneProbe))
}

func TestRecreateIfIsAskedAboutTheVersionThatIsDeleted(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	inClass := func(class string) client.Object {
		return service(serviceType("LoadBalancer"), serviceSpec(func(s *corev1.ServiceSpec) { s.LoadBalancerClass = &class }))
	}
	old := w.ensure(inClass("a.io/a"), ensure.Created).Object
	w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if live := w.live(old).(*corev1.Service); r.Method == http.MethodDelete {
			live.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{Hostname: "lb.example.com"}}
			must(t, w.admin.Status().Update(w.ctx, live))
		}
		return next.RoundTrip(r)
	}
	_, err := w.try(inClass("a.io/b"), ensure.RecreateIf(func(live client.Object, _ []string) bool {
		return len(live.(*corev1.Service).Status.LoadBalancer.Ingress) == 0
	}))
	mentions(t, err, "declined")
	equal(t, "UID", old.GetUID(), w.live(old).GetUID())
}
