package ensure

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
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
	if kube.IsNil(mapper) || e.isKnownUnserved(gvk) {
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

// lookUpEvery is how long a kind is taken for not installed. Each look-up is a request or two.
const lookUpEvery = time.Minute

// unservedKinds has the kinds that the server was found not to have, so that an optional one costs nothing in most reconciles.
type unservedKinds struct {
	mu    sync.Mutex
	kinds map[schema.GroupVersionKind]unservedKind
}

type unservedKind struct {
	lookedUp        time.Time
	hasOtherVersion bool
}

func (u *unservedKinds) forget(gvk schema.GroupVersionKind) {
	u.mu.Lock()
	defer u.mu.Unlock()
	maps.DeleteFunc(u.kinds, func(known schema.GroupVersionKind, _ unservedKind) bool { return known.GroupKind() == gvk.GroupKind() })
}

func (u *unservedKinds) nextLookUp(gvk schema.GroupVersionKind) time.Time {
	u.mu.Lock()
	defer u.mu.Unlock()
	known, isUnserved := u.kinds[gvk]
	if !isUnserved {
		return time.Now().Add(lookUpEvery)
	}
	return known.lookedUp.Add(lookUpEvery)
}

// unservedKind looks a kind up again if that is due.
func (e *Ensurer) unservedKind(gvk schema.GroupVersionKind) (unservedKind, bool) {
	e.unserved.mu.Lock()
	known, isUnserved := e.unserved.kinds[gvk]
	isDue := isUnserved && time.Since(known.lookedUp) >= lookUpEvery
	if isDue {
		known.lookedUp = time.Now()
		e.unserved.kinds[gvk] = known
	}
	e.unserved.mu.Unlock()
	if !isDue {
		return known, isUnserved
	}
	_, err := e.client.RESTMapper().RESTMapping(gvk.GroupKind(), gvk.Version)
	if meta.IsNoMatchError(err) {
		return known, true
	}
	e.unserved.forget(gvk)
	return unservedKind{}, false
}

func (e *Ensurer) isKnownUnserved(gvk schema.GroupVersionKind) bool {
	_, isUnserved := e.unservedKind(gvk)
	return isUnserved
}

func (e *Ensurer) isKnownUninstalled(gvk schema.GroupVersionKind) bool {
	known, isUnserved := e.unservedKind(gvk)
	return isUnserved && !known.hasOtherVersion
}

// noteNotServed takes an error for which isNotServed is true, and returns the versions that are served.
func (e *Ensurer) noteNotServed(gvk schema.GroupVersionKind, cause error) ([]string, error) {
	versions, err := e.servedVersions(gvk, apierrors.IsNotFound(cause))
	if err != nil || kube.IsNil(e.client.RESTMapper()) || slices.Contains(versions, gvk.Version) {
		return versions, err
	}
	e.unserved.mu.Lock()
	defer e.unserved.mu.Unlock()
	if e.unserved.kinds == nil {
		e.unserved.kinds = map[schema.GroupVersionKind]unservedKind{}
	}
	e.unserved.kinds[gvk] = unservedKind{lookedUp: time.Now(), hasOtherVersion: len(versions) > 0}
	return versions, nil
}

// servedVersions returns none if a kind is not installed. outdated says that the
// RESTMapper has just named a version that the server no longer has.
func (e *Ensurer) servedVersions(gvk schema.GroupVersionKind, outdated bool) ([]string, error) {
	mapper := e.client.RESTMapper()
	if kube.IsNil(mapper) {
		return nil, nil
	}
	if outdated {
		// controller-runtime's mapper has no reset, but reloads when it is asked for a kind that it
		// lacks. Asked for the version, it drops what is gone. Asked for any, it finds what is new.
		for _, versions := range [][]string{{gvk.Version}, nil} {
			_, err := mapper.RESTMappings(schema.GroupKind{Group: gvk.Group, Kind: "NoSuchKind"}, versions...)
			if err != nil && !meta.IsNoMatchError(err) {
				return nil, fmt.Errorf("looking up its kind: %w", err)
			}
		}
	}
	mappings, err := mapper.RESTMappings(gvk.GroupKind())
	if err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("looking up its kind: %w", err)
	}
	var versions []string
	for _, mapping := range mappings {
		versions = append(versions, mapping.GroupVersionKind.Version)
	}
	return versions, nil
}
