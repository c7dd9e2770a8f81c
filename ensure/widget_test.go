package ensure_test

import (
	"sync"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

type (
	Widget        = fixture.Widget
	WidgetList    = fixture.WidgetList
	WidgetSpec    = fixture.WidgetSpec
	WidgetOptions = fixture.WidgetOptions
	WidgetPart    = fixture.WidgetPart
)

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

var testScheme = fixture.Scheme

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
            x-kubernetes-validations:
            - {rule: "!has(oldSelf.serial) || has(self.serial)", message: serial is immutable, fieldPath: .serial}
            properties:
              region: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
              serial: {type: string}
              values: {type: object, x-kubernetes-preserve-unknown-fields: true}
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

var widgetsInstalled sync.Map // *cluster.Cluster to *sync.Once

func installWidgets(t *testing.T, env *cluster.Env) {
	once, _ := widgetsInstalled.LoadOrStore(env.Cluster, &sync.Once{})
	once.(*sync.Once).Do(func() { env.InstallCRDs(t, widgetCRD(t), fixture.CRD(fixture.ShopKind)) })
}
