package checksum_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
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
	bare := func() { sha256.Sum256(raw) }

	b.Run("bare SHA-256", func(b *testing.B) { against(b, bare, func() error { bare(); return nil }) })
	b.Run("Secret", func(b *testing.B) { against(b, bare, func() error { checksum.Secret(s); return nil }) })
	b.Run("ConfigMap", func(b *testing.B) { against(b, bare, func() error { checksum.ConfigMap(c); return nil }) })
	b.Run("ConfigMap of 16 keys", func(b *testing.B) { against(b, bare, func() error { checksum.ConfigMap(many); return nil }) })
	b.Run("Stamp in hand", func(b *testing.B) {
		ctx := b.Context()
		against(b, bare, func() error { return checksum.Stamp(ctx, nil, shop, template, checksum.Using(c)) })
	})
	// A cache limited to namespaces consults the REST mapper on every read.
	for _, limited := range []bool{false, true} {
		b.Run(fmt.Sprint("Stamp from a cache/limited to namespaces=", limited), func(b *testing.B) {
			ctx, env, namespaces := b.Context(), cluster.New(b), map[string]cache.Config{}
			if limited {
				namespaces[env.Namespace] = cache.Config{}
			}
			must(b, env.Client.Create(ctx, inNamespace(s.DeepCopy(), env.Namespace)))
			cached, template := env.Cached(b, env.Config, cache.Options{DefaultNamespaces: namespaces}), pod(b, wholeSecret)
			stamp := func() error { return checksum.Stamp(ctx, cached, env.Namespace, template) }
			cluster.Eventually(b, stamp)
			against(b, bare, stamp)
		})
	}
}

// against runs bare and ours in turns, so that both meet the same load. It reports
// the median time of ours, and its ratio to that of bare.
func against(b *testing.B, bare func(), ours func() error) {
	const samples = 1 << 14
	times := [2][]time.Duration{make([]time.Duration, samples), make([]time.Duration, samples)}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		start := time.Now()
		bare()
		between := time.Now()
		err := ours()
		times[0][i%samples], times[1][i%samples] = between.Sub(start), time.Since(between)
		if err != nil {
			b.Fatal(err)
		}
	}
	median := func(side int) float64 {
		n := min(b.N, samples)
		return float64(slices.Sorted(slices.Values(times[side][:n]))[n/2])
	}
	b.ReportMetric(median(1), "ns/op")
	b.ReportMetric(median(1)/median(0), "x-bare")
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
			env, tracker := cluster.New(b), &checksum.Tracker{}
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
			must(b, tracker.Index(b.Context(), informers, &corev1.ConfigMapList{}))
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

// BenchmarkReadingByVersion compares a first Stamp of 30 inputs with 30 gets. Each follows a
// write of another kind, which leaves the server's watch cache of Secrets behind etcd.
func BenchmarkReadingByVersion(b *testing.B) {
	ctx, env := b.Context(), cluster.New(b)
	var opts options
	for i := range 30 {
		must(b, env.Client.Create(ctx, inNamespace(secret(fmt.Sprint("s", i), "k=v"), env.Namespace)))
		opts = append(opts, checksum.IncludeSecret(fmt.Sprint("s", i)))
	}
	informers, other := env.Cache(b, env.Config, cache.Options{}), inNamespace(configMap("other"), env.Namespace)
	must(b, env.Client.Create(ctx, other))
	busy := cluster.Intercept(env.Config, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		other.Data = map[string]string{"after": other.ResourceVersion}
		if err := env.Client.Update(ctx, other); err != nil {
			return nil, err
		}
		return next.RoundTrip(r)
	})
	reader := env.Direct(b, busy, nil)
	gets := func() {
		for i := range 30 {
			must(b, reader.Get(ctx, client.ObjectKey{Namespace: env.Namespace, Name: fmt.Sprint("s", i)}, &corev1.Secret{}))
		}
	}
	stamp := func() error {
		byVersion := options{checksum.Track(&checksum.Tracker{}, owner("app")), checksum.ByVersion(informers)}
		return checksum.Stamp(ctx, reader, env.Namespace, &corev1.PodTemplateSpec{}, append(byVersion, opts...)...)
	}
	cluster.Eventually(b, stamp)
	against(b, gets, stamp)
}
