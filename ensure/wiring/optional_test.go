package wiring_test

import (
	"context"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/readiness"
)

func ensuringIfInstalled(obj *unstructured.Unstructured) syncFunc {
	return func(ctx context.Context, children *ensure.Set, _ *fixture.Shop) error {
		_, err := children.Object(ctx, obj, ensure.IfInstalled(), ensure.ReadyWhen(readiness.Exists))
		return err
	}
}

// uninstall returns once the server no longer serves the kind of obj.
func (o *operator) uninstall(obj *unstructured.Unstructured) {
	crd := &unstructured.Unstructured{}
	crd.SetAPIVersion("apiextensions.k8s.io/v1")
	crd.SetKind("CustomResourceDefinition")
	crd.SetName(fixture.CRD(obj.GroupVersionKind()).Name)
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(obj.GroupVersionKind())
	must(o.t, o.admin.List(o.t.Context(), list.DeepCopy())) // so that the client knows the kind, and asks the server
	must(o.t, o.admin.Delete(o.t.Context(), crd))
	o.until("the kind has gone", func() bool { return apierrors.IsNotFound(o.admin.List(o.t.Context(), list.DeepCopy())) })
}

func TestOptionalKindThatIsUninstalled(t *testing.T) {
	for name, isWatched := range map[string]bool{"while it is watched": true, "before its first use, as beside a standby": false} {
		t.Run(name, func(t *testing.T) {
			o := newOperator(t)
			monitor := o.custom("Monitor")
			o.InstallCRDs(t, fixture.CRD(monitor.GroupVersionKind()))
			o.config.OptionalChildren = kinds{monitor}
			if !isWatched {
				must(t, o.admin.Delete(t.Context(), o.shop))
			}
			o.start(ensuringIfInstalled(monitor))
			if isWatched {
				o.await("Ready: ")
			}
			o.uninstall(monitor)
			if isWatched {
				o.patch(o.shop, `{"spec": {"image": "web:2"}}`)
			} else {
				must(t, o.admin.Create(t.Context(), &fixture.Shop{ObjectMeta: o.named("web")}))
			}
			o.await("Ready: ")
		})
	}
}

func TestStampOfAnOptionalWorkloadThatIsNotInstalled(t *testing.T) {
	o := newOperator(t)
	rollout := o.custom("Rollout")
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&o.deployment("web:1").Spec)
	must(t, err)
	rollout.Object["spec"] = spec
	o.config.OptionalChildren = kinds{rollout}
	must(t, o.admin.Create(t.Context(), o.secret("first")))
	o.start(func(ctx context.Context, children *ensure.Set, shop *fixture.Shop) error {
		desired := rollout.DeepCopy()
		if err := o.kit.Stamp(ctx, children, desired); err != nil {
			return err
		}
		return ensuringIfInstalled(desired)(ctx, children, shop)
	})
	o.await("Ready: ")
}

func TestOptionalKindWithoutRightsHoldsUpNoDeletion(t *testing.T) {
	o := newOperator(t)
	o.withoutRights()
	monitor := o.custom("Monitor")
	o.InstallCRDs(t, fixture.CRD(monitor.GroupVersionKind()))
	o.config.OptionalChildren, o.config.NoInputs, o.config.Finalizer = kinds{monitor}, true, "example.com/children"
	o.grant("owners", `- {apiGroups: [example.com, ""], resources: [shops, shops/status, configmaps], verbs: [get, list, watch, create, update, patch, delete]}`)
	o.patch(o.shop, `{"metadata": {"finalizers": [%q]}}`, o.config.Finalizer)
	o.start(ensuring())
	must(t, o.admin.Delete(t.Context(), o.shop))
	o.until("the Shop has gone", func() bool { return o.live(o.shop) == nil })
}
