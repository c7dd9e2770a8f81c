package plan

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/intent"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// An ignored field cannot just be left out of an apply: that would remove it
// if it is ours, or if it is part of an atomic value that is. So the apply
// carries its live value. That is safe, as every apply is pinned to the
// resourceVersion that the value was read at.

// nodeSet is some of the nodes of one tree.
type nodeSet = map[*tree.Node]bool

// A comparison is an intent set against a live object. It does not change once it is made.
type comparison struct {
	intent *Intent
	live   *liveObject

	// ignored has the live fields that the caller ignores, and those that keep
	// their value when the intent leaves them out, as replicas does.
	ignored intent.Ignored
	// released has those of the latter that are ours. An apply that leaves them
	// out would remove them, so they must first leave our entry.
	released nodeSet
	// doubtsEntry says that our entry is no proof that our values are as the server made them:
	// they have changed since our last apply, or the entry came from a backup.
	doubtsEntry bool
	// want is the intent with the live values of the ignored fields.
	want *tree.Node
}

func compare(intent *Intent, live *liveObject) *comparison {
	return compareKeeping(intent, live, keptFields(intent, live))
}

func compareKeeping(intent *Intent, live *liveObject, kept []tree.Path) *comparison {
	c := &comparison{intent: intent, live: live, ignored: intent.FindIgnored(live.root, kept...), released: nodeSet{}}
	for _, path := range kept {
		for _, n := range path.Select(live.root) {
			if live.hasOurs(n) {
				c.released[n] = true
			}
		}
	}
	// Without managedFields it is not known what is ours, so anything may be.
	c.want = c.withLiveValues(live.lacksManagedFields())
	return c
}

// withLiveValues returns the intent with the live values of the ignored fields:
// those that are ours or, with all, anyone's.
func (c *comparison) withLiveValues(all bool) *tree.Node {
	full := c.intent.Full
	want := c.carry(full, c.live.root, all)
	switch want {
	case full:
		return full
	case nil:
		want = full.Shell()
	}
	// Ignoring metadata.labels must not lose the set label.
	return c.intent.Stamped(want, c.ignoresInAtomic())
}

func (c *comparison) ignoresInAtomic() bool {
	if len(c.intent.Ignore) == 0 {
		return false
	}
	for n := range c.ignored {
		if c.ignored.Within(n) && c.live.isAtomic(n) {
			return true
		}
	}
	return false
}

// carry returns want with the live values of the ignored fields in it. Either side may be absent.
func (c *comparison) carry(want, live *tree.Node, all bool) *tree.Node {
	switch {
	case c.intent.Ignored.Is(want) || c.ignored.Is(live):
		return c.ownedPart(live, all)
	case live == nil:
		return c.whenNew(want)
	case !c.intent.Ignored.Within(want) && !c.ignored.Within(live):
		return want
	case want != nil && want.Kind != live.Kind:
		return want
	case want == nil && c.dropsWhole(live, all):
		return nil
	}

	all = all || c.live.isAtomic(live) // the apply replaces it, with everyone's part
	result := live.Shell()
	counterparts := c.counterparts(want, live)
	for index, child := range want.Items() {
		carried := c.carry(child, counterparts[index], all)
		if carried != nil {
			result.Children = append(result.Children, carried)
		}
	}
	c.carryUnwanted(result, live, counterparts, all)
	if len(result.Children) == 0 && !countsWhenEmpty(want) {
		return nil
	}
	return result
}

// carryUnwanted adds to result what is ignored in the children of live that the intent lacks.
func (c *comparison) carryUnwanted(result, live *tree.Node, counterparts []*tree.Node, all bool) {
	paired := setOf(counterparts)
	var carried []*tree.Node
	var indexes []int // in live
	for index, child := range live.Children {
		// An item that is no longer wanted goes, with whatever is ignored in it.
		isDroppedItem := live.Kind == tree.List && !c.ignored.Is(child)
		if isDroppedItem || paired[child] {
			continue
		}
		part := c.carry(nil, child, all)
		if part != nil {
			carried, indexes = append(carried, part), append(indexes, index)
		}
	}
	switch {
	case len(carried) == 0:
	case live.Kind == tree.Object:
		result.Children = append(result.Children, carried...)
		result.SortFields()
	default:
		result.Children = placeAmong(result.Children, carried, indexes, live)
	}
}

func setOf(nodes []*tree.Node) nodeSet {
	set := make(nodeSet, len(nodes))
	for _, n := range nodes {
		set[n] = true
	}
	return set
}

// countsWhenEmpty reports whether want is still sent once its ignored fields are left out.
func countsWhenEmpty(want *tree.Node) bool {
	if want == nil {
		return false
	}
	return len(want.Children) == 0 || want.IsItem() || want.Decl.IsStructPointer()
}

// counterparts pairs the children of want with those of live, and the items of an atomic list by
// the fields that the caller picks them by, as in tolerations[key=spot]. By
// position, a new toleration in front would get its neighbour's values.
func (c *comparison) counterparts(want, live *tree.Node) []*tree.Node {
	chosenBy := c.ignored.ChosenBy(live)
	if live.Kind != tree.List || live.Keys != nil || chosenBy == nil {
		return tree.Counterparts(want, live, live.Keys)
	}
	counterparts := make([]*tree.Node, len(want.Items()))
	unpaired := map[string][]*tree.Node{}
	for _, item := range live.Children {
		unpaired[chosenBy.ID(item)] = append(unpaired[chosenBy.ID(item)], item)
	}
	for index, item := range want.Items() {
		id := chosenBy.ID(item)
		if len(unpaired[id]) > 0 {
			counterparts[index], unpaired[id] = unpaired[id][0], unpaired[id][1:]
		}
	}
	return counterparts
}

// whenNew returns what to send of a part of the intent that the live object lacks. A new
// container or probe is being created, so its ignored fields are set.
func (c *comparison) whenNew(want *tree.Node) *tree.Node {
	switch {
	case !c.intent.Ignored.Within(want):
		return want
	case c.intent.Ignored.Without(want) == nil:
		return nil
	case want.IsItem() || want.Decl.IsStructPointer():
		return want
	}
	return c.carry(want, want.Shell(), false)
}

// dropsWhole reports whether an ignored field inside live goes along when live
// is no longer wanted. A probe's timing is invalid without the probe.
func (c *comparison) dropsWhole(live *tree.Node, all bool) bool {
	if !all && !c.live.hasOurs(live) {
		return true
	}
	return live.Decl.IsStructPointer() && c.ownsUnignored(live, all)
}

// ownsUnignored reports whether our part of n has more than ignored fields.
func (c *comparison) ownsUnignored(n *tree.Node, all bool) bool {
	if c.ignored.Is(n) {
		return false
	}
	if !c.ignored.Within(n) || n.IsItem() {
		return true
	}
	all = all || c.live.isAtomic(n)
	return slices.ContainsFunc(n.Children, func(child *tree.Node) bool {
		return c.carries(child, all) && c.ownsUnignored(child, all)
	})
}

// carries reports whether an apply must send something of n to keep it.
func (c *comparison) carries(n *tree.Node, all bool) bool {
	if all {
		return true
	}
	return c.live.hasOurs(n) && !c.released[n]
}

// ownedPart returns a copy of what an apply must send to leave live as it is, or nil.
func (c *comparison) ownedPart(live *tree.Node, all bool) *tree.Node {
	if live == nil || c.released[live] || !c.carries(live, all) {
		return nil
	}
	part := c.copyOwned(live, all)
	lostAllChildren := len(part.Children) == 0 && len(live.Children) > 0
	if lostAllChildren && !c.live.owners(live).include(us) {
		return nil
	}
	return part
}

func (c *comparison) copyOwned(n *tree.Node, all bool) *tree.Node {
	if all || c.live.isAtomic(n) {
		return n.Clone()
	}
	part := n.Shell()
	for _, child := range n.Children {
		if c.carries(child, false) {
			part.Children = append(part.Children, c.copyOwned(child, false))
		}
	}
	return part
}

// placeAmong merges carried items, which live has at these indexes, into the wanted ones so that the apply does not move them.
func placeAmong(wanted, carried []*tree.Node, indexes []int, live *tree.Node) []*tree.Node {
	pairs := live.Keys.Pair(wanted, live.Children)
	merged := make([]*tree.Node, 0, len(wanted)+len(carried))
	for position, item := range wanted {
		// In an atomic list a carried item keeps its index, and in a keyed one its neighbours.
		isDue := func() bool {
			if live.Keys == nil {
				return indexes[0] <= len(merged)
			}
			return indexes[0] < pairs[position]
		}
		for len(carried) > 0 && isDue() {
			merged, carried, indexes = append(merged, carried[0]), carried[1:], indexes[1:]
		}
		merged = append(merged, item)
	}
	return append(merged, carried...)
}
