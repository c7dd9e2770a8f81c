package ensure_test

import (
	"fmt"
	"runtime"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/workloadkit/workloadkit/ensure"
)

// BenchmarkMemoryPerObject reports what an Ensurer keeps of objects that it has written.
func BenchmarkMemoryPerObject(b *testing.B) {
	const objects = 2000
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for b.Loop() {
		c := fake.NewClientBuilder().WithReturnManagedFields().Build()
		e := ensure.New(c, "bench")
		for i := range objects {
			obj := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint("config-", i)}, Data: map[string]string{"a": "1"}}
			if _, err := e.For(nil).Object(b.Context(), obj); err != nil {
				b.Fatal(err)
			}
		}
		with := heap()
		runtime.KeepAlive(e)
		b.ReportMetric(float64(with-heap())/objects, "B/object")
		runtime.KeepAlive(c)
	}
}
