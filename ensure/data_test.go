package ensure_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

// recreateOwner deletes the owner, waits for the garbage collector, and creates another of the same name.
func (w *world) recreateOwner() {
	w.t.Helper()
	probe := w.ensure(configMap(freshName()), ensure.Created).Object
	must(w.t, w.admin.Delete(w.ctx, w.owner))
	w.awaitGone(probe)
	w.owner = w.newOwner(w.owner.Name)
}

func (w *world) password() string { return string(w.live(secret()).(*corev1.Secret).Data["token"]) }

// leaves reconciles a set that wants nothing of a kind, and expects one event, and then no request.
func (w *world) leaves(obj client.Object, kinds ...client.ObjectList) {
	w.t.Helper()
	takeEvents, _ := w.listen()
	for range 3 {
		w.sync(obj)
		w.requests.Take()
		status, result, err := w.set(ensure.Prune(kinds...), ensure.AllowEmpty()).Finish(w.ctx, nil)
		must(w.t, err)
		equal(w.t, "ready, and at rest", true, status.Ready() && result.IsZero())
	}
	equal(w.t, "requests", nil, w.requests.Take())
	equal(w.t, "events", 1, strings.Count(strings.Join(takeEvents(), "\n"), "Normal Retained"))
	w.stays(obj)
}

func TestGeneratedKeysStay(t *testing.T) {
	generate := ensure.Generate("token", ensure.Random(16))
	keepsPassword := func(history func(*world)) func(*world) {
		return func(w *world) {
			w.ensure(secret(), ensure.Created, generate)
			before := w.password()
			history(w)
			w.converge(secret(), generate)
			equal(w.t, "password", before, w.password())
		}
	}
	eachInItsWorld(t, map[string]func(*world){
		"when the owner is deleted and applied again":  keepsPassword((*world).recreateOwner),
		"when a reconcile does not mention the Secret": keepsPassword(func(w *world) { w.leaves(secret(), &corev1.SecretList{}) }),
		"when a call does not name the key": keepsPassword(func(w *world) {
			w.restart()
			w.converge(secret(data("other", "1")))
			w.quiet(secret(data("other", "1")), 0)
			w.recreateOwner()
		}),
		"when such a call recreates the Secret": keepsPassword(func(w *world) {
			w.dieBeforeTheCreate(secret(secretType("example.com/other")), ensure.Recreate())
			w.converge(secret(secretType("example.com/other")), ensure.Recreate())
			w.converge(secret(), ensure.Recreate())
		}),
	})
}

func TestUnwantedDataIsLeft(t *testing.T) {
	ownsOne := func(obj client.Object, kind client.ObjectList) func(*world) {
		return func(w *world) {
			parent, members := w.ensure(obj, ensure.Created).Object, w.here(database(whenDeleted("Delete")))
			members.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(parent, parent.GetObjectKind().GroupVersionKind())})
			must(w.t, w.admin.Create(w.ctx, members))
			w.awaitReady(database())
			w.leaves(obj, kind)
		}
	}
	eachInItsWorld(t, map[string]func(*world){
		"a claim": func(w *world) {
			w.ensure(volumeClaim(), ensure.Created)
			w.leaves(volumeClaim(), &corev1.PersistentVolumeClaimList{})
			equal(w.t, "references", 1, len(w.live(volumeClaim()).GetOwnerReferences()))
		},
		"a StatefulSet that would take its claims along": func(w *world) {
			w.start(database(whenDeleted("Delete")))
			w.leaves(database(), &appsv1.StatefulSetList{})
		},
		"a custom resource that owns such a StatefulSet": ownsOne(widget(), &WidgetList{}),
		"a ConfigMap that does":                          ownsOne(configMap(), &corev1.ConfigMapList{}),
		"and what such a StatefulSet needs": func(w *world) {
			w.ensure(configMap(), ensure.Created)
			w.start(database(whenDeleted("Delete"), mounting("web")))
			w.leaves(configMap(), &corev1.ConfigMapList{}, &appsv1.StatefulSetList{})
		},
	})
}

func TestNamespacesAndCRDsOutliveTheirOwner(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	owner := &corev1.Namespace{}
	must(t, w.admin.Get(w.ctx, client.ObjectKey{Name: w.Namespace}, owner))
	crd := widgetCRD(t)
	crd.Spec.Group = w.Namespace + ".example.com"
	crd.Name = "widgets." + crd.Spec.Group
	ensurer := ensure.New(w.reader, manager)
	for obj, kind := range map[client.Object]client.ObjectList{
		crd: &apiextensionsv1.CustomResourceDefinitionList{},
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.Namespace + "-tenant"}}: &corev1.NamespaceList{},
	} {
		result, err := ensurer.For(owner).Object(w.ctx, obj)
		must(t, err)
		equal(t, "references", nil, result.Object.GetOwnerReferences())

		// This is how release 2 has left it. The next reconcile may not mention it.
		w.edit(editor, obj, func(o client.Object) {
			o.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("Namespace"))})
			delete(o.GetAnnotations(), "workloadkit/deletion-policy")
		})
		status, _, err := ensurer.For(owner, ensure.Prune(kind), ensure.AllowEmpty()).Finish(w.ctx, nil)
		must(t, err)
		must(t, status.Err())
		w.stays(obj)
		equal(t, "references after an upgrade", 0, len(w.live(obj).GetOwnerReferences()))
	}
}

func TestFinalizerSpares(t *testing.T) {
	keeping := func(r *reaching, keep bool) {
		r.t.Helper()
		set := r.ensurer.For(r.live(r.owner), r.options...)
		if keep {
			set.Keep(r.role)
		}
		for _, child := range r.children {
			_, _ = set.Object(r.ctx, child) // Finish has the errors
		}
		_, _, err := set.Finish(r.ctx, nil)
		must(r.t, err)
	}
	history := func(before []bool, last bool, want string) func(*world) {
		return func(w *world) {
			r := newReaching(w)
			for _, keep := range before {
				keeping(r, keep)
			}
			r.deleteOwner(metav1.DeletePropagationBackground)
			keeping(r, last)
			r.expect(want)
		}
	}
	eachInItsWorld(t, map[string]func(*world){
		"what is kept, and then ensured":                      history([]bool{false}, true, "role"),
		"what the deleting reconcile does not get to keeping": history([]bool{true}, false, "role"),
		"nothing that is no longer kept":                      history([]bool{true, false}, false, ""),
		"a Namespace, which does not hold the owner up": func(w *world) {
			r, tenant := newReaching(w), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.Namespace + "-tenant"}}
			r.children = append(r.children, tenant)
			r.reconcile()
			r.deleteOwner(metav1.DeletePropagationBackground)
			r.reconcile()
			r.expect("")
			w.stays(tenant)
		},
		"a Secret for as long as a pod reads it": func(w *world) {
			r, elsewhere := newReaching(w), newWorld(w.t)
			r.remote.SetNamespace(elsewhere.Namespace)
			r.children = []client.Object{r.remote}
			r.reconcile()
			reader := elsewhere.createAs(editor, barePod(volume(corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: r.remote.GetName()}})), nil)
			r.deleteOwner(metav1.DeletePropagationBackground)
			mentions(w.t, r.reconcile().Err(), "pod web")
			r.expect("owner remote")
			must(w.t, w.admin.Delete(w.ctx, reader))
			r.reconcile()
			r.expect("")
		},
	})
}
