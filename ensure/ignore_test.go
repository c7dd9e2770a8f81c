package ensure_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/workloadkit/workloadkit/ensure"
)

// ignored is a field in three states: as created, as desired later, and as someone edits it.
type ignored struct {
	path                   string
	base                   client.Object
	created, later, edited change
}

func ignoredFields() []ignored {
	nodeSelector := func(value string) change {
		return pod(func(p *corev1.PodSpec) { p.NodeSelector = put(p.NodeSelector, "disk", value) })
	}
	tolerate := func(key string, effect corev1.TaintEffect) change {
		return all(tolerations("a", key), pod(func(p *corev1.PodSpec) { p.Tolerations[1].Effect = effect }))
	}
	middle := func(value string) change { return env("A", "1", "B", value, "C", "3") }
	return []ignored{
		{"spec.replicas", deployment(replicas(nil)), scaled(0), scaled(1), scaled(2)},
		{"spec.ports", service(serviceSpec(func(s *corev1.ServiceSpec) { s.Ports[0].TargetPort.IntVal = 1 })), servicePort(80), servicePort(81), servicePort(82)},
		{`metadata.annotations["example.com/key"]`, configMap(),
			annotation("example.com/key", "1"), annotation("example.com/key", "2"), annotation("example.com/key", "3")},
		{`spec.template.metadata.annotations[example.com/key]`, deployment(),
			podAnnotation("example.com/key", "1"), podAnnotation("example.com/key", "2"), podAnnotation("example.com/key", "3")},
		{appPath + ".image", deployment(), image("web:2"), image("web:latest"), image("web:4")},
		{"spec.template.spec.containers[*].resources", deployment(), limit("cpu", "1"), limit("memory", "1Gi"), limit("cpu", "3")},
		{appPath + ".env[name=B]", deployment(env("A", "1", "C", "3")), middle("1"), middle("2"), middle("3")},
		{"spec.template.spec.tolerations[1]", deployment(tolerations("a")), tolerations("a", "b"), tolerations("a", "c"), tolerations("a", "d")},
		{"spec.template.spec.nodeSelector.disk", daemonSet(), nodeSelector("a"), nodeSelector("b"), nodeSelector("c")},
		{"spec.template.spec.tolerations[key=b]", deployment(tolerations("a")), tolerate("b", "NoSchedule"), tolerate("b", "NoExecute"), tolerate("b", "")},
		{"stringData.password", &corev1.Secret{ObjectMeta: web, Data: map[string][]byte{}}, data("password", "1"),
			on(func(s *corev1.Secret) { s.StringData = map[string]string{"password": "2"} }), data("password", "3")},
		{"data.password", &corev1.Secret{ObjectMeta: web, Data: map[string][]byte{}}, data("password", "1"), data("password", "2"), data("password", "3")},
	}
}

func TestIgnore(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, tc := range ignoredFields() {
		t.Run(tc.path, func(t *testing.T) {
			w, base, ignore := w.sub(t), with(tc.base, freshName()), ensure.Ignore(tc.path)
			w.ensure(with(base, tc.created), ensure.Created, ignore)
			w.equalsFreshCreate(with(base, tc.created))
			w.settled(with(base, tc.later), ignore)

			w.ensure(with(base, tc.later, label("v", "2")), ensure.Updated, ignore)
			w.equalsFreshCreate(with(base, tc.created, label("v", "2")))
			w.ensure(with(base, label("v", "3")), ensure.Updated, ignore)
			w.equalsFreshCreate(with(base, tc.created, label("v", "3")))

			w.edit(editor, base, tc.edited)
			w.ensure(with(base, tc.later, label("v", "3")), ensure.Unchanged, ignore)
			w.ensure(with(base, tc.later, label("v", "4")), ensure.Updated, ignore, ensure.TakeOverFrom(editor))
			w.equalsFreshCreate(with(base, tc.edited, label("v", "4")))
			w.settled(with(base, tc.later, label("v", "4")), ignore)
		})
	}
}

func TestIgnoreOnTheFakeClient(t *testing.T) {
	for _, tc := range ignoredFields() {
		t.Run(tc.path, func(t *testing.T) {
			set, base := ensure.New(fake.NewClientBuilder().Build(), manager).For(nil), with(tc.base, inShop)
			created, err := set.Object(t.Context(), with(base, tc.created), ensure.Ignore(tc.path))
			must(t, err)
			for i, desired := range []client.Object{with(base, tc.later, label("v", "2")), with(base, label("v", "3"))} {
				updated, err := set.Object(t.Context(), desired, ensure.Ignore(tc.path))
				must(t, err)
				equal(t, "object", content(t, with(created.Object, label("v", []string{"2", "3"}[i]))), content(t, updated.Object))
			}
		})
	}
}

func TestIgnoredFieldGoesWithWhatHoldsIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ignore := ensure.Ignore(appPath+".livenessProbe.periodSeconds", "spec.template.spec.containers[*].image")
	w.ensure(deployment(), ensure.Created, ignore)
	full := deployment(probe(byHTTP), tuneProbe, container("proxy"))
	w.ensure(full, ensure.Updated, ignore)
	w.equalsFreshCreate(full)
	w.ensure(deployment(), ensure.Updated, ignore)
	w.equalsFreshCreate(deployment())
}

func TestIgnoredItemOfAnAtomicListIsFoundAmongNewOnes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	effect := func(index int) change {
		return pod(func(p *corev1.PodSpec) { p.Tolerations[index].Effect = corev1.TaintEffectNoExecute })
	}
	for _, path := range []string{"spec.template.spec.tolerations[key=spot]", "spec.template.spec.tolerations[key=spot].effect"} {
		t.Run(path, func(t *testing.T) {
			w, rename, ignore := w.sub(t), freshName(), ensure.Ignore(path)
			w.ensure(deployment(rename, tolerations("spot"), effect(0)), ensure.Created, ignore)
			w.ensure(deployment(rename, tolerations("new", "spot")), ensure.Updated, ignore)
			w.equalsFreshCreate(deployment(rename, tolerations("new", "spot"), effect(1)))
			w.settled(deployment(rename, tolerations("new", "spot")), ignore)
		})
	}
}

func TestIgnoredFieldOutlastsItsSiblings(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	ignore := ensure.Ignore(appPath + ".securityContext.runAsGroup")
	ids := func(user *int64, group int64) change {
		return security(&corev1.SecurityContext{RunAsUser: user, RunAsGroup: &group})
	}
	w.ensure(deployment(ids(ptr.To[int64](1), 1)), ensure.Created, ignore)
	w.edit(editor, deployment(), ids(ptr.To[int64](1), 2))
	w.ensure(deployment(ids(nil, 1)), ensure.Updated, ignore)
	w.equalsFreshCreate(deployment(ids(nil, 2)))
	w.settled(deployment(ids(nil, 1)), ignore)
}

func TestEveryChangedPathCanBeIgnored(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	a := deployment(label("example.com/a", "1"), env("A.B", "1"), containerPort("a", 80), limit("cpu", "1"), tolerations("a"))
	b := deployment(label("example.com/a", "2"), env("A.B", "2"), containerPort("b", 80), limit("cpu", "2"), tolerations("b"), container("proxy"))
	w.ensure(a, ensure.Created)
	planned, err := w.set(ensure.DryRun()).Object(w.ctx, w.here(b))
	must(t, err)
	equal(t, "number of changes", 6, len(planned.Changes))
	w.ensure(b, ensure.Updated, ensure.Ignore(planned.Changes...))
	w.equalsFreshCreate(a)
}

func TestCreateOnly(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(secret(), ensure.Created, ensure.CreateOnly())
	w.settled(secret(data("password", "generated again")), ensure.CreateOnly())

	w.edit(editor, secret(), func(o client.Object) { o.SetOwnerReferences(nil) })
	result := w.ensure(secret(data("password", "generated again")), ensure.Repaired, ensure.CreateOnly())
	equal(t, "owner references", 1, len(result.Object.GetOwnerReferences()))
	w.equalsFreshCreate(secret())

	w.createAs(editor, deployment(), nil)
	w.ensure(deployment(image("web:2"), otherSelector), ensure.Updated, ensure.CreateOnly(), ensure.Adopt())
	w.equalsFreshCreate(deployment())
}

func TestPathsAtTheirEdges(t *testing.T) {
	pattern := func(path string, from, to client.Object) func(*world) {
		return func(w *world) {
			w.ensure(from, ensure.Created, ensure.Ignore(path))
			w.settled(from, ensure.Ignore(path))
			w.ensure(to, ensure.Updated, ensure.Ignore(path))
			w.settled(to, ensure.Ignore(path))
		}
	}
	stays := func(path string, from, to client.Object) func(*world) {
		return func(w *world) {
			w.ensure(from, ensure.Created, ensure.ImmutableFields(path))
			w.restart()
			w.ensure(to, ensure.Updated, ensure.ImmutableFields(path), ensure.Recreate())
		}
	}
	plain := func(value string) client.Object {
		return secret(on(func(s *corev1.Secret) { s.Data, s.StringData = nil, map[string]string{"pw-a": value} }))
	}
	eachInItsWorld(t, map[string]func(*world){
		"all annotations": pattern(`metadata.annotations[~"*"]`, deployment(annotation("a", "1")), deployment(image("web:2"))),
		"all labels":      pattern(`metadata.labels[~"*"]`, deployment(label("a", "1")), deployment(image("web:2"))),
		"env":             pattern(appPath+`.env[name~"OTEL_*"]`, deployment(env("OTEL_A", "1", "B", "1")), deployment(env("B", "2"))),
		"a pattern that covers the digest": func(w *world) {
			ignore := ensure.Ignore(`metadata.annotations[~"workloadkit/*"]`)
			before := w.ensure(widget(), ensure.Created, ignore).Object.GetAnnotations()
			equal(w.t, "annotations", before, w.ensure(widget(func(s *WidgetSpec) { s.Color = "red" }), ensure.Updated, ignore).Object.GetAnnotations())
		},
		"stringData by pattern": func(w *world) {
			w.ensure(plain("1"), ensure.Created, ensure.Ignore(`stringData[~"pw-*"]`))
			w.settled(plain("2"), ensure.Ignore(`stringData[~"pw-*"]`))
		},
		"immutable stringData": func(w *world) {
			w.ensure(plain("1"), ensure.Created)
			_, err := w.try(plain("2"), ensure.ImmutableFields("stringData.pw-a"))
			mentions(w.t, err, "immutable")
		},
		"immutable annotations":          stays("metadata.annotations", deployment(annotation("a", "1")), deployment(annotation("a", "1"), image("web:2"))),
		"immutable spec, label changes":  stays("spec", statefulSet(claimTemplate, envFromField), statefulSet(claimTemplate, envFromField, label("a", "b"))),
		"immutable, default is dropped":  stays("spec.revisionHistoryLimit", deployment(on(func(d *appsv1.Deployment) { n := int32(10); d.Spec.RevisionHistoryLimit = &n })), deployment()),
		"immutable, default is spelled":  stays("spec.revisionHistoryLimit", deployment(), deployment(on(func(d *appsv1.Deployment) { n := int32(10); d.Spec.RevisionHistoryLimit = &n }))),
		"immutable, CRD default dropped": stays("spec.parts[*].zone", widget(func(s *WidgetSpec) { s.Parts = []WidgetPart{{Name: "a", Zone: "a"}} }), widget(func(s *WidgetSpec) { s.Parts = []WidgetPart{{Name: "a", Count: 1}} })),
	})
}
