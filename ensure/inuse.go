package ensure

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/podtemplate"
)

// A ConfigMap that is named by its content is replaced, and the rollout gets
// stuck. The pods that still serve mount the old one. If it were pruned, they
// could not restart.

// neededByPods has the kinds that a pod cannot start without.
var neededByPods = sets.New(schema.GroupKind{Kind: "ConfigMap"}, schema.GroupKind{Kind: "Secret"}, schema.GroupKind{Kind: "ServiceAccount"})

// rollout is what a workload's status says about pods of its older revisions. The zero value is no workload.
type rollout struct {
	version    string // of the workload
	hasOldPods bool   // or may have
	lacksPods  bool   // so a pod that is not there yet may be of an older revision
}

func rolloutOf(kind schema.GroupKind, obj client.Object) rollout {
	if kind.Group != appsv1.GroupName {
		return rollout{}
	}
	var observed int64
	var wanted, current, updated int32
	switch w := asTyped(obj).(type) {
	case *appsv1.Deployment:
		observed, wanted, current, updated = w.Status.ObservedGeneration, ptr.Deref(w.Spec.Replicas, 1), w.Status.Replicas, w.Status.UpdatedReplicas
	case *appsv1.StatefulSet:
		observed, wanted, current, updated = w.Status.ObservedGeneration, ptr.Deref(w.Spec.Replicas, 1), w.Status.Replicas, w.Status.UpdatedReplicas
	case *appsv1.DaemonSet:
		observed, wanted = w.Status.ObservedGeneration, w.Status.DesiredNumberScheduled
		current, updated = w.Status.CurrentNumberScheduled, w.Status.UpdatedNumberScheduled
	default:
		return rollout{}
	}
	// A new StatefulSet may have adopted the pods of one that it replaces.
	hasHistory := obj.GetGeneration() > 1 || kind == statefulSetKind
	isUnderWay := observed < obj.GetGeneration() || updated < max(current, wanted)
	return rollout{
		version:    obj.GetResourceVersion(),
		hasOldPods: hasHistory && isUnderWay,
		lacksPods:  hasHistory && 0 < current-updated && current < wanted,
	}
}

// findUser names a pod or a workload that may need the call's object, or returns "".
func (c *call) findUser(ctx context.Context) (string, error) {
	if !neededByPods.Has(c.GroupKind) {
		return "", nil
	}
	rollingOut := c.set.findRollout(c.namespace, func(r rollout) bool { return r.hasOldPods })
	pods, err := c.set.podsIn(ctx, c.namespace)
	if apierrors.IsForbidden(err) {
		c.logMissingRight("list", "pods", "see whether a pod still uses the object; without it, only the set's own rollouts count")
		return rollingOut, nil
	}
	if err != nil {
		return "", fmt.Errorf("not deleted, as the pods that may use it could not be listed: %w", err)
	}
	for i := range pods {
		// Dropping an optional Secret is a way to turn something off, but not for pods that are to be replaced.
		if c.isUsedBy(&pods[i], rollingOut != "") {
			return "pod " + pods[i].Name, nil
		}
	}
	return c.set.findRollout(c.namespace, func(r rollout) bool { return r.lacksPods }), nil
}

func (c *call) isUsedBy(pod *corev1.Pod, optionalCounts bool) bool {
	startsNoMore := pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	if startsNoMore {
		return false
	}
	if c.Kind == "ServiceAccount" {
		return pod.Spec.ServiceAccountName == c.name
	}
	return slices.ContainsFunc(podtemplate.References(&corev1.PodTemplateSpec{Spec: pod.Spec}), func(r podtemplate.Reference) bool {
		counts := optionalCounts || !r.Optional
		return counts && r.Kind == c.Kind && r.Name == c.name
	})
}

// findRollout names a workload of the set for which test is true, or returns "".
func (s *Set) findRollout(namespace string, test func(rollout) bool) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for id, m := range s.members {
		if id.namespace == namespace && test(m.rollout) {
			return "a pod of " + id.String()
		}
	}
	return ""
}

// podsIn lists a namespace's pods once per set, past the cache, which would otherwise start to hold every pod.
func (s *Set) podsIn(ctx context.Context, namespace string) ([]corev1.Pod, error) {
	list, _ := s.podLists.LoadOrStore(namespace, sync.OnceValues(func() ([]corev1.Pod, error) {
		var pods corev1.PodList
		err := s.ensurer.listDirect(ctx, &pods, client.InNamespace(namespace))
		return pods.Items, err
	}))
	return list.(func() ([]corev1.Pod, error))()
}

// maxPostponement bounds how long an object outlives its last user, if no workload of the set shows that change.
const maxPostponement = time.Minute

// A postponement keeps a rollout that is stuck for days from costing a list of pods in every reconcile.
type postponement struct {
	since, checked time.Time
	circumstances  tree.Hash
}

// holds is true for a quarter of the time that the object has been kept so far, unless something has changed.
func (p *postponement) holds(now time.Time, circumstances tree.Hash) bool {
	if p == nil || p.circumstances != circumstances {
		return false
	}
	return now.Sub(p.checked) < min(p.checked.Sub(p.since)/4, maxPostponement)
}

// circumstances changes with the owner and with the set's workloads.
func (s *Set) circumstances() (sum tree.Hash) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.members {
		sum += tree.Hash(0).Text(m.rollout.version)
	}
	if s.owner != nil {
		sum = sum.Text(s.owner.GetResourceVersion())
	}
	return sum
}

func (c *call) postpone(circumstances tree.Hash) {
	now := time.Now()
	c.remember(func(entry *cacheEntry) {
		next := &postponement{since: now, checked: now, circumstances: circumstances}
		if entry.postponed != nil && entry.postponed.circumstances == circumstances {
			next.since = entry.postponed.since
		}
		entry.postponed = next
	})
}
