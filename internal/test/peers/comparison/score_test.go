package comparison

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/peers/ways"
)

// This file is the rule that docs/internals/comparison.md states. It knows no way and no situation by name.

type verdict string

const (
	right   verdict = "right"
	kept    verdict = "kept"
	removed verdict = "removed"
	differs verdict = "differs"
	fails   verdict = "fails"
)

func (v verdict) isRight() bool { return v != differs && v != fails }

// score judges the live object. before is what the way found, and lastErr what its last reconcile returned.
func (h *history) score(desired, before client.Object, lastErr error) (v verdict, hasAddition bool) {
	withAdditions := changed(desired, h.edits...)
	hasAddition = isAddition(h.t, desired, withAdditions)
	if lastErr != nil {
		h.t.Log(lastErr)
		return fails, hasAddition
	}
	live := h.settle()
	if live == nil || !metav1.IsControlledBy(live, h.owner) {
		h.t.Log("the object is missing, or its owner does not control it")
		return differs, hasAddition
	}

	difference := h.differenceFromCreate(desired, before, live)
	switch {
	case difference == "" && hasAddition:
		return removed, hasAddition
	case difference == "":
		return right, hasAddition
	case hasAddition && h.differenceFromCreate(withAdditions, before, live) == "":
		return kept, hasAddition
	}
	h.t.Logf("(-fresh create +live):\n%s", difference)
	return differs, hasAddition
}

// isAddition reports whether edited has more than desired, and still has all of it.
func isAddition(t *testing.T, desired, edited client.Object) bool {
	was, is := content(t, desired), content(t, edited)
	return contains(is, was) && !contains(was, is)
}

func contains(whole, part any) bool {
	switch part := part.(type) {
	case nil:
		return true
	case map[string]any:
		fields, _ := whole.(map[string]any)
		for name, value := range part {
			if !contains(fields[name], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := whole.([]any)
		for _, value := range part {
			if !slices.ContainsFunc(items, func(item any) bool { return contains(item, value) }) {
				return false
			}
		}
		return true
	}
	return whole == part
}

// differenceFromCreate asks the server, by a dry run through the same admission, what a create of wanted would store.
func (h *history) differenceFromCreate(wanted, before, live client.Object) string {
	fresh := changed(wanted)
	fresh.SetName(wanted.GetName() + "-fresh")
	cluster.Must(h.t, h.admin.Create(h.t.Context(), fresh, client.DryRunAll))
	service, isService := before.(*corev1.Service)
	if isService {
		inheritAllocations(&fresh.(*corev1.Service).Spec, service.Spec)
	}
	return cmp.Diff(content(h.t, fresh), content(h.t, live))
}

// inheritAllocations puts the addresses and node ports that the Service had in place
// of those that the dry run made up, so that moving one counts as a difference.
func inheritAllocations(fresh *corev1.ServiceSpec, before corev1.ServiceSpec) {
	fresh.ClusterIP = before.ClusterIP
	copy(fresh.ClusterIPs, before.ClusterIPs)
	for i, port := range fresh.Ports {
		for _, old := range before.Ports {
			if old.Name == port.Name && port.NodePort != 0 {
				fresh.Ports[i].NodePort = old.NodePort
			}
		}
	}
}

// content is the spec, labels and annotations, without the ways' own records and what a Job derives from its name and UID.
func content(t *testing.T, obj client.Object) map[string]any {
	obj = changed(obj)
	isRecord := func(key, _ string) bool {
		return strings.HasPrefix(key, ways.RecordPrefix) || strings.HasPrefix(key, "workloadkit/")
	}
	maps.DeleteFunc(obj.GetLabels(), isRecord)
	maps.DeleteFunc(obj.GetAnnotations(), isRecord)
	job, isJob := obj.(*batchv1.Job)
	if isJob {
		job.Spec.Selector = nil
		maps.DeleteFunc(job.Spec.Template.Labels, func(key, _ string) bool {
			return strings.HasSuffix(key, "controller-uid") || strings.HasSuffix(key, "job-name")
		})
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	cluster.Must(t, err)
	metadata := fields["metadata"].(map[string]any)
	return map[string]any{"spec": fields["spec"], "labels": metadata["labels"], "annotations": metadata["annotations"]}
}

func TestWhatCountsAsAnAddition(t *testing.T) {
	for _, tc := range []struct {
		name          string
		desired, edit change
		want          bool
	}{
		{name: "no edit"},
		{name: "a new list item", edit: sidecar, want: true},
		{name: "a new annotation", edit: anyChange, want: true},
		{name: "a field that is not desired", desired: replicas(nil), edit: replicas(new(int32(2))), want: true},
		{name: "a field that is desired", edit: replicas(new(int32(2)))},
		{name: "a removal", edit: replicas(nil)},
		{name: "a new field in place of a desired one", edit: probeByTCP},
		{name: "a change inside something that has been dropped", edit: editWorkingDir},
	} {
		t.Run(tc.name, func(t *testing.T) {
			desired := changed(deployment(), tc.desired)
			if got := isAddition(t, desired, changed(desired, tc.edit)); got != tc.want {
				t.Errorf("isAddition = %t, want %t", got, tc.want)
			}
		})
	}
}
