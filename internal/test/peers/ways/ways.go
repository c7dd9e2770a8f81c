// Package ways has the ways of keeping a Deployment that are compared, each used as its documentation advises.
package ways

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/workloadkit/workloadkit/ensure"
)

const manager = "operator"

// A Reconcile keeps one Deployment, once.
type Reconcile func(context.Context) error

// A Process turns a desired Deployment into the form that a way takes. That is
// apart from the Reconcile, as a user would build that form in the first place.
type Process func(desired *appsv1.Deployment) (Reconcile, error)

// A Way starts an operator process that has a manager's client and API reader.
type Way struct {
	Name  string
	Start func(c client.Client, apiReader client.Reader, owner client.Object) Process
}

var (
	Ours = Way{"workloadkit", func(c client.Client, apiReader client.Reader, owner client.Object) Process {
		ensurer := ensure.New(c, manager, ensure.WithAPIReader(apiReader))
		return func(desired *appsv1.Deployment) (Reconcile, error) {
			return func(ctx context.Context) error {
				_, err := ensurer.For(owner).Deployment(ctx, desired)
				return err
			}, nil
		}
	}}

	AssignSpec = createOrUpdate("CreateOrUpdate, assigning the spec", func(live, desired *appsv1.Deployment) {
		desired.Spec.DeepCopyInto(&live.Spec)
	})

	TwoFields = createOrUpdate("CreateOrUpdate, two fields", func(live, desired *appsv1.Deployment) {
		if live.CreationTimestamp.IsZero() {
			desired.Spec.DeepCopyInto(&live.Spec)
		}
		if desired.Spec.Replicas != nil {
			live.Spec.Replicas = new(*desired.Spec.Replicas)
		}
		live.Spec.Template.Spec.Containers[0].Image = desired.Spec.Template.Spec.Containers[0].Image
	})

	Apply = Way{"plain apply", func(c client.Client, _ client.Reader, owner client.Object) Process {
		return func(desired *appsv1.Deployment) (Reconcile, error) {
			manifest, err := manifestOf(c, desired, owner)
			if err != nil {
				return nil, err
			}
			configuration := &appsv1ac.DeploymentApplyConfiguration{}
			data, err := manifest.MarshalJSON()
			if err == nil {
				err = json.Unmarshal(data, configuration)
			}
			// Apply overwrites the configuration with the reply, so this Reconcile is good for one call.
			return func(ctx context.Context) error {
				return c.Apply(ctx, configuration, client.FieldOwner(manager), client.ForceOwnership)
			}, err
		}
	}}

	Flux = flux("Flux ssa")

	// FluxCleanup also takes over kubectl's fields and an older operator's, as Flux's own controller does with the former.
	FluxCleanup = flux("Flux ssa with cleanup",
		ssa.FieldManager{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationUpdate},
		ssa.FieldManager{Name: "old-operator", OperationType: metav1.ManagedFieldsOperationUpdate})
)

func createOrUpdate(name string, mutate func(live, desired *appsv1.Deployment)) Way {
	return Way{name, func(c client.Client, _ client.Reader, owner client.Object) Process {
		return func(desired *appsv1.Deployment) (Reconcile, error) {
			return func(ctx context.Context) error {
				live := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: desired.Namespace, Name: desired.Name}}
				_, err := controllerutil.CreateOrUpdate(ctx, c, live, func() error {
					mutate(live, desired)
					return controllerutil.SetControllerReference(owner, live, c.Scheme())
				})
				return err
			}, nil
		}
	}}
}

func flux(name string, cleanup ...ssa.FieldManager) Way {
	options := ssa.DefaultApplyOptions()
	options.Cleanup.FieldManagers = cleanup
	return Way{name, func(c client.Client, _ client.Reader, owner client.Object) Process {
		resources := ssa.NewResourceManager(c, nil, ssa.Owner{Field: manager, Group: "example.com"})
		return func(desired *appsv1.Deployment) (Reconcile, error) {
			manifest, err := manifestOf(c, desired, owner)
			if err == nil {
				err = normalize.Unstructured(manifest)
			}
			return func(ctx context.Context) error {
				_, err := resources.Apply(ctx, manifest, options)
				return err
			}, err
		}
	}}
}

// manifestOf returns desired as someone would write it by hand, without zero values.
func manifestOf(c client.Client, desired *appsv1.Deployment, owner client.Object) (*unstructured.Unstructured, error) {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(desired)
	if err != nil {
		return nil, err
	}
	dropEmptyStructs(content)
	manifest := &unstructured.Unstructured{Object: content}
	manifest.SetGroupVersionKind(appsv1.SchemeGroupVersion.WithKind("Deployment"))
	manifest.SetNamespace(desired.Namespace)
	manifest.SetName(desired.Name)
	return manifest, controllerutil.SetControllerReference(owner, manifest, c.Scheme())
}

// dropEmptyStructs removes the {} that Go writes for the structs of a Deployment that are not pointers.
func dropEmptyStructs(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropEmptyStructs(item)
		}
	case map[string]any:
		for name, field := range value {
			fields, isObject := field.(map[string]any)
			if isObject && len(fields) == 0 && slices.Contains([]string{"status", "strategy", "resources"}, name) {
				delete(value, name)
			}
			dropEmptyStructs(field)
		}
	}
}
