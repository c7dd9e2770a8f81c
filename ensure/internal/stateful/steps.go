// Package stateful has the steps of an attempt to ensure an object. Three are common to all.
// The others are the options for databases, each of which is for one kind.
package stateful

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/remove"
	"github.com/workloadkit/workloadkit/ensure/internal/replace"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// A step is one part of an attempt. It may complete the desired object, and act before, after or in place of the rest.
type step interface {
	ensure(ctx context.Context, a *replace.Attempt, desired converge.Desired, rest chain) (converge.Outcome, error)
}

// A chain is steps, the outermost first. The write comes last.
type chain []step

func (c chain) ensure(ctx context.Context, a *replace.Attempt, desired converge.Desired) (converge.Outcome, error) {
	if len(c) == 0 {
		return a.Write(ctx, desired)
	}
	return c[0].ensure(ctx, a, desired, c[1:])
}

// Memory is what an Ensurer remembers for the steps. The zero value is empty.
type Memory struct {
	// claimsChecked has the generation of each StatefulSet whose claims need no more listing.
	claimsChecked kubeio.Memory[tree.Hash]
	rollouts      kubeio.Memory[rollout]
	runs          kubeio.Memory[knownRuns]
}

// Options are those of one call.
type Options struct {
	Keys             Keys
	Once             *Once
	GrowClaims       bool
	ReplaceStuckPods bool
	DeferRollout     bool
	IsStampedByKit   bool
	Roll             *Roll
	Replacer         replace.Replacer
}

// Check returns an error for options that do not fit the object, or each other.
func (o *Options) Check(id kubeio.Identity, desired converge.Desired) error {
	for _, rule := range []struct {
		isGiven, fits bool
		option, kinds string
	}{
		{len(o.Keys.generated) > 0, id.Is(kubeio.Secret), "Generate", "a Secret"},
		{len(o.Keys.derived) > 0, id.Is(kubeio.Secret), "Derive", "a Secret"},
		{o.Once != nil, id.Is(kubeio.Job), "Once", "a Job"},
		{o.ReplaceStuckPods, id.Is(kubeio.StatefulSet), "ReplaceStuckPods", "a StatefulSet"},
		{o.Roll != nil, id.Is(kubeio.StatefulSet), "Roll", "a StatefulSet"},
		{o.GrowClaims, id.Is(kubeio.StatefulSet) || id.Is(kubeio.Claim), "GrowClaims", "a StatefulSet or a PersistentVolumeClaim"},
	} {
		if rule.isGiven && !rule.fits {
			return fmt.Errorf("ensure.%s is only for %s; drop the option from this call", rule.option, rule.kinds)
		}
	}
	switch {
	case o.Once == nil:
	case o.DeferRollout:
		return wayout.ForAuthor(errors.New("a Job with another template would pass for this key's run"), "drop ensure.DeferRollout beside ensure.Once")
	case o.Replacer.Allow != nil:
		return wayout.ForAuthor(errors.New("ensure.Once replaces a Job by itself, and never a running one"), "drop ensure.Recreate")
	case desired.Ignores("metadata", "annotations", marks.OnceAnnotation):
		return wayout.ForAuthor(errors.New("ensure.Once keeps its key in an annotation, which is ignored"), "narrow ensure.Ignore, and drop ensure.CreateOnly")
	}
	return nil
}

// Ensure runs a call through the steps that the options ask for.
func (o *Options) Ensure(ctx context.Context, call *converge.Call, desired converge.Desired, pruner *remove.Pruner, memory *Memory) (converge.Outcome, error) {
	o.Replacer.Slot = pruner.Memory.Copies.Slot(call)
	steps := append(make(chain, 0, 6), admit{pruner}, deferRollout{o.DeferRollout, o.IsStampedByKit})
	switch {
	case o.Roll != nil:
		o.Replacer.MustKeepPods = true
		steps = append(steps, roll{*o.Roll, memory})
	case o.ReplaceStuckPods:
		steps = append(steps, recount{}, replaceStuckPods{memory})
	case call.Is(kubeio.StatefulSet):
		steps = append(steps, recount{})
	}
	switch {
	case o.Once != nil:
		run := &run{Once: *o.Once, memory: memory}
		steps = chain{finishRun{run}, admit{pruner}, deferRollout{}, startRun{run}, recreate{}}
	case call.Is(kubeio.Job):
		steps = append(steps, keepJob{}, recreate{})
	case call.Is(kubeio.Secret):
		o.Replacer.HasGeneratedKeys = len(o.Keys.names) > 0
		steps = chain{retainGenerated{&o.Keys}, admit{pruner}, &o.Keys, recreate{}}
	case o.GrowClaims && call.Is(kubeio.Claim):
		steps = append(steps, atLeast{}, recreate{})
	case o.GrowClaims:
		o.Replacer.MakesCopies = true
		steps = append(steps, growClaims{memory})
	case call.Is(kubeio.StatefulSet):
		steps = append(steps, recreate{}, adviseGrowth{})
	default:
		steps = append(steps, recreate{})
	}
	return call.Run(ctx, func(ctx context.Context, a *converge.Attempt) (converge.Outcome, error) {
		return steps.ensure(ctx, &replace.Attempt{Attempt: a, Replacer: &o.Replacer}, desired)
	})
}

// admit lets the attempt go on only if the object may be written, and takes up a replacement that is under way.
type admit struct{ pruner *remove.Pruner }

func (s admit) ensure(ctx context.Context, a *replace.Attempt, desired converge.Desired, rest chain) (converge.Outcome, error) {
	err := a.NoteDeletion()
	if err == nil {
		err = a.CheckWritable(ctx)
	}
	if err == nil && !a.Set.IsPaused {
		err = s.pruner.RequireFinalizer(ctx, a.Attempt)
	}
	if err == nil && !a.Set.IsPaused {
		err = a.Resume(ctx)
	}
	if err != nil {
		return converge.Outcome{}, err
	}
	out, err := rest.ensure(ctx, a, desired)
	if !kubeio.CanRetry(err) {
		err = cmp.Or(a.GiveUp(ctx), err)
	}
	return out, err
}

// recreate replaces an object that cannot be updated, or says why it does not.
type recreate struct{}

func (recreate) ensure(ctx context.Context, a *replace.Attempt, desired converge.Desired, rest chain) (converge.Outcome, error) {
	out, err := rest.ensure(ctx, a, desired)
	if immutable := asImmutable(err); immutable != nil {
		return a.Recreate(ctx, desired, immutable)
	}
	return out, err
}

func asImmutable(err error) *converge.ImmutableError {
	if err == nil {
		return nil
	}
	var immutable *converge.ImmutableError
	errors.As(err, &immutable)
	return immutable
}
