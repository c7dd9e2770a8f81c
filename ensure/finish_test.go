package ensure_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/readiness"
)

func TestFinish(t *testing.T) {
	const delay = 7 * time.Second
	wait, failure := readiness.Waiting("NoDatabase", "the database is starting").Err(), errors.New("disk on fire")
	object := func(obj client.Object, opts ...ensure.Option) func(*ensure.Set) {
		return func(s *ensure.Set) { _, _ = s.Object(t.Context(), with(obj, inShop), opts...) }
	}
	ready := object(configMap())
	type verdict struct {
		State   readiness.State
		Reason  string
		Requeue time.Duration
		Err     string
		Pruned  bool
	}
	waiting := verdict{Reason: "NoDatabase", Requeue: delay}
	for _, tc := range []struct {
		name string
		fill func(*ensure.Set)
		err  error
		want verdict
	}{
		{"everything is ready", ready, nil, verdict{State: readiness.Ready, Reason: readiness.ReasonReady, Pruned: true}},
		{"a workload rolls out", object(deployment(scaled(1))), nil, verdict{Reason: readiness.ReasonRollingOut, Requeue: delay}},
		{"a check of the caller's", object(deployment(scaled(1)), ensure.ReadyWhen(readiness.Exists)), nil,
			verdict{State: readiness.Ready, Reason: readiness.ReasonReady, Pruned: true}},
		{"an empty set", func(*ensure.Set) {}, nil, verdict{Reason: readiness.All().Reason, Requeue: delay}},
		{"a wait", ready, wait, waiting},
		{"wrapped and joined waits", ready, fmt.Errorf("step: %w", errors.Join(wait, wait)), waiting},
		{"an aggregate of waits", ready, utilerrors.NewAggregate([]error{wait}), waiting},
		{"an error", ready, failure, verdict{Reason: ensure.ReasonReconcileError, Err: "disk on fire"}},
		{"a wait joined with an error", ready, errors.Join(wait, failure), verdict{Reason: ensure.ReasonReconcileError, Err: "disk on fire"}},
		{"an error deep beside a wait", ready, fmt.Errorf("%w, so: %w", wait, failure),
			verdict{Reason: ensure.ReasonReconcileError, Err: "the database is starting, so: disk on fire"}},
		{"a terminal error of the caller's", ready, reconcile.TerminalError(failure),
			verdict{State: readiness.Failed, Reason: ensure.ReasonReconcileError, Err: "terminal error: disk on fire"}},
		{"an error that the caller dropped", object(configMap(named("taken"))), wait, verdict{State: readiness.Failed, Reason: ensure.ReasonNotOwned,
			Err: "ConfigMap shop/taken: exists and was not made by this set; use ensure.Adopt to take it, or choose another name"}},
		{"a failed Keep", func(s *ensure.Set) { s.Keep(nil) }, nil, verdict{Reason: ensure.ReasonReconcileError, Err: "Object: the object is nil"}},
		{"a skipped object", object(configMap(named("leaving"))), nil, verdict{Reason: readiness.ReasonTerminating, Requeue: delay}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			leaving, unwanted := configMap(inShop, named("leaving"), finalizers("example.com/hold")), secret(inShop)
			c := fake.NewClientBuilder().WithObjects(configMap(inShop, named("taken")), leaving).Build()
			must(t, c.Delete(t.Context(), leaving))
			e := ensure.New(c, manager, ensure.WithRequeueAfter(delay))
			object(unwanted)(e.For(shopOwner()))

			set := e.For(shopOwner(), ensure.Prune(&corev1.SecretList{}))
			tc.fill(set)
			status, result, err := set.Finish(t.Context(), tc.err)
			got := verdict{State: status.State, Reason: status.Reason, Requeue: result.RequeueAfter}
			if err != nil {
				got.Err = err.Error()
			}
			got.Pruned = c.Get(t.Context(), client.ObjectKeyFromObject(unwanted), unwanted) != nil
			equal(t, "verdict", tc.want, got)
		})
	}
}

func TestFinishReportsAnErrorOnce(t *testing.T) {
	set := ensure.New(fake.NewClientBuilder().Build(), manager).For(nil)
	_, own := set.Object(t.Context(), nil)
	_, _, err := set.Finish(t.Context(), fmt.Errorf("sync: %w", own))
	equal(t, "error", "sync: Object: the object is nil", err.Error())
}

func TestPruneNeedsAnOwnerOrAName(t *testing.T) {
	e := ensure.New(fake.NewClientBuilder().Build(), manager)
	_, _, err := e.For(nil, ensure.Prune(&corev1.SecretList{})).Finish(t.Context(), nil)
	mentions(t, err, "ensure.Named")
	_, _, err = e.For(nil, ensure.Named("install"), ensure.Prune(&corev1.SecretList{})).Finish(t.Context(), nil)
	must(t, err)
}

func TestLaterSuccessClearsAnObjectsError(t *testing.T) {
	taken, other := configMap(inShop), secret(inShop)
	for name, tc := range map[string]struct {
		then  func(*ensure.Set)
		fails bool
	}{
		"it is adopted": {func(s *ensure.Set) { _, _ = s.Object(t.Context(), taken, ensure.Adopt()) }, false},
		"it is adopted, and fails again": {func(s *ensure.Set) {
			_, _ = s.Object(t.Context(), taken, ensure.Adopt())
			_, _ = s.Object(t.Context(), taken, ensure.Ignore("."))
		}, true},
		"another object succeeds": {func(s *ensure.Set) { _, _ = s.Object(t.Context(), other) }, true},
		"it is only kept":         {func(s *ensure.Set) { s.Keep(taken) }, false},
	} {
		set := ensure.New(fake.NewClientBuilder().WithObjects(with(taken)).Build(), manager).For(shopOwner())
		_, err := set.Object(t.Context(), taken)
		mentions(t, err, "ensure.Adopt")
		tc.then(set)
		_, _, err = set.Finish(t.Context(), nil)
		equal(t, name+": Finish fails", tc.fails, err != nil)
	}
}
