package ensure

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kinds"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/link"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/members"
	"github.com/workloadkit/workloadkit/ensure/internal/owner"
	"github.com/workloadkit/workloadkit/readiness"
)

// A request is one call of Object or Absent, from its options to its entry in the set.
type request struct {
	options
	set    *Set
	target kubeio.Target
	call   *converge.Call // nil if err is set
}

func (s *Set) identify(obj client.Object) (kubeio.Target, error) {
	if s.err != nil {
		return kubeio.Target{Identity: kubeio.Describe(obj)}, s.err
	}
	return s.calls.Cluster.Identify(obj)
}

func describe(target kubeio.Target, err error) error {
	return fmt.Errorf("%s: %w", target.Identity, kubeio.WithWayOut(err))
}

func (s *Set) newRequest(obj client.Object, opts []Option, isToGo bool) *request {
	r := &request{set: s}
	applyOptions(&r.options, opts)
	r.desired.Object, r.child.Given, r.child.IsToGo = obj, obj, isToGo

	var err error
	r.target, err = s.identify(obj)
	// Its kind may have been installed since it was last looked up.
	if err == nil && !r.target.IsScopeKnown && !isToGo && !r.ifInstalled && s.calls.Cluster.ForgetUnserved(r.target.GroupKind) {
		r.target, err = s.identify(obj)
	}
	if err == nil {
		err = cmp.Or(r.stateful.Check(r.target.Identity, r.desired), r.err)
	}
	if err != nil {
		r.err = describe(r.target, err)
		return r
	}
	if s.pruner.Finalizes(r.target.Identity) {
		r.child.Reference = owner.NoReference
	}
	if kinds.Of(r.target.GroupKind).IsRetained && !isToGo {
		r.child.Policy = cmp.Or(r.child.Policy, marks.Retain)
	}
	r.call = s.calls.NewCall(r.target, r.child)
	return r
}

func (r *request) fail(err error) (Result[client.Object], error) {
	err = exported(r.target.Identity, err)
	r.set.planFailure(r.target.Identity, err)
	link.Ledger(r.set).Fail(r.target, err)
	return Result[client.Object]{Status: forUser(statusOf(err), err)}, err
}

// refuse ends a call for a workload that could not be stamped. The cause may be a wait, which is then the set's too.
func (r *request) refuse(cause error) (Result[client.Object], error) {
	waits, err := members.SplitWaits(cause)
	if err != nil {
		return r.fail(cause)
	}
	status := readiness.All(waits...)
	return r.succeed(converge.Outcome{Write: converge.Write{Action: converge.Skipped}, Status: &status}, time.Time{}), nil
}

// succeed judges the object. lookAgain is when its kind is next looked up, or zero.
func (r *request) succeed(out converge.Outcome, lookAgain time.Time) Result[client.Object] {
	live := out.Object
	if live == nil {
		out.Object = kubeio.Copy(r.child.Given)
	}
	member := r.set.ensurer.judge.Member(r.call, out, r.readyWhen)
	member.LookAgain = lookAgain
	if !r.child.IsToGo {
		member.Object = live
	}
	link.Ledger(r.set).Add(r.target, member)
	return Result[client.Object]{
		Action:   Action(out.Action),
		Object:   out.Object,
		Status:   member.Status(),
		Changes:  out.Changes.Paths,
		Restarts: out.Changes.Restarts,
		Adopted:  out.IsAdopted,
	}
}

// passOver ends a call whose optional kind is not installed.
func (r *request) passOver(ctx context.Context) Result[client.Object] {
	return r.skip(ctx, "its kind is not installed", r.set.calls.Cluster.NextLookUp(r.call.GVK()))
}

// skip ends a call as Skipped, and ready.
func (r *request) skip(ctx context.Context, why string, lookAgain time.Time) Result[client.Object] {
	out := converge.Outcome{Write: converge.Write{Action: converge.Skipped}, Status: converge.Ready(r.call.String() + ": " + why)}
	return r.succeed(r.call.Finish(ctx, out), lookAgain)
}
