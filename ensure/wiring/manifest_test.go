package wiring_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

// parse fills in $NS.
func (a *addOn) parse(text string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	must(a.t, yaml.Unmarshal([]byte(strings.ReplaceAll(text, "$NS", a.namespace)), obj))
	return obj
}

func (a *addOn) add(obj client.Object) {
	a.objs = append(a.objs, obj)
	a.config.Children = a.objs
}

// content returns the manifest's own map at a path of names and indexes.
func content(obj client.Object, path ...any) map[string]any {
	var at any = obj.(*unstructured.Unstructured).Object
	for _, step := range path {
		if index, isIndex := step.(int); isIndex {
			at = at.([]any)[index]
		} else {
			at = at.(map[string]any)[step.(string)]
		}
	}
	return at.(map[string]any)
}

// settle is converge without the deaths.
func (a *addOn) settle(fill func(context.Context, *ensure.Set) error) {
	a.t.Helper()
	cluster.Eventually(a.t, func() error {
		a.actAsPods()
		a.restart(false)
		return a.reconcile(fill)
	})
}

func TestManifests(t *testing.T) {
	for name, run := range map[string]func(*testing.T, *addOn){
		"an object twice": func(t *testing.T, a *addOn) {
			settings := &corev1.ConfigMap{ObjectMeta: a.named("settings"), Data: map[string]string{"a": "1"}}
			twin := a.parse(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: ` + a.Namespace + `, name: settings}, data: {a: "2"}}`)
			a.objs = kinds{settings, twin, settings}
			a.config.Children = a.objs
			a.restart(false)
			mentions(t, a.reconcile(a.all), "ConfigMap "+a.Namespace+"/settings: it is given twice")
			equal(t, "the ConfigMap", nil, a.live(settings))

			content(twin, "data")["a"] = "1"
			a.settle(a.all)
		},
		"an injected CA bundle": func(t *testing.T, a *addOn) {
			a.drop("Pool")
			hook := a.the("ValidatingWebhookConfiguration")
			config := content(hook, "webhooks", 0, "clientConfig")
			injected := config["caBundle"]
			config["caBundle"] = "Cg=="
			a.settle(a.all)
			live := a.live(hook)
			content(live, "webhooks", 0, "clientConfig")["caBundle"] = injected
			must(t, a.admin.Update(t.Context(), live, client.FieldOwner("injector")))
			content(hook, "webhooks", 0)["timeoutSeconds"] = int64(5)
			a.settle(a.all)
			equal(t, "the bundle", injected, content(a.live(hook), "webhooks", 0, "clientConfig")["caBundle"])
		},
		"a path that only some kinds have": func(t *testing.T, a *addOn) {
			a.drop("Pool")
			ignoring := func(path string) func(context.Context, *ensure.Set) error {
				return func(ctx context.Context, set *ensure.Set) error { return set.All(ctx, a.objs, ensure.Ignore(path)) }
			}
			a.restart(false)
			mentions(t, a.reconcile(ignoring("webhoks")), `has no field "webhoks"`)
			a.settle(ignoring("webhooks[*].timeoutSeconds"))
			hook := a.the("ValidatingWebhookConfiguration")
			content(hook, "webhooks", 0)["timeoutSeconds"] = int64(5)
			a.settle(ignoring("webhooks[*].timeoutSeconds"))
			equal[any](t, "the timeout", int64(10), content(a.live(hook), "webhooks", 0)["timeoutSeconds"])
		},
		"its own webhook refuses a release for want of the workload": func(t *testing.T, a *addOn) {
			a.drop("Pool")
			hook := content(a.the("ValidatingWebhookConfiguration"), "webhooks", 0)
			hook["rules"] = []any{map[string]any{"operations": []any{"*"}, "apiGroups": []any{"*"}, "apiVersions": []any{"*"}, "resources": []any{"configmaps"}}}
			hook["namespaceSelector"] = map[string]any{"matchLabels": map[string]any{corev1.LabelMetadataName: a.namespace}}
			a.settle(a.all)
			must(t, a.admin.Delete(t.Context(), a.live(a.the("Deployment"))))
			added := a.parse(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $NS, name: new}}`)
			a.until("the webhook refuses", func() bool { return a.admin.Create(t.Context(), added.DeepCopy(), client.DryRunAll) != nil })
			a.the("ConfigMap").SetLabels(map[string]string{"release": "2"})
			a.add(added)
			a.settle(a.all)
		},
		"without a webhook, a failed update holds back every workload": func(t *testing.T, a *addOn) {
			a.drop("Pool", "ValidatingWebhookConfiguration")
			a.settle(a.all)
			controller, second := a.the("Deployment"), a.the("Deployment").DeepCopyObject().(client.Object)
			second.SetName("second")
			a.add(second)
			controller.SetLabels(map[string]string{"release": "2"})
			a.the("ConfigMap").SetLabels(map[string]string{"release": "not valid"})
			mentions(t, a.reconcile(a.all), "not valid")
			equal(t, "the new one exists", false, a.live(second) != nil)
			equal(t, "the release of the other", "", a.live(controller).GetLabels()["release"])
		},
		"a controller with options of its own": func(t *testing.T, a *addOn) {
			a.newOwner("owner", true)
			controller, secret := a.the("Deployment"), a.secret("password")
			a.drop("Deployment", "ValidatingWebhookConfiguration")
			a.config.Children = append(kinds{controller, secret}, a.objs...)
			fill := func(ctx context.Context, set *ensure.Set) error {
				_, _ = set.Object(ctx, controller, ensure.Recreate()) // the set keeps the errors
				_, _ = set.Object(ctx, secret, ensure.Generate("generated", func() ([]byte, error) { return []byte("x"), nil }))
				return a.all(ctx, set)
			}
			a.settle(fill)
			a.actAsPods()
			equal(t, "the controller's references", 1, len(a.live(controller).GetOwnerReferences()))
			a.writes = nil
			must(t, a.admin.Delete(t.Context(), a.owner))
			a.restart(false)
			a.patch(a.the("Pool"), poolFinalizer)
			equal(t, "it waits for the Pool", true, a.reconcile(fill) != nil)
			equal(t, "the controller exists", true, a.live(controller) != nil)
			a.settle(fill)
			equal(t, "the generated Secret exists", true, a.live(secret) != nil)
		},
		"a wait that the caller drops prunes nothing": func(t *testing.T, a *addOn) {
			a.drop("Pool", "ValidatingWebhookConfiguration")
			budget := a.parse(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {namespace: $NS, name: budget}, spec: {maxUnavailable: 1}}`)
			a.add(budget)
			a.settle(a.all)
			second := a.the("CustomResourceDefinition").DeepCopyObject().(client.Object)
			second.SetName("ponds." + a.namespace + ".example.com")
			content(second, "spec")["names"] = map[string]any{"kind": "Pond", "plural": "ponds"}
			a.add(second)
			a.writes = nil
			a.settle(func(ctx context.Context, set *ensure.Set) error {
				_ = a.all(ctx, set)
				return nil
			})
			equal(t, "deletions", false, strings.Contains(fmt.Sprint(a.writes), "DELETE"))
		},
		"a child that has got another owner outlives the first": func(t *testing.T, a *addOn) {
			a.drop("ValidatingWebhookConfiguration")
			a.newOwner("owner", true)
			a.settle(a.all)
			shared := a.the("ConfigMap")
			a.patch(shared, `{"metadata": {"ownerReferences": [{"apiVersion": "v1", "kind": "Namespace", "name": %q, "uid": %q}]}}`, a.namespace, a.live(a.the("Namespace")).GetUID())
			must(t, a.admin.Delete(t.Context(), a.owner))
			a.settle(a.all)
			equal(t, "it exists", true, a.live(shared) != nil)
		},
		"a resource that counts its replicas": func(t *testing.T, a *addOn) {
			a.drop("Deployment", "Job", "ValidatingWebhookConfiguration")
			content(a.the("CustomResourceDefinition"), "spec", "versions", 0, "schema", "openAPIV3Schema")["properties"] = map[string]any{
				"status": map[string]any{"type": "object", "properties": map[string]any{"readyReplicas": map[string]any{"type": "integer"}}},
			}
			pool := a.the("Pool")
			content(pool, "spec")["replicas"] = int64(3)
			a.until("the Pool exists", func() bool {
				a.restart(false)
				_ = a.reconcile(a.all)
				return slices.Contains(a.writes, "PATCH pools")
			})
			equal(t, "ready without a status", false, a.reconcile(a.all) == nil)
			a.patch(pool, `{"status": {"readyReplicas": 3}}`)
			must(t, a.reconcile(a.all))
		},
		"the plan of a new API version": func(t *testing.T, a *addOn) {
			a.drop("Deployment", "Job", "ValidatingWebhookConfiguration")
			a.settle(a.all)
			definition := a.the("CustomResourceDefinition")
			next := content(definition.DeepCopyObject().(client.Object), "spec", "versions", 0)
			next["name"], next["storage"] = "v2", false
			content(definition, "spec")["versions"] = []any{content(definition, "spec", "versions", 0), next}
			content(a.the("Pool"))["apiVersion"] = a.namespace + ".example.com/v2"
			a.restart(false)
			set := a.kit.For(a.live(a.owner), ensure.DryRun())
			_, _, err := set.Finish(t.Context(), a.all(t.Context(), set))
			must(t, err)
			plan, err := set.Plan(t.Context())
			must(t, err)
			equal(t, "why it is incomplete", "", plan.IncompleteReason)
			equal(t, "entries", len(a.objs), len(plan.Entries))
			equal(t, "it lists the Pool: "+plan.String(), true, strings.Contains(plan.String(), "Skipped Pool"))
		},
	} {
		t.Run(name, func(t *testing.T) { run(t, newAddOn(t)) })
	}
}
