package database

//go:generate controller-gen object paths=.

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// +kubebuilder:object:root=true

// Database is a replicated database with a schema that its image migrates.
type Database struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status,omitzero"`
}

// +kubebuilder:object:generate=true

type Spec struct {
	// Image runs the members, once it has migrated the schema.
	Image    string `json:"image"`
	Replicas int32  `json:"replicas"`
	// Storage is the size of each member's volume. It can grow.
	Storage      resource.Quantity `json:"storage"`
	StorageClass *string           `json:"storageClass,omitempty"`
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Paused leaves everything as it is. The conditions go on telling how it fares.
	Paused bool `json:"paused,omitempty"`
}

// +kubebuilder:object:generate=true

type Status struct {
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Migrated is the last image whose migration has succeeded.
	Migrated   string             `json:"migrated,omitempty"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// +kubebuilder:object:root=true

type DatabaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Database `json:"items"`
}

func AddToScheme(scheme *runtime.Scheme) error {
	version := schema.GroupVersion{Group: "database.example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &Database{}, &DatabaseList{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}
