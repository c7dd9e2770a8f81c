//go:build node

package realnode

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/testr"
	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/readiness"
)

// A member takes seconds to start and to stop, and is still ready while it stops.
func TestRollRestartsOneMemberAtATime(t *testing.T) {
	const member = `trap 'sleep 3; exit 0' TERM; sleep 2; touch /tmp/up; sleep 999999 & wait`
	const ready = readiness.ReasonReady + ": "
	s := newStage(t, "roll")
	var evicted []string
	ensurer := ensure.New(s.client, "test", ensure.WithExplain(), ensure.WithHook(func(_ context.Context, change ensure.Change) {
		if change.Kind.Kind == "Pod" {
			evicted = append(evicted, change.Key.Name)
		}
	}))
	leaderLast := ensure.Roll(func(_ context.Context, outdated []corev1.Pod) (*corev1.Pod, error) {
		return &outdated[max(0, slices.IndexFunc(outdated, func(pod corev1.Pod) bool { return pod.Name != "web-1" }))], nil
	})
	reconcileUntil := func(name, says string) {
		pod := image(name, script(member)+`, readinessProbe: `+up)
		spec := `spec: {replicas: 3, updateStrategy: {type: OnDelete}, selector: {matchLabels: {app: web}}, ` + template(pod) + `}`
		desired := &appsv1.StatefulSet{}
		must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(s.object(statefulSetID, spec).Object, desired))
		var last string
		s.await("the status of "+name+" to say "+says, func(ctx context.Context) (bool, error) {
			ctx = logr.NewContext(ctx, testr.New(t))
			set := ensurer.For(nil, ensure.Named("roll"))
			_, err := set.StatefulSet(ctx, desired, leaderLast)
			status, _, err := set.Finish(ctx, err)
			if now := status.Reason + ": " + status.Message; now != last {
				last = now
				t.Log(name, now)
			}
			return strings.Contains(last, says), err
		})
	}
	reconcileUntil("app:v1", ready)
	mostDown := s.watchMostDown()

	for _, round := range []struct {
		image, says string
		evicted     []string
	}{
		{"app:v2", ready, []string{"web-2", "web-0", "web-1"}},
		{"app:typo", "cannot pull image", []string{"web-2"}},
		{"app:v2", ready, []string{"web-2"}},
	} {
		evicted = nil
		reconcileUntil(round.image, round.says)
		if diff := cmp.Diff(round.evicted, evicted); diff != "" {
			t.Errorf("evicted for %s (-want +got):\n%s", round.image, diff)
		}
	}
	if got := mostDown.Load(); got != 1 {
		t.Errorf("%d members were down at once, want 1", got)
	}
	for _, name := range []string{"web-0", "web-1", "web-2"} {
		var pod corev1.Pod
		must(t, s.client.Get(t.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, &pod))
		if status := pod.Status.ContainerStatuses[0]; !status.Ready || status.Image != registry+"app:v2" {
			t.Errorf("%s runs %s, and is ready: %t", name, status.Image, status.Ready)
		}
	}
}

// watchMostDown counts, from now on, the most pods that are missing, terminating or unready at once.
func (s *stage) watchMostDown() *atomic.Int32 {
	var pods corev1.PodList
	must(s.t, s.client.List(s.t.Context(), &pods, client.InNamespace(s.namespace)))
	events, err := s.client.Watch(s.t.Context(), &pods, &client.ListOptions{Namespace: s.namespace, Raw: &metav1.ListOptions{ResourceVersion: pods.ResourceVersion}})
	must(s.t, err)
	s.t.Cleanup(events.Stop)
	most, down := &atomic.Int32{}, map[string]bool{}
	go func() {
		for event := range events.ResultChan() {
			if pod, isPod := event.Object.(*corev1.Pod); isPod {
				delete(down, pod.Name)
				if event.Type == watch.Deleted || pod.DeletionTimestamp != nil || !readiness.Of(pod).Ready() {
					down[pod.Name] = true
				}
				most.Store(max(most.Load(), int32(len(down))))
			}
		}
	}()
	return most
}
