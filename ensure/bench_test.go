package ensure_test

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

// BenchmarkUnchanged is for profiling and counting allocations. `make bench` has the comparison.
func BenchmarkUnchanged(b *testing.B) {
	env := cluster.New(b)
	c := env.Cached(b, env.Config, cache.Options{DefaultNamespaces: map[string]cache.Config{}})
	here := func(obj client.Object) { obj.SetNamespace(env.Namespace) }
	owner := configMap(here)
	must(b, c.Create(b.Context(), owner))
	for name, variables := range map[string]int{"small": 3, "large": 100} {
		desired := deployment(here, named(name), probe(byHTTP), containerPort("http", 80), limit("cpu", "1"), limit("memory", "1Gi"), volume(fromConfigMap),
			app(func(c *corev1.Container) { c.VolumeMounts = []corev1.VolumeMount{{Name: "data", MountPath: "/data"}} }))
		for i := range variables {
			addEnv(fmt.Sprint("SETTING_", i), "value")(desired)
		}
		e := ensure.New(c, manager)
		reconcile := func() error { _, err := e.For(owner).Deployment(b.Context(), desired); return err }
		get := func(live *appsv1.Deployment) error {
			return c.Get(b.Context(), client.ObjectKeyFromObject(desired), live)
		}
		must(b, reconcile())
		cluster.Eventually(b, func() error {
			live := &appsv1.Deployment{}
			if err := get(live); err != nil {
				return err
			}
			return readiness.Of(live).Err()
		})

		for work, do := range map[string]func() error{
			"cached Get":      func() error { return get(&appsv1.Deployment{}) },
			"seen before":     reconcile,
			"after a restart": func() error { e = ensure.New(c, manager); return reconcile() },
			"CreateOrUpdate": func() error {
				_, err := controllerutil.CreateOrUpdate(b.Context(), c, with(&appsv1.Deployment{}, here, named(name)), func() error { return nil })
				return err
			},
		} {
			b.Run(name+"/"+work, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					must(b, do())
				}
			})
		}
	}
}
