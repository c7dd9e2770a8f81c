package ensure_test

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

// transition is a history of one object. Afterwards it must equal a fresh create of to, changed by stays.
type transition struct {
	name    string
	from    client.Object
	legacy  bool          // an operator without this library created it
	edit    change        // then someone did this
	to      client.Object // nil if the desired object is still from
	opts    []ensure.Option
	action  ensure.Action // Updated if to is set, and otherwise Repaired, unless given
	changes []string      // checked if given
	stays   change
}

const (
	appPath     = "spec.template.spec.containers[name=app]"
	restartedAt = "kubectl.kubernetes.io/restartedAt"
)

func droppedFields() []transition {
	full := deployment(label("team", "a"), env("A", "1", "B", "2"), container("proxy"), volume(fromSecret), containerPort("http", 80),
		tolerations("a", "b"), probe(byHTTP), limit("cpu", "1"), podAnnotation("note", "x"))
	var rows []transition
	for _, legacy := range []bool{false, true} {
		for _, row := range []transition{
			{name: "a label", to: with(full, func(o client.Object) { o.SetLabels(nil) }), changes: []string{"metadata.labels.team"}},
			{name: "an env var", to: with(full, env("B", "2")), changes: []string{appPath + ".env[name=A]"}},
			{name: "an env var's value", to: with(full, env("A", "", "B", "2")), changes: []string{appPath + ".env[name=A].value"}},
			{name: "a container", to: with(full, pod(func(p *corev1.PodSpec) { p.Containers = p.Containers[:1] }))},
			{name: "a volume", to: with(full, pod(func(p *corev1.PodSpec) { p.Volumes = nil })), changes: []string{"spec.template.spec.volumes[name=data]"}},
			{name: "a port", to: with(full, app(func(c *corev1.Container) { c.Ports = nil })), changes: []string{appPath + ".ports[containerPort=80,protocol=TCP]"}},
			{name: "a toleration", to: with(full, tolerations("b")), changes: []string{"spec.template.spec.tolerations"}},
			{name: "a probe", to: with(full, app(func(c *corev1.Container) { c.LivenessProbe = nil })), changes: []string{appPath + ".livenessProbe"}},
			{name: "everything", to: deployment()},
		} {
			row.from, row.legacy = full, legacy
			if row.name = "drops " + row.name; legacy {
				row.name += " that an older operator wrote"
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func switchedVariants() []transition {
	seccomp := func(profile corev1.SeccompProfile) change {
		return security(&corev1.SecurityContext{SeccompProfile: &profile})
	}
	local := seccomp(corev1.SeccompProfile{Type: corev1.SeccompProfileTypeLocalhost, LocalhostProfile: ptr.To("p.json")})
	budget := func(spec policyv1.PodDisruptionBudgetSpec) change {
		spec.Selector = selector()
		return on(func(b *policyv1.PodDisruptionBudget) { b.Spec = spec })
	}
	one := ptr.To(intstr.FromInt32(1))
	affinity := func(mode corev1.ServiceAffinity) change {
		return serviceSpec(func(s *corev1.ServiceSpec) { s.SessionAffinity = mode })
	}

	var rows []transition
	for _, pair := range []struct {
		name string
		base client.Object
		a, b change
	}{
		{"probe handler", deployment(), probe(byHTTP), probe(byExec)},
		{"probe handler in a CronJob", cronJob(), probe(byTCP), probe(byGRPC)},
		{"probe handler in a custom resource", widget(withTemplate), probe(byHTTP), probe(byTCP)},
		{"volume source", statefulSet(), volume(fromSecret), volume(fromConfigMap)},
		{"value and valueFrom", daemonSet(), env("A", "1"), envFromField},
		{"seccomp type", deployment(), seccomp(corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}), local},
		{"Deployment strategy", deployment(), strategy("RollingUpdate"), strategy("Recreate")},
		{"DaemonSet strategy", daemonSet(), strategy("RollingUpdate"), strategy("OnDelete")},
		{"StatefulSet strategy", statefulSet(), strategy("RollingUpdate"), strategy("OnDelete")},
		{"number of a container port", deployment(), containerPort("http", 80), containerPort("http", 8080)},
		{"number of a Service port", service(serviceType("NodePort")), servicePort(81), servicePort(82)},
		{"number of an unnamed Service port", service(serviceSpec(func(s *corev1.ServiceSpec) { s.Ports[0].Name = "" })), servicePort(81), servicePort(82)},
		{"Service type", service(), serviceType("ClusterIP"), serviceType("LoadBalancer")},
		{"session affinity", service(), affinity("None"), affinity("ClientIP")},
		{"order of env vars", deployment(), env("A", "1", "B", "2"), env("B", "2", "A", "1")},
		{"order of init containers", deployment(), initContainers("a", "b"), initContainers("b", "a")},
		{"disruption budget", &policyv1.PodDisruptionBudget{ObjectMeta: web},
			budget(policyv1.PodDisruptionBudgetSpec{MinAvailable: one}), budget(policyv1.PodDisruptionBudgetSpec{MaxUnavailable: one})},
	} {
		a, b := with(pair.base, pair.a), with(pair.base, pair.b)
		rows = append(rows,
			transition{name: pair.name + " is switched", from: a, to: b},
			transition{name: pair.name + " is switched back", from: b, to: a},
			transition{name: pair.name + " is switched after an older operator", from: a, legacy: true, to: b},
			transition{name: pair.name + " is switched by hand", from: a, edit: pair.b},
		)
	}
	return rows
}

func staleDefaults() []transition {
	policy := func(egress ...networkingv1.NetworkPolicyEgressRule) client.Object {
		return &networkingv1.NetworkPolicy{ObjectMeta: web, Spec: networkingv1.NetworkPolicySpec{Egress: egress}}
	}
	alias := func(name string) change { return pod(func(p *corev1.PodSpec) { p.DeprecatedServiceAccount = name }) }
	balancer := service(serviceType("LoadBalancer"))
	rolling := func(r *appsv1.RollingUpdateDeployment) change {
		return on(func(d *appsv1.Deployment) { d.Spec.Strategy.RollingUpdate = r })
	}
	var rows []transition
	for _, row := range []transition{
		{name: "default strategy to Recreate", from: deployment(), to: deployment(strategy("Recreate"))},
		{name: "default DaemonSet strategy to OnDelete", from: daemonSet(), to: daemonSet(strategy("OnDelete"))},
		{name: "default StatefulSet strategy to OnDelete", from: statefulSet(), to: statefulSet(strategy("OnDelete"))},
		{name: "default StatefulSet strategy is spelt out", from: statefulSet(), to: statefulSet(strategy("RollingUpdate"))},
		{name: "a partition is dropped", from: statefulSet(on(func(s *appsv1.StatefulSet) {
			s.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: ptr.To[int32](2)}
		})), to: statefulSet()},
		{name: "Recreate to the default strategy", from: deployment(strategy("Recreate")), to: deployment()},
		{name: "serviceAccountName is dropped", from: deployment(serviceAccount("a")), to: deployment()},
		{name: "the serviceAccount alias changes", from: deployment(alias("a")), to: deployment(alias("b"))},
		{name: "an image moves to latest", from: deployment(), to: deployment(image("web:latest"))},
		{name: "an image gets a tag", from: cronJob(image("registry.example.com:5000/web")), to: cronJob()},
		{name: "a volume gets a source", from: deployment(volume(corev1.VolumeSource{})), to: deployment(volume(fromSecret))},
		{name: "a struct is emptied", from: deployment(security(&corev1.SecurityContext{RunAsUser: ptr.To[int64](1)})),
			to: deployment(security(&corev1.SecurityContext{}))},
		{name: "a struct with defaults is emptied", from: deployment(rolling(&appsv1.RollingUpdateDeployment{
			MaxSurge: ptr.To(intstr.FromInt32(3)), MaxUnavailable: ptr.To(intstr.FromInt32(0)),
		})), to: deployment(rolling(&appsv1.RollingUpdateDeployment{}))},
		{name: "a NetworkPolicy gains egress", from: policy(), to: policy(networkingv1.NetworkPolicyEgressRule{})},
		{name: "a NetworkPolicy loses egress", from: policy(networkingv1.NetworkPolicyEgressRule{}), to: policy()},
		{name: "node ports are no longer allocated", from: balancer,
			to: with(balancer, serviceSpec(func(s *corev1.ServiceSpec) { s.AllocateLoadBalancerNodePorts = ptr.To(false) }))},
		{name: "a custom resource's map is emptied", from: widget(func(s *WidgetSpec) { s.Limits = map[string]string{"a": "1"} }),
			to: widget(func(s *WidgetSpec) { s.Limits = map[string]string{} })},
		{name: "a custom resource's struct is emptied", from: widget(func(s *WidgetSpec) { s.Options = &WidgetOptions{Depth: 1} }),
			to: widget(func(s *WidgetSpec) { s.Options = &WidgetOptions{} })},
		{name: "a custom resource drops items and a defaulted field", from: widget(func(s *WidgetSpec) {
			s.Color, s.Tags, s.Parts = "red", []string{"x", "y"}, []WidgetPart{{Name: "p"}, {Name: "p", Zone: "b"}, {Name: "q", Count: 1}}
		}), to: widget(func(s *WidgetSpec) {
			s.Tags, s.Parts = []string{"y"}, []WidgetPart{{Name: "p", Zone: "b"}, {Name: "q"}}
		})},
		{name: "an unstructured map is emptied", from: rawWidget(map[string]any{"limits": map[string]any{"a": "1"}}),
			to: rawWidget(map[string]any{"limits": map[string]any{}})},
		{name: "an unstructured keyed list is emptied", from: rawWidget(map[string]any{"parts": []any{map[string]any{"name": "p"}}}),
			to: rawWidget(map[string]any{"parts": []any{}})},
	} {
		rows = append(rows, row)
		row.name, row.legacy = row.name+" after an older operator", true
		rows = append(rows, row)
	}
	return append(rows, transition{
		name: "the strategy type is set by hand against our rollingUpdate", edit: strategy("Recreate"),
		from: deployment(rolling(&appsv1.RollingUpdateDeployment{MaxSurge: ptr.To(intstr.FromInt32(3))})),
	})
}

func rawWidget(spec map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Widget", "metadata": map[string]any{"name": "web"}, "spec": spec,
	}}
}

func otherPeoplesFields() []transition {
	additions := all(annotation("note", "theirs"), container("sidecar"), podAnnotation(restartedAt, "now"))
	pullAlways := app(func(c *corev1.Container) { c.ImagePullPolicy = corev1.PullAlways })
	stringData := func(entries map[string]string) client.Object {
		return &corev1.Secret{ObjectMeta: web, StringData: entries}
	}
	return []transition{
		{name: "our field is changed", from: deployment(), edit: image("web:hacked"), changes: []string{appPath + ".image"}},
		{name: "our field is deleted", from: deployment(env("A", "1")), edit: env(), changes: []string{appPath + ".env[name=A]"}},
		{name: "an atomic list is added to", from: deployment(tolerations("a")), edit: tolerations("a", "b")},
		{name: "an atomic map is added to", from: daemonSet(), edit: pod(func(p *corev1.PodSpec) { p.NodeSelector["disk"] = "ssd" })},
		{name: "our label, annotation and reference are removed", from: deployment(), edit: func(o client.Object) {
			o.SetLabels(nil)
			o.SetAnnotations(nil)
			o.SetOwnerReferences(nil)
		}},
		{name: "additions need no write", from: deployment(), edit: all(additions, finalizers("example.com/f")), action: ensure.Unchanged, stays: additions},
		{name: "additions outlast an update", from: deployment(), edit: additions, to: deployment(image("web:2")),
			changes: []string{appPath + ".image"}, stays: additions},
		{name: "a chosen pull policy outlasts a new image", from: deployment(), edit: pullAlways, to: deployment(image("web:2")), stays: pullAlways},
		{name: "a tuned probe is dropped whole", from: deployment(probe(byHTTP)), edit: tuneProbe, to: deployment()},
		{name: "a tuned probe keeps its timing under a new handler", from: deployment(probe(byHTTP)), edit: tuneProbe,
			to: deployment(probe(byTCP)), stays: tuneProbe},
		{name: "their entries in our maps and lists stay",
			from: deployment(probe(byHTTP), env("A", "1"), limit("cpu", "1"), podAnnotation("ours", "1")),
			edit: all(tuneProbe, addEnv("B", "2"), limit("memory", "1Gi"), podAnnotation("theirs", "2")),
			to:   deployment(), stays: all(env("B", "2"), limit("memory", "1Gi"), podAnnotation("theirs", "2"))},
		{name: "TakeOverFrom removes an env var and keeps restartedAt", from: deployment(), edit: all(addEnv("X", "1"), podAnnotation(restartedAt, "now")),
			opts: []ensure.Option{ensure.TakeOverFrom(editor)}, changes: []string{appPath + ".env[name=X]"}, stays: podAnnotation(restartedAt, "now")},
		{name: "TakeOverFrom removes a tuning but not the probe", from: deployment(probe(byHTTP)), edit: tuneProbe,
			opts: []ensure.Option{ensure.TakeOverFrom(editor)}},
		{name: "only a Secret's value changes", from: secret(), to: secret(data("password", "new")), changes: []string{"data.password"}},
		{name: "a Secret's value is changed by hand", from: secret(), edit: data("password", "theirs")},
		{name: "a stringData key is dropped", from: stringData(map[string]string{"a": "1", "b": "", "tls.key": "3"}),
			to: stringData(map[string]string{"a": "1", "b": ""}), changes: []string{`data["tls.key"]`}},
		{name: "any text survives", from: configMap(), to: configMap(data("a", "\x00\x7f\u0085\u2028\ufeff\ufffe \"\\\n\t<&>é😀"))},
	}
}

func TestConverges(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, row := range slices.Concat(droppedFields(), switchedVariants(), staleDefaults(), otherPeoplesFields()) {
		t.Run(row.name, func(t *testing.T) {
			w, row := w.sub(t), row.unique()
			row.prepare(w)
			w.restart()

			predicted, err := w.set(ensure.DryRun()).Object(w.ctx, w.here(row.to), row.opts...)
			must(t, err)
			var result ensure.Result[client.Object]
			rollouts := w.countRollouts(row.to, func() { result = w.ensure(row.to, row.action, row.opts...) })
			row.verify(w)
			if row.changes != nil {
				equal(t, "changes", row.changes, result.Changes)
			}
			if rollouts > 1 || result.Restarts != (rollouts == 1) {
				t.Errorf("the pod template changed %d times, and Restarts = %t", rollouts, result.Restarts)
			}
			equal(t, "dry run", summary(result), summary(predicted))
			w.settled(row.to, row.opts...)
		})
	}
}

type resultSummary struct {
	Action   ensure.Action
	Changes  []string
	Restarts bool
}

func summary(r ensure.Result[client.Object]) resultSummary {
	return resultSummary{r.Action, r.Changes, r.Restarts}
}

// unique fills in what a row leaves out, and gives its objects a name of their own.
func (row transition) unique() transition {
	action := ensure.Updated
	if row.to == nil {
		row.to, action = row.from, ensure.Repaired
	}
	if row.action == "" {
		row.action = action
	}
	rename := freshName()
	row.from, row.to = with(row.from, rename), with(row.to, rename)
	return row
}

func (row transition) prepare(w *world) {
	w.t.Helper()
	if row.legacy {
		before := content(w.t, w.createAs("old-operator", row.from, w.owner))
		if adopted := w.ensure(row.from, ensure.Updated, row.opts...); adopted.Restarts {
			w.t.Fatalf("adopting changed %v", adopted.Changes)
		}
		equal(w.t, "adopted object", before, content(w.t, w.live(row.from)))
	} else {
		w.ensure(row.from, ensure.Created, row.opts...)
	}
	if row.edit != nil {
		w.edit(editor, row.from, row.edit)
	}
}

func (row transition) verify(w *world) {
	w.t.Helper()
	if row.stays == nil {
		w.equalsFreshCreate(row.to)
	} else {
		w.equalsFreshCreate(with(row.to, row.stays))
	}
}

// The struct was emptied by nulls, which stay in our entry when someone removes it.
func TestEmptiedStructThatIsRemovedByHandComesBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(deployment(security(&corev1.SecurityContext{RunAsUser: ptr.To[int64](1)})), ensure.Created)
	emptied := deployment(security(&corev1.SecurityContext{}))
	w.ensure(emptied, ensure.Updated)
	w.edit(editor, emptied, security(nil))
	w.restart()
	w.ensure(emptied, ensure.Repaired)
	w.equalsFreshCreate(emptied)
	w.settled(emptied)
}

// The reply to a write has the internalTrafficPolicy that such a Service once had, and a read does not.
func TestFieldThatTheServerHidesIsNoChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	external := service(serviceType("ExternalName"), serviceSpec(func(s *corev1.ServiceSpec) { s.ExternalName = "db.example.com" }))
	w.ensure(service(), ensure.Created)
	w.ensure(external, ensure.Updated)
	result, err := w.try(with(external, label("a", "b")))
	must(t, err)
	equal(t, "changes", []string{"metadata.labels.a"}, result.Changes)
}
