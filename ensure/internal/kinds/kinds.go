// Package kinds is what is known about particular kinds, as data.
//
// Some rules go by kind. Others go by Go type, and so hold wherever the type is embedded.
package kinds

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// Kind is the rules of one kind. The zero value has none.
type Kind struct {
	// Normalize rewrites an intent into a form that an apply handles like a create.
	Normalize func(root *tree.Node)
	// AsRead removes from a live object what the reply to a write can have, and a read does not.
	AsRead func(root *tree.Node)
	// Aliases are the top-level fields that Normalize folds into others.
	Aliases map[string]string
	// FixedDefaults says that a default cannot be renewed when the field that it came from changes.
	FixedDefaults bool
	// Confidential maps hold values that may not be digested or shown. Only a Secret has any.
	Confidential []tree.Path
	// Verbatim fields are those that no backup tool rewrites, as it may a storage class. If they cannot
	// be updated, and differ from ours and from a fresh create, that is an error and not put down to a restore.
	Verbatim []tree.Path
	// Kept fields, if left unset, keep their live value, even across a recreate.
	Kept []tree.Path
	// Assigned fields are filled in by the cluster. Left unset, they keep their live value.
	Assigned []tree.Path
	// SetOnCreate fields get a default from admission, which does not act on updates.
	SetOnCreate []tree.Path
	// Complete returns fields of the spec that an update must send in place of ours, or
	// beside them, for it to go through or to end as a create would. isDefault tells
	// whether a live value, if it equals its default, can be taken for one.
	Complete func(want, live *tree.Node, isDefault func(*tree.Node) bool) []*tree.Node
	// Immutable fields cannot be changed by an update.
	Immutable []Immutable
	// Mutable fields can. They are listed where the server refuses a change of any other as one of "spec".
	Mutable []tree.Path
	// Exclusive values cannot be held by two objects at once.
	Exclusive []Exclusive
	// Unsafe says why a replacement must not be tried although the server would
	// accept it in a dry run, or returns "". managed is its part that is neither ignored nor inherited.
	Unsafe func(replacement, managed, live *tree.Node) string
	// RollbackManagers names the managers whose updates of spec.template are a
	// `kubectl rollout undo`, for kinds where that leaves no other trace.
	RollbackManagers []string
	// KeepsPods reports whether a replacement can take over the pods of the old object.
	KeepsPods func(want, live *tree.Node) bool
	// Data names what would be lost if the object were deleted with its dependents, or is "".
	Data func(live *tree.Node) string
	// IsRetained says that the data is other people's too, so that by default it does not go with an owner.
	IsRetained bool
	// GovernsWorkloads says that such an object can keep a workload from ever getting ready.
	GovernsWorkloads bool

	// Stage is read by [StageOf].
	Stage Stage
	// LeadsItsStage says that others of its stage can be refused without it, as a RoleBinding is without its Role.
	LeadsItsStage bool
	// RunsToCompletion says that such a workload serves nothing, and may need what comes after it.
	RunsToCompletion bool
	// FeedsPods says that pods may not start without such a custom resource, so that it comes up with the Configuration.
	FeedsPods bool
	// MayHaveController says that its finalizers may be a workload's, so that with any it goes down before those.
	MayHaveController bool
}

// Exclusive is a field whose value a replacement can have only once the old object is gone.
type Exclusive struct {
	Path tree.Path
	// Allowed reports whether an object may have the field at all.
	Allowed func(object *tree.Node) bool
}

// Immutable is a field that an update cannot change.
type Immutable struct {
	Path tree.Path
	// When limits the rule to some objects.
	When func(want, live *tree.Node) bool
	// Exact says that the server adds nothing to the value.
	Exact bool
	// Certain, if set, decides in place of the server, whose answer would mislead.
	Certain func(want, live *tree.Node) bool
}

// AppliesTo reports whether the field is immutable in an update of live to want.
func (i Immutable) AppliesTo(want, live *tree.Node) bool { return i.When == nil || i.When(want, live) }

// Of returns the rules of a kind.
func Of(kind schema.GroupKind) Kind { return table[kind] }

// Bookkeeping annotations are written by the cluster or by kubectl. They are
// no part of an intent, even if the desired object is a copy of a live one.
var Bookkeeping = []string{
	"deployment.kubernetes.io/revision",
	"deprecated.daemonset.template.generation",
	"kubectl.kubernetes.io/last-applied-configuration",
}

// ClusterManagers are the field managers of Kubernetes' own controllers. What they have
// set, such as the binding of a claim, is never taken over.
var ClusterManagers = []string{"kube-controller-manager", "kube-scheduler", "kube-apiserver", "kubelet", "clusterrole-aggregation-controller", "k3s"}

// NeverTaken fields stay with their manager when its other fields are taken over.
var NeverTaken = paths(
	"metadata.finalizers",
	"metadata.ownerReferences",
	`metadata.annotations["deployment.kubernetes.io/revision"]`,
	`metadata.annotations["deprecated.daemonset.template.generation"]`,
	restartedAt,
)

const restartedAt = `spec.template.metadata.annotations["kubectl.kubernetes.io/restartedAt"]`

var (
	replicas = paths("spec.replicas")
	selector = exact(nil, "spec.selector")
	snapshot = Kind{Data: always("the data in the snapshot")}
	kubectl  = []string{"kubectl", "kubectl.exe", "oc"}

	leader    = Kind{LeadsItsStage: true}
	extension = Kind{Stage: Extensions}
	webhooks  = Kind{Stage: Extensions, Normalize: dropPlaceholderBundle("webhooks[*].clientConfig")}
	podInput  = Kind{FeedsPods: true}
)

var table = map[schema.GroupKind]Kind{
	{Group: "apps", Kind: "Deployment"}: {Stage: Workloads, Kept: replicas, Immutable: selector},
	{Group: "apps", Kind: "ReplicaSet"}: {Stage: Workloads, Kept: replicas, Immutable: selector},
	{Group: "apps", Kind: "DaemonSet"}:  {Stage: Workloads, Immutable: selector, RollbackManagers: kubectl},
	{Group: "apps", Kind: "StatefulSet"}: {
		Stage:            Workloads,
		Kept:             paths("spec.replicas", restartedAt), // without the latter, the pods that it keeps would roll
		Immutable:        append(fixed("spec.serviceName", "spec.podManagementPolicy", "spec.volumeClaimTemplates"), selector...),
		RollbackManagers: kubectl,
		Mutable: paths("spec.replicas", "spec.ordinals", "spec.template", "spec.updateStrategy",
			"spec.persistentVolumeClaimRetentionPolicy", "spec.minReadySeconds"),
		KeepsPods: canAdoptPods,
		Data:      deletedClaims,
	},
	{Group: "batch", Kind: "CronJob"}: {Stage: Workloads, RunsToCompletion: true},
	{Group: "batch", Kind: "Job"}: {
		Stage:            Workloads,
		RunsToCompletion: true,
		Normalize:        copyTemplateLabels,
		Immutable: fixed("spec.selector", "spec.template", "spec.completions", "spec.completionMode",
			"spec.podFailurePolicy", "spec.successPolicy", "spec.backoffLimitPerIndex", "spec.managedBy"),
	},
	{Kind: "Pod"}: {
		Stage:         Workloads,
		FixedDefaults: true,
		Immutable:     fixed("spec"),
		Mutable: paths("spec.containers[*].image", "spec.initContainers[*].image", "spec.activeDeadlineSeconds",
			"spec.tolerations", "spec.schedulingGates"),
	},
	{Kind: "ResourceQuota"}:         {Immutable: exact(nil, "spec.scopes")},
	{Kind: "ReplicationController"}: {Stage: Workloads, Normalize: copyTemplateLabels, Kept: replicas},
	{Kind: "Service"}: {
		MayHaveController: true,
		Assigned:          paths("spec.clusterIP", "spec.clusterIPs", "spec.ipFamilies", "spec.ipFamilyPolicy"),
		Exclusive: []Exclusive{
			{tree.MustParsePath("spec.ports[*].nodePort"), hasNodePorts},
			{tree.MustParsePath("spec.healthCheckNodePort"), hasHealthCheckPort},
		},
		AsRead:   hideInternalTrafficPolicy,
		Complete: completeIPFamilies,
		Unsafe:   asksForNewAddress,
		Immutable: []Immutable{
			{Path: tree.MustParsePath("spec.clusterIP"), Certain: clusterIPChanges},
			{Path: tree.MustParsePath("spec.ipFamilies"), Certain: primaryFamilyChanges},
			{Path: tree.MustParsePath("spec.loadBalancerClass"), When: staysLoadBalancer},
			{Path: tree.MustParsePath("spec.healthCheckNodePort"), When: keepsHealthCheckPort},
		},
	},
	{Kind: "ConfigMap"}: {
		Verbatim:  paths("data", "binaryData"),
		Immutable: exact(markedImmutable, "data", "binaryData", "immutable"),
	},
	{Kind: "Secret"}: {
		Normalize:    foldStringData,
		Aliases:      map[string]string{"stringData": "data"},
		Confidential: paths("data[*]", "stringData[*]"),
		Verbatim:     paths("data"),
		Immutable:    append(exact(markedImmutable, "data", "immutable"), fixed("type")...),
	},
	{Kind: "PersistentVolumeClaim"}: {
		Assigned: paths("spec.volumeName", "spec.storageClassName"),
		Immutable: fixed("spec.accessModes", "spec.selector", "spec.storageClassName", "spec.volumeMode", "spec.volumeName",
			"spec.dataSource", "spec.dataSourceRef"),
		Data: always("the data on its volume"),
	},
	{Kind: "PersistentVolume"}: {Assigned: paths("spec.claimRef"), Data: always("the data on the volume")},
	{Kind: "Namespace"}:        {Stage: Definitions, Data: always("everything in the namespace"), IsRetained: true},

	{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshot"}:                  snapshot,
	{Group: "snapshot.storage.k8s.io", Kind: "VolumeSnapshotContent"}:           snapshot,
	{Group: "groupsnapshot.storage.k8s.io", Kind: "VolumeGroupSnapshot"}:        snapshot,
	{Group: "groupsnapshot.storage.k8s.io", Kind: "VolumeGroupSnapshotContent"}: snapshot,

	{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}:      {GovernsWorkloads: true},
	{Group: "autoscaling.k8s.io", Kind: "VerticalPodAutoscaler"}: {GovernsWorkloads: true},
	{Group: "keda.sh", Kind: "ScaledObject"}:                     {GovernsWorkloads: true},
	{Group: "policy", Kind: "PodDisruptionBudget"}:               {GovernsWorkloads: true},

	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}: {
		Stage:      Definitions,
		Normalize:  dropPlaceholderBundle("spec.conversion.webhook.clientConfig"),
		Data:       always("every resource of its kind"),
		IsRetained: true,
	},
	{Group: "rbac.authorization.k8s.io", Kind: "RoleBinding"}:        {Immutable: fixed("roleRef")},
	{Group: "rbac.authorization.k8s.io", Kind: "ClusterRoleBinding"}: {Immutable: fixed("roleRef")},
	{Group: "scheduling.k8s.io", Kind: "PriorityClass"}:              {Immutable: fixed("value", "preemptionPolicy")},
	{Group: "networking.k8s.io", Kind: "Ingress"}:                    {MayHaveController: true, SetOnCreate: paths("spec.ingressClassName")},
	{Group: "networking.k8s.io", Kind: "IngressClass"}:               {Immutable: fixed("spec.controller")},
	{Group: "discovery.k8s.io", Kind: "EndpointSlice"}:               {Immutable: fixed("addressType")},
	{Group: "node.k8s.io", Kind: "RuntimeClass"}:                     {Immutable: fixed("handler")},
	{Group: "storage.k8s.io", Kind: "CSIDriver"}:                     {Immutable: fixed("spec.attachRequired", "spec.volumeLifecycleModes")},
	{Group: "storage.k8s.io", Kind: "StorageClass"}: {
		Immutable: append(fixed("provisioner", "reclaimPolicy", "volumeBindingMode"), exact(nil, "parameters")...),
	},

	{Kind: "ServiceAccount"}:                                  leader,
	{Group: "rbac.authorization.k8s.io", Kind: "Role"}:        leader,
	{Group: "rbac.authorization.k8s.io", Kind: "ClusterRole"}: leader,

	{Group: "admissionregistration.k8s.io", Kind: "MutatingWebhookConfiguration"}:     webhooks,
	{Group: "admissionregistration.k8s.io", Kind: "ValidatingWebhookConfiguration"}:   webhooks,
	{Group: "admissionregistration.k8s.io", Kind: "MutatingAdmissionPolicyBinding"}:   extension,
	{Group: "admissionregistration.k8s.io", Kind: "ValidatingAdmissionPolicyBinding"}: extension,
	{Group: "apiregistration.k8s.io", Kind: "APIService"}:                             {Stage: Extensions, Normalize: dropPlaceholderBundle("spec")},

	{Group: "cert-manager.io", Kind: "Certificate"}:                      podInput,
	{Group: "cert-manager.io", Kind: "Issuer"}:                           podInput,
	{Group: "cert-manager.io", Kind: "ClusterIssuer"}:                    podInput,
	{Group: "external-secrets.io", Kind: "ExternalSecret"}:               podInput,
	{Group: "external-secrets.io", Kind: "SecretStore"}:                  podInput,
	{Group: "external-secrets.io", Kind: "ClusterSecretStore"}:           podInput,
	{Group: "bitnami.com", Kind: "SealedSecret"}:                         podInput,
	{Group: "secrets-store.csi.x-k8s.io", Kind: "SecretProviderClass"}:   podInput,
	{Group: "k8s.cni.cncf.io", Kind: "NetworkAttachmentDefinition"}:      podInput,
	{Group: "security.openshift.io", Kind: "SecurityContextConstraints"}: podInput,
}

func paths(texts ...string) []tree.Path {
	parsed := make([]tree.Path, len(texts))
	for i, text := range texts {
		parsed[i] = tree.MustParsePath(text)
	}
	return parsed
}

// fixed returns rules for immutable fields in which the server may fill in defaults.
func fixed(texts ...string) []Immutable {
	rules := make([]Immutable, len(texts))
	for i, path := range paths(texts...) {
		rules[i].Path = path
	}
	return rules
}

// exact returns rules for immutable fields to which the server adds nothing, so that a key which we leave out is a change.
func exact(when func(want, live *tree.Node) bool, texts ...string) []Immutable {
	rules := fixed(texts...)
	for i := range rules {
		rules[i].When, rules[i].Exact = when, true
	}
	return rules
}

func always(what string) func(*tree.Node) string { return func(*tree.Node) string { return what } }

func markedImmutable(_, live *tree.Node) bool { return live.Get("immutable").Value() == "true" }
