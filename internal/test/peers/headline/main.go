// Command headline measures whole reconciles of the example operator and of its peers in
// package operators. Each runs as a process of its own, on a control plane of its own. It
// checks that they all work, and prints the first tables of docs/internals/performance.md.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/internal/test/peers/operators"
)

// settings are the size of a run.
type settings struct {
	owners, rounds, unrelated, rolling int
	restFor                            time.Duration
	profiles                           string
	pauses                             bool
}

func main() {
	serveIfAsked()
	var s settings
	flag.IntVar(&s.owners, "owners", 1000, "Apps for each operator")
	flag.IntVar(&s.rounds, "rounds", 5, "how often each operator is measured; the median is reported")
	flag.IntVar(&s.unrelated, "unrelated", 500, "Secrets of 100 kB that no App uses, for the last restart")
	flag.IntVar(&s.rolling, "rolling", 200, "Apps that get a pod and then a new image, at 20 requests a second")
	flag.DurationVar(&s.restFor, "rest", 6*time.Second, "how long to repeat the resync in each round")
	flag.StringVar(&s.profiles, "profiles", "", "write CPU and heap profiles of the resyncs to this directory, which slows them")
	flag.BoolVar(&s.pauses, "pause", false, "wait for Enter between creating the children and measuring, which needs an idle machine")
	only := flag.String("only", "", "leave out the peers that lack this in their names")
	chart := flag.String("chart", "", "write the chart, as SVG, to this file")
	flag.Parse()
	log.SetLogger(logr.Discard())

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, s, *only, *chart)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "headline:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, s settings, only, chart string) error {
	if s.rounds < 1 || s.owners <= s.rounds || s.unrelated < 0 || s.rolling < 0 {
		return fmt.Errorf("-rounds is %d, -owners %d and -unrelated %d; want at least one round, more owners than rounds, and nothing negative",
			s.rounds, s.owners, s.unrelated)
	}
	compared := []operators.Operator{operators.All[0]}
	for _, peer := range operators.All[1:] {
		if strings.Contains(peer.Name, only) {
			compared = append(compared, peer)
		}
	}
	results, err := compare(ctx, s, compared)
	if err != nil {
		return err
	}
	fmt.Printf("%s, %s/%s, %d cores; %d rounds with %d Apps, and %d unrelated Secrets in the end\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), s.rounds, s.owners, s.unrelated)
	printTables(os.Stdout, results)
	if chart == "" {
		return nil
	}
	return os.WriteFile(chart, drawChart(results, s.owners), 0o644)
}
