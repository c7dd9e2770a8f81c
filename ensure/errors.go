package ensure

import (
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strconv"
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
	case e.Adoptable && e.Set != "":
		return fmt.Sprintf("%s: belongs to another set or field manager of this owner; use ensure.Adopt to take it", id)
	case e.Adoptable:
		return fmt.Sprintf("%s: exists and was not made by this set; use ensure.Adopt to take it, or choose another name", id)
	case e.Controller != nil:
		return fmt.Sprintf("%s: is controlled by %s %s; choose another name", id, e.Controller.Kind, e.Controller.Name)
	}
	return fmt.Sprintf("%s: belongs to another set (label %s=%s); choose another name", id, SetLabel, e.Set)
}

// ImmutableError says that the desired object differs from the live one in
// fields that an update cannot change. The live object was left as it is.
type ImmutableError struct {
	Kind   schema.GroupKind
	Key    types.NamespacedName
	Fields []string

	wayOut string
}

func (e *ImmutableError) Error() string {
	verb, wayOut := "is", e.wayOut
	if len(e.Fields) > 1 {
		verb = "are"
	}
	if wayOut == "" {
		wayOut = "use ensure.Recreate to replace the object"
	}
	return fmt.Sprintf("%s: %s %s immutable; %s", identity{e.Kind, e.Key.Namespace, e.Key.Name}, strings.Join(e.Fields, ", "), verb, wayOut)
}

// wrap makes an error name the object and, where the server's message does not, the way out.
func (c *call) wrap(err error) error {
	var notOwned *NotOwnedError
	var immutable *ImmutableError
	if err == nil || errors.As(err, &notOwned) || errors.As(err, &immutable) {
		return err
	}
	if c.intent != nil {
		err = redact(err, c.intent.Confidential(c.sources...))
	}
	return fmt.Errorf("%s: %w%s", c.identity, err, wayOut(err))
}

func wayOut(err error) string {
	message := err.Error()
	switch {
	case meta.IsNoMatchError(err):
		return "; install its CustomResourceDefinition"
	case apierrors.IsForbidden(err) && strings.Contains(message, "blockOwnerDeletion"):
		return "; grant update on the owner's finalizers, or use ensure.NonBlockingOwnerReference"
	case apierrors.IsForbidden(err) && strings.Contains(message, " cannot "):
		return "; grant it in the controller's role"
	case strings.Contains(message, "failed to create typed patch object"):
		// An unknown field or a repeated list key is answered with a 500, although no retry can help.
		return "; correct the desired object"
	}
	return ""
}

// minSecretLength is the shortest value to be struck out. Shorter ones occur in
// any message, and striking them out would show what they are.
const minSecretLength = 4

// redact strikes values out of an error, as the server and its webhooks echo what they refuse.
func redact(err error, values []string) error {
	var forms []string
	for _, value := range values {
		decoded, _ := base64.StdEncoding.DecodeString(value)
		quoted := strconv.Quote(string(decoded))
		forms = append(forms, value, string(decoded), strings.TrimSpace(string(decoded)), quoted[1:len(quoted)-1])
	}
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	var pairs []string
	for _, form := range forms {
		if len(form) >= minSecretLength {
			pairs = append(pairs, form, "<redacted>")
		}
	}
	if len(pairs) == 0 {
		return err
	}
	replacer := strings.NewReplacer(pairs...)
	var status *apierrors.StatusError
	if !errors.As(err, &status) {
		clean := replacer.Replace(err.Error())
		if clean != err.Error() {
			return &redactedError{message: clean, original: err}
		}
		return err
	}
	clean := &apierrors.StatusError{ErrStatus: *status.ErrStatus.DeepCopy()}
	clean.ErrStatus.Message = replacer.Replace(err.Error())
	details := clean.ErrStatus.Details
	if details != nil {
		for i := range details.Causes {
			details.Causes[i].Message = replacer.Replace(details.Causes[i].Message)
		}
	}
	return clean
}

// redactedError matches what its original matches, but does not hand it out.
type redactedError struct {
	message  string
	original error
}

func (e *redactedError) Error() string        { return e.message }
func (e *redactedError) Is(target error) bool { return errors.Is(e.original, target) }

// causes returns why the server called a request invalid.
func causes(err error) []metav1.StatusCause {
	var status apierrors.APIStatus
	if !apierrors.IsInvalid(err) || !errors.As(err, &status) || status.Status().Details == nil {
		return nil
	}
	return status.Status().Details.Causes
}
