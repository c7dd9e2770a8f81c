package v1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

const (
	// ConditionReady is True once the App's current generation has rolled out.
	ConditionReady = "Ready"
	// ReasonInvalidPodTemplate means that spec.podTemplate cannot be merged.
	ReasonInvalidPodTemplate = "InvalidPodTemplate"
)

// App runs an image, with its config files and a Service for its ports.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([-a-z0-9]{0,61}[a-z0-9])?$')",message="an App's name is also its Service's: use at most 63 lower-case letters, digits and dashes, starting with a letter"
// +kubebuilder:printcolumn:name=Mode,type=string,JSONPath=`.spec.mode`
// +kubebuilder:printcolumn:name=Image,type=string,JSONPath=`.spec.image`
// +kubebuilder:printcolumn:name=Ready,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name=Reason,type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name=Age,type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name=Message,type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type App struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   AppSpec   `json:"spec"`
	Status AppStatus `json:"status,omitempty"`
}

// Mode is the kind of workload that runs an App's pods.
//
// +kubebuilder:validation:Enum=Deployment;DaemonSet
type Mode string

const (
	ModeDeployment Mode = "Deployment"
	ModeDaemonSet  Mode = "DaemonSet"
)

// AppSpec says what to run.
type AppSpec struct {
	// Image is the image of the container "app".
	//
	// +kubebuilder:validation:MinLength=1
	Image string `json:"image"`

	// Mode is Deployment or DaemonSet. On a switch, the old workload serves until the new one is ready.
	//
	// +kubebuilder:default=Deployment
	Mode Mode `json:"mode,omitempty"`

	// Replicas is the number of a Deployment's pods. If unset, it starts at one and is
	// left to others, such as an autoscaler. A DaemonSet ignores it.
	//
	// +kubebuilder:validation:Minimum=0
	Replicas *int32 `json:"replicas,omitempty"`

	// Files maps file names to their content. They are mounted in /etc/app, and a change restarts the pods.
	Files map[string]string `json:"files,omitempty"`

	// Ports are what the container listens on. An App without ports has no Service.
	//
	// +listType=map
	// +listMapKey=name
	Ports []Port `json:"ports,omitempty"`

	// PodTemplate is a partial pod template that is merged onto the operator's own.
	// Lists merge by key, and "$patch: delete" removes. The pods restart when a Secret
	// or ConfigMap that it refers to changes.
	//
	// +kubebuilder:pruning:PreserveUnknownFields
	PodTemplate *runtime.RawExtension `json:"podTemplate,omitempty"`
}

// Port is a port of the container, and of the Service.
type Port struct {
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:Pattern=`^[a-z][a-z0-9]*(-[a-z0-9]+)*$`
	Name string `json:"name"`

	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`

	// Protocol is TCP if unset.
	//
	// +kubebuilder:validation:Enum=TCP;UDP;SCTP
	Protocol corev1.Protocol `json:"protocol,omitempty"`
}

// AppStatus is what the operator has observed.
type AppStatus struct {
	// ObservedGeneration is the generation that the conditions are about.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions holds Ready, whose message says what the App is waiting for.
	//
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// AppList is a list of Apps.
//
// +kubebuilder:object:root=true
type AppList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []App `json:"items"`
}
