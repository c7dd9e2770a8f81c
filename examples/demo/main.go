// Command demo runs the example operator on a local control plane, and checks a
// few of the library's promises in front of you. Start it with `make demo`.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
)

func main() {
	keep := flag.Bool("keep", false, "Keep running afterwards, and print a kubeconfig for kubectl.")
	verbose := flag.Bool("v", false, "Print the operator's log.")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	logger := logr.Discard()
	if *verbose {
		logger = zap.New(zap.ConsoleEncoder())
	}
	log.SetLogger(logger)
	klog.SetLogger(logger)

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends it at once
	err := run(ctx, newScreen(os.Stdout), *keep)
	switch {
	case err != nil && ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "\nInterrupted.")
		os.Exit(130)
	case err != nil:
		fmt.Fprintln(os.Stderr, "\nThe demo failed:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out *screen, keep bool) (err error) {
	defer out.progress("")
	began := time.Now()
	out.progress("starting etcd, kube-apiserver and kube-controller-manager")
	controlPlane, err := cluster.Start(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, controlPlane.Stop()) }()

	s, err := newStage(ctx, controlPlane.Config, "default", out)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.operator.stop()) }()
	out.line("Kubernetes %s and the example operator are up, on loopback (%s).", s.version, since(began))
	out.line("The control plane is real. Its nodes and its storage driver are stand-ins that run no containers.")

	if err := s.tell(ctx, story); err != nil {
		return err
	}
	out.line("\nAll %d steps held (%s in all).", len(story), since(began))
	if keep {
		invite(out.w, controlPlane.Kubeconfig)
		<-ctx.Done()
	}
	return nil
}

func invite(w io.Writer, kubeconfig string) {
	fmt.Fprintf(w, "\nStill running; Ctrl-C stops it. In another terminal:\n\n  export KUBECONFIG=%s\n", kubeconfig)
	if dir, err := cluster.Binaries(); err == nil {
		if _, err := os.Stat(dir + "/kubectl"); err == nil {
			fmt.Fprintf(w, "  alias kubectl=%s/kubectl   # if you have none\n", dir)
		}
	}
	fmt.Fprint(w, "  kubectl get apps\n  kubectl describe app web\n  kubectl apply -f examples/operator/config/sample.yaml\n")
}
