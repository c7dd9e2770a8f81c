package ensure

import (
	"context"
	"encoding/json"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/fieldset"
)

// readWhole returns live with every field that the server has, whatever its Go type knows.
func (c *call) readWhole(ctx context.Context, live client.Object) (*unstructured.Unstructured, error) {
	whole := &unstructured.Unstructured{}
	if err := c.set.ensurer.getDirect(ctx, c.named(whole)); err != nil {
		return nil, readAgainIfGone(err)
	}
	c.direct, c.sources = true, append(c.sources, whole)
	current, err := c.asCallersType(whole)
	if err != nil {
		return nil, err
	}
	isTerminating := current.GetDeletionTimestamp() != nil
	// In a dry run, live may have the managedFields that an empty apply would bring back.
	isSameVersion := c.set.dryRun && current.GetResourceVersion() == live.GetResourceVersion()
	if isTerminating || !isSameVersion && contentHash(withSortedFields(current)) != contentHash(withSortedFields(live)) {
		return nil, errReadAgain
	}
	return whole, nil
}

// withSortedFields returns a copy. In managedFields the server puts port 80 before port 443, and an unstructured object after it.
func withSortedFields(obj client.Object) client.Object {
	sorted := copyOf(obj)
	entries := sorted.GetManagedFields()
	for i := range entries {
		var fields map[string]any
		_ = json.Unmarshal(fieldset.Raw(&entries[i]), &fields) // it came from JSON
		data, _ := json.Marshal(fields)
		entries[i].FieldsV1 = &metav1.FieldsV1{}
		_ = json.Unmarshal(data, entries[i].FieldsV1)
	}
	sorted.SetManagedFields(entries)
	return sorted
}

func (c *call) asCallersType(whole *unstructured.Unstructured) (client.Object, error) {
	if isUnstructured(c.desired) {
		return whole, nil
	}
	typed := c.blank()
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, typed); err != nil {
		return nil, err
	}
	// A claim template has its kind in JSON, and not in protobuf. That is no change.
	set, isStatefulSet := typed.(*appsv1.StatefulSet)
	last, _ := c.lastLive.(*appsv1.StatefulSet)
	if isStatefulSet && last != nil && len(last.Spec.VolumeClaimTemplates) > 0 {
		for i := range set.Spec.VolumeClaimTemplates {
			set.Spec.VolumeClaimTemplates[i].TypeMeta = last.Spec.VolumeClaimTemplates[0].TypeMeta
		}
	}
	return typed, nil
}
