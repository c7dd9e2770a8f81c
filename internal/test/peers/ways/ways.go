// Package ways has the ways of keeping an object that are compared, each written as a careful operator author would.
package ways

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

const manager = "operator"

// RecordPrefix starts the labels and annotations that the peers store for their own use.
const RecordPrefix = "operator.example.com/"

// The field managers of those who write to an object besides the operator.
const (
	KubectlEdit    = "kubectl-edit"
	KubectlRollout = "kubectl-rollout"
	OldOperator    = "old-operator"
	BackupTool     = "backup-tool"
)

// takenOver is given to both ways that can take over other managers' fields.
var takenOver = []string{KubectlEdit, OldOperator, BackupTool}

// An Operator is what every way is given.
type Operator struct {
	Client    client.Client // a manager's, which reads typed objects from its cache
	APIReader client.Reader
	Owner     client.Object
	// MayReplace allows deleting the object when an immutable field must change.
	MayReplace bool
}

// A Reconcile keeps one object, once.
type Reconcile func(context.Context) error

// A Process turns a desired object into the form that a way takes. That is
// apart from the Reconcile, as a user would build that form in the first place.
type Process func(desired client.Object) (Reconcile, error)

// A Way starts an operator process.
type Way struct {
	Name  string
	Start func(Operator) Process
}

var (
	Ours           = ours("workloadkit")
	OursTakingOver = ours("workloadkit, taking over", ensure.Adopt(), ensure.TakeOverFrom(takenOver...))
)

func ours(name string, always ...ensure.Option) Way {
	return Way{name, func(o Operator) Process {
		ensurer := ensure.New(o.Client, manager, ensure.WithAPIReader(o.APIReader))
		options := always
		if o.MayReplace {
			options = append([]ensure.Option{ensure.Recreate()}, always...)
		}
		return func(desired client.Object) (Reconcile, error) {
			return func(ctx context.Context) error {
				_, err := ensurer.For(o.Owner).Object(ctx, desired, options...)
				return err
			}, nil
		}
	}}
}

// deleteIfRefused is how the ways without an option for it replace an object. The next reconcile creates the new one.
func (o Operator) deleteIfRefused(ctx context.Context, obj client.Object, err error) error {
	if o.MayReplace && apierrors.IsInvalid(err) {
		return o.Client.Delete(ctx, obj, client.PropagationPolicy(metav1.DeletePropagationBackground))
	}
	return err
}
