package plan

import (
	"cmp"
	"reflect"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// An ApplyRecord is the outcome of an apply, reduced to a few hashes. It shows
// that an object is up to date where the object alone cannot: when the cache strips
// managedFields, or a webhook has rewritten a value of a Secret.
type ApplyRecord struct {
	content tree.Hash // the intent
	options tree.Hash
	ours    tree.Hash // the live values at the intent's fields
	whole   tree.Hash // all live values
	entries tree.Hash // our entry, and those that we take over

	// merges has the intent's maps and lists that the server does not merge as their Go type
	// suggests, sorted by place. A copy without managedFields cannot show that.
	merges []mergeRule
	// hasEntry says that managedFields showed which values are ours.
	hasEntry bool
	// isShared says that an updater owns one of our fields too. Only a write of ours can bring that about.
	isShared bool
}

// A mergeRule is how the server merges one map or list of an intent.
type mergeRule struct {
	place tree.Hash  // of the indexes that lead to it
	keys  *tree.Keys // nil if it is atomic
}

// NewApplyRecord records that obj is what applying the intent leads to.
func NewApplyRecord(intent *Intent, obj client.Object) (*ApplyRecord, error) {
	live, err := intent.read(obj)
	if err != nil {
		return nil, err
	}
	r := &ApplyRecord{
		content:  intent.contentHash(),
		options:  intent.optionsHash(),
		whole:    tree.Hash(0).Node(live.root),
		entries:  hashEntries(intent, live),
		isShared: live.sharesWithUpdater(),
		hasEntry: live.hasOurEntry(),
	}
	r.noteMerges(live, 0, intent.Managed, live.root)
	slices.SortFunc(r.merges, func(a, b mergeRule) int { return cmp.Compare(a.place, b.place) })
	r.ours = r.hashOurValues(0, intent.Managed, live.root)
	return r, nil
}

func (r *ApplyRecord) isFor(intent *Intent) bool {
	return r != nil && r.content == intent.contentHash() && r.options == intent.optionsHash()
}

// matches reports whether the intent, and all that matters of live, are as recorded.
func (r *ApplyRecord) matches(intent *Intent, live *liveObject) bool {
	if !r.isFor(intent) {
		return false
	}
	if !live.lacksManagedFields() && r.entries != hashEntries(intent, live) {
		return false
	}
	// Without managedFields, any new field may be one of a manager that we take over.
	anyFieldMatters := live.lacksManagedFields() && len(intent.request.TakeOver) > 0
	if anyFieldMatters || !r.hasEntry {
		return r.whole == tree.Hash(0).Node(live.root)
	}
	return r.ours == r.hashOurValues(0, intent.Managed, live.root)
}

// contentHash has the digest for the nulls that Managed leaves out.
func (i *Intent) contentHash() tree.Hash {
	return tree.Hash(0).Node(i.Managed).Text(i.Digest).Text(i.request.GVK.Version)
}

func (i *Intent) optionsHash() tree.Hash {
	h := tree.Hash(0).Flag(i.request.CreateOnly)
	for _, path := range i.Ignore {
		h = h.Text(path.String())
	}
	for _, manager := range i.request.TakeOver {
		h = h.Text(manager)
	}
	return h
}

func hashEntries(intent *Intent, live *liveObject) (h tree.Hash) {
	for index := range live.entries {
		entry := &live.entries[index]
		if index == live.ours || intent.takesAll(live, entry) || intent.takesTemplate(live, entry) {
			h = h.Bytes(fieldset.Raw(entry))
		}
	}
	return h
}

// noteMerges fills in merges for want, which is at place, and for all that is in it.
func (r *ApplyRecord) noteMerges(l *liveObject, place tree.Hash, want, live *tree.Node) {
	if len(want.Children) == 0 || live == nil || live.Kind != want.Kind {
		return
	}
	isAtomic := l.isAtomic(live)
	if isAtomic && want.Kind == tree.Object || !reflect.DeepEqual(want.Keys, live.Keys) {
		r.merges = append(r.merges, mergeRule{place, live.Keys})
	}
	if isAtomic {
		return
	}
	for index, counterpart := range tree.Counterparts(want, live, live.Keys) {
		r.noteMerges(l, place.Number(uint64(index)), want.Children[index], counterpart)
	}
}

// hashOurValues hashes what live has at the fields of want, which is at place. A sidecar that
// someone adds leaves it the same. An added toleration does not, as that list is atomic.
func (r *ApplyRecord) hashOurValues(place tree.Hash, want, live *tree.Node) tree.Hash {
	if want.IsScalar() || live == nil || live.Kind != want.Kind {
		return place.Node(live)
	}
	keys := want.Keys
	rule, isNoted := slices.BinarySearchFunc(r.merges, place, func(m mergeRule, place tree.Hash) int { return cmp.Compare(m.place, place) })
	if isNoted {
		keys = r.merges[rule].keys
	}
	isAtomic := keys == nil && (isNoted || want.Kind == tree.List)
	if isAtomic && len(want.Children) > 0 {
		return place.Node(live)
	}
	h := place.Flag(want.Kind == tree.Object || tree.InOrder(keys.Pair(want.Children, live.Children)))
	for index, counterpart := range tree.Counterparts(want, live, keys) {
		h = h.Number(uint64(r.hashOurValues(place.Number(uint64(index)), want.Children[index], counterpart)))
	}
	return h
}
