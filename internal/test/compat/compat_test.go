package compat

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/podtemplate"
)

var record = flag.String("record", "", "store what today's code writes in a new directory of this name under testdata")

func TestMain(m *testing.M) { cluster.Main(m) }

const namespace = metav1.NamespaceDefault

func meta(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

// reconcile is a program written against the first release. Do not change what it asks for.
func reconcile(ctx context.Context, c client.Client) ([]client.Object, error) {
	owner := &corev1.ConfigMap{ObjectMeta: meta("owner")}
	if err := c.Get(ctx, client.ObjectKeyFromObject(owner), owner); err != nil {
		return nil, err
	}
	ensurer, stored := ensure.New(c, "shop-operator"), []client.Object{owner}
	var errs []error
	keep := func(set *ensure.Set, obj client.Object, opts ...ensure.Option) client.Object {
		result, err := set.Object(ctx, obj, opts...)
		if err == nil && result.Action == ensure.Skipped {
			err = result.Status.Err()
		}
		stored, errs = append(stored, result.Object), append(errs, err)
		return result.Object
	}

	set := ensurer.For(owner)
	inputs := checksum.Using(
		keep(set, &corev1.ConfigMap{ObjectMeta: meta("config"), Data: map[string]string{"app.ini": "a = \"é\"\n"}, BinaryData: map[string][]byte{"b": {0}}}),
		keep(set, &corev1.Secret{ObjectMeta: meta("token"), StringData: map[string]string{"token": "not a real one"}}, ensure.NonBlockingOwnerReference()))
	keep(set, &corev1.Service{ObjectMeta: meta("web"), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}, ensure.Ignore("spec.ports"))
	keep(ensurer.For(owner, ensure.Named("extra")), &corev1.ConfigMap{ObjectMeta: meta("named")}, ensure.PlainOwnerReference(), ensure.CreateOnly())
	keep(ensurer.For(nil), &corev1.ServiceAccount{ObjectMeta: meta("unowned")})

	keep(set, &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Widget", "metadata": map[string]any{"namespace": namespace, "name": "custom"},
		"spec": map[string]any{"enabled": false, "ratio": 0.5, "options": map[string]any{}, "parts": []any{"a"}},
	}})

	plain, err := pod()
	if err != nil {
		return nil, err
	}
	keep(set, &appsv1.StatefulSet{ObjectMeta: meta("db"), Spec: appsv1.StatefulSetSpec{
		Selector: deployment("db", plain).Spec.Selector, Template: plain,
		VolumeClaimTemplates: []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse("1Gi")}},
		}}},
	}})
	stamped, keyed, running := deployment("stamped", plain), deployment("keyed", plain), deployment("running", plain)
	errs = append(errs,
		checksum.StampWorkload(ctx, c, stamped, inputs), // it was Stamp, and this is its upgrade step
		checksum.Stamp(ctx, c, namespace, &keyed.Spec.Template, inputs, checksum.HMAC([]byte("0123456789abcdef"))),
		checksum.StampWorkload(ctx, c, running, inputs))
	keep(set, stamped)
	keep(set, keyed)
	keep(set, running)
	return stored, errors.Join(errs...)
}

// pod goes through both merges, as another order of their output would restart pods too.
func pod() (corev1.PodTemplateSpec, error) {
	base := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web"}}, Spec: corev1.PodSpec{
		Containers: []corev1.Container{{
			Name: "app", Image: "web:1",
			Env: []corev1.EnvVar{{Name: "URL", Value: "http://localhost"}, {Name: "TOKEN", ValueFrom: &corev1.EnvVarSource{
				SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "token"}, Key: "token"},
			}}},
			LivenessProbe: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromInt32(80)}}},
			Resources:     corev1.ResourceRequirements{Limits: corev1.ResourceList{"cpu": resource.MustParse("1000m")}},
		}},
		Volumes: []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{
			ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "config"}},
		}}},
		Tolerations: []corev1.Toleration{{Key: "a", Operator: corev1.TolerationOpExists}},
	}}
	merged, err := podtemplate.Merge(base, corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		Containers:  []corev1.Container{{Name: "app", Env: []corev1.EnvVar{{Name: "HOST", Value: "db"}, {Name: "URL", Value: "http://$(HOST)"}}}},
		Tolerations: []corev1.Toleration{{Key: "b", Operator: corev1.TolerationOpExists}},
	}})
	if err != nil {
		return merged, err
	}
	return podtemplate.Patch(merged, []byte(`spec: {containers: [{name: proxy, image: "proxy:1"}, {name: app, livenessProbe: {tcpSocket: {port: 80}}}]}`))
}

func deployment(name string, pod corev1.PodTemplateSpec) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: meta(name), Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}, Template: pod,
	}}
}

func fileOf(dir string, obj client.Object, name string) string {
	return filepath.Join(dir, strings.ToLower(reflect.TypeOf(obj).Elem().Name())+"-"+name+".yaml")
}

func TestStoredObjectsNeedNoWrite(t *testing.T) {
	if *record != "" {
		recordInto(t, filepath.Join("testdata", *record))
	}
	releases, err := filepath.Glob("testdata/*")
	if err != nil || len(releases) == 0 {
		t.Fatalf("no releases under testdata: %v", err)
	}
	for _, dir := range releases {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			stored := fake.NewClientBuilder().WithInterceptorFuncs(interceptor.Funcs{
				Get: func(_ context.Context, _ client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
					data, err := os.ReadFile(fileOf(dir, obj, key.Name))
					return errors.Join(err, yaml.UnmarshalStrict(data, obj))
				},
				Patch: func(_ context.Context, _ client.WithWatch, obj client.Object, patch client.Patch, _ ...client.PatchOption) error {
					data, _ := patch.Data(obj)
					if obj.GetName() == "running" {
						return checkOnlyBaselineGoes(fileOf(dir, &appsv1.Deployment{}, "running"), data, obj)
					}
					return fmt.Errorf("it would be written: %s", data)
				},
			}).Build()
			_, err := reconcile(t.Context(), stored)
			cluster.Must(t, err)
		})
	}
}

// checkOnlyBaselineGoes allows the one write of an upgrade: a baseline that tells of a Secret is emptied.
func checkOnlyBaselineGoes(file string, patch []byte, reply client.Object) error {
	var sent appsv1.Deployment
	data, err := os.ReadFile(file)
	if err := errors.Join(err, yaml.Unmarshal(patch, &sent), yaml.Unmarshal(data, reply)); err != nil {
		return err
	}
	baseline, isSent := sent.Annotations["workloadkit/checksum-baseline"]
	keepsPods := len(sent.Spec.Template.Annotations) == 0
	if baseline != "" || !isSent || !keepsPods {
		return fmt.Errorf("it would be written: %s", patch)
	}
	return nil
}

const widgetDefinition = `
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

func recordInto(t *testing.T, dir string) {
	env, widgets := cluster.New(t), &apiextensionsv1.CustomResourceDefinition{}
	cluster.Must(t, yaml.UnmarshalStrict([]byte(widgetDefinition), widgets))
	env.InstallCRDs(t, widgets)
	c := env.Client
	plain, err := pod()
	owner := &corev1.ConfigMap{ObjectMeta: meta("owner")}
	cluster.Must(t, errors.Join(err, os.Mkdir(dir, 0o755), c.Create(t.Context(), owner)))
	old := deployment("running", plain)
	old.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
	cluster.Must(t, c.Create(t.Context(), old, client.FieldOwner("old-operator")))

	objects, err := reconcile(t.Context(), c)
	cluster.Must(t, err)
	for _, obj := range objects {
		data, err := yaml.Marshal(obj)
		cluster.Must(t, errors.Join(err, os.WriteFile(fileOf(dir, obj, obj.GetName()), data, 0o644)))
	}

	cluster.Must(t, os.Mkdir(filepath.Join(dir, "situations"), 0o755))
	recordSituations(t, c, filepath.Join(dir, "situations"))
}
