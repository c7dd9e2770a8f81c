package main

import (
	_ "embed"
	"errors"
	"io"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

//go:embed manifest.yaml
var manifest string

// objects decodes the manifest into Go types, to fill it in. To install one as it is, decode into unstructured objects.
func objects(s settings) (objs []client.Object, _ error) {
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifest)); ; {
		var document runtime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return objs, nil
		} else if err != nil {
			return nil, err
		}
		obj, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), document.Raw)
		if err != nil {
			return nil, err
		}
		objs = append(objs, fillIn(obj.(client.Object), s))
	}
}

func fillIn(obj client.Object, s settings) client.Object {
	obj.SetNamespace(s.namespace) // ensure leaves it out for a kind that has none
	switch obj := obj.(type) {
	case *rbacv1.ClusterRole:
		obj.Name += ":" + s.namespace
	case *rbacv1.ClusterRoleBinding:
		obj.Name += ":" + s.namespace
		obj.RoleRef.Name, obj.Subjects[0].Namespace = obj.Name, s.namespace
	case *appsv1.Deployment:
		container := &obj.Spec.Template.Spec.Containers[0]
		container.Image = s.image
		if strings.HasSuffix(s.image, ":local") { // it was loaded onto the nodes, and is in no registry
			container.ImagePullPolicy = corev1.PullNever
		}
		if s.debug {
			container.Args = []string{"--debug"}
		}
	}
	return obj
}
