package ensure

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/watched"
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

// deleteUnwanted carries out Prune. One object that cannot be deleted does not stop
// the others. pending says that some must wait for a later reconcile.
func (s *Set) deleteUnwanted(ctx context.Context) (pending bool, _ error) {
	var errs []error
	wanted := s.wanted()
	for _, list := range s.prune {
		kind, err := s.ensurer.listKindOf(list)
		if err != nil {
			return false, fmt.Errorf("cannot prune: %w", err)
		}
		candidates, err := s.listUnwanted(kube.WithoutSecretLogging(ctx, kind.item.GroupKind()), kind, wanted)
		if isNotServed(err) { // an optional CRD that is not installed, or no longer
			_, err = s.ensurer.noteNotServed(kind.item, err)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("listing %s objects to prune: %w%s", kind.item.Kind, err, wayOut(err)))
		}
		for _, candidate := range candidates {
			var out outcome
			c, err := s.newCall(candidate, nil)
			if err == nil {
				c.wanted, c.deletes, c.inCache = wanted, true, isListed(candidate)
				out, err = c.retry(ctx, (*call).prune)
			}
			err = c.wrap(err)
			c.planFailure(err)
			errs = append(errs, err)
			pending = pending || out.action == Skipped || out.action == Updated
		}
	}
	return pending, errors.Join(errs...)
}

// isListed is false for a candidate that is only a name, as the cache has yet to show it.
func isListed(candidate client.Object) bool { return candidate.GetResourceVersion() != "" }

func (s *Set) listUnwanted(ctx context.Context, kind listKind, wanted *wanted) (unwanted []client.Object, _ error) {
	recent := s.recentWrites()
	if recent.isEmpty() && s.cacheHasOnly(wanted, kind) {
		return nil, nil
	}
	if s.ensurer.isKnownUnserved(kind.item) {
		return nil, nil
	}
	filter := s.filterFor(kind)
	namespaces, err := s.namespacesToPrune(kind)
	if err != nil {
		return nil, err
	}
	for _, namespace := range namespaces {
		list := kind.newList()
		// Nearly all that is listed is wanted, and only its name is looked at. So only the rest is copied.
		if err := s.ensurer.client.List(ctx, list, filter, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
			return unwanted, err
		}
		err := meta.EachListItem(list, func(item runtime.Object) error {
			obj := item.(client.Object)
			id := identity{kind.item.GroupKind(), obj.GetNamespace(), obj.GetName()}
			recent.forget(id)
			if !wanted.has(id, obj.GetUID()) {
				unwanted = append(unwanted, withKind(obj.DeepCopyObject().(client.Object), kind.item))
			}
			return nil
		})
		if err != nil {
			return unwanted, err
		}

		for _, id := range recent.of(kind.item.GroupKind(), namespace) {
			if wanted.has(id, "") {
				continue
			}
			obj, err := kind.newItem()
			if err != nil {
				return unwanted, err
			}
			obj.SetNamespace(id.namespace)
			obj.SetName(id.name)
			unwanted = append(unwanted, obj)
		}
	}
	return unwanted, nil
}

// cacheHasOnly spares the list in nearly every reconcile of a Kit. It errs towards no.
func (s *Set) cacheHasOnly(wanted *wanted, kind listKind) bool {
	kit, isKit := s.ensurer.client.(watched.Client)
	if !isKit {
		return false
	}
	keys, ok := kit.CachedKeys(kind.item, s.label)
	return ok && !slices.ContainsFunc(keys, func(key string) bool {
		name, err := toolscache.ParseObjectName(key)
		return err != nil || wanted.members[identity{kind.item.GroupKind(), name.Namespace, name.Name}] == nil
	})
}

// filterFor selects the objects that have the set's label.
func (s *Set) filterFor(kind listKind) client.ListOption {
	_, indexed := s.ensurer.indexed.Load(kind)
	if indexed {
		return client.MatchingFieldsSelector{Selector: fields.OneTermEqualSelector(s.ensurer.indexName(), s.label)}
	}
	return client.MatchingLabels{SetLabel: s.label}
}

func (s *Set) namespacesToPrune(kind listKind) ([]string, error) {
	namespaced, known, err := s.ensurer.scope(kind.item)
	switch {
	case err != nil:
		return nil, err
	case known && !namespaced, slices.Contains(s.pruneIn, metav1.NamespaceAll):
		return []string{metav1.NamespaceAll}, nil
	case len(s.pruneIn) > 0:
		return s.pruneIn, nil
	case s.owner != nil && s.finalizer == nil:
		return []string{s.owner.GetNamespace()}, nil
	}
	return []string{metav1.NamespaceAll}, nil
}

// prune is one attempt to delete the listed object in c.desired.
func (c *call) prune(ctx context.Context) (outcome, error) {
	spared := outcome{action: Unchanged}
	// Most objects that only inherit the label can be told from the list, at no cost.
	if isListed(c.desired) && !c.prunable(c.desired) {
		return spared, nil
	}
	circumstances := c.wanted.summarize().circumstances
	if c.set.ensurer.memory.get(c.identity).postponed.holds(time.Now(), circumstances) {
		return outcome{action: Skipped}, nil
	}

	c.direct = true
	live, err := c.read(ctx)
	if isNotServed(err) { // its CRD has gone, and the cache does not show that
		_, err = c.set.ensurer.noteNotServed(c.gvk, err)
	}
	if err != nil {
		return spared, err
	}
	if live == nil || !c.prunable(live) || c.wanted.has(c.identity, live.GetUID()) {
		c.set.recentWrites().forget(c.identity)
		return spared, nil
	}
	if isListed(c.desired) && live.GetUID() != c.desired.GetUID() {
		return spared, nil
	}
	out, err := c.delete(ctx, deletion{live: live, why: isUnwanted})
	if out.action == Skipped && neededByPods.Has(c.GroupKind) {
		c.postpone(circumstances)
	}
	if out.action == Skipped {
		log.FromContext(c.callerContext).V(1).Info("Not pruning an object yet", "reason", out.status.Message)
	}
	return out, err
}

func (c *call) prunable(obj client.Object) bool {
	return obj.GetDeletionTimestamp() == nil && c.isProvenMember(obj)
}

// isProvenMember asks for more than ownership does, as nobody has named the object.
func (c *call) isProvenMember(obj client.Object) bool {
	if obj.GetLabels()[SetLabel] != c.set.label {
		return false
	}
	verdict := c.ownership(obj)
	if verdict != ours && verdict != orphaned {
		return false
	}
	// Someone saves a Secret under another name before a risky change. That copy has all else that the child has.
	if marks.IsCopy(c.GroupKind, obj, c.set.ensurer.manager) {
		return false
	}
	// The label alone is no proof: Endpoints, for one, inherit it from their Service.
	entries := obj.GetManagedFields()
	refersToOwner := c.wantsReference() && c.hasReference(obj)
	if len(entries) == 0 {
		return obj.GetAnnotations()[marks.DigestAnnotation] != "" || refersToOwner
	}
	isRestored := len(obj.GetOwnerReferences()) == 0 && marks.HasItsOwnDigest(c.GroupKind, obj)
	return refersToOwner || isRestored || marks.OurEntry(entries, c.set.ensurer.manager) >= 0
}
