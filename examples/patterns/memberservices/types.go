package memberservices

//go:generate controller-gen object paths=.

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// +kubebuilder:object:root=true

// Cluster is a database cluster.
type Cluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status,omitzero"`
}

// +kubebuilder:object:generate=true

type Spec struct {
	Members []Member `json:"members,omitempty"`
	// Headless adds a Service whose name resolves to the pods of all members.
	Headless bool `json:"headless,omitempty"`
	// IPv6 moves the Services to IPv6. Turning it off does not move them back.
	IPv6 bool `json:"ipv6,omitempty"`
	// Port is the port of Services that are yet to be created.
	Port int32 `json:"port"`

	// Selector is added to each Service's selector, and Labels and Annotations to its metadata.
	Selector    map[string]string `json:"selector,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

type Member struct {
	Name string `json:"name"`
	// Draining says that its data is being moved off, so its Service must stay as it is.
	Draining bool `json:"draining,omitempty"`
}

// +kubebuilder:object:generate=true

type Status struct {
	// IPs has the cluster IP of each member's Service, by the member's name.
	IPs        map[string]string  `json:"ips,omitempty"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// +kubebuilder:object:root=true

type ClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Cluster `json:"items"`
}

func AddToScheme(scheme *runtime.Scheme) error {
	version := schema.GroupVersion{Group: "memberservices.example.com", Version: "v1"}
	scheme.AddKnownTypes(version, &Cluster{}, &ClusterList{})
	metav1.AddToGroupVersion(scheme, version)
	return nil
}
