package remove

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/members"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// wanted is what a set was given, in the forms that one round of deletions asks about.
type wanted struct {
	members members.Members
	owner   *owner.Owner

	kept map[kubeio.Identity]client.Object // as a list has shown them; they may be the cache's own

	left map[kubeio.Identity]*corev1.PodSpec // of the workloads that stay for good

	summarized *summary // worked out when the first object is not found by its name
	pods       listings[corev1.Pod]
	claims     listings[corev1.PersistentVolumeClaim]
}

type summary struct {
	uids          sets.Set[types.UID]
	names         sets.Set[kubeio.Identity]   // without their namespaces
	rollouts      map[kubeio.Identity]rollout // of the workloads that have pods of older revisions
	podSpecs      map[kubeio.Identity]*corev1.PodSpec
	circumstances tree.Hash // changes with the owner and with the workloads
}

func (w *wanted) summary() *summary {
	if w.summarized != nil {
		return w.summarized
	}
	sum := &summary{
		uids: sets.New[types.UID](), names: sets.New[kubeio.Identity](),
		rollouts: map[kubeio.Identity]rollout{}, podSpecs: map[kubeio.Identity]*corev1.PodSpec{},
	}
	for id, m := range w.members {
		sum.names.Insert(kubeio.Identity{GroupKind: id.GroupKind, Name: id.Name})
		if m.Object == nil {
			continue
		}
		sum.uids.Insert(m.Object.GetUID())
		sum.addWorkload(id, m.Object)
	}
	if w.owner.Object != nil {
		sum.circumstances = sum.circumstances.Text(w.owner.Object.GetResourceVersion())
	}
	w.summarized = sum
	return sum
}

// addWorkload takes any object that is to stay for now.
func (sum *summary) addWorkload(id kubeio.Identity, obj client.Object) {
	if r := rolloutOf(id, obj); r.hasOldPods || kubeio.HasAnnotation(obj, marks.DeferredAnnotation) {
		r.hasOldPods = true
		sum.rollouts[id] = r
	}
	if spec := podSpecOf(obj); spec != nil {
		sum.podSpecs[id] = spec
		sum.circumstances += tree.Hash(0).Text(obj.GetResourceVersion())
	}
}

// has reports whether the set was given an object. It errs towards yes.
func (w *wanted) has(id kubeio.Identity, uid types.UID) bool {
	return w.members.Find(id) != nil || w.hasByAnotherName(id, uid)
}

func (w *wanted) hasByAnotherName(id kubeio.Identity, uid types.UID) bool {
	// Where discovery did not know the kind, the caller's namespace may have been a stray one.
	hadStrayNamespace := id.Namespace == "" && w.summary().names.Has(id)
	// One object can be served in two API groups, as an Event is.
	return hadStrayNamespace || uid != "" && w.summary().uids.Has(uid)
}

func (w *wanted) hasKind(kind schema.GroupKind) bool {
	for id := range w.members {
		if id.GroupKind == kind {
			return true
		}
	}
	return false
}

func (w *wanted) onlyKeeps(id kubeio.Identity) bool {
	member := w.members.Find(id)
	return member != nil && member.IsOnlyKept()
}

func (w *wanted) noteKept(id kubeio.Identity, obj client.Object) {
	if w.kept == nil {
		w.kept = map[kubeio.Identity]client.Object{}
	}
	w.kept[id] = obj
}

// noteLeft takes any object that stays for good.
func (w *wanted) noteLeft(id kubeio.Identity, obj client.Object) {
	if w.left == nil {
		w.left = map[kubeio.Identity]*corev1.PodSpec{}
	}
	if spec := podSpecOf(obj); spec != nil {
		w.left[id] = spec
	}
}

// staysWithAnother reports whether a workload that stays for good needs an object. Waiting for its pods would never end.
func (w *wanted) staysWithAnother(id kubeio.Identity) bool {
	for user, spec := range w.left {
		if user.Namespace == id.Namespace && IsNeededByPods(id.GroupKind) && uses(spec, id, true) {
			return true
		}
	}
	return false
}

// claimsBeside lists the claims in the object's namespace. A nil wanted lists them anew each time.
func (w *wanted) claimsBeside(ctx context.Context, a *converge.Attempt) ([]corev1.PersistentVolumeClaim, error) {
	list := func() ([]corev1.PersistentVolumeClaim, error) { return statefulset.Claims(ctx, &a.Reader) }
	if w == nil {
		return list()
	}
	return w.claims.get(a.Namespace, list)
}

func (w *wanted) podsBeside(ctx context.Context, a *converge.Attempt) ([]corev1.Pod, error) {
	return w.pods.get(a.Namespace, func() ([]corev1.Pod, error) {
		var list corev1.PodList
		err := a.Reader.ListBeside(ctx, kubeio.Pod, &list)
		return list.Items, err
	})
}

// listings has the outcome of one list for each namespace.
type listings[T any] map[string]func() ([]T, error)

func (l *listings[T]) get(namespace string, list func() ([]T, error)) ([]T, error) {
	if *l == nil {
		*l = listings[T]{}
	}
	if (*l)[namespace] == nil {
		(*l)[namespace] = sync.OnceValues(list)
	}
	return (*l)[namespace]()
}
