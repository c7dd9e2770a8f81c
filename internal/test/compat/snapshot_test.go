package compat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/meta/testrestmapper"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

// A snapshot is what a cluster held of one situation.
type snapshot []*unstructured.Unstructured

var snapshotKinds = []schema.GroupVersionKind{
	{Version: "v1", Kind: "ConfigMap"}, {Version: "v1", Kind: "Secret"}, {Version: "v1", Kind: "PersistentVolumeClaim"}, {Version: "v1", Kind: "Pod"},
	{Group: "apps", Version: "v1", Kind: "Deployment"}, {Group: "apps", Version: "v1", Kind: "StatefulSet"},
	{Group: "apps", Version: "v1", Kind: "ControllerRevision"},
	{Group: "batch", Version: "v1", Kind: "Job"}, {Group: "example.com", Version: "v1", Kind: "Widget"},
	{Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "ClusterRole"},
}

// saveSnapshot takes what is in the namespace, and the ClusterRole of that name.
func saveSnapshot(t *testing.T, c client.Client, namespace, file string) {
	var objects snapshot
	for _, kind := range snapshotKinds {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind)
		cluster.Must(t, c.List(t.Context(), list, client.InNamespace(namespace)))
		for _, obj := range list.Items {
			belongs := obj.GetNamespace() == namespace || obj.GetName() == namespace
			if belongs && obj.GetName() != "kube-root-ca.crt" {
				objects = append(objects, &obj)
			}
		}
	}
	data, err := yaml.Marshal(objects)
	cluster.Must(t, errors.Join(err, os.WriteFile(file, data, 0o644)))
}

func loadSnapshot(t *testing.T, file string) (objects snapshot) {
	data, err := os.ReadFile(file)
	cluster.Must(t, errors.Join(err, yaml.Unmarshal(data, &objects)))
	return objects
}

// client reads from the snapshot. It describes each write to onWrite, and fails it.
func (s snapshot) client(onWrite func(string)) client.Client {
	refuse := func(c client.Client, verb string, obj client.Object, body []byte) error {
		kind, _ := c.GroupVersionKindFor(obj)
		onWrite(fmt.Sprintf("%s %s %s %s", verb, kind.Kind, obj.GetName(), body))
		return errors.New("a snapshot cannot be written")
	}
	mapper := testrestmapper.TestOnlyStaticRESTMapper(scheme.Scheme)
	return fake.NewClientBuilder().WithRESTMapper(mapper).WithInterceptorFuncs(interceptor.Funcs{
		Get:  s.get,
		List: s.list,
		Create: func(_ context.Context, c client.WithWatch, obj client.Object, _ ...client.CreateOption) error {
			body, _ := json.Marshal(obj)
			return refuse(c, "create", obj, body)
		},
		Delete: func(_ context.Context, c client.WithWatch, obj client.Object, _ ...client.DeleteOption) error {
			return refuse(c, "delete", obj, nil)
		},
		Patch: func(ctx context.Context, c client.WithWatch, obj client.Object, patch client.Patch, _ ...client.PatchOption) error {
			body, _ := patch.Data(obj)
			if patch.Type() == types.JSONPatchType {
				var err error
				if body, err = s.effectOf(ctx, c, obj, body); err != nil {
					return err
				}
			}
			return refuse(c, "patch", obj, body)
		},
	}).Build()
}

// effectOf returns what a JSON patch would do to the content of obj, as a merge patch.
func (s snapshot) effectOf(ctx context.Context, c client.WithWatch, obj client.Object, operations []byte) ([]byte, error) {
	stored := obj.DeepCopyObject().(client.Object)
	getErr := s.get(ctx, c, client.ObjectKeyFromObject(obj), stored)
	before, marshalErr := json.Marshal(stored)
	patch, err := jsonpatch.DecodePatch(operations)
	if err := errors.Join(getErr, marshalErr, err); err != nil {
		return nil, err
	}
	entries, _ := json.Marshal(stored.GetManagedFields())
	after, err := patch.Apply(before)
	if err == nil {
		after, err = jsonpatch.MergePatch(after, fmt.Appendf(nil, `{"metadata":{"managedFields":%s}}`, entries))
	}
	if err != nil {
		return nil, err
	}
	return jsonpatch.CreateMergePatch(before, after)
}

func (s snapshot) get(_ context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
	kind, err := c.GroupVersionKindFor(obj)
	for _, stored := range s {
		if stored.GroupVersionKind() == kind && client.ObjectKeyFromObject(stored) == key {
			return convert(stored, obj)
		}
	}
	return errors.Join(err, apierrors.NewNotFound(schema.GroupResource{Resource: kind.Kind}, key.Name))
}

func (s snapshot) list(_ context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
	kind, err := c.GroupVersionKindFor(list)
	if err != nil {
		return err
	}
	selector := (&client.ListOptions{LabelSelector: labels.Everything()}).ApplyOptions(opts).LabelSelector
	var items []runtime.Object
	for _, stored := range s {
		if stored.GetKind() == strings.TrimSuffix(kind.Kind, "List") && selector.Matches(labels.Set(stored.GetLabels())) {
			items = append(items, stored)
		}
	}
	found := &unstructured.UnstructuredList{}
	found.SetGroupVersionKind(kind)
	return errors.Join(apimeta.SetList(found, items), convert(found, list))
}

func convert(from, to runtime.Object) error {
	data, err := json.Marshal(from)
	return errors.Join(err, json.Unmarshal(data, to))
}
