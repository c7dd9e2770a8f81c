package converge

import (
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Memory is what an Ensurer remembers of the objects that it has found as desired. The zero value is empty.
type Memory struct {
	matches            kubeio.Memory[match]
	showsManagedFields sync.Map // schema.GroupKind to struct{}, if the cache has shown any
}

// A match is a desired object and a live one that were found to agree. The zero value matches nothing.
//
// Nearly every call is the same as the last: the same desired object, and the same live one
// or that with a new status. Two hashes show that, at a fraction of the cost of plan.Decide.
type match struct {
	desired tree.Hash
	uid     tree.Hash
	version string
	content tree.Hash         // of that version, apart from its status
	values  int               // see countValues
	record  *plan.ApplyRecord // the outcome of the last apply, if that is known

	allButManagedFields tree.Hash // of the reply to that apply
}

// lastMatch returns the zero value if the last match was with another object of this name.
func (a *Attempt) lastMatch() match {
	if last := a.Set.Memory.matches.Get(a.Identity); last.uid == kubeio.HashUID(a.Live.Object) {
		return last
	}
	return match{}
}

func (a *Attempt) rememberMatch(m match) {
	if a.Writer.Stores() {
		a.Set.Memory.matches.Set(a.Identity, m)
	}
}

// isAsLastTime reports whether neither the live object nor the desired one has changed, apart
// from status, since they were found to agree. It asks for a read past a cache that may have altered the object.
func (a *Attempt) isAsLastTime(last match, desired Desired) (bool, error) {
	live := a.Live.Object
	if !a.Live.IsFresh() && (a.mayLackData(last, desired) || a.mayHaveLostManagedFields(last)) {
		return false, kubeio.ErrReadAgain
	}
	if last.desired == 0 || last.desired != a.hash(desired) {
		return false, nil
	}
	if last.version == live.GetResourceVersion() {
		return true, nil
	}
	if a.Live.LacksManagedFields() || last.content == 0 || last.content != kubeio.HashContent(live) {
		return false, nil
	}
	last.version = live.GetResourceVersion()
	a.rememberMatch(last)
	return true, nil
}

func (a *Attempt) matchOf(desired Desired, live client.Object, record *plan.ApplyRecord) match {
	return match{
		desired: a.hash(desired),
		uid:     kubeio.HashUID(live),
		version: live.GetResourceVersion(),
		content: kubeio.HashContent(live),
		values:  countValues(live),
		record:  record,
	}
}

// rememberApplied records that live is what an apply of the intent leads to.
func (w *write) rememberApplied(live client.Object) error {
	record, err := plan.NewApplyRecord(w.intent, live)
	if err != nil {
		return err
	}
	applied := w.matchOf(w.desired, live, record)
	applied.allButManagedFields = hashAllButManagedFields(live)
	w.rememberMatch(applied)
	return nil
}
