package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/workloadkit/workloadkit/internal/test/peers/operators"
)

// The situations that are measured.
const (
	atRest       = "At rest, one resync"
	afterRestart = "After a restart"
	afterSecret  = "One Secret changes"
	amongOthers  = "A restart among unrelated Secrets"
)

var situations = []string{atRest, afterRestart, afterSecret, amongOthers}

// A cost is what an operator has used in one situation.
type cost struct {
	requests       [purposes]float64
	cpu            float64 // milliseconds
	received, heap float64 // bytes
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
