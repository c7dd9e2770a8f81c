//go:build scale

package main

import (
	"crypto/rand"
	"fmt"
	"runtime"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

const (
	unrelatedSecrets = 2000
	secretSize       = 100_000
	maxHeapShare     = 0.05 // of what a cache of those Secrets takes
)

// The Secrets are in the App's own namespace, where nothing but their names tells them from its input.
func TestUnrelatedSecrets(t *testing.T) {
	c, binary := install(t), build(t)
	recorded := c.proxy(t)
	operator := c.start(t, binary, recorded.endpoint)
	app := c.readyApp(t, "web")
	before := operator.footprint(t)

	c.createUnrelatedSecrets(t)
	// A watch keeps the order of events, so the operator has seen them all once it has seen this one.
	rolledOut := c.deployment(t, app).Generation
	input := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name}}
	must(t, c.Client.Patch(t.Context(), input, mergePatch(`{"stringData": {"password": "second"}}`)))
	cluster.Eventually(t, func() error {
		status := c.deployment(t, app).Status
		if status.ObservedGeneration == rolledOut || status.UpdatedReplicas != status.Replicas {
			return fmt.Errorf("the rotation has not rolled the pods: %+v", status)
		}
		return nil
	})
	c.awaitCondition(t, app, "Ready", "")
	running := operator.footprint(t)
	operator.stop(t)

	recorded = c.proxy(t)
	operator = c.start(t, binary, recorded.endpoint)
	await(t, 50*time.Millisecond, func() error { return operator.scrape(t).idleAfter(1) })
	restarted := operator.footprint(t)
	for i := range 20 {
		done := operator.scrape(t).reconciles()
		must(t, c.Client.Patch(t.Context(), app, mergePatch(`{"metadata": {"annotations": {"wake": "%d"}}}`, i), client.FieldOwner("scale")))
		await(t, 50*time.Millisecond, func() error { return operator.scrape(t).idleAfter(done + 1) })
	}
	if sent := recorded.requests(""); len(sent) > 0 {
		t.Errorf("a restart and 20 unchanged reconciles sent %q", sent)
	}
	operator.stop(t)

	full := c.heapOfAFullCache(t)
	t.Logf("without the Secrets: %v", before)
	t.Logf("a cache of them takes %.1f MiB", full/(1<<20))
	for when, now := range map[string]footprint{"once they are created": running, "after a restart": restarted} {
		share := (now.heap - before.heap) / full
		t.Logf("%s: %v, which adds %.2f%% of that cache", when, now, 100*share)
		if !(share <= maxHeapShare) {
			t.Errorf("want at most %v%%", 100*maxHeapShare)
		}
	}
}

func (c *installation) createUnrelatedSecrets(t *testing.T) {
	t.Helper()
	group, ctx := errgroup.WithContext(t.Context())
	group.SetLimit(4)
	for i := range unrelatedSecrets {
		group.Go(func() error {
			value := make([]byte, secretSize)
			_, _ = rand.Read(value) // it never fails
			name := metav1.ObjectMeta{Namespace: c.Namespace, Name: "unrelated-" + strconv.Itoa(i), Labels: map[string]string{"owner": "helm"}}
			return c.Client.Create(ctx, &corev1.Secret{ObjectMeta: name, Data: map[string][]byte{"release": value}})
		})
	}
	must(t, group.Wait())
}

// heapOfAFullCache measures in this process what a manager's default cache would add.
func (c *installation) heapOfAFullCache(t *testing.T) float64 {
	t.Helper()
	heap := func() float64 {
		runtime.GC()
		runtime.GC() // pooled buffers outlive one collection
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	before := heap()
	_, err := c.Cache(t, c.Config, cache.Options{}).GetInformer(t.Context(), &corev1.Secret{})
	must(t, err)
	return heap() - before
}
