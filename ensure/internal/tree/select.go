package tree

import (
	"fmt"
	"slices"
	"strings"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// Select returns the nodes that the path leads to from n.
func (p Path) Select(n *Node) []*Node {
	var found []*Node
	p.Follow(n, func(v Visit) {
		if v.IsTarget {
			found = append(found, v.Node)
		}
	})
	return found
}

// First returns the first node that the path leads to from n, or nil.
func (p Path) First(n *Node) *Node {
	found := p.Select(n)
	if len(found) == 0 {
		return nil
	}
	return found[0]
}

// A Visit is a node on a path's way.
type Visit struct {
	Node      *Node
	IsTarget  bool         // the path ends here
	HasTarget bool         // the path ends at something in it
	Matches   []kube.Match // what the path asks of this list's items
}

// Follow visits each node that the path reaches from n, children first. It reports whether it reached its end.
func (p Path) Follow(n *Node, visit func(Visit)) bool {
	if n == nil {
		return false
	}
	if len(p) == 0 {
		visit(Visit{Node: n, IsTarget: true})
		return true
	}
	step, arrived := p[0], false
	switch {
	case step.form == byName:
		arrived = p[1:].Follow(n.Get(step.name), visit)
	case step.appliesTo(n):
		for i, child := range n.Children {
			if step.selects(i, child) && p[1:].Follow(child, visit) {
				arrived = true
			}
		}
	}
	visit(Visit{Node: n, HasTarget: arrived, Matches: step.match})
	return arrived
}

func (s Step) appliesTo(parent *Node) bool {
	switch s.form {
	case everything:
		return true
	case byPattern:
		return parent.Kind == Object
	}
	return parent.Kind == List
}

func (s Step) selects(index int, child *Node) bool {
	switch s.form {
	case byIndex:
		return s.index == index
	case byPattern:
		return matchesPattern(s.name, child.Name)
	}
	return !slices.ContainsFunc(s.match, func(m kube.Match) bool {
		if m.IsPattern {
			return !matchesPattern(m.Value, KeyValue(child, m.Field))
		}
		return KeyValue(child, m.Field) != m.Value
	})
}

// matchesPattern is not path.Match, whose star stops at the slash in example.com/key.
func matchesPattern(pattern, text string) bool {
	start, pattern, hasStar := strings.Cut(pattern, "*")
	text, ok := strings.CutPrefix(text, start)
	if !ok || !hasStar {
		return ok && text == ""
	}
	for {
		part, rest, hasStar := strings.Cut(pattern, "*")
		if !hasStar {
			return strings.HasSuffix(text, part)
		}
		_, text, ok = strings.Cut(text, part)
		if !ok {
			return false
		}
		pattern = rest
	}
}

// Renamed returns the path with the field at index called to in place of from, or nil if it is not called from.
func (p Path) Renamed(index int, from, to string) Path {
	if index < 0 || p[index].form != byName || p[index].name != from {
		return nil
	}
	renamed := slices.Clone(p)
	renamed[index].name = to
	return renamed
}

// Check returns an error if no value of the declared type can have the path.
// A part whose type is not known allows anything.
func (p Path) Check(decl *kube.Decl) error {
	for i := range p {
		if decl == nil || decl.Is(kube.Interface) || decl.Is(kube.Marshaler) {
			return nil
		}
		var err error
		decl, err = p.checkStep(i, decl)
		if err != nil {
			return err
		}
	}
	return nil
}

// checkStep returns the declaration of what step i leads to.
func (p Path) checkStep(i int, decl *kube.Decl) (*kube.Decl, error) {
	step, isLast := p[i], i == len(p)-1
	here := p[:i].String()
	if i == 0 {
		here = "the object"
	}
	switch {
	case decl.Is(kube.List):
		if step.form == byName || step.form == byPattern {
			return nil, fmt.Errorf("%s is a list; choose its items with [name=value], [0] or [*]", here)
		}
		if decl.Keys != nil && !isLast && slices.Contains(decl.Keys.Names, p[i+1].name) {
			return nil, fmt.Errorf("%s identifies the items of %s; ignore the whole item", p[i+1].name, here)
		}
		for _, match := range step.match {
			if match.Field == "name" && IsNamedByMetadata(decl.Elem) {
				continue
			}
			if decl.Elem.Is(kube.Struct) && decl.Elem.Field(match.Field) == nil {
				return nil, fmt.Errorf("the items of %s have no field %q", here, match.Field)
			}
		}
		return decl.Elem, nil
	case step.form == byIndex || step.form == byMatch:
		return nil, fmt.Errorf("%s is not a list", here)
	case decl.Is(kube.Map):
		if decl.Elem.Is(kube.String) && !isLast {
			return nil, fmt.Errorf(`%s has nothing in it; write a key with dots as ["example.com/key"]`, p[:i+1])
		}
		return decl.Elem, nil
	case step.form == everything:
		return nil, fmt.Errorf("%s is not a list", here)
	case step.form == byPattern:
		return nil, fmt.Errorf("%s is not a map", here)
	case decl.Field(step.name) == nil:
		return nil, fmt.Errorf("%s has no field %q", here, step.name)
	}
	return decl.Field(step.name), nil
}
