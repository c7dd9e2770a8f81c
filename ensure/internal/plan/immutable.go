package plan

import (
	"cmp"
	"slices"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// immutableFields returns the immutable fields that differ from the intent, and
// those of them that the write is certain to change.
func (d Decision) immutableFields() (differing, certain []string) {
	for _, rule := range d.comparison.intent.Rules.Immutable {
		if len(d.breaches(rule)) == 0 {
			continue
		}
		differing = append(differing, rule.Path.String())
		if rule.Certain != nil {
			certain = append(certain, rule.Path.String())
		}
	}
	for _, path := range d.comparison.intent.Immutable {
		if len(d.declaredBreaches(path)) > 0 {
			differing, certain = append(differing, path.String()), append(certain, path.String())
		}
	}
	return differing, certain
}

// breaches returns the exact paths at which the write would change an immutable field.
func (d Decision) breaches(rule kinds.Immutable) []string {
	c := d.comparison
	if !rule.AppliesTo(c.want, c.live.root) {
		return nil
	}
	if rule.Certain != nil {
		if c.intent.Ignores(rule.Path) || !rule.Certain(c.intent.Managed, c.live.root) {
			return nil
		}
		return []string{rule.Path.String()}
	}

	want, live := rule.Path.First(c.want), rule.Path.First(c.live.root)
	after := want
	isReplacedWhole := rule.Exact && want != nil && c.live.lacksManagedFields()
	if !isReplacedWhole {
		after = d.removals.merge(want, live)
	}
	return d.exactChanges(rule.Path, live, after, func(change change) bool {
		if d.isKnownMutable(change) {
			return false
		}
		return rule.Exact || !d.mayBeDefault(change)
	})
}

// declaredBreaches returns the exact paths at which the write would change a field that the caller calls immutable.
func (d Decision) declaredBreaches(path tree.Path) []string {
	before, after := d.comparison.live.root, d.removals.predicted()
	fresh := d.comparison.intent.fresh
	if fresh != nil && slices.EqualFunc(path.Select(fresh), path.Select(before), tree.Equal) {
		return nil // a new object would be no different there
	}
	affected := nodeSet{}
	for _, root := range []*tree.Node{before, after} {
		for _, n := range path.Select(root) {
			n.Walk(func(n *tree.Node) { affected[n] = true })
		}
		// What we add to every object is no change of the caller's.
		metadata := root.Get("metadata")
		labels, annotations := metadata.Get("labels"), metadata.Get("annotations")
		for _, n := range []*tree.Node{labels, labels.Get(marks.SetLabel), annotations, annotations.Get(marks.DigestAnnotation), annotations.Get(marks.DeletionAnnotation)} {
			delete(affected, n)
		}
		metadata.Get("ownerReferences").Walk(func(n *tree.Node) { delete(affected, n) })
	}
	isAffected := func(n *tree.Node) bool { return affected[n] }
	return d.exactChanges(nil, before, after, func(change change) bool {
		// Where a whole item comes or goes, the field is in it. A list that is only reordered has no changed field.
		if change.before == nil || change.after == nil {
			return cmp.Or(change.before, change.after).Any(isAffected) && !d.mayBeDefault(change)
		}
		return affected[change.before] || affected[change.after]
	})
}

// exactChanges returns the paths of the changes that count.
func (d Decision) exactChanges(path tree.Path, before, after *tree.Node, counts func(change) bool) (paths []string) {
	differ := differ{live: d.comparison.live, exact: true}
	differ.compare(before, after, change{path: path})
	for _, change := range differ.found {
		// A new object would be no different there.
		fresh := d.comparison.intent.fresh
		isAsCreated := fresh != nil && tree.Equal(change.path.First(fresh), change.before)
		if counts(change) && !isAsCreated {
			paths = append(paths, change.path.String())
		}
	}
	return paths
}

func (d Decision) isKnownMutable(change change) bool {
	return slices.ContainsFunc(d.comparison.intent.Rules.Mutable, change.path.IsWithin)
}

// mayBeDefault reports whether a field that we leave out of an atomic value may
// come back by itself, as the volumeMode of a claim template does. A fresh create would tell.
func (d Decision) mayBeDefault(change change) bool {
	isLeftOut := change.after == nil && change.inAtomic && !change.before.IsItem()
	return isLeftOut && d.comparison.intent.fresh == nil
}

// Blame returns the immutable fields that the write would change, and the exact
// paths within them. refusal is the zero value if the verdict is Immutable.
//
// It returns none if we change nothing that the server names, as when a webhook
// adds to an immutable field on updates. A new object would be no cure for that.
func (d Decision) Blame(refusal Refusal) (fields, paths []string) {
	// The table comes first, as the server often names no more than "spec".
	for _, rule := range d.comparison.intent.Rules.Immutable {
		if slices.Contains(d.ImmutableFields, rule.Path.String()) {
			paths = append(paths, d.breaches(rule)...)
		}
	}
	for _, path := range d.comparison.intent.Immutable {
		paths = append(paths, d.declaredBreaches(path)...)
	}
	if len(paths) > 0 {
		return d.ImmutableFields, sortedSet(paths)
	}

	before, after := d.comparison.live.root, d.removals.predicted()
	// The server's name for a field is not always its path, and a rule on the whole object has none.
	named := slices.DeleteFunc(refusal.paths(), func(path tree.Path) bool { return path.First(before) == nil && path.First(after) == nil })
	isNamed := func(changed tree.Path) bool {
		if len(named) == 0 && !refusal.byWebhook {
			return !changed.IsWithin(tree.Path{tree.FieldStep("metadata")})
		}
		return slices.ContainsFunc(named, func(path tree.Path) bool { return changed.IsWithin(path) || path.IsWithin(changed) })
	}
	paths = sortedSet(d.exactChanges(nil, before, after, func(change change) bool {
		return isNamed(change.path) && !d.mayBeDefault(change) && !d.isKnownMutable(change)
	}))
	if len(paths) == 0 || len(refusal.paths()) == 0 {
		return paths, paths
	}
	for _, cause := range refusal.causes {
		fields = append(fields, cause.Field)
	}
	return sortedSet(fields), paths
}
