package podtemplate

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"sort"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func (g generator) merger() Merger {
	return Merger{AllowPrivileges: true, AppendArgs: g.IntN(2) == 0, AppendCommand: g.IntN(2) == 0, InitContainersFirst: g.IntN(2) == 0}
}

func TestMergeProperties(t *testing.T) {
	const seeds = 250
	merges := 0
	for seed := range seeds {
		g := newGenerator(seed, false)
		m, base, overlay := g.merger(), g.template(t), g.template(t)
		baseBefore, overlayBefore := base.DeepCopy(), overlay.DeepCopy()
		name := func(property string) string { return fmt.Sprintf("seed %d: %s", seed, property) }

		merged, err := m.Merge(base, overlay)
		patched, patchErr := m.Patch(base, marshal(t, overlay))
		if !reflect.DeepEqual(&base, baseBefore) || !reflect.DeepEqual(&overlay, overlayBefore) {
			t.Fatal(name("an input was modified"))
		}
		if err != nil {
			if patchErr == nil {
				t.Error(name("Patch accepts what Merge refuses"), err)
			}
			continue
		}
		merges++
		assertUnshared(t, merged, base, overlay)
		expect(t, name("Patch equals Merge"), merged)(patched, patchErr)
		expect(t, name("a repeated overlay changes nothing"), merged)(m.Merge(merged, overlay))
		expect(t, name("a template merged onto itself stays"), base)(m.Merge(base, base))
		for _, c := range merged.Spec.Containers {
			if v := unresolved(c.Env); v != "" {
				t.Errorf("%s in %v", name(v+" does not resolve"), c.Env)
			}
		}
	}
	if merges < seeds*2/3 {
		t.Errorf("only %d of %d pairs merged", merges, seeds)
	}
}

// unresolved names a generated variable that comes before the one that it refers
// to, unless its references go round in a circle.
func unresolved(env []corev1.EnvVar) string {
	target := func(i int) int {
		return slices.IndexFunc(env, func(v corev1.EnvVar) bool { return env[i].Value == "$("+v.Name+")" })
	}
	for i, v := range env {
		end := i
		for steps := 0; end >= 0 && steps <= len(env); steps++ {
			end = target(end)
		}
		if target(i) > i && end < 0 {
			return v.Name
		}
	}
	return ""
}

func strategicMerge(base, overlay *corev1.PodTemplateSpec) (merged corev1.PodTemplateSpec, err error) {
	original, err := json.Marshal(base)
	if err != nil {
		return merged, err
	}
	patch, err := json.Marshal(overlay)
	if err != nil {
		return merged, err
	}
	result, err := strategicpatch.StrategicMergePatch(original, patch, &merged)
	if err != nil {
		return merged, err
	}
	return merged, json.Unmarshal(result, &merged)
}

// sortKeyedLists removes the one difference that plain templates do not avoid: the order.
func sortKeyedLists(v reflect.Value) {
	if v.Kind() != reflect.Struct {
		return
	}
	for i := range v.NumField() {
		f, key := v.Field(i), v.Type().Field(i).Tag.Get("patchMergeKey")
		if key == "" {
			sortKeyedLists(f)
			continue
		}
		for _, item := range f.Seq2() {
			sortKeyedLists(item)
		}
		keyOf := func(i int) string {
			return fmt.Sprint(f.Index(i).FieldByNameFunc(func(name string) bool { return strings.EqualFold(name, key) }))
		}
		sort.Slice(f.Interface(), func(i, j int) bool { return keyOf(i) < keyOf(j) })
	}
}

func TestMergeAgreesWithStrategicMerge(t *testing.T) {
	agree := func(what string, base, overlay corev1.PodTemplateSpec) {
		want, err := strategicMerge(&base, &overlay)
		if err != nil {
			t.Fatal(what, err)
		}
		got, err := trusting.Merge(base, overlay)
		sortKeyedLists(reflect.ValueOf(&want).Elem())
		sortKeyedLists(reflect.ValueOf(&got).Elem())
		expect(t, what, want)(got, err)
	}
	for seed := range 200 {
		g := newGenerator(seed, true)
		agree(fmt.Sprint("seed ", seed), g.template(t), g.template(t))
	}
}

// The server is the judge both ways: it accepts what Merge returns, and would
// have refused what Merge refuses.
func TestServerAcceptsMergedTemplates(t *testing.T) {
	env := cluster.New(t)
	// An apply is stricter than a create: it also refuses a repeated list key.
	apply := func(template corev1.PodTemplateSpec) error {
		deployment := &appsv1.Deployment{
			TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
			ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: "web"},
			Spec:       appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}, Template: template},
		}
		body, err := json.Marshal(deployment)
		cluster.Must(t, err)
		return env.Client.Patch(t.Context(), deployment, client.RawPatch(types.ApplyPatchType, body), client.DryRunAll, client.FieldOwner("test"))
	}

	var templates []corev1.PodTemplateSpec
	for seed := range 18 {
		templates = append(templates, newGenerator(seed, false).template(t))
		if err := apply(templates[seed]); err != nil {
			t.Fatalf("the template of seed %d is invalid: %v", seed, err)
		}
	}
	accepted, refused := 0, 0
	for i, base := range templates {
		for j, overlay := range templates {
			m := newGenerator(i*len(templates)+j, false).merger()
			merged, mergeErr := m.Merge(base, overlay)
			if mergeErr == nil {
				accepted++
				if err := apply(merged); err != nil {
					t.Errorf("seed %d onto seed %d: %v", j, i, err)
				}
				continue
			}
			refused++
			unchecked := base.DeepCopy()
			cluster.Must(t, m.onto(unchecked, &overlay, nil))
			if err := apply(*unchecked); !apierrors.IsInvalid(err) {
				t.Errorf("seed %d onto seed %d: Merge says %q, but the server says %v", j, i, mergeErr, err)
			}
		}
	}
	t.Logf("%d merged, %d refused", accepted, refused)
	if refused == 0 || accepted < 2*refused {
		t.Errorf("%d merged and %d refused pairs do not test both sides", accepted, refused)
	}
}
