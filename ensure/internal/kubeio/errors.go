package kubeio

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/workloadkit/workloadkit/internal/wayout"
)

// WithWayOut adds the way out to an error of the server's that does not name it, and keeps its words on one line.
func WithWayOut(err error) error {
	user, author := wayOut(err)
	if err != nil && strings.HasSuffix(err.Error(), wayout.Join(user, author)) {
		user, author = "", "" // a call within this one has added it
	}
	if err == nil || user+author == "" && wayout.OneLine(err.Error()) == err.Error() {
		return err
	}
	return &wayout.Error{Cause: err, User: user, Author: author}
}

// wayOut returns what a user, and what the operator's author, can do about an error. Either may be empty.
func wayOut(err error) (user, author string) {
	switch {
	case err == nil:
	case meta.IsNoMatchError(err):
		return "install its CustomResourceDefinition", ""
	case apierrors.IsForbidden(err) && strings.Contains(err.Error(), "blockOwnerDeletion"):
		return "", "grant update on the owner's finalizers, or use ensure.NonBlockingOwnerReference"
	case IsNotExpandable(err):
		return "undo the change, or allow volume expansion in its storage class", ""
	case IsMissingRight(err):
		return "grant it in the controller's role", ""
	case unknownField.MatchString(err.Error()):
		field := strings.TrimPrefix(strings.Join(unknownField.FindStringSubmatch(err.Error())[1:], ""), ".")
		return "the server does not know " + field + ", so update its CustomResourceDefinition or Kubernetes", "or correct the desired object"
	case IsMalformed(err):
		return "", "correct the desired object"
	}
	return "", ""
}

// An apply and a strict patch each have their words for it.
var unknownField = regexp.MustCompile(`(\S+): field not declared in schema|unknown field \\?"([^"\\]*)\\?"`)

var malformed = regexp.MustCompile("failed to create typed patch object|illegal base64 data")

// IsMalformed reports whether the desired object has an unknown field, a value of the
// wrong type or a repeated list key. The server answers 500, although no retry can help.
func IsMalformed(err error) bool {
	return err != nil && (malformed.MatchString(err.Error()) || unknownField.MatchString(err.Error()))
}

// StatusOf returns the server's answer in err, or the zero value.
func StatusOf(err error) metav1.Status {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return metav1.Status{}
	}
	return status.Status()
}

// Causes returns why the server called a request invalid.
func Causes(err error) []metav1.StatusCause {
	if details := StatusOf(err).Details; details != nil && apierrors.IsInvalid(err) {
		return details.Causes
	}
	return nil
}

// IsOvertaken reports whether a write has failed on its pin to the UID or the resourceVersion.
func IsOvertaken(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) ||
		slices.ContainsFunc(Causes(err), func(cause metav1.StatusCause) bool {
			return cause.Field == "metadata.uid" || cause.Field == "metadata.resourceVersion"
		})
}

// CanRetry reports whether another read may get past err.
func CanRetry(err error) bool { return errors.Is(err, ErrReadAgain) || IsOvertaken(err) }

var rbacDenial = regexp.MustCompile(`User "[^"]*" cannot \w+ resource`)

// IsMissingRight tells a denial by RBAC from one by a policy, which no right would lift.
func IsMissingRight(err error) bool {
	return apierrors.IsForbidden(err) && rbacDenial.MatchString(err.Error())
}

// IsRefusal reports whether the server has turned a request down for what it is. Then it had no effect.
func IsRefusal(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err)
}

// IsDeniedByAdmission reports whether a webhook or a ValidatingAdmissionPolicy has refused a request.
func IsDeniedByAdmission(err error) bool { return IsRefusal(err) && mentionsDenial(err) }

// IsTurnedDown reports whether the server objects to the content of a request. A webhook
// may do so with any status code, and a UID that has changed comes as Invalid.
func IsTurnedDown(err error) bool {
	return err != nil && mentionsDenial(err) || IsRefusal(err) && !IsOvertaken(err)
}

func mentionsDenial(err error) bool {
	return strings.Contains(err.Error(), "denied the request") || strings.Contains(err.Error(), "denied request")
}

// IsNotExpandable recognizes the refusal by the admission plugin PersistentVolumeClaimResize.
func IsNotExpandable(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "must support resize")
}

// IsNotServed reports whether the server lacks an API version of a kind, rather than one object.
// It answers 404 for both, if the client's RESTMapper still remembers the version.
func IsNotServed(err error) bool {
	if apierrors.IsNotFound(err) {
		return strings.Contains(err.Error(), "the server could not find the requested resource")
	}
	return meta.IsNoMatchError(err)
}

// isFailedTest recognizes a JSON patch whose test has failed. That is answered as invalid, and unlike a refusal names no cause.
func isFailedTest(err error) bool {
	namesField := func(cause metav1.StatusCause) bool { return cause.Field != "" }
	return apierrors.IsInvalid(err) && !mentionsDenial(err) && !slices.ContainsFunc(Causes(err), namesField)
}

// readAgainIfGone makes an ErrReadAgain of the error for an object that was deleted after it was read.
func readAgainIfGone(err error) error {
	if apierrors.IsNotFound(err) && !IsNotServed(err) {
		return errors.Join(ErrReadAgain, err)
	}
	return err
}

// A TooLargeError says that an object is beyond what the server stores. No retry can help.
type TooLargeError struct {
	Size, Limit int // in bytes
	Advice      string
}

func (e *TooLargeError) Error() string {
	return fmt.Sprintf("it has %d bytes, and the limit is %d; %s", e.Size, e.Limit, e.Advice)
}

// etcdLimit is the default of etcd's --max-request-bytes, which no server tells.
const etcdLimit = 1536 << 10

// explainSize recognizes the refusal of a request of this size by the API server, by etcd, and by the client between them.
func explainSize(err error, size int) error {
	message := StatusOf(err).Message
	if apierrors.IsRequestEntityTooLargeError(err) || strings.Contains(message, "etcdserver: request is too large") || strings.Contains(message, "message larger than max") {
		return fmt.Errorf("%w: %w", err, &TooLargeError{size, etcdLimit, "that is etcd's default, and counts managedFields too; make it smaller"})
	}
	return err
}
