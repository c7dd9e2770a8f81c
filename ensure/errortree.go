package ensure

import (
	"errors"
	"reflect"
	"slices"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/workloadkit/workloadkit/readiness"
)

// The error that a caller passes to Finish can be a tree of wrapped and joined errors and waits.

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
		branches, _ := unwrapAll(err)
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

// unwrapAll returns what err wraps, and whether it is a list of errors.
func unwrapAll(err error) (branches []error, isList bool) {
	switch e := err.(type) { //nolint:errorlint // This is the walk of the tree.
	case utilerrors.Aggregate:
		return e.Errors(), true
	case interface{ Unwrap() []error }:
		return e.Unwrap(), true
	case interface{ Unwrap() error }:
		return []error{e.Unwrap()}, false
	}
	return nil, false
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

	branches, joined := unwrapAll(err)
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
