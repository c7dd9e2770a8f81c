// Package remove deletes children: one by name, those that a set no longer has, and those that
// would outlive their owner. Each must pass the gate.
package remove

import (
	"errors"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
)

// Why is the reason for a deletion.
type Why string

const (
	isAbsent       Why = "the caller passed it to Absent"
	isUnwanted     Why = "the set no longer has it"
	outlivesOwner  Why = "its owner is being deleted, and the garbage collector cannot reach it"
	MustBeReplaced Why = "an immutable field must change"
	RunIsOver      Why = "it is not at work, and is to run for another key or with other content"
	isStuck        Why = "it is not ready, and keeps a later revision of its StatefulSet from rolling out"
	isOutdated     Why = "it is of an earlier revision of its StatefulSet, and is next to be restarted"
)

// evidence is what has been established about a deletion. In each field, the zero value closes the gate.
type evidence struct {
	why    Why
	isOurs bool
	owner  owner.State
	loss   loss
}

// A loss is what would go, or break, along with the object.
type loss struct {
	checked bool
	data    string // such as "the data on its volume"
	usedBy  string // a pod or a workload that may still need the object
}

// A DataError is the gate's refusal to delete data.
type DataError struct{ Data string }

func (e *DataError) Error() string { return "not deleted, as that would delete " + e.Data }

// gate returns "" and no error if the object may be deleted. waitFor is a reason that can pass by itself.
func gate(e evidence) (waitFor string, err error) {
	switch {
	case e.why == "", e.owner == owner.Unchecked, !e.loss.checked:
		return "", errors.New("not deleted, as the evidence for that is incomplete")
	case !e.isOurs:
		return "", errors.New("not deleted, as it is not this set's")
	case e.owner == owner.OutOfDate:
		return "is not deleted yet, as its owner has changed since it was read", nil
	case e.why == isAbsent:
		// A caller who names an object means it: also to lose its data, and also from a finalizer.
		return "", nil
	case e.why == outlivesOwner && e.owner != owner.Leaving:
		return "is not deleted, as the server does not show that its owner is being deleted", nil
	case e.why != outlivesOwner && e.owner == owner.Leaving:
		return converge.OwnerIsBeingDeleted, nil
	case e.loss.data != "":
		return "", &DataError{e.loss.data}
	case e.loss.usedBy != "":
		return "is not deleted yet, as " + e.loss.usedBy + " may need it", nil
	}
	return "", nil
}
