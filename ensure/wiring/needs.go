package wiring

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/remove"
)

// A need is some verbs on a kind, and what they are for.
type need struct {
	kind        schema.GroupVersionKind
	subresource string
	verbs       []string
	purpose     string
}

var (
	secretKind    = corev1.SchemeGroupVersion.WithKind("Secret")
	configMapKind = corev1.SchemeGroupVersion.WithKind("ConfigMap")
	podKind       = corev1.SchemeGroupVersion.WithKind("Pod")
)

// rightsToWatch are those without which a cached read blocks.
func rightsToWatch(child schema.GroupVersionKind) []need {
	return []need{{kind: child, verbs: []string{"list", "watch"}, purpose: "watch children"}}
}

// requiredRights are those without which the controller cannot work at all.
func (k *Kit) requiredRights(mapper meta.RESTMapper) []need {
	needs := []need{
		{kind: k.owner.gvk, verbs: []string{"list", "watch"}, purpose: "watch owners"},
		{kind: k.owner.gvk, verbs: []string{"get"}, purpose: "see that an owner is current before a deletion"},
	}
	for _, child := range k.children {
		if child.optional == nil {
			needs = append(needs, need{kind: child.gvk, verbs: []string{"get", "list", "watch", "create", "patch"}, purpose: "ensure children"})
			needs = append(needs, rightsToPrune(child.gvk, mapper)...)
		}
	}
	if !k.config.NoInputs {
		for _, kind := range []schema.GroupVersionKind{secretKind, configMapKind} {
			needs = append(needs, need{kind: kind, verbs: []string{"list", "watch"}, purpose: "notice changed inputs, unless Config.NoInputs is set"})
		}
	}
	if k.config.Finalizer != "" {
		needs = append(needs, need{kind: k.owner.gvk, verbs: []string{"patch"}, purpose: "clean up through the finalizer"})
	}
	return needs
}

// rightsToPrune are those that the checks before a deletion take.
func rightsToPrune(child schema.GroupVersionKind, mapper meta.RESTMapper) (needs []need) {
	if isNamespaced, err := apiutil.IsGVKNamespaced(child, mapper); remove.MayOwnClaims(child, isNamespaced || err != nil) {
		needs = append(needs, need{kind: kubeio.Claim, verbs: []string{"list"}, purpose: "see that no claim goes along with a pruned child"})
	}
	if remove.IsNeededByPods(child.GroupKind()) {
		needs = append(needs, need{kind: podKind, verbs: []string{"list"}, purpose: "see that no pod needs a child before it is pruned"})
	}
	return needs
}

// helpfulRights are those that only some controllers, some clusters or some reconciles need.
func (k *Kit) helpfulRights(mapper meta.RESTMapper) []need {
	const explain = "say why pods are not ready"
	needs := []need{
		{kind: k.owner.gvk, subresource: "status", verbs: []string{"update"}, purpose: "report conditions"},
		{kind: k.owner.gvk, subresource: "finalizers", verbs: []string{"update"}, purpose: "set owner references, on clusters that enforce this"},
		{kind: eventsv1.SchemeGroupVersion.WithKind("Event"), verbs: []string{"create", "patch"}, purpose: "record events"},
	}
	for _, child := range k.children {
		if child.optional == nil {
			needs = append(needs, need{kind: child.gvk, verbs: []string{"delete"}, purpose: "prune children"})
		} else {
			needs = append(needs, need{kind: child.gvk, verbs: []string{"get", "list", "watch", "create", "patch", "delete"}, purpose: "ensure optional children"})
			needs = append(needs, rightsToPrune(child.gvk, mapper)...)
		}
		switch child.gvk {
		case appsv1.SchemeGroupVersion.WithKind("Deployment"):
			needs = append(needs, need{kind: appsv1.SchemeGroupVersion.WithKind("ReplicaSet"), verbs: []string{"list"}, purpose: explain})
			fallthrough
		case appsv1.SchemeGroupVersion.WithKind("DaemonSet"), appsv1.SchemeGroupVersion.WithKind("StatefulSet"), batchv1.SchemeGroupVersion.WithKind("Job"):
			needs = append(needs,
				need{kind: podKind, verbs: []string{"list"}, purpose: explain},
				need{kind: corev1.SchemeGroupVersion.WithKind("Event"), verbs: []string{"list"}, purpose: explain})
		}
		if child.gvk == kubeio.Job {
			needs = append(needs, need{kind: k.owner.gvk, verbs: []string{"patch"}, purpose: "record the runs of a Job under ensure.Once"})
		}
	}
	return needs
}
