package plan

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/oneof"
)

// mine are the roles whose fields go when the intent does not have them.
const mine = tree.Ours | tree.Yielding

func goes(n *tree.Node) bool { return n.Goes }

// findLeftovers marks the live fields that a fresh create would not have, apart
// from what others added: those we dropped, and those in the way of what we want.
func (p *Plan) findLeftovers() {
	if p.live.Wanted {
		return
	}
	p.compare(p.want, p.live)
	for _, reference := range p.live.Get("metadata", "ownerReferences").Items() {
		reference.Goes = reference.Goes || p.intent.isDisowned(reference)
	}
}

func (p *Plan) compare(want, live *tree.Node) {
	live.Wanted = true
	if want.Kind != live.Kind || live.Ignored || live.Kind == tree.List && live.Keys == nil {
		return
	}
	for index, counterpart := range tree.Counterparts(want, live, live.Keys) {
		if counterpart != nil {
			p.compare(want.Children[index], counterpart)
		}
	}
	p.sweep(want, live)
	if len(want.Children) == 0 && allGo(live) && live.Granular {
		p.emptied = append(p.emptied, live)
	}
}

// sweep handles the children of live that want lacks. want is nil if it lacks live too.
func (p *Plan) sweep(want, live *tree.Node) {
	for _, child := range live.Children {
		if !child.Wanted {
			p.dropped(child, live.Kind == tree.List)
		}
	}
	switch {
	case live.Kind == tree.List:
		clashingItems(want, live)
	case live.Decl.IsStruct():
		excludedFields(want, live)
		if p.intent.builtIn != nil && !p.intent.kind.FixedDefaults { // a custom resource's pod template gets no defaults
			p.staleDefaults(want, live)
		}
	}
}

func allGo(n *tree.Node) bool {
	return len(n.Children) > 0 && !slices.ContainsFunc(n.Children, func(c *tree.Node) bool { return !c.Goes })
}

// dropped handles a live node that the intent does not have.
func (p *Plan) dropped(n *tree.Node, isItem bool) {
	if n.Under&mine == 0 || n.Ignored || shared(n) {
		return
	}
	switch {
	case n.Atomic(),
		isItem && n.Own&mine != 0,
		// What others tuned in it would be invalid alone, as a probe's timing is.
		n.Decl.IsUnit() && (n.Under&tree.Ours != 0 || n.Own&tree.Yielding != 0 && !n.Shelters),
		// The server removes it whole, with its defaults.
		n.Under == tree.Ours && !isItem && !n.Shelters:
		n.Goes = true
		return
	}
	// A map, a list or a group of fields, which can hold other people's entries.
	p.sweep(nil, n)
	n.Goes = allGo(n) || len(n.Children) == 0
}

// shared reports whether another applier asks for all that is ours in n. Then
// it stays for their sake. An updater, in contrast, owns whatever it once sent.
func shared(n *tree.Node) bool {
	return n.Under&tree.Applier != 0 && !n.Any(func(n *tree.Node) bool { return n.Own&mine != 0 && n.Under&tree.Applier == 0 })
}

// claim marks a node that is in the way, whoever owns it.
func claim(n *tree.Node) {
	if n != nil && !n.Wanted && !n.Ignored {
		n.Goes = true
	}
}

// next returns the value that a field will have after the apply, before defaults.
func next(want, live *tree.Node, name string) *tree.Node {
	if n := want.Get(name); n != nil {
		return n
	}
	if n := live.Get(name); n != nil && !n.Goes {
		return n
	}
	return nil
}

func excludedFields(want, live *tree.Node) {
	isWanted := func(name string) bool { return want.Get(name) != nil }
	rules := oneof.Of(live.Decl.Type())
	for _, union := range rules.Unions {
		chosen := slices.IndexFunc(union, func(names []string) bool { return slices.ContainsFunc(names, isWanted) })
		for index, names := range union {
			for _, name := range names {
				if chosen >= 0 && index != chosen {
					claim(live.Get(name))
				}
			}
		}
	}
	for _, rule := range rules.Switches {
		value := func() string {
			if n := next(want, live, rule.Field); n != nil {
				return n.Text
			}
			return rule.Default
		}
		for sibling, values := range rule.Allows {
			if isWanted(sibling) && !slices.Contains(values, value()) && slices.Contains(values, rule.Default) {
				claim(live.Get(rule.Field))
			}
		}
		for sibling, values := range rule.Allows {
			if value() != live.Get(rule.Field).Value() && !slices.Contains(values, value()) {
				claim(live.Get(sibling))
			}
		}
	}
}

func (p *Plan) staleDefaults(want, live *tree.Node) {
	for _, rule := range kinds.Defaults(live.Decl.Type()) {
		before, after := live.Get(rule.Driver), next(want, live, rule.Driver)
		// On adoption every field is newly ours, which is no reason to roll pods.
		newlySet := p.ours >= 0 && before != nil && before.Wanted && before.Under&tree.Ours == 0
		if unchanged := (before == nil) == (after == nil) && before.Shows(after); unchanged && !newlySet {
			continue
		}
		for _, n := range rule.Field.Select(live) {
			// Nobody owns a default after an apply. After a create or an update,
			// the sender does, so there only the value tells it from a choice.
			isDefault := n.Under == 0 || n.Under&tree.Applier == 0 && (rule.Fits(before, n) || rule.WasDefault != nil && rule.WasDefault(n))
			if isDefault && !rule.Fits(after, n) {
				claim(n)
			}
		}
	}
}

// clashingItems finds a live item that is a wanted one under another key, as a renumbered port is.
func clashingItems(want, live *tree.Node) {
	for _, item := range live.Children {
		if item.Wanted {
			continue
		}
		for _, rule := range kinds.Uniques(item.Decl.Type()) {
			if !rule.EvenUnset && item.Get(rule.Names[0]) == nil {
				continue
			}
			if slices.ContainsFunc(want.Items(), func(wanted *tree.Node) bool { return rule.ID(wanted) == rule.ID(item) }) {
				claim(item)
			}
		}
	}
}
