package ensure_test

import (
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/ensure"
)

const sourceDefinition = `
metadata: {name: sources.exclusion.example.com}
spec:
  group: exclusion.example.com
  names: {kind: Source, plural: sources}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            x-kubernetes-validations:
            - {rule: "!(has(self.git) && has(self.s3))", message: only one of git and s3}
            - {rule: "!(has(self.git) && has(self.region))", message: region is for s3}
            - {rule: "!has(self.ttl) || self.mode == 'Cached'", message: ttl is for Cached}
            properties:
              git: {type: object, properties: {url: {type: string}}}
              s3: {type: object, properties: {bucket: {type: string}}}
              region: {type: string}
              note: {type: string}
              mode: {type: string, enum: [Direct, Cached], default: Direct}
              ttl: {type: string}
              ref:
                type: object
                oneOf: [{required: [branch]}, {required: [tag]}]
                properties: {branch: {type: string}, tag: {type: string}}
`

func TestExclusionInACustomResourceNamesTheWayOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	crd := &apiextensionsv1.CustomResourceDefinition{}
	must(t, yaml.UnmarshalStrict([]byte(sourceDefinition), crd))
	w.InstallCRDs(t, crd)

	for name, test := range map[string]struct {
		created, edited, desired string
		inTheWay                 string // empty if the fault is in the desired object
	}{
		"a rule":                 {"{git: {url: a}}", "{s3: {bucket: b}}", "{git: {url: a}}", "spec.s3"},
		"oneOf":                  {"{ref: {branch: a}}", "{ref: {tag: b}}", "{ref: {branch: a}}", "spec.ref.tag"},
		"a discriminator":        {"{mode: Direct}", "{mode: Cached, ttl: 1m}", "{mode: Direct}", "spec.ttl"},
		"beside a harmless edit": {"{git: {url: a}}", "{s3: {bucket: b}, note: c}", "{git: {url: a}}", "spec.s3"},
		"two fields":             {"{git: {url: a}}", "{s3: {bucket: b}, region: c}", "{git: {url: a}}", "spec.region, spec.s3"},
		"our own mistake":        {"{mode: Direct}", "{mode: Direct, note: c}", "{mode: Typo}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			source := func(spec string) *unstructured.Unstructured {
				u := &unstructured.Unstructured{}
				must(t, yaml.Unmarshal([]byte("{apiVersion: exclusion.example.com/v1, kind: Source, spec: "+spec+"}"), u))
				return with(u, rename)
			}
			desired := source(test.desired)
			w.ensure(source(test.created), ensure.Created)
			w.edit(editor, desired, func(o client.Object) {
				o.(*unstructured.Unstructured).Object["spec"] = source(test.edited).Object["spec"]
			})
			before := w.live(desired).GetResourceVersion()

			_, err := w.try(desired)
			equal(t, "is Invalid", true, apierrors.IsInvalid(err))
			equal(t, "version", before, w.live(desired).GetResourceVersion())
			if test.inTheWay == "" {
				equal(t, "blames another manager", false, strings.Contains(err.Error(), editor))
				return
			}
			wayOut := []string{"Source " + w.Namespace + "/", "beside " + test.inTheWay + ", set by kubectl-edit", `ensure.TakeOverFrom("kubectl-edit")`}
			mentions(t, err, wayOut...)
			mentions(t, w.planFor(desired).Err, wayOut...)
			w.ensure(desired, ensure.Repaired, ensure.TakeOverFrom(editor))
			w.equalsFreshCreate(desired)
		})
	}
}
