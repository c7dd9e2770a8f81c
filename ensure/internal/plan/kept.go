package plan

import (
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// keptFields returns the fields that the intent leaves out, and that keep their live value all the same.
func keptFields(intent *Intent, live *liveObject) []tree.Path {
	kept := intent.Unset(intent.Kept...)
	for _, path := range intent.Unset(intent.Rules.SetOnCreate...) {
		if intent.keepsSetOnCreate(path, live) {
			kept = append(kept, path)
		}
	}

	// We had set `replicas: 0`, and now leave the count to an autoscaler, which takes 0 for "off".
	// A zero that we merely carried over a Recreate is in our entry too, but not in our digest.
	replicas := live.root.Get("spec", "replicas")
	if replicas.Value() != "0" || !live.hasOurs(replicas) {
		return kept
	}
	withoutReplicas := slices.DeleteFunc(slices.Clone(kept), func(path tree.Path) bool { return path.First(live.root) == replicas })
	if len(withoutReplicas) == len(kept) {
		return kept
	}
	stored := intent.Stored
	isOurZero := stored.ZeroReplicas && live.ownsDigest()
	if stored.Location == "" { // a bare digest does not say
		isOurZero = compareKeeping(intent, live, withoutReplicas).wasAllIntended()
	}
	if isOurZero {
		return withoutReplicas
	}
	return kept
}

// wasAllIntended reports whether the stored digest is that of an earlier intent with all the fields that are ours.
func (c *comparison) wasAllIntended() bool {
	if c.sameDigest() {
		return false
	}
	finder := mismatchFinder{comparison: c}
	finder.visit(c.want, c.live.root, nil, false)
	_, explained := c.explainByDigest(finder.found)
	return explained
}

// We drop an Ingress's class. A create would get the cluster's default class, and an
// update would leave it with none, so that no controller serves it any more.

// keepsSetOnCreate reports whether a create would give the live value, or cannot be asked.
func (i *Intent) keepsSetOnCreate(path tree.Path, live *liveObject) bool {
	if !i.request.AskedForFresh {
		return false
	}
	return i.fresh == nil || tree.Equal(path.First(i.fresh), path.First(live.root))
}

// complete returns want with the fields that only this update must send. They
// are given up again by the next decision.
func (c *comparison) complete(want *tree.Node) *tree.Node {
	var fields []*tree.Node
	for _, path := range c.intent.Unset(c.intent.Rules.SetOnCreate...) {
		created := path.First(c.intent.fresh)
		if created != nil && c.live.hasOurs(path.First(c.live.root)) {
			fields = append(fields, created)
		}
	}
	if c.intent.Rules.Complete != nil {
		fields = append(fields, c.intent.Rules.Complete(want, c.live.root, func(n *tree.Node) bool {
			return !c.live.subtreeOwners(n).include(applier)
		})...)
	}
	fields = slices.DeleteFunc(fields, func(field *tree.Node) bool {
		path := tree.Path{tree.FieldStep("spec"), tree.FieldStep(field.Name)}
		live := path.First(c.live.root)
		staysAnyway := c.released[live] && tree.Equal(field, live)
		return staysAnyway || c.intent.Ignores(path)
	})
	if len(fields) == 0 {
		return want
	}
	want = want.Clone()
	for _, field := range fields {
		want.Put(field.Clone(), "spec")
	}
	return want
}

// dropsSetOnCreate reports whether the write would remove a field that a create may get a default for.
func (r *removals) dropsSetOnCreate() bool {
	return slices.ContainsFunc(r.intent.Rules.SetOnCreate, func(path tree.Path) bool { return r.remove[path.First(r.live.root)] })
}
