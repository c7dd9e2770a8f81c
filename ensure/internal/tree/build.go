package tree

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// maxDepth stops the walk of a value that contains itself.
const maxDepth = 200

var errTooDeep = errors.New("it is nested too deeply, or contains itself")

// Of returns what the author of obj set. That leaves out status, the metadata
// that names the object or that the server sets, the zero values of optional
// fields that are not pointers, and nulls outside free-form content.
//
// builtIn is the Go type of obj's kind if that is built into Kubernetes, and
// otherwise nil. It makes an unstructured object give the same tree as a typed one.
func Of(obj runtime.Object, builtIn reflect.Type) (*Node, error) {
	b := builder{builtIn: builtIn != nil}
	var root *Node
	switch obj := obj.(type) {
	case runtime.Unstructured:
		root = b.unstructured(obj.UnstructuredContent(), DeclOf(obj, builtIn), atRoot)
	default:
		root = b.typed(reflect.ValueOf(obj), DeclOf(obj, builtIn), atRoot)
	}
	if b.err != nil {
		return nil, b.err
	}
	if root == nil || root.Kind != Object {
		return nil, errors.New("it is not a JSON object")
	}
	return root, nil
}

// DeclOf returns the Decl of the root that [Of] returns.
func DeclOf(obj runtime.Object, builtIn reflect.Type) *kube.Decl {
	if _, isUnstructured := obj.(runtime.Unstructured); isUnstructured {
		return kube.DeclOf(cmp.Or(builtIn, serverTypes[obj.GetObjectKind().GroupVersionKind()]))
	}
	return kube.DeclOf(reflect.TypeOf(obj))
}

// FromJSON parses a JSON value.
func FromJSON(data []byte) (*Node, error) {
	var b builder
	n := b.json(data, nil, inContent)
	return n, b.err
}

// place is where in an object a value is, which decides which of its fields count.
type place uint8

const (
	inContent place = iota
	atRoot
	inMetadata
)

// enter returns the place of a field's value, and whether the field is part of a tree.
func (p place) enter(name string) (inside place, counts bool) {
	switch {
	case p == atRoot && name == "metadata":
		return inMetadata, true
	case p == atRoot:
		return inContent, name != "status" && name != "apiVersion" && name != "kind"
	case p == inMetadata:
		return inContent, name == "labels" || name == "annotations" || name == "ownerReferences" || name == "finalizers"
	}
	return inContent, true
}

// A builder makes one tree. After an error it adds no more lists or objects.
type builder struct {
	builtIn  bool // the object is of a built-in kind
	guessing bool // it is inside what looks like a pod
	depth    int
	err      error
}

// descend reports whether the builder may go a level deeper. If so, call ascend afterwards.
func (b *builder) descend() bool {
	if b.depth >= maxDepth {
		b.err = errTooDeep
	}
	if b.err != nil {
		return false
	}
	b.depth++
	return true
}

func (b *builder) ascend() { b.depth-- }

func (b *builder) json(data []byte, decl *kube.Decl, at place) *Node {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		b.err = err
		return nil
	}
	return b.unstructured(value, decl, at)
}

// meansUnset reports whether a field's value means the same as its absence.
func (b *builder) meansUnset(n *Node, decl *kube.Decl) bool {
	switch {
	case n == nil:
		return true
	case decl.Pointer || len(n.Children) > 0:
		return false
	case n.Kind == Object && b.builtIn && decl.Is(kube.Map):
		return true
	case n.Kind == Object:
		return decl.Optional && !decl.Is(kube.Marshaler)
	case !decl.Optional && !b.builtIn:
		// A custom resource stores `enabled: false`, where it may override a default.
		// The server's own types cannot tell it from an absent field.
		return false
	case n.Kind == Literal || decl.Is(kube.Quantity):
		isZero := n.Text == "0" || n.Text == "false"
		return isZero && !decl.Is(kube.Marshaler)
	}
	return n.Text == ""
}

func newList(decl *kube.Decl, length int) *Node {
	list := &Node{Kind: List, Decl: decl, Children: make([]*Node, 0, length)}
	if decl != nil {
		list.Keys = (*Keys)(decl.Keys)
	}
	return list
}

// appendItem keeps the place of an absent item.
func (n *Node) appendItem(item *Node) {
	if item == nil {
		item = Null("")
	}
	n.Children = append(n.Children, item)
}

// appendField leaves it to the caller to keep the fields sorted.
func (n *Node) appendField(name string, value *Node) {
	if value != nil {
		value.Name = name
		n.Children = append(n.Children, value)
	}
}
