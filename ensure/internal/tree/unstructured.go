package tree

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// unstructured converts JSON-like maps. decl is their Go type, if that is known.
func (b *builder) unstructured(value any, decl *kube.Decl, at place) *Node {
	n := &Node{Kind: Literal, Decl: decl, Guessed: b.guessing}
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		return b.unstructuredObject(value, decl, at)
	case []any:
		return b.unstructuredList(value, decl)
	case string:
		n.Kind, n.Text = String, value
	case bool:
		n.Text = strconv.FormatBool(value)
	case int64:
		n.Text = strconv.FormatInt(value, 10)
	case json.Number:
		n.Text = value.String()
	default: // a float, or a Go value that the author put into an unstructured object
		data, err := json.Marshal(value)
		if err != nil {
			b.err = fmt.Errorf("a %T in it has no JSON form: %w", value, err)
			return nil
		}
		return b.json(data, decl, at)
	}
	// The server stores `cpu: 1000m` and `cpu: 1` as "1".
	if !b.guessing && decl.Is(kube.Quantity) {
		quantity, err := resource.ParseQuantity(n.Text)
		if err == nil {
			n.Kind, n.Text = String, quantity.String()
		}
	}
	return n
}

func (b *builder) unstructuredList(items []any, decl *kube.Decl) *Node {
	if !b.descend() {
		return nil
	}
	defer b.ascend()
	list := newList(decl, len(items))
	if b.guessing {
		list.Guessed, list.Keys = true, nil // only managedFields can tell
	}
	for _, item := range items {
		list.appendItem(b.unstructured(item, decl.Item(), inContent))
	}
	return list
}

func (b *builder) unstructuredObject(fields map[string]any, decl *kube.Decl, at place) *Node {
	if !b.descend() {
		return nil
	}
	defer b.ascend()
	_, hasContainers := fields["containers"].([]any)
	switch {
	case at == inMetadata:
		decl = kube.DeclOf(reflect.TypeFor[metav1.ObjectMeta]())
	case at == inContent && decl == nil && hasContainers && !b.guessing:
		decl = kube.DeclOf(reflect.TypeFor[corev1.PodSpec]())
		b.guessing = true
		defer func() { b.guessing = false }()
	}
	// In a custom resource, a zero that someone wrote out may override a default.
	typeIsKnown := decl != nil && !b.guessing
	dropsZeros := typeIsKnown && decl.Is(kube.Struct)
	isFreeForm := !typeIsKnown || decl.Is(kube.Marshaler)
	keepsNulls := isFreeForm && at == inContent

	object := &Node{Kind: Object, Decl: decl, Guessed: b.guessing, Children: make([]*Node, 0, len(fields))}
	for name, value := range fields {
		inside, counts := at.enter(name)
		if !counts {
			continue
		}
		field := decl.Field(name)
		n := b.unstructured(value, field, inside)
		if dropsZeros && field != nil && b.meansUnset(n, field) {
			continue
		}
		if n == nil && keepsNulls {
			n = Null("")
		}
		object.appendField(name, n)
	}
	object.SortFields()
	return object
}
