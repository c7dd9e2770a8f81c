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
// The server can tell. After a dry run that removes it, a default is there again.

// hasOnlyDefaultsLeft reports whether n is a struct of the old manager's, in which all that is not that manager's is known to be a default.
func (l *leftovers) hasOnlyDefaultsLeft(n *tree.Node) bool {
	isOptionalStruct := !n.Decl.Is(kube.Map)
	if l.intent.isBuiltIn() { // where one without a pointer is always there
		isOptionalStruct = n.Decl.IsStructPointer()
	}
	if n.Kind != tree.Object || n.IsItem() || !isOptionalStruct || !l.live.wasMadeByTakenOver(n) || l.live.hasOthersField(n) {
		return false
	}
	found := l.live.fields[n].defaulted
	if !found.isKnown() && !tree.Equal(n, l.live.withoutUnowned(n)) {
		l.mayBeDefaulted[n] = true
	}
	return found == yes
}

// withoutUnowned returns a copy of n that has only what some manager has a part in.
func (l *liveObject) withoutUnowned(n *tree.Node) *tree.Node {
	if l.isAtomic(n) && l.fields[n].hollow != yes {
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
		if n := answer.Path.First(l.root); n != nil {
			o := l.fields[n]
			o.defaulted = answer.finding
			l.fields[n] = o
		}
	}
}

// A DefaultsCheck asks the server which structs have only defaults beside their owned fields.
type DefaultsCheck struct {
	// Patch is a JSON merge patch, to be sent as a dry run.
	Patch   *tree.Node
	intent  *Intent
	structs map[*tree.Node]tree.Path
}

// defaultsCheck returns nil if there is nothing to ask.
func (l *leftovers) defaultsCheck() *DefaultsCheck {
	structs := l.live.askable(l.mayBeDefaulted)
	if len(structs) == 0 {
		return nil
	}
	var strip func(n *tree.Node) *tree.Node
	strip = func(n *tree.Node) *tree.Node {
		if structs[n] != nil {
			return l.live.withoutUnowned(n)
		}
		stripped := n.Shell()
		stripped.Children = slices.Clone(n.Children)
		for index, child := range n.Children {
			stripped.Children[index] = strip(child)
		}
		return stripped
	}
	return &DefaultsCheck{Patch: mergePatch(l.live.root, strip(l.live.root)), intent: l.intent, structs: structs}
}

// Answers returns what to add to Observed.Defaulted. reply is nil if the server has refused the patch, which proves no default.
func (c *DefaultsCheck) Answers(reply client.Object) (answers []Answer, err error) {
	after := &liveObject{}
	if reply != nil {
		if after, err = c.intent.read(reply); err != nil {
			return nil, err
		}
	}
	for n, path := range c.structs {
		answers = append(answers, newAnswer(path, reply != nil && tree.Equal(n, path.First(after.root))))
	}
	return answers, nil
}
