package checksum_test

import (
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/checksum"
)

type marks struct{ baseline, stamp string }

// marked returns a Deployment that has m and an annotation of its own.
func marked(t *testing.T, spec string, m marks) *appsv1.Deployment {
	d := deployment(shop, pod(t, spec))
	d.Annotations = map[string]string{"team": "a"}
	if m.baseline != "" {
		d.Annotations[baseline] = m.baseline
	}
	if m.stamp != "" {
		d.Spec.Template.Annotations = map[string]string{checksum.Annotation: m.stamp}
	}
	return d
}

func TestStampWorkload(t *testing.T) {
	db := secret("db", "password=1")
	sum := stamp(t, clientWith(db), wholeSecret)
	shapes := map[string]func(*appsv1.Deployment) client.Object{
		"Deployment":   func(d *appsv1.Deployment) client.Object { return d },
		"unstructured": func(d *appsv1.Deployment) client.Object { return toUnstructured(t, d) },
		"DaemonSet": func(d *appsv1.Deployment) client.Object {
			return &appsv1.DaemonSet{ObjectMeta: d.ObjectMeta, Spec: appsv1.DaemonSetSpec{Template: d.Spec.Template}}
		},
		"StatefulSet": func(d *appsv1.Deployment) client.Object {
			return &appsv1.StatefulSet{ObjectMeta: d.ObjectMeta, Spec: appsv1.StatefulSetSpec{Template: d.Spec.Template}}
		},
	}
	tests := []struct {
		name, spec string
		live       *marks
		want       marks
	}{
		{"a new workload is stamped", wholeSecret, nil, marks{stamp: sum}},
		{"a running workload gets only a baseline", wholeSecret, &marks{}, marks{baseline: sum}},
		{"the baseline is carried over", wholeSecret, &marks{baseline: sum}, marks{baseline: sum}},
		{"new content is stamped", wholeSecret, &marks{baseline: "first"}, marks{"first", sum}},
		{"the stamp is carried over", wholeSecret, &marks{"first", sum}, marks{"first", sum}},
		{"newer content is stamped again", wholeSecret, &marks{"first", "second"}, marks{"first", sum}},
		{"the first content gives the first template", wholeSecret, &marks{sum, "second"}, marks{baseline: sum}},
		{"a current stamp is never dropped", wholeSecret, &marks{sum, sum}, marks{sum, sum}},
		{"a workload that Stamp wrote needs no baseline", wholeSecret, &marks{stamp: "old"}, marks{stamp: sum}},
		{"no references, no annotations", noReferences, &marks{"first", "second"}, marks{}},
	}
	for kind, shape := range shapes {
		for _, tt := range tests {
			t.Run(kind+"/"+tt.name, func(t *testing.T) {
				stored := objects{db}
				if tt.live != nil {
					stored = append(stored, shape(marked(t, wholeSecret, *tt.live)))
				}
				// What the desired object brings along has no say.
				for _, brought := range []marks{{}, {"stale", "stale"}} {
					got := shape(marked(t, tt.spec, brought))
					must(t, checksum.StampWorkload(t.Context(), clientWith(stored...), got))
					want := marked(t, tt.spec, tt.want)
					if tt.live == nil {
						want.Annotations["workloadkit/checksum-unseen"] = "true"
					}
					if diff := cmp.Diff(shape(want), got); diff != "" {
						t.Errorf("(-want +got):\n%s", diff)
					}
				}
			})
		}
	}
}

func TestStampWorkloadTakesAnUnstructuredLiteral(t *testing.T) {
	type fields = map[string]any
	desired := &unstructured.Unstructured{Object: fields{
		"apiVersion": "apps/v1", "kind": "Deployment",
		"metadata": fields{"namespace": shop, "name": "web", "annotations": map[string]string{"team": "a"}},
		"spec": fields{"replicas": 2, "template": fields{"spec": fields{
			"containers": []fields{{"ports": []fields{{"containerPort": 80}}, "envFrom": []fields{{"secretRef": fields{"name": "db"}}}}},
		}}},
	}}
	c := clientWith(secret("db"), marked(t, wholeSecret, marks{baseline: "first"}))
	must(t, checksum.StampWorkload(t.Context(), c, desired))

	if diff := cmp.Diff(map[string]string{"team": "a", baseline: "first"}, desired.GetAnnotations()); diff != "" {
		t.Errorf("annotations (-want +got):\n%s", diff)
	}
	got, _, err := unstructured.NestedString(desired.Object, "spec", "template", "metadata", "annotations", checksum.Annotation)
	if want := stamp(t, c, wholeSecret); err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestStampWorkloadLeavesAChecksumOnAnError(t *testing.T) {
	for name, c := range map[string]client.Reader{
		"a missing input":        clientWith(),
		"an unreadable workload": failing(clientWith(secret("db")), "web", errors.New("refused")),
	} {
		t.Run(name, func(t *testing.T) {
			got := marked(t, wholeSecret, marks{"first", "second"})
			want := got.DeepCopy()
			if err := checksum.StampWorkload(t.Context(), c, got); err == nil {
				t.Error("got no error")
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}
