package ensure_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	admissionreviewv1 "k8s.io/api/admission/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

func TestPolicyThatForbidsWhatTheObjectHasNow(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(deployment(image("web:latest"), env("A", "1")), ensure.Created)
	w.edit(editor, deployment(), container("sidecar"))
	// Other code of the operator may write under the same name.
	ownUpdate := podAnnotation("bootstrapped", "true")
	w.edit(manager, deployment(), ownUpdate)
	w.webhookOn(admissionreviewv1.Update, deployment(), func(obj client.Object) error {
		if templateOf(obj).Spec.Containers[0].Image == "web:latest" {
			return errors.New("the tag latest is forbidden")
		}
		return nil
	})
	obj := deployment(image("web:1.2"), strategy("Recreate"))
	equal(t, "rollouts", 1, w.countRollouts(obj, func() { w.ensure(obj, ensure.Updated) }))
	w.equalsFreshCreate(with(obj, container("sidecar"), ownUpdate))
	w.settled(obj)

	// What the first write has set goes like any other field.
	later := deployment(image("web:1.2"))
	w.ensure(later, ensure.Updated)
	w.equalsFreshCreate(with(later, container("sidecar"), ownUpdate))
}

// usableCRD is privateCRD, once the kind can be written.
func (w *world) usableCRD() (*apiextensionsv1.CustomResourceDefinition, *unstructured.Unstructured) {
	crd, obj := w.privateCRD()
	cluster.Eventually(w.t, func() error { return w.admin.Create(w.ctx, w.here(obj), client.DryRunAll) })
	return crd, obj
}

func TestCRDDropsAVersionThatManagedFieldsName(t *testing.T) {
	t.Parallel()
	for _, writer := range []string{"we", "someone else"} {
		t.Run(writer+" wrote it in that version", func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			crd, current := w.privateCRD()
			crd.Spec.Versions = append(crd.Spec.Versions, crd.Spec.Versions[0])
			crd.Spec.Versions[1].Name, crd.Spec.Versions[1].Storage = "v1beta1", false
			w.InstallCRDs(t, crd)
			old := with(current, specField("tags", []any{"a"}))
			old.SetAPIVersion(crd.Spec.Group + "/v1beta1")
			cluster.Eventually(t, func() error { return w.admin.Create(w.ctx, w.here(old), client.DryRunAll) })
			if writer == "we" {
				_, err := ensure.New(w.admin, manager).For(w.owner).Object(w.ctx, w.here(old))
				must(t, err)
			} else {
				must(t, w.admin.Create(w.ctx, w.here(old), client.FieldOwner(editor)))
				w.converge(current, ensure.Adopt())
				current = with(current, specField("tags", []any{"a"}))
			}

			crd.Spec.Versions = crd.Spec.Versions[:1]
			w.InstallCRDs(t, crd)
			desired := with(current, specField("color", "red"))
			cluster.Eventually(t, func() error {
				err := w.admin.Apply(w.ctx, client.ApplyConfigurationFromUnstructured(w.here(desired).(*unstructured.Unstructured)),
					client.FieldOwner(manager), client.ForceOwnership, client.DryRunAll)
				if err == nil {
					return errors.New("a plain apply still works")
				}
				return nil
			})
			w.converge(desired)
			w.equalsFreshCreate(desired)
		})
	}
}

func TestListThatGetsKeysLosesWhatWeDrop(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	crd, obj := w.usableCRD()
	setParts := func(listType string, keys ...string) {
		spec := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
		parts := spec.Properties["parts"]
		parts.XListType, parts.XListMapKeys = &listType, keys
		spec.Properties["parts"] = parts
		w.InstallCRDs(t, crd)
		cluster.Eventually(t, func() error {
			twice := with(obj, named("probe"), specField("parts", []any{map[string]any{"name": "a"}, map[string]any{"name": "a"}}))
			if err := w.admin.Create(w.ctx, w.here(twice), client.DryRunAll); (err == nil) != (listType == "atomic") {
				return fmt.Errorf("the schema is not in force yet: %w", err)
			}
			return nil
		})
	}
	a, b := map[string]any{"name": "a"}, map[string]any{"name": "b"}
	setParts("atomic")
	w.ensure(with(obj, specField("parts", []any{a, b})), ensure.Created)
	setParts("map", "name")
	obj = with(obj, specField("parts", []any{a}))
	w.ensure(obj, ensure.Updated)
	w.equalsFreshCreate(obj)
	w.settled(obj)
}

func TestKindThatIsNotInstalledCostsNothing(t *testing.T) {
	t.Parallel()
	for _, history := range []string{"never was", "is uninstalled"} {
		t.Run("it "+history, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			var requests atomic.Int64 // discovery included
			config := rest.CopyConfig(w.Config)
			config.Wrap(func(next http.RoundTripper) http.RoundTripper { return counter{next, &requests} })
			c, err := client.New(config, client.Options{})
			must(t, err)
			e, obj := ensure.New(c, manager), rawWidget(map[string]any{})
			obj.SetAPIVersion(w.Namespace + ".example.com/v1")
			list := &unstructured.UnstructuredList{}
			list.SetGroupVersionKind(obj.GroupVersionKind().GroupVersion().WithKind("WidgetList"))
			create := func() {
				cluster.Eventually(t, func() error { _, err := e.For(w.owner).Object(w.ctx, w.here(obj)); return err })
			}
			if history == "is uninstalled" {
				crd, _ := w.privateCRD()
				create()
				must(t, w.admin.Delete(w.ctx, crd))
				w.awaitGone(crd)
			}

			cluster.Eventually(t, func() error {
				requests.Store(0)
				set := e.For(w.owner, ensure.Prune(list))
				set.Keep(w.here(with(obj, named("kept"))))
				_, _, pruneErr := e.For(w.owner, ensure.Prune(list), ensure.AllowEmpty()).Finish(w.ctx, nil)
				must(t, pruneErr)
				_, err := set.Absent(w.ctx, w.here(obj))
				status, _, err := set.Finish(w.ctx, err)
				if requests.Load() > 0 {
					err = errors.Join(err, fmt.Errorf("%d requests", requests.Load()))
				}
				return errors.Join(err, status.Err())
			})

			// Ensuring an object does not wait for the next look-up, and makes the kind known again.
			w.privateCRD()
			create()
			_, _, err = e.For(w.owner, ensure.Prune(list), ensure.AllowEmpty()).Finish(w.ctx, nil)
			must(t, err)
			w.awaitGone(obj)
		})
	}
}

type counter struct {
	http.RoundTripper
	count *atomic.Int64
}

func (c counter) RoundTrip(r *http.Request) (*http.Response, error) {
	c.count.Add(1)
	return c.RoundTripper.RoundTrip(r)
}

func TestRestoreIntoAnotherNamespace(t *testing.T) {
	t.Parallel()
	source, w := newWorld(t), newWorld(t)
	backup := source.ensure(secret(), ensure.Created).Object
	restored := w.createAs("backup-tool", with(backup, forRestore), nil)

	_, err := w.try(secret())
	mentions(t, err, "as after a restore", "ensure.Adopt")
	_, err = w.set().Absent(w.ctx, w.here(secret()), ensure.Adopt())
	mentions(t, err, "another set")
	w.ensure(secret(), ensure.Updated, ensure.Adopt())
	w.isStill(restored)
	w.settled(secret())

	// With its managedFields, it looks just like an object of a set that is at work here.
	backup = source.ensure(configMap(), ensure.Created).Object
	w.createAs("backup-tool", with(backup, forRestore), nil)
	w.edit("backup-tool", configMap(), func(o client.Object) { o.SetManagedFields(backup.GetManagedFields()) })
	_, err = w.try(configMap(), ensure.Adopt())
	mentions(t, err, "remove that label")
}

func TestRestoredChildIsPrunedAndACopyIsNot(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	backup := with(w.ensure(secret(), ensure.Created).Object, forRestore)
	must(t, w.admin.Delete(w.ctx, w.here(secret())))
	w.createAs(editor, with(backup, named("web-before-rotation")), nil)
	w.createAs("backup-tool", backup, nil)
	w.restart()
	w.prune(secret(), &corev1.SecretList{})
	w.exist(map[string]bool{"web-before-rotation": true}, anySecret)
}

func TestOwnershipIsRegainedAfterAWipe(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		from, to client.Object
		seen     bool // the cache has shown the object before the wipe
	}{
		"a Secret's key":     {secret(data("old", "1")), secret(), false},
		"a custom resource":  {widget(func(s *WidgetSpec) { s.Tags = []string{"a"} }), widget(), false},
		"a Deployment's env": {deployment(env("A", "1")), deployment(), true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.ensure(tc.from, ensure.Created)
			if tc.seen {
				w.quiet(tc.from, 0)
			}
			w.edit(editor, tc.from, func(o client.Object) { o.SetManagedFields([]metav1.ManagedFieldsEntry{{}}) })
			w.ensure(tc.from, ensure.Unchanged)
			w.quiet(tc.from, 0)
			w.ensure(tc.to, ensure.Updated)
			w.equalsFreshCreate(tc.to)
		})
	}
}

func TestWipeBehindAWebhookRollsNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	obj := deployment(pod(func(p *corev1.PodSpec) { p.NodeSelector = map[string]string{"disk": "ssd"} }))
	w.webhookOn(admissionreviewv1.Create, obj, func(obj client.Object) error {
		templateOf(obj).Spec.NodeSelector["pool"] = "general"
		return nil
	})
	w.ensure(obj, ensure.Created)
	w.quiet(obj, 0)
	w.edit(editor, obj, func(o client.Object) { o.SetManagedFields([]metav1.ManagedFieldsEntry{{}}) })
	equal(t, "rollouts", 0, w.countRollouts(obj, func() { w.ensure(obj, ensure.Unchanged) }))
	w.settled(obj)
}

func TestUnstructuredCRDBehavesLikeATypedOne(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, form := range []string{"typed", "unstructured"} {
		t.Run(form, func(t *testing.T) {
			w, crd := w.sub(t), widgetCRD(t)
			crd.Spec.Group = form + "." + w.Namespace + ".example.com"
			crd.Name = "widgets." + crd.Spec.Group
			desired := func(conversion *apiextensionsv1.CustomResourceConversion) client.Object {
				crd.Spec.Conversion = conversion
				if form == "typed" {
					return with(crd)
				}
				return with(asUnstructured(t, crd), specField("preserveUnknownFields", false))
			}
			hooked := desired(&apiextensionsv1.CustomResourceConversion{Strategy: "Webhook", Webhook: &apiextensionsv1.WebhookConversion{
				ConversionReviewVersions: []string{"v1"}, ClientConfig: &apiextensionsv1.WebhookClientConfig{URL: ptr.To("https://127.0.0.1:1/")},
			}})
			w.ensure(hooked, ensure.Created, ensure.NoOwnerReference())
			w.edit("ca-injector", crd, on(func(c *apiextensionsv1.CustomResourceDefinition) {
				c.Spec.Conversion.Webhook.ClientConfig.CABundle = w.Config.CAData
			}))
			w.settled(hooked, ensure.NoOwnerReference())
			w.ensure(desired(nil), ensure.Updated, ensure.NoOwnerReference())
			equal(t, "conversion", apiextensionsv1.CustomResourceConversion{Strategy: "None"}, *w.live(crd).(*apiextensionsv1.CustomResourceDefinition).Spec.Conversion)
			w.settled(desired(nil), ensure.NoOwnerReference())
		})
	}
}

func TestJobWithoutLabelsGetsItsTemplates(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	equal(t, "label", "web", w.ensure(job(), ensure.Created).Object.GetLabels()["app"])
	equal(t, "label of one that has its own", "", w.ensure(job(named("own"), label("a", "b")), ensure.Created).Object.GetLabels()["app"])
}

func TestOurZeroGivesWayToAnAutoscaler(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for name, tc := range map[string]struct {
		obj    client.Object
		theirs bool
		later  change
		want   int32
	}{
		"a Deployment's":         {obj: deployment(paused), later: all(), want: 1},
		"a StatefulSet's":        {obj: statefulSet(claimTemplate), later: image("web:2"), want: 1},
		"also over a Recreate":   {obj: deployment(paused), later: otherSelector, want: 1},
		"but not someone else's": {obj: deployment(paused, scaled(2)), theirs: true, later: all()},
		"nor theirs, handed on":  {obj: deployment(paused, scaled(2)), theirs: true, later: otherSelector},
	} {
		t.Run(name, func(t *testing.T) {
			w, obj := w.sub(t), with(tc.obj, freshName())
			w.ensure(obj, ensure.Created)
			if tc.theirs {
				w.autoscale(obj, 0)
			}
			for _, next := range []change{all(replicas(nil), tc.later), label("a", "b")} {
				obj = with(obj, next)
				w.restart()
				w.converge(obj, ensure.Recreate())
				w.equalsFreshCreate(with(obj, scaled(tc.want)))
			}
		})
	}
}

func TestIgnoreByPattern(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	pullSecrets := func(names ...string) change {
		return on(func(a *corev1.ServiceAccount) {
			a.ImagePullSecrets = nil
			for _, name := range names {
				a.ImagePullSecrets = append(a.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
			}
		})
	}
	account := &corev1.ServiceAccount{ObjectMeta: web}
	ignore := ensure.Ignore(`imagePullSecrets[name~"web-dockercfg-*"]`, `metadata.annotations[~"platform.example.com/*"]`)
	w.ensure(with(account, pullSecrets("ours"), annotation("platform.example.com/id", "1")), ensure.Created, ignore)
	w.edit("platform", account, pullSecrets("ours", "web-dockercfg-x7k2p", "stray"))
	w.ensure(with(account, pullSecrets("ours"), annotation("platform.example.com/id", "2")), ensure.Repaired, ignore)
	w.converge(with(account, pullSecrets("ours")), ignore)
	w.settled(with(account, pullSecrets("ours")), ignore)
	w.ensure(with(account, pullSecrets("new", "ours")), ensure.Updated, ignore)
	w.equalsFreshCreate(with(account, pullSecrets("new", "web-dockercfg-x7k2p", "ours"), annotation("platform.example.com/id", "1")))
}

func TestDigestStaysOutOfPods(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const digest = "workloadkit/digest"
	ignore := ensure.Ignore(`metadata.annotations["` + digest + `"]`)
	size := func(rename change, depth int, limits map[string]string) client.Object {
		return with(widget(func(s *WidgetSpec) { s.Options, s.Limits = &WidgetOptions{Depth: depth}, limits }), rename)
	}
	for name, first := range map[string]ensure.Option{"it is ignored from the start": ignore, "it is ignored later": nil} {
		t.Run(name, func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			before := w.ensure(size(rename, 1, map[string]string{"a": "1"}), ensure.Created, first).Object.GetAnnotations()
			equal(t, "it has a digest", first == nil, before[digest] != "")
			after := w.ensure(size(rename, 2, nil), ensure.Updated, ignore).Object.GetAnnotations()
			equal(t, "annotations", before, after)
			w.equalsFreshCreate(size(rename, 2, nil))
			w.settled(size(rename, 2, nil), ignore)
			w.restart()
			w.converge(size(rename, 1, map[string]string{"a": "1"}))
			w.equalsFreshCreate(size(rename, 1, map[string]string{"a": "1"}))
		})
	}
	t.Run("it is copied into our own template", func(t *testing.T) {
		w := w.sub(t)
		w.ensure(deployment(podAnnotation(digest, "1")), ensure.Created)
		w.settled(deployment(podAnnotation(digest, "2")))
		w.equalsFreshCreate(deployment())

		w.createAs("old-operator", daemonSet(podAnnotation(digest, "1")), w.owner)
		equal(t, "Restarts", false, w.ensure(daemonSet(podAnnotation(digest, "2")), ensure.Updated, ensure.TakeOverFrom("old-operator")).Restarts)
	})
}

func TestServiceFamiliesThatTheServerCompletes(t *testing.T) {
	t.Parallel()
	noSelector := serviceSpec(func(s *corev1.ServiceSpec) { s.Selector = nil })
	policy := func(p corev1.IPFamilyPolicy) change {
		return serviceSpec(func(s *corev1.ServiceSpec) { s.IPFamilyPolicy = &p })
	}
	prefers := service(policy("PreferDualStack"), families("IPv4"))
	for stack, env := range map[string]func(testing.TB) *cluster.Env{"default": cluster.New, "single-stack": cluster.NewSingleStack} {
		w := newWorldIn(t, env(t), cache.Options{})
		for _, row := range []transition{
			{name: "a headless one gains a selector", from: service(headless, noSelector), to: service(headless)},
			{name: "the same after an older operator", from: service(headless, noSelector), legacy: true, to: service(headless)},
			{name: "a headless one loses its selector", from: service(headless), to: service(headless, noSelector)},
			{name: "it names fewer families than it has", from: prefers, to: with(prefers, servicePort(81))},
			{name: "the same after an older operator", from: prefers, legacy: true, to: with(prefers, servicePort(81))},
			{name: "a headless one does", from: service(headless, noSelector, families("IPv4")), to: service(headless, noSelector, families("IPv4"), label("a", "b"))},
			{name: "it releases the second family", from: prefers, to: with(prefers, policy("SingleStack"))},
		} {
			t.Run(stack+" cluster: "+row.name, func(t *testing.T) {
				w, row := w.sub(t), row.unique()
				row.prepare(w)
				w.restart()
				w.ensure(row.to, ensure.Updated)
				row.verify(w)
				w.settled(row.to)
			})
		}
	}
}

func TestOtherValuesThatTheServerCompletes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	clusterWide := metav1.ObjectMeta{Name: w.Namespace}
	address := w.createAs(editor, service(named("donor")), nil).(*corev1.Service).Spec.ClusterIP
	must(t, w.admin.Delete(w.ctx, w.here(service(named("donor")))))
	for name, obj := range map[string]client.Object{
		"a second cluster IP": service(serviceSpec(func(s *corev1.ServiceSpec) {
			s.IPFamilyPolicy, s.ClusterIP, s.ClusterIPs = ptr.To(corev1.IPFamilyPolicyPreferDualStack), address, []string{address}
		})),
		"a Namespace's finalizers": &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.Namespace + "-2"}, Spec: corev1.NamespaceSpec{Finalizers: []corev1.FinalizerName{"example.com/f"}}},
		"a claim's data source": with(volumeClaim(), on(func(c *corev1.PersistentVolumeClaim) {
			c.Spec.DataSource = &corev1.TypedLocalObjectReference{Kind: "PersistentVolumeClaim", Name: "other"}
		})),
		"a volume's claim reference": &corev1.PersistentVolume{ObjectMeta: clusterWide, Spec: corev1.PersistentVolumeSpec{
			Capacity: volumeClaim().Spec.Resources.Requests, AccessModes: volumeClaim().Spec.AccessModes,
			PersistentVolumeSource: corev1.PersistentVolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/data"}},
			ClaimRef:               &corev1.ObjectReference{Namespace: w.Namespace, Name: "bound"},
		}},
		"a Job's selector":       job(on(func(j *batchv1.Job) { j.Spec.Selector = &metav1.LabelSelector{} })),
		"a Pod's tolerations":    barePod(tolerations("a")),
		"a binding's API groups": &rbacv1.RoleBinding{ObjectMeta: web, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: "web"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "u"}}},
	} {
		t.Run(name, func(t *testing.T) {
			w := w.sub(t)
			old := w.ensure(obj, ensure.Created, ensure.NoOwnerReference()).Object
			if _, isVolume := obj.(*corev1.PersistentVolume); isVolume {
				w.createAs(editor, with(volumeClaim(), named("bound")), nil)
				cluster.Eventually(t, func() error { return readiness.FieldSet("spec.claimRef.uid")(w.live(obj)).Err() })
			}
			w.settled(obj, ensure.NoOwnerReference())
			obj = with(obj, annotation("a", "b"))
			equal(t, "changes", []string{"metadata.annotations.a"}, w.ensure(obj, ensure.Updated, ensure.NoOwnerReference()).Changes)
			w.settled(obj, ensure.NoOwnerReference())
			w.isStill(old)
		})
	}
}

// It is not parallel, as a default class would be given to other tests' Ingresses.
func TestIngressThatDropsItsClass(t *testing.T) {
	w := newWorld(t)
	ingress := func(class *string) client.Object {
		return with(commonObjects(t)["Ingress"], on(func(i *networkingv1.Ingress) { i.Spec.IngressClassName = class }))
	}
	for _, byDefault := range []string{"", "ours", "standard"} {
		t.Run("the default is "+byDefault, func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			if byDefault != "" {
				w.createForTest(&networkingv1.IngressClass{
					ObjectMeta: metav1.ObjectMeta{Name: byDefault, Annotations: map[string]string{networkingv1.AnnotationIsDefaultIngressClass: "true"}},
					Spec:       networkingv1.IngressClassSpec{Controller: "example.com/ingress"},
				})
			}
			cluster.Eventually(t, func() error {
				probe := w.here(ingress(nil)).(*networkingv1.Ingress)
				must(t, w.admin.Create(w.ctx, probe, client.DryRunAll))
				if ptr.Deref(probe.Spec.IngressClassName, "") != byDefault {
					return errors.New("admission has not seen the class yet")
				}
				return nil
			})
			w.ensure(with(ingress(ptr.To("ours")), rename), ensure.Created)
			w.ensure(with(ingress(nil), rename), ensure.Updated)
			w.equalsFreshCreate(with(ingress(nil), rename))
			w.settled(with(ingress(nil), rename))
		})
	}
}

func TestCallerNamesImmutableFields(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.admit(widget(), func(operation admissionreviewv1.Operation, obj client.Object) error {
		if spec := &obj.(*Widget).Spec; operation == admissionreviewv1.Create {
			spec.Color = strings.ToUpper(spec.Color)
		} else if operation == admissionreviewv1.Update && spec.Color == "green" {
			return errors.New("spec.color is immutable")
		}
		return nil
	})
	colored := func(color string, parts ...WidgetPart) client.Object {
		return widget(func(s *WidgetSpec) { s.Color, s.Parts = color, parts })
	}
	named := ensure.ImmutableFields("spec.color", "spec.parts[*].count")
	old := w.ensure(colored("red", WidgetPart{Name: "a"}), ensure.Created, named).Object
	if _, err := w.try(colored("green"), ensure.Recreate()); !apierrors.IsForbidden(err) {
		t.Errorf("without the option, error = %v", err)
	}
	for path, desired := range map[string]client.Object{
		"spec.color": colored("green", WidgetPart{Name: "a"}), "spec.parts[name=a,zone=a].count": colored("red", WidgetPart{Name: "a", Count: 1}),
	} {
		_, err := w.try(desired, named)
		mentions(t, err, path, "is immutable", "ensure.Recreate")
	}
	w.restart()
	w.ensure(colored("red", WidgetPart{Name: "a"}, WidgetPart{Name: "b"}), ensure.Updated, named, ensure.Recreate())
	w.isStill(old)
	w.ensure(colored("green"), ensure.Recreated, named, ensure.Recreate())
	_, err := w.try(colored("green"), ensure.ImmutableFields("spec.colour"))
	mentions(t, err, `spec has no field "colour"`)
}

func TestFieldThatTheServerLacksIsAFailure(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.createAs("old-operator", rawSpec(t, `{color: red}`), w.owner)
	w.ensure(rawSpec(t, `{color: red}`), ensure.Updated)
	for name, obj := range map[string]client.Object{
		"on create":               with(rawSpec(t, `{colour: red}`), freshName()),
		"on update":               rawSpec(t, `{color: red, colour: red}`),
		"on update, with a patch": rawSpec(t, `{colour: red}`),
	} {
		set := w.set()
		_, err := set.Object(w.ctx, w.here(obj))
		status, _, _ := set.Finish(w.ctx, err)
		equal(t, name, readiness.Failed, status.State)
		mentions(t, status.Err(), "does not know spec.colour", "update its CustomResourceDefinition")
	}
}

func TestChildThatTheCacheHasYetToSeeIsPruned(t *testing.T) {
	t.Parallel()
	w := newWorldWith(t, cache.Options{DefaultLabelSelector: labels.SelectorFromSet(labels.Set{"never": "set"})})
	for _, name := range []string{"wanted", "unwanted"} {
		_, err := w.try(secret(named(name)))
		must(t, err)
	}
	for range 2 {
		w.requests.Take()
		set := w.set(ensure.Prune(&corev1.SecretList{}), ensure.AllowEmpty())
		set.Keep(w.here(secret(named("wanted"))))
		_, _, err := set.Finish(w.ctx, nil)
		must(t, err)
	}
	w.exist(map[string]bool{"wanted": true, "unwanted": false}, anySecret)
	w.requests.Take()
	set := w.set(ensure.Prune(&corev1.SecretList{}), ensure.AllowEmpty())
	set.Keep(w.here(secret(named("wanted"))))
	_, _, err := set.Finish(w.ctx, nil)
	must(t, err)
	equal(t, "requests afterwards", nil, w.requests.Take())
}

func TestDryRunClientSaysTheSameEachTime(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(deployment(), ensure.Created)
	e := ensure.New(client.NewDryRunClient(w.client), manager, ensure.WithAPIReader(w.reader))
	for _, obj := range []client.Object{secret(), deployment(image("web:2")), deployment(strategy("Recreate"))} {
		want, err := w.set(ensure.DryRun()).Object(w.ctx, w.here(obj))
		must(t, err)
		for range 2 {
			got, err := e.For(w.owner).Object(w.ctx, w.here(obj))
			must(t, err)
			equal(t, "result", summary(want), summary(got))
		}
	}
	w.equalsFreshCreate(deployment())
}

func TestDeletingWhatTheCacheCannotSeeBlocksNoRead(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	filtered, err := labels.Parse(ensure.SetLabel)
	must(t, err)
	options := client.CacheOptions{Reader: w.Cache(t, w.Config, cache.Options{DefaultLabelSelector: filtered})}
	if consistent := reflect.ValueOf(&options).Elem().FieldByName("EnableReadYourWritesConsistency"); consistent.IsValid() {
		consistent.Set(reflect.ValueOf(ptr.To(true)))
	}
	c, err := client.New(w.Config, client.Options{Cache: &options})
	must(t, err)
	w.createAs(editor, secret(), nil)

	ctx, cancel := context.WithTimeout(w.ctx, time.Minute)
	defer cancel()
	result, err := ensure.New(c, manager, ensure.WithAPIReader(w.reader)).For(w.owner).
		Object(ctx, w.here(secret(secretType("example.com/a"))), ensure.Adopt(), ensure.Recreate())
	must(t, errors.Join(err, c.List(ctx, &corev1.SecretList{})))
	equal(t, "action", ensure.Recreated, result.Action)
}

func TestDryRunOfWhatNeedsSomethingThatItWouldCreate(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	objects := commonObjects(t)
	w.withRightsOn(objects["Role"], objects["RoleBinding"], objects["ServiceAccount"], barePod())
	set := w.set(ensure.DryRun())
	for _, obj := range []client.Object{objects["Role"], objects["RoleBinding"], objects["ServiceAccount"], barePod(serviceAccount("web"))} {
		result, err := set.Object(w.ctx, w.here(obj))
		must(t, err)
		equal(t, "action", ensure.Created, result.Action)
	}
	_, err := set.Object(w.ctx, w.here(barePod(named("other"), serviceAccount("missing"))))
	mentions(t, err, `"missing" not found`)
}

func TestServiceFamilyHistories(t *testing.T) {
	policy := func(p corev1.IPFamilyPolicy) change {
		return serviceSpec(func(s *corev1.ServiceSpec) { s.IPFamilyPolicy = &p })
	}
	noSelector := serviceSpec(func(s *corev1.ServiceSpec) { s.Selector = nil })
	cases := map[string]func(*world){}
	for name, steps := range map[string][]client.Object{
		"IPv6 first":       {service(policy("RequireDualStack"), families("IPv6")), service(policy("RequireDualStack"), families("IPv6"), servicePort(81))},
		"two, then one":    {service(policy("PreferDualStack"), families("IPv4", "IPv6")), service(policy("PreferDualStack"), families("IPv4"))},
		"single to dual":   {service(families("IPv4")), service(policy("PreferDualStack"), families("IPv4")), service(policy("PreferDualStack"), families("IPv4"), label("a", "b"))},
		"gains a selector": {service(headless, noSelector, families("IPv4")), service(headless, families("IPv4"))},
		"to NodePort":      {service(policy("PreferDualStack"), families("IPv4")), service(policy("PreferDualStack"), families("IPv4"), serviceType("NodePort"))},
	} {
		cases[name] = func(w *world) {
			for _, obj := range steps {
				w.needsFamiliesOf(obj)
				w.converge(obj)
				w.equalsFreshCreate(obj)
				w.settled(obj)
			}
		}
	}
	eachInItsWorld(t, cases)
}
