package wiring

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/workloadkit/workloadkit/ensure"
)

// Names of objects are no labels, as every owner would add series. Events and the log have them.
var (
	changesTotal = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "workloadkit_changes_total",
		Help: "Objects that were created, adopted, updated, repaired, recreated or deleted.",
	}, []string{"name", "kind", "action"})
	restartsTotal = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "workloadkit_restarts_total",
		Help: "Changes that restart pods. A rollout counts once, except that Roll counts each pod.",
	}, []string{"name", "kind"})
	writeLoopsTotal = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "workloadkit_write_loops_total",
		Help: "Times that an object was found to keep being written although its owner did not change.",
	}, []string{"name", "kind"})
)

// counting returns the hook of the controller that has this Config.Name.
func counting(name string) func(context.Context, ensure.Change) {
	return func(_ context.Context, change ensure.Change) {
		if change.DryRun {
			return
		}
		kind := change.Kind.String()
		action := string(change.Action)
		if change.Adopted && !change.ContentChanged() {
			action = "Adopted"
		}
		changesTotal.WithLabelValues(name, kind, action).Inc()
		if change.Restarts {
			restartsTotal.WithLabelValues(name, kind).Inc()
		}
		if change.WriteLoop != "" {
			writeLoopsTotal.WithLabelValues(name, kind).Inc()
		}
	}
}
