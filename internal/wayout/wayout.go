// Package wayout gives an error its way out, for each of two readers. The author of an
// operator reads its log. A user reads the owner's conditions, and cannot change the code.
package wayout

import (
	"fmt"
	"slices"
	"strings"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
)

// OtherChecks is what an author can do about a custom resource that never says whether it is ready.
const OtherChecks = "; if it never reports one, choose another check for ensure.ReadyWhen or Waiter.Check: " +
	"readiness.ByConvention, readiness.ConditionTrue, readiness.FieldSet or readiness.Exists"

// An Error reads "cause; way out for a user; way out for the author". Either way out may be empty.
type Error struct {
	Cause        error
	User, Author string
}

// ForAuthor returns cause with a way out that takes a change of the operator's code.
func ForAuthor(cause error, advice string) error { return &Error{Cause: cause, Author: advice} }

func (e *Error) Error() string { return OneLine(Join(e.Cause.Error(), e.User, e.Author)) }

func (e *Error) Unwrap() error { return e.Cause }

// Join joins the parts of a message that are not empty.
func Join(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

// UserMessage returns the text of a tree of errors without the advice for the author.
// reword may be nil. It returns the user's text of an error that it knows, or "".
func UserMessage(err error, reword func(error) string) string {
	if e, isAdvised := err.(*Error); isAdvised { //nolint:errorlint // This is the walk of the tree.
		return OneLine(Join(UserMessage(e.Cause, reword), e.User))
	}
	if reword != nil && reword(err) != "" {
		return reword(err)
	}

	var message strings.Builder
	rest := err.Error()
	branches, _ := Branches(err)
	for _, branch := range branches {
		if branch == nil {
			continue
		}
		if before, after, found := strings.Cut(rest, branch.Error()); found {
			message.WriteString(before)
			message.WriteString(UserMessage(branch, reword))
			rest = after
		}
	}
	return message.String() + rest
}

// Branches returns what err wraps, and whether it is a list of errors.
func Branches(err error) (branches []error, isList bool) {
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

// maxListed keeps a message within the kilobyte that an event allows.
const maxListed = 5

// List names the first few of some paths or objects, and counts the others.
func List(names []string) string {
	listed := slices.Clone(names[:min(len(names), maxListed)])
	for i := range listed {
		listed[i] = Quote(listed[i])
	}
	text := strings.Join(listed, ", ")
	if len(names) > maxListed {
		text += fmt.Sprintf(" and %d more", len(names)-maxListed)
	}
	return text
}
