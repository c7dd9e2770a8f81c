package ensure_test

import (
	"encoding/json"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

// Widget is a custom resource with one of everything that a schema can say about merging.
type Widget struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec WidgetSpec `json:"spec"`
}

type WidgetSpec struct {
	ID       string                  `json:"id,omitempty"`
	Color    string                  `json:"color,omitempty"`
	Enabled  bool                    `json:"enabled"`
	Limits   map[string]string       `json:"limits,omitempty"`
	Options  *WidgetOptions          `json:"options,omitempty"`
	Parts    []WidgetPart            `json:"parts,omitempty"`
	Tags     []string                `json:"tags,omitempty"`
	Template *corev1.PodTemplateSpec `json:"template,omitempty"`
}

type WidgetOptions struct {
	Depth int `json:"depth,omitempty"`
}

type WidgetPart struct {
	Name  string `json:"name"`
	Zone  string `json:"zone,omitempty"`
	Count int    `json:"count,omitempty"`
}

type WidgetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Widget `json:"items"`
}

func (w *Widget) DeepCopyObject() runtime.Object     { return cloneByJSON(w) }
func (w *WidgetList) DeepCopyObject() runtime.Object { return cloneByJSON(w) }

func cloneByJSON[T any](original *T) *T {
	data, err := json.Marshal(original)
	utilruntime.Must(err)
	clone := new(T)
	utilruntime.Must(json.Unmarshal(data, clone))
	return clone
}

func widget(changes ...func(*WidgetSpec)) *Widget {
	w := &Widget{ObjectMeta: web}
	for _, change := range changes {
		change(&w.Spec)
	}
	return w
}

func withTemplate(s *WidgetSpec) {
	t := template()
	s.Template = &t
}

var testScheme = func() *runtime.Scheme {
	s, version := runtime.NewScheme(), schema.GroupVersion{Group: "example.com", Version: "v1"}
	utilruntime.Must(clientgoscheme.AddToScheme(s))
	utilruntime.Must(apiextensionsv1.AddToScheme(s))
	s.AddKnownTypes(version, &Widget{}, &WidgetList{})
	metav1.AddToGroupVersion(s, version)
	return s
}()

const widgetDefinition = `
metadata: {name: widgets.example.com}
spec:
  group: example.com
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        properties:
          spec:
            type: object
            properties:
              id:
                type: string
                x-kubernetes-validations: [{rule: self == oldSelf, message: id is immutable}]
              color: {type: string, default: blue}
              enabled: {type: boolean, default: true}
              limits: {type: object, additionalProperties: {type: string}}
              options: {type: object, properties: {depth: {type: integer}}}
              tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
              parts:
                type: array
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name, zone]
                items:
                  type: object
                  required: [name]
                  properties: {name: {type: string}, zone: {type: string, default: a}, count: {type: integer}}
              template:
                type: object
                properties:
                  metadata: {type: object, properties: {labels: {type: object, additionalProperties: {type: string}}}}
                  spec:
                    type: object
                    properties:
                      containers:
                        type: array
                        x-kubernetes-list-type: map
                        x-kubernetes-list-map-keys: [name]
                        items:
                          type: object
                          required: [name]
                          properties: {name: {type: string}}
                          x-kubernetes-preserve-unknown-fields: true
`

func widgetCRD(t *testing.T) *apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{}
	must(t, yaml.UnmarshalStrict([]byte(widgetDefinition), crd))
	return crd
}

var widgetsInstalled sync.Once

func installWidgets(t *testing.T, env *cluster.Env) {
	widgetsInstalled.Do(func() { env.InstallCRDs(t, widgetCRD(t)) })
}
