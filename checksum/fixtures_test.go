package checksum_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }

const (
	shop     = "shop"
	baseline = "workloadkit/checksum-baseline"

	wholeSecret    = `containers: [{envFrom: [{secretRef: {name: db}}]}]`
	wholeConfigMap = `volumes: [{configMap: {name: settings}}]`
	passwordOnly   = `containers: [{env: [{valueFrom: {secretKeyRef: {name: db, key: password}}}]}]`
	noReferences   = `containers: [{name: app}]`
)

var must = cluster.Must

type (
	objects = []client.Object
	options = []checksum.Option
)

// secret takes "key=value" pairs.
func secret(name string, pairs ...string) *corev1.Secret {
	s := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: shop, Name: name}, Data: map[string][]byte{}}
	for key, value := range configMap(name, pairs...).Data {
		s.Data[key] = []byte(value)
	}
	return s
}

// configMap takes "key=value" pairs.
func configMap(name string, pairs ...string) *corev1.ConfigMap {
	c := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: shop, Name: name}, Data: map[string]string{}}
	for _, pair := range pairs {
		key, value, _ := strings.Cut(pair, "=")
		c.Data[key] = value
	}
	return c
}

func binaryConfigMap(name, key string, value ...byte) *corev1.ConfigMap {
	c := configMap(name)
	c.BinaryData = map[string][]byte{key: value}
	return c
}

func labelled[T client.Object](obj T, text string) T {
	set, err := labels.ConvertSelectorToLabelsMap(text)
	if err != nil {
		panic(err)
	}
	obj.SetLabels(set)
	return obj
}

func inNamespace[T client.Object](obj T, namespace string) T {
	obj.SetNamespace(namespace)
	return obj
}

func selector(text string) labels.Selector {
	sel, err := labels.Parse(text)
	if err != nil {
		panic(err)
	}
	return sel
}

// owner stands in for a custom resource.
func owner(name string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: shop, Name: name}}
}

// pod parses a pod spec.
func pod(t testing.TB, spec string) *corev1.PodTemplateSpec {
	t.Helper()
	template := &corev1.PodTemplateSpec{}
	must(t, yaml.UnmarshalStrict([]byte(strings.ReplaceAll(spec, "\t", " ")), &template.Spec))
	return template
}

func deployment(namespace string, template *corev1.PodTemplateSpec) *appsv1.Deployment {
	d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "web"}}
	d.Spec.Template = *template.DeepCopy()
	d.Spec.Template.Labels = map[string]string{"app": "web"}
	d.Spec.Selector = &metav1.LabelSelector{MatchLabels: d.Spec.Template.Labels}
	return d
}

func toUnstructured(t testing.TB, obj client.Object) *unstructured.Unstructured {
	t.Helper()
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	must(t, err)
	gvk, err := apiutil.GVKForObject(obj, scheme.Scheme)
	must(t, err)
	u := &unstructured.Unstructured{Object: fields}
	u.SetGroupVersionKind(gvk)
	return u
}

func clientWith(objs ...client.Object) client.WithWatch {
	b := fake.NewClientBuilder()
	for _, obj := range objs {
		b.WithRuntimeObjects(obj.DeepCopyObject())
	}
	return b.Build()
}

// stamp returns the checksum of a pod spec in the namespace shop.
func stamp(t testing.TB, r client.Reader, spec string, opts ...checksum.Option) string {
	t.Helper()
	template := pod(t, spec)
	must(t, checksum.Stamp(t.Context(), r, shop, template, opts...))
	return template.Annotations[checksum.Annotation]
}
