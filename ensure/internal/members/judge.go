package members

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/readiness"
)

// A Judge says how ready an Ensurer's objects are.
type Judge struct {
	Cluster  *kubeio.Cluster
	Explains bool
	Options  []readiness.Option

	explainer readiness.Explainer
	annotated kubeio.Memory[sameSpec]
}

// sameSpec says that two generations of an object have one spec.
type sameSpec struct {
	uid      tree.Hash
	from, to int64
}

// Member judges the outcome of a call, which has an Object. readyWhen may be nil.
func (j *Judge) Member(call *converge.Call, out converge.Outcome, readyWhen func(client.Object) readiness.Status) *Member {
	m := &Member{isJudged: true, isHeldBack: out.IsHeldBack}
	if out.IsDeferred {
		m.deferred = out.Desired.Object
	}
	if out.Status != nil {
		m.status, m.isUnfinished = withWaits(*out.Status, out.Waits), !out.Status.Ready()
		return m
	}
	obj := cmp.Or(out.Recounted, j.withGenerationOfSpec(call.Identity, out))
	own := readiness.Of(obj)
	if isResize(own) && hasSizeOf(obj, call.Child.Given) {
		own = *converge.Ready("is bound") // someone else has asked for more
	}
	m.status = own
	if readyWhen != nil {
		m.status = readyWhen(obj)
		if !m.status.Ready() && !strings.Contains(m.status.Message, call.String()) {
			m.status.Message = strings.TrimSuffix(call.String()+": "+m.status.Message, ": ")
		}
	}
	if j.Explains && call.Writer.Stores() && j.mayExplain(obj, own, m.status) {
		m.explain = obj.DeepCopyObject().(client.Object)
	}
	m.status = withWaits(m.status, out.Waits)
	return m
}

// withGenerationOfSpec returns the object to judge. A change of a Deployment's annotations raises its generation,
// and rolls nothing. Until its controller has seen that one, it is judged under the generation that had the same spec.
func (j *Judge) withGenerationOfSpec(id kubeio.Identity, out converge.Outcome) client.Object {
	obj := out.Object
	if id.Group != appsv1.GroupName || id.Kind != "Deployment" || readiness.Of(obj).Reason != readiness.ReasonNotObserved {
		return obj
	}
	known := j.annotated.Get(id)
	if before := out.Before; before != nil && before.GetGeneration() < obj.GetGeneration() && haveSameSpec(before, obj) {
		if known.uid != kubeio.HashUID(before) || known.to != before.GetGeneration() {
			known = sameSpec{uid: kubeio.HashUID(before), from: before.GetGeneration()}
		}
		known.to = obj.GetGeneration()
		if before.GetResourceVersion() != obj.GetResourceVersion() { // or it was a dry run
			j.annotated.Set(id, known)
		}
	}
	if known.uid == kubeio.HashUID(obj) && known.to == obj.GetGeneration() {
		obj = kubeio.Copy(obj)
		obj.SetGeneration(known.from)
	}
	return obj
}

func haveSameSpec(a, b client.Object) bool {
	first, firstErr := kubeio.As[*appsv1.Deployment](a)
	second, secondErr := kubeio.As[*appsv1.Deployment](b)
	return firstErr == nil && secondErr == nil && equality.Semantic.DeepEqual(first.Spec, second.Spec)
}

// mayExplain reports whether a check's verdict rests on own, which is what Of says, and the Explainer may add to that.
func (j *Judge) mayExplain(obj client.Object, own, verdict readiness.Status) bool {
	if !own.Ready() {
		return !verdict.Ready() && strings.Contains(verdict.Message, own.Message)
	}
	// An object can be found at fault by an option of Explain, or look ready between two crashes.
	return verdict == own && len(j.Options) > 0 || verdict.Ready() && j.explainer.NeedsCheck(obj) && verdict != readiness.Exists(obj)
}

func isResize(status readiness.Status) bool {
	return status.Reason == readiness.ReasonResizing || status.Reason == readiness.ReasonResizeFailed
}

// hasSizeOf reports whether live is a claim with the capacity that desired asks for.
func hasSizeOf(live, desired client.Object) bool {
	has, liveErr := kubeio.As[*corev1.PersistentVolumeClaim](live)
	wants, desiredErr := kubeio.As[*corev1.PersistentVolumeClaim](desired)
	return liveErr == nil && desiredErr == nil && has.Status.Capacity.Storage().Cmp(*wants.Spec.Resources.Requests.Storage()) >= 0
}

func withWaits(status readiness.Status, waits []readiness.Status) readiness.Status {
	if len(waits) == 0 {
		return status
	}
	// The wait for a claim that grows says more than its own status.
	if isResize(status) {
		return readiness.All(waits...)
	}
	return readiness.All(append(waits, status)...)
}

// withCause puts found in the place of own, which a check or a wait may have wrapped in status.
func withCause(status, own, found readiness.Status) readiness.Status {
	switch {
	case status == own:
		return found
	case found.Ready():
		return status
	case own.Ready():
		return readiness.All(status, found)
	}
	status.Message = strings.Replace(status.Message, own.Message, found.Message, 1)
	if status.Reason == own.Reason && status.State == own.State {
		status.Reason, status.State = found.Reason, found.State
	} else if found.State == readiness.Failed {
		status.State = readiness.Failed
	}
	return status
}

// A Judgement is what a set's members and waits come to.
type Judgement struct {
	// Statuses has one for each wait and each judged member.
	Statuses []readiness.Status
	// IsRecovering says that an object is ready by its own status, and its pods have yet to show that they stay up.
	// It will not change, and wake the controller, when they have.
	IsRecovering bool
	// HeldBack names, in order, the objects whose changes wait for a pause to end.
	HeldBack []string
	// LookAgain is when a kind that is not installed is next looked up, or a rollout that stands still is explained, or zero.
	LookAgain time.Time
}

// All explains the members through the Cluster's uncached reader.
func (j *Judge) All(ctx context.Context, reader client.Reader, all Members, waits []readiness.Status) Judgement {
	var result Judgement
	explained := sets.New[readiness.Status]()
	for id, m := range all {
		if !m.isJudged {
			continue
		}
		status, lookAgain := m.status, m.LookAgain
		if m.explain != nil {
			found, err := j.explainer.Explain(ctx, j.pastCache(reader, m.explain), m.explain, j.Options...)
			if err != nil {
				// The status is still true, only less telling.
				log.FromContext(ctx).Error(err, "Cannot explain why an object is not ready")
			}
			status, lookAgain = withCause(status, readiness.Of(m.explain), found), j.explainer.NextLook(m.explain)
		}
		if len(waits) > 0 && !status.Ready() && !m.status.Ready() {
			explained.Insert(m.status)
		}
		result.Statuses = append(result.Statuses, status)
		if m.status.Ready() && !status.Ready() && status.Reason != readiness.ReasonNoEndpoints {
			result.IsRecovering = true
		}
		if cutOff := all.serviceCutOffFrom(id, m); cutOff != "" {
			result.Statuses = append(result.Statuses, readiness.Status{State: readiness.Failed, Reason: readiness.ReasonNoEndpoints, Message: cutOff})
		}
		if m.isHeldBack {
			result.HeldBack = append(result.HeldBack, id.String())
		}
		if !lookAgain.IsZero() && (result.LookAgain.IsZero() || lookAgain.Before(result.LookAgain)) {
			result.LookAgain = lookAgain
		}
	}
	// A wait that is a member's own status would say the same again, without the cause.
	result.Statuses = append(result.Statuses, slices.DeleteFunc(waits, explained.Has)...)
	slices.Sort(result.HeldBack)
	return result
}

// pastCache keeps the lists about obj from a manager's client, which would start to cache every pod and event.
func (j *Judge) pastCache(reader client.Reader, obj client.Object) client.Reader {
	if j.Cluster.APIReader != nil {
		return reader
	}
	return besideLister{reader, j.Cluster, obj}
}

// A besideLister lists in the namespace of obj, past the cache.
type besideLister struct {
	client.Reader
	cluster *kubeio.Cluster
	obj     client.Object
}

func (l besideLister) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	target, err := l.cluster.Identify(l.obj)
	kind, kindErr := apiutil.GVKForObject(list, kube.BuiltIn())
	if err := cmp.Or(err, kindErr); err != nil {
		return err
	}
	reader := l.cluster.Reader(target)
	return reader.ListBeside(ctx, kind.GroupVersion().WithKind(strings.TrimSuffix(kind.Kind, "List")), list, opts...)
}
