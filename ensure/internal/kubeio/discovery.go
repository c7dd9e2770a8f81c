package kubeio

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

// LookUpEvery is how long a kind is taken for not installed. Each look-up is a request or two.
const LookUpEvery = time.Minute

// discovery remembers the scope of each kind, and the kinds that the server was
// found not to have, so that an optional one costs nothing in most reconciles.
type discovery struct {
	isNamespaced sync.Map // schema.GroupKind to bool

	mu       sync.Mutex
	unserved map[schema.GroupVersionKind]unservedKind
	defined  map[string]time.Time // when a definition in an API group was last written
}

type unservedKind struct {
	lookedUp        time.Time
	hasOtherVersion bool
}

// Scope reports whether a kind has namespaces. That is not known for a kind that
// the client's RESTMapper lacks, as it does one that is not installed. If discovery
// fails, that is an error: an object under the wrong name would be pruned.
func (c *Cluster) Scope(kind schema.GroupVersionKind) (isNamespaced, isKnown bool, err error) {
	if cached, ok := c.discovery.isNamespaced.Load(kind.GroupKind()); ok {
		return cached.(bool), true, nil
	}
	mapper := c.Client.RESTMapper()
	if kube.IsNil(mapper) || c.IsKnownUnserved(kind) {
		return false, false, nil
	}
	isNamespaced, err = apiutil.IsGVKNamespaced(kind, mapper)
	if err != nil {
		return false, false, lookUpError(err)
	}
	c.discovery.isNamespaced.Store(kind.GroupKind(), isNamespaced)
	return isNamespaced, true, nil
}

// lookUpError is nil if the RESTMapper has only found no match.
func lookUpError(err error) error {
	if err == nil || meta.IsNoMatchError(err) {
		return nil
	}
	return fmt.Errorf("looking up its kind: %w", err)
}

// ForgetUnserved has a kind looked up again when it is next needed. It reports whether that was taken for unserved.
func (c *Cluster) ForgetUnserved(kind schema.GroupKind) bool {
	d := &c.discovery
	d.mu.Lock()
	defer d.mu.Unlock()
	before := len(d.unserved)
	maps.DeleteFunc(d.unserved, func(known schema.GroupVersionKind, _ unservedKind) bool { return known.GroupKind() == kind })
	return len(d.unserved) < before
}

// NoteDefined records that a definition of kinds in a group has been written. Discovery shows those only
// after a moment, so for a while no kind of the group is remembered as not served.
func (c *Cluster) NoteDefined(group string) {
	d := &c.discovery
	d.mu.Lock()
	defer d.mu.Unlock()
	maps.DeleteFunc(d.unserved, func(known schema.GroupVersionKind, _ unservedKind) bool { return known.Group == group })
	maps.DeleteFunc(d.defined, func(other string, _ time.Time) bool { return !d.isJustDefined(other) })
	if d.defined == nil {
		d.defined = map[string]time.Time{}
	}
	d.defined[group] = time.Now()
}

// isJustDefined needs the mutex held.
func (d *discovery) isJustDefined(group string) bool {
	return time.Since(d.defined[group]) < LookUpEvery
}

// NextLookUp returns when a kind that is not served is looked up again.
func (c *Cluster) NextLookUp(kind schema.GroupVersionKind) time.Time {
	c.discovery.mu.Lock()
	defer c.discovery.mu.Unlock()
	if known, isUnserved := c.discovery.unserved[kind]; isUnserved {
		return known.lookedUp.Add(LookUpEvery)
	}
	if c.discovery.isJustDefined(kind.Group) {
		return time.Now()
	}
	return time.Now().Add(LookUpEvery)
}

// IsKnownUnserved reports whether the server lacked this version of a kind at the last look-up.
func (c *Cluster) IsKnownUnserved(kind schema.GroupVersionKind) bool {
	_, isUnserved := c.unservedKind(kind)
	return isUnserved
}

// IsKnownUninstalled reports whether the server lacked every version of a kind at the last look-up.
func (c *Cluster) IsKnownUninstalled(kind schema.GroupVersionKind) bool {
	known, isUnserved := c.unservedKind(kind)
	return isUnserved && !known.hasOtherVersion
}

// unservedKind looks a kind up again if that is due.
func (c *Cluster) unservedKind(kind schema.GroupVersionKind) (unservedKind, bool) {
	d := &c.discovery
	d.mu.Lock()
	known, isUnserved := d.unserved[kind]
	isDue := isUnserved && time.Since(known.lookedUp) >= LookUpEvery
	if isDue {
		known.lookedUp = time.Now()
		d.unserved[kind] = known
	}
	d.mu.Unlock()
	if !isDue {
		return known, isUnserved
	}
	if _, err := c.Client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version); meta.IsNoMatchError(err) {
		return known, true
	}
	c.ForgetUnserved(kind.GroupKind())
	return unservedKind{}, false
}

// NoteNotServed takes an error for which IsNotServed is true, and returns the versions that are served.
func (c *Cluster) NoteNotServed(kind schema.GroupVersionKind, cause error) ([]string, error) {
	mapper := c.Client.RESTMapper()
	if kube.IsNil(mapper) {
		return nil, nil
	}
	versions, err := servedVersions(mapper, kind, apierrors.IsNotFound(cause))
	if err != nil || slices.Contains(versions, kind.Version) {
		return versions, err
	}
	d := &c.discovery
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.isJustDefined(kind.Group) {
		return versions, nil
	}
	if d.unserved == nil {
		d.unserved = map[schema.GroupVersionKind]unservedKind{}
	}
	d.unserved[kind] = unservedKind{lookedUp: time.Now(), hasOtherVersion: len(versions) > 0}
	return versions, nil
}

// servedVersions returns none if a kind is not installed. isOutdated says that the
// mapper has just named a version that the server no longer has.
func servedVersions(mapper meta.RESTMapper, kind schema.GroupVersionKind, isOutdated bool) (versions []string, _ error) {
	if isOutdated {
		// controller-runtime's mapper has no reset, but reloads when it is asked for a kind that it
		// lacks. Asked for the version, it drops what is gone. Asked for any, it finds what is new.
		for _, asked := range [][]string{{kind.Version}, nil} {
			if _, err := mapper.RESTMappings(schema.GroupKind{Group: kind.Group, Kind: "NoSuchKind"}, asked...); lookUpError(err) != nil {
				return nil, lookUpError(err)
			}
		}
	}
	mappings, err := mapper.RESTMappings(kind.GroupKind())
	for _, mapping := range mappings {
		versions = append(versions, mapping.GroupVersionKind.Version)
	}
	return versions, lookUpError(err)
}
