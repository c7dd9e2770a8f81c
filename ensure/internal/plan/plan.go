package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Plan is an intent set against one live object.
type Plan struct {
	intent  *Intent
	object  client.Object
	entries []metav1.ManagedFieldsEntry
	ours    int // the index of our entry, or -1

	live      *tree.Node
	want      *tree.Node // what the apply sends; nil until our entry is marked
	allMarked bool
	emptied   []*tree.Node // live structs and maps that lose all their fields, but stay
}

// Against reads live. It does not modify it.
func (i *Intent) Against(live client.Object) (*Plan, error) {
	content, err := i.arena.Of(live, i.builtIn)
	if err != nil {
		return nil, err
	}
	p := &Plan{intent: i, object: live, entries: live.GetManagedFields(), live: content}
	i.seen = append(i.seen, content)
	p.ours = OurEntry(p.entries, i.Manager)
	return p, nil
}

// OurEntry returns the index of the manager's apply entry, or -1.
func OurEntry(entries []metav1.ManagedFieldsEntry, manager string) int {
	return slices.IndexFunc(entries, func(e metav1.ManagedFieldsEntry) bool {
		return e.Manager == manager && e.Operation == metav1.ManagedFieldsOperationApply && e.Subresource == ""
	})
}

// blind reports whether the live object shows no managedFields.
func (p *Plan) blind() bool { return len(p.entries) == 0 }

func (p *Plan) markOurs() error {
	if p.ours < 0 || p.live.Under&tree.Ours != 0 {
		return nil
	}
	return fieldset.Mark(p.live, p.entries, p.ours, tree.Ours)
}

// resolve works out what the apply sends. It marks the other managers' fields
// only if that needs them, or if all is set.
func (p *Plan) resolve(all bool) error {
	if err := p.markOurs(); err != nil {
		return err
	}
	i := p.intent
	if all = all || len(i.Ignore) > 0 || i.CreateOnly || slices.ContainsFunc(p.entries, p.yields); all && !p.allMarked {
		if err := p.markOthers(); err != nil {
			return err
		}
		p.allMarked = true
	}
	if p.want != nil {
		return nil
	}
	i.markIgnored(p.live)
	for _, path := range p.unset(i.kind.Kept, i.kind.Assigned) {
		path.Ignore(p.live)
		for _, n := range path.Select(p.live) {
			n.Released = n.Under&tree.Ours != 0
		}
	}
	p.want = i.carry(p.live, p.blind())
	return nil
}

// unset returns those of the paths that the intent leaves out.
func (p *Plan) unset(lists ...[]tree.Path) []tree.Path {
	return slices.DeleteFunc(slices.Concat(lists...), func(path tree.Path) bool { return len(path.Select(p.intent.full)) > 0 })
}

// Inheritance returns what a replacement of the live object takes from it: its
// ignored fields and its replica count. It is nil if there are none.
func (i *Intent) Inheritance(live client.Object) (*tree.Node, error) {
	p, err := i.Against(live)
	if err != nil {
		return nil, err
	}
	for index := range p.entries { // for the keys of lists
		if err := fieldset.Mark(p.live, p.entries, index, tree.Updater); err != nil {
			return nil, err
		}
	}
	for _, path := range append(p.unset(i.kind.Kept), i.Ignore...) {
		path.Ignore(p.live)
	}
	if !p.live.Shelters && !i.full.Shelters {
		return nil, nil
	}
	return p.live, nil
}

// Data names what deleting the live object would destroy, or returns "".
func (p *Plan) Data() string {
	if p.intent.kind.Data == nil {
		return ""
	}
	return p.intent.kind.Data(p.live)
}

// KeepsPods reports whether a replacement can take over the live object's pods.
func (p *Plan) KeepsPods() bool {
	return p.intent.kind.KeepsPods != nil && p.intent.kind.KeepsPods(p.want, p.live)
}

// Unsafe says why the live object must not be replaced by this content, or returns "".
func (p *Plan) Unsafe(replacement *tree.Node) string {
	if p.intent.kind.Unsafe == nil {
		return ""
	}
	return p.intent.kind.Unsafe(replacement, p.intent.managed, p.live)
}

// WithoutHeld returns a copy of replacement without the values, such as node
// ports, that it can have only once the live object is gone.
func (p *Plan) WithoutHeld(replacement *tree.Node) *tree.Node {
	var held []string
	replacement = replacement.Clone()
	for _, rule := range p.intent.kind.Exclusive {
		for _, n := range rule.Path.Select(p.live) {
			held = append(held, n.Text)
		}
		if rule.Allowed(replacement) {
			rule.Path.Ignore(replacement)
		}
	}
	replacement.Walk(func(n *tree.Node) {
		n.Children = slices.DeleteFunc(n.Children, func(c *tree.Node) bool { return c.Ignored && slices.Contains(held, c.Text) })
	})
	return replacement
}

// HasPods reports whether the live object has a pod template.
func (p *Plan) HasPods() bool {
	return p.live.Any(func(n *tree.Node) bool { return kinds.StartsPods(n.Decl.Type()) })
}
