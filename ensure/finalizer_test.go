package ensure_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/internal/link"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/readiness"
)

const finalizerName = "example.com/children"

// reaching is an operator with a ClusterRole, and a Secret in another namespace. Its
// owner is a ConfigMap, which the garbage collector knows from the start.
type reaching struct {
	*world
	role, remote client.Object
	children     []client.Object
	options      []ensure.SetOption
}

func newReaching(w *world) *reaching {
	r := &reaching{world: w}
	w.ensurer = ensure.New(w.reader, manager)
	r.role = &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: w.Namespace}}
	r.remote = &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: w.Namespace}}
	r.children = []client.Object{r.role, r.remote}
	r.options = []ensure.SetOption{ensure.Finalizer(finalizerName), ensure.Prune(&rbacv1.ClusterRoleList{}, &corev1.SecretList{}, &corev1.NamespaceList{})}
	return r
}

func (r *reaching) reconcileCopy(owner client.Object, failure error, opts ...ensure.SetOption) (readiness.Status, error) {
	set := r.ensurer.For(owner, append(opts, r.options...)...)
	for _, child := range r.children {
		_, _ = set.Object(r.ctx, child) // Finish has the errors
	}
	status, _, err := set.Finish(r.ctx, failure)
	return status, err
}

func (r *reaching) reconcile(opts ...ensure.SetOption) readiness.Status {
	r.t.Helper()
	status, err := r.reconcileCopy(r.live(r.owner), nil, opts...)
	must(r.t, err)
	return status
}

func (r *reaching) get(obj client.Object) client.Object {
	live := blank(obj)
	err := r.admin.Get(r.ctx, client.ObjectKeyFromObject(obj), live)
	must(r.t, client.IgnoreNotFound(err))
	if err != nil {
		return nil
	}
	return live
}

// expect takes the names of the fields whose objects are to exist, sorted.
func (r *reaching) expect(want string) {
	r.t.Helper()
	var got []string
	for name, obj := range map[string]client.Object{"owner": r.owner, "role": r.role, "remote": r.remote} {
		if r.get(obj) != nil {
			got = append(got, name)
		}
	}
	slices.Sort(got)
	equal(r.t, "what exists", want, strings.Join(got, " "))
}

// deleteOwner returns once the garbage collector has done its part, and has taken its own finalizer off.
func (r *reaching) deleteOwner(policy metav1.DeletionPropagation) {
	r.t.Helper()
	must(r.t, r.admin.Delete(r.ctx, r.live(r.owner), client.PropagationPolicy(policy)))
	cluster.Eventually(r.t, func() error {
		held := r.live(r.owner).GetFinalizers()
		if slices.Contains(held, metav1.FinalizerOrphanDependents) || slices.Contains(held, metav1.FinalizerDeleteDependents) {
			return fmt.Errorf("the finalizers are %v", held)
		}
		return nil
	})
}

func (r *reaching) clearOwnersEntries() {
	r.edit(editor, r.owner, func(o client.Object) { o.SetManagedFields([]metav1.ManagedFieldsEntry{{}}) })
}

// awaitCollector returns once the garbage collector has seen the ConfigMaps so far. It orphans only the dependents that it knows of.
func (r *reaching) awaitCollector() {
	gone := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "gone", UID: "00000000-0000-0000-0000-000000000000"}}
	probe := r.here(configMap(freshName()))
	probe.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(gone, corev1.SchemeGroupVersion.WithKind("ConfigMap"))})
	must(r.t, r.admin.Create(r.ctx, probe))
	r.awaitGone(probe)
}

func TestFinalizer(t *testing.T) {
	cases := map[string]func(*reaching){
		"goes on the owner before the first child that needs it, and only then": func(r *reaching) {
			r.children = []client.Object{r.here(secret())}
			r.reconcile()
			equal(r.t, "finalizers", nil, r.live(r.owner).GetFinalizers())

			r.children = append(r.children, r.role)
			r.intercept = func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
				if request.Method != http.MethodGet && strings.Contains(request.URL.Path, "clusterroles") {
					equal(r.t, "finalizers at the write", []string{finalizerName}, r.live(r.owner).GetFinalizers())
				}
				return next.RoundTrip(request)
			}
			r.reconcile()
			r.expect("owner role")
			r.requests.Take()
			r.reconcile()
			equal(r.t, "writes", "[]", fmt.Sprint(r.writes()))
		},
		"is added for children that an earlier release has left without": func(r *reaching) {
			_, err := r.set().Object(r.ctx, r.role, ensure.NoOwnerReference())
			must(r.t, err)
			r.children = r.children[:1]
			before := r.get(r.role).GetResourceVersion()
			r.reconcile()
			equal(r.t, "finalizers", []string{finalizerName}, r.live(r.owner).GetFinalizers())
			equal(r.t, "the child's version", before, r.get(r.role).GetResourceVersion())
		},
		"keeps a finalizer that the caller's copy lacks": func(r *reaching) {
			r.edit(editor, r.owner, finalizers("example.com/theirs"))
			_, err := r.reconcileCopy(r.owner, nil)
			must(r.t, err)
			r.deleteOwner(metav1.DeletePropagationBackground)
			r.reconcile()
			equal(r.t, "finalizers", []string{"example.com/theirs"}, r.live(r.owner).GetFinalizers())
			r.reconcile()
			r.expect("owner")
		},
		"creates nothing for an owner that has gone, whatever the cache shows": func(r *reaching) {
			stale := with(r.owner, finalizers(finalizerName))
			must(r.t, r.admin.Delete(r.ctx, r.owner))
			_, err := r.reconcileCopy(stale, nil)
			must(r.t, err)
			r.expect("")
		},
		"lets Prune reach other namespaces": func(r *reaching) {
			r.reconcile()
			r.children = r.children[:1]
			r.reconcile()
			r.expect("owner role")
		},
		"cleans up during a pause, and although the reconcile fails": func(r *reaching) {
			r.reconcile()
			r.deleteOwner(metav1.DeletePropagationBackground)
			_, err := r.reconcileCopy(r.live(r.owner), errors.New("the spec is invalid"), inPause)
			must(r.t, err)
			r.expect("")
		},
		"cleans up after a deletion in the foreground": func(r *reaching) {
			r.reconcile()
			r.awaitCollector()
			r.deleteOwner(metav1.DeletePropagationForeground)
			r.reconcile()
			r.expect("")
		},
		"respects a deletion that orphans, although the owner no longer shows it": func(r *reaching) {
			r.reconcile()
			r.awaitCollector()
			r.deleteOwner(metav1.DeletePropagationOrphan)
			stale := r.live(r.owner)
			r.ensurer = ensure.New(r.reader, manager)
			for range 2 {
				_, err := r.reconcileCopy(with(stale), nil)
				must(r.t, err)
			}
			r.expect("remote role")
		},
		"respects it whatever has become of the objects beside the owner": func(r *reaching) {
			r.reconcile()
			must(r.t, r.admin.DeleteAllOf(r.ctx, &corev1.ConfigMap{}, client.InNamespace(r.Namespace), client.HasLabels{"workloadkit/finalizer"}))
			r.deleteOrphaning()
			r.expect("remote role")
		},
		"cleans up whatever has become of them": func(r *reaching) {
			r.reconcile()
			var beside corev1.ConfigMapList
			must(r.t, r.admin.List(r.ctx, &beside, client.InNamespace(r.Namespace)))
			for i := range beside.Items {
				r.edit(editor, &beside.Items[i], func(o client.Object) { o.SetOwnerReferences(nil) })
			}
			r.deleteOwner(metav1.DeletePropagationBackground)
			r.reconcile()
			r.expect("")
		},
		"leaves the children if the owner's managedFields were cleared since the last reconcile": func(r *reaching) {
			r.reconcile()
			r.clearOwnersEntries()
			r.deleteOrphaning()
			r.expect("remote role")
		},
		"cleans up if a reconcile has seen that": func(r *reaching) {
			r.reconcile()
			r.clearOwnersEntries()
			r.reconcile()
			r.deleteOwner(metav1.DeletePropagationBackground)
			r.reconcile()
			r.expect("")
		},
		"respects it also for an owner that was restored with its finalizer": func(r *reaching) {
			r.edit(editor, r.owner, finalizers(finalizerName))
			label := map[string]string{ensure.SetLabel: link.Owner(r.set()).Label}
			for _, child := range r.children {
				child.SetLabels(label)
				must(r.t, r.admin.Create(r.ctx, with(child, annotation("workloadkit/digest", "1-0"))))
			}
			r.reconcile()
			r.awaitCollector()
			r.deleteOwner(metav1.DeletePropagationOrphan)
			r.reconcile()
			r.expect("remote role")
		},
		"names the finalizer of a child that it waits for": func(r *reaching) {
			r.role.SetFinalizers([]string{"example.com/slow"})
			r.reconcile()
			r.deleteOwner(metav1.DeletePropagationBackground)
			for range 2 {
				mentions(r.t, r.reconcile().Err(), "ClusterRole "+r.Namespace, "example.com/slow")
				r.expect("owner role")
			}
			must(r.t, r.admin.Update(r.ctx, with(r.get(r.role), finalizers())))
			r.reconcile()
			r.expect("")
		},
		"spares what is kept, what only has the label, and what was meant to outlive the owner beside it": func(r *reaching) {
			r.reconcile()
			_, err := r.set().Object(r.ctx, r.here(secret()), ensure.NoOwnerReference())
			must(r.t, err)
			lookalike := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: r.Namespace + "-copy", Labels: r.get(r.role).GetLabels()}}
			must(r.t, r.admin.Create(r.ctx, lookalike))
			r.deleteOwner(metav1.DeletePropagationBackground)
			set := r.ensurer.For(r.live(r.owner), r.options...)
			set.Keep(r.remote)
			_, _, err = set.Finish(r.ctx, nil)
			must(r.t, err)
			r.expect("remote")
			equal(r.t, "the others exist", true, r.live(secret()) != nil && r.get(lookalike) != nil)
		},
		"changes nothing in a dry run": func(r *reaching) {
			r.reconcile(ensure.DryRun())
			equal(r.t, "writes", "[]", fmt.Sprint(r.writes()))
			r.reconcile()
			r.deleteOwner(metav1.DeletePropagationBackground)
			r.reconcile(ensure.DryRun())
			r.expect("owner remote role")
		},
		"believes no copy of the owner that it is being deleted": func(r *reaching) {
			r.reconcile()
			madeUp, now := r.live(r.owner), metav1.Now()
			madeUp.SetDeletionTimestamp(&now)
			_, err := r.reconcileCopy(madeUp, nil)
			mentions(r.t, err, "the server does not show")
			r.expect("owner remote role")
		},
		"stays on if any one request fails": func(r *reaching) {
			r.reconcile()
			r.deleteOwner(metav1.DeletePropagationBackground)
			for failing := 1; r.live(r.owner) != nil; failing++ {
				sent := 0
				r.intercept = func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
					if sent++; sent == failing {
						return nil, errors.New("no route")
					}
					return next.RoundTrip(request)
				}
				r.ensurer, r.children = ensure.New(r.reader, manager), nil
				_, err := r.reconcileCopy(r.live(r.owner), nil)
				equal(r.t, "the owner stays exactly after an error", err != nil, r.live(r.owner) != nil)
			}
			r.expect("")
		},
		"refuses a child that it would not find": func(r *reaching) {
			for _, opts := range [][]ensure.SetOption{nil, {ensure.Prune(&corev1.SecretList{}), ensure.PruneIn(r.Namespace)}} {
				_, err := r.set(append(opts, ensure.Finalizer(finalizerName))...).Object(r.ctx, r.remote)
				mentions(r.t, err, "prune its kind there")
			}
			r.expect("owner")
		},
		"refuses a bad name, or no owner": func(r *reaching) {
			for _, name := range []string{"", "orphan", "a/b/c"} {
				_, err := r.set(ensure.Finalizer(name)).Object(r.ctx, r.role)
				mentions(r.t, err, "give a domain")
			}
			_, err := r.ensurer.For(nil, r.options...).Object(r.ctx, r.role)
			mentions(r.t, err, "needs an owner")
		},
		"tells the deletions of a custom resource apart, after others have applied and updated it": func(r *reaching) {
			for policy, want := range map[metav1.DeletionPropagation]bool{
				metav1.DeletePropagationBackground: false, metav1.DeletePropagationForeground: false, metav1.DeletePropagationOrphan: true,
			} {
				owner := r.createAs(editor, with(widget(), freshName()), nil)
				reconcile := func() { _, err := r.reconcileCopy(r.live(owner), nil); must(r.t, err) }
				r.children = []client.Object{&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: r.Namespace + owner.GetName()}}}
				reconcile()
				applied := client.ApplyConfigurationFromUnstructured(asUnstructured(r.t, r.here(with(widget(), named(owner.GetName()), label("a", "b")))))
				must(r.t, r.admin.Apply(r.ctx, applied, client.FieldOwner("flux")))
				r.edit(editor, owner, func(o client.Object) { o.SetManagedFields(nil); o.SetLabels(nil) })
				must(r.t, r.admin.Delete(r.ctx, owner, client.PropagationPolicy(policy)))
				cluster.Eventually(r.t, func() error {
					if held := r.live(owner).GetFinalizers(); len(held) > 1 {
						return fmt.Errorf("the finalizers are %v", held)
					}
					return nil
				})
				reconcile()
				equal(r.t, "the child stays after "+string(policy), want, r.get(r.children[0]) != nil)
			}
		},
		"costs Report no conflict": func(r *reaching) {
			shop := newReporter(r.world)
			withRole := func(set *ensure.Set, _ *fixture.Shop) error {
				_, err := set.Object(r.ctx, r.role)
				return err
			}
			equal(r.t, "no requeue", true, shop.succeeds(withRole, r.options...).RequeueAfter == 0)
			equal(r.t, "conditions", "Ready=True/Ready", shop.conditions())
			must(r.t, r.admin.Delete(r.ctx, shop.stored()))
			equal(r.t, "no requeue", true, shop.succeeds(withRole, r.options...).RequeueAfter == 0)
			equal(r.t, "the Shop and its child have gone", true, r.live(shop.shop) == nil && r.get(r.role) == nil)
		},
	}
	inWorlds := map[string]func(*world){}
	for name, run := range cases {
		inWorlds[name] = func(w *world) { run(newReaching(w)) }
	}
	eachInItsWorld(t, inWorlds)
}
