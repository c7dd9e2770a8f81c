package readiness

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// podController has the fields that all podControllerKinds share.
type podController struct {
	Spec struct {
		Selector        *metav1.LabelSelector  `json:"selector"`
		Template        corev1.PodTemplateSpec `json:"template"`
		MinReadySeconds int32                  `json:"minReadySeconds"`
	} `json:"spec"`
}

var podControllerKinds = []schema.GroupKind{deploymentKind, daemonSetKind, statefulSetKind, {Group: appsv1.GroupName, Kind: "ReplicaSet"}}

// uptimeShortfall returns why a ready object's containers have not run for long
// enough, or the zero finding: a container without a readiness probe is ready from
// its start to its crash. Where the pods cannot be listed, it goes by how long the
// object has been seen ready.
func (e *inspector) uptimeShortfall(ctx context.Context, obj client.Object, h *history, minUptime time.Duration) finding {
	mayHaveCrashed := h.recurring.requiredUptime > 0 || h.hasRelapsed
	if minUptime == 0 && !mayHaveCrashed {
		return finding{}
	}
	kind := builtInKind(obj)
	if kind == podKind {
		p, err := as[corev1.Pod](obj)
		if err != nil || !isActive(p) {
			return finding{}
		}
		return e.podUptimeShortfall(p, h, minUptime, trouble.own).aboutUnlessRemembered(obj)
	}
	if !slices.Contains(podControllerKinds, kind) {
		return finding{}
	}
	s, err := as[podController](obj)
	if err != nil {
		return finding{}
	}
	if !lacksReadinessProbe(&s.Spec.Template.Spec) || time.Duration(s.Spec.MinReadySeconds)*time.Second >= minUptime {
		minUptime = 0
	}
	// A pod that crashes or is replaced changes its workload's status.
	changed := lastWrite(obj, "status")
	if !mayHaveCrashed && (minUptime == 0 || !changed.IsZero() && e.now.Sub(changed) > max(minUptime, longestBriefRun)) {
		return finding{}
	}

	pods, err := e.podsOfAnyRevision(ctx, obj, s.Spec.Selector)
	if err != nil {
		if e.within(h.recurring.requiredUptime, h.readySince) {
			return h.recurring.awaitingUptime()
		}
		if e.within(minUptime, h.readySince) {
			return justStarted(nil).own().about(obj)
		}
	}
	var worst finding
	for _, p := range pods {
		if isActive(p) {
			worst = worst.or(e.podUptimeShortfall(p, h, minUptime, func(t trouble) finding { return t.of(p) }))
		}
	}
	return worst.aboutUnlessRemembered(obj)
}

// podUptimeShortfall is uptimeShortfall for one pod. word makes the status of the object that is being judged.
func (e *inspector) podUptimeShortfall(p *corev1.Pod, h *history, minUptime time.Duration, word func(trouble) finding) finding {
	var worst trouble
	for _, c := range containersOf(p) {
		hasNeverRun := c.status.State.Running == nil && c.lastExit() == nil
		isDone := c.runsOnce() && c.status.State.Terminated != nil
		if hasNeverRun || isDone {
			continue
		}
		isYoungerThan := func(d time.Duration) bool {
			running := c.status.State.Running
			if running == nil {
				return true // it has crashed, and its workload's status has yet to show that
			}
			return e.within(d, h.upSince(running.StartedAt.Time, e.now))
		}
		exit := c.lastExit()
		switch {
		case h.mayRecurIn(p) && isYoungerThan(h.recurring.requiredUptime):
			return h.recurring.awaitingUptime()
		case c.spec.ReadinessProbe != nil:
		case c.isFault(exit) && isYoungerThan(max(minUptime, c.uptimeRequiredAfter(exit))):
			worst = worst.worse(c.crash(Progressing, exit))
		case minUptime > 0 && isYoungerThan(minUptime):
			worst = worst.worse(justStarted(c))
		}
	}
	if worst.weight == noCause {
		return finding{}
	}
	return word(worst)
}

// reportLag is how late a busy kubelet may report that a container has started or exited.
const reportLag = 30 * time.Second

// upSince returns the time from which a container that has started counts as up. If its
// start was reported late, its exit will be too, so the time of the report is the safer one.
func (h *history) upSince(started, now time.Time) time.Time {
	nodeClockIsAhead := started.After(now)
	lag := h.readySince.Sub(started)
	wasReportedLate := h.wasUnready && lag > 0 && lag < reportLag
	if nodeClockIsAhead || wasReportedLate {
		return h.readySince
	}
	return started
}

func justStarted(c *container) trouble {
	return trouble{traits: traits{weight: stage}, reason: ReasonJustStarted, container: c, cause: "has only just started, and has no readiness probe"}
}

// awaitingUptime returns an earlier cause as the status of an object that may have got over it.
func (f finding) awaitingUptime() finding {
	f.State, f.isRemembered = Progressing, true
	return f
}

// aboutUnlessRemembered names obj in the message, unless an earlier look has done so.
func (f finding) aboutUnlessRemembered(obj client.Object) finding {
	if f.isRemembered || f.weight == noCause {
		return f
	}
	return f.about(obj)
}

func lacksReadinessProbe(spec *corev1.PodSpec) bool {
	return slices.ContainsFunc(spec.Containers, func(c corev1.Container) bool { return c.ReadinessProbe == nil }) ||
		slices.ContainsFunc(spec.InitContainers, func(c corev1.Container) bool { return isSidecar(&c) && c.ReadinessProbe == nil })
}

// podsOfAnyRevision returns the pods that a workload controls, itself or through its ReplicaSets.
func (e *inspector) podsOfAnyRevision(ctx context.Context, workload client.Object, selector *metav1.LabelSelector) ([]*corev1.Pod, error) {
	if builtInKind(workload) != deploymentKind {
		return e.pods(ctx, workload, selector)
	}
	sets, err := e.replicaSets(ctx, workload, selector)
	if err != nil {
		return nil, err
	}
	selected, err := e.selectedPods(ctx, workload.GetNamespace(), selector)
	var pods []*corev1.Pod
	for _, rs := range sets {
		pods = append(pods, controlledBy(rs, selected)...)
	}
	return pods, err
}
