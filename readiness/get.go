package readiness

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Get reads an object that a reconcile depends on, as r.Get does. If the object
// or its kind does not exist yet, the error is a [*NotReadyError]: something to
// wait for, and no failure. Get does not judge the object; [Of] does.
func Get(ctx context.Context, r client.Reader, key client.ObjectKey, obj client.Object) error {
	if isNil(r) || isNil(obj) {
		return errors.New("readiness.Get needs a reader and an object to read into")
	}
	wanted := blank(obj)
	wanted.SetNamespace(key.Namespace)
	wanted.SetName(key.Name)
	err := r.Get(discreet(ctx, obj), key, obj)
	if status, missing := missingStatus(wanted, err); missing {
		return status.Err()
	} else if err != nil {
		return fmt.Errorf("%s: %w", describe(wanted), err)
	}
	return nil
}

// missingStatus reports whether a read failed because obj or its kind does not exist.
func missingStatus(obj client.Object, err error) (Status, bool) {
	switch {
	case apierrors.IsNotFound(err):
		return about(obj, Waiting(ReasonNotFound, "does not exist")), true
	case meta.IsNoMatchError(err):
		return about(obj, Waiting(ReasonNotFound, "its kind is not installed")), true
	}
	return Status{}, false
}

// discreet keeps a Secret out of the log, where client-go puts every reply at high verbosity.
func discreet(ctx context.Context, obj client.Object) context.Context {
	if kind, isBuiltIn := kindOf(obj); isBuiltIn && kind == secretKind {
		return logr.NewContext(ctx, logr.Discard())
	}
	return ctx
}
