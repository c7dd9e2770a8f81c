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
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Someone deletes an owner with --cascade=orphan, to keep its children. That puts the
// finalizer "orphan" on it, but the garbage collector takes that off within moments,
// and the owner then looks as after any other deletion. What lasts is that its
// dependents have lost their references. So the owner gets one dependent that is
// there to show this, the witness. Its name and its label are a stored format.

const witnessLabel = "workloadkit/finalizer" // has the value of SetLabel

// witnessName goes by the very owner, so that one left by an earlier owner tells nothing about this one.
func (s *Set) witnessName() string {
	sum := sha256.Sum256([]byte(s.label + "/" + string(s.owner.GetUID())))
	return fmt.Sprintf("workloadkit-finalizer-%x", sum[:10])
}

func (s *Set) blankWitness() *unstructured.Unstructured {
	witness := &unstructured.Unstructured{}
	witness.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
	witness.SetNamespace(s.owner.GetNamespace())
	witness.SetName(s.witnessName())
	return witness
}

func (s *Set) witnessIdentity() identity {
	return identity{schema.GroupKind{Kind: "ConfigMap"}, s.owner.GetNamespace(), s.witnessName()}
}

func (s *Set) rememberWitness(exists bool) {
	s.ensurer.memory.update(s.witnessIdentity(), func(entry *cacheEntry) { entry.isWitness = exists })
}

// requireWitness is for an owner that has come with the finalizer, from a backup or a saved
// manifest, and so has no witness of its own. Nothing on it shows that, so each process looks once.
func (s *Set) requireWitness(ctx context.Context) error {
	needsWitness := s.err == nil && !s.dryRun && s.hasFinalizer(s.owner) && canOwn(s.owner)
	if !needsWitness || s.ensurer.memory.get(s.witnessIdentity()).isWitness {
		return nil
	}
	witness, err := s.readWitness(ctx)
	if err != nil {
		return fmt.Errorf("%w%s", err, wayOut(err))
	}
	if witness != nil {
		s.rememberWitness(true)
		return nil
	}
	// A witness that is created after a deletion that orphans would keep its reference, and deny that.
	current, err := s.readOwner(ctx)
	if err == nil && s.isStaying(current) && s.hasFinalizer(current) {
		err = s.createWitness(ctx)
	}
	if err != nil {
		return fmt.Errorf("%w%s", err, wayOut(err))
	}
	return nil
}

// createWitness leaves one that exists as it is, since it may just have lost its reference.
func (s *Set) createWitness(ctx context.Context) error {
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
	s.rememberWitness(true)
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
