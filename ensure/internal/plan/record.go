package plan

import (
	"strings"
	"unique"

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
	// isShared says that an updater owns one of our fields too. Only a write of ours can bring that about.
	isShared bool

	// layout says which of the intent's maps and lists are atomic, which a copy
	// without managedFields cannot show. Objects of one shape share the string.
	layout unique.Handle[string]
}

// NewApplyRecord records that obj is what applying the intent leads to.
func NewApplyRecord(intent *Intent, obj client.Object) (*ApplyRecord, error) {
	live, err := intent.read(obj)
	if err != nil {
		return nil, err
	}
	var layout strings.Builder
	if live.hasOurEntry() {
		live.writeLayout(&layout, intent.managed, live.root)
	}
	return &ApplyRecord{
		content:  intent.contentHash(),
		options:  intent.optionsHash(),
		ours:     hashOurValues(layout.String(), intent, live),
		whole:    tree.Hash(0).Node(live.root),
		entries:  hashEntries(intent, live),
		isShared: live.sharesWithUpdater(),
		layout:   unique.Make(layout.String()),
	}, nil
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
	if anyFieldMatters || r.layout.Value() == "" {
		return r.whole == tree.Hash(0).Node(live.root)
	}
	return r.ours == hashOurValues(r.layout.Value(), intent, live)
}

func (i *Intent) contentHash() tree.Hash {
	return tree.Hash(0).Node(i.managed).Text(i.request.GVK.Version)
}

func (i *Intent) optionsHash() tree.Hash {
	h := tree.Hash(0).Flag(i.request.CreateOnly)
	for _, path := range i.request.Ignore {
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

// A layout has a token for each map and list of the intent, parents first.
const (
	atomicToken = 'a'
	objectToken = 'o'
	listToken   = 'k' // followed by each key and a space, then a semicolon
)

func (l *liveObject) writeLayout(layout *strings.Builder, want, live *tree.Node) {
	switch {
	case want.IsScalar():
		return
	case live == nil, live.Kind != want.Kind, l.isAtomic(live) && len(want.Children) > 0:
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
		l.writeLayout(layout, want.Children[index], counterpart)
	}
}

// hashOurValues hashes what live has at the intent's fields. A sidecar that
// someone adds leaves it the same. An added toleration does not, as that list is atomic.
func hashOurValues(layout string, intent *Intent, live *liveObject) tree.Hash {
	if layout == "" {
		return 0
	}
	reader := layoutReader{rest: layout}
	return reader.hash(0, intent.managed, live.root)
}

type layoutReader struct{ rest string }

// hash adds what live has at want's fields, and uses up their part of the layout.
func (r *layoutReader) hash(h tree.Hash, want, live *tree.Node) tree.Hash {
	if want.IsScalar() {
		return h.Node(live)
	}
	token := r.rest[0]
	r.rest = r.rest[1:]
	if token == atomicToken {
		return h.Node(live)
	}
	h = h.Flag(live == nil)
	if token == objectToken {
		for _, child := range want.Children {
			h = r.hash(h, child, live.Get(child.Name))
		}
		return h
	}

	var names string
	names, r.rest, _ = strings.Cut(r.rest, ";")
	keys := tree.Keys{Names: strings.Fields(names)}
	pairs := keys.Pair(want.Children, live.Items())
	h = h.Flag(tree.InOrder(pairs))
	for index, j := range pairs {
		var counterpart *tree.Node
		if j >= 0 {
			counterpart = live.Children[j]
		}
		h = r.hash(h, want.Children[index], counterpart)
	}
	return h
}

// UnorderedHash is the same for intents that differ only in the order of their lists.
func (i *Intent) UnorderedHash() tree.Hash {
	var hash func(n *tree.Node) tree.Hash
	hash = func(n *tree.Node) (sum tree.Hash) {
		for _, child := range n.Children {
			if child.Name != DigestAnnotation { // which depends on the order
				sum += hash(child)
			}
		}
		return tree.Hash(0).Text(n.Name).Text(n.Text).Number(uint64(sum))
	}
	return hash(i.managed)
}
