package controller

import (
	"context"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/workloadkit/workloadkit/ensure"
)

// Names of objects are no labels here, as every App would add series. Events have them.
var changes = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "app_operator_changes_total",
	Help: "Changes to the objects of Apps, by kind, by action and by whether they restart pods.",
}, []string{"kind", "action", "restarts"})

func countChange(_ context.Context, change ensure.Change) {
	changes.WithLabelValues(change.Kind.Kind, string(change.Action), strconv.FormatBool(change.Restarts)).Inc()
}
