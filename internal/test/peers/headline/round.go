package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"
)

// A contestant is an operator's process during one round.
type contestant struct {
	*site
	process *process
	costs   map[string][]cost

	before     map[string]int64 // the generations of its Deployments
	atStart    reading          // of the resyncs
	resyncs    int
	resyncTime time.Duration
}

// measureRound has all operators running at once, of which one works at a time. The machine's speed
// changes by half within a minute, so only figures that are taken turn by turn can be compared.
func measureRound(ctx context.Context, round int, sites []*site, results []result) error {
	var all []*contestant
	for i, site := range sites {
		c := &contestant{site: site, costs: results[i].costs}
		var err error
		if c.before, err = site.generations(ctx); err != nil {
			return err
		}
		if c.process, err = startProcess(site.operator.Name, site.cluster.Kubeconfig); err != nil {
			return err
		}
		defer c.process.stop()
		if err := c.measureRestart(ctx, c.process, afterRestart, c.costs); err != nil {
			return c.failed(c.process, err)
		}
		all = append(all, c)
	}

	if err := inTurn(all, func(c *contestant) error { return c.beginRest(round) }); err != nil {
		return err
	}
	// A quick resync is repeated, so that each bears its share of garbage collection.
	for slices.ContainsFunc(all, (*contestant).wantsResync) {
		if err := inTurn(all, func(c *contestant) error { return c.resync(ctx) }); err != nil {
			return err
		}
	}
	if err := inTurn(all, func(c *contestant) error { return c.endRest(ctx) }); err != nil {
		return err
	}
	return inTurn(all, func(c *contestant) error {
		if err := c.measureSecret(ctx, c.process, appName(round), c.costs); err != nil {
			return err
		}
		c.before[appName(round)]++
		return c.checkGenerations(ctx, c.before)
	})
}

func inTurn(all []*contestant, do func(*contestant) error) error {
	for _, c := range all {
		if err := do(c); err != nil {
			return c.failed(c.process, err)
		}
	}
	return nil
}

func (c *contestant) beginRest(round int) (err error) {
	var first command
	if c.profiles != "" {
		first.ProfileTo = filepath.Join(c.profiles, fmt.Sprintf("%s-%d.pprof", c.operator.Name, round))
	}
	c.atStart, err = c.process.ask(first)
	return err
}

func (c *contestant) wantsResync() bool { return c.resyncs == 0 || c.resyncTime < c.restFor }

func (c *contestant) resync(ctx context.Context) error {
	if !c.wantsResync() {
		return nil
	}
	began := time.Now()
	err := c.process.resync(ctx, c.owners)
	c.resyncs++
	c.resyncTime += time.Since(began)
	return err
}

func (c *contestant) endRest(ctx context.Context) error {
	atEnd, err := c.process.ask(command{Heap: true, StopProfile: true})
	if err != nil {
		return err
	}
	c.costs[atRest] = append(c.costs[atRest], costBetween(c.atStart, atEnd, c.resyncs))
	if err := c.checkGenerations(ctx, c.before); err != nil {
		return fmt.Errorf("after a restart and a resync: %w", err)
	}
	return nil
}
