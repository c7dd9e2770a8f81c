package ensure

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/internal/wayout"
	"github.com/workloadkit/workloadkit/readiness"
)

// NotOwnedError says that the name is taken by an object that is not the set's.
// That object was left as it is.
type NotOwnedError struct {
	Kind schema.GroupKind
	Key  types.NamespacedName
	// Controller is the object's controller, if it has one.
	Controller *metav1.OwnerReference
	// Set is the object's [SetLabel], if it has one.
	Set string
	// Adoptable reports whether [Adopt] would take the object.
	Adoptable bool
}

func (e *NotOwnedError) Error() string {
	id := identityOf(e.Kind, e.Key)
	switch {
	case e.Adoptable && e.Set != "" && e.Controller == nil:
		return fmt.Sprintf("%s: has another set's label and no owner, as after a restore or under ensure.Retain; use ensure.Adopt to take it", id)
	case e.Adoptable && e.Set != "":
		return fmt.Sprintf("%s: belongs to another set or field manager of this owner; use ensure.Adopt to take it", id)
	case e.Adoptable:
		return fmt.Sprintf("%s: exists and was not made by this set; use ensure.Adopt to take it, or choose another name", id)
	case e.Controller != nil:
		return fmt.Sprintf("%s: is controlled by %s %s; choose another name", id, wayout.Quote(e.Controller.Kind), wayout.Quote(e.Controller.Name))
	}
	return fmt.Sprintf("%s: belongs to another set (label %s=%s); choose another name or, if it was restored or copied from "+
		"elsewhere, remove that label and use ensure.Adopt", id, SetLabel, e.Set)
}

func (e *NotOwnedError) forUser() string {
	whose := "was not made for this resource"
	if e.Controller != nil {
		whose = "is controlled by " + wayout.Quote(e.Controller.Kind) + " " + wayout.Quote(e.Controller.Name)
	}
	return fmt.Sprintf("%s: already exists, and %s; choose another name", identityOf(e.Kind, e.Key), whose)
}

// ImmutableError says that the desired object differs from the live one in
// fields that an update cannot change. The live object was left as it is.
type ImmutableError struct {
	Kind schema.GroupKind
	Key  types.NamespacedName
	// Fields are the immutable fields, such as "spec.volumeClaimTemplates".
	Fields []string
	// Paths are the places in them that differ, in the syntax of [Ignore], such as
	// "spec.volumeClaimTemplates[name=data].spec.storageClassName".
	Paths []string

	serverSaid string
	because    string // why it is not replaced, or what its user can do
	advice     string // for the author
}

func (e *ImmutableError) Error() string { return wayout.Join(e.cause(), e.because, e.wayOut()) }

func (e *ImmutableError) wayOut() string {
	if e.because == "" && e.advice == "" {
		return "use ensure.Recreate to replace the object"
	}
	return e.advice
}

func (e *ImmutableError) forUser() string {
	if e.wayOut() == "" {
		return e.Error()
	}
	return wayout.Join(e.cause(), e.because, "undo the change")
}

func (e *ImmutableError) cause() string {
	verb := "is"
	if len(e.Fields) > 1 {
		verb = "are"
	}
	message := fmt.Sprintf("%s: %s %s immutable", identityOf(e.Kind, e.Key), wayout.OneLine(strings.Join(e.Fields, ", ")), verb)
	if len(e.Paths) > 0 && !slices.Equal(e.Paths, e.Fields) {
		message += ", and differs at " + wayout.List(e.Paths)
	}
	if e.serverSaid != "" && e.because == "" { // which they would bury
		message += " (the server said: " + wayout.OneLine(e.serverSaid) + ")"
	}
	return message
}

func identityOf(kind schema.GroupKind, key types.NamespacedName) kubeio.Identity {
	return kubeio.Identity{GroupKind: kind, Namespace: key.Namespace, Name: key.Name}
}

// exported returns the error of a call as this package's type, if it has one.
func exported(id kubeio.Identity, err error) error {
	var notOwned *owner.NotOwnedError
	var immutable *converge.ImmutableError
	switch {
	case errors.As(err, &notOwned):
		return &NotOwnedError{Kind: id.GroupKind, Key: id.Key(), Controller: notOwned.Controller, Set: notOwned.Set, Adoptable: notOwned.IsAdoptable}
	case errors.As(err, &immutable):
		return &ImmutableError{
			Kind: id.GroupKind, Key: id.Key(), Fields: immutable.Fields, Paths: immutable.Paths,
			serverSaid: immutable.ServerSaid, because: immutable.Because, advice: immutable.Advice,
		}
	}
	return err
}

// forUser returns a status without the advice for the operator's author, on one line. err is its cause, or nil.
func forUser(status readiness.Status, err error) readiness.Status {
	if err != nil {
		status.Message = userMessage(err)
	}
	// errors.Join puts a line break between errors.
	status.Message = wayout.OneLine(strings.ReplaceAll(strings.ReplaceAll(status.Message, wayout.OtherChecks, ""), "\n", "; "))
	return status
}

// userMessage returns the text of an error for someone who can edit the owner, and not the operator's code.
func userMessage(err error) string {
	return wayout.UserMessage(err, func(err error) string {
		if reworded, ok := err.(interface{ forUser() string }); ok {
			return reworded.forUser()
		}
		if cause := errors.Unwrap(err); cause != nil && reflect.TypeOf(err) == reflect.TypeOf(reconcile.TerminalError(nil)) {
			return userMessage(cause)
		}
		return ""
	})
}

// statusOf is Failed for the errors that no retry can cure.
func statusOf(err error) readiness.Status {
	var notOwned *NotOwnedError
	var immutable *ImmutableError
	var tooLarge *kubeio.TooLargeError
	switch {
	case errors.As(err, &notOwned):
		return readiness.Status{State: readiness.Failed, Reason: ReasonNotOwned, Message: err.Error()}
	case errors.As(err, &immutable):
		return readiness.Status{State: readiness.Failed, Reason: ReasonImmutable, Message: err.Error()}
	case len(kubeio.Causes(err)) > 0, kubeio.IsMalformed(err), errors.As(err, &tooLarge), errors.Is(err, reconcile.TerminalError(nil)):
		return readiness.Status{State: readiness.Failed, Reason: ReasonReconcileError, Message: err.Error()}
	}
	return readiness.Waiting(ReasonReconcileError, err.Error())
}
