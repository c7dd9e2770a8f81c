package remove

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/members"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/ensure/internal/statefulset"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// wanted is what a set was given, in the forms that one round of deletions asks about.
type wanted struct {
	members members.Members
	owner   *owner.Owner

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
		if r := rolloutOf(id, m.Object); r.hasOldPods {
			sum.rollouts[id] = r
		}
		if spec := podSpecOf(m.Object); spec != nil {
			sum.podSpecs[id] = spec
			sum.circumstances += tree.Hash(0).Text(m.Object.GetResourceVersion())
		}
	}
	if w.owner.Object != nil {
		sum.circumstances = sum.circumstances.Text(w.owner.Object.GetResourceVersion())
	}
	w.summarized = sum
	return sum
}

// has reports whether the set was given an object. It errs towards yes.
func (w *wanted) has(id kubeio.Identity, uid types.UID) bool {
	if w.members.Find(id) != nil {
		return true
	}
	// Where discovery did not know the kind, the caller's namespace may have been a stray one.
	hadStrayNamespace := id.Namespace == "" && w.summary().names.Has(id)
	// One object can be served in two API groups, as an Event is.
	return hadStrayNamespace || uid != "" && w.summary().uids.Has(uid)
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
