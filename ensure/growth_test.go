package ensure_test

import (
	"context"
	"fmt"
	"reflect"
	"runtime"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/workloadkit/workloadkit/ensure"
)

// BenchmarkGrowth reports the cost of one item among 100, 1,000 and 10,000. The
// client answers from a fixed object, so that the server's own growth stays out of it.
func BenchmarkGrowth(b *testing.B) {
	inPod := func(add func(pod *corev1.PodSpec, name string, number int32)) func(int, int) client.Object {
		return func(first, n int) client.Object {
			obj := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
			pod := &obj.Spec.Template.Spec
			pod.Containers = []corev1.Container{{Name: "app", Image: "web:1"}}
			for i := first; i < first+n; i++ {
				add(pod, fmt.Sprint("n", i), int32(i+1))
			}
			return obj
		}
	}
	keys := func(first, n int) client.Object {
		obj := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}, Data: map[string]string{}}
		for i := first; i < first+n; i++ {
			obj.Data[fmt.Sprint("n", i)] = "1"
		}
		return obj
	}
	for _, tc := range []struct {
		name  string
		build func(first, n int) client.Object
		opts  []ensure.Option
	}{
		{name: "containers", build: inPod(func(pod *corev1.PodSpec, name string, _ int32) {
			pod.Containers = append(pod.Containers, corev1.Container{Name: name, Image: "web:1"})
		})},
		{name: "ports", build: inPod(func(pod *corev1.PodSpec, name string, number int32) {
			pod.Containers[0].Ports = append(pod.Containers[0].Ports, corev1.ContainerPort{Name: name, ContainerPort: number, Protocol: corev1.ProtocolTCP})
		})},
		{name: "volumes", build: inPod(func(pod *corev1.PodSpec, name string, _ int32) {
			pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
		})},
		{name: "env", build: inPod(func(pod *corev1.PodSpec, name string, _ int32) {
			pod.Containers[0].Env = append(pod.Containers[0].Env, corev1.EnvVar{Name: name, Value: "1"})
		})},
		{name: "keys", build: keys},
		{name: "ignored keys", build: keys, opts: []ensure.Option{ensure.Ignore(`data[~"*0"]`, "data.n1")}},
	} {
		// In a change, half of the items give way to new ones.
		for _, work := range []string{"unchanged", "changed"} {
			atEachSize(b, tc.name+"/"+work, func(b *testing.B, n int) func() {
				c, desired := answeringWith(b, tc.build(0, n)), tc.build(0, n)
				if work == "changed" {
					desired = tc.build(n/2, n)
				}
				return func() {
					_, err := ensure.New(c, manager).For(nil).Object(b.Context(), desired, tc.opts...)
					must(b, err)
				}
			})
		}
	}

	atEachSize(b, "generated keys/unchanged", func(b *testing.B, n int) func() {
		desired := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}}
		stored, opts := desired.DeepCopy(), make([]ensure.Option, n)
		stored.Data = map[string][]byte{}
		for i := range n {
			stored.Data[fmt.Sprint("n", i)], opts[i] = []byte("1"), ensure.Generate(fmt.Sprint("n", i), ensure.Random(1))
		}
		c := answeringWith(b, stored)
		return func() {
			_, err := ensure.New(c, manager).For(nil).Object(b.Context(), desired, opts...)
			must(b, err)
		}
	})

	for _, work := range []string{"created", "failed"} {
		atEachSize(b, "children/"+work, func(b *testing.B, n int) func() {
			c := interceptor.NewClient(fake.NewClientBuilder().Build(), interceptor.Funcs{
				Get: func(_ context.Context, _ client.WithWatch, key client.ObjectKey, _ client.Object, _ ...client.GetOption) error {
					return apierrors.NewNotFound(corev1.Resource("configmaps"), key.Name)
				},
				Patch: func(context.Context, client.WithWatch, client.Object, client.Patch, ...client.PatchOption) error {
					if work == "failed" {
						return apierrors.NewServiceUnavailable("try later")
					}
					return nil
				},
			})
			return func() {
				set := ensure.New(c, manager).For(nil, ensure.Named("web"), ensure.Prune(&corev1.ConfigMapList{}), ensure.AllowEmpty())
				for i := range n {
					_, _ = set.Object(b.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint("n", i)}})
				}
				if _, _, err := set.Finish(b.Context(), nil); (err != nil) != (work == "failed") {
					b.Fatalf("Finish returned %v", err)
				}
			}
		})
	}
}

func atEachSize(b *testing.B, name string, prepare func(b *testing.B, n int) func()) {
	for _, n := range []int{100, 1000, 10000} {
		b.Run(fmt.Sprintf("%s/%dx", name, n/100), func(b *testing.B) {
			call := prepare(b, n)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for b.Loop() {
				call()
			}
			runtime.ReadMemStats(&after)
			items := float64(b.N * n)
			b.ReportMetric(float64(b.Elapsed())/items, "ns/item")
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/items, "B/item")
		})
	}
}

// answeringWith ensures obj once, and returns a client that answers every read and write with the result.
func answeringWith(b *testing.B, obj client.Object) client.Client {
	c := fake.NewClientBuilder().WithReturnManagedFields().Build()
	result, err := ensure.New(c, manager).For(nil).Object(b.Context(), obj)
	must(b, err)
	answer := func(into client.Object) error {
		if reflect.TypeOf(into) != reflect.TypeOf(obj) {
			return c.Scheme().Convert(result.Object, into, nil)
		}
		reflect.ValueOf(into).Elem().Set(reflect.ValueOf(result.Object.DeepCopyObject()).Elem())
		return nil
	}
	return interceptor.NewClient(c, interceptor.Funcs{
		Get: func(_ context.Context, _ client.WithWatch, _ client.ObjectKey, into client.Object, _ ...client.GetOption) error {
			return answer(into)
		},
		Patch: func(_ context.Context, _ client.WithWatch, into client.Object, patch client.Patch, _ ...client.PatchOption) error {
			if _, err := patch.Data(into); err != nil {
				return err
			}
			return answer(into)
		},
	})
}
