package readiness_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/workloadkit/workloadkit/readiness"
)

var web = metav1.ObjectMeta{Namespace: "shop", Name: "web"}

func Example() {
	deployment := &appsv1.Deployment{
		ObjectMeta: web,
		Spec:       appsv1.DeploymentSpec{Replicas: ptr.To[int32](3)},
		Status:     appsv1.DeploymentStatus{Replicas: 4, UpdatedReplicas: 1, AvailableReplicas: 3},
	}
	status := readiness.Of(deployment)
	fmt.Println(status.State, status.Reason)
	fmt.Println(status.Message)
	// Output:
	// Progressing RollingOut
	// Deployment shop/web: 1 of 3 pods updated
}

func ExampleOf() {
	service := &corev1.Service{ObjectMeta: web, Spec: corev1.ServiceSpec{Type: corev1.ServiceTypeLoadBalancer}}
	fmt.Println(readiness.Of(service).Message)
	fmt.Println(readiness.Of(&corev1.ConfigMap{ObjectMeta: web}).Ready())
	// Output:
	// Service shop/web: its load balancer has no address yet
	// true
}

func ExampleAll() {
	status := readiness.All(
		readiness.Of(&corev1.ConfigMap{ObjectMeta: web}),
		readiness.Of(&batchv1.Job{ObjectMeta: web}),
		readiness.Of(&corev1.PersistentVolumeClaim{ObjectMeta: web}),
	)
	fmt.Println(status.Message)
	// Output: Job shop/web: has not finished; PersistentVolumeClaim shop/web: is not bound to a volume yet
}

func ExampleWaiting() {
	err := readiness.Waiting("NoPool", "no address pool matches").Err()

	var notReady *readiness.NotReadyError
	if errors.As(err, &notReady) {
		fmt.Println(notReady.Status.Reason, "-", err)
	}
	// Output: NoPool - no address pool matches
}

func ExampleStatus_Condition() {
	var conditions []metav1.Condition // in a custom resource's status
	status := readiness.Of(&batchv1.Job{ObjectMeta: web})
	for range 2 {
		changed := meta.SetStatusCondition(&conditions, status.Condition("Ready", 1))
		fmt.Println(conditions[0].Status, conditions[0].Reason, changed)
	}
	// Output:
	// False JobRunning true
	// False JobRunning false
}

func ExampleExists() {
	// A claim that binds on first use must not hold up the pod that will use it.
	fmt.Println(readiness.Exists(&corev1.PersistentVolumeClaim{ObjectMeta: web}).Ready())
	// Output: true
}

func ExampleConditionTrue() {
	available := readiness.ConditionTrue("Available")
	fmt.Println(available(&appsv1.Deployment{ObjectMeta: web}).Message)
	// Output: Deployment shop/web: has no Available condition yet
}

func ExampleFieldSet() {
	issued := readiness.FieldSet("data", "tls.crt")
	fmt.Println(issued(&corev1.Secret{ObjectMeta: web}).Message)
	// Output: Secret shop/web: data.tls.crt is not set yet
}

func ExampleExplain() {
	labels := map[string]string{"app": "web"}
	job := &batchv1.Job{ObjectMeta: web, Spec: batchv1.JobSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}}}
	reader := fake.NewClientBuilder().WithObjects(&corev1.Pod{ // in an operator: mgr.GetAPIReader()
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: "web-x2k", Labels: labels,
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(job, batchv1.SchemeGroupVersion.WithKind("Job"))},
		},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "web:typo"}}},
		Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{
			{Name: "app", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}},
		}},
	}).Build()

	status, err := readiness.Explain(context.Background(), reader, job)
	fmt.Println(status.State, err)
	fmt.Println(status.Message)
	// Output:
	// Failed <nil>
	// Job shop/web: pod web-x2k, container app: cannot pull image "web:typo"
}

func ExampleRequireEndpoints() {
	reader := fake.NewClientBuilder().Build()
	status, err := readiness.Explain(context.Background(), reader, &corev1.Service{ObjectMeta: web}, readiness.RequireEndpoints())
	fmt.Println(status.Message, err)
	// Output: Service shop/web: has no ready endpoint <nil>
}

func ExampleWait() {
	job := &batchv1.Job{ObjectMeta: web, Status: batchv1.JobStatus{Conditions: []batchv1.JobCondition{
		{Type: batchv1.JobFailed, Status: corev1.ConditionTrue, Reason: "BackoffLimitExceeded"},
	}}}
	c := fake.NewClientBuilder().WithObjects(job).Build() // in a program: client.NewWithWatch

	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	fmt.Println(readiness.Wait(ctx, c, job))
	// Output: Job shop/web: failed: BackoffLimitExceeded
}

func ExampleWaiter() {
	service := &corev1.Service{ObjectMeta: web, Spec: corev1.ServiceSpec{ClusterIP: "10.0.0.7"}}
	c := fake.NewClientBuilder().WithObjects(service).Build()

	waiter := readiness.Waiter{
		Grace:    time.Minute,
		Progress: func(obj client.Object, s readiness.Status) { fmt.Println(obj.GetName(), s.Message) },
	}
	fmt.Println(waiter.Wait(context.Background(), c, service))
	// Output:
	// web has the address 10.0.0.7
	// <nil>
}

func ExampleExplainer() {
	var explainer readiness.Explainer // a field of the reconciler

	labels := map[string]string{"app": "web"}
	job := &batchv1.Job{ObjectMeta: web, Spec: batchv1.JobSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}}}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: "web-x2k7q", GenerateName: "web-", Labels: labels,
			OwnerReferences: []metav1.OwnerReference{{Name: "web", Controller: ptr.To(true)}},
		},
		Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{
			Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Message: "0/3 nodes are available: 3 Insufficient memory.",
		}}},
	}
	apiReader := fake.NewClientBuilder().WithObjects(pod).Build()

	status, err := explainer.Explain(context.Background(), apiReader, job)
	fmt.Println(status.Message, err)
	// Output: Job shop/web: pod web-*: cannot be scheduled: Insufficient memory <nil>
}
