package tree

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// maxDepth stops the walk of a value that contains itself.
const maxDepth = 200

var errTooDeep = errors.New("it is nested too deeply, or contains itself")

// Of returns what the author of obj set. That leaves out status, the metadata
// that names the object or that the server sets, nulls, and the zero values of
// optional fields that are not pointers.
//
// builtIn is the Go type of obj's kind if that is built into Kubernetes, and
// otherwise nil. It makes an unstructured object give the same tree as a typed one.
func Of(obj runtime.Object, builtIn reflect.Type) (*Node, error) { return new(Arena).Of(obj, builtIn) }

// Of is the package's Of, with the nodes in the arena.
func (a *Arena) Of(obj runtime.Object, builtIn reflect.Type) (*Node, error) {
	b := builder{Arena: a, builtIn: builtIn != nil}
	var root *Node
	if u, ok := obj.(runtime.Unstructured); ok {
		var guide *Decl
		if builtIn != nil {
			guide = DeclOf(builtIn)
		}
		root = b.dynamic(u.UnstructuredContent(), guide, atRoot)
	} else {
		root = b.typed(reflect.ValueOf(obj), DeclOf(reflect.TypeOf(obj)), atRoot)
	}
	if b.err == nil && (root == nil || root.Kind != Object) {
		b.err = errors.New("it is not a JSON object")
	}
	return root, b.err
}

// FromJSON parses a JSON value. Nulls in objects are left out.
func FromJSON(data []byte) (*Node, error) {
	b := builder{Arena: &Arena{}}
	n := b.json(data, nil, inContent)
	return n, b.err
}

// place says which fields of an object count.
type place uint8

const (
	inContent place = iota
	atRoot
	inMetadata
)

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

type builder struct {
	*Arena
	builtIn bool
	depth   int
	err     error
}

func (b *builder) node(kind Kind, text string, decl *Decl) *Node {
	n := &cut(&b.nodes, 1)[0]
	n.Kind, n.Text, n.Decl = kind, text, decl
	return n
}

// parent makes a node of the children that were added since pending had the length start.
func (b *builder) parent(kind Kind, decl *Decl, start int) *Node {
	n := b.node(kind, "", decl)
	if kind == List && decl != nil {
		n.Keys = decl.keys
	}
	n.Children = cut(&b.children, len(b.pending)-start)
	copy(n.Children, b.pending[start:])
	b.pending = b.pending[:start]
	return n
}

func (b *builder) addField(name string, n *Node) {
	if n != nil {
		n.Name = name
		b.pending = append(b.pending, n)
	}
}

func (b *builder) addItem(n *Node) {
	if n == nil {
		n = Null("")
	}
	b.pending = append(b.pending, n)
}

func (b *builder) descend() bool {
	if b.depth++; b.depth > maxDepth {
		b.err = errTooDeep
	}
	return b.err == nil
}

func (b *builder) typed(v reflect.Value, decl *Decl, at place) *Node {
	for v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	if !v.IsValid() {
		return nil
	}
	switch decl.class {
	case classString:
		return b.node(String, v.String(), decl)
	case classBool:
		return b.node(Literal, strconv.FormatBool(v.Bool()), decl)
	case classInt:
		return b.node(Literal, strconv.FormatInt(v.Int(), 10), decl)
	case classBytes:
		return b.node(String, base64.StdEncoding.EncodeToString(v.Bytes()), decl)
	case classQuantity:
		return b.node(String, quantityText(v), decl)
	case classIntOrString:
		value, _ := reflect.TypeAssert[intstr.IntOrString](v)
		if value.Type == intstr.String {
			return b.node(String, value.StrVal, decl)
		}
		return b.node(Literal, strconv.Itoa(int(value.IntVal)), decl)
	case classDynamic:
		return b.dynamic(v.Interface(), nil, at)
	case classMarshaler:
		data, err := marshal(v)
		if err != nil {
			b.err = err
			return nil
		}
		return b.json(data, nil, at)
	}
	if decl.class != classStruct && v.IsNil() {
		return nil
	}
	return b.composite(v, decl, at)
}

func (b *builder) composite(v reflect.Value, decl *Decl, at place) *Node {
	defer func() { b.depth-- }()
	if !b.descend() {
		return nil
	}
	start := len(b.pending)
	switch decl.class {
	case classList:
		for i := range v.Len() {
			b.addItem(b.typed(v.Index(i), decl.elem, inContent))
		}
		return b.parent(List, decl, start)
	case classMap:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		for entries := v.MapRange(); entries.Next(); {
			key.SetIterKey(entries)
			value.SetIterValue(entries)
			b.addField(key.String(), b.typed(value, decl.elem, inContent))
		}
		sortFields(b.pending[start:])
	default:
		here := locate(v)
		for i := range decl.fields {
			if f := &decl.fields[i]; !here.unset(f) {
				b.addField(f.name, b.field(v, f, at))
			}
		}
	}
	return b.parent(Object, decl, start)
}

func (b *builder) field(parent reflect.Value, f *field, at place) *Node {
	inside, counts := at.enter(f.name)
	v := f.of(parent)
	if !counts || !v.IsValid() {
		return nil
	}
	// A zero struct of a custom resource can hold fields that are sent although they are zero.
	if f.decl.optional && (f.decl.omitZero || b.builtIn || f.decl.class != classStruct) && v.IsZero() {
		return nil
	}
	n := b.typed(v, f.decl, inside)
	if n != nil && f.decl.quoted && n.Kind == Literal {
		n.Kind = String
	}
	// A custom resource's schema often requires a spec, and hangs its defaults on it.
	if keepsSpec := at == atRoot && f.name == "spec" && !b.builtIn; !keepsSpec && b.unset(n, f.decl) {
		return nil
	}
	return n
}

// unset reports whether a field's value means the same as its absence.
func (b *builder) unset(n *Node, decl *Decl) bool {
	switch {
	case n == nil:
		return true
	case decl.pointer || len(n.Children) > 0:
		return false
	case n.Kind == Object:
		return decl.optional && decl.class != classMarshaler || b.builtIn && decl.class == classMap
	case !decl.optional && !b.builtIn: // the server's own types cannot tell zero from absent
		return false
	case n.Kind == Literal || decl.class == classQuantity:
		return decl.class != classMarshaler && (n.Text == "0" || n.Text == "false")
	}
	return n.Text == ""
}

// quantityText works on a copy, as String stores its result in the quantity.
func quantityText(v reflect.Value) string {
	quantity, _ := reflect.TypeAssert[resource.Quantity](v)
	return quantity.String()
}

func marshal(v reflect.Value) ([]byte, error) {
	addressable := reflect.New(v.Type())
	addressable.Elem().Set(v)
	return json.Marshal(addressable.Interface())
}

func (b *builder) json(data []byte, guide *Decl, at place) *Node {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		b.err = err
		return nil
	}
	return b.dynamic(value, guide, at)
}

// dynamic converts unstructured content. The guide, if any, is its Go type.
func (b *builder) dynamic(value any, guide *Decl, at place) *Node {
	var n *Node
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		return b.dynamicObject(value, guide, at)
	case []any:
		return b.dynamicList(value, guide)
	case string:
		n = b.node(String, value, guide)
	case bool:
		n = b.node(Literal, strconv.FormatBool(value), guide)
	case int64:
		n = b.node(Literal, strconv.FormatInt(value, 10), guide)
	case json.Number:
		n = b.node(Literal, value.String(), guide)
	default: // a float, or a Go value that the author put into an unstructured object
		data, err := json.Marshal(value)
		if err != nil {
			b.err = fmt.Errorf("a %T in it has no JSON form: %w", value, err)
			return nil
		}
		return b.json(data, guide, at)
	}
	if b.builtIn && guide != nil && guide.class == classQuantity {
		if quantity, err := resource.ParseQuantity(n.Text); err == nil {
			n.Kind, n.Text = String, quantity.String()
		}
	}
	return n
}

func (b *builder) dynamicList(items []any, guide *Decl) *Node {
	defer func() { b.depth-- }()
	if !b.descend() {
		return nil
	}
	start := len(b.pending)
	for _, item := range items {
		b.addItem(b.dynamic(item, guide.item(), inContent))
	}
	return b.parent(List, guide, start)
}

func (b *builder) dynamicObject(fields map[string]any, guide *Decl, at place) *Node {
	defer func() { b.depth-- }()
	if !b.descend() {
		return nil
	}
	if _, hasContainers := fields["containers"].([]any); guide == nil && hasContainers && at == inContent {
		guide = DeclOf(reflect.TypeFor[corev1.PodSpec]()) // so that its rules hold in a custom resource too
	}
	if at == inMetadata {
		guide = DeclOf(reflect.TypeFor[metav1.ObjectMeta]())
	}
	start := len(b.pending)
	for name, value := range fields {
		inside, counts := at.enter(name)
		if !counts {
			continue
		}
		decl := guide.Field(name)
		n := b.dynamic(value, decl, inside)
		// In a custom resource, a zero that someone wrote out may override a default.
		if decl != nil && guide.IsStruct() && (b.builtIn || at == inMetadata) && b.unset(n, decl) {
			continue
		}
		b.addField(name, n)
	}
	sortFields(b.pending[start:])
	return b.parent(Object, guide, start)
}
