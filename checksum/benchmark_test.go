package checksum_test

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/internal/clustertest"
)

func Benchmark64KiB(b *testing.B) {
	const size = 64 << 10
	split := func(keys int) (pairs []string) {
		for i := range keys {
			pairs = append(pairs, fmt.Sprintf("file-%d.yaml=%s", i, strings.Repeat("x", size/keys)))
		}
		return pairs
	}
	raw := make([]byte, size)
	s, c, many := secret("db", split(1)...), configMap("settings", split(1)...), configMap("settings", split(16)...)
	template := pod(b, wholeConfigMap)
	measure := func(b *testing.B, f func()) {
		b.SetBytes(size)
		b.ReportAllocs()
		for b.Loop() {
			f()
		}
	}

	b.Run("bare SHA-256", func(b *testing.B) { measure(b, func() { sha256.Sum256(raw) }) })
	b.Run("Secret", func(b *testing.B) { measure(b, func() { checksum.Secret(s) }) })
	b.Run("ConfigMap", func(b *testing.B) { measure(b, func() { checksum.ConfigMap(c) }) })
	b.Run("ConfigMap of 16 keys", func(b *testing.B) { measure(b, func() { checksum.ConfigMap(many) }) })
	b.Run("Stamp in hand", func(b *testing.B) {
		measure(b, func() { must(b, checksum.Stamp(b.Context(), nil, shop, template, checksum.Using(c))) })
	})
	b.Run("Stamp from a cache", func(b *testing.B) {
		env := clustertest.New(b)
		must(b, env.Client.Create(b.Context(), inNamespace(s.DeepCopy(), env.Namespace)))
		cached, template := env.Cached(b, env.Config, cache.Options{}), pod(b, wholeSecret)
		stamp := func() error { return checksum.Stamp(b.Context(), cached, env.Namespace, template) }
		clustertest.Eventually(b, stamp)
		measure(b, func() { must(b, stamp()) })
	})
}

// trackedApp has a Secret by name, and selects ConfigMaps by two labels that all
// owners share and one of its own.
type trackedApp struct {
	owner  client.Object
	config *corev1.ConfigMap
	secret *corev1.Secret
	opts   options
}

func newTrackedApp(tracker *checksum.Tracker, namespace string, i int) trackedApp {
	name := fmt.Sprint("app-", i)
	ownLabels := "component=config,instance=" + name + ",managed-by=operator"
	app := trackedApp{
		owner:  owner(name),
		config: inNamespace(labelled(configMap(name, "k=v"), ownLabels), namespace),
		secret: inNamespace(secret(name, "k=v"), namespace),
	}
	app.opts = options{
		checksum.IncludeSecret(name), checksum.Using(app.secret),
		checksum.SelectConfigMaps(selector(ownLabels)), checksum.Track(tracker, app.owner),
	}
	return app
}

// reconcile starts a new pass, so that the tracker replaces the app's inputs.
func (a trackedApp) reconcile(b *testing.B, r client.Reader) {
	a.owner.SetGeneration(a.owner.GetGeneration() + 1)
	must(b, checksum.Stamp(b.Context(), r, a.config.Namespace, &corev1.PodTemplateSpec{}, a.opts...))
}

func BenchmarkOwnersInOneNamespace(b *testing.B) {
	for _, owners := range []int{50, 500, 5000} {
		b.Run(fmt.Sprint(owners), func(b *testing.B) {
			env, tracker := clustertest.New(b), &checksum.Tracker{}
			apps := make([]trackedApp, owners)
			for i := range apps {
				apps[i] = newTrackedApp(tracker, env.Namespace, i)
				must(b, env.Client.Create(b.Context(), apps[i].config))
			}
			informers := env.Cache(b, env.Config, cache.Options{})
			each := func(name string, f func(*testing.B, trackedApp)) {
				for _, app := range apps {
					f(b, app)
				}
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					for i := 0; b.Loop(); i++ {
						f(b, apps[i%owners])
					}
				})
			}
			secrets, configMaps := tracker.Secrets(), tracker.ConfigMaps()

			each("reconcile without Index", func(b *testing.B, app trackedApp) { app.reconcile(b, informers) })
			must(b, tracker.Index(b.Context(), informers, &corev1.ConfigMap{}))
			each("reconcile", func(b *testing.B, app trackedApp) { app.reconcile(b, informers) })
			each("event by name", func(b *testing.B, app trackedApp) {
				if got := woken(secrets, app.secret, app.secret); len(got) != 1 {
					b.Fatalf("woke %v", got)
				}
			})
			each("event by label", func(b *testing.B, app trackedApp) {
				if got := woken(configMaps, app.config, app.config); len(got) != 1 {
					b.Fatalf("woke %v", got)
				}
			})
		})
	}
}
