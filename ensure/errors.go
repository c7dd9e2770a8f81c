package ensure

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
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
	id := identity{e.Kind, e.Key.Namespace, e.Key.Name}
	switch {
	case e.Adoptable && e.Set != "" && e.Controller == nil:
		return fmt.Sprintf("%s: has another set's label, but no set has written it, as after a restore; use ensure.Adopt to take it", id)
	case e.Adoptable && e.Set != "":
		return fmt.Sprintf("%s: belongs to another set or field manager of this owner; use ensure.Adopt to take it", id)
	case e.Adoptable:
		return fmt.Sprintf("%s: exists and was not made by this set; use ensure.Adopt to take it, or choose another name", id)
	case e.Controller != nil:
		return fmt.Sprintf("%s: is controlled by %s %s; choose another name", id, e.Controller.Kind, e.Controller.Name)
	}
	return fmt.Sprintf("%s: belongs to another set (label %s=%s); choose another name or, if it was restored or copied from "+
		"elsewhere, remove that label and use ensure.Adopt", id, SetLabel, e.Set)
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

	serverSaid, wayOut string
}

func (e *ImmutableError) Error() string {
	verb := "is"
	if len(e.Fields) > 1 {
		verb = "are"
	}
	message := fmt.Sprintf("%s: %s %s immutable", identity{e.Kind, e.Key.Namespace, e.Key.Name}, strings.Join(e.Fields, ", "), verb)
	if len(e.Paths) > 0 && !slices.Equal(e.Paths, e.Fields) {
		message += ", and differs at " + listFields(e.Paths)
	}
	if e.serverSaid != "" {
		message += " (the server said: " + e.serverSaid + ")"
	}
	return message + "; " + cmp.Or(e.wayOut, "use ensure.Recreate to replace the object")
}

func (e *ImmutableError) withData(data string) *ImmutableError {
	return e.withWayOut("it is not replaced, as that would delete " + data + "; undo the change, or give the new object another name")
}

func (e *ImmutableError) withWayOut(wayOut string) *ImmutableError {
	e.wayOut = wayOut
	return e
}

// wrap makes an error name the object and, where the server's message does not, the way out.
func (c *call) wrap(err error) error {
	var notOwned *NotOwnedError
	var immutable *ImmutableError
	if err == nil || errors.As(err, &notOwned) || errors.As(err, &immutable) {
		return err
	}
	err = newRedactor(c.confidential()).redactError(err)
	return fmt.Errorf("%s: %w%s", c.identity, err, wayOut(err))
}

func wayOut(err error) string {
	message := err.Error()
	var exclusion *exclusionError
	switch {
	case errors.As(err, &exclusion):
		return exclusion.wayOut()
	case errors.As(err, &takeOverError{}):
		return "; the take-over removes a field that the object needs, so desire that field, or keep it with ensure.Ignore"
	case meta.IsNoMatchError(err):
		return "; install its CustomResourceDefinition"
	case apierrors.IsForbidden(err) && strings.Contains(message, "blockOwnerDeletion"):
		return "; grant update on the owner's finalizers, or use ensure.NonBlockingOwnerReference"
	case isNotExpandable(err):
		return "; undo the change, or allow volume expansion in its storage class"
	case isMissingRight(err):
		return "; grant it in the controller's role"
	case unknownField.MatchString(message):
		field := strings.Join(unknownField.FindStringSubmatch(message)[1:], "")
		return "; the server does not know " + strings.TrimPrefix(field, ".") +
			", so update its CustomResourceDefinition or Kubernetes, or correct the desired object"
	case isMalformed(err):
		return "; correct the desired object"
	}
	return ""
}

// An apply and a strict merge patch each have their words for it.
var unknownField = regexp.MustCompile(`(\S+): field not declared in schema|unknown field "([^"]*)"`)

// isMalformed reports whether the desired object has an unknown field, a value of the
// wrong type or a repeated list key. The server answers 500, although no retry can help.
func isMalformed(err error) bool {
	return strings.Contains(err.Error(), "failed to create typed patch object") || unknownField.MatchString(err.Error())
}

// causes returns why the server called a request invalid.
func causes(err error) []metav1.StatusCause {
	var status apierrors.APIStatus
	if !apierrors.IsInvalid(err) || !errors.As(err, &status) || status.Status().Details == nil {
		return nil
	}
	return status.Status().Details.Causes
}

var rbacDenial = regexp.MustCompile(`User "[^"]*" cannot \w+ resource`)

// isMissingRight tells a denial by RBAC from one by a policy, which no right would lift.
func isMissingRight(err error) bool {
	return apierrors.IsForbidden(err) && rbacDenial.MatchString(err.Error())
}

// isRefusal reports whether the server has turned a request down for what it is. Then it had no effect.
func isRefusal(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

// isDeniedByAdmission reports whether a webhook or a ValidatingAdmissionPolicy has refused a request.
func isDeniedByAdmission(err error) bool {
	return isRefusal(err) && mentionsDenial(err)
}

func mentionsDenial(err error) bool {
	return strings.Contains(err.Error(), "denied the request") || strings.Contains(err.Error(), "denied request")
}

// isNotServed reports whether the server lacks an API version of a kind, rather than one object.
// It answers 404 for both, if the client's RESTMapper still remembers the version.
func isNotServed(err error) bool {
	if apierrors.IsNotFound(err) {
		return strings.Contains(err.Error(), "the server could not find the requested resource")
	}
	return meta.IsNoMatchError(err)
}
