package ensure_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	admissionreviewv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

// busyEndsAsCalm takes two objects through one change: the first by an apply, the second while it is busy.
func (w *world) busyEndsAsCalm(from, to client.Object) {
	w.t.Helper()
	calm := named("calm")
	w.ensure(with(from, calm), ensure.Created)
	w.ensure(with(to, calm), ensure.Updated)

	w.ensure(from, ensure.Created)
	w.makeBusy(to, nil)
	w.ensureBusy(to)
	w.intercept = nil
	equal(w.t, "content", content(w.t, w.live(with(to, calm))), content(w.t, w.live(to)))
}

func TestBusyObjectMeetsWebhooksAsAnApplyDoes(t *testing.T) {
	t.Parallel()
	pullSecret := func(name string) change {
		return pod(func(p *corev1.PodSpec) { p.ImagePullSecrets = []corev1.LocalObjectReference{{Name: name}} })
	}
	for name, tc := range map[string]struct {
		from, to client.Object
		on       admissionreviewv1.Operation
		webhook  change
	}{
		"it renames an item": {deployment(), deployment(pullSecret("registry")), admissionreviewv1.Update, func(obj client.Object) {
			if len(podSpecOf(obj).ImagePullSecrets) > 0 {
				pullSecret("tenant-registry")(obj)
			}
		}},
		"it trades an annotation for a sidecar": {deployment(), deployment(podAnnotation("inject", "yes")), admissionreviewv1.Update, func(obj client.Object) {
			if templateOf(obj).Annotations["inject"] != "" {
				delete(templateOf(obj).Annotations, "inject")
				if len(podSpecOf(obj).Containers) == 1 {
					container("mesh")(obj)
				}
			}
		}},
		"it fills in a struct that we drop": {deployment(probe(byHTTP)), deployment(), admissionreviewv1.Update, app(func(c *corev1.Container) {
			if c.LivenessProbe == nil {
				c.LivenessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}}}
			}
		})},
		"it has filled a struct that we leave empty": {
			deployment(security(&corev1.SecurityContext{})), deployment(security(&corev1.SecurityContext{}), label("a", "1")),
			admissionreviewv1.Create, security(&corev1.SecurityContext{RunAsNonRoot: ptr.To(true)}),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.webhookOn(tc.on, tc.from, func(obj client.Object) error { tc.webhook(obj); return nil })
			w.busyEndsAsCalm(tc.from, tc.to)
		})
	}
}

func TestPatchKeepsWhatIsInOurEmptyStruct(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	empty, filled := security(&corev1.SecurityContext{}), security(&corev1.SecurityContext{RunAsNonRoot: ptr.To(true)})
	w.webhookOn(admissionreviewv1.Create, deployment(), func(obj client.Object) error { filled(obj); return nil })
	w.ensure(deployment(image("web:latest"), empty), ensure.Created)
	w.forbidLatest(deployment())
	next := deployment(image("web:2"), strategy("Recreate"), empty)
	w.ensure(next, ensure.Updated)
	w.equalsFreshCreate(next)
}

const busySchema = `
type: object
properties:
  status: {type: object, x-kubernetes-preserve-unknown-fields: true}
  spec:
    type: object
    properties:
      size: {type: integer}
      free: {type: object, x-kubernetes-preserve-unknown-fields: true}
      tls: {type: object, default: {mode: strict}, required: [mode], properties: {mode: {type: string}}}
      zones: {type: array, default: [a], x-kubernetes-list-type: set, items: {type: string}}
      selector: {type: object, default: {app: web}, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
      limits: {type: object, default: {cpu: "1"}, additionalProperties: {type: string}}
      parts:
        type: array
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [name, zone]
        items: {type: object, required: [name], properties: {name: {type: string}, zone: {type: string, default: a}}}
`

// installSchema returns a function that makes an object of a new kind from its top-level fields in YAML.
func (w *world) installSchema(schema string) func(fields string) client.Object {
	w.t.Helper()
	crd, blank := w.privateCRD()
	version := &crd.Spec.Versions[0]
	version.Subresources = &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
	version.Schema.OpenAPIV3Schema = &apiextensionsv1.JSONSchemaProps{}
	must(w.t, yaml.UnmarshalStrict([]byte(schema), version.Schema.OpenAPIV3Schema))
	w.InstallCRDs(w.t, crd)
	build := func(fields string) client.Object {
		data, err := yaml.YAMLToJSON([]byte("{" + fields + "}"))
		must(w.t, err)
		obj := blank.DeepCopy()
		delete(obj.Object, "spec")
		must(w.t, utiljson.Unmarshal(data, &obj.Object))
		return obj
	}
	cluster.Eventually(w.t, func() error {
		return w.admin.Create(w.ctx, w.here(build("spec: {zones: [b]}")), client.DryRunAll, client.FieldValidation("Strict"))
	})
	return build
}

func TestBusyCustomResourceEndsAsAfterAnApply(t *testing.T) {
	t.Parallel()
	build := newWorld(t).installSchema(busySchema)
	withSpec := func(spec string) client.Object { return build("spec: {" + spec + "}") }

	for name, tc := range map[string]struct{ from, to string }{
		"a new item leaves a key to its default":   {"parts: [{name: a}]", "parts: [{name: a}, {name: b}]"},
		"dropped fields get their defaults":        {"size: 1, tls: {mode: lax}, zones: [b]", "size: 1"},
		"a default that nobody owns is added to":   {"size: 1", "zones: [b], limits: {memory: 1Gi}"},
		"an atomic default is replaced":            {"size: 1", "selector: {tier: front}"},
		"an empty value leaves a default as it is": {"size: 1", "zones: [], limits: {}"},
		"an atomic value is emptied":               {"selector: {tier: front}", "selector: {}"},
		"a list has a null":                        {"size: 1, free: {list: [null]}", "size: 2, free: {list: [null]}"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.busyEndsAsCalm(withSpec(tc.from), withSpec(tc.to))
		})
	}
}

const anySchema = `{type: object, x-kubernetes-preserve-unknown-fields: true}`

func TestBusyCustomResourceWithKeysThatAPointerEscapes(t *testing.T) {
	t.Parallel()
	build := newWorld(t).installSchema(anySchema)
	for _, key := range []string{"a/b", "a~1b"} {
		t.Run(key, func(t *testing.T) { newWorld(t).busyEndsAsCalm(build(key+": old"), build(key+": new")) })
	}
}

// A variable can refer only to those before it.
func TestBusyObjectOrdersAListAsAnApplyDoes(t *testing.T) {
	t.Parallel()
	variables := func(names string) change {
		var pairs []string
		for _, name := range names {
			pairs = append(pairs, string(name), "1")
		}
		return env(pairs...)
	}
	for _, tc := range []struct{ from, edited, to string }{
		{"A", "AX", "AB"}, {"A", "XA", "BA"}, {"A", "AX", "B"}, {"AB", "AXB", "BA"}, {"AB", "AXB", "ACB"},
		{"AB", "XAYB", "CB"}, {"ABC", "AXBYC", "CAB"}, {"ABC", "ABXC", "CBA"}, {"ABC", "AXBYC", "BDCA"},
	} {
		t.Run(tc.edited+" to "+tc.to, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			calm, busy := statefulSet(named("calm"), variables(tc.from)), statefulSet(variables(tc.from))
			for _, obj := range []client.Object{calm, busy} {
				w.ensure(obj, ensure.Created)
				w.edit(editor, obj, variables(tc.edited))
			}
			w.ensure(with(calm, variables(tc.to)), ensure.Updated)
			w.makeBusy(busy, nil)
			w.ensureBusy(with(busy, variables(tc.to)))
			equal(t, "env", podSpecOf(w.live(calm)).Containers[0].Env, podSpecOf(w.live(busy)).Containers[0].Env)
		})
	}
}

func TestPatchEmptiesAnAtomicValue(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		schema, from, to, forbidden string
		isEdited                    bool // so that the digest does not show what we applied
	}{
		"a list beside what is forbidden": {
			schema: anySchema, forbidden: "latest",
			from: "template: {spec: {containers: [{name: app, image: latest}], tolerations: [{key: a}]}}",
			to:   "template: {spec: {containers: [{name: app, image: v2}], tolerations: []}}",
		},
		"a list, after an edit": {
			schema: anySchema, forbidden: "latest", isEdited: true,
			from: "size: 1, template: {spec: {containers: [{name: app, image: latest}], tolerations: [{key: a}]}}",
			to:   "size: 1, template: {spec: {containers: [{name: app, image: v2}], tolerations: []}}",
		},
		"a map beside what is forbidden": {schema: busySchema, forbidden: "latest", from: "zones: [latest], selector: {tier: front}", to: "zones: [b], selector: {}"},
		"a forbidden list":               {schema: anySchema, forbidden: "everyone", from: "allow: [everyone]", to: "allow: []"},
		"a forbidden map, after an edit": {schema: busySchema, forbidden: "front", isEdited: true, from: "size: 1, selector: {tier: front}", to: "size: 1, selector: {}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			build := w.installSchema(tc.schema)
			// A label that an older operator shares with us takes a patch to drop.
			from, to := with(build("spec: {"+tc.from+"}"), label("old", "1")), build("spec: {"+tc.to+"}")
			w.createAs(oldOperator, from, w.owner)
			w.converge(from)
			if tc.isEdited {
				w.edit(editor, from, on(func(u *unstructured.Unstructured) {
					must(t, unstructured.SetNestedField(u.Object, int64(2), "spec", "size"))
				}))
			}
			w.webhookOn(admissionreviewv1.Update, to, func(obj client.Object) error {
				if strings.Contains(fmt.Sprint(obj.(*unstructured.Unstructured).Object["spec"]), tc.forbidden) {
					return errors.New("the policy forbids this")
				}
				return nil
			})

			generation := w.live(to).GetGeneration()
			w.ensure(to, ensure.Updated)
			w.equalsFreshCreate(to)
			equal(t, "changes of the spec", 1, w.live(to).GetGeneration()-generation)
			w.settled(to)
		})
	}
}

func TestPatchOnThePlainFakeClient(t *testing.T) {
	c := fake.NewClientBuilder().WithReturnManagedFields().Build()
	must(t, c.Create(t.Context(), deployment(inShop, env("OLD", "1")), client.FieldOwner(oldOperator)))
	for _, step := range []struct {
		desired client.Object
		opts    []ensure.Option
		want    ensure.Action
	}{
		{deployment(inShop, scaled(3)), []ensure.Option{ensure.Adopt(), ensure.TakeOverFrom(oldOperator)}, ensure.Updated},
		{deployment(inShop, replicas(nil)), nil, ensure.Updated},
		{deployment(inShop, replicas(nil)), nil, ensure.Unchanged},
	} {
		for _, opts := range [][]ensure.SetOption{{ensure.DryRun()}, nil} {
			result, err := ensure.New(c, manager).For(nil, opts...).Object(t.Context(), step.desired, step.opts...)
			must(t, err)
			equal(t, "action", step.want, result.Action)
		}
		live := deployment(inShop)
		must(t, c.Get(t.Context(), client.ObjectKeyFromObject(live), live))
		equal(t, "content", content(t, deployment(scaled(3))), content(t, live))
	}
}

// The policy knows the operator by its field manager, and the content is patched under another name.
func TestPatchObeysAPolicyAgainstOurManager(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.freeze(deployment())
	w.ensure(deployment(), ensure.Created)
	w.edit(editor, deployment(), duringFreeze)

	_, err := w.try(deployment(image("web:2"), strategy("Recreate")))
	mentions(t, err, freezeMessage)
	w.equalsFreshCreate(deployment(duringFreeze))
}
