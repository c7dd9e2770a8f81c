package plan

import (
	"bytes"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// managers is a set of the roles that field managers have towards us.
type managers uint8

const (
	us        managers = 1 << iota // our apply entry, and the interim one
	takenOver                      // a manager whose fields become ours
	applier                        // another manager that applies
	updater                        // another manager that creates, updates or patches
)

// include reports whether any of others is among m.
func (m managers) include(others managers) bool { return m&others != 0 }

// ownership is what managedFields say about one node.
type ownership struct {
	owners            managers // of the node itself
	subtreeOwners     managers // of the node, or of anything in it
	granular          bool     // some entry names things in it, so the server merges it
	inTakenOverApply  bool     // an apply entry that we take over names it, or something in it
	isInterimOnly     bool     // our part in it is all in the interim entry
	isProvisionalOnly bool     // our part in it came from no apply, as the provisional mark shows
	isSpared          bool     // a take-over must leave it
	hasUnseenField    bool     // another manager owns a field in it that the object's Go type may lack
	sentEmpty         finding  // its owners have sent it empty, and own nothing in it
	defaulted         finding  // all in it that nobody owns is a default
	otherEntry        uint16   // one more than the index of an entry among subtreeOwners that is not ours
}

// A liveObject is an object with its managedFields read. It does not change once it is made.
type liveObject struct {
	object  client.Object
	root    *tree.Node // its lists have the keys that managedFields show, where they show any
	entries []metav1.ManagedFieldsEntry
	manager string // our field manager
	ours    int    // the index of our entry, or -1
	fields  map[*tree.Node]ownership
	// lacksOurs says that our entry names a field which the object does not have.
	// The server may not store it, or a cache's transform may have removed it.
	lacksOurs bool
	folded    []*tree.Node

	isProvisional bool // our entry has the provisional mark
	hasNoApply    bool // our entry is provisional, and there has been no apply
}

// readContent returns obj without the ownership of its fields, which takes as long again to read.
func (i *Intent) readContent(obj client.Object) (*liveObject, error) {
	root, err := i.TreeOf(obj)
	if err != nil {
		return nil, err
	}
	if i.Rules.AsRead != nil {
		i.Rules.AsRead(root)
	}
	entries := obj.GetManagedFields()
	return &liveObject{object: obj, root: root, entries: entries, manager: i.request.Manager, ours: marks.OurEntry(entries, i.request.Manager)}, nil
}

// read returns obj with the ownership of its fields. It does not modify obj.
func (i *Intent) read(obj client.Object) (*liveObject, error) {
	live, err := i.readContent(obj)
	if err != nil {
		return nil, err
	}
	return live, i.readOwnership(live)
}

func (i *Intent) readOwnership(live *liveObject) error {
	owned := 0
	if live.hasOurEntry() {
		owned = bytes.Count(fieldset.Raw(&live.entries[live.ours]), []byte("{}"))
	}
	live.fields = make(map[*tree.Node]ownership, owned+owned/8)
	if err := live.readOurEntries(); err != nil {
		return err
	}
	remaining, err := i.readTakenOver(live)
	if err != nil {
		return err
	}
	for _, index := range remaining {
		role := updater
		if live.entries[index].Operation == metav1.ManagedFieldsOperationApply {
			role = applier
		}
		if err := live.readEntry(index, role); err != nil {
			return err
		}
	}
	live.markSentEmpty(i.request.SentEmpty)
	live.markDefaulted(i.request.Defaulted)
	for _, path := range i.request.Survivors {
		live.takeOver(path)
	}
	return i.takeFolded(live)
}

func (l *liveObject) readEntry(index int, role managers) error {
	isTakenOverApply := role == takenOver && l.entries[index].Operation == metav1.ManagedFieldsOperationApply
	interim := l.isInterim(l.entries[index])
	mayLack := index == l.ours && l.hasDigestField() // no object has that one
	return fieldset.Walk(&l.entries[index], l.root, func(field fieldset.Field) {
		if field.Node == nil {
			l.lacksOurs, mayLack = l.lacksOurs || role == us && !mayLack, false
			return
		}
		o := l.fields[field.Node]
		if interim && !o.subtreeOwners.include(us) {
			o.isInterimOnly = true
		}
		o.subtreeOwners |= role
		if field.Owned {
			o.owners |= role
		}
		o.inTakenOverApply = o.inTakenOverApply || isTakenOverApply
		if role != us {
			o.otherEntry = uint16(index + 1)
		}
		// The server's schema counts, whatever the Go tags say: a list that is owned whole is atomic.
		if field.Granular || !o.granular {
			field.Node.Keys = field.Keys
		}
		o.granular = o.granular || field.Granular
		if field.NamesMore && role.include(applier|updater) {
			o.hasUnseenField = true
		}
		l.fields[field.Node] = o
	})
}

// hasOlderEntry reports whether our entry is older than the object, so that a backup
// tool has put it there. An entry is dated before admission, which can take a while.
func (l *liveObject) hasOlderEntry() bool {
	if !l.hasOurEntry() || l.entries[l.ours].Time == nil {
		return false
	}
	return l.object.GetCreationTimestamp().Sub(l.entries[l.ours].Time.Time) > time.Minute
}

func (l *liveObject) hasOurEntry() bool { return l.ours >= 0 }

// hasOurApply reports whether managedFields show that we have applied the object.
func (l *liveObject) hasOurApply() bool { return l.hasOurEntry() && !l.hasNoApply }

// lacksManagedFields reports whether a cache has stripped them, or someone has cleared them.
func (l *liveObject) lacksManagedFields() bool { return len(l.entries) == 0 }

func (l *liveObject) owners(n *tree.Node) managers { return l.fields[n].owners }

func (l *liveObject) subtreeOwners(n *tree.Node) managers { return l.fields[n].subtreeOwners }

// hasOurs reports whether we own n or anything in it.
func (l *liveObject) hasOurs(n *tree.Node) bool { return l.subtreeOwners(n).include(us) }

func (l *liveObject) isGranular(n *tree.Node) bool { return l.fields[n].granular }

// isAtomic reports whether the server is known to replace n as a whole.
func (l *liveObject) isAtomic(n *tree.Node) bool {
	switch n.Kind {
	case tree.Object:
		o := l.fields[n]
		return o.subtreeOwners != 0 && !o.granular
	case tree.List:
		return n.Keys == nil
	}
	return true
}

// takenBy names a manager that owns something in n if we own nothing in it, or returns "".
func (l *liveObject) takenBy(n *tree.Node) string {
	o := l.fields[n]
	if o.otherEntry == 0 || o.subtreeOwners.include(us) {
		return ""
	}
	return l.entries[o.otherEntry-1].Manager
}

// sharesWithUpdater reports whether a field of ours would outlast an apply that drops it, though no applier asks for it.
func (l *liveObject) sharesWithUpdater() bool {
	return l.hasInterimEntry() || l.root.Any(func(n *tree.Node) bool {
		return l.hasOurs(n) && l.subtreeOwners(n).include(updater|takenOver) && (n.IsItem() || l.isAtomic(n))
	})
}

// mayHideOwners reports whether the object may come from a cache that keeps only our own entries, and one of the others matters.
func (l *liveObject) mayHideOwners(record *ApplyRecord) bool {
	showsOthers := slices.ContainsFunc(l.entries, func(e metav1.ManagedFieldsEntry) bool { return e.Manager != l.manager })
	return !showsOthers && (record == nil || record.isShared)
}

// digest returns the node of the digest annotation, or nil.
func (l *liveObject) digest() *tree.Node {
	return l.root.Get("metadata", "annotations", marks.DigestAnnotation)
}

func (l *liveObject) hasDigestField() bool {
	_, has := marks.DigestInEntry(l.entries, l.manager)
	return has
}

// ownsDigest reports whether the digest is as we have written it.
func (l *liveObject) ownsDigest() bool { return l.hasOurs(l.digest()) || l.hasDigestField() }

// isInterim reports whether an entry has the fields that our content patch has changed. The
// process may die before the ownership patch removes it, so it is read as a part of ours.
func (l *liveObject) isInterim(entry metav1.ManagedFieldsEntry) bool {
	return marks.IsInterimOf(l.manager, entry)
}

func (l *liveObject) hasInterimEntry() bool { return slices.ContainsFunc(l.entries, l.isInterim) }

// readOurEntries reads our apply entry, and then the interim ones.
func (l *liveObject) readOurEntries() error {
	if l.hasOurEntry() {
		if err := l.readEntry(l.ours, us); err != nil {
			return err
		}
	}
	// An entry with the mark names a field that the object lacks. Nearly no other does.
	if l.lacksOurs {
		if err := l.readProvisionalMark(); err != nil {
			return err
		}
	}
	for index, entry := range l.entries {
		if !l.isInterim(entry) {
			continue
		}
		if err := l.readEntry(index, us); err != nil {
			return err
		}
	}
	return nil
}

// readProvisionalMark notes which of the fields read so far came from no intent. The old operator's runAsUser
// must not look like a securityContext that we have dropped, which goes whole, with someone's fsGroup.
func (l *liveObject) readProvisionalMark() error {
	applied, err := marks.LastApplied(&l.entries[l.ours])
	if applied == nil {
		return err
	}
	l.isProvisional, l.hasNoApply = true, string(fieldset.Raw(applied)) == "{}"
	wasApplied := nodeSet{}
	err = fieldset.Walk(applied, l.root, func(field fieldset.Field) { wasApplied[field.Node] = true })
	for n, o := range l.fields {
		o.isProvisionalOnly = !wasApplied[n]
		l.fields[n] = o
	}
	return err
}
