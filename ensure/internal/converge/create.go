package converge

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
)

// An Inheritance is what a new object has from one that it replaces. The zero value is nothing.
type Inheritance struct {
	From client.Object
	// IsMarked gives the new object an empty marks.HandoverAnnotation.
	IsMarked bool
	// Settle is called once the new object is stored. It may change Live.
	Settle func(context.Context) error
}

// Create creates the object in one request.
func (a *Attempt) Create(ctx context.Context, desired Desired, inherited Inheritance) (Outcome, error) {
	w := a.newWrite(desired, inherited.From)
	content, err := w.contentToCreate(ctx)
	if err != nil {
		return Outcome{}, err
	}
	if inherited.IsMarked {
		content = content.Clone()
		content.Put(tree.NewString(marks.HandoverAnnotation, ""), "metadata", "annotations")
	}
	created, err := a.Writer.CreateByApply(ctx, content)
	switch {
	case w.learnFromRepeats(err):
		return Outcome{}, ErrNextStep
	case err != nil && !a.Writer.IsDueToDryRun(err):
		return Outcome{}, err
	}
	a.Record(Write{Action: Created, Content: w.intent.UnorderedHash()})
	if created.Object == nil {
		return Outcome{Object: kubeio.Copy(desired.Object)}, nil
	}
	a.Live = created
	a.Set.Cluster.ForgetUnserved(a.GroupKind)
	if inherited.Settle != nil {
		if err := inherited.Settle(ctx); err != nil {
			return Outcome{}, err
		}
	}
	if w.intent.LeavesAnnotation { // the next call records the digest, if the object lacks one
		return Outcome{Object: a.Live.Object}, nil
	}
	return Outcome{Object: a.Live.Object}, w.rememberApplied(a.Live.Object)
}

func (w *write) contentToCreate(ctx context.Context) (_ *tree.Node, err error) {
	if w.intent, err = w.Call.intent(w.desired, w.observed); err != nil {
		return nil, err
	}
	if !w.intent.HasUncheckedNulls() {
		return w.intent.Create(w.observed.Live)
	}
	if err := w.askForFresh(ctx); err != nil {
		return nil, err
	}
	return w.contentToCreate(ctx)
}
