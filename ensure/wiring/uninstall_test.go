package wiring_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

// newSmallAddOn has only some kinds of the manifest, and a controller that needs none of the others.
func newSmallAddOn(t *testing.T, only ...string) *addOn {
	a := newAddOn(t)
	controller := a.the("Deployment").(*unstructured.Unstructured)
	containers := []any{map[string]any{"name": "main", "image": "controller:1"}}
	must(t, unstructured.SetNestedField(controller.Object, map[string]any{"containers": containers}, "spec", "template", "spec"))
	a.objs = slices.DeleteFunc(a.objs, func(obj client.Object) bool {
		return !slices.Contains(only, obj.GetObjectKind().GroupVersionKind().Kind)
	})
	a.config.Children = a.objs
	return a
}

func (a *addOn) claimIn(namespace string) client.Object {
	claim := &unstructured.Unstructured{}
	must(a.t, yaml.Unmarshal([]byte(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`), claim))
	claim.SetNamespace(namespace)
	return claim
}

// finish reconciles until nothing is left to do, with nobody to remove a finalizer.
func (a *addOn) finish(fill func(context.Context, *ensure.Set) error) {
	a.t.Helper()
	cluster.Eventually(a.t, func() error {
		a.restart(false)
		return a.reconcile(fill)
	})
}

func (a *addOn) recordName(child client.Object) string {
	return "workloadkit/kinds-" + a.live(child).GetLabels()[ensure.SetLabel]
}

const poolFinalizer = `{"metadata": {"finalizers": ["example.com/pool"]}}`

func TestAResourceThatRefersToTheOwnerIsLeftToTheCollector(t *testing.T) {
	for name, test := range map[string]struct{ workload, method, resource string }{
		"if it may not be deleted":     {"Deployment", http.MethodDelete, "/pools"},
		"if claims may not be listed":  {"Deployment", http.MethodGet, "/persistentvolumeclaims"},
		"if the set has no controller": {},
	} {
		t.Run(name, func(t *testing.T) {
			a := newSmallAddOn(t, "CustomResourceDefinition", "Pool", "ClusterRole", test.workload)
			must(t, a.admin.Create(t.Context(), a.the("CustomResourceDefinition")))
			a.drop("CustomResourceDefinition")
			oneByOne := func(ctx context.Context, set *ensure.Set) error {
				for _, obj := range a.objs {
					if obj.GetNamespace() != "" {
						obj.SetNamespace(a.Namespace)
					}
					if _, err := set.Object(ctx, obj, ensure.ReadyWhen(readiness.Exists)); err != nil {
						return err
					}
				}
				return nil
			}
			a.finish(oneByOne)
			a.patch(a.the("Pool"), poolFinalizer)
			a.deny = func(r *http.Request) bool {
				return r.Method == test.method && strings.Contains(r.URL.Path, test.resource)
			}

			must(t, a.admin.Delete(t.Context(), a.owner))
			a.restart(false)
			err := a.reconcile(oneByOne)
			equal(t, fmt.Sprint("the owner has gone, after ", err), true, a.live(a.owner) == nil)
			equal(t, "the ClusterRole has gone", true, a.live(a.the("ClusterRole")) == nil)
		})
	}
}

func TestAForgedRecordDeletesNothingThatWouldOutliveTheOwner(t *testing.T) {
	a := newSmallAddOn(t, "Namespace")
	a.config.Finalizer = ""
	a.finish(a.all)
	claim, shared := a.claimIn(a.Namespace), a.secret("shared")
	shared.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "Namespace", Name: a.namespace, UID: a.live(a.objs[0]).GetUID()}})
	earlier := ensure.New(a.admin, a.config.Name).For(a.shop)
	_, claimErr := earlier.Object(t.Context(), claim, ensure.Disposable(), ensure.NoOwnerReference())
	_, sharedErr := earlier.Object(t.Context(), shared)
	must(t, errors.Join(claimErr, sharedErr))

	a.patch(a.shop, `{"metadata": {"annotations": {%q: "Secret,PersistentVolumeClaim"}}}`, a.recordName(claim))
	a.finish(a.all)
	equal(t, "deletions", false, strings.Contains(fmt.Sprint(a.writes), "DELETE"))
}

func TestJunkInTheRecordHidesNoKindFromTheFinalizer(t *testing.T) {
	a := newSmallAddOn(t, "Namespace", "ConfigMap")
	a.finish(a.all)
	settings := a.the("ConfigMap")
	a.drop("ConfigMap")
	withJunk := func(count int) error {
		record := "ConfigMap"
		for i := range count {
			record += fmt.Sprint(",A", i)
		}
		a.patch(a.shop, `{"metadata": {"annotations": {%q: %q}}}`, a.recordName(settings), record)
		a.restart(false)
		return a.reconcile(a.all)
	}
	must(t, a.admin.Delete(t.Context(), a.owner))
	mentions(t, withJunk(1000), a.recordName(settings))
	mentions(t, withJunk(40), "being deleted")
	equal(t, "the ConfigMap has gone", true, a.live(settings) == nil)
}

func TestAManifestsDataGetsNoOwnerReference(t *testing.T) {
	for name, finalizer := range map[string]string{"with a finalizer": "example.com/children", "without": ""} {
		t.Run(name, func(t *testing.T) {
			a := newSmallAddOn(t)
			claim := a.claimIn(a.Namespace)
			a.objs, a.config.Children, a.config.Finalizer = kinds{claim}, kinds{claim}, finalizer
			must(t, a.admin.Create(t.Context(), a.claimIn(a.Namespace)))
			a.newOwner("owner", true)
			a.finish(func(ctx context.Context, set *ensure.Set) error {
				return set.All(ctx, a.objs, ensure.Adopt(), ensure.ReadyWhen(readiness.Exists))
			})
			equal(t, "references", 0, len(a.live(claim).GetOwnerReferences()))
		})
	}
}

func TestADisposableManifestGoesInOrder(t *testing.T) {
	a := newSmallAddOn(t, "Namespace", "CustomResourceDefinition", "Deployment", "Pool")
	a.objs = append(a.objs, a.claimIn(a.namespace))
	a.config.Children = a.objs
	a.newOwner("owner", true)
	disposable := func(ctx context.Context, set *ensure.Set) error {
		return set.All(ctx, a.objs, ensure.Disposable(), ensure.ReadyWhen(readiness.Exists))
	}
	a.finish(disposable)
	for _, obj := range a.objs {
		if len(a.live(obj).GetOwnerReferences()) > 0 {
			t.Fatalf("the garbage collector may take %s out of turn", obj.GetName())
		}
	}
	must(t, a.admin.Delete(t.Context(), a.owner, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	a.until("the Namespace is deleted", func() bool {
		a.restart(false)
		_ = a.reconcile(disposable) // it waits
		return slices.Contains(a.writes, "DELETE namespaces")
	})
	a.inOrder("DELETE", "pools", "deployments", "persistentvolumeclaims", "customresourcedefinitions namespaces")
}

func TestASecondOwnerTakesNothingFromALivingOne(t *testing.T) {
	a := newSmallAddOn(t, "Namespace", "CustomResourceDefinition")
	a.newOwner("first", false)
	a.finish(a.all)
	first := a.owner

	a.newOwner("second", false)
	a.writes = nil
	a.restart(false)
	var notOwned *ensure.NotOwnedError
	equal(t, "it is refused", true, errors.As(a.reconcile(a.all), &notOwned) && !notOwned.Adoptable)
	equal(t, "writes", []string{"PATCH services"}, a.writes)

	must(t, a.admin.Delete(t.Context(), first))
	a.finish(a.all)
}

func TestAnOrphanedManifestIsAdoptedUnderAnotherName(t *testing.T) {
	a := newSmallAddOn(t, "Namespace", "ConfigMap", "ClusterRole")
	a.newOwner("first", false)
	a.finish(a.all)
	must(t, a.admin.Delete(t.Context(), a.owner, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
	a.converge(a.all)

	a.newOwner("second", false)
	a.restart(false)
	must(t, a.reconcile(a.all))
	must(t, a.admin.Delete(t.Context(), a.owner))
	a.finish(a.all)
	a.awaitRemaining("Namespace")
}

func TestADroppedKindIsRecordedWhileAnObjectLingers(t *testing.T) {
	a := newSmallAddOn(t, "Namespace", "CustomResourceDefinition", "Deployment", "Pool")
	a.finish(a.all)
	a.patch(a.the("Pool"), poolFinalizer)
	a.drop("Pool", "CustomResourceDefinition")
	a.finish(a.all)
	a.finish(a.all)

	must(t, a.admin.Delete(t.Context(), a.owner))
	mentions(t, a.reconcile(a.all), "example.com/pool")
	equal(t, "the controller runs", true, a.controllerRuns(t.Context()))
}

// emptyLists stands for a cache that has yet to show anything.
type emptyLists struct{ client.Client }

func (emptyLists) List(context.Context, client.ObjectList, ...client.ListOption) error { return nil }

func TestOnlyAListedObjectIsSaidToAwaitPruning(t *testing.T) {
	o := newOperator(t)
	ensurer, prune := ensure.New(emptyLists{o.admin}, "test"), ensure.Prune(&corev1.SecretList{})
	_, err := ensurer.For(o.shop, prune).Object(t.Context(), o.secret("gone"))
	must(t, errors.Join(err, o.admin.Delete(t.Context(), o.secret("gone"))))

	set := ensurer.For(o.shop, prune)
	_, err = set.Object(t.Context(), o.deployment("web:1"))
	status, _, err := set.Finish(t.Context(), err)
	must(t, err)
	equal(t, status.Message, false, strings.Contains(status.Message, "not pruned"))
}

func TestADisposableGeneratedSecretBesideAManifestGoesWithTheOwner(t *testing.T) {
	a := newSmallAddOn(t, "Namespace", "CustomResourceDefinition", "Pool")
	secret := a.secret("token")
	a.config.Children = append(kinds{secret}, a.objs...)
	fill := func(ctx context.Context, set *ensure.Set) error {
		_, err := set.Object(ctx, secret, ensure.Generate("token", ensure.Random(8)), ensure.Disposable())
		return errors.Join(err, a.all(ctx, set))
	}
	a.finish(fill)
	a.finish(fill)
	if a.live(secret).GetAnnotations()["workloadkit/deletion-policy"] == "Retain" {
		t.Fatal("it is retained")
	}
	must(t, a.admin.Delete(t.Context(), a.owner))
	a.finish(fill)
	a.until("the Secret has gone", func() bool { return a.live(secret) == nil })
}
