//go:build scale

package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/checksum"
	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	"github.com/workloadkit/workloadkit/readiness"
)

const (
	churnInterval = 100 * time.Millisecond
	// What counts as flat. The heap needs some room, as client-go keeps each event for minutes.
	maxHeapGrowth      = 0.10
	maxGoroutineGrowth = 10
)

// disturbances are what happens to Apps during the churn. n makes each one new.
var disturbances = []func(ctx context.Context, c client.Client, name metav1.ObjectMeta, n int) error{
	func(ctx context.Context, c client.Client, name metav1.ObjectMeta, n int) error {
		return c.Patch(ctx, &corev1.Secret{ObjectMeta: name}, mergePatch(`{"stringData": {"password": "number %d"}}`, n))
	},
	func(ctx context.Context, c client.Client, name metav1.ObjectMeta, n int) error {
		patch := fmt.Appendf(nil, `[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "edited:%d"}]`, n)
		return c.Patch(ctx, &appsv1.Deployment{ObjectMeta: name}, client.RawPatch(types.JSONPatchType, patch))
	},
	func(ctx context.Context, c client.Client, name metav1.ObjectMeta, n int) error {
		name.Name += "-files"
		return c.Patch(ctx, &corev1.ConfigMap{ObjectMeta: name}, mergePatch(`{"data": {"app.conf": "edited %d"}}`, n))
	},
	func(ctx context.Context, c client.Client, name metav1.ObjectMeta, _ int) error {
		return client.IgnoreNotFound(c.Delete(ctx, &corev1.Service{ObjectMeta: name}))
	},
}

// churn disturbs random Apps in four rounds, and restarts the API server in the middle of the second.
// Everything must converge after each. The first round is the warm-up that memory is compared with.
func (f *fleet) churn(t *testing.T, operator *process) {
	const rounds = 4
	await(t, time.Second, func() error { return operator.scrape(t).idleAfter(len(f.apps)) })
	before, err := byKey[*appsv1.Deployment](t.Context(), f.Client, &appsv1.DeploymentList{})
	must(t, err)

	random, c := rand.New(rand.NewPCG(1, 2)), client.WithFieldOwner(f.Client, "kubectl-edit")
	mayRoll := map[client.ObjectKey]bool{}
	perRound := int(*churnFor / rounds / churnInterval)
	var first footprint
	pace := time.NewTicker(churnInterval)
	defer pace.Stop()
	for round := range rounds {
		for i := range perRound {
			<-pace.C
			app, which := f.apps[random.IntN(len(f.apps))], random.IntN(len(disturbances))
			if which < 2 { // the others leave the pod template's inputs as they were
				mayRoll[client.ObjectKeyFromObject(app)] = true
			}
			must(t, disturbances[which](t.Context(), c, metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name}, round*perRound+i))
			if round == 1 && i == perRound/2 {
				began := time.Now()
				must(t, f.Cluster.RestartAPIServer())
				await(t, time.Second, func() error { return f.Client.List(t.Context(), &v1.AppList{}, client.Limit(1)) })
				t.Logf("churn: the API server's restart took %.0f s", time.Since(began).Seconds())
			}
		}
		ended := time.Now()
		await(t, 2*time.Second, func() error { return errors.Join(f.converged(t.Context()), operator.scrape(t).idleAfter(0)) })
		took, now := time.Since(ended), operator.footprint(t)
		t.Logf("churn: %d disturbances so far, found converged %.0f s after the last; %v", (round+1)*perRound, took.Seconds(), now)
		if round == 0 {
			first = now
		}
		if round == rounds-1 {
			growth := now.heap/first.heap - 1
			t.Logf("churn: from the first round to the last, the live heap changed by %+.1f%% and goroutines by %+.0f", 100*growth, now.goroutines-first.goroutines)
			if !(growth <= maxHeapGrowth) || now.goroutines-first.goroutines > maxGoroutineGrowth {
				t.Errorf("want at most %+.0f%% and %+d", 100*maxHeapGrowth, maxGoroutineGrowth)
			}
		}
	}

	after, err := byKey[*appsv1.Deployment](t.Context(), f.Client, &appsv1.DeploymentList{})
	must(t, err)
	for key, was := range before {
		if !mayRoll[key] && after[key].Generation != was.Generation {
			t.Errorf("Deployment %s changed, though neither it nor its Secret was touched", key)
		}
	}
	final := operator.scrape(t)
	t.Logf("churn: the operator made %.0f changes, and %.0f reconciles ended in an error",
		final.sum("app_operator_changes_total"), final.sum("controller_runtime_reconcile_errors_total"))
}

// converged compares every App's objects, read from the server, with what they should be.
func (f *fleet) converged(ctx context.Context) error {
	deployments, err1 := byKey[*appsv1.Deployment](ctx, f.Client, &appsv1.DeploymentList{})
	services, err2 := byKey[*corev1.Service](ctx, f.Client, &corev1.ServiceList{})
	configMaps, err3 := byKey[*corev1.ConfigMap](ctx, f.Client, &corev1.ConfigMapList{})
	secrets, err4 := byKey[*corev1.Secret](ctx, f.Client, &corev1.SecretList{})
	if err := errors.Join(err1, err2, err3, err4); err != nil {
		return err
	}
	for _, app := range f.apps {
		key := client.ObjectKeyFromObject(app)
		deployment, files := deployments[key], configMaps[client.ObjectKey{Namespace: app.Namespace, Name: app.Name + "-files"}]
		switch {
		case deployment == nil || files == nil || services[key] == nil:
			return fmt.Errorf("%s lacks an object", key)
		case !maps.Equal(files.Data, app.Spec.Files):
			return fmt.Errorf("%s has the files %v", key, files.Data)
		case deployment.Spec.Template.Spec.Containers[0].Image != app.Spec.Image:
			return fmt.Errorf("%s has the image %s", key, deployment.Spec.Template.Spec.Containers[0].Image)
		}
		want := deployment.Spec.Template.DeepCopy()
		if err := errors.Join(checksum.Stamp(ctx, f.Client, app.Namespace, want, checksum.Using(files, secrets[key])), readiness.Of(deployment).Err()); err != nil {
			return err
		}
		if deployment.Spec.Template.Annotations[checksum.Annotation] != want.Annotations[checksum.Annotation] {
			return fmt.Errorf("%s has not rolled for its Secret", key)
		}
	}
	return f.allReady(ctx)
}

func byKey[T client.Object](ctx context.Context, c client.Reader, list client.ObjectList) (map[client.ObjectKey]T, error) {
	if err := c.List(ctx, list); err != nil {
		return nil, err
	}
	objects := map[client.ObjectKey]T{}
	return objects, meta.EachListItem(list, func(item runtime.Object) error {
		objects[client.ObjectKeyFromObject(item.(T))] = item.(T)
		return nil
	})
}

type footprint struct{ heap, resident, goroutines float64 }

func (f footprint) String() string {
	return fmt.Sprintf("%.1f MiB live heap, %.0f MiB resident, %.0f goroutines", f.heap/(1<<20), f.resident/(1<<20), f.goroutines)
}

func (p *process) footprint(t *testing.T) footprint {
	t.Helper()
	for range 2 { // pooled buffers outlive one collection
		_, err := fetch(p.pprof, "/debug/pprof/heap?gc=1")
		must(t, err)
	}
	s := p.scrape(t)
	return footprint{s.sum("go_gc_heap_live_bytes"), s.sum("process_resident_memory_bytes"), s.sum("go_goroutines")}
}
