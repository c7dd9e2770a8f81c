package wiring

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
func (k *Kit) requiredRights() []need {
	needs := []need{{kind: k.owner.gvk, verbs: []string{"list", "watch"}, purpose: "watch owners"}}
	for _, child := range k.children {
		if child.optional == nil {
			needs = append(needs, need{kind: child.gvk, verbs: []string{"get", "list", "watch", "create", "patch"}, purpose: "ensure children"})
		}
	}
	if !k.config.NoInputs {
		for _, kind := range []schema.GroupVersionKind{secretKind, configMapKind} {
			needs = append(needs, need{kind: kind, verbs: []string{"list", "watch"}, purpose: "notice changed inputs, unless Config.NoInputs is set"})
		}
	}
	if k.config.Finalizer != "" {
		const purpose = "clean up through the finalizer"
		needs = append(needs,
			need{kind: k.owner.gvk, verbs: []string{"get", "patch"}, purpose: purpose},
			need{kind: configMapKind, verbs: []string{"get", "create", "delete"}, purpose: purpose})
	}
	return needs
}

// helpfulRights are those that only some controllers, some clusters or some reconciles need.
func (k *Kit) helpfulRights() []need {
	const explain = "say why pods are not ready"
	needs := []need{
		{kind: k.owner.gvk, subresource: "status", verbs: []string{"update"}, purpose: "report conditions"},
		{kind: k.owner.gvk, subresource: "finalizers", verbs: []string{"update"}, purpose: "set owner references, on clusters that enforce this"},
		{kind: k.owner.gvk, verbs: []string{"get"}, purpose: "see that an owner is current before a deletion"},
		{kind: corev1.SchemeGroupVersion.WithKind("PersistentVolumeClaim"), verbs: []string{"list"}, purpose: "see that no claim goes along with a pruned child"},
		{kind: eventsv1.SchemeGroupVersion.WithKind("Event"), verbs: []string{"create", "patch"}, purpose: "record events"},
	}
	for _, child := range k.children {
		if child.optional == nil {
			needs = append(needs, need{kind: child.gvk, verbs: []string{"delete"}, purpose: "prune children"})
		} else {
			needs = append(needs, need{kind: child.gvk, verbs: []string{"get", "list", "watch", "create", "patch", "delete"}, purpose: "ensure optional children"})
		}
		switch child.gvk {
		case appsv1.SchemeGroupVersion.WithKind("Deployment"):
			needs = append(needs, need{kind: appsv1.SchemeGroupVersion.WithKind("ReplicaSet"), verbs: []string{"list"}, purpose: explain})
			fallthrough
		case appsv1.SchemeGroupVersion.WithKind("DaemonSet"), appsv1.SchemeGroupVersion.WithKind("StatefulSet"), batchv1.SchemeGroupVersion.WithKind("Job"):
			needs = append(needs,
				need{kind: podKind, verbs: []string{"list"}, purpose: explain},
				need{kind: corev1.SchemeGroupVersion.WithKind("Event"), verbs: []string{"list"}, purpose: explain})
		case secretKind, configMapKind, corev1.SchemeGroupVersion.WithKind("ServiceAccount"):
			needs = append(needs, need{kind: podKind, verbs: []string{"list"}, purpose: "see that no pod needs a child before it is pruned"})
		}
	}
	return needs
}
