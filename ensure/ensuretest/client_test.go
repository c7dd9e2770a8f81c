package ensuretest_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/ensuretest"
	"github.com/workloadkit/workloadkit/readiness"
)

func TestInitialObjectsKeepTheirStateAndAreFilledIn(t *testing.T) {
	d, s := deployment("shop"), service("shop")
	d.Generation, d.Status.Replicas, s.UID = 7, 2, "given"
	c := ensuretest.NewClient(t, nil, d, s)
	live := deployment("shop")
	must(t, c.Get(t.Context(), client.ObjectKeyFromObject(d), live))
	if live.Generation != 7 || live.Status.Replicas != 2 || d.UID == "" || d.UID != live.UID || s.UID != "given" || s.Spec.ClusterIP == "" {
		t.Errorf("got %v\nand %v", live, s)
	}
}

func TestCustomKindsLearnTheirScope(t *testing.T) {
	crd := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": map[string]any{"name": "widgets.example.com"},
		"spec": map[string]any{"group": "example.com", "scope": "Cluster", "names": map[string]any{"kind": "Widget"}},
	}}
	for name, test := range map[string]struct {
		initial    client.Object
		namespaced bool
	}{
		"namespaced by default":         {configMap("shop", "c"), true},
		"an object without a namespace": {widget(""), false},
		"a definition":                  {crd, false},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := ensuretest.NewClient(t, nil, test.initial).IsObjectNamespaced(widget(""))
			if err != nil || got != test.namespaced {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
}

func TestDeletedNamespaceWaitsForItsContents(t *testing.T) {
	namespace, plain, slow := &corev1.Namespace{ObjectMeta: named("", "shop")}, configMap("shop", "a"), held(configMap("shop", "b"))
	w := world{T: t, c: ensuretest.NewClient(t, nil, namespace, plain, slow)}
	must(t, w.c.Delete(t.Context(), namespace))
	got := []string{w.state(namespace), w.state(plain), w.state(slow)}
	must(t, w.merge(slow, letGo))
	if diff := cmp.Diff([]string{"terminating", "gone", "terminating", "gone"}, append(got, w.state(namespace))); diff != "" {
		t.Error(diff)
	}
}

func TestIndexField(t *testing.T) {
	a, b := configMap("shop", "a"), configMap("shop", "b")
	b.Data["a"] = "2"
	c := ensuretest.NewClient(t, nil, a, b)
	var list corev1.ConfigMapList
	if err := c.List(t.Context(), &list, client.MatchingFields{"value": "2"}); !apierrors.IsBadRequest(err) || !strings.Contains(err.Error(), "IndexField") {
		t.Errorf("without an index: %v", err)
	}
	byValue := func(obj client.Object) []string { return []string{obj.(*corev1.ConfigMap).Data["a"]} }
	must(t, c.IndexField(t.Context(), &corev1.ConfigMap{}, "value", byValue))
	must(t, c.List(t.Context(), &list, client.MatchingFields{"value": "2"}))
	if len(list.Items) != 1 || list.Items[0].Name != "b" {
		t.Errorf("listed %v", list.Items)
	}
	if c.IndexField(t.Context(), &corev1.ConfigMap{}, "value", byValue) == nil {
		t.Error("an index was added twice")
	}
}

func TestConcurrentEnsuresAndWaits(t *testing.T) {
	c := ensuretest.NewClient(t, nil)
	ensurer := ensure.New(c, "us")
	var running sync.WaitGroup
	for i := range 8 {
		d := deployment(fmt.Sprint("shop-", i))
		running.Go(func() {
			if err := readiness.Wait(t.Context(), c, d); err != nil {
				t.Error(err)
			}
		})
		running.Go(func() {
			if _, err := ensurer.For(nil).Deployment(t.Context(), d); err != nil {
				t.Error(err)
			}
			ensuretest.MarkRolledOut(t, c, d.DeepCopy())
		})
	}
	running.Wait()
}

func TestEndedContextStopsARequest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := ensuretest.NewClient(t, nil).Create(ctx, configMap("shop", "c")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestMarks(t *testing.T) {
	selector, template := pods("web")
	object := named("shop", "web")
	tests := map[string]struct {
		workload client.Object
		reason   string
	}{
		"Deployment":  {deployment("shop"), readiness.ReasonProgressDeadlineExceeded},
		"DaemonSet":   {&appsv1.DaemonSet{ObjectMeta: object, Spec: appsv1.DaemonSetSpec{Selector: selector, Template: template}}, readiness.ReasonCrashing},
		"StatefulSet": {&appsv1.StatefulSet{ObjectMeta: object, Spec: appsv1.StatefulSetSpec{Selector: selector, Template: template}}, readiness.ReasonCrashing},
		"Job":         {&batchv1.Job{ObjectMeta: object, Spec: batchv1.JobSpec{Template: template}}, readiness.ReasonJobFailed},
	}
	for kind, test := range tests {
		for backend, c := range map[string]client.Client{"ensuretest": ensuretest.NewClient(t, nil), "plain fake": fake.NewFakeClient()} {
			t.Run(kind+" on "+backend+" fails and recovers", func(t *testing.T) {
				workload := test.workload.DeepCopyObject().(client.Object)
				must(t, c.Create(t.Context(), workload))
				ensuretest.MarkFailed(t, c, workload)
				status, err := readiness.Explain(t.Context(), c, workload)
				if err != nil || status.State != readiness.Failed || status.Reason != test.reason {
					t.Errorf("after MarkFailed: %+v, %v", status, err)
				}
				ensuretest.MarkRolledOut(t, c, workload)
				var left corev1.PodList
				must(t, c.List(t.Context(), &left))
				if status := readiness.Of(workload); !status.Ready() || len(left.Items) > 0 {
					t.Errorf("after MarkRolledOut: %+v, with %d pods", status, len(left.Items))
				}
			})
		}
	}
	t.Run("a mark holds for one generation", func(t *testing.T) {
		d := deployment("shop")
		w := world{T: t, c: ensuretest.NewClient(t, nil, d)}
		ensuretest.MarkRolledOut(t, w.c, d)
		must(t, w.merge(d, `{"spec":{"minReadySeconds":1}}`))
		if status := readiness.Of(d); status.Reason != readiness.ReasonNotObserved {
			t.Errorf("got %+v", status)
		}
	})
}

func TestAssertSettled(t *testing.T) {
	tests := map[string]struct {
		reconcile func(w world) error
		want      string
	}{
		"reads and dry runs pass": {reconcile: func(w world) error {
			return errors.Join(w.get(service("shop")), w.merge(service("shop"), `{"spec":{"selector":{"a":"b"}}}`, client.DryRunAll),
				w.c.Delete(w.Context(), service("shop"), client.DryRunAll))
		}},
		"an error fails": {func(world) error { return errors.New("boom") }, "not settled: the reconcile failed: boom"},
		"a change shows its fields": {
			func(w world) error {
				return w.merge(service("shop"), `{"metadata":{"labels":{"a.io/b":"d"}},"spec":{"selector":{"a":"b"},"ports":[{"name":"http","port":80,"targetPort":81}]}}`)
			},
			`patch Service shop/web
    metadata.labels["a.io/b"]: "c" -> "d"
    spec.ports[0].targetPort: 80 -> 81
    spec.selector: (unset) -> {"a":"b"}`,
		},
		"a write that changes nothing fails": {
			func(w world) error { return w.c.Status().Update(w.Context(), service("shop")) },
			"update status of Service shop/web, which changed nothing",
		},
		"a refused write fails": {
			func(w world) error { return client.IgnoreAlreadyExists(w.c.Create(w.Context(), service("shop"))) },
			"create Service shop/web, which was refused: AlreadyExists",
		},
		"a create and a delete that cancel out fail": {
			func(w world) error { return w.c.Delete(w.Context(), create(w, configMap("shop", "c"))) },
			"create ConfigMap shop/c\ndelete ConfigMap shop/c",
		},
		"a Secret shows no value": {
			func(w world) error {
				return w.merge(&corev1.Secret{ObjectMeta: named("shop", "s")}, `{"stringData":{"password":"new"}}`)
			},
			"patch Secret shop/s\n    data.password: changed",
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			s := service("shop")
			s.Labels = map[string]string{"a.io/b": "c"}
			c := ensuretest.NewClient(t, nil, &corev1.Secret{ObjectMeta: named("shop", "s"), StringData: map[string]string{"password": "old"}})
			must(t, c.Create(t.Context(), s))
			got := failuresOf(func(tb testing.TB) {
				c.AssertSettled(tb, func() error { return test.reconcile(world{T: t, c: c}) })
			})
			if diff := cmp.Diff(test.want, strings.TrimPrefix(got, "not settled: the reconcile wrote\n")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestMisuseEndsTheTestWithTheCause(t *testing.T) {
	c, dying := ensuretest.NewClient(t, nil), service("shop")
	dying.DeletionTimestamp = ptr.To(metav1.Now())
	for want, misuse := range map[string]func(testing.TB){
		"give it a finalizer":                    func(t testing.TB) { ensuretest.NewClient(t, nil, dying) },
		"object 1: the object is nil":            func(t testing.TB) { ensuretest.NewClient(t, nil, (*corev1.Service)(nil)) },
		"call its package's AddToScheme":         func(t testing.TB) { ensuretest.NewClient(t, runtime.NewScheme(), service("shop")) },
		"metadata.namespace: Required":           func(t testing.TB) { ensuretest.NewClient(t, nil, service("")) },
		`object 2: services "web" already`:       func(t testing.TB) { ensuretest.NewClient(t, nil, service("shop"), service("shop")) },
		"Service shop/web: only a Deployment":    func(t testing.TB) { ensuretest.MarkRolledOut(t, c, service("shop")) },
		"Widget shop/w: only a Deployment":       func(t testing.TB) { ensuretest.MarkRolledOut(t, c, widget("shop")) },
		`deployments.apps "web" not found`:       func(t testing.TB) { ensuretest.MarkFailed(t, c, deployment("shop")) },
		"client for the *v1.Deployment is nil":   func(t testing.TB) { ensuretest.MarkFailed(t, nil, deployment("shop")) },
		"AssertSettled needs a function that re": func(t testing.TB) { c.AssertSettled(t, nil) },
	} {
		t.Run(want, func(t *testing.T) {
			if got := failuresOf(misuse); !strings.Contains(got, want) {
				t.Errorf("got %q", got)
			}
		})
	}
}
