package ensure

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/api/validation/path"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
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

// identify fills in which object the call is about. It names it as well as it can, even if it fails.
func (c *call) identify() (err error) {
	if kube.IsNil(c.desired) {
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
	c.gvk, err = kube.KindOf(c.desired, c.set.ensurer.client.Scheme())
	if err != nil {
		return err
	}
	c.GroupKind = c.gvk.GroupKind()
	if c.name == "" {
		return errors.New("it has no name; set metadata.name, as generateName would make a new object each time")
	}
	problems := path.IsValidPathSegmentName(c.name)
	if len(problems) > 0 {
		return fmt.Errorf("its name %s", strings.Join(problems, " and "))
	}
	var namespaced bool
	namespaced, c.scopeKnown, err = c.set.ensurer.scope(c.gvk)
	switch {
	case err != nil:
		return err
	case c.scopeKnown && !namespaced:
		c.namespace = ""
	case c.scopeKnown && c.namespace == "":
		return errors.New("it has no namespace; set metadata.namespace")
	}
	return nil
}

// anyNamespace stands in for the namespace of a set's object if it is not known whether its kind has any.
const anyNamespace = "*"

// memberIdentity is the name under which the set spares the object from pruning.
func (c *call) memberIdentity() identity {
	if c.scopeKnown || c.namespace != "" {
		return c.identity
	}
	return identity{c.GroupKind, anyNamespace, c.name}
}

func typeName(obj client.Object) string {
	t := reflect.TypeOf(obj)
	if t == nil || t.Kind() != reflect.Pointer {
		return "Object"
	}
	return t.Elem().Name()
}

// blank returns an object of the caller's Go type that has nothing but the name.
func (c *call) blank() client.Object { return c.named(blankLike(c.desired)) }

func (c *call) named(obj client.Object) client.Object {
	obj.GetObjectKind().SetGroupVersionKind(c.gvk)
	obj.SetNamespace(c.namespace)
	obj.SetName(c.name)
	return obj
}
