package ensure_test

import (
	"slices"
	"sync"
	"testing"

	admissionreviewv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

func mountedClaim(name string) change {
	return pod(func(p *corev1.PodSpec) {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}
		p.Volumes = append(p.Volumes, corev1.Volume{Name: name, VolumeSource: source})
		p.Containers[0].VolumeMounts = append(p.Containers[0].VolumeMounts, corev1.VolumeMount{Name: name, MountPath: "/" + name})
	})
}

func pullSecret(name string) change {
	return pod(func(p *corev1.PodSpec) {
		p.ImagePullSecrets = append(p.ImagePullSecrets, corev1.LocalObjectReference{Name: name})
	})
}

// injections returns a function by which a webhook changes one StatefulSet on create. Nobody owns what it adds.
func (w *world) injections() func(client.Object, change) {
	var byName sync.Map
	w.webhookOn(admissionreviewv1.Create, statefulSet(), func(obj client.Object) error {
		inject, found := byName.Load(obj.GetName())
		if found {
			inject.(change)(obj)
		}
		return nil
	})
	return func(obj client.Object, inject change) { byName.Store(obj.GetName(), inject) }
}

// neighbours are a webhook's field, and the only owned one beside it.
var neighbours = map[string]struct{ injected, goes change }{
	"a variable":        {addEnv("INJECTED", "1"), addEnv("OLD", "1")},
	"a volume":          {mountedClaim("injected"), mountedClaim("old")},
	"an init container": {initContainer("injected"), initContainer("old")},
	"a pull secret":     {pullSecret("injected"), pullSecret("old")},
	"an annotation":     {podAnnotation("injected", "1"), podAnnotation("old", "1")},
	"a limit":           {limit("cpu", "1"), limit("memory", "1Gi")},
	"a request beside a limit": {
		app(func(c *corev1.Container) { c.Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse("1")} }),
		limit("memory", "1Gi"),
	},
}

func TestInjectedFieldOutlivesOurs(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	inject := w.injections()
	for name, test := range neighbours {
		t.Run(name, func(t *testing.T) {
			w, desired := w.sub(t), statefulSet(freshName())
			inject(desired, test.injected)
			w.ensure(with(desired, test.goes), ensure.Created)

			w.followPlan(desired)
			w.settled(desired)
			w.equalsFreshCreate(with(desired, test.injected))
		})
	}
}

func TestInjectedFieldOutlivesATakeOver(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	inject := w.injections()
	user := podSecurity(func(s *corev1.PodSecurityContext) { s.RunAsUser = ptr.To[int64](1000) })
	group := podSecurity(func(s *corev1.PodSecurityContext) { s.FSGroup = ptr.To[int64](999) })
	takeOver := func(t *testing.T, interruption string, injected change, history func(client.Object), more ...ensure.Option) {
		w, desired := w.sub(t), statefulSet(freshName())
		inject(desired, injected)
		history(desired)
		opts := slices.Concat([]ensure.Option{ensure.Adopt(), ensure.TakeOverFrom(oldOperator)}, more)
		interruptions[interruption](w, desired, opts...)

		w.followPlan(desired, opts...)
		w.settled(desired, opts...)
		w.equalsFreshCreate(with(desired, injected))
	}
	ways := map[string]func(client.Object, change){
		"created": func(obj client.Object, old change) { w.createAs(oldOperator, with(obj, old), nil) },
		"applied": func(obj client.Object, old change) { w.applyAs(oldOperator, with(obj, old)) },
		"edited": func(obj client.Object, old change) {
			w.createAs(oldOperator, obj, nil)
			w.edit(oldOperator, obj, old)
		},
	}
	for _, interruption := range []string{"undisturbed", "the process dies"} {
		for way, write := range ways {
			for name, test := range neighbours {
				t.Run(name+", "+way+", "+interruption, func(t *testing.T) {
					takeOver(t, interruption, test.injected, func(obj client.Object) { write(obj, test.goes) })
				})
			}
			t.Run("an fsGroup, "+way+", "+interruption, func(t *testing.T) {
				takeOver(t, interruption, group, func(obj client.Object) { write(obj, user) })
			})
		}
	}

	args := pod(func(p *corev1.PodSpec) { p.InitContainers[0].Args = []string{"-v"} })
	t.Run("the only init container, which the old operator has edited", func(t *testing.T) {
		takeOver(t, "undisturbed", initContainer("injected"), func(obj client.Object) { ways["edited"](obj, args) })
	})
	t.Run("in a struct that the old operator sent empty", func(t *testing.T) {
		takeOver(t, "undisturbed", all(group, limit("cpu", "1")), func(obj client.Object) { ways["created"](obj, all()) })
	})
	t.Run("ignored in such a struct", func(t *testing.T) {
		ignore := ensure.Ignore("spec.template.spec.securityContext.fsGroup")
		takeOver(t, "undisturbed", group, func(obj client.Object) { ways["created"](obj, all()) }, ignore)
	})
}

func TestPasswordFromStringDataOutlivesATakeOver(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	noData := on(func(s *corev1.Secret) { s.Data = map[string][]byte{} })
	password := on(func(s *corev1.Secret) { s.StringData = map[string]string{"password": "hunter2-secret"} })
	for name, since := range map[string]change{
		"beside the old operator's key":              all(),
		"after the old operator has removed its key": on(func(s *corev1.Secret) { delete(s.Data, "old") }),
	} {
		t.Run(name, func(t *testing.T) {
			w, desired := w.sub(t), secret(freshName(), noData)
			w.createAs(oldOperator, with(desired, noData, data("old", "1")), nil)
			w.applyAs("kubectl", with(desired, password))
			w.edit(oldOperator, desired, since)

			opts := []ensure.Option{ensure.Adopt(), ensure.TakeOverFrom(oldOperator)}
			w.followPlan(desired, opts...)
			w.settled(desired, opts...)
			equal(t, "data", secret().Data, w.live(desired).(*corev1.Secret).Data)
		})
	}
}

func TestTakeOverRemovesAtomicValues(t *testing.T) {
	t.Parallel()
	w, desired := newWorld(t), statefulSet()
	old := pod(func(p *corev1.PodSpec) {
		p.NodeSelector = map[string]string{"disk": "ssd"}
		p.Tolerations = []corev1.Toleration{{Key: "spot", Operator: "Exists"}}
	})
	w.createAs(oldOperator, with(desired, old), nil)

	opts := []ensure.Option{ensure.Adopt(), ensure.TakeOverFrom(oldOperator)}
	w.followPlan(desired, opts...)
	w.settled(desired, opts...)
	w.equalsFreshCreate(desired)
}

func TestInjectedItemOutlivesAListThatWeEmpty(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	build := w.installSchema(fixture.Shapes)
	desired := build(`spec: {size: "1", group: {members: []}}`)
	w.webhookOn(admissionreviewv1.Create, desired, func(obj client.Object) error {
		fixture.SetLeaves([]string{"group.members.n.a"})(obj)
		return nil
	})
	w.ensure(with(desired, fixture.SetLeaves([]string{"group.members.m.a"})), ensure.Created)

	w.followPlan(desired)
	equal(t, "leaves", []string{"group.members.n.a"}, fixture.LeavesIn(w.live(desired).(*unstructured.Unstructured).Object["spec"]))
	w.settled(desired)
}

// The change leaves the old operator with claims that read as atomic.
func TestInjectedFieldOutlivesATakeOverUnderAPolicy(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	inject := w.injections()
	selector := pod(func(p *corev1.PodSpec) { p.NodeSelector = map[string]string{"disk": "ssd"} })
	injected := all(mountedClaim("injected"), addEnv("INJECTED", "1"))
	cases := map[string]struct {
		obj   client.Object
		wants change
	}{
		"we want no variable": {statefulSet(freshName()), all()},
		"we want one":         {statefulSet(freshName()), addEnv("NEW", "1")},
	}
	for _, test := range cases {
		inject(test.obj, injected)
		w.createAs(oldOperator, with(test.obj, image("web:latest"), selector, mountedClaim("old"), env("OLD", "1")), nil)
		w.edit(oldOperator, test.obj, env("INJECTED", "1")) // it now owns the list, and nothing in it
	}
	w.forbidLatest(statefulSet())
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			w, desired := w.sub(t), with(test.obj, test.wants)
			opts := []ensure.Option{ensure.Adopt(), ensure.TakeOverFrom(oldOperator)}
			equal(t, "rollouts", 1, w.countRollouts(desired, func() { w.ensure(desired, ensure.Updated, opts...) }))
			w.settled(desired, opts...)
			w.equalsFreshCreate(with(test.obj, injected, test.wants))
		})
	}
}

func TestInjectedFieldInOurEmptyStructIsNotInThePlan(t *testing.T) {
	t.Parallel()
	w, desired := newWorld(t), statefulSet(podSecurity(func(*corev1.PodSecurityContext) {}))
	injected := all(addEnv("INJECTED", "1"), podSecurity(func(s *corev1.PodSecurityContext) { s.FSGroup = ptr.To[int64](999) }))
	w.injections()(desired, injected)
	w.ensure(with(desired, env("OLD", "1")), ensure.Created)

	equal(t, "paths", []string{appPath + ".env[name=OLD]"}, w.followPlan(desired).Changes)
}

func TestInjectedFieldsGoWhenTheyAreTakenOver(t *testing.T) {
	t.Parallel()
	w, desired := newWorld(t), statefulSet()
	w.injections()(desired, all(addEnv("INJECTED", "1"), podAnnotation("injected", "1"), initContainer("injected")))
	w.applyAs(oldOperator, with(desired, env("OLD", "1"), podAnnotation("old", "1")))
	w.edit(oldOperator, desired, pod(func(p *corev1.PodSpec) { p.InitContainers[0].Args = []string{"-v"} }))

	opts := []ensure.Option{ensure.Adopt(), ensure.TakeOverFrom(oldOperator, "workloadkit-kept")}
	w.followPlan(desired, opts...)
	w.settled(desired, opts...)
	w.equalsFreshCreate(desired)
}

// Without a Go type, only a fresh create tells a map with a webhook's key from a struct with a default.
func TestInjectedKeyOutlivesALaterChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	desired := w.installSchema(fixture.Shapes)(`spec: {size: "1"}`)
	injected := []string{"free.x.b", "params.b"}
	w.webhookOn(admissionreviewv1.Create, desired, func(obj client.Object) error { fixture.SetLeaves(injected)(obj); return nil })
	beside := with(desired, fixture.SetLeaves([]string{"free.x.a", "params.a"}))
	w.applyAs(oldOperator, beside)
	w.followPlan(desired, ensure.Adopt(), ensure.TakeOverFrom(oldOperator))

	w.followPlan(beside)
	w.followPlan(desired)
	equal(t, "leaves", injected, fixture.LeavesIn(w.live(desired).(*unstructured.Unstructured).Object["spec"]))
	w.settled(desired)
}
