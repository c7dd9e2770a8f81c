package node_test

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }

// create takes the inside of the YAML map of a pod's spec.
func create(t *testing.T, env *cluster.Env, spec string) *corev1.Pod {
	t.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, GenerateName: "web-"}}
	cluster.Must(t, yaml.UnmarshalStrict([]byte("# YAML\n{"+spec+"}"), &pod.Spec))
	cluster.Eventually(t, func() error { return env.Client.Create(t.Context(), pod) })
	return pod
}

func app(tag, more string) string {
	return `containers: [{name: app, image: "web:` + tag + `", ` + more + `}]`
}

// summary gives the phase, then why the pod is not ready, then each container's state.
func summary(pod *corev1.Pod) string {
	text := string(pod.Status.Phase)
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady || c.Type == corev1.PodScheduled && c.Status != corev1.ConditionTrue {
			text += " " + cmp.Or(c.Reason, "Ready")
		}
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch s := c.State; {
		case s.Waiting != nil && s.Waiting.Reason == "CreateContainerConfigError":
			text += ", " + s.Waiting.Message
		case s.Waiting != nil:
			text += ", " + s.Waiting.Reason
		case s.Terminated != nil:
			text += ", " + s.Terminated.Reason
		default:
			text += ", running"
		}
	}
	return text
}

func reaches(t *testing.T, env *cluster.Env, pod *corev1.Pod, want string) {
	t.Helper()
	cluster.Eventually(t, func() error {
		if err := env.Client.Get(t.Context(), client.ObjectKeyFromObject(pod), pod); err != nil {
			return err
		}
		if got := summary(pod); got != want {
			return fmt.Errorf("got %q, want %q", got, want)
		}
		return nil
	})
}

func remove(t *testing.T, env *cluster.Env, pod *corev1.Pod) {
	t.Helper()
	cluster.Must(t, env.Client.Delete(t.Context(), pod))
	cluster.Eventually(t, func() error {
		if err := env.Client.Get(t.Context(), client.ObjectKeyFromObject(pod), pod); !apierrors.IsNotFound(err) {
			return fmt.Errorf("not gone: %s", summary(pod))
		}
		return nil
	})
}

const (
	serving = "Running Ready, running"
	stuck   = "Pending ContainersNotReady, "
)

func TestAPodChoosesItsFate(t *testing.T) {
	for _, tc := range []struct{ name, spec, want string }{
		{"an ordinary one is ready", app("1", ""), serving},
		{"only the tag counts", `containers: [{name: app, image: "crash:5000/room"}]`, serving},
		{"typo", app("typo", ""), stuck + "ImagePullBackOff"},
		{"crash", app("crash", ""), "Running ContainersNotReady, CrashLoopBackOff"},
		{"unready", app("unready", ""), "Running ContainersNotReady, running"},
		{"a finite one completes", app("1", "") + `, restartPolicy: OnFailure`, "Succeeded PodCompleted, Completed"},
		{"oom without restarts", app("oom", "") + `, restartPolicy: Never`, "Failed PodFailed, OOMKilled"},
		{"init containers go first", app("1", "") + `, initContainers: [{name: a, image: a}, {name: b, image: "b:crash"}]`, stuck + "Completed, CrashLoopBackOff, PodInitializing"},
		{"a sidecar keeps running", app("1", "") + `, initContainers: [{name: a, image: a, restartPolicy: Always}]`, serving + ", running"},
		{"an optional Secret may be missing", app("1", `envFrom: [{secretRef: {name: db, optional: true}}]`), serving},
		{"a readiness gate", app("1", "") + `, readinessGates: [{conditionType: lb}]`, "Running ReadinessGatesNotReady, running"},
		{"a selector that fits", app("1", "") + `, nodeSelector: {kubernetes.io/hostname: node-2}`, serving},
		{"a selector that does not", app("1", "") + `, nodeSelector: {gpu: any}`, "Pending Unschedulable"},
		{"an affinity that does not", app("1", "") + `, affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
			{nodeSelectorTerms: [{matchExpressions: [{key: gpu, operator: Exists}]}]}}}`, "Pending Unschedulable"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			env := cluster.New(t)
			pod := create(t, env, tc.spec)
			reaches(t, env, pod, tc.want)
			if want := pod.Spec.NodeSelector[corev1.LabelHostname]; want != "" && pod.Spec.NodeName != want {
				t.Errorf("bound to %s, want %s", pod.Spec.NodeName, want)
			}
			remove(t, env, pod)
		})
	}
}

func TestASlowPodTakesItsTime(t *testing.T) {
	env := cluster.New(t)
	start := time.Now()
	pod := create(t, env, app("slow", ""))
	reaches(t, env, pod, serving)
	up := time.Now()
	remove(t, env, pod)
	if starting, stopping := up.Sub(start), time.Since(up); min(starting, stopping) < 2*time.Second {
		t.Errorf("started in %v and stopped in %v, want at least 2s each", starting, stopping)
	}
}

func TestAPodStartsWhenItsConfigAppears(t *testing.T) {
	env := cluster.New(t)
	byEnv := create(t, env, app("1", `env: [{name: A, valueFrom: {secretKeyRef: {name: db, key: password}}}]`))
	byVolume := create(t, env, app("1", "")+`, volumes: [{name: v, projected: {sources: [{secret: {name: db, items: [{key: password, path: p}]}}]}}]`)
	reaches(t, env, byEnv, stuck+`secret "db" not found`)
	reaches(t, env, byVolume, stuck+"ContainerCreating")

	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "db"}}
	cluster.Must(t, env.Client.Create(t.Context(), secret))
	reaches(t, env, byEnv, stuck+"couldn't find key password in Secret "+env.Namespace+"/db")

	secret.StringData = map[string]string{"password": "x"}
	cluster.Must(t, env.Client.Update(t.Context(), secret))
	reaches(t, env, byEnv, serving)
	reaches(t, env, byVolume, serving)
}

func TestNodesRenewTheirLeases(t *testing.T) {
	env := cluster.New(t)
	for _, name := range []string{"node-1", "node-2"} {
		cluster.Eventually(t, func() error {
			lease := &coordinationv1.Lease{}
			if err := env.Client.Get(t.Context(), client.ObjectKey{Namespace: corev1.NamespaceNodeLease, Name: name}, lease); err != nil {
				return err
			}
			if lease.Spec.RenewTime.Sub(lease.CreationTimestamp.Time) < 5*time.Second {
				return fmt.Errorf("the lease of %s has not been renewed", name)
			}
			return nil
		})
	}
}

func TestPodsAreServedAfterAnAPIServerRestart(t *testing.T) {
	env := cluster.New(t)
	before := create(t, env, app("1", ""))
	reaches(t, env, before, serving)
	cluster.Must(t, env.Cluster.RestartAPIServer())
	reaches(t, env, create(t, env, app("1", "")), serving)
	remove(t, env, before)
}
