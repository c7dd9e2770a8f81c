package switchover

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/examples/patterns/internal/patterntest"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func TestPodsNeverOverlapOnACluster(t *testing.T) {
	env := cluster.New(t)
	patterntest.RequeueAfter(t, &kinds, 200*time.Millisecond)
	c := patterntest.Start(t, env, AddToScheme, Setup)
	var none corev1.PodList
	must(t, c.List(t.Context(), &none, client.InNamespace(env.Namespace)))

	// Pods of this image take two seconds to start and to stop.
	server := &Server{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "web"}, Spec: Spec{Image: "web:slow", Distributed: true}}
	must(t, c.Create(t.Context(), server))
	patterntest.Await(t, c, server, "DatabaseRequired")
	patterntest.Edit(t, c, server, func() { server.Spec.Distributed, server.Spec.Database = false, "db" })
	patterntest.Await(t, c, server, "NotFound: Database")
	database := &Database{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "db"}}
	must(t, c.Create(t.Context(), database))
	patterntest.Await(t, c, server, "ConditionNotMet: Database")
	database.Status.Conditions = patterntest.Conditions("True")
	must(t, c.Status().Update(t.Context(), database))
	patterntest.Await(t, c, server, "Ready")

	for _, step := range []struct {
		spec     Spec
		children string
	}{
		{Spec{Image: "web:slow", Database: "db", Distributed: true, TLS: true}, "DaemonSet, 443 to web"},
		{Spec{Image: "web:1", Database: "db"}, "Deployment 1 Recreate, 80 to web"},
		{Spec{Image: "web:2", Database: "db"}, "Deployment 1 Recreate, 80 to web"},
	} {
		patterntest.Edit(t, c, server, func() { server.Spec = step.spec })
		patterntest.Await(t, c, server, "Ready")
		if got := describeChildren(t, c, env.Namespace); got != step.children {
			t.Errorf("children are %q, want %q", got, step.children)
		}
	}

	// Replay all that happened to the pods. The two of the DaemonSet are on two nodes.
	pods, err := c.Watch(t.Context(), &corev1.PodList{}, client.InNamespace(env.Namespace),
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: none.ResourceVersion}})
	must(t, err)
	defer pods.Stop()
	var history []string
	running := map[string]bool{}
	for event := range pods.ResultChan() {
		pod, ok := event.Object.(*corev1.Pod)
		if !ok {
			t.Fatalf("the watch failed: %v", event.Object)
		}
		// The Recreate strategy takes a pod whose containers have ended for gone.
		ended := event.Type == watch.Deleted || slices.Contains([]corev1.PodPhase{corev1.PodSucceeded, corev1.PodFailed}, pod.Status.Phase)
		if ended == running[pod.Name] {
			running[pod.Name] = !ended
			history = append(history, map[bool]string{false: "+", true: "-"}[ended]+pod.OwnerReferences[0].Kind)
		}
		if pod.Spec.Containers[0].Image == "web:2" {
			break
		}
	}
	want := []string{"+ReplicaSet", "-ReplicaSet", "+DaemonSet", "+DaemonSet", "-DaemonSet", "-DaemonSet", "+ReplicaSet", "-ReplicaSet", "+ReplicaSet"}
	if diff := cmp.Diff(want, history); diff != "" {
		t.Errorf("pods came and went in another order (-want +got):\n%s", diff)
	}
}

func TestTheDatabaseWakesTheControllerOnACluster(t *testing.T) {
	env := cluster.New(t)
	patterntest.RequeueAfter(t, &kinds, 0)
	c := patterntest.Start(t, env, AddToScheme, Setup)
	server := &Server{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "web"}, Spec: Spec{Image: "web:1", Database: "db"}}
	must(t, c.Create(t.Context(), server))
	patterntest.Await(t, c, server, "NotFound: Database")
	database := &Database{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "db"}}
	must(t, c.Create(t.Context(), database))
	database.Status.Conditions = patterntest.Conditions("True")
	must(t, c.Status().Update(t.Context(), database))
	patterntest.Await(t, c, server, "Ready")

	database.Status.Conditions = patterntest.Conditions("False")
	must(t, c.Status().Update(t.Context(), database))
	patterntest.Await(t, c, server, "ConditionNotMet: Database")
	if got, want := describeChildren(t, c, env.Namespace), "Deployment 1 Recreate, 80 to web"; got != want {
		t.Errorf("children are %q, want %q", got, want)
	}
}
