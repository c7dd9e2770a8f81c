package readiness

import (
	"context"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// Get reads an object that a reconcile depends on, as r.Get does. If the object
// or its kind does not exist yet, the error is a [*NotReadyError]: something to
// wait for, and no failure. Get does not judge the object; [Of] does.
func Get(ctx context.Context, r client.Reader, key client.ObjectKey, obj client.Object) error {
	if kube.IsNil(r) || kube.IsNil(obj) {
		return errors.New("readiness.Get needs a reader and an object to read into")
	}
	wanted := blank(obj)
	wanted.SetNamespace(key.Namespace)
	wanted.SetName(key.Name)
	err := r.Get(withoutSecretLogging(ctx, obj), key, obj)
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

// withoutSecretLogging returns the context for requests about obj.
func withoutSecretLogging(ctx context.Context, obj client.Object) context.Context {
	kind, _ := kube.KindWithoutScheme(obj)
	return kube.WithoutSecretLogging(ctx, kind)
}
