package configinputs

//go:generate controller-gen object paths=.

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// +kubebuilder:object:root=true

// Gateway is a Deployment with many inputs. All that it names is in its own namespace.
type Gateway struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status,omitzero"`
}

// +kubebuilder:object:generate=true

type Spec struct {
	Image string `json:"image"`
	// Backend names the Backend that must be ready first.
	Backend string `json:"backend"`

	// KeystoreSecret and TLSSecret are mounted.
	KeystoreSecret string `json:"keystoreSecret"`
	TLSSecret      string `json:"tlsSecret"`
	// CASecret must hold ca.crt. The pods read it through the API as they start.
	CASecret string `json:"caSecret"`
	// ConfigLabels chooses the ConfigMaps that they read in the same way. Empty means none.
	ConfigLabels map[string]string `json:"configLabels,omitempty"`

	// Env is added to the container "gateway", and Overrides is merged last.
	Env       []corev1.EnvVar        `json:"env,omitempty"`
	Overrides corev1.PodTemplateSpec `json:"overrides,omitzero"`
}

// +kubebuilder:object:generate=true

type Status struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// +kubebuilder:object:root=true

// Backend stands for the resource of another operator.
type Backend struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Status            Status `json:"status,omitzero"`
}

// +kubebuilder:object:root=true

type GatewayList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Gateway `json:"items"`
}

// +kubebuilder:object:root=true

type BackendList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Backend `json:"items"`
}

func AddToScheme(scheme *runtime.Scheme) error {
	version := schema.GroupVersion{Group: "configinputs.example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &Gateway{}, &GatewayList{}, &Backend{}, &BackendList{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}
