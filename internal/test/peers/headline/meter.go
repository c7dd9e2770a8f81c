package main

import (
	"context"
	"net"
	"net/http"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus/collectors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// A purpose is what a request is for. Every request has one.
type purpose int

const (
	forInformers purpose = iota
	forRights
	forInputs
	forOtherReads
	forChildren
	forStatus
	forEvents
	purposes
)

var purposeNames = [purposes]string{"discovery and watches", "checks of rights", "reads of inputs", "other reads", "writes of children", "writes of status", "Events"}

func purposeOf(r *http.Request) purpose {
	path, isRead := r.URL.Path, r.Method == http.MethodGet
	isInput := strings.Contains(path, "/secrets") || strings.Contains(path, "/configmaps")
	switch {
	case isRead && !strings.Contains(path, "/namespaces/"):
		return forInformers
	case isRead && isInput:
		return forInputs
	case isRead:
		return forOtherReads
	case strings.Contains(path, "/authorization.k8s.io/"):
		return forRights
	case strings.HasSuffix(path, "/status"):
		return forStatus
	case strings.Contains(path, "/events"):
		return forEvents
	}
	return forChildren
}

// A reading is what a process has used since it started.
type reading struct {
	Requests   [purposes]int64
	Received   int64 // bytes on the wire
	CPU        time.Duration
	Heap       uint64 // live bytes, if asked for
	Reconciles int
	IsBusy     bool
}

// A meter takes the readings of the process that it is in.
type meter struct {
	requests [purposes]atomic.Int64
	received atomic.Int64
	limiter  atomic.Pointer[flowcontrol.RateLimiter]
}

// newMeter makes config count.
func newMeter(config *rest.Config) *meter {
	// With these, each reading would take CPU time worth several reconciles.
	metrics.Registry.Unregister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	metrics.Registry.Unregister(collectors.NewGoCollector(collectors.WithGoCollectorRuntimeMetrics(collectors.MetricsAll)))

	m := &meter{}
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return countedTransport{next, m} })
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return countedConn{conn, m}, nil
	}
	return m
}

func (m *meter) read(withHeap bool) (reading, error) {
	var now reading
	families, err := metrics.Registry.Gather()
	if err != nil {
		return now, err
	}
	for _, family := range families {
		for _, series := range family.GetMetric() {
			switch family.GetName() {
			case "controller_runtime_reconcile_total":
				now.Reconciles += int(series.GetCounter().GetValue())
			case "workqueue_depth", "controller_runtime_active_workers":
				now.IsBusy = now.IsBusy || series.GetGauge().GetValue() > 0
			}
		}
	}
	for p := range purposes {
		now.Requests[p] = m.requests[p].Load()
	}
	now.Received = m.received.Load()

	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		return now, err
	}
	now.CPU = time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	if withHeap {
		runtime.GC()
		runtime.GC() // a sync.Pool takes two to empty
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		now.Heap = stats.HeapAlloc
	}
	return now, nil
}

type countedTransport struct {
	next  http.RoundTripper
	meter *meter
}

func (t countedTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if limiter := t.meter.limiter.Load(); limiter != nil {
		if err := (*limiter).Wait(r.Context()); err != nil {
			return nil, err
		}
	}
	t.meter.requests[purposeOf(r)].Add(1)
	return t.next.RoundTrip(r)
}

type countedConn struct {
	net.Conn
	meter *meter
}

func (c countedConn) Read(buffer []byte) (int, error) {
	n, err := c.Conn.Read(buffer)
	c.meter.received.Add(int64(n))
	return n, err
}
