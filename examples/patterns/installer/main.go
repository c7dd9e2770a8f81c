// Command installer installs or upgrades an operator, with no manager and no owner.
//
//	installer -image shop/operator:1.2 [-namespace NAME] [-debug] [-dry-run] [-timeout 5m]
//
// A named set takes the place of an owner. It is filled from a manifest and
// finished, as in a controller, until it is ready. A rollout that cannot
// succeed ends early with its cause. The exit code is 1 on failure, and 2 on misuse.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

type settings struct {
	kubeconfig, namespace, image string
	debug, dryRun                bool
	timeout, grace               time.Duration
}

func main() {
	log.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	code := run(ctx, os.Args[1:], connect, os.Stdout, os.Stderr)
	stop()
	os.Exit(code)
}

func run(ctx context.Context, args []string, connect func(kubeconfig string) (client.Client, error), stdout, stderr io.Writer) (exitCode int) {
	var s settings
	flags := flag.NewFlagSet("installer", flag.ContinueOnError)
	flags.SetOutput(stderr)
	flags.StringVar(&s.kubeconfig, "kubeconfig", "", "the kubeconfig file (default as for kubectl)")
	flags.StringVar(&s.namespace, "namespace", "shop-system", "where the operator runs")
	flags.StringVar(&s.image, "image", "", "the operator's image; one tagged :local is never pulled")
	flags.BoolVar(&s.debug, "debug", false, "make the operator log more")
	flags.BoolVar(&s.dryRun, "dry-run", false, "say what would change, and change nothing")
	flags.DurationVar(&s.timeout, "timeout", 5*time.Minute, "how long it may take in all")
	flags.DurationVar(&s.grace, "grace", 15*time.Second, "how long the pods may keep failing")
	switch err := flags.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		return 0
	case err != nil:
		return 2
	case s.image == "" || s.namespace == "" || flags.NArg() > 0:
		fmt.Fprintln(stderr, "installer: give -image, a -namespace that is not empty, and no other arguments; see -help")
		return 2
	}

	c, err := connect(s.kubeconfig)
	if err == nil {
		err = install(ctx, c, s, stdout)
	}
	if err != nil {
		fmt.Fprintln(stderr, "installer:", err)
		return 1
	}
	return 0
}

func connect(kubeconfig string) (client.Client, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil).ClientConfig()
	if err != nil {
		return nil, err
	}
	// A client from client.New cannot watch, so the wait would poll.
	return client.NewWithWatch(config, client.Options{})
}
