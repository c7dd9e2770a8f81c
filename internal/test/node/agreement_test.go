package node_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/realnode"
)

// particular matches what differs between any two pods: back-offs, names, tags, and numbers of nodes.
var particular = regexp.MustCompile(`back-off \S+|pod=\S+|:(v1|typo)|0/\d nodes are available: \d`)

// shape is a pod's status without times, names and addresses.
func shape(pod *corev1.Pod) string {
	var parts []string
	for _, c := range pod.Status.Conditions {
		parts = append(parts, fmt.Sprintf("%s=%s %s %s", c.Type, c.Status, c.Reason, c.Message))
	}
	slices.Sort(parts)
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		state := "running"
		if w := c.State.Waiting; w != nil {
			state = w.Reason + " " + w.Message
		}
		if exit := c.State.Terminated; exit != nil {
			state = fmt.Sprint(exit.Reason, " failed=", exit.ExitCode != 0)
		}
		parts = append(parts, fmt.Sprintf("%s: %s, ready=%v started=%v ranBefore=%v", c.Name, state, c.Ready, ptr.Deref(c.Started, false), c.LastTerminationState.Terminated != nil))
	}
	return particular.ReplaceAllString(string(pod.Status.Phase)+"\n"+strings.Join(parts, "\n"), "")
}

// The stand-in gets the recorded pod's spec, with a tag that asks for the same fate.
// It must end in a state of that recording. A kubelet skips some short states, so those
// on the way may be from any recording.
func TestAgreesWithARealNode(t *testing.T) {
	names, err := realnode.Names()
	cluster.Must(t, err)
	possible := sets.New[string]()
	for _, name := range names {
		recording, err := realnode.Load(name)
		cluster.Must(t, err)
		for _, frame := range recording.Frames {
			if pod, ok := frame.Object.(*corev1.Pod); ok {
				possible.Insert(shape(pod))
			}
		}
	}

	for _, tc := range []struct {
		situation, tag string
		until          string // is in the shape that ends the test
		restarts       int32
	}{
		{situation: "healthy", tag: "v1", until: "\nReady=True"},
		{situation: "pull-404", tag: "typo", until: "ImagePullBackOff"},
		{situation: "crash", tag: "crash", until: "CrashLoopBackOff", restarts: 1},
		{situation: "crash-unprobed", tag: "brief", until: "CrashLoopBackOff", restarts: 1},
		{situation: "init-crash", tag: "crash", until: "CrashLoopBackOff", restarts: 1},
		{situation: "readiness", tag: "unready", until: "running"},
		{situation: "readiness-gate", tag: "v1", until: "running"},
		{situation: "env-secret", tag: "v1", until: "CreateContainerConfigError"},
		{situation: "mount-secret", tag: "v1", until: "ContainerCreating"},
		{situation: "schedule-selector", tag: "v1", until: "Unschedulable"},
		{situation: "job", tag: "v1", until: "Succeeded"},
		{situation: "job-fails", tag: "crash", until: "Failed"},
	} {
		t.Run(tc.situation, func(t *testing.T) {
			t.Parallel()
			recording, err := realnode.Load(tc.situation)
			cluster.Must(t, err)
			env := cluster.New(t)
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "web"}}
			shapes, warnings := sets.New[string](), sets.New[string]()
			for _, frame := range recording.Frames {
				switch obj := frame.Object.(type) {
				case *corev1.Pod:
					if len(shapes) == 0 {
						pod.Spec = obj.Spec
					}
					shapes.Insert(shape(obj))
				case *corev1.Event:
					warnings.Insert(obj.Reason + " " + obj.Message)
				}
			}
			containers := pod.Spec.Containers
			if len(pod.Spec.InitContainers) > 0 {
				containers = pod.Spec.InitContainers
			}
			containers[0].Image = strings.TrimSuffix(containers[0].Image, "v1") + tc.tag

			cluster.Eventually(t, func() error { return env.Client.Create(t.Context(), pod) })
			w, err := env.Client.Watch(t.Context(), &corev1.PodList{}, &client.ListOptions{Namespace: env.Namespace, Raw: &metav1.ListOptions{ResourceVersion: pod.ResourceVersion}})
			cluster.Must(t, err)
			defer w.Stop()
			for event := range w.ResultChan() {
				seen := event.Object.(*corev1.Pod)
				statuses := slices.Concat(seen.Status.InitContainerStatuses, seen.Status.ContainerStatuses, []corev1.ContainerStatus{{}})
				isLast := strings.Contains(shape(seen), tc.until) && statuses[0].RestartCount >= tc.restarts
				if !possible.Has(shape(seen)) || (isLast && !shapes.Has(shape(seen))) {
					t.Fatalf("the stand-in reports\n%s\n\nand the real node reported\n%s", shape(seen), strings.Join(sets.List(shapes), "\n\n"))
				}
				if isLast {
					break
				}
			}

			var events corev1.EventList
			cluster.Must(t, env.Client.List(t.Context(), &events, client.InNamespace(env.Namespace), client.MatchingFields{"source": "kubelet"}))
			for _, event := range events.Items {
				if !warnings.Has(event.Reason + " " + event.Message) {
					t.Errorf("no real node posted the event %s: %s", event.Reason, event.Message)
				}
			}
		})
	}
}
