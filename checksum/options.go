package checksum

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
	"github.com/workloadkit/workloadkit/internal/wayout"
	"github.com/workloadkit/workloadkit/podtemplate"
)

// An Option adjusts one call of [Stamp] or [StampWorkload]. Inputs, exclusions,
// optional inputs and supplied objects add up, in any order.
type Option func(*settings) error

type settings struct {
	supplied  []object
	included  []podtemplate.Reference
	excluded  []podtemplate.Reference
	optional  []podtemplate.Reference
	selectors []selector
	hmacKey   []byte
	tracker   *Tracker
	owner     client.Object
	metadata  MetadataCache

	onlyIncluded bool
}

func newSettings(opts []Option) (*settings, error) {
	s := &settings{}
	for _, opt := range opts {
		if opt == nil {
			continue
		}
		if err := opt(s); err != nil {
			return nil, err
		}
	}
	if s.metadata != nil && s.tracker == nil {
		return nil, wayout.ForAuthor(errors.New("checksum.ByVersion: there is nowhere to remember digests"), "give checksum.Track too")
	}
	return s, nil
}

// Using supplies Secrets and ConfigMaps, typed or unstructured, that win over
// what the reader has. Pass whatever this reconcile wrote, as the server has
// returned it: a cache still shows the old content, and stamping that would restart
// the pods a second time. A Secret without a UID takes that of the reader's. If
// there is none, nothing keys its checksum.
//
// Using adds no inputs. An object counts only if it is referred to, included or
// selected, and is in the template's namespace or names none. Of two objects
// with one kind and name, the later wins.
func Using(objs ...client.Object) Option {
	return func(s *settings) error {
		for i, obj := range objs {
			view, err := viewOf(obj)
			if err != nil {
				return fmt.Errorf("checksum.Using, argument %d: %w", i+1, err)
			}
			if view.name == "" {
				return fmt.Errorf("checksum.Using, argument %d: the %s has no name; set metadata.name", i+1, view.kind)
			}
			view.isSupplied = true
			s.supplied = append(s.supplied, view)
		}
		return nil
	}
}

// IncludeSecret adds a Secret that the template does not show, such as one that
// the pods read through the API, or an image pull secret that should restart
// them. The Secret is required, unless [OptionalSecret] names it. If keys are
// given, they are required too, and are the only ones that this option adds.
func IncludeSecret(name string, keys ...string) Option {
	return func(s *settings) error { return addReferences(&s.included, "Include", kindSecret, name, keys) }
}

// IncludeConfigMap is [IncludeSecret] for a ConfigMap.
func IncludeConfigMap(name string, keys ...string) Option {
	return func(s *settings) error { return addReferences(&s.included, "Include", kindConfigMap, name, keys) }
}

// OnlyIncluded counts only the inputs that other options include or select, and none that
// the template refers to.
func OnlyIncluded() Option {
	return func(s *settings) error {
		s.onlyIncluded = true
		return nil
	}
}

// ExcludeSecret leaves out a Secret that the pods reload by themselves, or only
// the given keys of it. What is excluded neither counts nor is required, however
// it is referred to, included or selected. Only a key that [IncludeSecret] names wins
// over the exclusion of its whole Secret.
func ExcludeSecret(name string, keys ...string) Option {
	return func(s *settings) error { return addReferences(&s.excluded, "Exclude", kindSecret, name, keys) }
}

// ExcludeConfigMap is [ExcludeSecret] for a ConfigMap.
func ExcludeConfigMap(name string, keys ...string) Option {
	return func(s *settings) error { return addReferences(&s.excluded, "Exclude", kindConfigMap, name, keys) }
}

// OptionalSecret lets a Secret be absent or lack keys, however it is referred to
// or included. Use it for one that exists only once a pod runs, such as a Secret
// that the pod's own CSI mount creates: waiting for that would never end. If keys
// are given, only those become optional, and any other use still requires the
// Secret.
//
// Unlike with [ExcludeSecret], what exists counts. So the pods roll once when the
// Secret or key first appears, even if they created it themselves, and again if
// it is deleted.
//
// OptionalSecret adds no input, and does not change the template: the kubelet
// still waits for what the template requires.
func OptionalSecret(name string, keys ...string) Option {
	return func(s *settings) error { return addReferences(&s.optional, "Optional", kindSecret, name, keys) }
}

// OptionalConfigMap is [OptionalSecret] for a ConfigMap. Here too, the pods roll
// once when the ConfigMap or key first appears.
func OptionalConfigMap(name string, keys ...string) Option {
	return func(s *settings) error { return addReferences(&s.optional, "Optional", kindConfigMap, name, keys) }
}

func addReferences(list *[]podtemplate.Reference, verb string, k kind, name string, keys []string) error {
	switch {
	case name == "":
		return fmt.Errorf("checksum.%s%s: the name is empty; leave the option out if there is no such %[2]s", verb, k)
	case slices.Contains(keys, ""):
		return fmt.Errorf("checksum.%s%s: a key of %q is empty; give no keys to mean the whole %[2]s", verb, k, name)
	case len(keys) == 0:
		keys = []string{""}
	}
	for _, key := range keys {
		*list = append(*list, podtemplate.Reference{Kind: string(k), Name: name, Key: key})
	}
	return nil
}

// SelectSecrets adds, whole, every Secret in the namespace whose labels match.
// There need not be any. As elsewhere in Kubernetes, an empty selector matches
// everything.
//
// A cache answers a selector by going through the whole namespace, unless
// [Tracker.Index] was called.
func SelectSecrets(selector labels.Selector) Option {
	return selectBy(kindSecret, selector)
}

// SelectConfigMaps is [SelectSecrets] for ConfigMaps.
func SelectConfigMaps(selector labels.Selector) Option {
	return selectBy(kindConfigMap, selector)
}

func selectBy(k kind, sel labels.Selector) Option {
	return func(s *settings) error {
		if kube.IsNil(sel) {
			return fmt.Errorf("checksum.Select%ss: the selector is nil; use labels.Nothing() to select none", k)
		}
		// labels.Nothing() prints as "", which an API server reads as everything.
		if _, selectable := sel.Requirements(); selectable {
			s.selectors = append(s.selectors, selector{kind: k, labels: sel.DeepCopySelector()})
		}
		return nil
	}
}

const minKeyLength = 16

// HMAC keys the checksum with key, in the place of its Secrets' UIDs. It then stays the same when
// a Secret is created again, as after a restore into the same namespace. The key is at least 16 random
// bytes. Keep it in a Secret of the operator's own: setting, changing or losing the key
// changes every checksum, and so restarts the pods.
func HMAC(key []byte) Option {
	return func(s *settings) error {
		if len(key) < minKeyLength {
			return fmt.Errorf("checksum.HMAC: the key has %d bytes; use at least %d random ones", len(key), minKeyLength)
		}
		s.hmacKey = key
		return nil
	}
}

// Track tells tracker to enqueue owner when one of this call's inputs changes,
// appears or is deleted. It does so also if the call then fails on a missing or
// unreadable input.
//
// The calls of one reconcile add up, so an owner can have several workloads, and
// together they replace what earlier reconciles tracked. If the context is not
// from a controller, calls add up until the owner's UID or generation changes.
func Track(tracker *Tracker, owner client.Object) Option {
	return func(s *settings) error {
		switch {
		case tracker == nil:
			return errors.New("checksum.Track: the tracker is nil; make one with &checksum.Tracker{}")
		case kube.IsNil(owner) || owner.GetName() == "":
			return errors.New("checksum.Track: the owner is nil or has no name; pass the object being reconciled")
		case s.tracker != nil:
			return errors.New("checksum.Track: given twice; a call has one tracker and one owner")
		}
		s.tracker, s.owner = tracker, owner
		return nil
	}
}
