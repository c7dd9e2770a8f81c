package ensure

import (
	"cmp"
	"maps"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// wanted is what a set was given, in the forms that Prune asks about. It serves one Finish.
type wanted struct {
	members map[identity]*member

	// These are worked out when the first object is not found by its name.
	summarize func() summary

	// One Finish lists the pods and the claims of a namespace once.
	pods   listings[corev1.Pod]
	claims listings[corev1.PersistentVolumeClaim]
}

type summary struct {
	uids          sets.Set[types.UID]
	names         sets.Set[identity]   // without their namespaces
	rollouts      map[identity]rollout // of the workloads that have pods of older revisions
	podSpecs      map[identity]*corev1.PodSpec
	circumstances tree.Hash // changes with the owner and with the workloads
}

func (s *Set) wanted() *wanted {
	s.mu.Lock()
	defer s.mu.Unlock()
	w := &wanted{members: maps.Clone(s.members)}
	w.summarize = sync.OnceValue(func() summary {
		sum := summary{
			uids: sets.New[types.UID](), names: sets.New[identity](),
			rollouts: map[identity]rollout{}, podSpecs: map[identity]*corev1.PodSpec{},
		}
		for id, m := range w.members {
			sum.names.Insert(identity{id.GroupKind, "", id.name})
			if m.object == nil {
				continue
			}
			sum.uids.Insert(m.object.GetUID())
			r, spec := rolloutOf(id.GroupKind, m.object), podSpecOf(m.object)
			if r.hasOldPods {
				sum.rollouts[id] = r
			}
			if spec != nil {
				sum.podSpecs[id] = spec
				sum.circumstances += tree.Hash(0).Text(m.object.GetResourceVersion())
			}
		}
		if s.owner != nil {
			sum.circumstances = sum.circumstances.Text(s.owner.GetResourceVersion())
		}
		return sum
	})
	return w
}

// has reports whether the set was given an object. It errs towards yes.
func (w *wanted) has(id identity, uid types.UID) bool {
	// Where discovery did not know the kind, the caller's namespace may have been missing, or a stray one.
	if w.members[id] != nil || w.members[identity{id.GroupKind, anyNamespace, id.name}] != nil {
		return true
	}
	hadStrayNamespace := id.namespace == "" && w.summarize().names.Has(id)
	// One object can be served in two API groups, as an Event is.
	isSameObject := uid != "" && w.summarize().uids.Has(uid)
	return hadStrayNamespace || isSameObject
}

// keeps reports whether the object was passed to Keep, and to no other call.
func (w *wanted) keeps(id identity) bool {
	m := cmp.Or(w.members[id], w.members[identity{id.GroupKind, anyNamespace, id.name}])
	return m != nil && !m.judged
}

// findRollout names a pod of a workload that has old ones and for which test is true, or returns "".
func (w *wanted) findRollout(namespace string, test func(rollout) bool) string {
	for id, r := range w.summarize().rollouts {
		if id.namespace == namespace && test(r) {
			return "a pod of " + id.String()
		}
	}
	return ""
}
