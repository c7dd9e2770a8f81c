package ensure_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/workloadkit/workloadkit/ensure"
)

func inShop(obj client.Object) { obj.SetNamespace("shop") }

func shopOwner() *corev1.ConfigMap { return configMap(inShop, named("owner")) }

func TestLifeOfAnObjectOnThePlainFakeClient(t *testing.T) {
	for name, tc := range map[string]struct {
		small       client.Object
		grow, drift change
	}{
		"Deployment":      {deployment(), env("A", "1"), image("web:hacked")},
		"DaemonSet":       {daemonSet(), container("proxy"), image("web:hacked")},
		"StatefulSet":     {statefulSet(), volume(fromSecret), scaled(5)},
		"Service":         {service(), label("a", "b"), serviceSpec(func(s *corev1.ServiceSpec) { s.Selector["app"] = "x" })},
		"Secret":          {secret(), data("more", "1"), data("password", "theirs")},
		"custom resource": {widget(func(s *WidgetSpec) { s.Color = "red" }), label("a", "b"), on(func(w *Widget) { w.Spec.Color = "pink" })},
	} {
		for _, variant := range []string{"", " with managedFields"} {
			t.Run(name+variant, func(t *testing.T) {
				builder := fake.NewClientBuilder().WithScheme(testScheme)
				if variant != "" {
					builder = builder.WithReturnManagedFields()
				}
				c, small := builder.Build(), with(tc.small, inShop)
				e := ensure.New(c, manager)
				step := func(desired client.Object, want ensure.Action) client.Object {
					t.Helper()
					result, err := e.For(shopOwner()).Object(t.Context(), desired)
					must(t, err)
					equal(t, "action", want, result.Action)
					equal(t, "content", content(t, desired), content(t, result.Object))
					return result.Object
				}

				planned, err := e.For(shopOwner(), ensure.DryRun()).Object(t.Context(), small)
				must(t, err)
				equal(t, "dry run", ensure.Created, planned.Action)
				created := step(small, ensure.Created)
				equal(t, "version after a no-op", created.GetResourceVersion(), step(small, ensure.Unchanged).GetResourceVersion())
				e = ensure.New(c, manager)
				step(small, ensure.Unchanged)
				planned, err = e.For(shopOwner(), ensure.DryRun()).Object(t.Context(), with(small, tc.grow))
				must(t, err)
				equal(t, "dry run", ensure.Updated, planned.Action)
				step(with(small, tc.grow), ensure.Updated)
				must(t, c.Update(t.Context(), with(step(small, ensure.Updated), tc.drift)))
				step(small, ensure.Repaired)

				for _, want := range []ensure.Action{ensure.Deleted, ensure.Unchanged} {
					result, err := e.For(shopOwner()).Absent(t.Context(), small)
					must(t, errors.Join(err, result.Status.Err()))
					equal(t, "action of Absent", want, result.Action)
				}
				step(small, ensure.Created)
			})
		}
	}
}

func TestImmutableChangeOnThePlainFakeClient(t *testing.T) {
	// It takes a server to know a schema, to allocate an address, or to show what was dropped.
	needServer := []string{"a custom resource's field", "a custom resource's field with a bare rule", "to headless", "IP family", "claim templates are dropped", "a Job's template loses a field"}
	for _, tc := range immutableChanges() {
		if slices.Contains(needServer, tc.name) {
			continue
		}
		t.Run(tc.name, func(t *testing.T) {
			set := ensure.New(fake.NewClientBuilder().Build(), manager).For(shopOwner())
			_, err := set.Object(t.Context(), with(tc.from, inShop))
			must(t, err)
			_, err = set.Object(t.Context(), with(tc.to, inShop))
			mentions(t, err, tc.field+" is immutable")
			result, err := set.Object(t.Context(), with(tc.to, inShop), ensure.Recreate())
			must(t, err)
			equal(t, "action", ensure.Recreated, result.Action)
		})
	}
}

func TestUnsetReplicasOnThePlainFakeClient(t *testing.T) {
	set := ensure.New(fake.NewClientBuilder().Build(), manager).For(nil)
	_, err := set.Deployment(t.Context(), deployment(inShop, scaled(3)))
	must(t, err)
	result, err := set.Deployment(t.Context(), deployment(inShop, replicas(nil)))
	must(t, err)
	equal(t, "replicas", 3, int(*result.Object.Spec.Replicas))
}

func TestUnstructuredObjectWithGoValues(t *testing.T) {
	obj := with(rawWidget(nil), inShop)
	obj.Object["spec"] = map[string]any{"tags": []string{"x"}, "options": WidgetOptions{Depth: 2}}
	for _, opts := range [][]ensure.SetOption{{ensure.DryRun()}, nil} {
		result, err := ensure.New(fake.NewClientBuilder().Build(), manager).For(nil, opts...).Object(t.Context(), obj)
		must(t, err)
		equal[any](t, "spec", map[string]any{"tags": []any{"x"}, "options": map[string]any{"depth": int64(2)}}, result.Object.(*unstructured.Unstructured).Object["spec"])
	}
}

func TestBadInput(t *testing.T) {
	c := fake.NewClientBuilder().Build()
	good := ensure.New(c, manager)
	cyclic, unsendable := with(rawWidget(nil), inShop), with(rawWidget(nil), inShop)
	cyclic.Object["spec"] = cyclic.Object
	unsendable.Object["spec"] = func() {}
	partial := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: web}
	controlled := deployment(inShop, func(o client.Object) {
		o.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(secret(), corev1.SchemeGroupVersion.WithKind("Secret"))})
	})
	for _, tc := range []struct {
		name string
		set  *ensure.Set
		obj  client.Object
		opt  ensure.Option
		says string
	}{
		{"nil object", good.For(nil), nil, nil, "the object is nil"},
		{"typed nil object", good.For(nil), (*appsv1.Deployment)(nil), nil, "Deployment: the object is nil"},
		{"typed nil owner", good.For((*corev1.Secret)(nil)), deployment(inShop), nil, "Deployment shop/web: the owner is a nil *v1.Secret"},
		{"owner without a name", good.For(&corev1.Secret{}), deployment(inShop), nil, "has no name"},
		{"owner not in the scheme", good.For(widget()), deployment(inShop), nil, "AddToScheme"},
		{"no name", good.For(nil), deployment(inShop, named("")), nil, "set metadata.name"},
		{"a name with a slash", good.For(nil), deployment(inShop, named("a/b")), nil, "may not contain '/'"},
		{"type not in the scheme", good.For(nil), widget(), nil, "Widget web: *fixture.Widget is not in the client's scheme"},
		{"no kind", good.For(nil), &unstructured.Unstructured{}, nil, "set apiVersion and kind"},
		{"only metadata", good.For(nil), partial, nil, "use its own type"},
		{"content that contains itself", good.For(nil), cyclic, nil, "contains itself"},
		{"content without a JSON form", good.For(nil), unsendable, nil, "no JSON form"},
		{"another controller", good.For(shopOwner()), controlled, nil, "ensure.PlainOwnerReference"},
		{"empty field manager", ensure.New(c, "").For(nil), deployment(inShop), nil, "the field manager is empty"},
		{"long field manager", ensure.New(c, strings.Repeat("x", 200)).For(nil), deployment(inShop), nil, "another field manager"},
		{"nil client", ensure.New(nil, manager).For(shopOwner()), deployment(inShop), nil, "the client is nil"},
		{"malformed path", good.For(nil), deployment(inShop), ensure.Ignore("spec..replicas"), `cannot ignore "spec..replicas"`},
		{"mistyped path", good.For(nil), deployment(inShop), ensure.Ignore("spec.replica"), `spec has no field "replica"`},
		{"path to a list's key", good.For(nil), service(inShop), ensure.Ignore("spec.ports[name=http].port"), "ignore the whole item"},
		{"dotted key without brackets", good.For(nil), deployment(inShop), ensure.Ignore("metadata.labels.app.kubernetes"), `["example.com/key"]`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			result, err := tc.set.Object(t.Context(), tc.obj, tc.opt)
			mentions(t, err, tc.says)
			status, _, finishErr := tc.set.Finish(t.Context(), nil)
			if result.Status.Ready() || status.Ready() || !errors.Is(finishErr, err) {
				t.Errorf("Finish gave %+v and %v", status, finishErr)
			}
		})
	}
}
