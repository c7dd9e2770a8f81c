package plan

import (
	"strings"
	"unique"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Recall is the outcome of an apply, reduced to a few words. It answers where
// Settled cannot: when a webhook or the server rewrote one of our values, or
// the cache strips managedFields.
type Recall struct {
	intent tree.Hash
	ours   tree.Hash // the live values at the intent's fields
	whole  tree.Hash // all live values
	owners tree.Hash // the entries that decide whether to apply

	// layout says which of the intent's maps and lists are atomic, which a copy
	// without managedFields cannot show. Objects of one shape share the string.
	layout unique.Handle[string]
}

func (i *Intent) hash() tree.Hash {
	h := tree.Hash(0).Node(i.managed).Text(i.GVK.Version).Flag(i.CreateOnly)
	for _, path := range i.Ignore {
		h = h.Text(path.String())
	}
	for _, manager := range i.TakeOver {
		h = h.Text(manager)
	}
	return h
}

// Recall records that the live object is what applying the intent leads to.
func (p *Plan) Recall() (*Recall, error) {
	if err := p.markOurs(); err != nil {
		return nil, err
	}
	var layout strings.Builder
	if p.ours >= 0 {
		describe(&layout, p.intent.managed, p.live)
	}
	return &Recall{
		intent: p.intent.hash(),
		ours:   p.project(layout.String()),
		whole:  tree.Hash(0).Node(p.live),
		owners: p.ownersHash(),
		layout: unique.Make(layout.String()),
	}, nil
}

// Matches reports whether the intent, and all that matters of the live object, are as they were at r.
func (p *Plan) Matches(r *Recall) bool {
	switch {
	case r == nil || r.intent != p.intent.hash():
		return false
	case !p.blind() && r.owners != p.ownersHash():
		return false
	case r.layout.Value() == "" || p.blind() && len(p.intent.TakeOver) > 0:
		return r.whole == tree.Hash(0).Node(p.live)
	}
	return r.ours == p.project(r.layout.Value())
}

func (p *Plan) ownersHash() (h tree.Hash) {
	for index := range p.entries {
		if index == p.ours || p.yields(p.entries[index]) {
			h = h.Bytes(fieldset.Raw(&p.entries[index]))
		}
	}
	return h
}

// A layout has a token for each map and list of the intent, parents first.
const (
	atomicToken = 'a'
	objectToken = 'o'
	listToken   = 'k' // followed by each key and a space, then a semicolon
)

func describe(layout *strings.Builder, want, live *tree.Node) {
	switch {
	case want.Kind < tree.List:
		return
	case live == nil || live.Kind != want.Kind || live.Atomic() && len(want.Children) > 0:
		layout.WriteByte(atomicToken)
		return
	case want.Kind == tree.Object || live.Keys == nil:
		layout.WriteByte(objectToken)
	default:
		layout.WriteByte(listToken)
		for _, name := range live.Keys.Names {
			layout.WriteString(name + " ")
		}
		layout.WriteByte(';')
	}
	for index, counterpart := range tree.Counterparts(want, live, live.Keys) {
		describe(layout, want.Children[index], counterpart)
	}
}

func (p *Plan) project(layout string) tree.Hash {
	if layout == "" {
		return 0
	}
	return project(0, &layout, p.intent.managed, p.live)
}

// project hashes what live has at want's fields, and uses up their part of the layout.
func project(h tree.Hash, layout *string, want, live *tree.Node) tree.Hash {
	if want.Kind < tree.List {
		return h.Node(live)
	}
	token := (*layout)[0]
	*layout = (*layout)[1:]
	if token == atomicToken {
		return h.Node(live)
	}
	h = h.Flag(live == nil)
	if token == objectToken {
		for _, child := range want.Children {
			h = project(h, layout, child, live.Get(child.Name))
		}
		return h
	}
	var names string
	names, *layout, _ = strings.Cut(*layout, ";")
	pairs := (&tree.Keys{Names: strings.Fields(names)}).Pair(want.Children, live.Items())
	h = h.Flag(tree.InOrder(pairs))
	for index, j := range pairs {
		var counterpart *tree.Node
		if j >= 0 {
			counterpart = live.Children[j]
		}
		h = project(h, layout, want.Children[index], counterpart)
	}
	return h
}
