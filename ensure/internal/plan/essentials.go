package plan

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/oneof"
)

// A struct is invalid without its essential fields, as a probe is without its handler. That decides what
// happens where we remove fields that we never asked for, and someone else has a part in the struct.
// If the struct is theirs, the essential fields stay. If not, their part goes with those.

// essentialsOf returns the fields of a struct that are required, are the chosen variant, or decide which others are allowed.
func essentialsOf(n *tree.Node) (essentials []*tree.Node) {
	rules := oneof.Of(n.Decl.Type())
	for _, field := range n.Children {
		isRequired := field.Decl != nil && !field.Decl.Optional
		isVariant := slices.ContainsFunc(rules.Unions, func(u oneof.Union) bool { return slices.Contains(slices.Concat(u...), field.Name) })
		isSwitch := slices.ContainsFunc(rules.Switches, func(s oneof.Switch) bool { return s.Field == field.Name })
		if isRequired || isVariant || isSwitch || kinds.IsRequired(n.Decl.Type(), field.Name) {
			essentials = append(essentials, field)
		}
	}
	return essentials
}

// changesEssentials reports whether n would lose any part of an essential field, such as the path of a probe's handler.
func (l *liveObject) changesEssentials(n *tree.Node) bool {
	return slices.ContainsFunc(essentialsOf(n), func(field *tree.Node) bool { return field.Any(l.isGivenUp) })
}

// lostEssentials returns the essential fields that would go, or be left invalid.
func (l *liveObject) lostEssentials(n *tree.Node) []*tree.Node {
	return slices.DeleteFunc(essentialsOf(n), l.staysValid)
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
	return len(l.lostEssentials(field)) == 0 && l.hasOthersField(field)
}

// spareEssentials keeps what a struct that stays cannot do without, such as the image of someone's sidecar.
func (r *removals) spareEssentials(n *tree.Node) {
	for _, field := range r.live.lostEssentials(n) {
		if !r.live.hasOurs(field) { // the apply removes ours in any case
			r.needed[field] = true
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
