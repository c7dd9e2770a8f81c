package checksum

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/workloadkit/workloadkit/podtemplate"
)

// inputs is what a checksum covers. It is worked out before anything is read.
type inputs struct {
	named     map[objectID]*usage
	selectors []selector
	excluded  keySet
}

// A keySet holds keys, and the empty key for a whole object.
type keySet map[objectKey]bool

func newKeySet(refs []podtemplate.Reference) keySet {
	set := make(keySet, len(refs))
	for _, ref := range refs {
		set[objectKey{objectID{kind(ref.Kind), ref.Name}, ref.Key}] = true
	}
	return set
}

// covers reports whether s holds the key, or its whole object.
func (s keySet) covers(id objectID, key string) bool {
	return s[objectKey{id, ""}] || s[objectKey{id, key}]
}

type objectKey struct {
	objectID
	key string
}

type selector struct {
	kind   kind
	labels labels.Selector
}

// usage sums up all references to one object.
type usage struct {
	whole        bool
	keys         []string
	required     bool
	requiredKeys []string
}

func newInputs(refs []podtemplate.Reference, s *settings) inputs {
	in := inputs{named: map[objectID]*usage{}, selectors: s.selectors, excluded: newKeySet(s.excluded)}
	optional := newKeySet(s.optional)
	for _, ref := range append(refs, s.included...) {
		id := objectID{kind(ref.Kind), ref.Name}
		if ref.ImagePull || in.excluded.covers(id, ref.Key) {
			continue
		}
		if in.named[id] == nil {
			in.named[id] = &usage{}
		}
		ref.Optional = ref.Optional || optional.covers(id, ref.Key)
		in.named[id].add(ref)
	}
	return in
}

func (u *usage) add(ref podtemplate.Reference) {
	u.required = u.required || !ref.Optional
	if ref.Key == "" {
		u.whole = true
		return
	}
	u.keys = append(u.keys, ref.Key)
	if !ref.Optional {
		u.requiredKeys = append(u.requiredKeys, ref.Key)
	}
}

func (in inputs) empty() bool {
	return len(in.named) == 0 && len(in.selectors) == 0
}

func (in inputs) selects(obj object) bool {
	return !in.excluded.covers(obj.objectID, "") && slices.ContainsFunc(in.selectors, func(s selector) bool {
		return s.kind == obj.kind && s.labels.Matches(labels.Set(obj.labels))
	})
}

// keysThatCount returns the keys of obj to digest, in a new slice. counts is false if obj adds nothing to the checksum.
func (in inputs) keysThatCount(obj object) (keys []string, counts bool) {
	use := in.named[obj.objectID]
	switch {
	case use != nil && use.whole, in.selects(obj):
		keys = obj.content.keys()
		if len(in.excluded) > 0 {
			keys = slices.DeleteFunc(keys, func(key string) bool { return in.excluded.covers(obj.objectID, key) })
		}
		return keys, true
	case use != nil && slices.ContainsFunc(use.keys, obj.content.has):
		// To a pod, an object with none of its keys is the same as no object.
		return slices.Clone(use.keys), true
	}
	return nil, false
}

// records digests the parts of objects that count.
func (in inputs) records(objects map[objectID]object) []record {
	records := make([]record, 0, len(objects))
	for id, obj := range objects {
		keys, counts := in.keysThatCount(obj)
		if counts {
			records = append(records, record{id, obj.content.digest(keys)})
		}
	}
	return records
}

// missing lists what is required and not in objects, by kind and name.
func (in inputs) missing(objects map[objectID]object) []MissingInput {
	var missing []MissingInput
	for id, use := range in.named {
		obj, exists := objects[id]
		var keys []string
		for _, key := range use.requiredKeys {
			if !exists || !obj.content.has(key) {
				keys = append(keys, key)
			}
		}
		if len(keys) > 0 || (use.required && !exists) {
			slices.Sort(keys)
			missing = append(missing, MissingInput{Kind: string(id.kind), Name: id.name, Exists: exists, Keys: slices.Compact(keys)})
		}
	}
	slices.SortFunc(missing, func(a, b MissingInput) int {
		return objectID{kind(a.Kind), a.Name}.compare(objectID{kind(b.Kind), b.Name})
	})
	return missing
}
