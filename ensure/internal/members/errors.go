package members

import (
	"errors"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/workloadkit/workloadkit/internal/wayout"
	"github.com/workloadkit/workloadkit/readiness"
)

// SplitWaits parts the error that a caller ends a reconcile with, which can be a tree of wrapped
// and joined errors and waits. It adds those of the set's own errors that the caller has not passed on.
func SplitWaits(err error, own ...error) (waits []readiness.Status, failure error) {
	failure = joinNew(separateWaits(err, &waits), own)
	return waits, failure
}

// joinNew adds to err those of the set's own errors that the caller has not passed on in it.
func joinNew(err error, own []error) error {
	own = slices.DeleteFunc(own, func(e error) bool { return e == nil })
	if len(own) == 0 {
		return err
	}
	// errors.Is would walk all of err once for each of thousands of failed children.
	present := sets.New[error]()
	var collect func(error)
	collect = func(err error) {
		if err != nil && reflect.TypeOf(err).Kind() == reflect.Pointer { // as all of ours are; others may not be hashable
			present.Insert(err)
		}
		branches, _ := wayout.Branches(err)
		for _, branch := range branches {
			collect(branch)
		}
	}
	collect(err)

	all := []error{err}
	for _, e := range own {
		if !present.Has(e) {
			all = append(all, e)
			collect(e)
		}
	}
	if len(all) == 1 {
		return err
	}
	return errors.Join(all...)
}

// separateWaits collects the statuses of the waits among err's leaves. It
// returns err without the branches that hold nothing else.
func separateWaits(err error, waits *[]readiness.Status) error {
	wait, isWait := err.(*readiness.NotReadyError) //nolint:errorlint // This is the walk of the tree.
	if isWait {
		if wait != nil && !wait.Status.Ready() {
			*waits = append(*waits, wait.Status)
		} else {
			*waits = append(*waits, readiness.Status{})
		}
		return nil
	}

	branches, joined := wayout.Branches(err)
	before := len(*waits)
	var failures []error
	for _, branch := range branches {
		failure := separateWaits(branch, waits)
		if failure != nil {
			failures = append(failures, failure)
		}
	}
	switch {
	case len(*waits) == before:
		return err
	case len(failures) == 0:
		return nil
	case joined && err.Error() == errors.Join(branches...).Error():
		return errors.Join(failures...)
	}
	return err // it adds something of its own, which must not be lost
}
