package ensuretest

import (
	"errors"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	smdschema "sigs.k8s.io/structured-merge-diff/v6/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// fieldManager returns the server's own code for field ownership, set up for a request.
func (r *request) fieldManager() (*managedfields.FieldManager, error) {
	converter := builtInTypes()
	if !kube.BuiltIn().Recognizes(r.gvk) {
		var err error
		if converter, err = customTypes(); err != nil {
			return nil, err
		}
	}
	var writable map[fieldpath.APIVersion]fieldpath.Filter
	switch version := fieldpath.APIVersion(r.gvk.GroupVersion().String()); {
	case r.subresource == "status":
		writable = map[fieldpath.APIVersion]fieldpath.Filter{version: fieldpath.NewIncludeMatcherFilter(fieldpath.MakePrefixMatcherOrDie("status"))}
	case hasStatus(r.gvk):
		writable = map[fieldpath.APIVersion]fieldpath.Filter{version: fieldpath.NewExcludeSetFilter(fieldpath.NewSet(fieldpath.MakePathOrDie("status")))}
	}
	return managedfields.NewDefaultFieldManager(converter, oneVersion{}, oneVersion{}, oneVersion{}, r.gvk, r.gvk.GroupVersion(), r.subresource, writable)
}

// own records the request's manager as the owner of whatever differs between live and next.
func (r *request) own(live, next *object) (*object, error) {
	manager, err := r.fieldManager()
	if err != nil {
		return nil, err
	}
	return manager.UpdateNoErrors(live.DeepCopy(), next, r.manager).(*object), nil
}

var builtInTypes = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(kube.BuiltIn()) })

// customTypes reads custom resources as the server does those without a schema:
// metadata is that of any object, and elsewhere maps merge and lists are atomic.
var customTypes = sync.OnceValues(func() (managedfields.TypeConverter, error) {
	sample, err := builtInTypes().ObjectToTyped(&corev1.ConfigMap{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}})
	if err != nil {
		return nil, err
	}
	configMap, _ := sample.Schema().Resolve(sample.TypeRef())
	metadata, _ := configMap.FindField("metadata")
	root := &smdschema.Map{Fields: []smdschema.StructField{metadata}, ElementType: smdschema.TypeRef{NamedType: ptr.To("__untyped_deduced_")}}
	return customType{
		TypeConverter: managedfields.NewDeducedTypeConverter(),
		root:          typed.ParseableType{Schema: sample.Schema(), TypeRef: smdschema.TypeRef{Inlined: smdschema.Atom{Map: root}}},
	}, nil
})

type customType struct {
	managedfields.TypeConverter
	root typed.ParseableType
}

func (c customType) ObjectToTyped(obj runtime.Object, opts ...typed.ValidationOptions) (*typed.TypedValue, error) {
	return c.root.FromUnstructured(obj.(*object).Object, opts...)
}

// oneVersion is the scheme of a server that stores each version of a kind by itself.
type oneVersion struct{}

var errNoConversion = errors.New("ensuretest does not convert between versions")

func (oneVersion) New(gvk schema.GroupVersionKind) (runtime.Object, error) { return blank(gvk) }
func (oneVersion) Default(runtime.Object)                                  {}
func (oneVersion) Convert(_, _, _ any) error                               { return errNoConversion }

func (oneVersion) ConvertToVersion(in runtime.Object, _ runtime.GroupVersioner) (runtime.Object, error) {
	return in, nil
}

func (oneVersion) ConvertFieldLabel(schema.GroupVersionKind, string, string) (label, value string, err error) {
	return "", "", errNoConversion
}

// blank is what a new object is compared with, to tell which fields its creator set.
func blank(gvk schema.GroupVersionKind) (_ *object, err error) {
	obj := &object{}
	if zero, unknown := kube.BuiltIn().New(gvk); unknown == nil {
		obj.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(zero)
	}
	obj.SetGroupVersionKind(gvk)
	return obj, err
}
