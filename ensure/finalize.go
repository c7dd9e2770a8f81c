package ensure

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/readiness"
)

// This file is the end of an owner under Finalizer. All its reads go past the
// cache, since a child that they miss would stay for ever.

func (s *Set) mustFinalize() bool {
	return s.err == nil && s.ownerTerminating() && s.hasFinalizer(s.owner)
}

// finalize takes the place of pruning and judging. The caller's failure does not stop
// it, or an owner could never be deleted whose spec is invalid or whose inputs have gone.
func (s *Set) finalize(ctx context.Context, failure error) ending {
	if failure != nil {
		log.FromContext(ctx).Error(failure, "Cleaning up after a deleted owner, although its reconcile has failed")
	}
	waits, err := s.cleanUp(ctx)
	switch {
	case apierrors.IsConflict(err):
		waits = append(waits, readiness.Waiting(readiness.ReasonTerminating, "it is being deleted"))
	case err != nil:
		end := failedWith(fmt.Errorf("cannot remove the finalizer %s: %w", *s.finalizer, err))
		end.status.Reason = readiness.ReasonTerminating
		return end
	case len(waits) == 0:
		return ending{status: readiness.Waiting(readiness.ReasonTerminating, "it is being deleted"), isReleased: !s.dryRun}
	}
	// Even a caller who relies on watches may have none for these children.
	return ending{status: readiness.All(waits...), requeueAfter: sooner(s.ensurer.requeueAfter, defaultRequeueAfter)}
}

// cleanUp has taken the finalizer off if it returns neither a wait nor an error.
func (s *Set) cleanUp(ctx context.Context) (waits []readiness.Status, _ error) {
	owner, err := s.readOwner(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, wayOut(err))
	}
	// Whoever has removed the finalizer by hand means the children to stay.
	if owner == nil || owner.GetUID() != s.owner.GetUID() || !s.hasFinalizer(owner) {
		return nil, nil
	}
	if owner.GetDeletionTimestamp() == nil {
		return nil, errors.New("the server does not show that the owner is being deleted; pass the object that you read from the cluster")
	}
	witness, err := s.readWitness(ctx)
	if err != nil {
		return nil, fmt.Errorf("%w%s", err, wayOut(err))
	}
	orphans := isOrphaning(owner, witness)
	if !orphans {
		waits, err = s.deleteOutOfReach(ctx)
	}
	if err != nil || len(waits) > 0 || s.dryRun {
		return waits, err
	}

	if err := s.removeFinalizer(ctx, owner); err != nil {
		return nil, fmt.Errorf("%w%s", err, wayOut(err))
	}
	log.FromContext(ctx).Info("Removed the finalizer", "finalizer", *s.finalizer, "orphaned", orphans)
	// The witness goes last. Without it, a later reconcile would delete the children after all.
	if orphans && witness != nil {
		s.deleteWitness(ctx, witness)
	}
	return nil, nil
}

// removeFinalizer takes the owner as the server has it.
func (s *Set) removeFinalizer(ctx context.Context, owner client.Object) error {
	s.finalizing.mu.Lock()
	defer s.finalizing.mu.Unlock()
	others := slices.DeleteFunc(owner.GetFinalizers(), func(name string) bool { return name == *s.finalizer })
	return client.IgnoreNotFound(s.setFinalizers(ctx, owner, others))
}

// retireFinalizer is for a set that is meant to be empty, and has been pruned. Its operator may
// never make that set again, and nobody would take its finalizer off. pending says that it must stay for now.
func (s *Set) retireFinalizer(ctx context.Context) (pending bool, _ error) {
	for _, list := range s.prune {
		kind, err := s.ensurer.listKindOf(list)
		if err != nil {
			return false, err
		}
		children, err := s.listOutOfReach(ctx, kind)
		if err != nil {
			return false, err
		}
		for i := range children {
			c, err := s.newCall(&children[i], nil)
			if err != nil || c.isProvenMember(&children[i]) {
				return true, err
			}
		}
	}
	owner, err := s.readOwner(ctx)
	if err != nil || !s.isStaying(owner) || !s.hasFinalizer(owner) {
		return false, err
	}
	if hasChanged(s.owner, owner) {
		return true, nil
	}
	witness, err := s.readWitness(ctx)
	if err == nil {
		err = s.removeFinalizer(ctx, owner)
	}
	if apierrors.IsConflict(err) {
		return true, nil
	}
	if err == nil && witness != nil {
		s.rememberWitness(false)
		s.deleteWitness(ctx, witness)
	}
	return false, err
}

// deleteOutOfReach returns a wait for each child that is still there. One that cannot be deleted does not stop the others.
func (s *Set) deleteOutOfReach(ctx context.Context) (waits []readiness.Status, _ error) {
	var errs []error
	wanted := s.wanted()
	for _, list := range s.prune {
		kind, err := s.ensurer.listKindOf(list)
		if err != nil {
			return nil, err
		}
		children, err := s.listOutOfReach(ctx, kind)
		if err != nil {
			errs = append(errs, fmt.Errorf("listing %s objects: %w%s", kind.item.Kind, err, wayOut(err)))
		}
		for i := range children {
			var out outcome
			c, err := s.newCall(&children[i], nil)
			if err == nil && wanted.keeps(c.identity) {
				continue
			}
			if err == nil {
				c.wanted, c.deletes, c.direct = wanted, true, true
				out, err = c.retry(ctx, (*call).deleteWithOwner)
			}
			errs = append(errs, c.wrap(err))
			if out.status != nil && !out.status.Ready() {
				waits = append(waits, *out.status)
			}
		}
	}
	return waits, errors.Join(errs...)
}

// listOutOfReach takes any API version that is served, since the one that was given to Prune may no longer be.
func (s *Set) listOutOfReach(ctx context.Context, kind listKind) ([]unstructured.Unstructured, error) {
	children, err := s.listOutOfReachAs(ctx, kind)
	if !isNotServed(err) {
		return children, err
	}
	versions, err := s.ensurer.noteNotServed(kind.item, err)
	if err != nil || len(versions) == 0 {
		return nil, err
	}
	kind.item.Version = versions[0]
	return s.listOutOfReachAs(ctx, kind)
}

func (s *Set) listOutOfReachAs(ctx context.Context, kind listKind) (children []unstructured.Unstructured, _ error) {
	// The kind may have been installed within the minute for which it is taken for absent.
	s.ensurer.unserved.forget(kind.item)
	namespaces, err := s.namespacesToPrune(kind)
	if err != nil {
		return nil, err
	}
	ctx = kube.WithoutSecretLogging(ctx, kind.item.GroupKind())
	for _, namespace := range namespaces {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(kind.item.GroupVersion().WithKind(kind.item.Kind + "List"))
		err := s.ensurer.uncached().List(ctx, list, client.MatchingLabels{SetLabel: s.label}, client.InNamespace(namespace), unobserved{})
		if err != nil {
			return nil, err
		}
		children = append(children, list.Items...)
	}
	return slices.DeleteFunc(children, func(child unstructured.Unstructured) bool { return !s.isOutOfReach(child.GetNamespace()) }), nil
}

// deleteWithOwner is one attempt to delete the listed object in c.desired.
func (c *call) deleteWithOwner(ctx context.Context) (outcome, error) {
	live, err := c.read(ctx)
	if err != nil || live == nil || !c.isProvenMember(live) {
		return outcome{action: Unchanged}, err
	}
	out := outcome{action: Skipped, object: live}
	if live.GetDeletionTimestamp() == nil {
		out, err = c.delete(ctx, deletion{live: live, why: outlivesOwner})
	}
	if err != nil || out.isGone() || out.object.GetDeletionTimestamp() == nil {
		return out, err
	}
	message := "is being deleted"
	if len(out.object.GetFinalizers()) > 0 {
		message += ", and waits for the finalizer " + strings.Join(out.object.GetFinalizers(), ", ")
	}
	out.status = c.skip(out.object, readiness.ReasonTerminating, message).status
	return out, nil
}
