package tree

import (
	"reflect"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// serverTypes has the kinds of Kubernetes that are not in k8s.io/api. With their
// Go types, an unstructured object of these kinds behaves as a typed one does.
var serverTypes = map[schema.GroupVersionKind]reflect.Type{
	kube.CRDKind.WithVersion("v1"):        reflect.TypeFor[apiextensionsv1.CustomResourceDefinition](),
	kube.APIServiceKind.WithVersion("v1"): reflect.TypeFor[apiService](),
}

// apiService stands in for a type of k8s.io/kube-aggregator, a module that importers should not need.
type apiService struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		Service *struct {
			Namespace string `json:"namespace,omitempty"`
			Name      string `json:"name,omitempty"`
			Port      *int32 `json:"port,omitempty"`
		} `json:"service,omitempty"`
		Group                 string `json:"group,omitempty"`
		Version               string `json:"version,omitempty"`
		InsecureSkipTLSVerify bool   `json:"insecureSkipTLSVerify,omitempty"`
		CABundle              []byte `json:"caBundle,omitempty"`
		GroupPriorityMinimum  int32  `json:"groupPriorityMinimum"`
		VersionPriority       int32  `json:"versionPriority"`
	} `json:"spec,omitempty"`
}
