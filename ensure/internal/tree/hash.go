package tree

import (
	"hash/maphash"
	"math/bits"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// Hash is a fast digest for use in memory. It means nothing in another process.
type Hash uint64

var seed = maphash.MakeSeed()

// Number returns the hash with n added.
func (h Hash) Number(n uint64) Hash {
	high, low := bits.Mul64(uint64(h)^n^0xa0761d6478bd642f, 0xe7037ed1a0b428db)
	return Hash(high^low) + Hash(bits.RotateLeft64(uint64(h), 29))
}

// Text returns the hash with s added.
func (h Hash) Text(s string) Hash { return h.Number(maphash.String(seed, s)) }

// Bytes returns the hash with data added.
func (h Hash) Bytes(data []byte) Hash { return h.Number(maphash.Bytes(seed, data)) }

// Flag returns the hash with a boolean added.
func (h Hash) Flag(set bool) Hash {
	if set {
		return h.Number(1)
	}
	return h.Number(0)
}

// Node returns the hash with a tree's content added.
func (h Hash) Node(n *Node) Hash {
	if n == nil {
		return h.Number(0)
	}
	h = h.Number(uint64(len(n.Children))<<8 | uint64(n.Kind+1)).Text(n.Text)
	for _, child := range n.Children {
		h = h.Text(child.Name).Node(child)
	}
	return h
}

// Object returns the hash with obj added, without building its tree. Objects
// whose trees differ get different hashes. It reports false if obj has no tree.
func (h Hash) Object(obj runtime.Object) (Hash, bool) {
	w := hasher{}
	switch obj := obj.(type) {
	case runtime.Unstructured:
		h = w.unstructured(h, obj.UnstructuredContent(), atRoot, 0)
	default:
		h = w.typed(h, reflect.ValueOf(obj), kube.DeclOf(reflect.TypeOf(obj)), atRoot, 0)
	}
	return h, !w.failed
}

// A hasher is written by hand because it runs on every reconcile of every
// object, where encoding/json would take longer than all the rest.
type hasher struct{ failed bool }

// stops reports whether the walk must end, as it must in a value that contains itself.
func (w *hasher) stops(depth int) bool {
	if depth > maxDepth {
		w.failed = true
	}
	return w.failed
}

func (w *hasher) typed(h Hash, v reflect.Value, decl *kube.Decl, at place, depth int) Hash {
	for v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	if w.stops(depth) || !v.IsValid() {
		return h.Number(0)
	}
	switch decl.Class {
	case kube.String:
		return h.Text(v.String())
	case kube.Bool:
		return h.Flag(true).Flag(v.Bool())
	case kube.Int:
		return h.Flag(true).Number(uint64(v.Int()))
	case kube.Bytes:
		return h.Flag(v.IsNil()).Bytes(v.Bytes())
	case kube.Quantity:
		return h.Text(quantityText(v))
	case kube.IntOrString:
		value, _ := reflect.TypeAssert[intstr.IntOrString](v)
		return h.Text(value.StrVal).Number(uint64(value.Type)).Number(uint64(value.IntVal))
	case kube.Interface:
		return w.unstructured(h, v.Interface(), at, depth+1)
	case kube.List:
		h = h.Flag(v.IsNil()).Number(uint64(v.Len()))
		for i := range v.Len() {
			h = w.typed(h, v.Index(i), decl.Elem, inContent, depth+1)
		}
		return h
	case kube.Map:
		return h.Flag(v.IsNil()).Number(uint64(w.entries(v, decl, depth)))
	case kube.Struct:
		return w.fields(h, v, decl, at, depth)
	}
	data, err := marshal(v)
	w.failed = err != nil
	return h.Bytes(data)
}

func (w *hasher) fields(h Hash, v reflect.Value, decl *kube.Decl, at place, depth int) Hash {
	for i := range decl.Fields {
		field := &decl.Fields[i]
		value := field.In(v)
		if !value.IsValid() || value.IsZero() {
			continue
		}
		inside, counts := at.enter(field.Name)
		if counts {
			h = w.typed(h.Number(uint64(i+2)), value, field.Decl, inside, depth+1)
		}
	}
	return h.Number(1)
}

// entries adds up the hashes of a map's entries, so that their order does not matter.
func (w *hasher) entries(v reflect.Value, decl *kube.Decl, depth int) (sum Hash) {
	switch entries := v.Interface().(type) {
	case map[string]string:
		for key, text := range entries {
			sum += Hash(0).Text(key).Text(text)
		}
		return sum
	case corev1.ResourceList:
		for name, quantity := range entries {
			sum += Hash(0).Text(string(name)).Text(quantity.String())
		}
		return sum
	}
	key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for entries := v.MapRange(); entries.Next(); {
		key.SetIterKey(entries)
		value.SetIterValue(entries)
		sum += w.typed(Hash(0).Text(key.String()), value, decl.Elem, inContent, depth+1)
	}
	return sum
}

func (w *hasher) unstructured(h Hash, value any, at place, depth int) Hash {
	if w.stops(depth) {
		return h
	}
	switch value := value.(type) {
	case nil:
		return h.Number(0)
	case string:
		return h.Number(1).Text(value)
	case int64:
		return h.Number(2).Number(uint64(value))
	case bool:
		return h.Number(3).Flag(value)
	case []any:
		h = h.Number(4).Number(uint64(len(value)))
		for _, item := range value {
			h = w.unstructured(h, item, inContent, depth+1)
		}
		return h
	case map[string]any:
		var sum Hash
		for name, child := range value {
			inside, counts := at.enter(name)
			if counts {
				sum += w.unstructured(Hash(0).Text(name), child, inside, depth+1)
			}
		}
		return h.Number(5).Number(uint64(sum))
	}
	data, err := marshal(reflect.ValueOf(value))
	w.failed = err != nil
	return h.Number(6).Bytes(data)
}
