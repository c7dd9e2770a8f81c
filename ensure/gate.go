package ensure

import (
	"errors"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// Every deletion passes the gate in this file, which decides whether it may happen.
// How it is then carried out is in delete.go. docs/deletions.md has its rules as a table.

// why is the reason for a deletion.
type why string

const (
	isAbsent       why = "the caller passed it to Absent"
	isUnwanted     why = "the set no longer has it"
	mustBeReplaced why = "an immutable field must change"
	runIsOver      why = "it has ended, and is to run for another key or with other content"
	isStuck        why = "it is not ready, and keeps a later revision of its StatefulSet from rolling out"
	outlivesOwner  why = "its owner is being deleted, and the garbage collector cannot reach it"
	isSpentRecord  why = "it is a record of ours that has served its purpose"
)

// A deletion is what Absent, Prune or an option asks for.
type deletion struct {
	live      client.Object
	why       why
	keepsPods bool         // its dependents are to stay, for its replacement to adopt
	changes   plan.Changes // to report along with it

	// Of a replacement.
	isSaved bool                       // in a handover, before it is deleted
	copy    *unstructured.Unstructured // to create in its place; see copy.go
	volumes []volume                   // to grow before it is deleted
}

// evidence is what has been established about a deletion. In each field, the zero value closes the gate.
type evidence struct {
	why           why
	readPastCache bool
	ownership     ownership
	owner         ownerState
	loss          loss
}

// A loss is what would go, or break, along with the object.
type loss struct {
	checked bool
	data    string // such as "the data on its volume"
	usedBy  string // a pod or a workload that may still need the object
}

// A dataError is the gate's refusal to delete data. It does not mention Absent, as no error should advise a loss.
type dataError struct{ data string }

func (e *dataError) Error() string {
	return "not deleted, as that would delete " + e.data + "; remove its label " + SetLabel + " to keep it; or call Set.Keep"
}

// gate returns "" and no error if the object may be deleted. waitFor is a reason that can pass by itself.
func gate(e evidence) (waitFor string, err error) {
	switch {
	case !e.readPastCache:
		return "", errReadAgain
	case e.why == isSpentRecord && e.ownership == ours:
		return "", nil // it is our own record, and of no use to any version of the owner
	case e.why == "", e.owner == ownerUnchecked, !e.loss.checked:
		return "", errors.New("not deleted, as the evidence for that is incomplete")
	case e.ownership != ours && e.ownership != orphaned:
		return "", errors.New("not deleted, as it is not this set's")
	case e.owner == ownerOutOfDate:
		return "is not deleted yet, as its owner has changed since it was read", nil
	}
	// A caller who names an object means it: also to lose its data, and also from a finalizer.
	if e.why == isAbsent {
		return "", nil
	}
	switch {
	case e.why == outlivesOwner && e.owner != ownerLeaving:
		return "is not deleted, as the server does not show that its owner is being deleted", nil
	case e.why != outlivesOwner && e.owner == ownerLeaving:
		return ownerIsBeingDeleted, nil
	case e.loss.data != "":
		return "", &dataError{e.loss.data}
	case e.loss.usedBy != "":
		return "is not deleted yet, as " + e.loss.usedBy + " may need it", nil
	}
	return "", nil
}
