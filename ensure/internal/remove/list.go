package remove

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// An IndexedClient has a cache of all children, in which it finds those of one set without copying them.
type IndexedClient interface {
	// Children may return some in other namespaces too. It returns none, and false, unless it has all in these.
	Children(kind schema.GroupVersionKind, isUnstructured bool, namespaces []string, label string) (_ []client.Object, areAll bool)
}

// listCached returns the objects that have the set's label. They are the cache's own, as most are only looked at by name.
func (p *Pruner) listCached(ctx context.Context, kind listKind, namespaces []string) (children []client.Object, _ error) {
	if children, areAll := p.allCached(kind, namespaces); areAll {
		return children, nil
	}
	var filter client.ListOption = client.MatchingLabels{marks.SetLabel: p.Set.Owner.Label}
	if _, isIndexed := p.Memory.indexed.Load(kind); isIndexed {
		filter = client.MatchingFieldsSelector{Selector: fields.OneTermEqualSelector(indexName(p.Set.Cluster), p.Set.Owner.Label)}
	}
	for _, namespace := range namespaces {
		list := kind.newList()
		err := p.Set.Cluster.Client.List(kube.WithoutSecretLogging(ctx, kind.item.GroupKind()), list, filter, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
		if err == nil {
			err = meta.EachListItem(list, func(item runtime.Object) error {
				children = append(children, item.(client.Object))
				return nil
			})
		}
		if err != nil {
			return children, err
		}
	}
	return children, nil
}

// allCached is listCached for a cache that is known to hide none of them.
func (p *Pruner) allCached(kind listKind, namespaces []string) (children []client.Object, areAll bool) {
	if c, isIndexed := p.Set.Cluster.Client.(IndexedClient); isIndexed {
		children, areAll = c.Children(kind.item, kind.goType == reflect.TypeFor[unstructured.UnstructuredList](), namespaces, p.Set.Owner.Label)
	}
	return slices.DeleteFunc(children, func(obj client.Object) bool { return !isIn(namespaces, obj.GetNamespace()) }), areAll
}

// listUnwanted returns the objects of a kind that the set was not given. One that the cache has yet to show is only a name.
func (p *Pruner) listUnwanted(ctx context.Context, kind listKind, wanted *wanted) (unwanted []client.Object, _ error) {
	if p.Set.Cluster.IsKnownUnserved(kind.item) {
		return nil, nil
	}
	namespaces, recent := p.namespacesOf(kind), p.recentWrites()
	cached, err := p.listCached(ctx, kind, namespaces)
	for _, obj := range cached {
		id := kubeio.TargetOf(kind.item, obj).Identity
		recent.forget(id)
		member := wanted.members.Find(id)
		isKept := member != nil && member.IsOnlyKept()
		if member == nil && !wanted.hasByAnotherName(id, obj.GetUID()) || isKept && p.wouldGoWithOwner(id, obj) {
			unwanted = append(unwanted, kubeio.WithKind(obj.DeepCopyObject().(client.Object), kind.item))
		} else if isKept {
			wanted.noteKept(id, obj)
		}
	}
	if err != nil {
		return unwanted, err
	}
	for _, id := range recent.of(kind.item.GroupKind(), namespaces) {
		if wanted.has(id, "") {
			continue
		}
		obj, err := kind.newItem()
		if err != nil {
			return unwanted, err
		}
		obj.SetNamespace(id.Namespace)
		obj.SetName(id.Name)
		unwanted = append(unwanted, obj)
	}
	return unwanted, nil
}

// isListed is false for an object that is only a name, as the cache has yet to show it.
func isListed(obj client.Object) bool { return obj.GetResourceVersion() != "" }

// listLive returns the objects that have the set's label, past the cache and in any version that is served.
func (p *Pruner) listLive(ctx context.Context, kind listKind, namespaces []string) (children []client.Object, _ error) {
	cluster := p.Set.Cluster
	for _, namespace := range namespaces {
		filters := []client.ListOption{client.MatchingLabels{marks.SetLabel: p.Set.Owner.Label}, client.InNamespace(namespace)}
		list, err := cluster.ListUnstructured(ctx, kind.item, filters...)
		if kubeio.IsNotServed(err) {
			var versions []string
			if versions, err = cluster.NoteNotServed(kind.item, err); len(versions) == 0 {
				return nil, listError(kind, err)
			}
			kind.item.Version = versions[0]
			list, err = cluster.ListUnstructured(ctx, kind.item, filters...)
		}
		if err != nil && !p.isClosedForDeletion(ctx, namespace, err) {
			return children, listError(kind, err)
		}
		for i := range list.Items {
			children = append(children, kubeio.WithKind(&list.Items[i], kind.item))
		}
	}
	return children, nil
}

func listError(kind listKind, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("listing %s objects: %w", kind.item.Kind, kubeio.WithWayOut(err))
}

// isClosedForDeletion reports whether a list was forbidden in a namespace that is being deleted. The operator's
// RoleBinding has gone first, and the rest will follow. Without the right to check, a deleted owner's own counts as such.
func (p *Pruner) isClosedForDeletion(ctx context.Context, namespace string, listErr error) bool {
	o := p.Set.Owner
	if namespace == metav1.NamespaceAll || !apierrors.IsForbidden(listErr) {
		return false
	}
	live, err := p.Set.Cluster.Get(ctx, kubeio.Target{}.Beside(namespaceKind, namespace))
	if err != nil {
		return apierrors.IsForbidden(err) && namespace == o.Namespace && o.IsTerminating()
	}
	return live.Object == nil || live.Object.GetDeletionTimestamp() != nil
}

var namespaceKind = corev1.SchemeGroupVersion.WithKind("Namespace")

// isIn reports whether a namespace is among some, where the empty one stands for all.
func isIn(namespaces []string, namespace string) bool {
	return slices.Contains(namespaces, namespace) || slices.Contains(namespaces, metav1.NamespaceAll)
}
