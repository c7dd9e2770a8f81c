package oneof

import (
	"reflect"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// table leaves out what no choice of fields can settle, such as a request above
// its limit, and what the server clears by itself, such as the cluster IPs of a
// Service that becomes an ExternalName.
var table = index(
	// Pod templates.
	pointersOf[corev1.VolumeSource](),
	pointersOf[corev1.VolumeProjection](),
	pointersOf[corev1.ProbeHandler](),
	pointersOf[corev1.LifecycleHandler](),
	pointersOf[corev1.EnvVarSource](),
	pointersOf[corev1.EnvFromSource](),
	pointersOf[corev1.PodResourceClaim](),
	either[corev1.EnvVar]("value", "valueFrom"),
	either[corev1.VolumeMount]("subPath", "subPathExpr"),
	either[corev1.DownwardAPIVolumeFile]("fieldRef", "resourceFieldRef"),
	union[corev1.ClusterTrustBundleProjection](Union{{"name"}, {"signerName", "labelSelector"}}),
	union[corev1.FCVolumeSource](Union{{"targetWWNs", "lun"}, {"wwids"}}),
	either[corev1.FlockerVolumeSource]("datasetName", "datasetUUID"),
	decides[corev1.SeccompProfile]("type", "", allows{"localhostProfile": {"Localhost"}}),
	decides[corev1.AppArmorProfile]("type", "", allows{"localhostProfile": {"Localhost"}}),
	decides[corev1.Toleration]("operator", "Equal", allows{"value": {"Equal", "Lt", "Gt"}}),
	decides[corev1.TopologySpreadConstraint]("whenUnsatisfiable", "", allows{"minDomains": {"DoNotSchedule"}}),

	// Workloads.
	decides[appsv1.DeploymentStrategy]("type", "RollingUpdate", allows{"rollingUpdate": {"RollingUpdate"}}),
	decides[appsv1.DaemonSetUpdateStrategy]("type", "RollingUpdate", allows{"rollingUpdate": {"RollingUpdate"}}),
	decides[appsv1.StatefulSetUpdateStrategy]("type", "RollingUpdate", allows{"rollingUpdate": {"RollingUpdate"}}),
	decides[batchv1.JobSpec]("completionMode", "NonIndexed", allows{
		"backoffLimitPerIndex": {"Indexed"},
		"maxFailedIndexes":     {"Indexed"},
		"successPolicy":        {"Indexed"},
	}),
	either[batchv1.PodFailurePolicyRule]("onExitCodes", "onPodConditions"),
	either[policyv1.PodDisruptionBudgetSpec]("minAvailable", "maxUnavailable"),
	pointersOf[autoscalingv2.MetricSpec](),
	pointersOf[autoscalingv2.MetricTarget](),

	// Networking.
	decides[corev1.ServiceSpec]("type", "ClusterIP", allows{
		"loadBalancerSourceRanges":      {"LoadBalancer"},
		"loadBalancerClass":             {"LoadBalancer"},
		"allocateLoadBalancerNodePorts": {"LoadBalancer"},
		"externalName":                  {"ExternalName"},
	}),
	decides[corev1.ServiceSpec]("sessionAffinity", "None", allows{"sessionAffinityConfig": {"ClientIP"}}),
	pointersOf[networkingv1.IngressBackend](),
	either[networkingv1.ServiceBackendPort]("name", "number"),
	decides[networkingv1.IngressClassParametersReference]("scope", "Cluster", allows{"namespace": {"Namespace"}}),
	union[networkingv1.NetworkPolicyPeer](Union{{"podSelector", "namespaceSelector"}, {"ipBlock"}}),

	// Storage.
	pointersOf[corev1.PersistentVolumeSource](),
	pointersOf[storagev1.VolumeAttachmentSource](),

	// Admission.
	either[admissionv1.WebhookClientConfig]("url", "service"),
	either[admissionv1.ParamRef]("name", "selector"),
)

type allows = map[string][]string

type row struct {
	of reflect.Type
	Rules
}

func index(rows ...row) map[reflect.Type]Rules {
	byType := make(map[reflect.Type]Rules, len(rows))
	for _, r := range rows {
		have := byType[r.of]
		byType[r.of] = Rules{
			Unions:   append(have.Unions, r.Unions...),
			Switches: append(have.Switches, r.Switches...),
		}
	}
	return byType
}

func union[T any](u Union) row {
	return row{reflect.TypeFor[T](), Rules{Unions: []Union{u}}}
}

// either says that at most one of the fields may be set.
func either[T any](fields ...string) row {
	u := make(Union, len(fields))
	for i, name := range fields {
		u[i] = []string{name}
	}
	return union[T](u)
}

// pointersOf says that at most one of T's pointer fields may be set, so that a
// variant that a later Kubernetes adds is covered.
func pointersOf[T any]() row {
	t := reflect.TypeFor[T]()
	var fields []string
	for i := range t.NumField() {
		if f := t.Field(i); f.Type.Kind() == reflect.Pointer {
			fields = append(fields, jsonName(f))
		}
	}
	return either[T](fields...)
}

func decides[T any](field, byDefault string, siblings allows) row {
	return row{reflect.TypeFor[T](), Rules{Switches: []Switch{{Field: field, Default: byDefault, Allows: siblings}}}}
}
