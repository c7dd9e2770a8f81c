package ensure

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation/path"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// identity names an object in any API version.
type identity struct {
	schema.GroupKind
	namespace, name string
}

func (id identity) String() string {
	if id.namespace == "" {
		return strings.TrimSpace(id.Kind + " " + id.name)
	}
	return id.Kind + " " + id.namespace + "/" + id.name
}

func (id identity) key() types.NamespacedName {
	return types.NamespacedName{Namespace: id.namespace, Name: id.name}
}

func (e *Ensurer) kindOf(obj runtime.Object) (schema.GroupVersionKind, error) {
	gvk, err := apiutil.GVKForObject(obj, e.client.Scheme())
	if runtime.IsNotRegisteredError(err) {
		return gvk, fmt.Errorf("%T is not in the client's scheme; call its package's AddToScheme: %w", obj, err)
	} else if err != nil {
		return gvk, fmt.Errorf("cannot tell its kind; set apiVersion and kind: %w", err)
	}
	return gvk, nil
}

// scope reports whether a kind has namespaces. That is not known for a kind
// that is not installed, nor by a fake client.
func (e *Ensurer) scope(gvk schema.GroupVersionKind) (namespaced, known bool) {
	if cached, ok := e.namespaced.Load(gvk.GroupKind()); ok {
		return cached.(bool), true
	}
	mapper := e.client.RESTMapper()
	if isNil(mapper) {
		return false, false
	}
	namespaced, err := apiutil.IsGVKNamespaced(gvk, mapper)
	if err == nil {
		e.namespaced.Store(gvk.GroupKind(), namespaced)
	}
	return namespaced, err == nil
}

// identify fills in which object the call is about. It names it as well as it can, even if it fails.
func (c *call) identify() (err error) {
	if isNil(c.desired) {
		c.Kind = typeName(c.desired)
		return errors.New("the object is nil")
	}
	c.Kind, c.namespace, c.name = c.desired.GetObjectKind().GroupVersionKind().Kind, c.desired.GetNamespace(), c.desired.GetName()
	if c.Kind == "" {
		c.Kind = typeName(c.desired)
	}
	if c.set.err != nil {
		return c.set.err
	}
	if c.gvk, err = c.set.ensurer.kindOf(c.desired); err != nil {
		return err
	}
	c.GroupKind = c.gvk.GroupKind()
	if c.name == "" {
		return errors.New("it has no name; set metadata.name, as generateName would make a new object each time")
	}
	if problems := path.IsValidPathSegmentName(c.name); len(problems) > 0 {
		return fmt.Errorf("its name %s", strings.Join(problems, " and "))
	}
	var namespaced bool
	switch namespaced, c.scopeKnown = c.set.ensurer.scope(c.gvk); {
	case c.scopeKnown && !namespaced:
		c.namespace = ""
	case c.scopeKnown && c.namespace == "":
		return errors.New("it has no namespace; set metadata.namespace")
	}
	return nil
}

func typeName(obj client.Object) string {
	t := reflect.TypeOf(obj)
	if t == nil || t.Kind() != reflect.Pointer {
		return "Object"
	}
	return t.Elem().Name()
}

// blank returns an object of the caller's Go type that has nothing but the name.
func (c *call) blank() client.Object {
	var obj client.Object
	if _, ok := c.desired.(runtime.Unstructured); ok {
		obj = &unstructured.Unstructured{}
	} else {
		obj = reflect.New(reflect.TypeOf(c.desired).Elem()).Interface().(client.Object)
	}
	return c.named(obj)
}

func (c *call) named(obj client.Object) client.Object {
	obj.GetObjectKind().SetGroupVersionKind(c.gvk)
	obj.SetNamespace(c.namespace)
	obj.SetName(c.name)
	return obj
}
