package ensuretest_test

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func ownedBy(c *corev1.ConfigMap, owners ...*corev1.ConfigMap) *corev1.ConfigMap {
	for _, owner := range owners {
		c.OwnerReferences = append(c.OwnerReferences,
			metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: owner.Name, UID: owner.UID, BlockOwnerDeletion: ptr.To(true)})
	}
	return c
}

func held(c *corev1.ConfigMap) *corev1.ConfigMap {
	c.Finalizers = []string{"example.com/hold"}
	return c
}

const letGo = `{"metadata":{"finalizers":null}}`

var deletionRows = []row{
	{name: "A delete pinned to another UID", server: "Conflict", plain: "accepted", ask: func(w world) string {
		return verdict(w.c.Delete(w.Context(), create(w, configMap(w.ns, "c")), client.Preconditions{UID: ptr.To(types.UID("other"))}))
	}},
	{name: "A delete pinned to another resourceVersion", server: "Conflict", ask: func(w world) string {
		return verdict(w.c.Delete(w.Context(), create(w, configMap(w.ns, "c")), client.Preconditions{ResourceVersion: ptr.To("987654321")}))
	}},
	{name: "A deleted object, with its finalizer and without", server: "terminating gone", ask: func(w world) string {
		c := create(w, held(configMap(w.ns, "c")))
		must(w, w.c.Delete(w.Context(), c))
		first := w.state(c)
		must(w, client.IgnoreNotFound(w.merge(c, letGo)))
		return first + " " + w.state(c)
	}},
	{name: "DeleteAllOf by label", server: "gone there", ask: func(w world) string {
		a, b := create(w, configMap(w.ns, "a")), create(w, configMap(w.ns, "b"))
		must(w, w.merge(a, `{"metadata":{"labels":{"x":"y"}}}`))
		must(w, w.c.DeleteAllOf(w.Context(), &corev1.ConfigMap{}, client.InNamespace(w.ns), client.MatchingLabels{"x": "y"}))
		return w.state(a) + " " + w.state(b)
	}},
	{name: "Child, grandchild and a shared child of a deleted owner", server: "gone gone there", plain: "there there there", ask: func(w world) string {
		owner, other := create(w, configMap(w.ns, "owner")), create(w, configMap(w.ns, "other"))
		child, shared := create(w, ownedBy(configMap(w.ns, "child"), owner)), create(w, ownedBy(configMap(w.ns, "shared"), owner, other))
		grandchild := create(w, ownedBy(configMap(w.ns, "grandchild"), child))
		must(w, w.c.Delete(w.Context(), owner))
		return w.soon("gone gone there", func() string { return w.state(child) + " " + w.state(grandchild) + " " + w.state(shared) })
	}},
	{name: "A foreground deletion waits for a child's finalizer", server: "terminating gone", plain: "gone gone", ask: func(w world) string {
		owner := create(w, configMap(w.ns, "owner"))
		child := create(w, held(ownedBy(configMap(w.ns, "child"), owner)))
		must(w, w.c.Delete(w.Context(), owner, client.PropagationPolicy(metav1.DeletePropagationForeground)))
		w.soon("terminating", func() string { return w.state(child) })
		first := w.state(owner)
		must(w, w.merge(child, letGo))
		return first + " " + w.soon("gone", func() string { return w.state(owner) })
	}},
	{name: "References on a child that was orphaned", server: "0", plain: "1", ask: func(w world) string {
		owner := create(w, configMap(w.ns, "owner"))
		child := create(w, ownedBy(configMap(w.ns, "child"), owner))
		must(w, w.c.Delete(w.Context(), owner, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
		return w.soon("0", func() string {
			must(w, w.get(child))
			return fmt.Sprint(len(child.OwnerReferences))
		})
	}},
}
