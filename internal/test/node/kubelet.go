package node

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// sandbox is what the kubelet remembers about one pod.
type sandbox struct {
	ips        []corev1.PodIP       // set once the volumes are mounted
	mountError string               // the last one reported in an event
	started    map[string]time.Time // by container name and image
	stopping   time.Time
}

// pass is one look at the containers of a pod.
type pass struct {
	*standIn
	pod  *corev1.Pod
	box  *sandbox
	now  time.Time
	next time.Time // when to look again, or zero
}

func (p *pass) againAt(t time.Time) {
	if !t.IsZero() && (p.next.IsZero() || t.Before(p.next)) {
		p.next = t
	}
}

func (s *standIn) run(ctx context.Context, pod *corev1.Pod, box *sandbox) (time.Duration, error) {
	p := &pass{standIn: s, pod: pod, box: box, now: time.Now()}
	if err := p.mount(ctx); err != nil {
		return 0, err
	}
	status := pod.Status.DeepCopy()
	initialized, err := p.containers(ctx, status)
	if err != nil {
		return 0, err
	}
	if status.StartTime == nil {
		status.StartTime = ptr.To(stamp(p.now))
	}
	if box.ips != nil {
		status.PodIP, status.PodIPs = box.ips[0].IP, box.ips
	}
	status.ObservedGeneration = pod.Generation
	status.Phase = phase(pod, status, initialized)
	setCondition(status, corev1.PodScheduled, true, "", "")
	setCondition(status, corev1.PodReadyToStartContainers, box.ips != nil && !hasEnded(status), "", "")
	setInitialized(status, initialized)
	setReadiness(pod, status)

	var again time.Duration
	if !p.next.IsZero() {
		again = p.next.Sub(p.now)
	}
	return again, s.report(ctx, pod, status)
}

// mount gives the pod its addresses once everything its volumes need exists.
func (p *pass) mount(ctx context.Context) error {
	if p.box.ips != nil {
		return nil
	}
	message, err := p.mountError(ctx, p.pod)
	if err != nil {
		return err
	}
	if message == "" {
		n := p.ips.Add(1)
		p.box.started = map[string]time.Time{}
		p.box.ips = []corev1.PodIP{{IP: fmt.Sprintf("10.%d.%d.%d", 128+n>>16&0x7f, n>>8&0xff, n&0xff)}}
		if p.dualStack {
			p.box.ips = append(p.box.ips, corev1.PodIP{IP: fmt.Sprintf("fd00:244::%x:%x", 1+n>>16, n&0xffff)})
		}
		return nil
	}
	p.againAt(p.now.Add(retryDelay))
	if message == p.box.mountError {
		return nil
	}
	_, err = p.api.Events(p.pod.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{GenerateName: p.pod.Name + "-"},
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: p.pod.Namespace, Name: p.pod.Name, UID: p.pod.UID},
		Type:           corev1.EventTypeWarning,
		Reason:         "FailedMount",
		Message:        message,
		Source:         corev1.EventSource{Component: "kubelet", Host: p.pod.Spec.NodeName},
		Count:          1,
		FirstTimestamp: stamp(p.now),
		LastTimestamp:  stamp(p.now),
	}, metav1.CreateOptions{})
	if err == nil {
		p.box.mountError = message
	}
	return err
}

// containers fills in the container statuses, and reports whether the init
// containers are through.
func (p *pass) containers(ctx context.Context, status *corev1.PodStatus) (initialized bool, err error) {
	spec := &p.pod.Spec
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	initialized = true
	for i := range spec.InitContainers {
		c := &spec.InitContainers[i]
		policy := spec.RestartPolicy
		if isSidecar(c) {
			policy = corev1.RestartPolicyAlways
		} else if policy == corev1.RestartPolicyAlways {
			policy = corev1.RestartPolicyOnFailure
		}
		s, err := p.container(ctx, c, policy, initialized)
		if err != nil {
			return false, err
		}
		s.Ready = s.Ready || succeeded(s)
		initialized = initialized && s.Ready
		status.InitContainerStatuses = append(status.InitContainerStatuses, s)
	}
	for i := range spec.Containers {
		s, err := p.container(ctx, &spec.Containers[i], spec.RestartPolicy, initialized)
		if err != nil {
			return false, err
		}
		status.ContainerStatuses = append(status.ContainerStatuses, s)
	}
	return initialized, nil
}

func (p *pass) container(ctx context.Context, c *corev1.Container, policy corev1.RestartPolicy, itsTurn bool) (corev1.ContainerStatus, error) {
	if p.box.ips == nil || !itsTurn {
		if len(p.pod.Spec.InitContainers) > 0 {
			return waiting(c, "PodInitializing", ""), nil
		}
		return waiting(c, "ContainerCreating", ""), nil
	}
	key := c.Name + " " + c.Image
	if _, ok := p.box.started[key]; !ok {
		// The kubelet pulls the image before it builds the environment.
		if !tagged(c, "typo") {
			message, err := p.environmentError(ctx, p.pod.Namespace, c)
			if message != "" || err != nil {
				p.againAt(p.now.Add(retryDelay))
				return waiting(c, "CreateContainerConfigError", message), err
			}
		}
		p.box.started[key] = p.now
	}
	status, next := process{pod: p.pod, spec: c, policy: policy, since: p.box.started[key]}.status(p.now)
	p.againAt(next)
	return status, nil
}

// terminate stops the containers, reports the final phase, and removes the pod.
func (s *standIn) terminate(ctx context.Context, pod *corev1.Pod, box *sandbox) (time.Duration, error) {
	if box.stopping.IsZero() {
		box.stopping = time.Now()
	}
	if pod.Spec.NodeName != "" && !hasEnded(&pod.Status) {
		slow := slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return tagged(&c, "slow") })
		if left := slowness - time.Since(box.stopping); slow && left > 0 {
			return left, nil
		}
		status := pod.Status.DeepCopy()
		status.Phase = corev1.PodFailed
		for i := range status.ContainerStatuses {
			if c := &status.ContainerStatuses[i]; c.State.Running != nil {
				c.State = corev1.ContainerState{Terminated: exit(time.Now(), 0, 143, "Error")}
				c.Ready, c.Started = false, ptr.To(false)
			}
		}
		setReadiness(pod, status)
		if err := s.report(ctx, pod, status); err != nil {
			return 0, err
		}
	}
	err := s.api.Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: ptr.To[int64](0),
		Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
	})
	if apierrors.IsNotFound(err) {
		return 0, nil
	}
	return 0, err
}
