package podtemplate

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/yaml"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

const strategicSeeds = 100

func TestStrategicMergeEqualsApimachinery(t *testing.T) {
	for seed := range strategicSeeds {
		g := newGenerator(seed, false)
		inputs := []corev1.PodTemplateSpec{g.template(t), g.template(t), g.template(t)}
		var before []corev1.PodTemplateSpec
		for _, input := range inputs {
			before = append(before, *input.DeepCopy())
		}
		want := inputs[0]
		for _, overlay := range inputs[1:] {
			var err error
			want, err = apimachinery(want, marshal(t, overlay))
			cluster.Must(t, err)
		}

		got, err := strategic.Merge(inputs[0], inputs[1:]...)
		expectSameJSON(t, fmt.Sprint("seed ", seed), want)(got, err)
		assertUnshared(t, got, inputs...)
		if !reflect.DeepEqual(inputs, before) {
			t.Fatalf("seed %d: an input was modified", seed)
		}
	}
}

func TestStrategicMergesEveryField(t *testing.T) {
	overlay := filled(t, 2)
	for name, base := range map[string]corev1.PodTemplateSpec{"onto nothing": {}, "onto other values": filled(t, 1)} {
		want, err := apimachinery(base, marshal(t, overlay))
		cluster.Must(t, err)
		expectSameJSON(t, "Merge "+name, want)(strategic.Merge(base, overlay))
		expectSameJSON(t, "Patch "+name, want)(strategic.Patch(base, marshal(t, overlay)))
	}
}

// The patches are those that kubectl computes, with all its directives, and whole templates.
// Each is also tried with slips, which often make apimachinery fail or panic.
func TestStrategicPatchEqualsApimachinery(t *testing.T) {
	agreed, refused := 0, 0
	for seed := range strategicSeeds {
		g := newGenerator(seed, false)
		base, from, to := g.finalized(t), g.finalized(t), g.finalized(t)
		before := base.DeepCopy()
		computed, err := strategicpatch.CreateTwoWayMergePatch(marshal(t, from), marshal(t, to), to)
		cluster.Must(t, err)

		for i, patch := range [][]byte{computed, marshal(t, to), g.withSlips(t, computed), g.withSlips(t, marshal(t, to))} {
			name := fmt.Sprintf("seed %d, patch %d: %s", seed, i, patch)
			want, wantErr := apimachinery(base, patch)
			if g.IntN(2) == 0 {
				patch, err = yaml.JSONToYAML(patch)
				cluster.Must(t, err)
			}
			got, err := strategic.Patch(base, patch)
			if wantErr == nil {
				agreed++
				expectSameJSON(t, name, want)(got, err)
				continue
			}
			refused++
			if err == nil || errors.Is(err, errUnexplained) {
				t.Errorf("%s: got %v, want the cause of: %v", name, err, wantErr)
			}
		}
		if !reflect.DeepEqual(&base, before) {
			t.Fatalf("seed %d: the base was modified", seed)
		}
	}
	t.Logf("%d agreed, %d refused by both", agreed, refused)
	if refused < strategicSeeds/10 || agreed < 2*refused {
		t.Errorf("%d accepted and %d refused patches do not test both sides", agreed, refused)
	}
}

// finalized returns a template with the one list of plain values that strategic merge adds to.
func (g generator) finalized(t *testing.T) corev1.PodTemplateSpec {
	generated := g.template(t)
	generated.Finalizers = g.some("a", "b", "c")
	return generated
}

// withSlips returns a patch with some nulls, directives, lost fields and repeated items.
func (g generator) withSlips(t *testing.T, patch []byte) []byte {
	var tree any
	cluster.Must(t, json.Unmarshal(patch, &tree))
	slipped, err := json.Marshal(g.slip(tree))
	cluster.Must(t, err)
	return slipped
}

func (g generator) slip(value any) any {
	const rare = 60
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			// The tables cover these, where Strategic differs on purpose.
			if key == "containers" || strings.HasPrefix(key, "$") {
				value[key] = g.slipInItems(value[key])
				continue
			}
			switch g.IntN(rare) {
			case 0:
				value[key] = nil
			case 1:
				delete(value, key)
			default:
				value[key] = g.slip(value[key])
			}
		}
		if g.IntN(rare) == 0 {
			value["$patch"] = g.one("delete", "replace")
		}
	case []any:
		g.slipInItems(value)
		if len(value) > 0 && g.IntN(rare/4) == 0 {
			extras := []any{nil, map[string]any{"$patch": "replace"}, value[0]}
			return append(value, extras[g.IntN(len(extras))])
		}
	}
	return value
}

func (g generator) slipInItems(list any) any {
	items, _ := list.([]any)
	for i := range items {
		items[i] = g.slip(items[i])
	}
	return list
}
