package ensure

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// listKind tells apart the informers that a cache keeps for one kind.
type listKind struct {
	item   schema.GroupVersionKind
	goType reflect.Type
}

func (e *Ensurer) listKindOf(list client.ObjectList) (listKind, error) {
	if kube.IsNil(list) {
		return listKind{}, errors.New("a list is nil; pass an empty one, such as &corev1.ServiceList{}")
	}
	gvk, err := kube.KindOf(list, e.client.Scheme())
	gvk.Kind = strings.TrimSuffix(gvk.Kind, "List")
	return listKind{item: gvk, goType: reflect.TypeOf(list).Elem()}, err
}

func (k listKind) newList() client.ObjectList {
	list := reflect.New(k.goType).Interface().(client.ObjectList)
	list.GetObjectKind().SetGroupVersionKind(k.item.GroupVersion().WithKind(k.item.Kind + "List"))
	return list
}

// deleteUnwanted carries out Prune. One object that cannot be deleted does not stop the others.
func (s *Set) deleteUnwanted(ctx context.Context) error {
	var errs []error
	for _, list := range s.prune {
		kind, err := s.ensurer.listKindOf(list)
		if err != nil {
			return fmt.Errorf("cannot prune: %w", err)
		}
		candidates, err := s.listUnwanted(kube.WithoutSecretLogging(ctx, kind.item.GroupKind()), kind)
		if err != nil {
			errs = append(errs, fmt.Errorf("listing %s objects to prune: %w%s", kind.item.Kind, err, wayOut(err)))
		}
		for _, candidate := range candidates {
			c, err := s.newCall(candidate, nil)
			if err == nil {
				_, err = c.retry(ctx, (*call).prune)
			}
			errs = append(errs, c.wrap(err))
		}
	}
	return errors.Join(errs...)
}

func (s *Set) listUnwanted(ctx context.Context, kind listKind) (unwanted []client.Object, _ error) {
	var filter client.ListOption = client.MatchingLabels{SetLabel: s.label}
	_, indexed := s.ensurer.indexed.Load(kind)
	if indexed {
		filter = client.MatchingFields{s.ensurer.indexName(): s.label}
	}
	for _, namespace := range s.namespacesToPrune(kind) {
		list := kind.newList()
		err := s.ensurer.client.List(ctx, list, filter, client.InNamespace(namespace))
		if meta.IsNoMatchError(err) {
			return nil, nil
		}
		if err != nil {
			return unwanted, err
		}
		err = meta.EachListItem(list, func(item runtime.Object) error {
			obj := item.(client.Object)
			_, wanted := s.member(identity{kind.item.GroupKind(), obj.GetNamespace(), obj.GetName()})
			if !wanted {
				obj.GetObjectKind().SetGroupVersionKind(kind.item)
				unwanted = append(unwanted, obj)
			}
			return nil
		})
		if err != nil {
			return unwanted, err
		}
	}
	return unwanted, nil
}

func (s *Set) namespacesToPrune(kind listKind) []string {
	namespaced, known := s.ensurer.scope(kind.item)
	switch {
	case known && !namespaced, slices.Contains(s.pruneIn, metav1.NamespaceAll):
		return []string{metav1.NamespaceAll}
	case len(s.pruneIn) > 0:
		return s.pruneIn
	case s.owner != nil:
		return []string{s.owner.GetNamespace()}
	}
	return []string{metav1.NamespaceAll}
}

// prune is one attempt to delete the listed object in c.desired.
func (c *call) prune(ctx context.Context) (outcome, error) {
	spared := outcome{action: Unchanged}
	// Most objects that only inherit the label can be told from the list, at no cost.
	if !c.prunable(c.desired) {
		return spared, nil
	}
	c.direct = true
	live, err := c.read(ctx)
	if err != nil || live == nil || live.GetUID() != c.desired.GetUID() || !c.prunable(live) {
		return spared, err
	}
	if c.ownership(live) == orphaned {
		leaving, err := c.set.ownerLeaving(ctx)
		if leaving || err != nil {
			return spared, err
		}
	}
	if err := c.refuseData(ctx, live); err != nil {
		return spared, err
	}
	_, err = c.delete(ctx, live, metav1.DeletePropagationBackground)
	return outcome{action: Deleted, object: live}, err
}

func (c *call) prunable(obj client.Object) bool {
	if obj.GetDeletionTimestamp() != nil || obj.GetLabels()[SetLabel] != c.set.label {
		return false
	}
	verdict := c.ownership(obj)
	if verdict != ours && verdict != orphaned {
		return false
	}
	// The label alone is no proof: Endpoints, for one, inherit it from their Service.
	entries := obj.GetManagedFields()
	if len(entries) == 0 {
		return obj.GetAnnotations()[plan.DigestAnnotation] != ""
	}
	refersToOwner := c.set.owner != nil && c.hasReference(obj)
	return refersToOwner || plan.OurEntry(entries, c.set.ensurer.manager) >= 0
}

func (c *call) refuseData(ctx context.Context, live client.Object) error {
	rule := kinds.Of(c.GroupKind).Data
	if rule == nil {
		return nil
	}
	_, isPartial := live.(*metav1.PartialObjectMetadata)
	if isPartial {
		live = c.named(&unstructured.Unstructured{})
		if err := c.set.ensurer.getDirect(ctx, live); err != nil {
			return err
		}
	}
	content, err := tree.Of(live, nil)
	if err != nil {
		return err
	}
	data := rule(content)
	if data != "" {
		return fmt.Errorf("not pruned, as that would delete %s; call Set.Absent to delete it, or Set.Keep to keep it", data)
	}
	return nil
}
