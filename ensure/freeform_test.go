package ensure_test

import (
	"cmp"
	"errors"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/ensure"
)

// freeForm is a Widget with this YAML at spec.values, which has no schema.
func freeForm(t *testing.T, values string) *unstructured.Unstructured {
	return rawSpec(t, "values: "+values)
}

func rawSpec(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	var spec map[string]any
	must(t, yaml.Unmarshal([]byte(text), &spec))
	return rawWidget(spec)
}

func TestFreeFormContentIsStoredAsACreateStoresIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	typed := func(values string) client.Object {
		raw, err := yaml.YAMLToJSON([]byte(values))
		must(t, err)
		return widget(func(s *WidgetSpec) { s.Values = &runtime.RawExtension{Raw: raw} })
	}
	for form, build := range map[string]func(string) client.Object{
		"unstructured": func(values string) client.Object { return freeForm(t, values) }, "typed": typed,
	} {
		t.Run(form, func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			for i, values := range []string{
				`{affinity: null, containers: [{name: web, env: [A=1, B=2, C=3]}]}`,
				`{containers: [{name: web, env: [{name: A, value: "1"}, {name: A, value: "2"}], ports: [80, 80]}, {name: web}]}`,
				`{containers: [a, a], volumes: [{name: v}, {name: v}], hostAliases: [{ip: a, x: 1}, {ip: a, x: 2}]}`,
				`{a: 1}`,
				`{a: 1, affinity: null}`,
				`{a: 1, affinity: null, list: [null, {b: null}], deep: {c: null}}`,
				`{a: null, affinity: {b: 1}}`,
				`{a: 1, affinity: null}`,
				`{a: 1}`,
			} {
				obj := with(build(values), rename)
				w.ensure(obj, map[bool]ensure.Action{true: ensure.Created, false: ensure.Updated}[i == 0])
				w.equalsFreshCreate(obj)
				w.settled(obj)
			}
		})
	}

	t.Run("a null that someone removes comes back", func(t *testing.T) {
		w, obj := w.sub(t), with(freeForm(t, `{a: 1, affinity: null}`), freshName())
		w.ensure(obj, ensure.Created)
		w.edit(editor, obj, on(func(u *unstructured.Unstructured) {
			unstructured.RemoveNestedField(u.Object, "spec", "values", "affinity")
		}))
		w.restart()
		w.ensure(obj, ensure.Repaired)
		w.equalsFreshCreate(obj)
	})
	t.Run("a map that an older operator wrote too becomes null", func(t *testing.T) {
		w, rename := w.sub(t), freshName()
		w.createAs("old-operator", with(freeForm(t, `{affinity: {b: 1}}`), rename), w.owner)
		w.ensure(with(freeForm(t, `{affinity: {b: 1}}`), rename), ensure.Updated)
		w.ensure(with(freeForm(t, `{affinity: null}`), rename), ensure.Updated)
		w.equalsFreshCreate(with(freeForm(t, `{affinity: null}`), rename))
	})
	t.Run("a resource that must have one name gains a null", func(t *testing.T) {
		w := newWorld(t)
		w.webhookOn("CREATE", widget(), func(obj client.Object) error {
			if obj.GetName() != "web" && obj.GetName() != "fresh" {
				return errors.New("it must be called web")
			}
			return nil
		})
		w.ensure(freeForm(t, `{a: 1}`), ensure.Created)
		w.ensure(freeForm(t, `{a: 1, affinity: null}`), ensure.Updated)
		w.equalsFreshCreate(freeForm(t, `{a: 1, affinity: null}`))
	})
	t.Run("a null where there is a schema means unset", func(t *testing.T) {
		w := w.sub(t)
		obj := with(rawSpec(t, `{color: null, limits: null, template: {metadata: {creationTimestamp: null}}, values: {a: null}}`), freshName())
		w.ensure(obj, ensure.Created)
		w.equalsFreshCreate(obj)
		w.edit(editor, obj, on(func(u *unstructured.Unstructured) {
			must(t, unstructured.SetNestedField(u.Object, "red", "spec", "color"))
		}))
		w.settled(obj)
		equal(t, "changes", []string{"metadata.labels.a"}, w.ensure(with(obj, label("a", "b")), ensure.Updated).Changes)
	})
}

func TestWhatLooksLikeAPod(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	container := func(t *testing.T, fields string) client.Object {
		return rawSpec(t, `template: {spec: {containers: [{name: app, `+fields+`}]}}`)
	}
	const http, exec = `httpGet: {port: 80}`, `exec: {command: [a]}`
	for _, tc := range []struct{ name, from, edited, to, want string }{
		{name: "a probe that is switched by hand is repaired",
			from: `livenessProbe: {` + http + `}`, edited: `livenessProbe: {` + exec + `}`, to: `livenessProbe: {` + http + `}`},
		{name: "a tuned probe is dropped whole",
			from: `livenessProbe: {` + http + `}`, edited: `livenessProbe: {periodSeconds: 3, ` + http + `}`, to: `image: a`},
		{name: "what stands beside ours stays",
			from: `livenessProbe: {` + http + `}`, edited: `livenessProbe: {` + exec + `, ` + http + `}`,
			to: `image: a, livenessProbe: {` + http + `}`, want: `image: a, livenessProbe: {` + exec + `, ` + http + `}`},
		{name: "their part of what we drop stays",
			from: `securityContext: {runAsUser: 1}`, edited: `securityContext: {runAsUser: 1, theirs: a}`,
			to: `image: a`, want: `image: a, securityContext: {theirs: a}`},
	} {
		t.Run(tc.name, func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			from := with(container(t, tc.from), rename)
			w.ensure(from, ensure.Created)
			w.edit(editor, from, on(func(u *unstructured.Unstructured) {
				u.Object["spec"].(map[string]any)["template"] = content(t, container(t, tc.edited))["spec"].(map[string]any)["template"]
			}))
			w.converge(with(container(t, tc.to), rename))
			w.equalsFreshCreate(with(container(t, cmp.Or(tc.want, tc.to)), rename))
		})
	}

	const twice, once = `env: [{name: A, value: "1"}, {name: A, value: "2"}]`, `env: [{name: A, value: "2"}]`
	t.Run("repeats that are not stored do not come back", func(t *testing.T) {
		w, rename := w.sub(t), freshName()
		w.ensure(with(container(t, once), rename), ensure.Created) // as it stored them, with this digest
		w.settled(with(container(t, twice), rename))
	})
	t.Run("repeats go where the schema refuses them", func(t *testing.T) {
		w, rename := w.sub(t), freshName()
		obj := with(rawSpec(t, `template: {spec: {containers: [{name: app}, {name: app}]}}`), rename)
		w.ensure(obj, ensure.Created)
		w.equalsFreshCreate(with(rawSpec(t, `template: {spec: {containers: [{name: app}]}}`), rename))
		w.settled(obj)
	})
}
