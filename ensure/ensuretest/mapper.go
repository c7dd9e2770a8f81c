package ensuretest

import (
	"errors"
	"fmt"
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// clusterScoped is read off the clientset, so that it keeps up with client-go:
// CoreV1().Nodes() takes no namespace, and CoreV1().Pods(namespace) does.
var clusterScoped = sync.OnceValue(func() map[schema.GroupKind]bool {
	scoped := map[schema.GroupKind]bool{kube.CRDKind: true, kube.APIServiceKind: true}
	clientset := reflect.TypeFor[kubernetes.Interface]()
	for i := range clientset.NumMethod() {
		group := clientset.Method(i).Type.Out(0)
		for j := range group.NumMethod() {
			getter := group.Method(j).Type
			if getter.NumIn() > 0 || getter.NumOut() != 1 {
				continue
			}
			if create, ok := getter.Out(0).MethodByName("Create"); ok {
				kinds, _, _ := kube.BuiltIn().ObjectKinds(reflect.New(create.Type.Out(0).Elem()).Interface().(runtime.Object))
				for _, kind := range kinds {
					scoped[kind.GroupKind()] = true
				}
			}
		}
	}
	return scoped
})

// mapper knows the kinds of the schemes, and learns any other custom kind when asked for it.
type mapper struct {
	meta.RESTMapper // of the schemes; it never changes

	mu      sync.Mutex
	cluster map[schema.GroupKind]bool // custom kinds without namespaces
	served  map[schema.GroupVersionResource]schema.GroupVersionKind
}

func newMapper(scheme *runtime.Scheme) *mapper {
	versions := kube.BuiltIn().PrioritizedVersionsAllGroups()
	for _, version := range scheme.PrioritizedVersionsAllGroups() {
		if !kube.BuiltIn().IsVersionRegistered(version) {
			versions = append(versions, version)
		}
	}
	known := meta.NewDefaultRESTMapper(versions)
	for _, s := range []*runtime.Scheme{kube.BuiltIn(), scheme} {
		for gvk, goType := range s.AllKnownTypes() {
			if reflect.PointerTo(goType).Implements(reflect.TypeFor[client.Object]()) {
				known.Add(gvk, meta.RESTScopeNamespace)
			}
		}
	}
	return &mapper{RESTMapper: known, cluster: map[schema.GroupKind]bool{}, served: map[schema.GroupVersionResource]schema.GroupVersionKind{}}
}

func (m *mapper) RESTMapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	mappings, err := m.RESTMappings(kind, versions...)
	if err != nil {
		return nil, err
	}
	return mappings[0], nil
}

func (m *mapper) RESTMappings(kind schema.GroupKind, versions ...string) ([]*meta.RESTMapping, error) {
	mappings, err := m.RESTMapper.RESTMappings(kind, versions...)
	if err != nil {
		if len(versions) == 0 || versions[0] == "" || kube.BuiltIn().IsGroupRegistered(kind.Group) {
			return nil, err
		}
		gvk := kind.WithVersion(versions[0])
		resource, _ := meta.UnsafeGuessKindToResource(gvk)
		mappings = []*meta.RESTMapping{{GroupVersionKind: gvk, Resource: resource, Scope: meta.RESTScopeNamespace}}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, mapping := range mappings {
		m.served[mapping.Resource] = mapping.GroupVersionKind
		if m.cluster[kind] || clusterScoped()[kind] {
			mapping.Scope = meta.RESTScopeRoot
		}
	}
	return mappings, nil
}

// kindAt returns the kind behind a request's path, which the client got from RESTMapping.
func (m *mapper) kindAt(resource schema.GroupVersionResource) (schema.GroupVersionKind, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	gvk, ok := m.served[resource]
	return gvk, ok
}

func (m *mapper) setClusterScoped(kind schema.GroupKind) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.cluster[kind] = true
}

// identify returns the kind of an object that a test hands in.
func identify(obj client.Object, scheme *runtime.Scheme) (schema.GroupVersionKind, error) {
	if kube.IsNil(obj) {
		return schema.GroupVersionKind{}, errors.New("the object is nil")
	}
	gvk, err := kube.KindOf(obj, scheme)
	if err != nil {
		return gvk, fmt.Errorf("%q: %w", obj.GetName(), err)
	}
	return gvk, nil
}
