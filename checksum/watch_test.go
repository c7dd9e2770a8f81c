package checksum_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

// The reconciler never requeues, so only the tracker can make it see a change.
func TestTrackerWakesARealController(t *testing.T) {
	watches := map[string]func(*testing.T, manager.Manager, *builder.Builder, *checksum.Tracker) (client.Reader, checksum.Option){
		"whole objects from an indexed cache": func(t *testing.T, mgr manager.Manager, b *builder.Builder, tracker *checksum.Tracker) (client.Reader, checksum.Option) {
			must(t, tracker.Index(t.Context(), mgr.GetFieldIndexer(), &corev1.ConfigMapList{}))
			b.Watches(&corev1.Secret{}, tracker.Secrets()).Watches(&corev1.ConfigMap{}, tracker.ConfigMaps())
			return mgr.GetClient(), checksum.Using()
		},
		"metadata only": func(_ *testing.T, mgr manager.Manager, b *builder.Builder, tracker *checksum.Tracker) (client.Reader, checksum.Option) {
			b.WatchesMetadata(&corev1.Secret{}, tracker.Secrets()).WatchesMetadata(&corev1.ConfigMap{}, tracker.ConfigMaps())
			return mgr.GetAPIReader(), checksum.Using()
		},
		"metadata, and digests by version": func(_ *testing.T, mgr manager.Manager, b *builder.Builder, tracker *checksum.Tracker) (client.Reader, checksum.Option) {
			b.WatchesMetadata(&corev1.Secret{}, tracker.Secrets()).WatchesMetadata(&corev1.ConfigMap{}, tracker.ConfigMaps())
			return mgr.GetAPIReader(), checksum.ByVersion(mgr.GetCache())
		},
	}
	for name, watch := range watches {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := &operator{Env: cluster.New(t), t: t}
			mgr, err := manager.New(o.Config, manager.Options{
				Cache:   cache.Options{DefaultNamespaces: map[string]cache.Config{o.Namespace: {}}},
				Metrics: metrics.Options{BindAddress: "0"},
				// The priority queue of controller-runtime v0.23 can deadlock at shutdown.
				Controller: config.Controller{SkipNameValidation: ptr.To(true), UsePriorityQueue: ptr.To(false)},
			})
			must(t, err)
			outcome := func(ctx context.Context, r client.Reader, opts ...checksum.Option) string {
				template := &corev1.PodTemplateSpec{}
				opts = append(opts, checksum.IncludeSecret("db"), checksum.SelectConfigMaps(selector("for=web")))
				err := checksum.Stamp(ctx, r, o.Namespace, template, opts...)
				return fmt.Sprint(template.Annotations, err)
			}

			var seen sync.Map
			tracker, b := &checksum.Tracker{}, builder.ControllerManagedBy(mgr).For(&corev1.ServiceAccount{})
			reader, option := watch(t, mgr, b, tracker)
			must(t, b.Complete(reconcile.Func(func(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
				seen.Store(req.Name, outcome(ctx, reader, option, checksum.Track(tracker, inNamespace(owner(req.Name), req.Namespace))))
				return reconcile.Result{}, nil
			})))
			run(t, mgr.Start)

			previous := ""
			for _, step := range []func(){
				func() { o.put(&corev1.ServiceAccount{ObjectMeta: owner("app").ObjectMeta}) },
				func() { o.put(secret("db", "password=1")) },
				func() { o.put(secret("db", "password=2")) },
				func() { o.put(configMap("a", "k=1")); o.put(labelled(configMap("a", "k=1"), "for=web")) },
				func() { o.put(labelled(configMap("a", "k=2"), "for=web")) },
				func() { o.put(configMap("a", "k=2")) },
				func() { must(t, o.Client.Delete(t.Context(), inNamespace(secret("db"), o.Namespace))) },
			} {
				step()
				want := outcome(t.Context(), o.Client)
				if want == previous {
					t.Fatalf("a step left the outcome at %s", want)
				}
				previous = want
				cluster.Eventually(t, func() error {
					if got, _ := seen.Load("app"); got != want {
						return fmt.Errorf("the controller last saw %v, want %s", got, want)
					}
					return nil
				})
			}
		})
	}
}

// candidateCounter counts the objects that a cache must try a label selector on.
type candidateCounter struct {
	client.Reader
	candidates int
}

func (c *candidateCounter) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	unlabelled := (&client.ListOptions{}).ApplyOptions(opts)
	unlabelled.LabelSelector = nil
	var all corev1.ConfigMapList
	if err := c.Reader.List(ctx, &all, unlabelled); err != nil {
		return err
	}
	c.candidates = len(all.Items)
	return c.Reader.List(ctx, list, opts...)
}

func TestIndex(t *testing.T) {
	o, tracker := &operator{Env: cluster.New(t), t: t}, &checksum.Tracker{}
	const owners = 10
	for i := range owners {
		o.put(labelled(configMap(fmt.Sprint("config-", i), "k=1"), fmt.Sprintf("a=shared,app=%d,only-%d=yes,z=shared", i, i)))
	}
	informers := o.Cache(t, o.Config, cache.Options{})
	must(t, tracker.Index(t.Context(), informers, &corev1.ConfigMapList{}))
	must(t, new(checksum.Tracker).Index(t.Context(), informers, &corev1.ConfigMapList{})) // another controller's
	sum := func(r client.Reader, text string, opts ...checksum.Option) (string, error) {
		template := &corev1.PodTemplateSpec{}
		err := checksum.Stamp(t.Context(), r, o.Namespace, template, append(opts, checksum.SelectConfigMaps(selector(text)))...)
		return template.Annotations[checksum.Annotation], err
	}

	for text, candidates := range map[string]int{
		"a=shared,app=N,z=shared": 1,
		"a=shared,only-N":         1,
		"app in (N,0)":            owners,
		"app notin (N)":           owners + 1, // every ConfigMap, so kube-root-ca.crt too
	} {
		t.Run(text, func(t *testing.T) {
			for i := range owners {
				tracker.Forget(client.ObjectKeyFromObject(owner(fmt.Sprint(i))))
			}
			counter := &candidateCounter{Reader: informers}
			for i := range owners {
				text := strings.ReplaceAll(text, "N", fmt.Sprint(i))
				want, err := sum(o.Client, text)
				must(t, err)
				cluster.Eventually(t, func() error {
					if got, err := sum(counter, text, checksum.Track(tracker, owner(fmt.Sprint(i)))); got != want {
						return fmt.Errorf("got %q, want the API server's %q: %w", got, want, err)
					}
					return nil
				})
			}
			if counter.candidates != candidates {
				t.Errorf("the cache tried %d objects, want %d", counter.candidates, candidates)
			}
		})
	}
	t.Run("a reader without the index is explained", func(t *testing.T) {
		_, err := sum(o.Client, "app=1", checksum.Track(tracker, owner("app")))
		if err == nil || !strings.Contains(err.Error(), "read from the cache that was indexed") {
			t.Errorf("got %v", err)
		}
	})
}
