package intent

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// Ignored says which nodes of one tree are to be left as they are. The nil one has none.
type Ignored map[*tree.Node]ignoreMark

type ignoreMark struct {
	ignored    bool
	hasIgnored bool       // something in it is ignored
	chosenBy   *tree.Keys // the fields by which an ignored path picks items of this list
}

// FindIgnored finds what the caller ignores, and what more paths lead to.
func (i *Intent) FindIgnored(root *tree.Node, more ...tree.Path) Ignored {
	paths := slices.Concat(i.Ignore, more)
	if len(paths) == 0 && !i.request.CreateOnly {
		return nil
	}
	found := FindPaths(root, paths)
	found.add(tree.Visit{Node: root, IsTarget: i.request.CreateOnly})
	return found
}

// FindPaths marks what the paths lead to as if it were ignored.
func FindPaths(root *tree.Node, paths []tree.Path) Ignored {
	found := Ignored{}
	for _, path := range paths {
		path.Follow(root, found.add)
	}
	return found
}

func (f Ignored) add(visit tree.Visit) {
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

// Is reports whether n is ignored. An absent node is not.
func (f Ignored) Is(n *tree.Node) bool { return f[n].ignored }

// Within reports whether something in n is ignored.
func (f Ignored) Within(n *tree.Node) bool { return f[n].hasIgnored }

// ChosenBy returns the fields by which an ignored path picks items of a list, or nil.
func (f Ignored) ChosenBy(list *tree.Node) *tree.Keys { return f[list].chosenBy }

// Without returns n less its ignored fields, or nil if nothing is left. It
// returns n itself if nothing in it is ignored.
func (f Ignored) Without(n *tree.Node) *tree.Node {
	if n == nil || f.Is(n) {
		return nil
	}
	if !f.Within(n) {
		return n
	}
	rest := n.Shell()
	for _, child := range n.Children {
		child = f.Without(child)
		if child != nil {
			rest.Children = append(rest.Children, child)
		}
	}
	if len(rest.Children) == 0 && !n.IsItem() {
		return nil
	}
	return rest
}

// Ignores reports whether the caller ignores the field at path, or something around it.
func (i *Intent) Ignores(path tree.Path) bool {
	return i.request.CreateOnly || slices.ContainsFunc(i.Ignore, path.IsWithin)
}

// mayIgnoreInAtomic reports whether a create may put an ignored field into an
// atomic value. Until there are managedFields, any map in the spec may be one.
func (i *Intent) mayIgnoreInAtomic() bool {
	if len(i.Ignore) == 0 {
		return false
	}
	return i.Full.Get("spec").Any(func(n *tree.Node) bool {
		isAtomicList := n.Kind == tree.List && n.Keys == nil
		mayBeAtomic := isAtomicList || n.Decl == nil || n.Decl.Is(kube.Map)
		return mayBeAtomic && i.Ignored.Within(n)
	})
}
