package plan

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// A patch that stands in for an apply sends what the apply would hand to admission, and the server
// then adds defaults and calls webhooks as usual. It does not send the result of a dry run: the
// patch would then own a webhook's sidecar, and store a node port that was never allocated.

// FirstChange returns Preview as it is to be sent for real. An apply must follow, and does what this is not sure of.
func (d Decision) FirstChange() *tree.Node {
	c, l := *d.comparison, *d.leftovers
	c.want = c.withEmptyValuesFilled(nil)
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
	// Where we set a field for the first time, only our entry to be shows whether the server merges or replaces it.
	if applied.hasOurEntry() {
		live.entries = append(slices.Clip(live.entries), applied.entries[applied.ours])
		if err := live.readEntry(len(live.entries)-1, updater); err != nil {
			return nil, err
		}
	}
	c := compare(intent, live)
	c.want = d.comparison.want
	c.want = c.withEmptyValuesFilled(applied.root)
	return findLeftovers(c).predicted(), nil
}

// withEmptyValuesFilled is for our `securityContext: {}`, into which a webhook has put a field. managedFields
// show that as they show an atomic value, which the apply would empty. So it gets its live
// content, unless the result of a dry run, which may be nil, shows that this does not stay.
func (c *comparison) withEmptyValuesFilled(dryRun *tree.Node) *tree.Node {
	filled := edits{replacements: map[*tree.Node]*tree.Node{}}
	var visit func(want, live, result *tree.Node)
	visit = func(want, live, result *tree.Node) {
		if live == nil || live.Kind != want.Kind || want.IsScalar() {
			return
		}
		if c.live.isAtomic(live) {
			mayStay := dryRun == nil || result.Contains(live)
			if len(want.Children) == 0 && mayStay {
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
