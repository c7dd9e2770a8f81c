package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// An apply is right only if all that we drop is ours alone, and goes whole. Any other change is one patch
// with the final content, and a second one that records our entry. One write cannot do both: the
// server moves whatever a patch changes out of the Apply entry that it carries.

// reasonToPatch returns "" if an apply does just what is decided.
func (d Decision) reasonToPatch() string {
	live, request := d.comparison.live, d.comparison.intent.request
	mishandled := slices.Concat(d.removals.beyondApply(), request.UnservedVersions)
	switch {
	case len(mishandled) > 0:
		return "an apply would mishandle " + strings.Join(mishandled, ", ")
	case live.hasInterimEntry(), live.isProvisional:
		return "our entry is not what an apply leaves"
	case !tree.Equal(d.Apply, d.Owned):
		return "it needs fields that are not to stay ours"
	case request.IsBusy:
		return "its status overtakes every apply"
	}
	return ""
}

// beyondApply returns the paths at which an apply would remove too little, or too much.
func (r *removals) beyondApply() []string {
	var paths []string
	var visit func(n *tree.Node, path tree.Path)
	visit = func(n *tree.Node, path tree.Path) {
		if r.isBeyondApply(n) {
			paths = append(paths, path.String())
			return
		}
		if r.remove[n] {
			return
		}
		for index, child := range n.Children {
			visit(child, append(path, tree.StepTo(n, index)))
		}
	}
	visit(r.live.root, nil)
	return paths
}

func (r *removals) isBeyondApply(n *tree.Node) bool {
	switch {
	case r.remove[n]:
		// An apply removes only what is ours alone.
		return r.live.subtreeOwners(n) != us
	case r.dropped[n]:
		// It is to stay. The server would remove it along with its last owned field.
		return !r.live.isAtomic(n) || !r.live.owners(n).include(applier)
	}
	// An apply leaves null for a struct that it empties, and the next one {}. That would be two rollouts.
	return r.emptied[n] || r.disclaimed[n]
}

// needsDryRun reports whether the server must see the apply before the content is patched.
func (r *removals) needsDryRun() bool {
	if len(r.intent.request.UnservedVersions) > 0 {
		return false // every apply fails
	}
	// Only an apply reports repeated list keys, or an entry whose version the CRD has dropped.
	version := r.intent.request.GVK.GroupVersion().String()
	hasOtherVersion := slices.ContainsFunc(r.live.entries, func(e metav1.ManagedFieldsEntry) bool { return e.APIVersion != version })
	mayFail := r.intent.CanDropRepeats() || r.want.Any(hasRepeatedKey) || hasOtherVersion && !r.intent.IsBuiltIn()
	return mayFail || r.meetsUnowned(r.want, r.live.root)
}

func hasRepeatedKey(list *tree.Node) bool {
	if list.Keys == nil {
		return false
	}
	ids := map[string]bool{}
	for _, item := range list.Children {
		ids[list.Keys.ID(item)] = true
	}
	return len(ids) < len(list.Children)
}

// meetsUnowned reports whether we set a map or list that has other content, and that no entry shows to be atomic or not.
func (r *removals) meetsUnowned(want, live *tree.Node) bool {
	if live == nil || live.IsScalar() || live.Kind != want.Kind || r.isSurelyAtomicList(live) || tree.Equal(want, live) {
		return false
	}
	stays := func(child *tree.Node) bool { return !r.wanted[child] && !r.remove[child] }
	if r.live.subtreeOwners(live) == 0 && slices.ContainsFunc(live.Children, stays) {
		return true
	}
	if r.live.isAtomic(live) {
		return false
	}
	for index, counterpart := range tree.Counterparts(want, live, live.Keys) {
		if r.meetsUnowned(want.Children[index], counterpart) {
			return true
		}
	}
	return false
}

// ContentPatch returns the JSON patch that gives the object its final content, or nil if it has that. It is to be
// tried as a dry run under our own name, and then sent as the [marks.InterimManager].
// It is pinned to the resourceVersion or, if the object is busy, to all but its status.
//
// stored is the object that was decided on, with the fields that its Go type may lack. dryRun is the reply to
// a forced dry run of Apply, or nil if that was not needed or was refused. It only shows how values merge. Its
// content would make a webhook's sidecar ours, and has node ports that were never allocated.
func (d Decision) ContentPatch(stored *unstructured.Unstructured, dryRun client.Object) ([]Operation, error) {
	r := d.removals
	before, err := tree.Of(stored, nil)
	if err != nil {
		return nil, err
	}
	if before.Get("metadata") == nil { // so that the patch adds to it, and does not replace it
		before.Put(&tree.Node{Name: "metadata", Kind: tree.Object})
	}
	m, err := r.mergerFor(before, dryRun)
	if err != nil {
		return nil, err
	}
	disowning, err := r.disowning(stored.GetManagedFields())
	if err != nil {
		return nil, err
	}
	patch := append(appendDifference(nil, "", before, m.merge(r.want, before)), disowning...)
	switch {
	case len(patch) == 0:
		return nil, nil
	case r.intent.request.IsBusy:
		return slices.Concat(testsOfAllButStatus(stored, patch), patch), nil
	}
	return append(patch, operation("replace", "/metadata/resourceVersion", stored.GetResourceVersion())), nil
}

// mergerFor carries what is decided about the live object over to stored, whose lists it gives their keys.
func (r *removals) mergerFor(stored *tree.Node, dryRun client.Object) (merger, error) {
	asLive, remove := map[*tree.Node]*tree.Node{}, nodeSet{}
	var pair func(n, live *tree.Node)
	pair = func(n, live *tree.Node) {
		if live == nil {
			return
		}
		asLive[n], remove[n], n.Keys = live, r.remove[live], live.Keys
		for index, counterpart := range tree.Counterparts(n, live, nil) {
			pair(n.Children[index], counterpart)
		}
	}
	pair(stored, r.live.root)
	for n := range r.live.oursAloneIn(stored) {
		if asLive[n] == nil { // we once applied it, and the Go type no longer has it
			remove[n] = true
		}
	}

	isUnowned := func(n *tree.Node) bool { return r.live.subtreeOwners(asLive[n]) == 0 }
	isAtomic, err := r.intent.atomicByDryRun(stored, dryRun, isUnowned)
	return merger{remove: remove, replaces: func(want, n *tree.Node) bool {
		if atomic, isKnown := isAtomic[n]; isKnown {
			return atomic
		}
		if asLive[n] == nil {
			return n.Kind != tree.Object
		}
		return r.replaces(want, asLive[n])
	}}, err
}

// oursAloneIn returns the nodes of another tree of the object that our entry names, and no other.
func (l *liveObject) oursAloneIn(root *tree.Node) nodeSet {
	ours, others := nodeSet{}, nodeSet{}
	for index := range l.entries {
		named := others
		if index == l.ours {
			named = ours
		}
		// The entry has been read without an error before.
		_ = fieldset.Walk(&l.entries[index], root, func(field fieldset.Field) { named[field.Node] = true })
	}
	maps.DeleteFunc(ours, func(n *tree.Node, _ bool) bool { return n == nil || others[n] })
	return ours
}

// atomicByDryRun returns which of the chosen nodes an apply has replaced, and which it has merged. It gives the latter their keys.
func (i *Intent) atomicByDryRun(stored *tree.Node, dryRun client.Object, isChosen func(*tree.Node) bool) (nodeSet, error) {
	if dryRun == nil {
		return nil, nil
	}
	applied, err := i.readContent(dryRun)
	if err != nil || !applied.hasOurEntry() {
		return nil, err
	}
	isAtomic := nodeSet{}
	err = fieldset.Walk(&applied.entries[applied.ours], stored, func(field fieldset.Field) {
		if field.Node != nil && isChosen(field.Node) {
			isAtomic[field.Node], field.Node.Keys = !field.Granular, field.Keys
		}
	})
	// An entry shows a map that we send empty as it shows an atomic one. The content tells them apart.
	var visit func(n, result *tree.Node)
	visit = func(n, result *tree.Node) {
		if isAtomic[n] && n.Kind == tree.Object && result.Contains(n) {
			isAtomic[n] = false
		}
		for index, counterpart := range tree.Counterparts(n, result, n.Keys) {
			visit(n.Children[index], counterpart)
		}
	}
	result, treeErr := tree.Of(dryRun, nil)
	visit(stored, result)
	return isAtomic, errors.Join(err, treeErr)
}

// disowning returns the operations that take what goes out of every entry, and what we drop out of ours. The server
// would not: a default is back at once, and keeps its owner. And a map of which we own nothing but itself reads as atomic.
func (r *removals) disowning(entries []metav1.ManagedFieldsEntry) (patch []Operation, _ error) {
	notOurs := maps.Clone(r.remove)
	maps.Copy(notOurs, r.dropped)
	ours := marks.OurEntry(entries, r.live.manager)
	for index, entry := range entries {
		whole, nodeOnly := r.remove, r.disclaimed
		if index == ours || r.live.isInterim(entry) {
			whole, nodeOnly = notOurs, nil
		}
		fields, err := fieldset.Without(&entry, r.live.root, whole, nodeOnly)
		if err != nil {
			return nil, err
		}
		if fields != nil {
			patch = append(patch, Operation{"replace", entryPointer(index) + "/fieldsV1", fields})
		}
		// The server converts the object to each entry's version, and fails for one that its CRD has dropped.
		if slices.Contains(r.intent.request.UnservedVersions, entry.APIVersion) {
			patch = append(patch, operation("replace", entryPointer(index)+"/apiVersion", r.intent.request.GVK.GroupVersion().String()))
		}
	}
	return patch, nil
}

// OwnershipPatch returns the JSON patch that puts the entry of an apply in the place of ours and the interim one.
// It is pinned only to those and to our values, so that the controller which the change has woken does not overtake it.
//
// changed is the object with its final content. dryRun is the reply to a forced dry run of Owned by the
// [marks.CheckManager], which has no entry to prune by. now dates the entry if the server has dated nothing.
func (d Decision) OwnershipPatch(changed *unstructured.Unstructured, dryRun client.Object, now time.Time) ([]Operation, error) {
	live, applied := d.comparison.live, dryRun.GetManagedFields()
	checked := marks.OurEntry(applied, marks.CheckManager)
	if checked < 0 {
		return nil, fmt.Errorf("a dry run of an apply by %s has left no entry in its managedFields; see whether a webhook removes them", marks.CheckManager)
	}
	entry, entries := applied[checked], changed.GetManagedFields()
	entry.Manager = live.manager
	if interim := slices.IndexFunc(entries, live.isInterim); entry.Time == nil && interim >= 0 {
		entry.Time = entries[interim].Time
	}
	if entry.Time == nil {
		entry.Time = &metav1.Time{Time: now}
	}

	patch := testsOfValues(changed, d.Owned)
	if len(entries) == 0 {
		// The dry run has also made an entry for all that was there before.
		all := slices.Concat(applied[:checked], []metav1.ManagedFieldsEntry{entry}, applied[checked+1:])
		return append(patch, testOf(changed, entriesPointer), operation("add", entriesPointer, all)), nil
	}
	for index := range slices.Backward(entries) {
		if index == marks.OurEntry(entries, live.manager) || live.isInterim(entries[index]) {
			patch = append(patch, testOf(changed, entryPointer(index)), operation("remove", entryPointer(index), nil))
		}
	}
	return append(patch, operation("add", entriesPointer+"/-", entry)), nil
}

// DigestPatch returns the JSON patch that puts the digest into our entry after a write, or nil if the annotation has it. It is pinned to our values.
func (d Decision) DigestPatch(written *unstructured.Unstructured) []Operation {
	c := d.comparison
	ours := marks.OurEntry(written.GetManagedFields(), c.live.manager)
	if !c.intent.LeavesAnnotation || ours < 0 {
		return nil
	}
	field := pointerTo(entryPointer(ours)+"/fieldsV1/f:metadata", c.intent.DigestField(c.ignoresInAtomic()))
	return append(testsOfValues(written, d.Owned), testOf(written, entryPointer(ours)), operation("add", field, struct{}{}))
}
