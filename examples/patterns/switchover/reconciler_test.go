package switchover

import (
	"context"
	"fmt"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure/ensuretest"
	"github.com/workloadkit/workloadkit/examples/patterns/internal/patterntest"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

var must = cluster.Must

type fixture struct {
	*testing.T
	c      *ensuretest.Client
	server *Server
	run    func() error
}

func (f fixture) reconcile() { must(f, f.run()) }
func (f fixture) edit(change func(*Spec)) {
	patterntest.Edit(f, f.c, f.server, func() { change(&f.server.Spec) })
}

// startPod gives a workload a pod that outlasts its deletion, until the returned function is called.
func (f fixture) startPod(workload client.Object, kind string) (stop func()) {
	f.reconcile()
	patterntest.Refresh(f, f.c, workload)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: "old", Labels: podLabels(f.server), Finalizers: []string{"example.com/running"},
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(workload, appsv1.SchemeGroupVersion.WithKind(kind))},
	}}
	must(f, f.c.Create(f.Context(), pod))
	return func() { patterntest.Edit(f, f.c, pod, func() { pod.Finalizers = nil }) }
}

func describeChildren(t testing.TB, c client.Reader, namespace string) string {
	var deployments appsv1.DeploymentList
	var daemonSets appsv1.DaemonSetList
	var services corev1.ServiceList
	for _, list := range []client.ObjectList{&deployments, &daemonSets, &services} {
		must(t, c.List(t.Context(), list, client.InNamespace(namespace)))
	}
	var found []string
	for _, d := range deployments.Items {
		found = append(found, fmt.Sprint("Deployment ", *d.Spec.Replicas, " ", d.Spec.Strategy.Type))
	}
	for range daemonSets.Items {
		found = append(found, "DaemonSet")
	}
	for _, s := range services.Items {
		for _, port := range s.Spec.Ports {
			found = append(found, fmt.Sprint(port.Port, " to ", port.TargetPort.StrVal))
		}
	}
	return strings.Join(found, ", ")
}

func TestReconcile(t *testing.T) {
	const single, distributed = "Deployment 1 Recreate, 80 to web", "DaemonSet, 80 to web"
	toDistributed := func(f fixture) (stopPod func()) {
		stopPod = f.startPod(deployment(f.server), "Deployment")
		f.edit(func(s *Spec) { s.Distributed = true })
		f.reconcile()
		return stopPod
	}
	tests := map[string]struct {
		spec            Spec
		before          func(f fixture)
		ready, children string
	}{
		"the Service is there while the workload rolls": {ready: "NotObserved: Deployment shop/web", children: single},
		"ready once rolled out": {
			before: func(f fixture) { f.reconcile(); ensuretest.MarkRolledOut(f, f.c, deployment(f.server)) },
			ready:  "Ready", children: single,
		},
		"not ready while the Service is not": {
			before: func(f fixture) {
				f.reconcile()
				ensuretest.MarkRolledOut(f, f.c, deployment(f.server))
				s := service(f.server)
				patterntest.Edit(f, f.c, s, func() { s.Finalizers = []string{"example.com/hold"} })
				must(f, f.c.Delete(f.Context(), s))
			},
			ready: "Terminating: Service shop/web", children: single,
		},
		"TLS moves the Service to 443": {
			before: func(f fixture) { f.reconcile(); f.edit(func(s *Spec) { s.TLS = true }) },
			ready:  "NotObserved", children: "Deployment 1 Recreate, 443 to web",
		},
		"a failed rollout says why": {
			spec:   Spec{Distributed: true, Database: "up"},
			before: func(f fixture) { f.reconcile(); ensuretest.MarkFailed(f, f.c, daemonSet(f.server)) },
			ready:  "Crashing: DaemonSet shop/web: pod", children: distributed,
		},
		"distributed mode needs a database":   {spec: Spec{Distributed: true}, ready: "DatabaseRequired: distributed mode needs a database"},
		"waits for a database to exist":       {spec: Spec{Database: "none"}, ready: "NotFound: Database shop/none"},
		"waits for a database to be ready":    {spec: Spec{Database: "down"}, ready: "ConditionNotMet: Database shop/down"},
		"a refused switch leaves what is run": {before: func(f fixture) { toDistributed(f) }, ready: "DatabaseRequired", children: single},
		"no DaemonSet while the Deployment has a pod": {
			spec: Spec{Database: "up"}, before: func(f fixture) { toDistributed(f) },
			ready: "Terminating: Deployment shop/web", children: single,
		},
		"a DaemonSet once that pod is gone": {
			spec: Spec{Database: "up"}, before: func(f fixture) { toDistributed(f)() },
			ready: "NotObserved: DaemonSet shop/web", children: distributed,
		},
		"no Deployment while the DaemonSet has a pod": {
			spec: Spec{Distributed: true, Database: "up"},
			before: func(f fixture) {
				f.startPod(daemonSet(f.server), "DaemonSet")
				f.edit(func(s *Spec) { s.Distributed = false })
			},
			ready: "Terminating: DaemonSet shop/web", children: distributed,
		},
		"nothing starts beside the pod of a workload that someone deleted": {
			before: func(f fixture) {
				f.startPod(deployment(f.server), "Deployment")
				must(f, f.c.Delete(f.Context(), deployment(f.server)))
			},
			ready: "Terminating: pod old", children: "80 to web",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			server := &Server{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}, Spec: test.spec}
			server.Spec.Image = "web:1"
			c := ensuretest.NewClient(t, patterntest.Scheme(t, AddToScheme), server,
				&Database{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "up"}, Status: Status{patterntest.Conditions("True")}},
				&Database{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "down"}, Status: Status{patterntest.Conditions("False")}})
			f := fixture{T: t, c: c, server: server, run: patterntest.Reconcile(newReconciler(t, c, c), server)}
			if test.before != nil {
				test.before(f)
			}
			f.reconcile()
			patterntest.Expect(t, c, server, test.ready)
			if got := describeChildren(t, c, "shop"); got != test.children {
				t.Errorf("children are %q, want %q", got, test.children)
			}
			c.AssertSettled(t, f.run)
		})
	}
}

func TestAStaleCacheStartsNothingBesideAnOldPod(t *testing.T) {
	server := &Server{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}, Spec: Spec{Image: "web:1"}}
	c := ensuretest.NewClient(t, patterntest.Scheme(t, AddToScheme), server)
	var stale *appsv1.Deployment
	cached := interceptor.NewClient(c, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
			if d, ok := obj.(*appsv1.Deployment); ok && stale != nil {
				stale.DeepCopyInto(d)
				return nil
			}
			return c.Get(ctx, key, obj, opts...)
		},
	})
	f := fixture{T: t, c: c, server: server, run: patterntest.Reconcile(newReconciler(t, cached, c), server)}
	deleted := deployment(server)
	f.startPod(deleted, "Deployment")
	stale = deleted.DeepCopy()
	must(t, c.Delete(t.Context(), deleted))
	f.edit(func(s *Spec) { s.Image = "web:2" })

	f.reconcile()
	patterntest.Expect(t, c, server, "Terminating: pod old")
	if got, want := describeChildren(t, c, "shop"), "80 to web"; got != want {
		t.Errorf("children are %q, want %q", got, want)
	}
}

func newReconciler(t *testing.T, c client.Client, uncached client.Reader) reconcile.Reconciler {
	return reconcile.AsReconciler(c, &reconciler{c, uncached, patterntest.Kit(t, c, kinds)})
}
