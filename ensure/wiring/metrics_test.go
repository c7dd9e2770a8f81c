package wiring_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
)

// counters returns this operator's series, by name and the values of their other labels.
func (o *operator) counters() map[string]float64 {
	families, err := metrics.Registry.Gather()
	must(o.t, err)
	counters := map[string]float64{}
	for _, family := range families {
		for _, series := range family.GetMetric() {
			key := family.GetName()
			for _, label := range series.GetLabel() {
				key += " " + label.GetValue()
			}
			key, isOurs := strings.CutSuffix(key, " "+o.config.Name)
			if isOurs && strings.HasPrefix(key, "workloadkit_") {
				counters[key] = series.GetCounter().GetValue()
			}
		}
	}
	return counters
}

func TestMetricsCountChangesAndRestarts(t *testing.T) {
	o := newOperator(t, &appsv1.Deployment{})
	must(t, o.admin.Create(t.Context(), o.secret("first")))
	o.start(o.stamping)
	o.awaitRollouts(1)
	must(t, o.admin.Update(t.Context(), o.secret("second")))
	o.awaitRollouts(2)
	o.patch(o.deployment(""), `{"metadata": {"labels": null}}`)

	want := map[string]float64{
		"workloadkit_changes_total Created Deployment.apps":  1,
		"workloadkit_changes_total Updated Deployment.apps":  1,
		"workloadkit_changes_total Repaired Deployment.apps": 1,
		"workloadkit_restarts_total Deployment.apps":         1,
	}
	cluster.Eventually(t, func() error {
		if diff := cmp.Diff(want, o.counters()); diff != "" {
			return fmt.Errorf("the counters (-want +got):\n%s", diff)
		}
		return nil
	})
}

func TestMetricsCountWriteLoops(t *testing.T) {
	o := newOperator(t, &corev1.Secret{})
	o.start(func(ctx context.Context, children *ensure.Set, _ *fixture.Shop) error {
		_, _ = children.Object(ctx, o.secret("one"))
		if o.counters()["workloadkit_write_loops_total Secret"] == 0 {
			_, _ = children.Object(ctx, o.secret("other"))
		}
		return nil
	})
	o.until("a loop is counted", func() bool { return o.counters()["workloadkit_write_loops_total Secret"] == 1 })
}
