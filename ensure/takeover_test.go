package ensure_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

func podSecurity(edit func(*corev1.PodSecurityContext)) change {
	return pod(func(p *corev1.PodSpec) {
		if p.SecurityContext == nil {
			p.SecurityContext = &corev1.PodSecurityContext{}
		}
		edit(p.SecurityContext)
	})
}

func TestTakeOverSparesOthersFieldsInAStruct(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	user := podSecurity(func(s *corev1.PodSecurityContext) { s.RunAsUser = ptr.To[int64](1000) })
	group := podSecurity(func(s *corev1.PodSecurityContext) { s.FSGroup = ptr.To[int64](999) })
	partition := on(func(s *appsv1.StatefulSet) {
		s.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: ptr.To[int32](2)}
	})
	preStop := app(func(c *corev1.Container) {
		c.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: byExec.Exec}}
	})
	postStart := app(func(c *corev1.Container) {
		if c.Lifecycle == nil {
			c.Lifecycle = &corev1.Lifecycle{}
		}
		c.Lifecycle.PostStart = &corev1.LifecycleHandler{Exec: byExec.Exec}
	})
	for name, test := range map[string]struct {
		old, since change // by the manager that is taken over, and then by another
		isLost     bool   // what the other has set would be invalid alone
	}{
		"in a struct that was a default": {old: all(), since: group},
		"beside a field that goes":       {old: user, since: group},
		"a partition":                    {old: all(), since: partition},
		"a hook beside one that goes":    {old: preStop, since: postStart},
		"the timing of a probe":          {old: probe(byHTTP), since: tuneProbe, isLost: true},
	} {
		for way, write := range map[string]func(client.Object){
			"created": func(obj client.Object) { w.createAs(oldOperator, obj, nil) },
			"applied": func(obj client.Object) { w.applyAs(oldOperator, obj) },
		} {
			t.Run(name+", "+way, func(t *testing.T) {
				w, desired := w.sub(t), statefulSet(freshName())
				write(with(desired, test.old))
				w.edit(editor, desired, test.since)
				var planned ensure.Leftover
				for _, leftover := range w.followPlan(desired, ensure.Adopt()).Leftovers {
					if leftover.Manager == oldOperator {
						planned = leftover
					}
				}

				taken := w.followPlan(desired, ensure.TakeOverFrom(oldOperator))
				equal(t, "removed", planned.Paths, taken.Changes)
				equal(t, "restarts", planned.Restarts, taken.Restarts)
				w.settled(desired, ensure.TakeOverFrom(oldOperator))
				if !test.isLost {
					desired = with(desired, test.since)
				}
				w.equalsFreshCreate(desired)
			})
		}
	}
}

// essentials are structs, each with a change of a field that it cannot do without.
var essentials = map[string]struct{ whole, changed change }{
	"a probe's port":          {probe(byHTTP), app(func(c *corev1.Container) { c.LivenessProbe.HTTPGet.Port = intstr.FromInt32(9) })},
	"a probe's handler":       {probe(byHTTP), probe(byExec)},
	"a probe's command":       {probe(byExec), app(func(c *corev1.Container) { c.LivenessProbe.Exec.Command = []string{"other"} })},
	"a seccomp profile":       {seccomp("a"), seccomp("b")},
	"a sidecar's image":       {container("sidecar"), pod(func(p *corev1.PodSpec) { p.Containers[1].Image = "sidecar:2" })},
	"a variable's value":      {env("A", "1"), env("A", "2")},
	"a volume's source":       {volume(fromEmptyDir), volume(corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}})},
	"the name of a Secret":    {volume(fromSecret), pod(func(p *corev1.PodSpec) { p.Volumes[0].Secret.SecretName = "other" })},
	"the name of a ConfigMap": {volume(fromConfigMap), pod(func(p *corev1.PodSpec) { p.Volumes[0].ConfigMap.Name = "other" })},
}

func seccomp(path string) change {
	return security(&corev1.SecurityContext{SeccompProfile: &corev1.SeccompProfile{Type: "Localhost", LocalhostProfile: &path}})
}

func TestTakeOverOfAChangedEssentialField(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for name, essential := range essentials {
		t.Run(name+" goes with the struct that we drop", func(t *testing.T) {
			w, desired := w.sub(t), deployment(freshName())
			w.ensure(with(desired, essential.whole), ensure.Created)
			w.edit(editor, desired, essential.changed)

			w.followPlan(desired, ensure.TakeOverFrom(editor))
			w.settled(desired, ensure.TakeOverFrom(editor))
			w.equalsFreshCreate(desired)
		})
	}

	t.Run("a handler stays beside an ignored timing", func(t *testing.T) {
		w, desired := w.sub(t), deployment(freshName())
		w.createAs(oldOperator, with(desired, probe(byHTTP), tuneProbe, env("OLD", "1")), nil)
		opts := []ensure.Option{ensure.Adopt(), ensure.TakeOverFrom(oldOperator), ensure.Ignore(appPath + ".livenessProbe.periodSeconds")}
		w.followPlan(desired, opts...)
		w.settled(desired, opts...)
		w.equalsFreshCreate(with(desired, probe(byHTTP), tuneProbe))
	})
}

func TestTakeOverThatASchemaRefusesSaysSo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	build := w.installSchema(`{type: object, properties: {spec: {type: object, x-kubernetes-preserve-unknown-fields: true,
		properties: {backup: {type: object, required: [bucket], properties: {bucket: {type: string}, keep: {type: integer}}}}}}}`)
	desired := build("spec: {size: 1}")
	w.createAs(oldOperator, build("spec: {size: 1, backup: {bucket: a}}"), nil)
	must(t, w.admin.Patch(w.ctx, w.here(desired), client.RawPatch(types.MergePatchType, []byte(`{"spec":{"backup":{"keep":7}}}`)), client.FieldOwner(editor)))
	w.sync(desired)

	opts := []ensure.Option{ensure.Adopt(), ensure.TakeOverFrom(oldOperator)}
	_, err := w.try(desired, opts...)
	mentions(t, err, "spec.backup.bucket: Required value", "the take-over removes", "ensure.Ignore")
	w.ensure(desired, ensure.Updated, append(opts, ensure.Ignore("spec.backup.bucket"))...)
	w.equalsFreshCreate(build("spec: {size: 1, backup: {bucket: a, keep: 7}}"))
}

func TestTakeOverSparesKeysThatNobodyOwns(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	asStringData := func(keys ...string) change {
		return on(func(s *corev1.Secret) {
			s.Data, s.StringData = nil, nil
			for _, key := range keys {
				s.StringData = put(s.StringData, key, "hunter2-secret")
			}
		})
	}
	generate := ensure.Generate("password", ensure.Random(8))
	for name, test := range map[string]struct {
		kubectl, helm []string // the keys that each applies as stringData
		opts          []ensure.Option
	}{
		"an ignored key":           {kubectl: []string{"old", "password"}, opts: []ensure.Option{ensure.Ignore("data.password")}},
		"ignored as it was sent":   {kubectl: []string{"old", "password"}, opts: []ensure.Option{ensure.Ignore("stringData.password")}},
		"a generated key":          {kubectl: []string{"old", "password"}, opts: []ensure.Option{generate}},
		"a key of another applier": {kubectl: []string{"old"}, helm: []string{"password"}},
	} {
		t.Run(name, func(t *testing.T) {
			w, desired := w.sub(t), secret(freshName(), asStringData())
			w.applyAs("kubectl", with(desired, asStringData(test.kubectl...)))
			if test.helm != nil {
				w.applyAs("helm", with(desired, asStringData(test.helm...)))
			}
			opts := append([]ensure.Option{ensure.Adopt(), ensure.TakeOverFrom("kubectl")}, test.opts...)
			w.followPlan(desired, opts...)
			equal(t, "data", secret().Data, w.live(desired).(*corev1.Secret).Data)
			w.settled(desired, opts...)
		})
	}
}

func TestDroppingOurLastEntrySparesThoseThatNobodyOwns(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	noData := on(func(s *corev1.Secret) { s.Data = map[string][]byte{} })
	w.applyAs("kubectl", secret(noData, on(func(s *corev1.Secret) { s.StringData = map[string]string{"password": "hunter2-secret"} })))
	w.followPlan(secret(noData, data("user", "web")), ensure.Adopt())
	equal(t, "paths", []string{"data.user"}, w.followPlan(secret(noData)).Changes)
	equal(t, "data", secret().Data, w.live(secret()).(*corev1.Secret).Data)
	w.settled(secret(noData))
}

func TestTakeOverSparesAnAnnotationFromAWebhook(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.webhookOn("CREATE", deployment(named("probe")), func(obj client.Object) error {
		podAnnotation("injected", "yes")(obj)
		return nil
	})
	w.applyAs("kubectl", deployment(podAnnotation("old", "1")))
	opts := []ensure.Option{ensure.Adopt(), ensure.TakeOverFrom("kubectl")}
	equal(t, "rollouts", 1, w.countRollouts(deployment(), func() { w.ensure(deployment(), ensure.Updated, opts...) }))
	equal(t, "annotations", map[string]string{"injected": "yes"}, templateOf(w.live(deployment())).Annotations)
	w.settled(deployment(), opts...)
}

func TestTakeOverReplacesNothingOverAnImmutableField(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for path, old := range map[string]*Widget{
		"spec.color":         widget(func(s *WidgetSpec) { s.Color = "red" }),
		"spec.template.spec": widget(withTemplate),
	} {
		for way, write := range map[string]func(client.Object){
			"created": func(obj client.Object) { w.createAs(oldOperator, obj, nil) },
			"applied": func(obj client.Object) { w.applyAs(oldOperator, obj) },
		} {
			t.Run(path+", "+way, func(t *testing.T) {
				w, rename := w.sub(t), freshName()
				desired := with(widget(), rename)
				write(with(old, rename))
				uid := w.live(desired).GetUID()
				opts := []ensure.Option{ensure.Adopt(), ensure.TakeOverFrom(oldOperator), ensure.ImmutableFields(path), ensure.Recreate()}
				w.ensure(desired, ensure.Updated, opts...)
				equal(t, "uid", uid, w.live(desired).GetUID())
				w.settled(desired, opts...)
			})
		}
	}
}
