package plan

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/oneof"
)

// We remove our part of a struct that we never asked for, and someone else has a part in it too.
// Theirs can stay if it makes sense alone. An fsGroup does, and a probe's timing does not.

// hasOthersField reports whether n has a field that would stay for a manager that we do not take over.
func (l *liveObject) hasOthersField(n *tree.Node) bool {
	return n.Any(func(n *tree.Node) bool { return l.owners(n) == updater || l.owners(n).include(applier) })
}

// losesPartOfItsCore is true of a probe that would lose its handler, or only the handler's path.
func (l *liveObject) losesPartOfItsCore(n *tree.Node) bool {
	return slices.ContainsFunc(coreOf(n), func(field *tree.Node) bool { return field.Any(l.isGivenUp) })
}

// losesItsCore is true of a probe that would lose its handler, and so be invalid.
func (l *liveObject) losesItsCore(n *tree.Node) bool {
	return slices.ContainsFunc(coreOf(n), func(field *tree.Node) bool {
		switch {
		case !field.Any(l.isGivenUp):
			return false
		case l.isAtomic(field):
			return true
		case field.Kind == tree.List:
			return !slices.ContainsFunc(field.Children, func(item *tree.Node) bool { return !l.isGivenUp(item) })
		}
		return l.losesItsCore(field) || !l.hasOthersField(field)
	})
}

// isGivenUp reports whether n itself is ours to remove, and no other applier asks for it.
func (l *liveObject) isGivenUp(n *tree.Node) bool {
	return l.owners(n).include(removable) && !l.subtreeOwners(n).include(applier)
}

// coreOf returns the fields of a struct that are required, are the chosen variant, or decide which others are allowed.
func coreOf(n *tree.Node) (core []*tree.Node) {
	rules := oneof.Of(n.Decl.Type())
	for _, field := range n.Children {
		isRequired := field.Decl != nil && !field.Decl.Optional
		isVariant := slices.ContainsFunc(rules.Unions, func(u oneof.Union) bool { return slices.Contains(slices.Concat(u...), field.Name) })
		isSwitch := slices.ContainsFunc(rules.Switches, func(s oneof.Switch) bool { return s.Field == field.Name })
		isPodSpec := kinds.StartsPods(n.Decl.Type()) && field.Name == "spec"
		if isRequired || isVariant || isSwitch || isPodSpec {
			core = append(core, field)
		}
	}
	return core
}
