package converge

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// Where a decision would have to guess, a dry run has the server tell.

// askForFresh has the server create the intent, once, to see what its defaults and webhooks make of that.
func (w *write) askForFresh(ctx context.Context) (err error) {
	if w.observed.AskedForFresh {
		return nil
	}
	if w.intent == nil {
		if w.intent, err = w.Call.intent(w.desired, w.observed); err != nil {
			return err
		}
	}
	content, err := w.intent.Probe()
	if err != nil {
		return err
	}
	name, exists := w.Name, w.Live.Object != nil
	if exists {
		name = w.FreeName()
	}
	w.observed.AskedForFresh = true
	fresh, err := w.Writer.TryCreate(ctx, content, name)
	if err == nil {
		w.observed.Fresh = fresh
		return nil
	}
	if !kubeio.IsRefusal(err) && !w.Writer.IsDueToDryRun(err) {
		return fmt.Errorf("trying a create in a dry run: %w", err)
	}

	// A full quota must not hold up an update. The decision does without.
	w.createRefusal = err
	// A resource that must have one fixed name cannot be created under another.
	if exists && w.intent.HasUncheckedNulls() {
		applied, err := w.Writer.Try().Apply(ctx, content, w.anyVersion())
		if err != nil && !kubeio.IsRefusal(err) && !kubeio.IsMalformed(err) {
			return err
		}
		w.observed.AppliedWithNulls = applied.Object
	}
	return nil
}

// askIfAtomic has the server tell whether other managers own what is in some maps, lists or structs, or only sent them empty.
func (w *write) askIfAtomic(ctx context.Context, check *plan.AtomicCheck) error {
	_, err := w.Writer.Try().As(marks.CheckManager).ApplyUnforced(ctx, check.Apply, w.anyVersion())
	var answers []plan.Answer
	switch {
	case apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict):
		answers = check.Answers(kubeio.StatusOf(err).Details.Causes)
	case err == nil || kubeio.IsTurnedDown(err): // validation and admission come after the search for conflicts
		answers = check.Answers(nil)
	case kubeio.IsMalformed(err) || strings.Contains(err.Error(), unservedVersion):
		answers = check.Unanswered() // no apply gets that far
	default:
		return fmt.Errorf("checking field ownership in a dry run: %w", err)
	}
	w.observed.SentEmpty = append(w.observed.SentEmpty, answers...)
	return nil
}

// askIfDefaults has the server tell whether what nobody owns in some structs is a default.
func (w *write) askIfDefaults(ctx context.Context, check *plan.DefaultsCheck) error {
	var created client.Object
	updated, err := w.Writer.Try().Merge(ctx, check.Patch, w.anyVersion())
	if err == nil {
		created, err = w.Writer.TryCreate(ctx, check.Create, w.FreeName())
	}
	if kubeio.IsTurnedDown(err) {
		updated, created = kubeio.Live{}, nil
	} else if err != nil {
		return fmt.Errorf("looking for defaults in a dry run: %w", err)
	}
	answers, err := check.Answers(updated.Object, created)
	w.observed.Defaulted = append(w.observed.Defaulted, answers...)
	return err
}
