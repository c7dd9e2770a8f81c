package redact

import (
	"errors"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// Secrets returns a Redactor of the values in these Secrets, each typed or unstructured.
func Secrets(secrets ...client.Object) Redactor {
	var values []string
	for _, secret := range secrets {
		// What has no tree was not sent. kubectl keeps a copy of older values in an annotation.
		content, _ := tree.Of(secret, reflect.TypeFor[corev1.Secret]())
		lastApplied, _ := tree.FromJSON([]byte(secret.GetAnnotations()[corev1.LastAppliedConfigAnnotation]))
		// A value can be anywhere in a malformed object, as under a mistyped stringData.
		for _, field := range slices.Concat(content.Items(), lastApplied.Items()) {
			for _, part := range confidentialIn(field) {
				part.Walk(func(n *tree.Node) { values = append(values, n.Text) })
			}
		}
	}
	return newRedactor(slices.Compact(slices.Sorted(slices.Values(values))))
}

// confidentialIn returns all of a Secret's field, unless that is known and has the form that it should.
func confidentialIn(field *tree.Node) []*tree.Node {
	switch {
	case field.Name == "metadata":
		return slices.DeleteFunc(slices.Concat(field.Get("labels").Items(), field.Get("annotations").Items()), (*tree.Node).IsScalar)
	case field.IsScalar() && slices.Contains([]string{"apiVersion", "kind", "type", "immutable"}, field.Name):
		return nil
	}
	return []*tree.Node{field}
}

// Error returns err with the values struck out. That still matches apierrors.IsForbidden and its like.
func (r Redactor) Error(err error) error {
	if len(r) == 0 || err == nil {
		return err
	}
	clean := &redactedError{message: r.Text(err.Error()), userMessage: r.Text(wayout.UserMessage(err, nil)), original: err}
	var status *apierrors.StatusError
	if !errors.As(err, &status) {
		if clean.message == err.Error() {
			return err
		}
		return clean
	}
	answer := status.ErrStatus.DeepCopy()
	answer.Message = r.Text(answer.Message)
	if answer.Details != nil {
		for i := range answer.Details.Causes {
			answer.Details.Causes[i].Message = r.Text(answer.Details.Causes[i].Message)
		}
	}
	clean.status = &apierrors.StatusError{ErrStatus: *answer}
	return clean
}

// A redactedError matches what its original matches, but does not hand it out.
type redactedError struct {
	message, userMessage string
	original, status     error
}

func (e *redactedError) Error() string        { return e.message }
func (e *redactedError) UserMessage() string  { return e.userMessage }
func (e *redactedError) Unwrap() error        { return e.status }
func (e *redactedError) Is(target error) bool { return errors.Is(e.original, target) }
