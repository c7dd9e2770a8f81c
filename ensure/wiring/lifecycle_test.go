package wiring_test

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/ensure/wiring"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

// byHand is an operator without a manager. The test says when it reconciles, so it can be down in between.
type byHand struct{ *operator }

func newByHand(t *testing.T, children ...client.Object) byHand {
	o := newOperator(t, children...)
	o.config.Finalizer = "example.com/children"
	var err error
	o.kit, err = wiring.NewWithoutManager(o.admin, o.config)
	must(t, err)
	return byHand{o}
}

// reconcile does nothing once the Shop has gone.
func (o byHand) reconcile(sync syncFunc, opts ...ensure.SetOption) error {
	shop, exists := o.live(o.shop).(*fixture.Shop)
	if !exists {
		return nil
	}
	children := o.kit.For(shop, opts...)
	_, err := children.Report(o.t.Context(), sync(o.t.Context(), children, shop), &shop.Status.Conditions)
	return err
}

func (o *operator) clusterRole(suffix string) client.Object {
	return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: o.Namespace + suffix}}
}

func TestEachNamedSetCleansUpAfterItsOwner(t *testing.T) {
	for name, sets := range map[string][]string{
		"beside the one without a name": {"", "access"},
		"of like names":                 {"Read access", "read access"},
	} {
		t.Run(name, func(t *testing.T) {
			o := newByHand(t, &rbacv1.ClusterRole{})
			roles := kinds{o.clusterRole("-0"), o.clusterRole("-1")}
			reconcile := func() {
				for i, set := range sets {
					must(t, o.reconcile(ensuring(roles[i]), ensure.Named(set)))
				}
			}
			reconcile()
			must(t, o.admin.Delete(t.Context(), o.shop))
			reconcile()
			for _, obj := range append(roles, o.shop) {
				equal(t, obj.GetName()+" exists", false, o.live(obj) != nil)
			}
		})
	}
}

func TestSetThatIsMeantToBeEmptyGivesUpItsFinalizer(t *testing.T) {
	for name, tc := range map[string]struct {
		childsFinalizers []string
		want             []string
	}{
		"once its children have gone": {},
		"and no sooner":               {[]string{"example.com/slow"}, []string{"example.com/children.access"}},
	} {
		t.Run(name, func(t *testing.T) {
			o := newByHand(t, &rbacv1.ClusterRole{})
			role := o.clusterRole("")
			role.SetFinalizers(tc.childsFinalizers)
			must(t, o.reconcile(ensuring(role), ensure.Named("access")))
			must(t, o.reconcile(ensuring(), ensure.Named("access"), ensure.AllowEmpty()))
			o.await("Ready: ")
			equal(t, "finalizers", tc.want, o.live(o.shop).GetFinalizers())
		})
	}
}

func TestReturnAfterOnlyKeepPrunesNothing(t *testing.T) {
	for name, tc := range map[string]struct {
		options []ensure.SetOption
		stays   bool
	}{
		"by default":         {stays: true},
		"unless it is meant": {options: []ensure.SetOption{ensure.AllowEmpty()}},
	} {
		t.Run(name, func(t *testing.T) {
			o := newByHand(t, &corev1.ConfigMap{})
			kept, other := &corev1.ConfigMap{ObjectMeta: o.named("kept")}, &corev1.ConfigMap{ObjectMeta: o.named("other")}
			must(t, o.reconcile(ensuring(kept, other)))
			must(t, o.reconcile(func(_ context.Context, children *ensure.Set, _ *fixture.Shop) error {
				children.Keep(kept)
				return nil
			}, tc.options...))
			equal(t, "the kept child exists", true, o.live(kept) != nil)
			equal(t, "the other exists", tc.stays, o.live(other) != nil)
		})
	}
}

func TestPruneInNarrowsWhereAKitPrunes(t *testing.T) {
	o := newOperator(t, &corev1.Secret{})
	beside := o.secret("first")
	elsewhere := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: o.Namespace}}
	kit, err := wiring.NewWithoutManager(o.admin, o.config)
	must(t, err)
	children := kit.For(o.shop)
	for _, child := range []client.Object{beside, elsewhere} {
		_, err = children.Object(t.Context(), child, ensure.NoOwnerReference())
		must(t, err)
	}

	for _, step := range []struct {
		opts []ensure.SetOption
		want []bool
	}{
		{[]ensure.SetOption{ensure.PruneIn(o.Namespace)}, []bool{false, true}},
		{nil, []bool{false, false}},
	} {
		_, _, err = kit.For(o.shop, append(step.opts, ensure.AllowEmpty())...).Finish(t.Context(), nil)
		must(t, err)
		equal(t, "exist", step.want, []bool{o.live(beside) != nil, o.live(elsewhere) != nil})
	}
}

func TestPruneInANamespaceThatIsNotWatched(t *testing.T) {
	o := newOperator(t, &corev1.Secret{})
	o.config.Namespaces = []string{o.Namespace}
	kit, err := wiring.NewWithoutManager(o.admin, o.config)
	must(t, err)
	_, _, err = kit.For(o.shop, ensure.PruneIn("elsewhere"), ensure.AllowEmpty()).Finish(t.Context(), nil)
	mentions(t, err, "elsewhere", "add it to wiring.Config.Namespaces")
}

func TestTwoSetsOfOneNamePruneNothing(t *testing.T) {
	o := newOperator(t, &corev1.Secret{}, &corev1.ConfigMap{})
	o.start(func(ctx context.Context, children *ensure.Set, shop *fixture.Shop) error {
		_, helperErr := o.kit.For(shop).Object(ctx, o.secret("1"))
		_, err := children.Object(ctx, &corev1.ConfigMap{ObjectMeta: o.named("settings")})
		return errors.Join(helperErr, err)
	})
	o.await("two sets")
	first := o.live(o.secret("")).GetUID()
	o.wake()
	equal(t, "UID", first, o.live(o.secret("")).GetUID())
}
