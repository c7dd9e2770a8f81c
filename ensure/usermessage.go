package ensure

import (
	"fmt"
	"regexp"
	"strings"
)

// A condition is read by someone who can edit the resource, and not the operator's
// code. All messages of this library have the form "object: cause; way out", and a
// way out that is for the author names a part of the API, or the desired object.

var adviceForAuthor = regexp.MustCompile(`; [^;\n]*\b(ensure|checksum|readiness|wiring|Set|Waiter)\.[A-Z][^;\n]*|(;|, or) correct the desired object`)

// messageForUser takes the text of a status, and the error that it came from or nil.
func messageForUser(message string, err error) string {
	message = withUsersWaysOut(message, err)
	if !strings.ContainsAny(message, ";,") { // as in nearly every reconcile
		return message
	}
	return adviceForAuthor.ReplaceAllString(message, "")
}

// withUsersWaysOut rewords those errors in a tree that a user can do something about.
func withUsersWaysOut(message string, err error) string {
	switch e := err.(type) { //nolint:errorlint // This is the walk of the tree.
	case *NotOwnedError:
		return strings.ReplaceAll(message, e.Error(), e.forUser())
	case *ImmutableError:
		return strings.ReplaceAll(message, e.Error(), e.forUser())
	}
	branches, _ := unwrapAll(err)
	for _, branch := range branches {
		message = withUsersWaysOut(message, branch)
	}
	return message
}

func (e *NotOwnedError) forUser() string {
	whose := "was not made for this resource"
	if e.Controller != nil {
		whose = "is controlled by " + e.Controller.Kind + " " + e.Controller.Name
	}
	return fmt.Sprintf("%s: already exists, and %s; choose another name", identity{e.Kind, e.Key.Namespace, e.Key.Name}, whose)
}

func (e *ImmutableError) forUser() string {
	if !adviceForAuthor.MatchString(e.Error()) {
		return e.Error()
	}
	return adviceForAuthor.ReplaceAllString(e.Error(), "") + "; undo the change"
}
