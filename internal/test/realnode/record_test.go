//go:build node

package realnode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

var out = flag.String("out", "", "The directory for the recordings.")

// stagger keeps the situations from all starting their pods in the same second.
const stagger = 1500 * time.Millisecond

func TestRecord(t *testing.T) {
	t.Run("together", func(t *testing.T) {
		turns := time.Tick(stagger)
		for _, s := range situations {
			t.Run(s.name, func(t *testing.T) {
				t.Parallel()
				<-turns
				record(t, s)
			})
		}
	})
	t.Run("alone", func(t *testing.T) {
		for _, s := range nodeWideSituations {
			t.Run(s.name, func(t *testing.T) { record(t, s) })
		}
	})
}

var recordedKinds = []string{
	"apps/v1 Deployment", "apps/v1 ReplicaSet", "apps/v1 StatefulSet", "apps/v1 DaemonSet",
	"batch/v1 Job", "v1 Pod", "v1 PersistentVolumeClaim", "v1 Event",
}

// sighting is a watch event as it arrived.
type sighting struct {
	at      time.Duration
	object  *unstructured.Unstructured
	deleted bool
}

func (s sighting) version() int {
	version, _ := strconv.Atoi(s.object.GetResourceVersion())
	return version
}

func record(t *testing.T, situation situation) {
	s := newStage(t, situation.name)
	start := time.Now()
	var mu sync.Mutex
	var seen []sighting
	for _, kind := range recordedKinds {
		list := &unstructured.UnstructuredList{Object: empty(kind + "List").Object}
		w, err := s.client.Watch(t.Context(), list, &client.ListOptions{
			Namespace: s.namespace, Raw: &metav1.ListOptions{ResourceVersion: "0"},
		})
		must(t, err)
		defer w.Stop()
		go func() {
			for event := range w.ResultChan() {
				if obj, ok := event.Object.(*unstructured.Unstructured); ok && event.Type != watch.Error {
					mu.Lock()
					seen = append(seen, sighting{time.Since(start), obj, event.Type == watch.Deleted})
					mu.Unlock()
				}
			}
		}()
	}
	for _, step := range situation.steps {
		step(s)
	}

	node := &corev1.Node{}
	must(t, s.client.Get(t.Context(), client.ObjectKey{Name: "node"}, node))
	mu.Lock()
	defer mu.Unlock()
	h := header{start.UTC(), time.Since(start).Milliseconds(), node.Status.NodeInfo.KubeletVersion, node.Status.NodeInfo.ContainerRuntimeVersion}
	must(t, os.WriteFile(filepath.Join(*out, situation.name+".jsonl"), encode(t, h, seen), 0o644))
}

func encode(t *testing.T, h header, seen []sighting) []byte {
	// The watches race each other. With one etcd, the versions give the true order.
	slices.SortStableFunc(seen, func(a, b sighting) int { return cmp.Compare(a.version(), b.version()) })
	for i := len(seen) - 2; i >= 0; i-- {
		seen[i].at = min(seen[i].at, seen[i+1].at)
	}

	var file bytes.Buffer
	lines := json.NewEncoder(&file)
	lines.SetEscapeHTML(false)
	must(t, lines.Encode(h))
	latest := versions{}
	for _, s := range seen {
		s.object.SetManagedFields(timesOfWrites(s.object))
		name := s.object.GetKind() + " " + s.object.GetName()
		data, err := s.object.MarshalJSON()
		must(t, err)
		patch, err := jsonpatch.CreateMergePatch(latest.of(name), data)
		must(t, err)
		latest[name] = data
		must(t, lines.Encode(change{s.at.Milliseconds(), name, s.deleted, patch}))
	}
	return file.Bytes()
}

// timesOfWrites keeps of the managedFields only when the workload was written, which is all that readiness reads.
func timesOfWrites(obj *unstructured.Unstructured) []metav1.ManagedFieldsEntry {
	if obj.GetName() != "web" {
		return nil
	}
	var entries []metav1.ManagedFieldsEntry
	for _, entry := range obj.GetManagedFields() {
		entries = append(entries, metav1.ManagedFieldsEntry{Subresource: entry.Subresource, Time: entry.Time})
	}
	return entries
}
