package ensuretest

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/workloadkit/workloadkit/internal/kube"
)

var (
	deploymentKind = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	namespaceKind  = schema.GroupKind{Kind: "Namespace"}
	nodeKind       = schema.GroupKind{Kind: "Node"}
	secretKind     = schema.GroupKind{Kind: "Secret"}
	serviceKind    = schema.GroupKind{Kind: "Service"}
)

// setDefaults sets the defaults that reconcilers commonly read back.
func setDefaults(obj runtime.Object) {
	one := ptr.To[int32](1)
	switch o := obj.(type) {
	case *appsv1.Deployment:
		o.Spec.Replicas = cmp.Or(o.Spec.Replicas, one)
	case *appsv1.StatefulSet:
		o.Spec.Replicas = cmp.Or(o.Spec.Replicas, one)
		o.Spec.PodManagementPolicy = cmp.Or(o.Spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
	case *appsv1.ReplicaSet:
		o.Spec.Replicas = cmp.Or(o.Spec.Replicas, one)
	case *corev1.Namespace:
		o.Status.Phase = cmp.Or(o.Status.Phase, corev1.NamespaceActive)
	case *corev1.Service:
		setServiceDefaults(&o.Spec)
	case *corev1.Secret:
		o.Type = cmp.Or(o.Type, corev1.SecretTypeOpaque)
		if o.Data == nil {
			o.Data = map[string][]byte{}
		}
		for name, value := range o.StringData {
			o.Data[name] = []byte(value)
		}
		o.StringData = nil
	}
}

var groupsWithGenerations = []string{
	"admissionregistration.k8s.io", "apps", "batch", "discovery.k8s.io", "flowcontrol.apiserver.k8s.io",
	"networking.k8s.io", "policy", "scheduling.k8s.io",
}

func countsGenerations(gvk schema.GroupVersionKind) bool {
	if gvk.Group == "" {
		return gvk.Kind == "Pod" || gvk.Kind == "PodTemplate" || gvk.Kind == "ReplicationController"
	}
	return !kube.BuiltIn().Recognizes(gvk) || slices.Contains(groupsWithGenerations, gvk.Group)
}

func defaultPropagation(gvk schema.GroupVersionKind) metav1.DeletionPropagation {
	switch gvk.GroupKind() {
	case schema.GroupKind{Group: "batch", Kind: "Job"}, schema.GroupKind{Kind: "ReplicationController"}:
		return metav1.DeletePropagationOrphan
	}
	return metav1.DeletePropagationBackground
}

func definedKind(crd *object) schema.GroupKind {
	return schema.GroupKind{Group: text(crd, "spec.group"), Kind: text(crd, "spec.names.kind")}
}

func scalable(gvk schema.GroupVersionKind) bool {
	return kube.BuiltIn().Recognizes(gvk) && slices.Contains([]string{"Deployment", "ReplicaSet", "ReplicationController", "StatefulSet"}, gvk.Kind)
}
