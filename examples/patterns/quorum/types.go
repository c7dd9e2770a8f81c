package quorum

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// +kubebuilder:object:root=true

// Store is a database whose members elect a leader, and serve while most of them are up.
type Store struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status,omitzero"`
}

// +kubebuilder:object:generate=true

type Spec struct {
	Image    string `json:"image"`
	Replicas int32  `json:"replicas"`
	// TLSSecret holds the members' certificate, which they read when they start.
	TLSSecret string `json:"tlsSecret"`
}

// +kubebuilder:object:generate=true

type Status struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Leaving is the member that is being decommissioned.
	Leaving    string             `json:"leaving,omitempty"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// +kubebuilder:object:root=true

type StoreList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Store `json:"items"`
}

// GroupVersion is that of Store.
var GroupVersion = schema.GroupVersion{Group: "quorum.example.com", Version: "v1"}

func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Store{}, &StoreList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
