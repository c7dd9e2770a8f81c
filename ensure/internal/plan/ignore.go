package plan

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// ignoredFields says which nodes of one tree are to be left as they are. The nil one has none.
type ignoredFields map[*tree.Node]ignoreMark

type ignoreMark struct {
	ignored    bool
	hasIgnored bool       // something in it is ignored
	chosenBy   *tree.Keys // the fields by which an ignored path picks items of this list
}

// findIgnored finds what the caller ignores, and what more paths lead to.
func (i *Intent) findIgnored(root *tree.Node, more ...tree.Path) ignoredFields {
	paths := slices.Concat(i.request.Ignore, more)
	if len(paths) == 0 && !i.request.CreateOnly {
		return nil
	}
	marks := findPaths(root, paths)
	marks.add(tree.Visit{Node: root, IsTarget: i.request.CreateOnly})
	return marks
}

// findPaths marks what the paths lead to as if it were ignored.
func findPaths(root *tree.Node, paths []tree.Path) ignoredFields {
	marks := ignoredFields{}
	for _, path := range paths {
		path.Follow(root, marks.add)
	}
	return marks
}

func (f ignoredFields) add(visit tree.Visit) {
	mark := f[visit.Node]
	mark.ignored = mark.ignored || visit.IsTarget
	mark.hasIgnored = mark.hasIgnored || visit.HasTarget
	for _, match := range visit.Matches {
		if mark.chosenBy == nil {
			mark.chosenBy = &tree.Keys{}
		}
		if !slices.Contains(mark.chosenBy.Names, match.Field) {
			mark.chosenBy.Names = append(mark.chosenBy.Names, match.Field)
		}
	}
	f[visit.Node] = mark
}

// is and within are false for an absent node.

func (f ignoredFields) is(n *tree.Node) bool { return f[n].ignored }

func (f ignoredFields) within(n *tree.Node) bool { return f[n].hasIgnored }

// without returns n less its ignored fields, or nil if nothing is left. It
// returns n itself if nothing in it is ignored.
func (f ignoredFields) without(n *tree.Node) *tree.Node {
	if n == nil || f.is(n) {
		return nil
	}
	if !f.within(n) {
		return n
	}
	rest := n.Shell()
	for _, child := range n.Children {
		child = f.without(child)
		if child != nil {
			rest.Children = append(rest.Children, child)
		}
	}
	if len(rest.Children) == 0 && !n.IsItem() {
		return nil
	}
	return rest
}

// ignores reports whether the caller ignores the field at path, or something around it.
func (i *Intent) ignores(path tree.Path) bool {
	return i.request.CreateOnly || slices.ContainsFunc(i.request.Ignore, path.IsWithin)
}

// mayIgnoreInAtomic reports whether a create may put an ignored field into an
// atomic value. Until there are managedFields, any map in the spec may be one.
func (i *Intent) mayIgnoreInAtomic() bool {
	if len(i.request.Ignore) == 0 {
		return false
	}
	return i.full.Get("spec").Any(func(n *tree.Node) bool {
		isAtomicList := n.Kind == tree.List && n.Keys == nil
		mayBeAtomic := isAtomicList || n.Decl == nil || n.Decl.Is(kube.Map)
		return mayBeAtomic && i.ignored.within(n)
	})
}
