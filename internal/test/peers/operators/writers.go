package operators

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	example "github.com/workloadkit/workloadkit/examples/operator/controller"
	"github.com/workloadkit/workloadkit/internal/test/peers/ways"
)

const hashKey = RecordPrefix + "hash"

// A writer makes one child match desired, and returns the live object.
type writer func(ctx context.Context, c client.Client, app *v1.App, desired client.Object) (client.Object, error)

// createOrUpdate sends nothing for an unchanged ConfigMap or Service. Overrides can set any
// field of a pod template, so that is assigned whole, lacks the server's defaults, and is sent each time.
func createOrUpdate(ctx context.Context, c client.Client, app *v1.App, desired client.Object) (client.Object, error) {
	live := ways.Blank(desired)
	_, err := controllerutil.CreateOrUpdate(ctx, c, live, func() error {
		assign(live, desired)
		return controllerutil.SetControllerReference(app, live, c.Scheme())
	})
	return live, err
}

// createOrUpdateGuarded keeps the live pod template unless it has to change. DeepDerivative
// sees a hand edit and overlooks defaults. It overlooks a dropped field too, which the hash sees.
func createOrUpdateGuarded(ctx context.Context, c client.Client, app *v1.App, desired client.Object) (client.Object, error) {
	live := ways.Blank(desired)
	_, err := controllerutil.CreateOrUpdate(ctx, c, live, func() error {
		wanted, running := templateOf(desired), templateOf(live)
		if wanted != nil {
			hash := hashOf(wanted)
			if live.GetAnnotations()[hashKey] == hash && equality.Semantic.DeepDerivative(wanted, running) {
				*wanted = *running
			}
			annotate(live, hash)
		}
		assign(live, desired)
		return controllerutil.SetControllerReference(app, live, c.Scheme())
	})
	return live, err
}

// apply reads nothing, and takes the live object from the reply. It sends the typed
// object, which spares the conversion to an apply configuration.
func apply(ctx context.Context, c client.Client, app *v1.App, desired client.Object) (client.Object, error) {
	kind, err := c.GroupVersionKindFor(desired)
	if err != nil {
		return nil, err
	}
	desired.GetObjectKind().SetGroupVersionKind(kind)
	if err := controllerutil.SetControllerReference(app, desired, c.Scheme()); err != nil {
		return nil, err
	}
	body, err := json.Marshal(desired)
	if err != nil {
		return nil, err
	}
	live := ways.Blank(desired)
	return live, c.Patch(ctx, live, client.RawPatch(types.ApplyPatchType, body), client.FieldOwner(example.Name), client.ForceOwnership)
}

// writeIfHashDiffers does not look at the live content, so a hand edit stays.
func writeIfHashDiffers(ctx context.Context, c client.Client, app *v1.App, desired client.Object) (client.Object, error) {
	live := ways.Blank(desired)
	err := c.Get(ctx, client.ObjectKeyFromObject(desired), live)
	isMissing := apierrors.IsNotFound(err)
	if err != nil && !isMissing {
		return nil, err
	}
	hash := hashOf(desired)
	if live.GetAnnotations()[hashKey] == hash && metav1.IsControlledBy(live, app) {
		return live, nil
	}

	assign(live, desired)
	annotate(live, hash)
	if err := controllerutil.SetControllerReference(app, live, c.Scheme()); err != nil {
		return nil, err
	}
	if isMissing {
		return live, c.Create(ctx, live)
	}
	return live, c.Update(ctx, live)
}

// assign sets the fields that the operator has an opinion on, and leaves the rest as the server has them.
func assign(live, desired client.Object) {
	live.SetLabels(labels.Merge(live.GetLabels(), desired.GetLabels()))
	switch live := live.(type) {
	case *corev1.ConfigMap:
		live.Data = desired.(*corev1.ConfigMap).Data
	case *corev1.Service:
		spec := &desired.(*corev1.Service).Spec
		live.Spec.Selector, live.Spec.Ports = spec.Selector, spec.Ports
	case *appsv1.Deployment:
		spec := &desired.(*appsv1.Deployment).Spec
		live.Spec.Replicas = cmp.Or(spec.Replicas, live.Spec.Replicas)
		live.Spec.Selector, live.Spec.Template = spec.Selector, spec.Template
	case *appsv1.DaemonSet:
		spec := &desired.(*appsv1.DaemonSet).Spec
		live.Spec.Selector, live.Spec.Template = spec.Selector, spec.Template
	}
}

// templateOf returns nil for what is no workload.
func templateOf(obj client.Object) *corev1.PodTemplateSpec {
	switch obj := obj.(type) {
	case *appsv1.Deployment:
		return &obj.Spec.Template
	case *appsv1.DaemonSet:
		return &obj.Spec.Template
	}
	return nil
}

func annotate(obj client.Object, hash string) {
	obj.SetAnnotations(labels.Merge(obj.GetAnnotations(), labels.Set{hashKey: hash}))
}

func hashOf(value any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(value) // API types always encode
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
