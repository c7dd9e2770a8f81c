package ensure_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	admissionreviewv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

func TestAdmissionMakesNoFieldImmutable(t *testing.T) {
	t.Parallel()
	invalid := func(path, message string) func(*world, client.Object) {
		return func(w *world, kind client.Object) {
			w.webhookOn(admissionreviewv1.Update, kind, func(obj client.Object) error {
				if obj.GetLabels()["new"] == "" {
					return nil
				}
				return apierrors.NewInvalid(schema.GroupKind{Kind: "Object"}, "web", field.ErrorList{field.Forbidden(field.NewPath(path), message)})
			})
		}
	}
	red := widget(func(s *WidgetSpec) { s.Color = "red" })
	for _, tc := range []struct {
		name     string
		from, to client.Object
		refuse   func(*world, client.Object)
		says     string
	}{
		{"a policy", deployment(), deployment(image("web:2")), (*world).freeze, freezeMessage},
		{"a policy, where ownership must move", deployment(), deployment(strategy("Recreate")), (*world).freeze, freezeMessage},
		{"a policy on a custom resource", widget(), red, (*world).freeze, freezeMessage},
		{"a webhook that answers as the server does", deployment(), deployment(scaled(1)), invalid("spec.replicas", "field is immutable"), "field is immutable"},
		{"a custom resource's webhook, for a while", widget(), red, invalid("spec.color", "cannot be changed today"), "cannot be changed today"},
		{"one that names a field which stays", widget(), red, invalid("spec.enabled", "field is immutable"), "field is immutable"},
		{"a webhook that itself changes an immutable field", statefulSet(), statefulSet(image("web:2")), func(w *world, kind client.Object) {
			w.webhookOn(admissionreviewv1.Update, kind, func(obj client.Object) error {
				if obj.GetLabels()["new"] != "" {
					parallel(obj)
				}
				return nil
			})
		}, "spec"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			old := w.ensure(with(tc.from, duringFreeze), ensure.Created).Object
			tc.refuse(w, tc.from)
			_, err := w.try(with(tc.to, duringFreeze, label("new", "1")), ensure.Recreate())
			mentions(t, err, tc.says)
			if immutable := (*ensure.ImmutableError)(nil); errors.As(err, &immutable) || !apierrors.IsInvalid(err) {
				t.Errorf("error = %v, want the server's", err)
			}
			w.isStill(old)
		})
	}

	t.Run("but a custom resource's webhook can say that a field is", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		w.ensure(widget(), ensure.Created)
		invalid("spec.color", "field is immutable")(w, red)
		w.ensure(with(red, label("new", "1")), ensure.Recreated, ensure.Recreate())
	})
}

// isStill expects that the very object is there, and is not being deleted.
func (w *world) isStill(old client.Object) {
	w.t.Helper()
	if live := w.live(old); live == nil || live.GetUID() != old.GetUID() || live.GetDeletionTimestamp() != nil {
		w.t.Fatalf("%s was deleted", old.GetName())
	}
}

func TestWhatWasRewrittenOnCreateIsNoDifference(t *testing.T) {
	t.Parallel()
	var resolved atomic.Int64
	pinsDigest := app(func(c *corev1.Container) { c.Image = fmt.Sprint("web:build-", resolved.Add(1)) })
	mirrors := app(func(c *corev1.Container) { c.Image = "mirror/" + strings.TrimPrefix(c.Image, "mirror/") })
	dropsLimits := app(func(c *corev1.Container) { c.Resources.Limits = nil })
	addsToleration := pod(func(p *corev1.PodSpec) {
		p.Tolerations = append(p.Tolerations, corev1.Toleration{Key: "gpu", Operator: "Exists"})
	})
	rewriteID := on(func(w *Widget) { w.Spec.ID = strings.ToUpper(w.Spec.ID) })

	for _, tc := range []struct {
		name     string
		obj      client.Object
		webhook  change // nil where the server itself does it
		later    change
		changes  []string
		requests int // after a restart
	}{
		{name: "a Job's image", obj: job(), webhook: mirrors},
		{name: "a Job's image, differently each time", obj: job(), webhook: pinsDigest},
		{name: "a Job's limits are removed", obj: job(limit("cpu", "1")), webhook: dropsLimits},
		{name: "a Job's env is sorted", obj: job(env("B", "1", "A", "1")), webhook: sortsEnv, requests: 5},
		{name: "a Deployment's env is sorted", obj: deployment(env("B", "1", "A", "1")), webhook: sortsEnv, requests: 5},
		{name: "a Deployment's image", obj: deployment(), webhook: pinsDigest},
		{name: "a Deployment's tolerations", obj: deployment(tolerations("a")), webhook: addsToleration},
		{name: "a Deployment's image, and its env changes", obj: deployment(env("A", "1")), webhook: mirrors,
			later: env("A", "2"), changes: []string{appPath + ".env[name=A].value"}},
		{name: "a claim template's size", obj: statefulSet(claimTemplate), webhook: claimSize("5Gi")},
		{name: "a custom resource's immutable field", obj: widget(func(s *WidgetSpec) { s.ID = "a" }), webhook: rewriteID},
		{name: "an immutable Secret's value", obj: secret(on(func(s *corev1.Secret) { s.Immutable = ptr.To(true) })), webhook: data("password", "from-the-vault"), requests: 5},
		{name: "an immutable ConfigMap's value", obj: configMap(immutableConfigMap), webhook: data("a", "from-the-webhook"), requests: 1},
		{name: "a Pod's matchLabelKeys", obj: barePod(spreadsBy("app"))},
		{name: "a Pod gains a label among its matchLabelKeys", obj: barePod(spreadsBy("app", "tier"))},
		{name: "a Pod's matchLabelKeys and tolerations, and its image changes", obj: barePod(spreadsBy("app"), tolerations("a")),
			later: image("web:2"), changes: []string{"spec.containers[name=app].image"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			if tc.webhook != nil {
				w.webhookOn(admissionreviewv1.Create, tc.obj, func(obj client.Object) error { tc.webhook(obj); return nil })
			}
			if tc.later == nil {
				tc.later, tc.changes = annotation("tier", "1"), []string{"metadata.annotations.tier"}
			}
			old := w.ensure(tc.obj, ensure.Created, ensure.Recreate()).Object
			if podSpecOf(old) != nil {
				w.awaitReady(old)
			}
			w.restart()
			w.quiet(tc.obj, tc.requests, ensure.Recreate())
			w.restart()
			equal(t, "changes", tc.changes, w.ensure(with(tc.obj, tc.later), ensure.Updated, ensure.Recreate()).Changes)
			w.restart()
			w.ensure(with(tc.obj, tc.later), ensure.Unchanged, ensure.Recreate())
			w.isStill(old)
		})
	}

	t.Run("a restored Job does not run again because its webhook has moved on", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		w.webhookOn(admissionreviewv1.Create, job(), func(obj client.Object) error { pinsDigest(obj); return nil })
		backup := w.ensure(job(), ensure.Created).Object
		must(t, w.admin.Delete(w.ctx, with(backup), client.PropagationPolicy(metav1.DeletePropagationBackground)))
		restored := w.createAs("backup-tool", with(backup, forRestore), nil)
		w.restart()
		_, logged := w.listen()
		w.converge(job(), ensure.Recreate())
		w.isStill(restored)
		_, after, _ := strings.Cut(logged.String(), "is not as desired, and is left as it is")
		line, _, _ := strings.Cut(after, "\n")
		mentions(t, errors.New(line), appPath+".image")
	})
	t.Run("an adopted Job and Deployment stay as they are, and a real change still replaces the Job", func(t *testing.T) {
		t.Parallel()
		w := newWorld(t)
		for _, obj := range []client.Object{deployment(), job()} {
			w.webhookOn(admissionreviewv1.Create, obj, func(obj client.Object) error { mirrors(obj); return nil })
			old := w.createAs("old-operator", obj, w.owner)
			equal(t, "Restarts", false, w.ensure(obj, ensure.Updated, ensure.Recreate()).Restarts)
			w.isStill(old)
		}
		w.ensure(job(image("web:2")), ensure.Recreated, ensure.Recreate())
	})
}

var sortsEnv = app(func(c *corev1.Container) {
	slices.SortFunc(c.Env, func(a, b corev1.EnvVar) int { return strings.Compare(a.Name, b.Name) })
})

func TestValueThatChangedWithoutAnOwnerIsRepaired(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	// A faulty webhook acts on someone else's update, and leaves our entry as it is.
	w.webhookOn(admissionreviewv1.Update, deployment(), func(obj client.Object) error {
		if obj.GetLabels()["faulty"] != "" {
			delete(obj.GetLabels(), "faulty")
			image("wrong:9")(obj)
		}
		return nil
	})
	t.Run("while we run", func(t *testing.T) {
		w, obj := w.sub(t), deployment(freshName())
		w.ensure(obj, ensure.Created)
		w.edit(editor, obj, label("faulty", "1"))
		w.ensure(obj, ensure.Repaired)
		w.equalsFreshCreate(obj)
	})
	t.Run("after a restart, once pods roll anyway", func(t *testing.T) {
		w, obj := w.sub(t), deployment(freshName(), env("A", "1"))
		w.ensure(obj, ensure.Created)
		w.edit(editor, obj, label("faulty", "1"))
		w.restart()
		w.ensure(with(obj, env("A", "2")), ensure.Updated)
		w.equalsFreshCreate(with(obj, env("A", "2")))
	})
	t.Run("after a restore of an edited backup, with its managedFields", func(t *testing.T) {
		w, obj := w.sub(t), configMap(freshName())
		backup := w.ensure(obj, ensure.Created).Object
		entries := backup.GetManagedFields()
		entries[0].Time.Time = entries[0].Time.Add(-time.Hour)
		must(t, w.admin.Delete(w.ctx, with(backup)))
		w.createAs("backup-tool", with(backup, forRestore, data("a", "edited")), w.owner)
		w.edit("backup-tool", obj, func(o client.Object) { o.SetManagedFields(entries) })
		w.restart()
		w.ensure(obj, ensure.Repaired)
		w.equalsFreshCreate(obj)
	})
}

var immutableConfigMap = on(func(c *corev1.ConfigMap) { c.Immutable = ptr.To(true) })

func TestHandEditOfImmutableValuesIsNotTakenForARewrite(t *testing.T) {
	t.Parallel()
	// As kubectl replace --force does.
	replaces := func(edit change) func(*world, client.Object) {
		return func(w *world, live client.Object) {
			must(w.t, w.admin.Delete(w.ctx, with(live)))
			w.createAs("kubectl-replace", with(live, forRestore, edit), w.owner)
		}
	}
	immutableSecret := on(func(s *corev1.Secret) { s.Immutable = ptr.To(true) })
	for name, test := range map[string]struct {
		desired client.Object
		edit    func(*world, client.Object)
		path    string
	}{
		"a value":              {configMap(immutableConfigMap), replaces(data("a", "edited")), "data.a"},
		"all of a ConfigMap's": {configMap(immutableConfigMap), replaces(on(func(c *corev1.ConfigMap) { c.Data = nil })), "data.a"},
		"all of a Secret's":    {secret(immutableSecret), replaces(on(func(s *corev1.Secret) { s.Data = nil })), "data.password"},
		"the edit makes it immutable": {configMap(), func(w *world, live client.Object) {
			w.edit(editor, live, all(data("a", "edited"), immutableConfigMap))
		}, "data.a"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			test.edit(w, w.ensure(test.desired, ensure.Created).Object)
			edited := w.live(test.desired)

			_, err := w.try(test.desired)
			var immutable *ensure.ImmutableError
			if !errors.As(err, &immutable) {
				t.Fatalf("error = %v, want an ImmutableError", err)
			}
			equal(t, "paths", []string{test.path}, immutable.Paths)
			w.isStill(edited)

			w.ensure(test.desired, ensure.Recreated, ensure.Recreate())
			w.equalsFreshCreate(test.desired)
			w.settled(test.desired, ensure.Recreate())
		})
	}
}

func TestImmutableFieldsAreNamedExactly(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	class := func(name *string) change {
		return claimSpec(func(s *corev1.PersistentVolumeClaimSpec) { s.StorageClassName = name })
	}
	const classPath = "spec.volumeClaimTemplates[name=data].spec.storageClassName"
	for _, tc := range []struct {
		name     string
		from, to client.Object
		paths    []string
	}{
		{"a class changes", statefulSet(claimTemplate, class(ptr.To("a"))), statefulSet(claimTemplate, class(ptr.To("b")), image("web:2")), []string{classPath}},
		{"a class is dropped", statefulSet(claimTemplate, class(ptr.To("a"))), statefulSet(claimTemplate), []string{classPath}},
		{"a selector", deployment(), deployment(otherSelector), []string{"spec.selector.matchLabels.tier"}},
		{"a Job's image", job(), job(image("web:2")), []string{appPath + ".image"}},
		{"a Pod's env, beside its image", barePod(), barePod(image("web:2"), env("A", "1")), []string{"spec.containers[name=app].env[name=A]"}},
		{"a Pod gains a container", barePod(), barePod(container("proxy")), []string{"spec.containers[name=proxy]"}},
		{"a custom resource's field", widget(func(s *WidgetSpec) { s.ID = "a" }), widget(func(s *WidgetSpec) { s.ID, s.Color = "b", "red" }), []string{"spec.id"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			w.ensure(with(tc.from, rename), ensure.Created)
			_, err := w.try(with(tc.to, rename))
			var immutable *ensure.ImmutableError
			if !errors.As(err, &immutable) {
				t.Fatalf("error = %v, want an ImmutableError", err)
			}
			equal(t, "paths", tc.paths, immutable.Paths)
			mentions(t, err, tc.paths[0], "the server said: spec")
			if _, err = w.try(with(tc.to, rename), ensure.Ignore(tc.paths...)); err != nil && !strings.Contains(tc.name, "selector") {
				t.Errorf("with those paths ignored: %v", err)
			}
		})
	}
}

func TestTakeOverFromSparesEveryImmutableField(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	balancer := service(serviceType("LoadBalancer"))
	quota := &corev1.ResourceQuota{ObjectMeta: web}
	for name, tc := range map[string]struct {
		desired client.Object
		theirs  change
	}{
		"loadBalancerClass": {balancer, serviceSpec(func(s *corev1.ServiceSpec) { s.LoadBalancerClass = ptr.To("example.com/lb") })},
		"a Pod's env":       {barePod(), env("A", "1")},
		"a quota's scopes":  {quota, on(func(q *corev1.ResourceQuota) { q.Spec.Scopes = []corev1.ResourceQuotaScope{"BestEffort"} })},
		"one that only a custom resource's schema knows": {widget(), on(func(w *Widget) { w.Spec.Serial = "1" })},
	} {
		t.Run(name, func(t *testing.T) {
			w, desired := w.sub(t), with(tc.desired, freshName())
			old := w.createAs("creator", with(desired, tc.theirs, annotation("theirs", "1")), nil)
			before := content(t, old)
			result := w.ensure(desired, ensure.Updated, ensure.Adopt(), ensure.TakeOverFrom("creator"), ensure.Recreate())
			w.isStill(old)
			equal(t, "their annotation", "", result.Object.GetAnnotations()["theirs"])
			if _, isPod := old.(*corev1.Pod); !isPod { // which gets a node meanwhile
				equal(t, "spec", before["spec"], content(t, result.Object)["spec"])
			}
		})
	}
}

func TestLiftedIgnoreIsNotTakenForARewrite(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	version := serviceSpec(func(s *corev1.ServiceSpec) { s.Selector["version"] = "blue" })
	for _, tc := range []struct {
		path   string
		obj    client.Object
		theirs change
	}{
		{"spec.template.spec.tolerations[key=spot]", deployment(tolerations("a")), tolerations("a", "spot")},
		{"spec.selector.version", service(), version},
	} {
		for _, restart := range []bool{false, true} {
			t.Run(fmt.Sprint(tc.path, restart), func(t *testing.T) {
				w, obj := w.sub(t), with(tc.obj, freshName())
				w.ensure(obj, ensure.Created, ensure.Ignore(tc.path))
				w.edit(editor, obj, tc.theirs)
				w.converge(obj, ensure.Ignore(tc.path))
				w.equalsFreshCreate(with(obj, tc.theirs))
				w.settled(obj, ensure.Ignore(tc.path))
				if restart {
					w.restart()
				}
				w.ensure(obj, ensure.Repaired)
				w.equalsFreshCreate(obj)
				w.settled(obj)
			})
		}
	}
}
