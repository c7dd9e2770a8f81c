package stateful

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

func TestVolumesOf(t *testing.T) {
	ours, theirs := map[string]string{"app": "db"}, map[string]string{"app": "other"}
	set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: "db"}, Spec: appsv1.StatefulSetSpec{
		Replicas: ptr.To[int32](2), Ordinals: &appsv1.StatefulSetOrdinals{Start: 1}, Selector: &metav1.LabelSelector{MatchLabels: ours},
	}}
	for _, tc := range []struct {
		name  string
		claim metav1.ObjectMeta
		want  string
	}{
		{"of a pod", metav1.ObjectMeta{Name: "data-a-db-1", Labels: ours}, "in use"},
		{"of a pod, made by hand", metav1.ObjectMeta{Name: "data-a-db-2"}, "in use"},
		{"scaled down", metav1.ObjectMeta{Name: "data-a-db-3", Labels: ours}, "idle"},
		{"below the first ordinal", metav1.ObjectMeta{Name: "data-a-db-0", Labels: ours}, "idle"},
		{"template data of StatefulSet a-db", metav1.ObjectMeta{Name: "data-a-db-3", Labels: theirs}, ""},
		{"owned by that", metav1.ObjectMeta{Name: "data-a-db-1", Labels: ours, OwnerReferences: []metav1.OwnerReference{{Kind: "StatefulSet", Name: "a-db"}}}, ""},
		{"of StatefulSet db-1", metav1.ObjectMeta{Name: "data-a-db-1-0", Labels: ours}, ""},
		{"of another template", metav1.ObjectMeta{Name: "data-db-1", Labels: ours}, ""},
		{"no ordinal as Kubernetes writes it", metav1.ObjectMeta{Name: "data-a-db-01", Labels: ours}, ""},
		{"a backup", metav1.ObjectMeta{Name: "data-a-db-1-backup", Labels: ours}, ""},
		{"being deleted", metav1.ObjectMeta{Name: "data-a-db-1", Labels: ours, DeletionTimestamp: &metav1.Time{}}, "in use"},
		{"idle, and being deleted", metav1.ObjectMeta{Name: "data-a-db-3", Labels: ours, DeletionTimestamp: &metav1.Time{}}, ""},
	} {
		got := ""
		for _, v := range volumesOf(set, templates{"data-a": {}}, []corev1.PersistentVolumeClaim{{ObjectMeta: tc.claim}}) {
			got = map[bool]string{false: "in use", true: "idle"}[v.isIdle]
		}
		if got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}

func TestVolumeOf2Gi(t *testing.T) {
	type verdict struct {
		TooSmall bool
		Wait     string
	}
	for _, tc := range []struct {
		name, request, capacity string
		condition               corev1.PersistentVolumeClaimConditionType
		state                   corev1.ClaimResourceStatus
		idle                    bool
		want                    verdict
	}{
		{name: "grown", request: "2Gi", capacity: "2048Mi"},
		{name: "larger than it asked for", request: "1Gi", capacity: "10Gi"},
		{name: "on its way to more", request: "5Gi", capacity: "2Gi", condition: "ControllerResizeError"},
		{name: "too small", request: "1Gi", capacity: "1Gi", want: verdict{true, ReasonResizing}},
		{name: "growing while idle", request: "2Gi", capacity: "1Gi", idle: true, want: verdict{Wait: ReasonResizing}},
		{name: "up to its node", request: "2Gi", capacity: "1Gi", condition: "FileSystemResizePending", want: verdict{Wait: ReasonFileSystemResizePending}},
		{name: "up to a node that it does not have", request: "2Gi", capacity: "1Gi", condition: "FileSystemResizePending", idle: true},
		{name: "its node tries again", request: "2Gi", capacity: "1Gi", condition: "NodeResizeError", want: verdict{Wait: ReasonResizing}},
		{name: "its driver tries again", request: "2Gi", capacity: "1Gi", condition: "ControllerResizeError", want: verdict{Wait: ReasonResizing}},
		{name: "infeasible", request: "2Gi", capacity: "1Gi", state: "ControllerResizeInfeasible", want: verdict{Wait: ReasonResizeFailed}},
		{name: "failed on Kubernetes 1.29", request: "2Gi", capacity: "1Gi", state: "NodeResizeFailed", want: verdict{Wait: ReasonResizeFailed}},
		{name: "not bound", request: "2Gi"},
		{name: "not bound, and too small", request: "1Gi", want: verdict{true, ReasonResizing}},
		{name: "not bound, too small and idle", request: "1Gi", idle: true, want: verdict{TooSmall: true}},
	} {
		claim := &corev1.PersistentVolumeClaim{}
		claim.Spec.Resources.Requests = corev1.ResourceList{"storage": resource.MustParse(tc.request)}
		claim.Status.Conditions = []corev1.PersistentVolumeClaimCondition{{Type: tc.condition, Status: corev1.ConditionTrue}}
		claim.Status.AllocatedResourceStatuses = map[corev1.ResourceName]corev1.ClaimResourceStatus{"storage": tc.state}
		if tc.capacity != "" {
			claim.Status.Phase, claim.Status.Capacity = corev1.ClaimBound, corev1.ResourceList{"storage": resource.MustParse(tc.capacity)}
		}
		v := volume{claim: claim, size: resource.MustParse("2Gi"), isIdle: tc.idle}
		got := verdict{TooSmall: v.isTooSmall()}
		if wait, mustWait := v.wait(); mustWait {
			got.Wait = wait.Reason
		}
		if diff := cmp.Diff(tc.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", tc.name, diff)
		}
	}
}
