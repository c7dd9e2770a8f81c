package ensure_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/ensuretest"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/readiness"
)

func resourceOf(group, kind string) *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(schema.GroupVersionKind{Group: group, Version: "v1", Kind: kind})
	obj.SetNamespace("shop")
	obj.SetName("web")
	return obj
}

func definitionOf(t *testing.T, obj *unstructured.Unstructured) client.Object {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(fixture.CRD(obj.GroupVersionKind()))
	must(t, err)
	crd := &unstructured.Unstructured{Object: content}
	crd.SetAPIVersion("apiextensions.k8s.io/v1")
	crd.SetKind("CustomResourceDefinition")
	return crd
}

func TestWhatAllWaitsFor(t *testing.T) {
	hook := &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}
	pool, issuer, task := resourceOf("example.com", "Pool"), resourceOf("cert-manager.io", "Issuer"), job()
	task.SetNamespace("shop")
	unbound := &corev1.PersistentVolumeClaim{ObjectMeta: shopMeta("web")}
	unbound.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	unbound.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	for name, test := range map[string]struct {
		objs    []client.Object
		written string
		waits   bool
	}{
		"not for the last stage":                {[]client.Object{exampleDeployment()}, "Deployment", false},
		"a workload":                            {[]client.Object{pool, hook, exampleDeployment()}, "Deployment", true},
		"not for a claim":                       {[]client.Object{exampleDeployment(), unbound}, "PersistentVolumeClaim Deployment", false},
		"not for a Job":                         {[]client.Object{pool, task}, "Job Pool", false},
		"a Job, once there is a webhook":        {[]client.Object{pool, hook, task}, "Job MutatingWebhookConfiguration", true},
		"not with a resource that pods need":    {[]client.Object{exampleDeployment(), issuer}, "Issuer Deployment", false},
		"unless the manifest is what serves it": {[]client.Object{exampleDeployment(), issuer, definitionOf(t, issuer)}, "CustomResourceDefinition Deployment", true},
	} {
		t.Run(name, func(t *testing.T) {
			var written []string
			ensurer := ensure.New(ensuretest.NewClient(t, nil), manager, ensure.WithHook(func(_ context.Context, change ensure.Change) {
				written = append(written, change.Kind.Kind)
			}))
			// The fake establishes no definition.
			check := ensure.ReadyWhen(func(obj client.Object) readiness.Status {
				if obj.GetNamespace() == "" {
					return readiness.Exists(obj)
				}
				return readiness.Of(obj)
			})
			err := ensurer.For(nil).All(t.Context(), test.objs, check)
			equal(t, "written", test.written, strings.Join(written, " "))
			equal(t, "it waits", test.waits, err != nil)
		})
	}
}

func TestAKindThatTheSetHasJustDefinedIsNotTakenForAbsent(t *testing.T) {
	t.Parallel()
	env := cluster.New(t)
	pool := resourceOf(env.Namespace+".example.com", "Pool")
	pool.SetNamespace(env.Namespace)
	ensurer := ensure.New(env.Client, manager)
	result, err := ensurer.For(nil).Object(t.Context(), pool, ensure.IfInstalled())
	must(t, err)
	equal(t, "before its definition", ensure.Skipped, result.Action)

	_, err = ensurer.For(nil).Object(t.Context(), definitionOf(t, pool))
	must(t, err)
	cluster.Eventually(t, func() error { return env.Client.DeleteAllOf(t.Context(), pool, client.InNamespace(env.Namespace)) })
	result, err = ensurer.For(nil).Object(t.Context(), pool, ensure.IfInstalled())
	must(t, err)
	equal(t, "after it", ensure.Created, result.Action)
}

func TestFinishNamesEachErrorOfAllOnce(t *testing.T) {
	for name, passOn := range map[string]func(error) error{
		"passed on": func(err error) error { return err },
		"wrapped":   func(err error) error { return fmt.Errorf("installing: %w", err) },
		"dropped":   func(error) error { return nil },
	} {
		t.Run(name, func(t *testing.T) {
			objs := []client.Object{&corev1.ConfigMap{ObjectMeta: shopMeta("first")}, &corev1.ConfigMap{ObjectMeta: shopMeta("second")}}
			c := ensuretest.NewClient(t, nil)
			for _, foreign := range objs {
				must(t, c.Create(t.Context(), foreign.DeepCopyObject().(client.Object)))
			}
			set := ensure.New(c, manager).For(nil, ensure.Named("shop"))
			_, _, err := set.Finish(t.Context(), passOn(set.All(t.Context(), objs)))
			for _, obj := range objs {
				equal(t, "mentions of "+obj.GetName()+" in "+fmt.Sprint(err), 1, strings.Count(fmt.Sprint(err), "shop/"+obj.GetName()))
			}
		})
	}
}
