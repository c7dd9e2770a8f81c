package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	v1 "github.com/workloadkit/workloadkit/examples/operator/api/v1"
	"github.com/workloadkit/workloadkit/internal/test/peers/operators"
)

// The situations that are measured.
const (
	atRest       = "At rest, one resync"
	afterRestart = "After a restart"
	afterSecret  = "One Secret changes"
	amongOthers  = "A restart among unrelated Secrets"
	newImage     = "A new image for many Apps"
)

var situations = []string{atRest, afterRestart, afterSecret, amongOthers, newImage}

// A cost is what an operator has used in one situation.
type cost struct {
	requests       [purposes]float64
	cpu            float64 // milliseconds
	received, heap float64 // bytes
	seconds        float64 // until all Apps are ready
}

// costBetween is the mean, if the situation was repeated between the readings.
func costBetween(before, after reading, repeats int) cost {
	each := func(total int64) float64 { return float64(total) / float64(repeats) }
	c := cost{cpu: each(int64(after.CPU-before.CPU)) / 1e6, received: each(after.Received - before.Received), heap: float64(after.Heap)}
	for p := range purposes {
		c.requests[p] = each(after.Requests[p] - before.Requests[p])
	}
	return c
}

// A result is all that was found out about one operator.
type result struct {
	operator     string
	costs        map[string][]cost // by situation, one for each round
	repairsDrift bool
}

func compare(ctx context.Context, s settings, all []operators.Operator) ([]result, error) {
	var sites []*site
	var results []result
	for _, operator := range all {
		progress("Creating the children of %d Apps with %s", s.owners, operator.Name)
		made, err := newSite(ctx, s, operator)
		if err != nil {
			return nil, err
		}
		defer made.cluster.Stop() //nolint:errcheck // The figures are in by then.
		sites, results = append(sites, made), append(results, result{operator: operator.Name, costs: map[string][]cost{}})
		if err := made.checkSameChildren(ctx, sites[0]); err != nil {
			return nil, err
		}
	}
	if s.pauses {
		progress("Press Enter to measure")
		_, _ = fmt.Scanln() // the end of the input will do as well
	}
	for round := range s.rounds {
		progress("Round %d of %d", round+1, s.rounds)
		if err := measureRound(ctx, round, sites, results); err != nil {
			return nil, err
		}
	}
	for i, site := range sites {
		progress("Restarting %s among unrelated Secrets, and checking that it works", site.operator.Name)
		if err := site.addUnrelatedSecrets(ctx); err != nil {
			return nil, err
		}
		err := site.withOperator(func(p *process) (err error) {
			if err := site.measureRestart(ctx, p, amongOthers, results[i].costs); err != nil {
				return err
			}
			results[i].repairsDrift, err = site.checkBehaviour(ctx, p)
			return err
		})
		if err == nil {
			progress("Rolling a new image out with %s", site.operator.Name)
			err = site.measureNewImage(ctx, results[i].costs)
		}
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}

func progress(format string, args ...any) {
	fmt.Fprintln(os.Stderr, time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}

// measureRestart counts from the start of the process, which must be new.
func (s *site) measureRestart(ctx context.Context, p *process, situation string, costs map[string][]cost) error {
	if err := p.settle(ctx, s.owners); err != nil {
		return err
	}
	after, err := p.ask(command{Heap: true})
	costs[situation] = append(costs[situation], costBetween(reading{}, after, 1))
	return err
}

// measureSecret counts until the App's pod has been replaced, and the App is ready again.
func (s *site) measureSecret(ctx context.Context, p *process, app string, costs map[string][]cost) error {
	before, err := p.ask(command{})
	if err != nil {
		return err
	}
	if err := s.rotateSecret(ctx, app); err != nil {
		return err
	}
	settleErr := p.settle(ctx, before.Reconciles+1)
	after, err := p.ask(command{Heap: true})
	costs[afterSecret] = append(costs[afterSecret], costBetween(before, after, 1))
	return errors.Join(settleErr, err)
}

// limitedQPS is client-go's traditional limit for a controller. Here all of an operator's requests share it.
const limitedQPS = 20

// measureNewImage gives Apps a pod each. It counts from their new image until all are ready again.
func (s *site) measureNewImage(ctx context.Context, costs map[string][]cost) error {
	change := func(spec string) error {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"spec": `+spec+`}`))
		err := inParallel(min(s.rolling, s.owners), func(i int) error { return s.client.Patch(ctx, &v1.App{ObjectMeta: named(appName(i))}, patch) })
		if err == nil {
			err = await(ctx, time.Second, func() error { return s.checkAllReady(ctx) })
		}
		return err
	}
	if err := s.withOperator(func(*process) error { return change(`{"replicas": 1}`) }); err != nil {
		return err
	}
	return s.withOperator(func(p *process) error {
		settleErr := p.settle(ctx, s.owners)
		before, err := p.ask(command{QPS: limitedQPS})
		began := time.Now()
		if err := cmp.Or(settleErr, err, change(`{"image": "web:next"}`)); err != nil {
			return err
		}
		took := time.Since(began)
		settleErr = p.settle(ctx, before.Reconciles)
		after, err := p.ask(command{Heap: true})
		used := costBetween(before, after, 1)
		used.seconds = took.Seconds()
		costs[newImage] = append(costs[newImage], used)
		return errors.Join(settleErr, err)
	})
}
