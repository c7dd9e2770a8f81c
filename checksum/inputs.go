package checksum

import (
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/workloadkit/workloadkit/podtemplate"
)

// inputs is what a checksum covers. It is worked out before anything is read.
type inputs struct {
	named     map[objectID]*usage
	names     []objectID // of named, sorted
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

func newInputs(t *corev1.PodTemplateSpec, s *settings) inputs {
	in := inputs{named: map[objectID]*usage{}, selectors: s.selectors, excluded: newKeySet(s.excluded)}
	var refs []podtemplate.Reference
	if !s.onlyIncluded {
		refs = referencesOf(t)
	}
	optional := newKeySet(s.optional)
	for i, ref := range append(refs, s.included...) {
		id := objectID{kind(ref.Kind), ref.Name}
		isExcluded := in.excluded.covers(id, ref.Key)
		if i >= len(refs) { // an included key is narrower than an excluded object
			isExcluded = in.excluded[objectKey{id, ref.Key}]
		}
		if ref.ImagePull || isExcluded {
			continue
		}
		if in.named[id] == nil {
			in.named[id], in.names = &usage{}, append(in.names, id)
		}
		ref.Optional = ref.Optional || optional.covers(id, ref.Key)
		in.named[id].add(ref)
	}
	slices.SortFunc(in.names, objectID.compare)
	return in
}

// appendTo appends a form of in that tells it from any other, whatever the order of its references.
func (in inputs) appendTo(b []byte) []byte {
	for _, id := range in.names {
		use := in.named[id]
		b = appendFields(b, "named", string(id.kind), id.name, strconv.FormatBool(use.whole), strconv.FormatBool(use.required),
			joinKeys(use.keys), joinKeys(use.requiredKeys))
	}
	var rest []string
	for _, sel := range in.selectors {
		rest = append(rest, fmt.Sprintf("selected %s %q", sel.kind, sel.labels))
	}
	for key := range in.excluded {
		rest = append(rest, fmt.Sprintf("excluded %s %q %q", key.kind, key.name, key.key))
	}
	return appendField(b, joinKeys(rest))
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

// counts reports whether a key of obj counts, or would if it existed. The empty key stands for any.
func (in inputs) counts(obj object, key string) bool {
	use := in.named[obj.objectID]
	if use == nil || use.whole || in.selects(obj) {
		return !in.excluded.covers(obj.objectID, key)
	}
	return key == "" || slices.Contains(use.keys, key)
}

// records digests the parts of objects that count.
func (in inputs) records(objects []object) []record {
	records := make([]record, 0, len(objects))
	for _, obj := range objects {
		if keys, counts := in.keysThatCount(obj); counts {
			isExcluded := in.excluded.covers(obj.objectID, "") && in.named[obj.objectID].required
			records = append(records, record{obj.objectID, obj.content.digest(keys), isExcluded})
		}
	}
	return records
}

// missing lists what is required and not in objects, by kind and name.
func (in inputs) missing(objects map[objectID]object) []MissingInput {
	var missing []MissingInput
	for _, id := range in.names {
		use := in.named[id]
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
	return missing
}
