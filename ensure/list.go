package ensure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// The checks before a deletion list pods and claims. They must go past the cache,
// which would start to hold every one, and without the right to would block for ever.

// errOnlyCached says that a client caches unstructured objects too, and that there is no API reader.
var errOnlyCached = errors.New("the client reads only from its cache; use ensure.WithAPIReader")

// cannotList reports whether a check must do without its list for good.
func cannotList(err error) bool { return apierrors.IsForbidden(err) || errors.Is(err, errOnlyCached) }

// listDirect fills in a list of a built-in kind, in the call's namespace.
func (c *call) listDirect(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	e := c.set.ensurer
	gvk, err := kube.KindOf(list, kube.BuiltIn())
	if err != nil {
		return err
	}
	opts = append(opts, client.InNamespace(c.namespace), unobserved{})
	if e.apiReader != nil && e.client.Scheme().Recognizes(gvk) {
		return e.apiReader.List(ctx, list, opts...)
	}
	if e.apiReader == nil && c.cachesUnstructured(ctx) {
		return errOnlyCached
	}
	content := &unstructured.UnstructuredList{}
	content.SetGroupVersionKind(gvk)
	if err := e.uncached().List(ctx, content, opts...); err != nil {
		return err
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(content.UnstructuredContent(), list)
}

// getOther fills in an object of another kind than the call's, which has its kind and name.
func (c *call) getOther(ctx context.Context, obj *unstructured.Unstructured) error {
	if c.set.ensurer.apiReader == nil && c.cachesUnstructured(ctx) {
		return errOnlyCached
	}
	return c.set.ensurer.getDirect(ctx, obj)
}

// cachesUnstructured asks, once per Ensurer, for a list that a cache refuses in
// words of its own. It takes the call's kind, which such a cache holds already.
func (c *call) cachesUnstructured(ctx context.Context) bool {
	e := c.set.ensurer
	e.probeCache.Do(func() {
		list := &unstructured.UnstructuredList{}
		list.SetGroupVersionKind(c.gvk.GroupVersion().WithKind(c.gvk.Kind + "List"))
		err := e.client.List(ctx, list, client.InNamespace(c.namespace), client.Limit(1), client.Continue("probe"), unobserved{})
		e.cachesUnstructured = err != nil && strings.Contains(err.Error(), "not supported by the cache")
	})
	return e.cachesUnstructured
}

// listings holds the outcome of one list for each namespace.
type listings[T any] struct{ byNamespace map[string]listing[T] }

type listing[T any] struct {
	items []T
	err   error
}

func (l *listings[T]) get(namespace string, list func() ([]T, error)) ([]T, error) {
	found, ok := l.byNamespace[namespace]
	if !ok {
		found.items, found.err = list()
		if l.byNamespace == nil {
			l.byNamespace = map[string]listing[T]{}
		}
		l.byNamespace[namespace] = found
	}
	return found.items, found.err
}

func (c *call) podsInNamespace(ctx context.Context) ([]corev1.Pod, error) {
	return c.wanted.pods.get(c.namespace, func() ([]corev1.Pod, error) {
		var list corev1.PodList
		err := c.listDirect(ctx, &list)
		return list.Items, err
	})
}

// podsOf returns the pods that a StatefulSet controls.
func (c *call) podsOf(ctx context.Context, set *appsv1.StatefulSet) ([]corev1.Pod, error) {
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(set.Spec.Selector, &metav1.LabelSelector{}))
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	if err := c.listDirect(ctx, &pods, client.MatchingLabelsSelector{Selector: selector}); err != nil {
		return nil, fmt.Errorf("listing its pods: %w", err)
	}
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !metav1.IsControlledBy(&pod, set) }), nil
}

func (c *call) claimsInNamespace(ctx context.Context) ([]corev1.PersistentVolumeClaim, error) {
	listClaims := func() ([]corev1.PersistentVolumeClaim, error) {
		var list corev1.PersistentVolumeClaimList
		err := c.listDirect(ctx, &list)
		return list.Items, err
	}
	if c.wanted == nil {
		return listClaims()
	}
	return c.wanted.claims.get(c.namespace, listClaims)
}
