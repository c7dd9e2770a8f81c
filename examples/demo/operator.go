package main

import (
	"context"
	"net/http"
	"sync/atomic"

	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/workloadkit/workloadkit/examples/operator/controller"
)

// operator is the example operator, running in this process so that it can be measured.
type operator struct {
	cache    client.Reader
	requests atomic.Int64 // of every kind, apart from watches
	stop     func() error
}

func startOperator(ctx context.Context, config *rest.Config) (*operator, error) {
	o := &operator{}
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return counter{next, &o.requests} })

	var options manager.Options
	options.Metrics.BindAddress = "0"
	options.Controller.SkipNameValidation = ptr.To(true) // the tests start several
	mgr, err := controller.NewManager(ctx, config, options)
	if err != nil {
		return nil, err
	}
	o.cache, o.stop = mgr.GetCache(), runManager(ctx, mgr)
	return o, nil
}

// runManager runs a manager until stop is called.
func runManager(ctx context.Context, mgr manager.Manager) (stop func() error) {
	running, cancel := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(running) }()
	return func() error {
		cancel()
		return <-stopped
	}
}

type counter struct {
	next     http.RoundTripper
	requests *atomic.Int64
}

func (c counter) RoundTrip(r *http.Request) (*http.Response, error) {
	if !r.URL.Query().Has("watch") {
		c.requests.Add(1)
	}
	return c.next.RoundTrip(r)
}

// work reads from controller-runtime's metrics how many reconciles are done, and whether more are due.
func work() (done int, busy bool, err error) {
	families, err := metrics.Registry.Gather()
	for _, family := range families {
		for _, series := range family.GetMetric() {
			switch family.GetName() {
			case "controller_runtime_reconcile_total":
				done += int(series.GetCounter().GetValue())
			case "workqueue_depth", "controller_runtime_active_workers":
				busy = busy || series.GetGauge().GetValue() > 0
			}
		}
	}
	return done, busy, err
}
