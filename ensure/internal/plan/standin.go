package plan

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// A patch that stands in for an apply sends what the apply would hand to admission, and the server
// then adds defaults and calls webhooks as usual. It does not send the result of a dry run: the
// patch would then own a webhook's sidecar, and store a node port that was never allocated.

// FirstChange returns Preview as it is to be sent for real. Where we want an empty value, it keeps
// what a webhook may have put into that. The apply that must follow empties the value if it is atomic.
func (d Decision) FirstChange() *tree.Node {
	c, l := *d.comparison, *d.leftovers
	areOursAsApplied := c.isDigestOfOurFields(nil)
	c.want = c.withEmptyValuesFilled(nil, func(live, _ *tree.Node) bool {
		isAtomicList := live.Kind == tree.List && c.live.owners(live) != 0
		isOurContent := areOursAsApplied && c.live.hasOurs(live)
		return !isAtomicList && !isOurContent
	})
	l.comparison = &c
	return l.preview()
}

// StandIn returns the content that the apply would give obj. dryRun is the server's reply to a dry run of it.
func (d Decision) StandIn(obj, dryRun client.Object) (*tree.Node, error) {
	intent := d.comparison.intent
	live, err := intent.read(obj)
	if err != nil {
		return nil, err
	}
	applied, err := intent.readContent(dryRun)
	if err != nil {
		return nil, err
	}
	// Where we set a field for the first time, only our entry to be shows whether the server merges
	// or replaces it. It is read as another manager's, so that it makes no live field removable.
	if applied.hasOurEntry() {
		live.entries = append(slices.Clip(live.entries), applied.entries[applied.ours])
		if err := live.readEntry(len(live.entries)-1, updater); err != nil {
			return nil, err
		}
	}
	c := compare(intent, live)
	c.want = d.comparison.want
	c.want = c.withEmptyValuesFilled(applied.root, func(live, result *tree.Node) bool { return result.Contains(live) })
	// The decision's own leftovers are nodes of an object in the caller's Go type, which may lack fields.
	return findLeftovers(c).predicted(), nil
}

// withEmptyValuesFilled is for our `securityContext: {}`, into which a webhook has put a field. managedFields
// show that as they show an atomic value, which the apply would empty. So it gets its live content
// if that may stay. result is the value's counterpart in dryRun, which may be nil.
func (c *comparison) withEmptyValuesFilled(dryRun *tree.Node, mayStay func(live, result *tree.Node) bool) *tree.Node {
	filled := edits{replacements: map[*tree.Node]*tree.Node{}}
	var visit func(want, live, result *tree.Node)
	visit = func(want, live, result *tree.Node) {
		if live == nil || live.Kind != want.Kind || want.IsScalar() {
			return
		}
		if c.live.isAtomic(live) {
			if len(want.Children) == 0 && mayStay(live, result) {
				filled.replacements[want] = live
			}
			return
		}
		inLive, inResult := tree.Counterparts(want, live, live.Keys), tree.Counterparts(want, result, live.Keys)
		for index, child := range want.Children {
			visit(child, inLive[index], inResult[index])
		}
	}
	visit(c.want, c.live.root, dryRun)
	return filled.apply(c.want)
}
