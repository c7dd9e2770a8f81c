package podtemplate_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/podtemplate"
)

func ExampleReferences() {
	template := &corev1.PodTemplateSpec{Spec: corev1.PodSpec{
		Containers: []corev1.Container{{
			Name: "app",
			Env: []corev1.EnvVar{{Name: "PASSWORD", ValueFrom: &corev1.EnvVarSource{
				SecretKeyRef: &corev1.SecretKeySelector{
					LocalObjectReference: corev1.LocalObjectReference{Name: "db"},
					Key:                  "password",
				},
			}}},
		}},
		Volumes: []corev1.Volume{{Name: "tls", VolumeSource: corev1.VolumeSource{
			Secret: &corev1.SecretVolumeSource{SecretName: "web-tls"},
		}}},
	}}

	for _, ref := range podtemplate.References(template) {
		fmt.Printf("%s %s, key %q\n", ref.Kind, ref.Name, ref.Key)
	}
	// Output:
	// Secret db, key "password"
	// Secret web-tls, key ""
}

func TestReferences(t *testing.T) {
	type refs = []podtemplate.Reference
	tests := []struct {
		name, spec string
		want       refs
	}{
		{"none", `{containers: [{env: [{name: A, value: a}, {name: B, valueFrom: {fieldRef: {fieldPath: x}}}]}], volumes: [{emptyDir: {}}, {csi: {driver: d}}]}`, nil},
		{
			"env takes one key",
			`containers: [{env: [{valueFrom: {secretKeyRef: {name: s, key: a}}}, {valueFrom: {configMapKeyRef: {name: c, key: b, optional: true}}}]}]`,
			refs{{Kind: "Secret", Name: "s", Key: "a"}, {Kind: "ConfigMap", Name: "c", Key: "b", Optional: true}},
		},
		{
			"envFrom takes the whole object",
			`containers: [{envFrom: [{secretRef: {name: s, optional: true}}, {configMapRef: {name: c, optional: false}}]}]`,
			refs{{Kind: "Secret", Name: "s", Optional: true}, {Kind: "ConfigMap", Name: "c"}},
		},
		{
			"a volume takes its items, or else everything",
			`volumes: [{secret: {secretName: s, optional: true, items: [{key: a}, {key: b}]}}, {configMap: {name: c, items: []}}]`,
			refs{{Kind: "Secret", Name: "s", Key: "a", Optional: true}, {Kind: "Secret", Name: "s", Key: "b", Optional: true}, {Kind: "ConfigMap", Name: "c"}},
		},
		{
			"every projected source is listed",
			`volumes: [{projected: {sources: [{secret: {name: s}}, {downwardAPI: {}}, {configMap: {name: c, optional: true, items: [{key: a}]}}]}}]`,
			refs{{Kind: "Secret", Name: "s"}, {Kind: "ConfigMap", Name: "c", Key: "a", Optional: true}},
		},
		{
			"one per use, from init containers to pull secrets",
			`{imagePullSecrets: [{name: s}], volumes: [{csi: {nodePublishSecretRef: {name: s}}}],
			  containers: [{envFrom: [{secretRef: {name: s}}]}], initContainers: [{envFrom: [{secretRef: {name: init}}]}]}`,
			refs{{Kind: "Secret", Name: "init"}, {Kind: "Secret", Name: "s"}, {Kind: "Secret", Name: "s"}, {Kind: "Secret", Name: "s", Optional: true, ImagePull: true}},
		},
		{"an empty name refers to nothing", `{imagePullSecrets: [{}], volumes: [{secret: {}}], containers: [{envFrom: [{configMapRef: {}}]}]}`, nil},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			var template corev1.PodTemplateSpec
			if err := yaml.UnmarshalStrict([]byte(strings.ReplaceAll(tt.spec, "\t", " ")), &template.Spec); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(tt.want, podtemplate.References(&template)); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
	t.Run("a nil template has none", func(t *testing.T) {
		if got := podtemplate.References(nil); got != nil {
			t.Errorf("got %v", got)
		}
	})
}

// Every string of a pod spec is set to its own path. Those that look like the name
// of a Secret or ConfigMap must come back, so a field that the API gains fails here.
func TestReferencesCoverTheAPI(t *testing.T) {
	var template corev1.PodTemplateSpec
	want := map[string]string{}
	refFill(reflect.ValueOf(&template.Spec).Elem(), "spec", "", want)

	for _, path := range []string{
		"spec.Volumes.VolumeSource.CephFS.SecretFile",                                     // a path on the node
		"spec.Volumes.VolumeSource.Ephemeral.VolumeClaimTemplate.Spec.DataSource.Name",    // a snapshot or claim
		"spec.Volumes.VolumeSource.Ephemeral.VolumeClaimTemplate.Spec.DataSourceRef.Name", // read once, to fill the volume
	} {
		if _, ok := want[path]; !ok {
			t.Errorf("%s no longer needs an exception", path)
		}
		delete(want, path)
	}
	got := map[string]string{}
	for _, ref := range podtemplate.References(&template) {
		got[ref.Name] = ref.Kind
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("handle the field in References, or list it as an exception (-want +got):\n%s", diff)
	}
}

// refFill fills v, and adds the paths that may name an object to kinds. The hint
// is the names of the fields and types that lead to v.
func refFill(v reflect.Value, path, hint string, kinds map[string]string) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		refFill(v.Elem(), path, hint, kinds)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		refFill(v.Index(0), path, hint, kinds)
	case reflect.Struct:
		for i := range v.NumField() {
			if f := v.Type().Field(i); f.IsExported() {
				refFill(v.Field(i), path+"."+f.Name, hint+" "+v.Type().Name()+" "+f.Name, kinds)
			}
		}
	case reflect.String:
		v.SetString(path)
		field := path[strings.LastIndex(path, ".")+1:]
		switch {
		case slices.Contains([]string{"Key", "Path"}, field):
		case strings.Contains(hint, "ConfigMap"):
			kinds[path] = "ConfigMap"
		case strings.Contains(hint, "Secret"), field == "Name" && strings.Contains(hint, "ObjectReference"):
			kinds[path] = "Secret"
		}
	default:
	}
}
