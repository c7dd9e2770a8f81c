package switchover

//go:generate controller-gen object paths=.

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// +kubebuilder:object:root=true

// Server is a service that must never run twice.
type Server struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status,omitzero"`
}

type Spec struct {
	Image string `json:"image"`
	// Distributed runs one pod on each node, in place of one in all. It needs a Database.
	Distributed bool `json:"distributed,omitempty"`
	// Database names a Database in the same namespace.
	Database string `json:"database,omitempty"`
	TLS      bool   `json:"tls,omitempty"`
}

// +kubebuilder:object:generate=true

type Status struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// +kubebuilder:object:root=true

// Database stands for the resource of another operator.
type Database struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Status            Status `json:"status,omitzero"`
}

// +kubebuilder:object:root=true

type ServerList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Server `json:"items"`
}

// +kubebuilder:object:root=true

type DatabaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Database `json:"items"`
}

func AddToScheme(scheme *runtime.Scheme) error {
	version := schema.GroupVersion{Group: "switchover.example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &Server{}, &ServerList{}, &Database{}, &DatabaseList{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}
