package remove

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/internal/kube"
)

// eachCached visits the objects that have the set's label. They are the cache's own, as most are only looked at by name.
func (p *Pruner) eachCached(ctx context.Context, kind listKind, namespaces []string, visit func(kubeio.Identity, client.Object)) error {
	var filter client.ListOption = client.MatchingLabels{marks.SetLabel: p.Set.Owner.Label}
	if p.isIndexed(kind) {
		filter = client.MatchingFieldsSelector{Selector: fields.OneTermEqualSelector(indexName(p.Set.Cluster), p.Set.Owner.Label)}
	}
	recent := p.recentWrites()
	for _, namespace := range namespaces {
		list := kind.newList()
		err := p.Set.Cluster.Client.List(kube.WithoutSecretLogging(ctx, kind.item.GroupKind()), list, filter, client.InNamespace(namespace), client.UnsafeDisableDeepCopy)
		if err == nil {
			err = meta.EachListItem(list, func(item runtime.Object) error {
				obj := item.(client.Object)
				id := kubeio.TargetOf(kind.item, obj).Identity
				recent.forget(id)
				visit(id, obj)
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Pruner) isIndexed(kind listKind) bool {
	_, isIndexed := p.Memory.indexed.Load(kind)
	return isIndexed
}

// listUnwanted returns the objects of a kind that the set was not given. One that the cache has yet to show is only a name.
func (p *Pruner) listUnwanted(ctx context.Context, kind listKind, wanted *wanted) (unwanted []client.Object, _ error) {
	if p.Set.Cluster.IsKnownUnserved(kind.item) {
		return nil, nil
	}
	namespaces := p.namespacesOf(kind)
	occupied := namespaces
	if p.Narrow != nil {
		occupied = p.Narrow(namespaces, p.Set.Owner.Label)
	}
	err := p.eachCached(ctx, kind, occupied, func(id kubeio.Identity, obj client.Object) {
		member := wanted.members.Find(id)
		isKept := member != nil && member.IsOnlyKept()
		if member == nil && !wanted.hasByAnotherName(id, obj.GetUID()) || isKept && p.wouldGoWithOwner(id, obj) {
			unwanted = append(unwanted, kubeio.WithKind(obj.DeepCopyObject().(client.Object), kind.item))
		} else if isKept {
			wanted.noteKept(id, obj)
		}
	})
	if err != nil {
		return unwanted, err
	}
	for _, id := range p.recentWrites().of(kind.item.GroupKind(), namespaces) {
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
