package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime/pprof"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	"github.com/workloadkit/workloadkit/internal/test/peers/operators"
)

// This file is an operator's process. It answers each command on its standard input with
// a reading on its standard output, and ends with its input.

const (
	operatorVariable   = "HEADLINE_OPERATOR"
	kubeconfigVariable = "HEADLINE_KUBECONFIG"
)

// A command with nothing set only asks for a reading.
type command struct {
	Resync      bool
	Heap        bool   // collect garbage, after the CPU time has been read
	ProfileTo   string // a file
	StopProfile bool
	QPS         int // limits all requests from now on
}

// serveIfAsked does not return in a process that was started to be an operator.
func serveIfAsked() {
	name := os.Getenv(operatorVariable)
	if name == "" {
		return
	}
	if err := serve(name, os.Getenv(kubeconfigVariable)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(name, kubeconfig string) error {
	i := slices.IndexFunc(operators.All, func(o operators.Operator) bool { return o.Name == name })
	if i < 0 {
		return fmt.Errorf("there is no operator %q; unset %s", name, operatorVariable)
	}
	log.SetLogger(logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil)))
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1 // as controller-runtime's GetConfig has it
	meter := newMeter(config)

	apps := &appInformer{}
	options := manager.Options{}
	options.Metrics.BindAddress = "0"
	options.Cache.NewInformer = apps.newInformer
	mgr, err := operators.All[i].NewManager(context.Background(), config, options)
	if err != nil {
		return err
	}
	ended := make(chan error, 2)
	go func() { ended <- mgr.Start(context.Background()) }()
	go func() { ended <- answer(meter, apps) }()
	return <-ended
}

func answer(meter *meter, apps *appInformer) error {
	commands, readings := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var c command
		err := commands.Decode(&c)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		switch {
		case c.Resync:
			apps.resync()
		case c.QPS > 0:
			meter.limiter.Store(new(flowcontrol.NewTokenBucketRateLimiter(float32(c.QPS), c.QPS)))
		case c.StopProfile:
			pprof.StopCPUProfile()
		case c.ProfileTo != "":
			file, err := os.Create(c.ProfileTo) // open until the process ends
			if err != nil {
				return err
			}
			if err := errors.Join(writeHeapProfile(c.ProfileTo+".heap"), pprof.StartCPUProfile(file)); err != nil {
				return err
			}
		}
		now, err := meter.read(c.Heap)
		if err != nil {
			return err
		}
		if err := readings.Encode(now); err != nil {
			return err
		}
	}
}

// appInformer is the informer of Apps, with a resync on demand. A short period would
// not do: the slower operators would never finish one resync before the next.
type appInformer struct {
	toolscache.SharedIndexInformer

	mu       sync.Mutex
	handlers []toolscache.ResourceEventHandler
}

func (a *appInformer) newInformer(source toolscache.ListerWatcher, obj runtime.Object, period time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	informer := toolscache.NewSharedIndexInformer(source, obj, period, indexers)
	_, isApp := obj.(*v1.App)
	if !isApp {
		return informer
	}
	a.SharedIndexInformer = informer
	return a
}

func (a *appInformer) AddEventHandlerWithOptions(handler toolscache.ResourceEventHandler, options toolscache.HandlerOptions) (toolscache.ResourceEventHandlerRegistration, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.handlers = append(a.handlers, handler)
	return a.SharedIndexInformer.AddEventHandlerWithOptions(handler, options)
}

// resync announces each App as updated to itself, as an informer does.
func (a *appInformer) resync() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, app := range a.GetStore().List() {
		for _, handler := range a.handlers {
			handler.OnUpdate(app, app)
		}
	}
}

func writeHeapProfile(name string) error {
	var profile bytes.Buffer
	return errors.Join(pprof.WriteHeapProfile(&profile), os.WriteFile(name, profile.Bytes(), 0o644))
}
