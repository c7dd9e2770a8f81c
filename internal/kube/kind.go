package kube

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// These two kinds are part of Kubernetes, but their Go types live in server
// modules that importers should not have to link. They do not count as built in.
var (
	CRDKind        = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	APIServiceKind = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}
)

// BuiltIn returns a scheme with the kinds of k8s.io/api alone. It is not
// client-go's own, because programs add their custom resources to that one.
var BuiltIn = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	utilruntime.Must(clientgoscheme.AddToScheme(scheme))
	return scheme
})

// builtInKinds holds whole kinds rather than groups, so that a misspelt or a
// newer kind is not taken for one that is known.
var builtInKinds = sync.OnceValue(func() map[schema.GroupKind]bool {
	kinds := map[schema.GroupKind]bool{}
	for kind := range BuiltIn().AllKnownTypes() {
		kinds[kind.GroupKind()] = true
	}
	return kinds
})

// BuiltInType returns the Go type of a built-in kind, or nil.
func BuiltInType(gvk schema.GroupVersionKind) reflect.Type {
	t := BuiltIn().AllKnownTypes()[gvk]
	if !IsBuiltInType(t) { // the scheme also has options, such as ListOptions
		return nil
	}
	return t
}

// IsBuiltInType reports whether t is declared in k8s.io/api.
func IsBuiltInType(t reflect.Type) bool {
	return t != nil && strings.HasPrefix(t.PkgPath(), "k8s.io/api/")
}

// KindOf looks obj up in a client's scheme. Its error gives the way out.
func KindOf(obj runtime.Object, scheme *runtime.Scheme) (schema.GroupVersionKind, error) {
	gvk, err := apiutil.GVKForObject(obj, scheme)
	if runtime.IsNotRegisteredError(err) {
		return gvk, fmt.Errorf("%T is not in the client's scheme; call its package's AddToScheme: %w", obj, err)
	}
	if err != nil {
		return gvk, fmt.Errorf("cannot tell its kind; set apiVersion and kind: %w", err)
	}
	return gvk, nil
}

// KindWithoutScheme is KindOf for callers that have no client. The group is empty
// for a typed custom resource without TypeMeta, unless packageGroups has it.
func KindWithoutScheme(obj runtime.Object) (kind schema.GroupKind, isBuiltIn bool) {
	declared := obj.GetObjectKind().GroupVersionKind().GroupKind()
	switch obj.(type) {
	case *appsv1.Deployment: // the most common kind skips the look-ups
		return schema.GroupKind{Group: appsv1.GroupName, Kind: "Deployment"}, true
	case runtime.Unstructured, *metav1.PartialObjectMetadata:
		return declared, builtInKinds()[declared]
	}

	goType := reflect.Indirect(reflect.ValueOf(obj)).Type()
	switch {
	case IsBuiltInType(goType):
		kinds, _, err := BuiltIn().ObjectKinds(obj)
		if err == nil {
			return kinds[0].GroupKind(), true
		}
	case strings.HasPrefix(goType.PkgPath(), "k8s.io/apiextensions-apiserver/") && goType.Name() == CRDKind.Kind:
		return CRDKind, false
	case strings.HasPrefix(goType.PkgPath(), "k8s.io/kube-aggregator/") && goType.Name() == APIServiceKind.Kind:
		return APIServiceKind, false
	}
	if declared.Kind == "" {
		declared.Kind = goType.Name()
		declared.Group = cmp.Or(declared.Group, groupOfPackage(goType.PkgPath()))
	}
	return declared, false
}

// packageGroups gives the API group of well-known custom resources by where their
// Go types are declared, so that this module need not import them. A path leaves
// out the last element, which is the API version, and the module's major version.
var packageGroups = map[string]string{
	"sigs.k8s.io/gateway-api/apis":  "gateway.networking.k8s.io",
	"sigs.k8s.io/gateway-api/apisx": "gateway.networking.x-k8s.io",

	"github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring": "monitoring.coreos.com",

	"github.com/openshift/api/route": "route.openshift.io",

	"istio.io/client-go/pkg/apis/networking": "networking.istio.io",
	"istio.io/client-go/pkg/apis/security":   "security.istio.io",
	"istio.io/client-go/pkg/apis/telemetry":  "telemetry.istio.io",
	"istio.io/client-go/pkg/apis/extensions": "extensions.istio.io",

	"github.com/kubernetes-csi/external-snapshotter/client/apis/volumesnapshot":      "snapshot.storage.k8s.io",
	"github.com/kubernetes-csi/external-snapshotter/client/apis/volumegroupsnapshot": "groupsnapshot.storage.k8s.io",

	"k8s.io/autoscaler/vertical-pod-autoscaler/pkg/apis/autoscaling.k8s.io": "autoscaling.k8s.io",
}

var majorVersion = regexp.MustCompile(`/v[0-9]+/`)

func groupOfPackage(pkgPath string) string {
	return packageGroups[majorVersion.ReplaceAllLiteralString(path.Dir(pkgPath), "/")]
}
