package readiness

import (
	"cmp"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// weight orders causes by how much they explain. It does not depend on the
// state, which swings as a crashing container is restarted.
type weight int

const (
	noCause  weight = iota
	stage           // healthy pods go through it too, as with a probe that has not passed yet
	obstacle        // it may clear by itself, as with a full cluster
	fault           // someone has to correct it
	loop            // it keeps ending pods, so that their other troubles are only consequences
)

// traits are what a cause means for those who follow a workload over time.
type traits struct {
	weight weight
	// final means that no retry can cure it.
	final bool
	// vague means that the details are out of sight just now, so that an earlier
	// message with the same reason is the better one.
	vague bool
	// isFirst means that the container has crashed only once, which is no loop.
	isFirst bool
	// requiredUptime is set if pods count as Ready until this trouble recurs.
	// It is how long their containers must stay up to show that it is over.
	requiredUptime time.Duration
}

// trouble is what keeps one pod from being ready. The zero value is none.
type trouble struct {
	traits
	state     State
	reason    string
	container *container // nil if it is the whole pod
	cause     string
}

func (t trouble) message() string {
	if t.container == nil {
		return t.cause
	}
	return t.container.String() + ": " + t.cause
}

// worse returns the weightier of two troubles, t if they are equal, and makes it
// Failed if either is.
func (t trouble) worse(other trouble) trouble {
	anyFailed := t.state == Failed || other.state == Failed
	if other.weight > t.weight {
		t = other
	}
	if anyFailed {
		t.state = Failed
	}
	return t
}

// finding is the status of a workload, with what is known about its cause.
type finding struct {
	Status
	traits
	pod      types.UID // the pod that shows the cause, if one does
	revision string    // that pod's
	// isRemembered means that an earlier look found the cause, and this one could not confirm it.
	isRemembered bool
}

// own returns t as the status of the pod itself.
func (t trouble) own() finding {
	return finding{Status: Status{State: t.state, Reason: t.reason, Message: t.message()}, traits: t.traits}
}

// of returns t as the status of the workload that p belongs to.
func (t trouble) of(p *corev1.Pod) finding {
	if t.weight == noCause {
		return finding{}
	}
	separator := ": "
	if t.container != nil {
		separator = ", "
	}
	f := t.own()
	f.Message = "pod " + stableName(p) + separator + f.Message
	f.pod, f.revision = p.UID, revisionOf(p)
	return f
}

// stableName is a name for p that also fits the pod that replaces it.
func stableName(p *corev1.Pod) string {
	owner := cmp.Or(metav1.GetControllerOfNoCopy(p), &metav1.OwnerReference{})
	switch {
	case p.GenerateName == "", owner.Kind == statefulSetKind.Kind:
		return p.Name
	case owner.Kind == daemonSetKind.Kind && p.Spec.NodeName != "":
		return p.GenerateName + "* on node " + p.Spec.NodeName
	}
	return p.GenerateName + "*"
}

func revisionOf(p *corev1.Pod) string {
	return cmp.Or(p.Labels[appsv1.DefaultDeploymentUniqueLabelKey], p.Labels[appsv1.ControllerRevisionHashLabelKey])
}

// or returns f, unless the other one explains more.
func (f finding) or(other finding) finding {
	if other.weight > f.weight {
		return other
	}
	return f
}

// refine replaces s by its cause, if one was found. A failure stays one, so a
// progress deadline that passes changes neither the reason nor the message.
func refine(s Status, cause finding) finding {
	if cause.weight == noCause {
		return finding{Status: s}
	}
	if s.State == Failed {
		cause.State = Failed
	}
	return cause
}

func isCrash(reason string) bool { return reason == ReasonCrashing || reason == ReasonOOMKilled }
