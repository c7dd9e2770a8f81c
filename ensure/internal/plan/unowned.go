package plan

import (
	"slices"
	"strings"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// A webhook's fields, defaults, and keys applied as stringData are in no entry of managedFields.
// They stay when the last owned field beside them goes, unless they belong to a struct that goes.

// takesUnowned reports whether the caller has asked for such fields to go with the last owned one beside them.
func (r *removals) takesUnowned() bool {
	return slices.Contains(r.intent.request.TakeOver, marks.UnownedManager)
}

// takesUnownedRest reports whether n goes because it loses its last owned field, and the caller does not want the rest.
func (r *removals) takesUnownedRest(n *tree.Node) bool {
	return r.takesUnowned() && r.losesAPart(n) && !r.mustSpareAPart(n) && !r.keepsOwnedField(n)
}

// keepsOwnedField reports whether something in n stays for another manager.
func (r *removals) keepsOwnedField(n *tree.Node) bool {
	switch {
	case r.remove[n]:
		return false
	case r.live.fields[n].hasUnseenField:
		return true
	case n.IsItem(), r.live.isAtomic(n):
		return r.live.owners(n)&^us != 0 && !r.disclaimed[n]
	}
	return slices.ContainsFunc(n.Children, r.keepsOwnedField)
}

// isCreatedWithoutUs reports whether a new custom resource would have n too, with just fields that nobody
// owns here. That tells a map into which a webhook has put a key from a struct that has defaults.
func (r *removals) isCreatedWithoutUs(n *tree.Node) bool {
	if r.intent.IsBuiltIn() || r.takesUnowned() || tree.Equal(n, r.live.withoutUnowned(n)) {
		return false
	}
	if r.intent.fresh == nil {
		r.needsFresh = true
		return false
	}
	path, isNamed := r.live.askable(nodeSet{n: true})[n]
	created := path.First(r.intent.fresh)
	return isNamed && len(created.Items()) > 0 && r.live.hasUnowned(n, created)
}

// hasUnowned reports whether n has each field of other, and none of those is ours.
func (l *liveObject) hasUnowned(n, other *tree.Node) bool {
	if n == nil || !l.hasOurs(n) || l.isAtomic(n) {
		return n != nil && !l.hasOurs(n)
	}
	for index, counterpart := range tree.Counterparts(other, n, n.Keys) {
		if !l.hasUnowned(counterpart, other.Children[index]) {
			return false
		}
	}
	return true
}

func (r *removals) losesAPart(n *tree.Node) bool {
	return !r.remove[n] && n.Any(func(n *tree.Node) bool { return r.remove[n] })
}

// hasUnownedEntry reports whether n is a map or keyed list with an entry that nobody owns, or only groups such ones, as resources does.
// Only Kubernetes' own structs count. In a custom resource's, a whole map can be a default.
func (l *liveObject) hasUnownedEntry(n *tree.Node) bool {
	switch {
	case l.isAtomic(n):
		return false
	case n.Kind == tree.List, n.Decl.Is(kube.Map):
		return slices.ContainsFunc(n.Children, func(entry *tree.Node) bool { return l.subtreeOwners(entry) == 0 })
	}
	isGroup := n.Decl.Is(kube.Struct) && !n.Decl.IsStructPointer() && len(essentialsOf(n)) == 0
	return isGroup && strings.HasPrefix(n.Decl.Type().PkgPath(), "k8s.io/") && slices.ContainsFunc(n.Children, l.hasUnownedEntry)
}
