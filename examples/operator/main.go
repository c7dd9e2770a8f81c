// Command operator runs the App resource: an image, config files and ports become
// a workload, a ConfigMap and a Service. Package controller has the reconciler.
package main

//go:generate controller-gen object crd rbac:roleName=app-operator paths=./... output:crd:dir=config output:rbac:dir=config

import (
	"context"
	"flag"
	"fmt"
	"os"

	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/workloadkit/workloadkit/examples/operator/controller"
)

// Leader election, in the operator's own namespace.
// +kubebuilder:rbac:namespace=app-operator,groups=coordination.k8s.io,resources=leases,verbs=get;create;update
// +kubebuilder:rbac:namespace=app-operator,groups="",resources=events,verbs=create;patch

func main() {
	options := ctrl.Options{
		LeaderElectionID: controller.Name,
		// Safe because the process ends as soon as the manager does.
		LeaderElectionReleaseOnCancel: true,
	}
	flag.StringVar(&options.Metrics.BindAddress, "metrics-address", "127.0.0.1:8080", "Where to serve /metrics, or 0 for nowhere.")
	flag.StringVar(&options.HealthProbeBindAddress, "probe-address", "127.0.0.1:8081", "Where to serve /healthz and /readyz, or 0 for nowhere.")
	flag.StringVar(&options.PprofBindAddress, "pprof-address", "0", "Where to serve /debug/pprof, or 0 for nowhere.")
	flag.BoolVar(&options.LeaderElection, "leader-elect", false, "Reconcile only while holding a Lease, so that several replicas can run.")
	flag.StringVar(&options.LeaderElectionNamespace, "leader-elect-namespace", "", "The Lease's namespace. In a pod it defaults to the pod's.")
	var logging zap.Options
	logging.BindFlags(flag.CommandLine)
	flag.Parse()

	logger := zap.New(zap.UseFlagOptions(&logging))
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	if err := run(ctrl.SetupSignalHandler(), options); err != nil {
		fmt.Fprintln(os.Stderr, "operator:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, options ctrl.Options) error {
	config, err := ctrl.GetConfig()
	if err != nil {
		return fmt.Errorf("finding a cluster (outside one, pass -kubeconfig): %w", err)
	}
	mgr, err := controller.NewManager(ctx, config, options)
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}
