package kubeio

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// The server and its webhooks echo what they refuse, in any spelling. So of an answer
// about a Secret, only the parts that are known to hold no value are passed on.

// harmless matches what a message can say about who has refused a request, and over which field.
var harmless = regexp.MustCompile(`^admission webhook "[\w.-]+" denied the request|failed calling webhook "[\w.-]+"|` +
	`[pP]olicy '[\w.-]+'( with binding '[\w.-]+')? denied request|^etcdserver: [a-z ]+|message larger than max|illegal base64 data|` +
	`failed to create typed patch object|\.[\w.]+: field not declared in schema|unknown field \\?"[\w.]+\\?"`)

// withoutValues returns the error of a write to the target. For a Secret, that is one with the same code and reason.
func (t Target) withoutValues(err error) error {
	answer := StatusOf(err)
	if !t.Is(Secret) || answer.Code == 0 || isAboutNoContent(err) {
		return err
	}
	clean := metav1.Status{Status: answer.Status, Reason: answer.Reason, Code: answer.Code}
	said := harmless.FindAllString(answer.Message, 3)
	if answer.Details != nil {
		clean.Details = &metav1.StatusDetails{Name: t.Name, Kind: t.Kind, RetryAfterSeconds: answer.Details.RetryAfterSeconds}
	}
	for _, cause := range Causes(err) {
		if mentionsDenial(err) {
			break
		}
		if !showsNoValue(cause) {
			cause.Message = field.ErrorType(cause.Type).String()
		}
		clean.Details.Causes, said = append(clean.Details.Causes, cause), append(said, cause.Field+": "+cause.Message)
	}
	answered := fmt.Sprintf("the server answers %d %s", answer.Code, cmp.Or(string(answer.Reason), http.StatusText(int(answer.Code))))
	if len(Causes(err)) > 0 && !mentionsDenial(err) {
		answered = fmt.Sprintf("Secret %q is invalid", t.Name)
	}
	clean.Message = strings.Join(append([]string{answered}, said...), ": ") + " (any other words of the answer are left out, as they may quote a value)"
	return &apierrors.StatusError{ErrStatus: clean}
}

// isAboutNoContent reports whether the server's own code has refused a request without regard to the object's data.
func isAboutNoContent(err error) bool {
	isRefusal := apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsNotFound(err) || apierrors.IsConflict(err) ||
		apierrors.IsAlreadyExists(err) || apierrors.IsTooManyRequests(err) || apierrors.IsTimeout(err) || apierrors.IsRequestEntityTooLargeError(err)
	return isRefusal && !mentionsDenial(err) && (!apierrors.IsUnexpectedServerError(err) || IsNotServed(err))
}

// showsNoValue reports whether a cause of the server's own validation is worded without the field's value, or is about a field that holds none.
func showsNoValue(cause metav1.StatusCause) bool {
	isWordedWithout := slices.Contains([]metav1.CauseType{metav1.CauseTypeFieldValueRequired, metav1.CauseTypeForbidden, metav1.CauseTypeTooLong}, cause.Type)
	return isWordedWithout || cause.Field == "type" || strings.HasPrefix(cause.Field, "metadata.")
}
