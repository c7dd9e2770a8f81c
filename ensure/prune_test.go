package ensure_test

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/workloadkit/workloadkit/ensure"
)

// Copies of the wanted objects would be a seventh of the CPU time of a reconcile that changes nothing.
func TestPruneAsksTheCacheForNoCopies(t *testing.T) {
	var skipsCopies []bool
	c := fake.NewClientBuilder().WithScheme(testScheme).WithInterceptorFuncs(interceptor.Funcs{
		List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
			skipsCopies = append(skipsCopies, ptr.Deref((&client.ListOptions{}).ApplyOptions(opts).UnsafeDisableDeepCopy, false))
			return c.List(ctx, list, opts...)
		},
	}).Build()
	set := ensure.New(c, manager).For(shopOwner(), ensure.Prune(&corev1.ServiceList{}))
	_, err := set.Object(t.Context(), with(service(), inShop))
	_, _, err = set.Finish(t.Context(), err)
	must(t, err)
	equal(t, "lists without copies", []bool{true}, skipsCopies)
}
