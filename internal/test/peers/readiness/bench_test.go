package readiness_test

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"

	"github.com/workloadkit/workloadkit/readiness"
)

// deployment has no managedFields, which would only make the conversion slower.
func deployment(containers, envPerContainer int, available int32) *appsv1.Deployment {
	labels := map[string]string{"app": "web"}
	d := &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web", Generation: 2, Labels: labels},
		Spec: appsv1.DeploymentSpec{
			Replicas:                ptr.To[int32](3),
			ProgressDeadlineSeconds: ptr.To[int32](600),
			Selector:                &metav1.LabelSelector{MatchLabels: labels},
			Template:                corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}},
		},
		Status: appsv1.DeploymentStatus{
			ObservedGeneration: 2, Replicas: 3, UpdatedReplicas: 3,
			ReadyReplicas: available, AvailableReplicas: available, UnavailableReplicas: 3 - available,
			Conditions: []appsv1.DeploymentCondition{
				{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable"},
				{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
			},
		},
	}
	for i := range containers {
		c := corev1.Container{Name: fmt.Sprint("app-", i), Image: "web:1", Ports: []corev1.ContainerPort{{ContainerPort: int32(8080 + i)}}}
		for j := range envPerContainer {
			c.Env = append(c.Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", j), Value: "value"})
		}
		d.Spec.Template.Spec.Containers = append(d.Spec.Template.Spec.Containers, c)
	}
	return d
}

func BenchmarkOf(b *testing.B) {
	for _, tc := range []struct {
		name  string
		d     *appsv1.Deployment
		ready bool
	}{
		{"small", deployment(1, 2, 3), true},
		{"large", deployment(5, 20, 3), true},
		{"small-not-ready", deployment(1, 2, 2), false},
	} {
		b.Run(tc.name+"/readiness", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if s := readiness.Of(tc.d); s.Ready() != tc.ready {
					b.Fatal(s)
				}
			}
		})
		b.Run(tc.name+"/kstatus", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(tc.d)
				if err != nil {
					b.Fatal(err)
				}
				result, err := kstatus.Compute(&unstructured.Unstructured{Object: content})
				if err != nil || (result.Status == kstatus.CurrentStatus) != tc.ready {
					b.Fatal(result, err)
				}
			}
		})
	}
}

// asServed are objects with the defaults and timestamps that a server adds.
var asServed = []struct{ name, yaml string }{
	{"served-deployment", `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop, generation: 2, labels: {app: web}, annotations: {deployment.kubernetes.io/revision: "2"}}
spec:
  replicas: 3
  progressDeadlineSeconds: 600
  revisionHistoryLimit: 10
  selector: {matchLabels: {app: web}}
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "web:1"}]}}
status:
  observedGeneration: 2
  replicas: 3
  updatedReplicas: 3
  readyReplicas: 3
  availableReplicas: 3
  conditions:
  - {type: Available, status: "True", reason: MinimumReplicasAvailable, message: available, lastTransitionTime: "2026-01-01T10:00:00Z", lastUpdateTime: "2026-01-01T10:00:00Z"}
  - {type: Progressing, status: "True", reason: NewReplicaSetAvailable, message: progressed, lastTransitionTime: "2026-01-01T10:00:00Z", lastUpdateTime: "2026-01-01T10:00:00Z"}`},
	{"statefulset", `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: shop, generation: 2}
spec:
  replicas: 3
  podManagementPolicy: OrderedReady
  updateStrategy: {type: RollingUpdate, rollingUpdate: {partition: 0}}
  template: {spec: {containers: [{name: db, image: "db:1"}]}}
status: {observedGeneration: 2, replicas: 3, readyReplicas: 3, availableReplicas: 3, currentReplicas: 3, updatedReplicas: 3, currentRevision: db-1, updateRevision: db-1, collisionCount: 0}`},
	{"service", `
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {type: ClusterIP, clusterIP: 10.0.0.7, clusterIPs: [10.0.0.7], selector: {app: web}, ports: [{port: 80, targetPort: 8080, protocol: TCP}]}
status: {loadBalancer: {}}`},
	{"pod", `
apiVersion: v1
kind: Pod
metadata: {name: web-x2k, namespace: shop, generation: 1}
spec:
  nodeName: node-1
  restartPolicy: Always
  dnsPolicy: ClusterFirst
  serviceAccountName: default
  terminationGracePeriodSeconds: 30
  tolerations:
  - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 300}
  volumes: [{name: token, projected: {defaultMode: 420, sources: [{serviceAccountToken: {path: token, expirationSeconds: 3607}}]}}]
  containers:
  - name: app
    image: "web:1"
    env: [{name: MODE, value: live}, {name: PORT, value: "8080"}]
    resources: {requests: {cpu: 100m, memory: 64Mi}}
    readinessProbe: {httpGet: {path: /, port: 8080}, periodSeconds: 10}
    volumeMounts: [{name: token, mountPath: /token, readOnly: true}]
status:
  phase: Running
  podIP: 10.1.0.7
  startTime: "2026-01-01T10:00:00Z"
  conditions:
  - {type: PodReadyToStartContainers, status: "True", lastTransitionTime: "2026-01-01T10:00:00Z"}
  - {type: Initialized, status: "True", lastTransitionTime: "2026-01-01T10:00:00Z"}
  - {type: Ready, status: "True", lastTransitionTime: "2026-01-01T10:00:00Z"}
  - {type: ContainersReady, status: "True", lastTransitionTime: "2026-01-01T10:00:00Z"}
  - {type: PodScheduled, status: "True", lastTransitionTime: "2026-01-01T10:00:00Z"}
  containerStatuses: [{name: app, image: "web:1", ready: true, started: true, restartCount: 0, state: {running: {startedAt: "2026-01-01T10:00:00Z"}}}]`},
	{"custom-resource", `
apiVersion: example.com/v1
kind: Database
metadata: {name: main, namespace: shop, generation: 2}
spec: {size: 3}
status:
  observedGeneration: 2
  phase: Running
  conditions:
  - {type: Ready, status: "True", reason: Available, lastTransitionTime: "2026-01-01T10:00:00Z"}
  - {type: Synced, status: "True", reason: ReconcileSuccess, lastTransitionTime: "2026-01-01T10:00:00Z"}`},
	{"custom-resource-not-ready", `
apiVersion: example.com/v1
kind: Database
metadata: {name: main, namespace: shop, generation: 2}
spec: {size: 3}
status:
  observedGeneration: 2
  phase: Creating
  conditions:
  - {type: Ready, status: "False", reason: Creating, message: restoring a backup, lastTransitionTime: "2026-01-01T10:00:00Z"}
  - {type: Synced, status: "True", reason: ReconcileSuccess, lastTransitionTime: "2026-01-01T10:00:00Z"}`},
}

// BenchmarkOfUnstructured gives both libraries the input that kstatus is made for.
func BenchmarkOfUnstructured(b *testing.B) {
	race := func(name string, content map[string]any) {
		u := &unstructured.Unstructured{Object: content}
		if mine, theirs := ours(u), byKstatus(u); mine != theirs {
			b.Fatalf("%s: we say %s, and kstatus %s", name, mine, theirs)
		}
		b.Run(name+"/readiness", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				readiness.Of(u)
			}
		})
		b.Run(name+"/kstatus", func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := kstatus.Compute(u); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
	for _, tc := range []struct {
		name string
		d    *appsv1.Deployment
	}{
		{"small", deployment(1, 2, 3)},
		{"large", deployment(5, 20, 3)},
		{"small-not-ready", deployment(1, 2, 2)},
	} {
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(tc.d)
		if err != nil {
			b.Fatal(err)
		}
		race(tc.name, content)
	}
	for _, tc := range asServed {
		var content map[string]any
		if err := yaml.Unmarshal([]byte(tc.yaml), &content); err != nil {
			b.Fatal(err)
		}
		race(tc.name, content)
	}
}
