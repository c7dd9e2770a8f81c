package ensuretest_test

import (
	"errors"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

// ensure uses a new Ensurer, so that nothing but the object is remembered.
func (w world) ensure(desired client.Object, opts ...ensure.Option) string {
	result, err := ensure.New(w.c, "us").For(nil).Object(w.Context(), desired, opts...)
	if immutable := (*ensure.ImmutableError)(nil); errors.As(err, &immutable) {
		return "Immutable " + strings.Join(immutable.Fields, " ")
	}
	must(w, err)
	return string(result.Action)
}

func (w world) ensureEach(desired ...client.Object) string {
	var actions []string
	for _, obj := range desired {
		actions = append(actions, w.ensure(obj))
	}
	return strings.Join(actions, " ")
}

var ensureRows = []row{
	{name: "ensure: create, repeat, add a variable, drop it", server: "Created Unchanged Updated Updated 0", ask: func(w world) string {
		d, extended := deployment(w.ns), deployment(w.ns)
		extended.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "A", Value: "b"}}
		actions := w.ensureEach(d, d, extended, d)
		must(w, w.get(d))
		return fmt.Sprint(actions, " ", len(d.Spec.Template.Spec.Containers[0].Env))
	}},
	{name: "ensure: the same for a custom resource", server: "Created Unchanged Updated Updated true", ask: func(w world) string {
		w.installWidgets()
		u, extended := widget(w.ns), widget(w.ns)
		extended.Object["extra"] = map[string]any{"a": "b"}
		actions := w.ensureEach(u, u, extended, u)
		must(w, w.get(u))
		return fmt.Sprint(actions, " ", u.Object["extra"] == nil)
	}},
	{name: "ensure: a Service and a Secret, twice", server: "Created Unchanged Created Unchanged", ask: func(w world) string {
		secret := &corev1.Secret{ObjectMeta: named(w.ns, "s"), StringData: map[string]string{"a": "b"}}
		return w.ensureEach(service(w.ns), service(w.ns), secret, secret)
	}},
	{name: "ensure: an edited field, and an added one", server: "Repaired map[a:1 b:2]", ask: func(w world) string {
		c := configMap(w.ns, "c")
		w.ensure(c)
		must(w, w.merge(c.DeepCopy(), `{"data":{"a":"2","b":"2"}}`, client.FieldOwner("them")))
		action := w.ensure(c)
		must(w, w.get(c))
		return fmt.Sprint(action, " ", c.Data)
	}},
	{name: "ensure: replicas are handed to an autoscaler", server: "3", ask: func(w world) string {
		d := deployment(w.ns)
		d.Spec.Replicas = ptr.To[int32](3)
		w.ensureEach(d, deployment(w.ns))
		must(w, w.get(d))
		return fmt.Sprint(ptr.Deref(d.Spec.Replicas, 0))
	}},
	{name: "ensure: a probe's handler, switched by hand, is the only one after the repair", server: "Repaired yes", plain: "Repaired no", ask: func(w world) string {
		d := deployment(w.ns)
		d.Spec.Template.Spec.Containers[0].LivenessProbe = &corev1.Probe{
			ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(80)}},
		}
		w.ensure(d)
		must(w, w.c.Patch(w.Context(), deployment(w.ns), client.RawPatch("application/json-patch+json",
			[]byte(`[{"op":"replace","path":"/spec/template/spec/containers/0/livenessProbe","value":{"exec":{"command":["true"]}}}]`)), client.FieldOwner("them")))
		action, live := w.ensure(d), &appsv1.Deployment{ObjectMeta: named(w.ns, "web")}
		must(w, w.get(live))
		probe := live.Spec.Template.Spec.Containers[0].LivenessProbe
		return action + " " + yes(probe.Exec == nil && probe.TCPSocket != nil)
	}},
	{name: "ensure: a new selector, without and with Recreate", server: "Immutable spec.selector Recreated", ask: func(w world) string {
		d := deployment(w.ns)
		w.ensure(d)
		d.Spec.Selector, d.Spec.Template = pods("other")
		return w.ensure(d) + " " + w.ensure(d, ensure.Recreate())
	}},
	{name: "ensure: a Service moves to IPv6 with Recreate", server: "Recreated", plain: "Updated", ask: func(w world) string {
		w.needsIPv6()
		s := service(w.ns)
		w.ensure(s)
		s.Spec.IPFamilies = []corev1.IPFamily{corev1.IPv6Protocol}
		return w.ensure(s, ensure.Recreate())
	}},
	{name: "ensure: a dry run names the change and makes none", server: "Updated [data.a] 1", ask: func(w world) string {
		c := configMap(w.ns, "c")
		w.ensure(c)
		c.Data["a"] = "2"
		result, err := ensure.New(w.c, "us").For(nil, ensure.DryRun()).Object(w.Context(), c)
		must(w, err)
		must(w, w.get(c))
		return fmt.Sprint(result.Action, " ", result.Changes, " ", c.Data["a"])
	}},
	{name: "ensure: Prune deletes what is no longer wanted", server: "there gone", ask: func(w world) string {
		owner, a, b := create(w, configMap(w.ns, "owner")), configMap(w.ns, "a"), configMap(w.ns, "b")
		for _, wanted := range [][]client.Object{{a, b}, {a}} {
			set := ensure.New(w.c, "us").For(owner, ensure.Prune(&corev1.ConfigMapList{}))
			for _, obj := range wanted {
				_, err := set.Object(w.Context(), obj)
				must(w, err)
			}
			_, _, err := set.Finish(w.Context(), nil)
			must(w, err)
		}
		return w.state(a) + " " + w.state(b)
	}},
}
