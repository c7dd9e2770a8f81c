package node

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	coordinationv1client "k8s.io/client-go/kubernetes/typed/coordination/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
)

const (
	workers = 4
	// retryDelay is the pause after a failed request, and between two looks for
	// something that a pod lacks. Looking again spares a cache of every Secret
	// and ConfigMap.
	retryDelay = 300 * time.Millisecond
)

var nodeNames = []string{"node-1", "node-2"}

type standIn struct {
	dualStack bool

	api   corev1client.CoreV1Interface
	queue workqueue.TypedDelayingInterface[types.NamespacedName]
	bound atomic.Uint32 // counts bindings, to spread pods over the nodes
	ips   atomic.Uint32 // counts pod addresses

	mu   sync.Mutex
	pods map[types.NamespacedName]*tracked
}

// tracked is a pod as last seen, and the kubelet's memory of it.
type tracked struct {
	pod     *corev1.Pod
	sandbox *sandbox // used only by the worker that holds the pod's key
}

// Start registers the Nodes and serves pods until ctx ends, also across restarts
// of the API server. The function it returns blocks until all work has stopped.
// Pods get an IPv4 address and, if dualStack is set, an IPv6 address too.
func Start(ctx context.Context, cfg *rest.Config, dualStack bool) (wait func(), err error) {
	ctx = logr.NewContext(ctx, logr.Discard())
	cfg = rest.CopyConfig(cfg)
	cfg.QPS, cfg.RateLimiter = -1, nil
	cfg.UserAgent = "stand-in-node"
	cfg.ContentType = runtime.ContentTypeProtobuf
	cfg.WarningHandlerWithContext = rest.NoWarnings{}
	api, err := corev1client.NewForConfig(cfg)
	if err != nil {
		return nil, fmt.Errorf("stand-in nodes: %w", err)
	}
	coordination, err := coordinationv1client.NewForConfig(cfg)
	if err != nil {
		return nil, fmt.Errorf("stand-in nodes: %w", err)
	}
	for _, name := range nodeNames {
		if err := register(ctx, api.Nodes(), name); err != nil {
			return nil, fmt.Errorf("registering Node %s: %w", name, err)
		}
	}

	s := &standIn{
		dualStack: dualStack,
		api:       api,
		queue:     workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[types.NamespacedName]{}),
	}
	var running sync.WaitGroup
	running.Go(func() {
		defer s.queue.ShutDown()
		s.follow(ctx)
	})
	for range workers {
		running.Go(func() { s.work(ctx) })
	}
	for _, name := range nodeNames {
		running.Go(func() { renewLease(ctx, coordination.Leases(corev1.NamespaceNodeLease), name) })
	}
	return running.Wait, nil
}

func register(ctx context.Context, nodes corev1client.NodeInterface, name string) error {
	_, err := nodes.Create(ctx, &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			corev1.LabelHostname:   name,
			corev1.LabelOSStable:   "linux",
			corev1.LabelArchStable: "amd64",
		}},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{
			Type:               corev1.NodeReady,
			Status:             corev1.ConditionTrue,
			Reason:             "KubeletReady",
			LastHeartbeatTime:  metav1.Now(),
			LastTransitionTime: metav1.Now(),
		}}},
	}, metav1.CreateOptions{})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	// Admission taints a new Node as not ready. The node lifecycle controller lifts
	// that too, but perhaps only after the first test has created a DaemonSet.
	_, err = nodes.Patch(ctx, name, types.MergePatchType, []byte(`{"spec":{"taints":null}}`), metav1.PatchOptions{})
	return err
}

// follow keeps s.pods current. An informer would do, but after an outage it backs
// off for up to a minute, which a test would spend waiting.
func (s *standIn) follow(ctx context.Context) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		pods := s.api.Pods(metav1.NamespaceAll)
		list, err := pods.List(ctx, metav1.ListOptions{})
		if err != nil {
			return
		}
		s.replace(list.Items)
		w, err := pods.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
		if err != nil {
			return
		}
		defer w.Stop()
		for event := range w.ResultChan() {
			pod, ok := event.Object.(*corev1.Pod)
			if !ok {
				return
			}
			s.observe(pod, event.Type == watch.Deleted)
		}
	}, retryDelay)
}

func (s *standIn) replace(pods []corev1.Pod) {
	s.mu.Lock()
	defer s.mu.Unlock()
	previous := s.pods
	s.pods = make(map[types.NamespacedName]*tracked, len(pods))
	for i := range pods {
		s.track(&pods[i], previous[keyOf(&pods[i])])
	}
}

func (s *standIn) observe(pod *corev1.Pod, deleted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if deleted {
		delete(s.pods, keyOf(pod))
		return
	}
	s.track(pod, s.pods[keyOf(pod)])
}

// track needs s.mu held.
func (s *standIn) track(pod *corev1.Pod, previous *tracked) {
	t := &tracked{pod: pod, sandbox: &sandbox{}}
	if previous != nil && previous.pod.UID == pod.UID {
		t.sandbox = previous.sandbox
	}
	s.pods[keyOf(pod)] = t
	s.queue.Add(keyOf(pod))
}

func (s *standIn) work(ctx context.Context) {
	for {
		key, shutDown := s.queue.Get()
		if shutDown {
			return
		}
		s.mu.Lock()
		t := s.pods[key]
		s.mu.Unlock()
		if t != nil {
			again, err := s.sync(ctx, t.pod.DeepCopy(), t.sandbox)
			if err != nil {
				again = retryDelay
			}
			if again > 0 {
				s.queue.AddAfter(key, again)
			}
		}
		s.queue.Done(key)
	}
}

// sync takes a pod one step on. A positive duration asks for another call after it.
func (s *standIn) sync(ctx context.Context, pod *corev1.Pod, box *sandbox) (time.Duration, error) {
	switch {
	case pod.DeletionTimestamp != nil:
		return s.terminate(ctx, pod, box)
	case hasEnded(&pod.Status):
		return 0, nil
	case pod.Spec.NodeName == "":
		return s.schedule(ctx, pod)
	}
	return s.run(ctx, pod, box)
}

func keyOf(pod *corev1.Pod) types.NamespacedName {
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Name}
}
