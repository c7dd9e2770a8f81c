package podtemplate

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// A keyedList says how the items of a list are told apart.
type keyedList struct {
	// field names the field that every item must have, if there is one.
	field   string
	index   []int
	key     func(item reflect.Value) string
	repeats repeats

	// The rest is optional.

	// selection returns the fields that a patch can delete an item by. Without it
	// the keys must be equal.
	selection func(item reflect.Value) selection
	// selectionDefaults stands in for the fields that a base's item leaves empty.
	selectionDefaults selection
	// complete returns the overlay's list with the parts of keys that it leaves
	// out filled in. It changes a copy.
	complete func(base, overlay reflect.Value) reflect.Value
	// pairFirst pairs some items, by setting their targets, before keys pair the rest.
	pairFirst func(base, overlay reflect.Value, targets []int) error
	// afterMerge returns the merged list with items added, moved or removed.
	afterMerge func(base, merged reflect.Value, slots []slot) (reflect.Value, error)
}

// repeats says what becomes of items of one overlay that share a key.
type repeats int

const (
	rejectRepeats repeats = iota // the API forbids them
	keepRepeats                  // each means something
	foldRepeats                  // one says as much as two
)

// keyedLists holds, by item type, the rules of a merge that go beyond the API's keys.
var keyedLists = map[reflect.Type]keyedList{
	reflect.TypeFor[corev1.EnvVar]():               {repeats: keepRepeats, afterMerge: resolveEnv},
	reflect.TypeFor[corev1.HostAlias]():            {repeats: keepRepeats},
	reflect.TypeFor[corev1.LocalObjectReference](): {repeats: foldRepeats},
	reflect.TypeFor[corev1.ResourceClaim]():        {field: "name"}, // its key is in the API's schema, and in no tag
	reflect.TypeFor[corev1.EnvFromSource]():        {repeats: foldRepeats, key: keyBy(envFromKey)},
	reflect.TypeFor[corev1.Toleration](): {
		repeats: foldRepeats, key: keyBy(tolerationKey),
		selection: selectBy(tolerationSelection), selectionDefaults: tolerationDefaults,
	},
	reflect.TypeFor[corev1.TopologySpreadConstraint](): {
		selection: selectBy(spreadSelection), complete: completeSpreads,
	},
	reflect.TypeFor[corev1.ContainerPort](): {
		repeats: keepRepeats, selection: selectBy(portSelection), selectionDefaults: portDefaults,
		complete: completePorts, pairFirst: pairPortsByName, afterMerge: dropDisplacedPorts,
	},
}

// keyedListOf returns the rules of a list field, or nil if it is replaced whole.
func keyedListOf(item *schema, keys *kube.Keys) *keyedList {
	k := keyedLists[item.typ]
	if k.field != "" {
		keys = &kube.Keys{Names: []string{k.field}}
	}
	switch {
	case keys == nil && k.key == nil:
		return nil
	case keys == nil: // the API replaces it whole, and a merge adds to it
	case len(keys.Names) == 0:
		k.key, k.repeats = keyText, foldRepeats
	default:
		k.field = keys.Names[0]
		k.index = item.byName[k.field].field.Index
		k.key = keyByFields(item, keys.Names)
	}
	return &k
}

func keyByFields(item *schema, names []string) func(reflect.Value) string {
	first := item.byName[names[0]]
	return func(v reflect.Value) string {
		key := keyText(first.in(v))
		for _, name := range names[1:] {
			key += "\x00" + cmp.Or(keyText(item.byName[name].in(v)), kube.KeyDefault(name))
		}
		return key
	}
}

func keyText(v reflect.Value) string {
	v = reflect.Indirect(v)
	switch {
	case v.Kind() == reflect.String:
		return v.String()
	case v.CanInt():
		return strconv.FormatInt(v.Int(), 10)
	}
	return fmt.Sprint(v)
}

func keyBy[T any](key func(*T) string) func(reflect.Value) string {
	return func(item reflect.Value) string { return key(itemOf[T](item)) }
}

func (k *keyedList) lacksKey(item reflect.Value) bool {
	return k.index != nil && item.FieldByIndex(k.index).IsZero()
}

// step names the i-th item in a path.
func (k *keyedList) step(item reflect.Value, i int) string {
	if k.index == nil || k.lacksKey(item) {
		return kube.IndexStep(i)
	}
	return keyStep(k.field, keyText(item.FieldByIndex(k.index)))
}

func envFromKey(s *corev1.EnvFromSource) string {
	key := s.Prefix
	if s.ConfigMapRef != nil {
		key += "\x00configMap\x00" + s.ConfigMapRef.Name
	}
	if s.SecretRef != nil {
		key += "\x00secret\x00" + s.SecretRef.Name
	}
	return key
}

func tolerationOperator(t *corev1.Toleration) corev1.TolerationOperator {
	return cmp.Or(t.Operator, corev1.TolerationOpEqual)
}

func tolerationKey(t *corev1.Toleration) string {
	return t.Key + "\x00" + string(tolerationOperator(t)) + "\x00" + t.Value + "\x00" + string(t.Effect)
}

// completeSpreads lets a constraint without whenUnsatisfiable stand for the
// base's first one with its topologyKey.
func completeSpreads(base, overlay reflect.Value) reflect.Value {
	have, want := itemsOf[corev1.TopologySpreadConstraint](base), itemsOf[corev1.TopologySpreadConstraint](overlay)
	want = slices.Clone(want)
	first := make(map[string]corev1.UnsatisfiableConstraintAction, len(have))
	for _, c := range have {
		first[c.TopologyKey] = cmp.Or(first[c.TopologyKey], c.WhenUnsatisfiable)
	}
	for i := range want {
		want[i].WhenUnsatisfiable = cmp.Or(want[i].WhenUnsatisfiable, first[want[i].TopologyKey])
	}
	return reflect.ValueOf(want)
}
