package tree

import (
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// Keys pairs the items of two lists by the fields that identify them.
type Keys kube.Keys

// KeyValue returns the value of one of an item's key fields, or its default.
func KeyValue(item *Node, name string) string {
	value := item.Get(name)
	if value == nil && name == "name" && IsNamedByMetadata(item.Decl) {
		value = item.Get("metadata", "name")
	}
	if value == nil {
		return kube.KeyDefault(name)
	}
	return value.Text
}

// IsNamedByMetadata reports whether list items of a type go by metadata.name, as claim templates do.
func IsNamedByMetadata(item *kube.Decl) bool {
	return item.Type() == reflect.TypeFor[corev1.PersistentVolumeClaim]()
}

// ID returns a string that is the same for two items if and only if their keys are.
func (k *Keys) ID(item *Node) string {
	switch len(k.Names) {
	case 0:
		return item.JSON()
	case 1:
		return KeyValue(item, k.Names[0])
	}
	values := make([]string, len(k.Names))
	for i, name := range k.Names {
		values[i] = KeyValue(item, name)
	}
	return strings.Join(values, "\x00")
}

// Pair returns, for each of items, the index of its counterpart among others,
// or -1. Nil Keys pair by position.
func (k *Keys) Pair(items, others []*Node) []int {
	pairs := make([]int, len(items))
	var byID map[string]int // built only if the lists are not in step
	missed := false
	for i, item := range items {
		switch {
		case k == nil && i >= len(others):
			pairs[i] = -1
		case k == nil, i < len(others) && k.ID(item) == k.ID(others[i]):
			pairs[i] = i
		default:
			if byID == nil {
				byID = make(map[string]int, len(others))
				for j, other := range others {
					byID[k.ID(other)] = j + 1
				}
			}
			pairs[i] = byID[k.ID(item)] - 1
			missed = missed || pairs[i] < 0
		}
	}
	if missed {
		k.pairDefaulted(items, others, pairs)
	}
	return pairs
}

// pairDefaulted pairs items that leave a key to a default which only their
// custom resource's schema knows, by the keys that they do set.
func (k *Keys) pairDefaulted(items, others []*Node, pairs []int) {
	taken := make([]bool, len(others))
	for _, j := range pairs {
		if j >= 0 {
			taken[j] = true
		}
	}
	unpaired := map[string]map[string][]int{} // by the keys that an item sets, and then by their values
	for i, item := range items {
		if pairs[i] >= 0 || kube.IsBuiltInType(item.Decl.Type()) {
			continue
		}
		set := Keys{}
		for _, name := range k.Names {
			if KeyValue(item, name) != "" {
				set.Names = append(set.Names, name)
			}
		}
		if len(set.Names) == 0 || len(set.Names) == len(k.Names) {
			continue
		}
		names := strings.Join(set.Names, ",")
		if unpaired[names] == nil {
			unpaired[names] = map[string][]int{}
			for j, other := range others {
				unpaired[names][set.ID(other)] = append(unpaired[names][set.ID(other)], j)
			}
		}
		for _, j := range unpaired[names][set.ID(item)] {
			if !taken[j] {
				pairs[i], taken[j] = j, true
				break
			}
		}
	}
}

// Counterparts returns, for each child of n, the child of other that stands for
// the same thing, or nil. List items are paired by keys.
func Counterparts(n, other *Node, keys *Keys) []*Node {
	counterparts := make([]*Node, len(n.Items()))
	if n == nil || other == nil || n.Kind != other.Kind {
		return counterparts
	}
	if n.Kind == Object {
		for i, child := range n.Children {
			counterparts[i] = other.Get(child.Name)
		}
		return counterparts
	}
	for i, j := range keys.Pair(n.Children, other.Children) {
		if j >= 0 {
			counterparts[i] = other.Children[j]
		}
	}
	return counterparts
}

// InOrder reports whether the result of Pair has the common items in the same order on both sides.
func InOrder(pairs []int) bool {
	last := -1
	for _, j := range pairs {
		if j >= 0 && j < last {
			return false
		}
		last = max(last, j)
	}
	return true
}
