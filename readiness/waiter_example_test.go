package readiness_test

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/workloadkit/workloadkit/readiness"
)

// A negative Grace ends the wait at the first failure, where the default would
// give the kubelet 45 seconds to try again.
func ExampleWaiter_grace() {
	pod := &corev1.Pod{
		ObjectMeta: web,
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "web:typo"}}},
		Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{
			{Name: "app", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}},
		}},
	}
	c := fake.NewClientBuilder().WithObjects(pod).Build()

	fmt.Println(readiness.Waiter{Grace: -1}.Wait(context.Background(), c, pod))
	// Output: Pod shop/web: container app: cannot pull image "web:typo"
}

// A claim that binds on first use stays Pending, so the default rule would wait for good.
func ExampleWaiter_check() {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: web}
	c := fake.NewClientBuilder().WithObjects(claim).Build()

	waiter := readiness.Waiter{Check: func(obj client.Object) readiness.Status {
		if _, isClaim := obj.(*corev1.PersistentVolumeClaim); isClaim {
			return readiness.Exists(obj)
		}
		return readiness.Of(obj)
	}}
	fmt.Println(waiter.Wait(context.Background(), c, claim))
	// Output: <nil>
}

func ExampleWaiter_progress() {
	ctx := context.Background()
	config := &corev1.ConfigMap{ObjectMeta: web}
	c := fake.NewClientBuilder().Build()

	waiter := readiness.Waiter{Progress: func(_ client.Object, s readiness.Status) {
		fmt.Println(s.State, s.Reason)
		if s.Reason == readiness.ReasonNotFound {
			fmt.Println("creating it:", c.Create(ctx, config.DeepCopy())) // in a cluster, someone else does
		}
	}}
	fmt.Println(waiter.Wait(ctx, c, config))
	// Output:
	// Progressing NotFound
	// creating it: <nil>
	// Ready Ready
	// <nil>
}

func ExampleWaiter_options() {
	ctx := context.Background()
	service := &corev1.Service{ObjectMeta: web}
	endpoints := &discoveryv1.EndpointSlice{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web-x2k", Labels: map[string]string{discoveryv1.LabelServiceName: "web"}},
		Endpoints:  []discoveryv1.Endpoint{{Addresses: []string{"192.0.2.7"}}},
	}
	c := fake.NewClientBuilder().WithObjects(service).Build()

	waiter := readiness.Waiter{
		Options: []readiness.Option{readiness.RequireEndpoints()},
		Progress: func(_ client.Object, s readiness.Status) {
			fmt.Println(s.State, s.Reason)
			if s.Reason == readiness.ReasonNoEndpoints {
				fmt.Println("a pod gets ready:", c.Create(ctx, endpoints))
			}
		},
	}
	fmt.Println(waiter.Wait(ctx, c, service))
	// Output:
	// Progressing NoEndpoints
	// a pod gets ready: <nil>
	// Ready Ready
	// <nil>
}

// Kubernetes calls a container without a readiness probe ready from its start.
// This one has run for a minute, which is enough by default, but not for a
// program that is known to crash later.
func ExampleWaiter_minUptime() {
	started := metav1.NewTime(time.Now().Add(-time.Minute))
	pod := &corev1.Pod{
		ObjectMeta: web,
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "web:1"}}},
		Status: corev1.PodStatus{
			Phase:      corev1.PodRunning,
			Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}},
			ContainerStatuses: []corev1.ContainerStatus{
				{Name: "app", Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}}},
			},
		},
	}
	c := fake.NewClientBuilder().WithObjects(pod).Build()
	fmt.Println(readiness.Wait(context.Background(), c, pod))

	ctx, giveUp := context.WithCancel(context.Background())
	defer giveUp()
	waiter := readiness.Waiter{
		MinUptime: time.Hour,
		Progress:  func(client.Object, readiness.Status) { giveUp() }, // so that the example ends
	}
	fmt.Println(waiter.Wait(ctx, c, pod))
	// Output:
	// <nil>
	// context canceled while waiting: Pod shop/web: container app: has only just started, and has no readiness probe
}
