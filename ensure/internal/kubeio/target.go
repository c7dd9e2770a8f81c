package kubeio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation/path"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilrand "k8s.io/apimachinery/pkg/util/rand"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// An Identity names an object in any API version.
type Identity struct {
	schema.GroupKind
	Namespace, Name string
}

func (id Identity) String() string {
	if id.Namespace == "" {
		return strings.TrimSpace(id.Kind + " " + wayout.Quote(id.Name))
	}
	return id.Kind + " " + wayout.Quote(id.Namespace+"/"+id.Name)
}

func (id Identity) Key() types.NamespacedName {
	return types.NamespacedName{Namespace: id.Namespace, Name: id.Name}
}

// A Target is an object to read or write, in one API version and one Go type.
type Target struct {
	Identity
	Version string
	// IsScopeKnown is false if discovery does not say whether the kind has namespaces.
	IsScopeKnown bool

	like client.Object
}

// TargetOf returns the target of an object whose kind is known.
func TargetOf(kind schema.GroupVersionKind, obj client.Object) Target {
	return Target{Identity: Identity{kind.GroupKind(), obj.GetNamespace(), obj.GetName()}, Version: kind.Version, like: obj}
}

// Identify returns the target of a caller's object. Along with an error, that still names the object as well as it can.
func (c *Cluster) Identify(obj client.Object) (Target, error) {
	t := Target{Identity: Describe(obj), like: obj}
	if kube.IsNil(obj) {
		return t, errors.New("the object is nil")
	}
	kind, err := kube.KindOf(obj, c.Client.Scheme())
	if err != nil {
		return t, err
	}
	t.GroupKind, t.Version = kind.GroupKind(), kind.Version
	if t.Name == "" {
		return t, errors.New("it has no name; set metadata.name, as generateName would make a new object each time")
	}
	if problems := path.IsValidPathSegmentName(t.Name); len(problems) > 0 {
		return t, fmt.Errorf("its name %s", strings.Join(problems, " and "))
	}

	var isNamespaced bool
	isNamespaced, t.IsScopeKnown, err = c.Scope(kind)
	switch {
	case t.IsScopeKnown && !isNamespaced:
		t.Namespace = ""
	case t.IsScopeKnown && t.Namespace == "":
		return t, errors.New("it has no namespace; set metadata.namespace")
	}
	return t, err
}

// Describe names an object, which may be nil, without a scheme.
func Describe(obj client.Object) Identity {
	id := Identity{GroupKind: schema.GroupKind{Kind: "Object"}}
	if goType := reflect.TypeOf(obj); goType != nil && goType.Kind() == reflect.Pointer {
		id.Kind = goType.Elem().Name()
	}
	if !kube.IsNil(obj) {
		id.Kind, id.Namespace, id.Name = cmp.Or(obj.GetObjectKind().GroupVersionKind().Kind, id.Kind), obj.GetNamespace(), obj.GetName()
	}
	return id
}

func (t Target) GVK() schema.GroupVersionKind { return t.WithVersion(t.Version) }

// Beside returns the unstructured target of another object in the same namespace.
func (t Target) Beside(kind schema.GroupVersionKind, name string) Target {
	return Target{Identity: Identity{kind.GroupKind(), t.Namespace, name}, Version: kind.Version, like: &unstructured.Unstructured{}}
}

// Blank returns an object of the target's Go type that has nothing but its kind and name.
func (t Target) Blank() client.Object {
	if IsUnstructured(t.like) {
		return t.Unstructured()
	}
	return t.named(reflect.New(reflect.TypeOf(t.like).Elem()).Interface().(client.Object))
}

// Unstructured returns an unstructured object that has nothing but the target's kind and name.
func (t Target) Unstructured() *unstructured.Unstructured {
	obj := &unstructured.Unstructured{}
	t.named(obj)
	return obj
}

func (t Target) named(obj client.Object) client.Object {
	obj.GetObjectKind().SetGroupVersionKind(t.GVK())
	obj.SetNamespace(t.Namespace)
	obj.SetName(t.Name)
	return obj
}

func (t Target) withKind(obj client.Object) client.Object { return WithKind(obj, t.GVK()) }

// quiet returns the context for requests about the target.
func (t Target) quiet(ctx context.Context) context.Context {
	return kube.WithoutSecretLogging(ctx, t.GroupKind)
}

// document returns content as the JSON of the target.
func (t Target) document(content *tree.Node, pin Pin) []byte {
	root, metadata := content.Shell(), &tree.Node{Name: "metadata", Kind: tree.Object}
	root.Children = append(root.Children, content.Children...)
	metadata.Children = append(metadata.Children, content.Get("metadata").Items()...)
	for name, value := range map[string]string{"name": t.Name, "namespace": t.Namespace, "uid": string(pin.UID), "resourceVersion": pin.Version} {
		if value != "" {
			metadata.Put(tree.NewString(name, value))
		}
	}
	root.Put(metadata)
	root.Put(tree.NewString("apiVersion", t.GVK().GroupVersion().String()))
	root.Put(tree.NewString("kind", t.Kind))
	return root.AppendJSON(make([]byte, 0, 2048))
}

// With returns the target as an unstructured object with this content.
func (t Target) With(content *tree.Node) (*unstructured.Unstructured, error) {
	obj := &unstructured.Unstructured{}
	return obj, obj.UnmarshalJSON(t.document(content, Pin{}))
}

// FreeName returns an unused name that starts like the target's, as a policy may demand. It is short enough for a CronJob.
func (t Target) FreeName() string {
	return strings.TrimRight(t.Name[:min(len(t.Name), 44)], ".-") + "-" + utilrand.String(7)
}
