// Package v1 is the API of the example operator.
//
// +groupName=workloadkit.example.com
// +kubebuilder:object:generate=true
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of App.
var GroupVersion = schema.GroupVersion{Group: "workloadkit.example.com", Version: "v1"}

// AddToScheme registers App and AppList.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &App{}, &AppList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
