package plan

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/oneof"
)

// A struct cannot be parted from its core, as a probe cannot from its handler. That decides what
// happens where we remove fields that we never asked for, and someone else has a part in the struct.
// If it is theirs, the core stays. If not, their part goes with the core.

// coreOf returns the fields of a struct that are required, are the chosen variant, or decide which others are allowed.
func coreOf(n *tree.Node) (core []*tree.Node) {
	rules := oneof.Of(n.Decl.Type())
	for _, field := range n.Children {
		isRequired := field.Decl != nil && !field.Decl.Optional
		isVariant := slices.ContainsFunc(rules.Unions, func(u oneof.Union) bool { return slices.Contains(slices.Concat(u...), field.Name) })
		isSwitch := slices.ContainsFunc(rules.Switches, func(s oneof.Switch) bool { return s.Field == field.Name })
		if isRequired || isVariant || isSwitch || kinds.IsRequired(n.Decl.Type(), field.Name) {
			core = append(core, field)
		}
	}
	return core
}

// changesCore is true of a probe that would lose its handler, or only the handler's path.
func (l *liveObject) changesCore(n *tree.Node) bool {
	return slices.ContainsFunc(coreOf(n), func(field *tree.Node) bool { return field.Any(l.isGivenUp) })
}

// lostCore returns the fields of the core that would go, or be left invalid.
func (l *liveObject) lostCore(n *tree.Node) []*tree.Node {
	return slices.DeleteFunc(coreOf(n), l.staysValid)
}

func (l *liveObject) staysValid(field *tree.Node) bool {
	switch {
	case !field.Any(l.isGivenUp):
		return true
	case l.isAtomic(field):
		return false
	case field.Kind == tree.List:
		return slices.ContainsFunc(field.Children, func(item *tree.Node) bool { return !l.isGivenUp(item) })
	}
	return len(l.lostCore(field)) == 0 && l.hasOthersField(field)
}

// spareCore is for a struct that stays, such as someone's sidecar whose image the old operator has changed.
func (l *leftovers) spareCore(n *tree.Node) {
	for _, field := range l.live.lostCore(n) {
		if !l.live.hasOurs(field) { // the apply removes ours in any case
			l.needed[field] = true
		}
	}
}

// isGivenUp reports whether n itself is ours to remove, and no other applier asks for it.
func (l *liveObject) isGivenUp(n *tree.Node) bool {
	return l.owners(n).include(removable) && !l.subtreeOwners(n).include(applier)
}

// hasOthersField reports whether n has a field that would stay for a manager that we do not take over.
func (l *liveObject) hasOthersField(n *tree.Node) bool {
	return n.Any(func(n *tree.Node) bool {
		return l.owners(n) == updater || l.owners(n).include(applier) || l.fields[n].hasUnseenField
	})
}
