package stateful

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// podIn builds a pod from its revision and its state, as in "old:ready".
func podIn(description string, ordinal int, now time.Time) corev1.Pod {
	revision, state, _ := strings.Cut(description, ":")
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(now)}
	container := corev1.ContainerStatus{Name: "app", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(now)}}}
	pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("db-", ordinal), Labels: map[string]string{appsv1.StatefulSetRevisionLabel: revision}}}
	switch state {
	case "ready":
		ready.Status, container.Ready = corev1.ConditionTrue, true
	case "crashing":
		container.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
		container.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1}
	case "recovering":
		container.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1}
	case "killed":
		container.RestartCount = 2
		container.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{StartedAt: metav1.NewTime(now.Add(-15 * time.Minute))}
		fallthrough
	case "probing":
		pod.Spec.Containers = []corev1.Container{{Name: "app", StartupProbe: &corev1.Probe{}}}
		fallthrough
	case "hanging":
		ready.LastTransitionTime = metav1.NewTime(now.Add(-time.Hour))
	case "unschedulable":
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse}}
	case "terminating":
		pod.DeletionTimestamp = ptr.To(metav1.NewTime(now))
	}
	if revision == "new" {
		pod.CreationTimestamp = metav1.NewTime(now)
	}
	pod.Status.Phase, pod.Status.ContainerStatuses = corev1.PodRunning, []corev1.ContainerStatus{container}
	pod.Status.Conditions = append(pod.Status.Conditions, ready)
	if state == "pending" {
		pod.Status.Phase, pod.Status.ContainerStatuses = corev1.PodPending, nil
	}
	return pod
}

func TestFindStuckPod(t *testing.T) {
	now := time.Now()
	for _, tc := range []struct {
		name             string
		pods             string // "old" is the current revision, and "new" the update revision; "-" is a missing pod
		start, partition int32
		parallel         bool
		bareStrategy     bool
		onDelete         bool
		replaced         bool // the StatefulSet is younger than its pods
		want             string
	}{
		{name: "a bad revision crashes", pods: "old:ready old:ready bad:crashing", want: "db-2"},
		{name: "a bad revision never gets ready", pods: "old:ready old:ready bad:starting", want: "db-2"},
		{name: "the first revision crashes", pods: "old:crashing - -", want: "db-0"},
		{name: "the first revision hangs", pods: "old:hanging - -", want: "db-0"},
		{name: "its startup probe allows it more time", pods: "old:probing"},
		{name: "the only pod is starting", pods: "old:starting"},
		{name: "the others' revision crashes", pods: "old:ready old:crashing old:ready", want: "db-1"},
		{name: "no node takes it", pods: "old:ready old:unschedulable", want: "db-1"},
		{name: "it is starting on the others' revision", pods: "old:ready old:starting old:ready"},
		{name: "it takes hours to start on the others' revision", pods: "old:ready old:hanging"},
		{name: "it is starting again after a crash", pods: "old:ready old:recovering"},
		{name: "all are starting", pods: "old:starting old:starting"},
		{name: "all are starting, and a Recreate has lost the current revision", pods: "next:starting next:starting"},
		{name: "one is starting, and a Recreate has lost the current revision", pods: "new:ready next:starting", replaced: true},
		{name: "it hangs after such a Recreate", pods: "new:ready next:hanging", replaced: true, want: "db-1"},
		{name: "all hang on a revision that is not current", pods: "bad:hanging bad:hanging", want: "db-0"},
		{name: "another runs its revision, which is not current", pods: "old:ready next:starting next:ready"},
		{name: "all are ready", pods: "old:ready bad:ready"},
		{name: "the new revision crashes", pods: "old:ready new:crashing"},
		{name: "a new revision that is not ready does not spread", pods: "old:crashing new:starting"},
		{name: "the last replacement is ready", pods: "new:ready bad:crashing bad:crashing", want: "db-1"},
		{name: "the last one is still terminating", pods: "bad:crashing bad:terminating"},
		{name: "the last one is yet to come back", pods: "- bad:crashing"},
		{name: "an earlier pod would keep it from coming back", pods: "old:starting old:ready bad:crashing"},
		{name: "in parallel it would not", pods: "old:starting old:ready bad:crashing", parallel: true, want: "db-2"},
		{name: "in parallel, one is yet to come back", pods: "bad:crashing -", parallel: true},
		{name: "below the partition", pods: "old:ready bad:crashing new:ready", partition: 2},
		{name: "at the partition", pods: "old:ready bad:crashing", partition: 1, want: "db-1"},
		{name: "the partition counts from the first ordinal", pods: "bad:crashing old:ready", start: 5, partition: 1},
		{name: "ordinals start later", pods: "old:ready bad:crashing", start: 5, partition: 1, want: "db-6"},
		{name: "without rollingUpdate, it would come back as it is", pods: "old:crashing old:ready", bareStrategy: true},
		{name: "but not if it is the last of its revision", pods: "old:ready old:crashing", bareStrategy: true, want: "db-1"},
		{name: "its startup probe keeps killing it", pods: "old:ready old:killed", want: "db-1"},
		{name: "OnDelete: it comes back updated", pods: "old:crashing old:ready", onDelete: true, want: "db-0"},
		{name: "OnDelete: the rollout has stopped at it", pods: "next:ready next:ready bad:starting", onDelete: true, want: "db-2"},
		{name: "OnDelete: the last to be restarted is recovering", pods: "next:starting new:ready new:ready", onDelete: true},
		{name: "OnDelete: so is the only pod", pods: "next:starting", onDelete: true},
		{name: "OnDelete: so are all, for hours", pods: "next:hanging next:hanging", onDelete: true},
		{name: "OnDelete: a scale-up has given two a bad revision", pods: "next:ready bad:hanging bad:hanging", onDelete: true, parallel: true, want: "db-2"},
		{name: "OnDelete: none has started", pods: "old:pending old:pending", onDelete: true, parallel: true, want: "db-1"},
		{name: "it has no revision", pods: ":crashing"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			descriptions := strings.Fields(tc.pods)
			set := &appsv1.StatefulSet{
				ObjectMeta: metav1.ObjectMeta{Name: "db"},
				Spec:       appsv1.StatefulSetSpec{Replicas: ptr.To(int32(len(descriptions))), Ordinals: &appsv1.StatefulSetOrdinals{Start: tc.start}},
				Status:     appsv1.StatefulSetStatus{CurrentRevision: "old", UpdateRevision: "new"},
			}
			set.Status.CurrentReplicas = int32(strings.Count(tc.pods, "old:"))
			if !tc.bareStrategy {
				set.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: &tc.partition}
			}
			if tc.onDelete {
				set.Spec.UpdateStrategy = appsv1.StatefulSetUpdateStrategy{Type: appsv1.OnDeleteStatefulSetStrategyType}
			}
			if tc.replaced {
				set.CreationTimestamp = metav1.NewTime(now)
			}
			if tc.parallel {
				set.Spec.PodManagementPolicy = appsv1.ParallelPodManagement
			}
			var pods []corev1.Pod
			for i, description := range descriptions {
				if description != "-" {
					pods = append(pods, podIn(description, int(tc.start)+i, now))
				}
			}
			got := ""
			if stuck := findStuckPod(set, pods, now); stuck != nil {
				got = stuck.Name
			}
			if got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}
