package checksum

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// labelValues returns the index values of an object: "key" and "key=value" for each of its labels.
func labelValues(objectLabels map[string]string) []string {
	values := make([]string, 0, 2*len(objectLabels))
	for key, value := range objectLabels {
		values = append(values, key, key+"="+value)
	}
	return values
}

// requiredValues returns index values that every object matching sel has.
func requiredValues(sel labels.Selector) []string {
	var required []string
	requirements, _ := sel.Requirements()
	for _, r := range requirements {
		switch r.Operator() {
		case selection.Equals, selection.DoubleEquals, selection.In:
			if values := r.ValuesUnsorted(); len(values) == 1 {
				required = append(required, r.Key()+"="+values[0])
			} else {
				required = append(required, r.Key())
			}
		case selection.Exists, selection.GreaterThan, selection.LessThan:
			required = append(required, r.Key())
		default: // met by an object without the label
		}
	}
	return required
}

// A trackedSelector is one selector of one owner.
type trackedSelector struct {
	scope
	owner    types.NamespacedName
	labels   labels.Selector
	text     string
	required []string // the requiredValues of labels
	under    string   // the one of them that it is indexed under, or "" if there is none
}

type scopedValue struct {
	scope
	value string
}

// A selectorIndex holds each selector under the rarest label that it requires.
type selectorIndex struct {
	byValue    map[scopedValue]sets.Set[*trackedSelector]
	requiredBy map[scopedValue]int // how many selectors require the value
}

// rarest returns the one of values that the fewest selectors require, or "" if there is none.
func (x *selectorIndex) rarest(in scope, values []string) string {
	if len(values) == 0 {
		return ""
	}
	return slices.MinFunc(values, func(a, b string) int {
		return cmp.Compare(x.requiredBy[scopedValue{in, a}], x.requiredBy[scopedValue{in, b}])
	})
}

func (x *selectorIndex) add(sel *trackedSelector) {
	if x.byValue == nil {
		x.byValue, x.requiredBy = map[scopedValue]sets.Set[*trackedSelector]{}, map[scopedValue]int{}
	}
	sel.under = x.rarest(sel.scope, sel.required)
	key := scopedValue{sel.scope, sel.under}
	if x.byValue[key] == nil {
		x.byValue[key] = sets.New[*trackedSelector]()
	}
	x.byValue[key].Insert(sel)
	for _, value := range sel.required {
		x.requiredBy[scopedValue{sel.scope, value}]++
	}
}

func (x *selectorIndex) remove(sel *trackedSelector) {
	if key := (scopedValue{sel.scope, sel.under}); x.byValue[key].Delete(sel).Len() == 0 {
		delete(x.byValue, key)
	}
	for _, value := range sel.required {
		key := scopedValue{sel.scope, value}
		if x.requiredBy[key]--; x.requiredBy[key] == 0 {
			delete(x.requiredBy, key)
		}
	}
}

// owners returns the owner of each selector that matches objectLabels.
func (x *selectorIndex) owners(in scope, objectLabels labels.Set) []types.NamespacedName {
	var owners []types.NamespacedName
	for _, value := range append(labelValues(objectLabels), "") {
		for sel := range x.byValue[scopedValue{in, value}] {
			if sel.labels.Matches(objectLabels) {
				owners = append(owners, sel.owner)
			}
		}
	}
	return owners
}
