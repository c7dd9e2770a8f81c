package ways

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
)

// ownerKey is the label in which the Flux ways store the owner's UID. Flux does not compare
// owner references, so without it an object from a backup would never get its reference back.
const ownerKey = RecordPrefix + "owner-uid"

// These ways write by server-side apply.
var (
	Apply = Way{"plain apply", func(o Operator) Process {
		return func(desired client.Object) (Reconcile, error) {
			configuration, err := o.configurationOf(desired)
			// Apply overwrites the configuration with the reply, so this Reconcile is good for one call.
			return func(ctx context.Context) error {
				err := o.Client.Apply(ctx, configuration, client.FieldOwner(manager), client.ForceOwnership)
				return o.deleteIfRefused(ctx, desired, err)
			}, err
		}
	}}

	Flux           = flux("Flux ssa")
	FluxTakingOver = flux("Flux ssa, taking over", takenOver...)
)

func flux(name string, cleanup ...string) Way {
	return Way{name, func(o Operator) Process {
		options := ssa.DefaultApplyOptions()
		options.Force = o.MayReplace
		for _, other := range cleanup {
			options.Cleanup.FieldManagers = append(options.Cleanup.FieldManagers,
				ssa.FieldManager{Name: other, OperationType: metav1.ManagedFieldsOperationUpdate})
		}
		resources := ssa.NewResourceManager(o.Client, nil, ssa.Owner{Field: manager, Group: "example.com"})
		return func(desired client.Object) (Reconcile, error) {
			manifest, err := o.manifestOf(desired)
			if err != nil {
				return nil, err
			}
			manifest.SetLabels(merged(manifest.GetLabels(), map[string]string{ownerKey: string(o.Owner.GetUID())}))
			return func(ctx context.Context) error {
				_, err := resources.Apply(ctx, manifest, options)
				return err
			}, normalize.Unstructured(manifest)
		}
	}}
}

// configurationOf uses the generated type for a Deployment, which is the kind that is timed.
func (o Operator) configurationOf(desired client.Object) (runtime.ApplyConfiguration, error) {
	manifest, err := o.manifestOf(desired)
	if err != nil {
		return nil, err
	}
	if manifest.GetKind() != "Deployment" {
		return client.ApplyConfigurationFromUnstructured(manifest), nil
	}
	data, err := manifest.MarshalJSON()
	if err != nil {
		return nil, err
	}
	configuration := &appsv1ac.DeploymentApplyConfiguration{}
	return configuration, json.Unmarshal(data, configuration)
}

// manifestOf returns desired as someone would write it by hand, without zero values.
func (o Operator) manifestOf(desired client.Object) (*unstructured.Unstructured, error) {
	kind, err := o.Client.GroupVersionKindFor(desired)
	if err != nil {
		return nil, err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(desired)
	if err != nil {
		return nil, err
	}
	delete(content, "status")
	dropEmptyStructs(content)
	manifest := &unstructured.Unstructured{Object: content}
	manifest.SetGroupVersionKind(kind)
	return manifest, controllerutil.SetControllerReference(o.Owner, manifest, o.Client.Scheme())
}

// dropEmptyStructs removes the {} that Go writes for the structs of a workload that are not pointers.
func dropEmptyStructs(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			dropEmptyStructs(item)
		}
	case map[string]any:
		for name, field := range value {
			fields, isObject := field.(map[string]any)
			if isObject && len(fields) == 0 && slices.Contains([]string{"status", "strategy", "updateStrategy", "resources"}, name) {
				delete(value, name)
			}
			dropEmptyStructs(field)
		}
	}
}
