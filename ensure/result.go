package ensure

import (
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/readiness"
)

// Action is what a call did. It is empty when the call returns an error.
type Action string

const (
	// Unchanged means that the object was as desired already.
	Unchanged Action = "Unchanged"
	// Created means that there was no such object.
	Created Action = "Created"
	// Updated means that the desired object had changed, or that the live one was adopted,
	// or both. See [Result.Adopted].
	Updated Action = "Updated"
	// Repaired means that someone else had changed or removed what is ours.
	Repaired Action = "Repaired"
	// Recreated means that the object was deleted and created again.
	Recreated Action = "Recreated"
	// Deleted means that the object's deletion has begun. The status says whether it is over.
	Deleted Action = "Deleted"
	// Skipped means that nothing can be done yet, as while the object or its owner is being
	// deleted, the set is [Paused], or the kind is not installed.
	Skipped Action = "Skipped"
)

// Result is the outcome of one call.
type Result[T client.Object] struct {
	Action Action
	// Object is the live object, and the caller's to keep. If there is none, it
	// is a copy of the desired object. It is nil only along with an error.
	Object T
	Status readiness.Status
	// Changes lists the paths of the fields that changed, in the syntax of
	// [Ignore], or that wait for a pause to end. It never holds their values, and is empty for a create.
	Changes []string
	// Restarts reports that one of those is in a pod template. During a pause, the restart is still to come.
	Restarts bool
	// Adopted reports that the call made an existing object the set's: one that other code had
	// written, or that had lost its owner reference. The Action is Updated, or Repaired if the object
	// had this manager's fields or digest before, as after a restore from backup.
	//
	//	r.Adopted && !r.ContentChanged()  // an adoption alone
	//	r.Adopted && r.ContentChanged()   // an adoption with a change
	//	!r.Adopted && r.ContentChanged()  // a change alone
	Adopted bool
}

// ContentChanged reports whether the call created, replaced or deleted the object, or changed more
// than its owner references, the label and annotations of this library, and kubectl's last-applied
// annotation. Reload a configuration on this, and not on [Updated], which an adoption gives too.
func (r Result[T]) ContentChanged() bool { return changesContent(r.Action, r.Changes) }

func changesContent(action Action, paths []string) bool {
	switch action {
	case Created, Recreated, Deleted:
		return true
	case Updated, Repaired:
		return slices.ContainsFunc(paths, marks.IsContent)
	}
	return false
}
