package plan

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// The old manager has applied backup.bucket, and nobody owns backup.schedule. If that is a default, it must go with the
// struct, or backups would stay on. If a webhook has generated it, it must stay.
//
// The server can tell, by two dry runs without that field. A default is there again after an update, unlike what a webhook sets
// only on create. It is the same after a create, unlike what a webhook generates and then carries over.

// goesWithItsDefaults reports whether n is a struct of the old manager's, of which only defaults would be left.
// If the server is yet to be asked, it notes the question and reports false.
func (r *removals) goesWithItsDefaults(n *tree.Node) bool {
	mayBeOptionalStruct := !n.Decl.Is(kube.Map)
	if r.intent.IsBuiltIn() { // where one without a pointer is always there
		mayBeOptionalStruct = n.Decl.IsStructPointer()
	}
	isOldStruct := n.Kind == tree.Object && !n.IsItem() && mayBeOptionalStruct && r.live.wasMadeByTakenOver(n)
	if !isOldStruct || r.live.hasOthersField(n) || r.mustSpareAPart(n) {
		return false
	}
	found := r.live.fields[n].defaulted
	if !found.isKnown() && !tree.Equal(n, r.live.withoutUnowned(n)) {
		r.mayBeDefaulted[n] = true
	}
	return found == yes
}

// withoutUnowned returns a copy of n that has only what some manager has a part in.
func (l *liveObject) withoutUnowned(n *tree.Node) *tree.Node {
	if l.isAtomic(n) && l.fields[n].sentEmpty != yes {
		return n
	}
	rest := n.Shell()
	for _, child := range n.Children {
		if l.subtreeOwners(child) != 0 {
			rest.Children = append(rest.Children, l.withoutUnowned(child))
		}
	}
	return rest
}

func (l *liveObject) markDefaulted(answers []Answer) {
	for _, answer := range answers {
		if n := answer.path.First(l.root); n != nil {
			o := l.fields[n]
			o.defaulted = answer.finding
			l.fields[n] = o
		}
	}
}

// A DefaultsCheck asks the server which structs have only defaults beside their owned fields.
type DefaultsCheck struct {
	// Patch is a JSON merge patch, and Create the object after it. Both are to be sent as dry runs.
	Patch, Create *tree.Node
	intent        *Intent
	structs       map[*tree.Node]tree.Path
}

// defaultsCheck returns nil if there is nothing to ask.
func (r *removals) defaultsCheck() *DefaultsCheck {
	structs := r.live.askable(r.mayBeDefaulted)
	if len(structs) == 0 {
		return nil
	}
	var strip func(n *tree.Node) *tree.Node
	strip = func(n *tree.Node) *tree.Node {
		if structs[n] != nil {
			return r.live.withoutUnowned(n)
		}
		stripped := n.Shell()
		stripped.Children = slices.Clone(n.Children)
		for index, child := range n.Children {
			stripped.Children[index] = strip(child)
		}
		return stripped
	}
	stripped := strip(r.live.root)
	return &DefaultsCheck{Patch: mergePatch(r.live.root, stripped), Create: stripped, intent: r.intent, structs: structs}
}

// Answers returns what to add to Observed.Defaulted. A reply is nil if the server has refused, which proves no default.
func (c *DefaultsCheck) Answers(updated, created client.Object) (answers []Answer, err error) {
	var afterUpdate, afterCreate *tree.Node
	if updated != nil && created != nil {
		if afterUpdate, err = c.intent.TreeOf(updated); err != nil {
			return nil, err
		}
		if afterCreate, err = c.intent.TreeOf(created); err != nil {
			return nil, err
		}
	}
	for n, path := range c.structs {
		isBack := afterUpdate != nil && tree.Equal(n, path.First(afterUpdate)) && path.First(afterCreate).Contains(n)
		answers = append(answers, newAnswer(path, isBack))
	}
	return answers, nil
}
