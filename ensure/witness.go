package ensure

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Someone deletes an owner with --cascade=orphan, to keep its children. That puts the
// finalizer "orphan" on it, but the garbage collector takes that off within moments,
// and the owner then looks as after any other deletion. What lasts is that its
// dependents have lost their references. So the owner gets one dependent that is
// there to show this, the witness. Its name and its label are a stored format.

const witnessLabel = "workloadkit/finalizer" // has the value of SetLabel

// blankWitness is named after the very owner, so that one left by an earlier owner tells nothing about this one.
func (s *Set) blankWitness() *unstructured.Unstructured {
	sum := sha256.Sum256([]byte(s.label + "/" + string(s.owner.GetUID())))
	witness := &unstructured.Unstructured{}
	witness.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
	witness.SetNamespace(s.owner.GetNamespace())
	witness.SetName(fmt.Sprintf("workloadkit-finalizer-%x", sum[:10]))
	return witness
}

// createWitness leaves one that exists as it is, since it may just have lost its reference.
func (c *call) createWitness(ctx context.Context) error {
	s := c.set
	if !canOwn(s.owner) {
		return nil
	}
	witness := s.blankWitness()
	witness.SetLabels(map[string]string{witnessLabel: s.label})
	witness.SetAnnotations(map[string]string{
		"kubernetes.io/description": "Shows whether " + s.ownerIdentity().String() + " is deleted with --cascade=orphan. It goes along with that.",
	})
	witness.SetOwnerReferences([]metav1.OwnerReference{*s.plainReference()})
	err := s.ensurer.client.Create(ctx, witness, client.FieldOwner(s.ensurer.manager), unobserved{})
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating ConfigMap %s for its owner's finalizer: %w", witness.GetName(), err)
	}
	return nil
}

// readWitness reads past the cache. It returns nil if there is none, as after a deletion
// in the foreground, or of the whole namespace.
func (s *Set) readWitness(ctx context.Context) (client.Object, error) {
	if !canOwn(s.owner) {
		return nil, nil
	}
	witness := s.blankWitness()
	err := s.ensurer.getDirect(ctx, witness)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading ConfigMap %s, which shows whether its children are to be orphaned: %w", witness.GetName(), err)
	}
	return witness, nil
}

// isOrphaning takes an owner that is being deleted, and its witness or nil. The witness must have
// been read last: the garbage collector removes its reference first, and then the owner's finalizer.
func isOrphaning(owner, witness client.Object) bool {
	hasLostReference := witness != nil && !hasOwner(witness, owner.GetUID())
	return hasLostReference || slices.Contains(owner.GetFinalizers(), metav1.FinalizerOrphanDependents)
}
