//go:build node

package realnode

import (
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/testr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/checksum"
	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/readiness"
)

// The environment of a running container never changes, so only a rollout can deliver the new value.
func TestARotatedSecretReachesARunningContainer(t *testing.T) {
	s := newStage(t, "rotation")
	ctx, ensurer := logr.NewContext(t.Context(), testr.New(t)), ensure.New(s.client, "test")
	clientset, err := kubernetes.NewForConfig(s.config)
	must(t, err)
	pod := app(script(`echo $PASSWORD; `+serve) + `, envFrom: [{secretRef: {name: db}}]`)

	var previous corev1.Pod
	for _, round := range []struct {
		password string
		restarts bool
	}{{"first", true}, {"first", false}, {"second", true}} {
		set := ensurer.For(nil, ensure.Named("rotation"))
		db := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.namespace, Name: "db"}, StringData: map[string]string{"PASSWORD": round.password}}
		_, err := set.Object(ctx, db)
		must(t, err)
		desired := &appsv1.Deployment{}
		must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(s.object(deploymentID, `spec: {selector: {matchLabels: {app: web}}, `+template(pod)+`}`).Object, desired))
		must(t, checksum.StampWorkload(ctx, s.client, desired))
		result, err := set.Deployment(ctx, desired)
		must(t, err)
		must(t, readiness.Wait(ctx, s.client, result.Object))

		var pods corev1.PodList
		must(t, s.client.List(ctx, &pods, client.InNamespace(s.namespace)))
		var serving []corev1.Pod
		for _, p := range pods.Items {
			if p.DeletionTimestamp == nil {
				serving = append(serving, p)
			}
		}
		if len(serving) != 1 {
			t.Fatalf("%d pods serve, want 1", len(serving))
		}
		output, err := clientset.CoreV1().Pods(s.namespace).GetLogs(serving[0].Name, &corev1.PodLogOptions{}).DoRaw(ctx)
		must(t, err)
		if got := strings.TrimSpace(string(output)); got != round.password {
			t.Errorf("the container has the password %q, want %q", got, round.password)
		}
		if restarted := serving[0].UID != previous.UID; restarted != round.restarts {
			t.Errorf("with the password %q, the pod was replaced: %v, want %v", round.password, restarted, round.restarts)
		}
		previous = serving[0]
	}
}
