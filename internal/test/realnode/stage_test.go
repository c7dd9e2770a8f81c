//go:build node

package realnode

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// labKubeconfig exists only inside the namespaces of hack/real-node.sh. The
// tests use no other, since they break pods and stop the kubelet.
const labKubeconfig = "/run/lab/kubeconfig"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// stage is the namespace in which a situation plays.
type stage struct {
	t         *testing.T
	config    *rest.Config
	client    client.WithWatch
	namespace string
}

func newStage(t *testing.T, namespace string) *stage {
	config, err := clientcmd.BuildConfigFromFlags("", labKubeconfig)
	if err != nil {
		t.Fatalf("%v; run these tests with make test-node", err)
	}
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	c, err := client.NewWithWatch(config, client.Options{})
	must(t, err)
	s := &stage{t, config, c, namespace}
	ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}
	must(t, c.Create(t.Context(), ns))
	t.Cleanup(func() { must(t, c.Delete(context.Background(), ns)) })
	until("v1 ServiceAccount default", "metadata.name", "default")(s)
	return s
}

// empty takes "apiVersion Kind".
func empty(kind string) *unstructured.Unstructured {
	apiVersion, kind, _ := strings.Cut(kind, " ")
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": apiVersion, "kind": kind}}
}

// object takes "apiVersion Kind name" and the inside of a YAML map.
func (s *stage) object(id, body string) *unstructured.Unstructured {
	space := strings.LastIndex(id, " ")
	obj := empty(id[:space])
	must(s.t, yaml.Unmarshal([]byte("{"+body+"}"), &obj.Object))
	obj.SetName(id[space+1:])
	obj.SetNamespace(s.namespace)
	return obj
}

func (s *stage) await(what string, holds wait.ConditionWithContextFunc) {
	if err := wait.PollUntilContextTimeout(s.t.Context(), 500*time.Millisecond, 3*time.Minute, true, holds); err != nil {
		s.t.Fatalf("waiting for %s: %v", what, err)
	}
}

// A situation is played step by step while it is recorded.
type situation struct {
	name  string
	steps []step
}

type step func(*stage)

func play(name string, steps ...step) situation { return situation{name, steps} }

func create(id, body string) step {
	return func(s *stage) { must(s.t, s.client.Create(s.t.Context(), s.object(id, body))) }
}

func patch(id, body string) step {
	return func(s *stage) {
		obj := s.object(id, body)
		data, err := json.Marshal(obj.Object)
		must(s.t, err)
		must(s.t, s.client.Patch(s.t.Context(), obj, client.RawPatch(types.StrategicMergePatchType, data)))
	}
}

// orphan deletes an object and leaves its pods.
func orphan(id string) step {
	return func(s *stage) {
		obj := s.object(id, "")
		must(s.t, s.client.Delete(s.t.Context(), obj, client.PropagationPolicy(metav1.DeletePropagationOrphan)))
		s.await(id+" to go", func(ctx context.Context) (bool, error) {
			err := s.client.Get(ctx, client.ObjectKeyFromObject(obj), obj)
			return err != nil, client.IgnoreNotFound(err)
		})
	}
}

// until waits for a field, given by its dotted path, to have a value.
func until(id, path, value string) step {
	return func(s *stage) {
		obj := s.object(id, "")
		s.await(id+" to have "+path+" "+value, func(ctx context.Context) (bool, error) {
			if err := s.client.Get(ctx, client.ObjectKeyFromObject(obj), obj); err != nil {
				return false, client.IgnoreNotFound(err)
			}
			field, _, _ := unstructured.NestedFieldNoCopy(obj.Object, strings.Split(path, ".")...)
			data, err := json.Marshal(field)
			return strings.Trim(string(data), `"`) == value, err
		})
	}
}

// film lets the recording run.
func film(seconds time.Duration) step {
	return func(*stage) { <-time.After(seconds * time.Second) }
}

// publishLateImage makes the mock registry serve the repository named late.
func publishLateImage(s *stage) { must(s.t, os.WriteFile("/run/lab/late", nil, 0o644)) }

// silenceNode freezes the kubelet until the situation ends. This PID namespace has no other.
func silenceNode(s *stage) {
	commands, err := filepath.Glob("/proc/[0-9]*/comm")
	must(s.t, err)
	for _, path := range commands {
		if name, _ := os.ReadFile(path); string(name) == "kubelet\n" {
			pid, err := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			must(s.t, err)
			must(s.t, syscall.Kill(pid, syscall.SIGSTOP))
			s.t.Cleanup(func() { must(s.t, syscall.Kill(pid, syscall.SIGCONT)) })
			return
		}
	}
	s.t.Fatal("no kubelet runs here")
}
