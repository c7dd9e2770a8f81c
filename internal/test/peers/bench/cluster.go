package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/internal/test/peers/ways"
)

// rig is a manager's clients, whose requests are counted.
type rig struct {
	client, direct client.Client
	requests       atomic.Int64
	owner          *corev1.ConfigMap
}

func newRig(ctx context.Context, config *rest.Config) (*rig, error) {
	r := &rig{owner: &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "owner"}}}
	informers, err := cache.New(config, cache.Options{})
	if err != nil {
		return nil, err
	}
	go informers.Start(ctx) //nolint:errcheck // Reads fail if it does.
	informers.WaitForCacheSync(ctx)
	config = cluster.Intercept(config, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		r.requests.Add(1)
		return next.RoundTrip(request)
	})
	if r.client, err = client.New(config, client.Options{Cache: &client.CacheOptions{Reader: informers}}); err != nil {
		return nil, err
	}
	if r.direct, err = client.New(config, client.Options{}); err != nil {
		return nil, err
	}
	return r, errors.Join(r.direct.Create(ctx, r.owner), r.client.List(ctx, &appsv1.DeploymentList{}))
}

func (r *rig) operator() ways.Operator {
	return ways.Operator{Client: r.client, APIReader: r.direct, Owner: r.owner}
}

// The ways that send nothing for an unchanged object, and those that do.
var (
	silentWays  = []ways.Way{ways.Ours, ways.Hash, ways.TwoFields}
	sendingWays = []ways.Way{ways.AssignSpec, ways.Apply, ways.Flux}
)

// A runner is one way with Deployments of its own.
type runner struct {
	ways.Way
	process ways.Process
	desired []*appsv1.Deployment
}

func (r *rig) measure(ctx context.Context, results *results, s size) error {
	var runners []*runner
	for i, way := range slices.Concat(silentWays, sendingWays) {
		run := &runner{Way: way, process: way.Start(r.operator())}
		for j := range *objects {
			d := s.deployment.DeepCopy()
			// Paused, so that no ReplicaSets are made while the clock runs.
			d.Namespace, d.Name, d.Spec.Paused = r.owner.Namespace, fmt.Sprintf("%s-%d-%d", s.name, i, j), true
			run.desired = append(run.desired, d)
		}
		runners = append(runners, run)
	}
	m := &meter{rig: r, results: results, size: s.name}
	for round := range *rounds {
		if err := m.round(ctx, runners, round); err != nil {
			return err
		}
	}
	return nil
}

// warmUp is work that is not recorded.
const warmUp = ""

type meter struct {
	*rig
	results *results
	size    string
}

func (m *meter) round(ctx context.Context, runners []*runner, round int) error {
	for _, run := range runners {
		for _, d := range run.desired {
			d.Name, d.Spec.Template.Spec.Containers[0].Image = fmt.Sprint(d.Name, "x"), "web:1"
		}
	}
	if err := m.writes(ctx, creating, runners); err != nil {
		return err
	}
	for _, run := range runners {
		for _, d := range run.desired {
			d.Spec.Template.Spec.Containers[0].Image = "web:2"
		}
	}
	if err := m.writes(ctx, changing, runners); err != nil {
		return err
	}
	// For the ways that send a request each time, a restart or a status update makes no difference.
	local, remote := runners[:len(silentWays)], runners[len(silentWays):]
	if err := m.reads(ctx, local, round); err != nil {
		return err
	}
	for _, run := range remote {
		// Back to back and after a pass to warm up, as ours are.
		if err := errors.Join(m.time(ctx, warmUp, run.Name, run.pass()...), m.time(ctx, seenBefore, run.Name, run.pass()...)); err != nil {
			return err
		}
	}
	return m.direct.DeleteAllOf(ctx, &appsv1.Deployment{}, client.InNamespace(m.owner.Namespace))
}

// writes times single calls. The ways take turns at going first, and each call finds the cluster idle.
func (m *meter) writes(ctx context.Context, work string, runners []*runner) error {
	for j := range *objects {
		for turn := range runners {
			run := runners[(j+turn)%len(runners)]
			reconcile, err := run.process(run.desired[j])
			if err == nil {
				err = m.time(ctx, work, run.Name, reconcile)
			}
			if err = errors.Join(err, m.settle(ctx, run.desired[j], "")); err != nil {
				return err
			}
		}
	}
	return nil
}

// reads times passes over all of a way's Deployments, as single calls are too short for the clock.
func (m *meter) reads(ctx context.Context, runners []*runner, round int) error {
	const passes = 50
	var gets []ways.Reconcile
	for _, d := range runners[0].desired {
		gets = append(gets, func(ctx context.Context) error {
			return m.client.Get(ctx, client.ObjectKeyFromObject(d), &appsv1.Deployment{})
		})
	}
	for _, run := range runners {
		var restarted []ways.Reconcile
		for range passes {
			run.process = run.Start(m.operator())
			restarted = append(restarted, run.pass()...)
		}
		err := errors.Join(
			m.time(ctx, afterRestart, run.Name, restarted...),
			m.time(ctx, seenBefore, run.Name, slices.Repeat(run.pass(), 4*passes)...),
			m.time(ctx, seenBefore, cachedGet, slices.Repeat(gets, 4*passes)...))
		if err != nil {
			return err
		}

		mark := fmt.Sprint("Round", round)
		patch := client.RawPatch(types.StrategicMergePatchType, fmt.Appendf(nil, `{"status":{"conditions":[{"type":%q,"status":"True"}]}}`, mark))
		for _, d := range run.desired {
			if err := errors.Join(m.direct.Status().Patch(ctx, d.DeepCopy(), patch), m.settle(ctx, d, mark)); err != nil {
				return err
			}
		}
		if err := m.time(ctx, afterStatus, run.Name, run.pass()...); err != nil {
			return err
		}
	}
	return nil
}

func (run *runner) pass() (calls []ways.Reconcile) {
	for _, d := range run.desired {
		reconcile, err := run.process(d)
		if err != nil {
			reconcile = func(context.Context) error { return err }
		}
		calls = append(calls, reconcile)
	}
	return calls
}

func (m *meter) time(ctx context.Context, work, way string, calls ...ways.Reconcile) error {
	before, start := m.requests.Load(), time.Now()
	for _, call := range calls {
		if err := call(ctx); err != nil {
			return fmt.Errorf("%s, %s: %w", work, way, err)
		}
	}
	if work != warmUp {
		m.results.add(work, way, m.size, time.Since(start), len(calls), m.requests.Load()-before)
	}
	return nil
}

// settle waits until the Deployment controller has had its say, and the cache shows it.
func (m *meter) settle(ctx context.Context, desired *appsv1.Deployment, condition string) error {
	return wait.PollUntilContextTimeout(ctx, time.Millisecond, time.Minute, false, func(ctx context.Context) (bool, error) {
		cached := &appsv1.Deployment{}
		if err := m.client.Get(ctx, client.ObjectKeyFromObject(desired), cached); err != nil {
			return false, client.IgnoreNotFound(err)
		}
		marked := condition == "" || slices.ContainsFunc(cached.Status.Conditions, func(c appsv1.DeploymentCondition) bool { return string(c.Type) == condition })
		current := cached.Spec.Template.Spec.Containers[0].Image == desired.Spec.Template.Spec.Containers[0].Image
		return marked && current && cached.Status.ObservedGeneration == cached.Generation, nil
	})
}
