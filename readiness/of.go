package readiness

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// Of judges obj, typed or unstructured, by its own spec and status. It sends no
// request and does not modify obj. Unless obj is nil, the message of a status
// that is not ready starts with "Kind namespace/name: ".
//
// Workloads, Jobs, Pods, Services, Ingresses, volumes and their claims,
// PodDisruptionBudgets, HorizontalPodAutoscalers, Namespaces, Nodes,
// CustomResourceDefinitions and APIServices each have a rule. Other built-in
// kinds, such as ConfigMaps, are Ready as they are. There are also rules for the
// Gateway API, the Prometheus operator, Istio, OpenShift Routes, volume snapshots
// and VerticalPodAutoscalers.
//
// Any other custom resource is ready when its Ready condition is True of the
// current generation and nothing objects, as Synced=False or Paused=True does.
// It is Failed when a condition or its phase names a failure. For one that has neither
// Ready nor Reconciling, see [ByConvention]. An object that is being deleted is never ready.
//
// Of is only as fresh as obj. After a write, pass the server's reply and not a
// copy from a cache, which may still show the previous generation as rolled out.
func Of(obj client.Object) Status {
	return check(obj, judge)
}

// check judges obj by r, unless it is nil or being deleted, and names it in the message.
func check(obj client.Object, r rule) Status {
	if kube.IsNil(obj) {
		return Waiting(ReasonNotFound, "the object is nil")
	}
	if obj.GetDeletionTimestamp() != nil {
		return about(obj, terminating())
	}
	return about(obj, r(obj))
}

// A rule judges an object that is neither nil nor being deleted. Its messages
// do not name the object.
type rule func(client.Object) Status

var (
	deploymentKind  = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	daemonSetKind   = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	statefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	jobKind         = schema.GroupKind{Group: "batch", Kind: "Job"}
	serviceKind     = schema.GroupKind{Kind: "Service"}
	ingressKind     = schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}
	claimKind       = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	podKind         = schema.GroupKind{Kind: "Pod"}
)

// rules holds the kinds of k8s.io/api that have something to wait for.
var rules = map[schema.GroupKind]rule{
	deploymentKind:  typed(deployment),
	daemonSetKind:   typed(daemonSet),
	statefulSetKind: typed(statefulSet),
	jobKind:         typed(job),
	serviceKind:     typed(service),
	ingressKind:     typed(ingress),
	claimKind:       typed(claim),
	podKind:         typed(pod),

	{Group: "apps", Kind: "ReplicaSet"}:                     typed(replicaSet),
	{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}: reported(horizontalAutoscaler),
	{Group: "policy", Kind: "PodDisruptionBudget"}:          typed(disruptionBudget),
	{Kind: "Namespace"}:                                     typed(namespace),
	{Kind: "Node"}:                                          conditionTrue("Ready"),
	{Kind: "PersistentVolume"}:                              typed(volume),
	{Kind: "ReplicationController"}:                         typed(replicationController),
}

func judge(obj client.Object) Status { return judgeWith(obj, customResource) }

// judgeWith uses the rule of obj's kind, or otherwise if the kind is not known.
func judgeWith(obj client.Object, otherwise rule) Status {
	// The workloads are judged on every reconcile, so they skip the look-ups.
	switch o := obj.(type) {
	case *appsv1.Deployment:
		return deployment(o)
	case *appsv1.DaemonSet:
		return daemonSet(o)
	case *appsv1.StatefulSet:
		return statefulSet(o)
	}
	r, isKnown := ruleFor(obj)
	switch {
	case !isKnown:
		r = otherwise
	case r == nil:
		return exists(obj)
	}
	if _, ok := obj.(*metav1.PartialObjectMetadata); ok {
		return Waiting(ReasonUnknown, "metadata alone does not show readiness; read the whole object")
	}
	return r(obj)
}

// ruleFor returns the rule of obj's kind, which is nil for a known kind that has nothing to wait for.
func ruleFor(obj client.Object) (r rule, isKnown bool) {
	kind, isBuiltIn := kube.KindWithoutScheme(obj)
	switch {
	case isBuiltIn:
		return rules[kind], true
	case kind == kube.CRDKind:
		return reported(definition), true
	case kind == kube.APIServiceKind:
		return conditionTrue("Available"), true
	}
	r, isKnown = knownKinds[kind.Group][kind.Kind]
	return r, isKnown
}

// typed makes a rule of a function that takes a Go type, converting other objects to it.
func typed[T any](r func(*T) Status) rule {
	return func(obj client.Object) Status {
		t, err := as[T](withoutBulk(obj))
		if err != nil {
			return malformed(err)
		}
		return r(t)
	}
}

func exists(client.Object) Status { return ready("exists") }

func terminating() Status { return Waiting(ReasonTerminating, "is being deleted") }

func notObserved() Status {
	return Waiting(ReasonNotObserved, "its controller has not seen the latest change yet")
}

func malformed(err error) Status {
	return Waiting(ReasonUnknown, "does not have the expected shape: "+err.Error())
}

// detailed appends those details that are not empty.
func detailed(message string, details ...string) string {
	for _, detail := range details {
		if detail != "" {
			message += ": " + detail
		}
	}
	return message
}
