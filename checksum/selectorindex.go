package checksum

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
)

// A selectorIndex finds the selectors that match an object without trying them all.
//
// It is a trie. A selector sits at the end of the path spelt by the labels that it
// demands, and a search follows only labels that the object has. Filing a selector
// under just one of its labels would not do, since thousands may share that one.
type selectorIndex struct {
	roots map[scope]*node
	// users counts the selectors that demand a term.
	users map[scopedTerm]int
}

type node struct {
	children map[term]*node
	groups   map[string]*group // by the selector's text
}

// A group is the owners that have the same selector.
type group struct {
	selector labels.Selector
	owners   sets.Set[types.NamespacedName]
}

// A term is a label that an object must have.
type term struct {
	key, value string
	anyValue   bool
}

type scopedTerm struct {
	scope
	term
}

// A step is the terms of which an object must have one.
type step []term

type trackedSelector struct {
	scope  scope
	labels labels.Selector
	text   string
	path   []step
}

func newTrackedSelector(namespace string, sel selector) trackedSelector {
	return trackedSelector{scope{sel.kind, namespace}, sel.labels, sel.labels.String(), pathOf(sel.labels)}
}

// maxBranches bounds the product of several "in" requirements.
const maxBranches = 64

// pathOf returns steps that every matching object satisfies. They only narrow the
// search, so leaving out or widening a requirement is safe.
func pathOf(sel labels.Selector) []step {
	requirements, _ := sel.Requirements()
	requirements = slices.SortedStableFunc(slices.Values(requirements), func(a, b labels.Requirement) int {
		return cmp.Compare(a.Key(), b.Key())
	})
	var path []step
	branches := 1
	for _, r := range requirements {
		switch r.Operator() {
		case selection.Equals, selection.DoubleEquals, selection.In:
			values := r.Values().List()
			if len(values) == 0 || (len(values) > 1 && branches > 1 && branches*len(values) > maxBranches) {
				path = append(path, step{{key: r.Key(), anyValue: true}})
				continue
			}
			branches *= len(values)
			choice := make(step, len(values))
			for i, value := range values {
				choice[i] = term{key: r.Key(), value: value}
			}
			path = append(path, choice)
		case selection.Exists, selection.GreaterThan, selection.LessThan:
			path = append(path, step{{key: r.Key(), anyValue: true}})
		default: // met by an object without the label
		}
	}
	return path
}

// add reports whether owner did not have sel yet.
func (x *selectorIndex) add(sel trackedSelector, owner types.NamespacedName) bool {
	if x.roots == nil {
		x.roots, x.users = map[scope]*node{}, map[scopedTerm]int{}
	}
	if x.roots[sel.scope] == nil {
		x.roots[sel.scope] = &node{}
	}
	added := x.roots[sel.scope].add(sel.path, sel, owner)
	if added {
		x.count(sel, 1)
	}
	return added
}

// remove undoes an add that reported true.
func (x *selectorIndex) remove(sel trackedSelector, owner types.NamespacedName) {
	if x.roots[sel.scope].remove(sel.path, sel.text, owner) {
		delete(x.roots, sel.scope)
	}
	x.count(sel, -1)
}

func (x *selectorIndex) count(sel trackedSelector, delta int) {
	for _, s := range sel.path {
		key := scopedTerm{sel.scope, s.common()}
		if x.users[key] += delta; x.users[key] == 0 {
			delete(x.users, key)
		}
	}
}

// common returns a term that every object satisfying s has.
func (s step) common() term {
	if len(s) == 1 {
		return s[0]
	}
	return term{key: s[0].key, anyValue: true}
}

// rarest returns the term of path that the fewest selectors demand.
func (x *selectorIndex) rarest(in scope, path []step) term {
	return slices.MinFunc(path, func(a, b step) int {
		return cmp.Compare(x.users[scopedTerm{in, a.common()}], x.users[scopedTerm{in, b.common()}])
	}).common()
}

// match calls found with the owners of each selector that matches objectLabels.
func (x *selectorIndex) match(in scope, objectLabels labels.Set, found func(sets.Set[types.NamespacedName])) {
	x.roots[in].match(objectLabels, found)
}

func (n *node) add(path []step, sel trackedSelector, owner types.NamespacedName) (added bool) {
	if len(path) == 0 {
		if n.groups == nil {
			n.groups = map[string]*group{}
		}
		if n.groups[sel.text] == nil {
			n.groups[sel.text] = &group{selector: sel.labels, owners: sets.New[types.NamespacedName]()}
		}
		owners := n.groups[sel.text].owners
		added = !owners.Has(owner)
		owners.Insert(owner)
		return added
	}
	if n.children == nil {
		n.children = map[term]*node{}
	}
	for _, t := range path[0] {
		if n.children[t] == nil {
			n.children[t] = &node{}
		}
		added = n.children[t].add(path[1:], sel, owner) || added
	}
	return added
}

// remove reports whether it left n empty.
func (n *node) remove(path []step, text string, owner types.NamespacedName) bool {
	if n == nil {
		return true
	}
	if len(path) == 0 {
		if g := n.groups[text]; g != nil && g.owners.Delete(owner).Len() == 0 {
			delete(n.groups, text)
		}
	} else {
		for _, t := range path[0] {
			if n.children[t].remove(path[1:], text, owner) {
				delete(n.children, t)
			}
		}
	}
	return len(n.groups) == 0 && len(n.children) == 0
}

func (n *node) match(objectLabels labels.Set, found func(sets.Set[types.NamespacedName])) {
	if n == nil {
		return
	}
	for _, g := range n.groups {
		if g.selector.Matches(objectLabels) {
			found(g.owners)
		}
	}
	if len(n.children) == 0 {
		return
	}
	for key, value := range objectLabels {
		n.children[term{key: key, value: value}].match(objectLabels, found)
		n.children[term{key: key, anyValue: true}].match(objectLabels, found)
	}
}
