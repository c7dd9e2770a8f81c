package ensure

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// scope reports whether a kind has namespaces. That is not known for a kind that
// the client's RESTMapper lacks, as it does one that is not installed. If discovery
// fails, that is an error: an object under the wrong name would be pruned.
func (e *Ensurer) scope(gvk schema.GroupVersionKind) (namespaced, known bool, err error) {
	cached, ok := e.namespaced.Load(gvk.GroupKind())
	if ok {
		return cached.(bool), true, nil
	}
	mapper := e.client.RESTMapper()
	if kube.IsNil(mapper) {
		return false, false, nil
	}
	namespaced, err = apiutil.IsGVKNamespaced(gvk, mapper)
	if meta.IsNoMatchError(err) {
		return false, false, nil
	}
	if err != nil {
		return false, false, fmt.Errorf("looking up its kind: %w", err)
	}
	e.namespaced.Store(gvk.GroupKind(), namespaced)
	return namespaced, true, nil
}

// servedVersions returns none if a kind is not installed. outdated says that the
// RESTMapper has just named a version that the server no longer has.
func (e *Ensurer) servedVersions(kind schema.GroupKind, outdated bool) ([]string, error) {
	mapper := e.client.RESTMapper()
	if kube.IsNil(mapper) {
		return nil, nil
	}
	if outdated {
		// controller-runtime's mapper has no reset, but reloads a group when it is asked for
		// a kind that it lacks. The first time it drops what is gone, and the second it finds what is new.
		for range 2 {
			_, err := mapper.RESTMappings(schema.GroupKind{Group: kind.Group, Kind: "NoSuchKind"})
			if err != nil && !meta.IsNoMatchError(err) {
				return nil, fmt.Errorf("looking up its kind: %w", err)
			}
		}
	}
	mappings, err := mapper.RESTMappings(kind)
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("looking up its kind: %w", err)
	}
	var versions []string
	for _, mapping := range mappings {
		versions = append(versions, mapping.GroupVersionKind.Version)
	}
	return versions, nil
}
