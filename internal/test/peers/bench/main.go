// Command bench measures workloadkit and its peers in one run, on the local
// control plane, and prints the tables of single calls in docs/internals/performance.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/peers/ways"
)

var (
	rounds  = flag.Int("rounds", 9, "how often each way is measured; the median is reported")
	objects = flag.Int("objects", 20, "Deployments per way and size")
	chart   = flag.String("chart", "", "write the README's chart, as SVG, to this file")
	profile = flag.String("cpuprofile", "", "write a CPU profile to this file")
)

func main() {
	flag.Parse()
	log.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	if *rounds < 1 || *objects < 1 {
		return fmt.Errorf("-rounds is %d and -objects %d; both must be at least 1", *rounds, *objects)
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	sizes := []size{{"small", ways.Deployment(1, 3)}, {"large", ways.Deployment(5, 20)}}
	results := &results{}
	// These go first, while no control plane shares the processors.
	if err := measurePure(results, sizes); err != nil {
		return err
	}

	controlPlane, err := cluster.Start(ctx)
	if err != nil {
		return err
	}
	defer controlPlane.Stop() //nolint:errcheck // The figures are in by then.
	rig, err := newRig(ctx, controlPlane.Config)
	if err != nil {
		return err
	}
	for _, s := range sizes {
		fmt.Fprintf(os.Stderr, "Measuring the %s Deployment...\n", s.name)
		if err := rig.measure(ctx, results, s); err != nil {
			return err
		}
	}
	fmt.Printf("%s, %s/%s, %d cores; %d rounds of %d Deployments\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), *rounds, *objects)
	results.printRatios(sizes)
	results.printTimes(sizes)
	if *chart == "" {
		return nil
	}
	return os.WriteFile(*chart, results.chart(sizes[0].name), 0o644)
}
