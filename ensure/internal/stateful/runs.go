package stateful

import (
	"context"
	"fmt"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/converge"
	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/replace"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// The runs of a Job under Once are recorded in an annotation of the owner.
// A backup has that, where it has neither the owner's status nor a finished Job.

// knownRuns is what this process knows of a Job. The zero value is nothing.
type knownRuns struct {
	owner    tree.Hash
	recorded marks.Runs // it was written or read so, after the caller had read this version of the owner
	version  string
	advised  time.Time // when the status last advised deleting the Job
}

func annotationFor(a *replace.Attempt) string {
	if a.Namespace == a.Set.Owner.Namespace {
		return marks.RunsAnnotation("", a.Name)
	}
	return marks.RunsAnnotation(a.Namespace, a.Name)
}

// runsOn takes nil for no owner.
func runsOn(a *replace.Attempt, owner client.Object) (marks.Runs, error) {
	if owner == nil {
		return marks.Runs{}, nil
	}
	return marks.RunsOf(owner, annotationFor(a))
}

func (r *run) known(a *replace.Attempt) knownRuns {
	o, known := a.Set.Owner, r.memory.runs.Get(a.Identity)
	if known.owner != o.Hash() {
		known = knownRuns{owner: o.Hash()}
	}
	if o.Object != nil && known.version != o.Object.GetResourceVersion() {
		known.version = o.Object.GetResourceVersion()
		known.recorded, _ = runsOn(a, o.Object) // finishRun has returned the error
	}
	return known
}

func (r *run) remember(a *replace.Attempt, change func(*knownRuns)) {
	if known := r.known(a); a.Writer.Stores() {
		change(&known)
		r.memory.runs.Set(a.Identity, known)
	}
}

// record changes the owner's annotation. It sends nothing if that is known to be so.
func (r *run) record(ctx context.Context, a *replace.Attempt, change func(marks.Runs) marks.Runs) error {
	o := a.Set.Owner
	if known := r.known(a).recorded; change(known) == known || !o.IsStored() || !a.Writer.Stores() || a.Set.IsPaused {
		return nil
	}
	current, err := o.Read(ctx)
	if err != nil || current == nil || current.GetUID() != o.UID() {
		return err
	}
	stored, err := runsOn(a, current)
	if err == nil && change(stored) != stored {
		err = o.Patch(ctx, a.Set.Writer, current, converge.Annotations(map[string]string{annotationFor(a): change(stored).String()}))
	}
	if err != nil {
		return fmt.Errorf("recording its run on its owner: %w", err)
	}
	r.remember(a, func(known *knownRuns) { known.recorded = change(stored) })
	return nil
}

// checkRecordable has the server check a record in a dry run, so that no Job starts whose run could not be recorded.
func (r *run) checkRecordable(ctx context.Context, a *replace.Attempt) error {
	o := a.Set.Owner
	if !o.IsStored() {
		return nil
	}
	patch := converge.Annotations(map[string]string{annotationFor(a): marks.Runs{Started: r.Key}.String()})
	if _, err := a.Set.Writer.To(o.Target).Try().Merge(ctx, patch, kubeio.Pin{UID: o.UID()}); err != nil {
		return fmt.Errorf("not started, as its run could not be recorded on its owner: %w", err)
	}
	return nil
}

// The changes of a record.

func (r *run) started(runs marks.Runs) marks.Runs {
	if runs.Done != r.Key {
		runs.Started = r.Key
	}
	return runs
}

func (r *run) abandoned(runs marks.Runs) marks.Runs {
	if runs.Started == r.Key {
		runs.Started = ""
	}
	return runs
}

func (r *run) succeeded(marks.Runs) marks.Runs { return marks.Runs{Done: r.Key} }

// declaredDone is for a key that only the caller's record has. That may be older than ours.
func (r *run) declaredDone(runs marks.Runs) marks.Runs {
	if runs.Done == "" || runs.Started == r.Key {
		runs.Done = r.Key
	}
	return r.abandoned(runs)
}
