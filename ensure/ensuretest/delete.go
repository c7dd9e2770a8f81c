package ensuretest

import (
	"encoding/json"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/workloadkit/workloadkit/internal/kube"
)

func (s *server) deleteAll(r *request) error {
	covers, err := s.filter(r)
	if err != nil {
		return err
	}
	for _, listed := range s.where(covers) {
		if live := s.objects[keyOf(listed)]; live != nil { // it may have been a dependent of an earlier one
			if err := s.delete(r, live); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *server) delete(r *request, live *object) error {
	var options metav1.DeleteOptions
	if err := json.Unmarshal(r.body, &options); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	r.dryRun = r.dryRun || len(options.DryRun) > 0
	pin := ptr.Deref(options.Preconditions, metav1.Preconditions{})
	switch {
	case pin.UID != nil && *pin.UID != live.GetUID():
		return failedPrecondition(keyOf(live), "UID", string(*pin.UID), string(live.GetUID()))
	case pin.ResourceVersion != nil && *pin.ResourceVersion != live.GetResourceVersion():
		return failedPrecondition(keyOf(live), "resourceVersion", *pin.ResourceVersion, live.GetResourceVersion())
	case r.dryRun:
		return nil
	}
	s.terminate(live, ptr.Deref(options.PropagationPolicy, defaultPropagation(r.gvk)))
	s.collectGarbage()
	return nil
}

// evict deletes a pod at once, unless it has a disruption budget whose status has been set, and allows none.
func (s *server) evict(r *request, pod *object) error {
	var eviction policyv1.Eviction
	if err := json.Unmarshal(r.body, &eviction); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	for _, stored := range s.where(func(obj *object) bool {
		return obj.GetKind() == "PodDisruptionBudget" && obj.GetNamespace() == r.namespace
	}) {
		var budget policyv1.PodDisruptionBudget
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &budget); err != nil {
			return err
		}
		selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err == nil && selector.Matches(labels.Set(pod.GetLabels())) && budget.Status.ExpectedPods > 0 && budget.Status.DisruptionsAllowed == 0 {
			refusal := apierrors.NewTooManyRequests("ensuretest: a disruption budget is in the way", 0)
			refusal.ErrStatus.Details.Causes = []metav1.StatusCause{{Type: policyv1.DisruptionBudgetCause, Message: "the disruption budget " + budget.Name + " allows no eviction"}}
			return refusal
		}
	}
	r.body, _ = json.Marshal(ptr.Deref(eviction.DeleteOptions, metav1.DeleteOptions{})) // it has come as JSON
	return s.delete(r, pod)
}

// terminate begins the deletion of an object.
func (s *server) terminate(live *object, propagation metav1.DeletionPropagation) {
	if live.GetDeletionTimestamp() != nil {
		return
	}
	finalizers := live.GetFinalizers()
	switch propagation {
	case metav1.DeletePropagationForeground:
		finalizers = append(finalizers, metav1.FinalizerDeleteDependents)
	case metav1.DeletePropagationOrphan:
		finalizers = append(finalizers, metav1.FinalizerOrphanDependents)
	}
	if len(finalizers) == 0 && len(s.contents(live)) == 0 {
		s.commit(live, nil)
		return
	}
	next := live.DeepCopy()
	next.SetFinalizers(finalizers)
	next.SetDeletionTimestamp(ptr.To(metav1.Now()))
	if live.GetGeneration() > 0 {
		next.SetGeneration(live.GetGeneration() + 1)
	}
	s.commit(live, next)
}

// collectGarbage does at once what the garbage collector and the namespace controller would do soon.
func (s *server) collectGarbage() {
	for version := -1; version != len(s.history); {
		version = len(s.history)
		for _, listed := range s.where(func(obj *object) bool { return obj.GetDeletionTimestamp() != nil || s.losesOwner(obj) }) {
			if obj := s.objects[keyOf(listed)]; obj != nil && obj.GetDeletionTimestamp() != nil {
				s.finalize(obj)
			} else if obj != nil {
				s.collect(obj)
			}
		}
	}
}

func (s *server) losesOwner(obj *object) bool {
	return slices.ContainsFunc(obj.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return s.deleted[owner.UID] })
}

// collect deletes an object whose owners have all been deleted. An owner that was never stored does not count as deleted.
func (s *server) collect(obj *object) {
	s.release(obj, metav1.DeletePropagationBackground, func(owner metav1.OwnerReference) bool { return s.deleted[owner.UID] })
}

// release removes the references to leaving owners. If no other is left, the policy says what becomes of obj.
func (s *server) release(obj *object, policy metav1.DeletionPropagation, leaving func(metav1.OwnerReference) bool) {
	staying := slices.DeleteFunc(obj.GetOwnerReferences(), leaving)
	if len(staying) == 0 {
		if policy != metav1.DeletePropagationOrphan {
			s.terminate(obj, policy)
			return
		}
		staying = nil
	}
	next := obj.DeepCopy()
	next.SetOwnerReferences(staying)
	s.commit(obj, next)
}

// finalize takes the deletion of an object one step on, if it can.
func (s *server) finalize(obj *object) {
	isOwner := func(owner metav1.OwnerReference) bool { return owner.UID == obj.GetUID() }
	blocks := func(owner metav1.OwnerReference) bool {
		return isOwner(owner) && ptr.Deref(owner.BlockOwnerDeletion, false)
	}
	dependents := func(by func(metav1.OwnerReference) bool) []*object {
		return s.where(func(other *object) bool { return other != obj && slices.ContainsFunc(other.GetOwnerReferences(), by) })
	}
	finalizers := slices.DeleteFunc(obj.GetFinalizers(), func(finalizer string) bool {
		policy := metav1.DeletePropagationForeground
		if finalizer == metav1.FinalizerOrphanDependents {
			policy = metav1.DeletePropagationOrphan
		} else if finalizer != metav1.FinalizerDeleteDependents {
			return false
		}
		for _, dependent := range dependents(isOwner) {
			s.release(dependent, policy, isOwner)
		}
		return len(dependents(blocks)) == 0
	})
	for _, content := range s.contents(obj) {
		s.terminate(content, metav1.DeletePropagationBackground)
	}
	switch {
	case len(finalizers) == 0 && len(s.contents(obj)) == 0:
		s.commit(obj, nil)
	case len(finalizers) < len(obj.GetFinalizers()):
		next := obj.DeepCopy()
		next.SetFinalizers(finalizers)
		if owned, err := (&request{key: keyOf(obj), manager: "kube-controller-manager"}).own(obj, next); err == nil {
			next = owned
		}
		s.commit(obj, next)
	}
}

// contents returns what a Namespace or a CustomResourceDefinition takes along.
func (s *server) contents(obj *object) []*object {
	switch obj.GroupVersionKind().GroupKind() {
	case namespaceKind:
		return s.where(func(other *object) bool { return other.GetNamespace() == obj.GetName() })
	case kube.CRDKind:
		return s.where(func(other *object) bool { return other.GroupVersionKind().GroupKind() == definedKind(obj) })
	}
	return nil
}
