package addressclaim

//go:generate controller-gen object paths=.

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// +kubebuilder:object:root=true

// Endpoint is something that needs one address for life, such as a cluster's control plane.
type Endpoint struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status,omitzero"`
}

// +kubebuilder:object:generate=true

type Spec struct {
	// Host is set by the user, or else once by the controller.
	Host string `json:"host,omitempty"`
	// PoolName names an IPPool in the same namespace.
	PoolName string `json:"poolName,omitempty"`
	// PoolLabels chooses a pool if none is named. Empty means any.
	PoolLabels map[string]string `json:"poolLabels,omitempty"`
}

// +kubebuilder:object:generate=true

type Status struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// +kubebuilder:object:root=true

type EndpointList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Endpoint `json:"items"`
}

func AddToScheme(scheme *runtime.Scheme) error {
	version := schema.GroupVersion{Group: "addressclaim.example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &Endpoint{}, &EndpointList{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}
