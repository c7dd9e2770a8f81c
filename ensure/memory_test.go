package ensure

import (
	"fmt"
	"runtime"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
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
		e := New(c, "bench")
		for i := range objects {
			obj := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint("config-", i)}, Data: map[string]string{"a": "1"}}
			if _, err := e.For(nil).Object(b.Context(), obj); err != nil {
				b.Fatal(err)
			}
		}
		with := heap()
		e.memory = newMemory(memoryLimit)
		b.ReportMetric(float64(with-heap())/objects, "B/object")
		runtime.KeepAlive(e)
	}
}

func TestMemoryIsBoundedAndCanBeLost(t *testing.T) {
	e := New(fake.NewClientBuilder().Build(), "test")
	e.memory = newMemory(3)
	for _, want := range []Action{Created, Unchanged} {
		for i := range 10 {
			obj := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint("config-", i)}}
			if result, err := e.For(nil).Object(t.Context(), obj); err != nil || result.Action != want {
				t.Fatalf("got %s and %v, want %s", result.Action, err, want)
			}
		}
	}
	if size := e.memory.entries.Len(); size != 3 {
		t.Errorf("it remembers %d objects, want 3", size)
	}
}

func TestConcurrentCallsCannotRememberAnOlderVersion(t *testing.T) {
	var seen lastSeen
	seen.advance(lastSeen{}, lastSeen{version: "2"})
	seen.advance(lastSeen{}, lastSeen{version: "1"})
	if !seen.writeUnconfirmed {
		t.Error("the next call would trust a cache at version 1")
	}
}
