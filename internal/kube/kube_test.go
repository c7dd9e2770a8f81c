package kube_test

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

func TestKindWithoutScheme(t *testing.T) {
	declared := func(apiVersion, kind string) runtime.Object {
		return &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
	}
	for _, tc := range []struct {
		obj     runtime.Object
		kind    string
		builtIn bool
	}{
		{&corev1.Secret{}, "Secret", true},
		{declared("apps/v1", "DaemonSet"), "DaemonSet.apps", true},
		{declared("apps/v1", "Daemonset"), "Daemonset.apps", false},
		{&apiextensionsv1.CustomResourceDefinition{}, "CustomResourceDefinition.apiextensions.k8s.io", false},
		{&fixture.Widget{}, "Widget", false},
	} {
		if kind, builtIn := kube.KindWithoutScheme(tc.obj); kind.String() != tc.kind || builtIn != tc.builtIn {
			t.Errorf("got %s and %t, want %s and %t", kind, builtIn, tc.kind, tc.builtIn)
		}
	}
}

func TestKeysOfLists(t *testing.T) {
	container := kube.DeclOf(reflect.TypeFor[corev1.Container]())
	for name, tc := range map[string]struct {
		list *kube.Decl
		want *kube.Keys
	}{
		"atomic":   {container.Field("args"), nil},
		"one key":  {container.Field("env"), &kube.Keys{Names: []string{"name"}}},
		"two keys": {container.Field("ports"), &kube.Keys{Names: []string{"containerPort", "protocol"}}},
		"a set":    {kube.DeclOf(reflect.TypeFor[corev1.Pod]()).Field("metadata").Field("finalizers"), &kube.Keys{}},
	} {
		if diff := cmp.Diff(tc.want, tc.list.Keys); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestSteps(t *testing.T) {
	for want, got := range map[string]string{
		`.max-surge_1`:            kube.FieldStep("max-surge_1"),
		`["example.com/key"]`:     kube.FieldStep("example.com/key"),
		`[""]`:                    kube.FieldStep(""),
		`[3]`:                     kube.IndexStep(3),
		`[mountPath=/a.b,key=""]`: kube.ItemStep(kube.Match{Field: "mountPath", Value: "/a.b"}, kube.Match{Field: "key"}),
		`[name="a, b]"]`:          kube.ItemStep(kube.Match{Field: "name", Value: "a, b]"}),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
