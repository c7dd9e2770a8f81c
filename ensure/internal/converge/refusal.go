package converge

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure/internal/kubeio"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
	"github.com/workloadkit/workloadkit/ensure/internal/tree"
	"github.com/workloadkit/workloadkit/internal/wayout"
)

// An ImmutableError says that the desired object differs from the live one in fields that an update cannot change.
type ImmutableError struct {
	Fields, Paths []string
	ServerSaid    string
	// Because says why the object is not replaced, or what its user can do. Advice is for the operator's author.
	Because, Advice string

	// Decision is the one that could not be carried out.
	Decision plan.Decision
	// Doubt is set if nothing could show that the difference is ours, and not a webhook's. It says why not.
	Doubt error
}

func (e *ImmutableError) Error() string { return strings.Join(e.Fields, ", ") + " cannot change" }

// Refuse returns the error, with why the object is not replaced.
func (e *ImmutableError) Refuse(because, advice string) error {
	e.Because, e.Advice = because, advice
	return e
}

func (w *write) immutableError(decision plan.Decision, refusal plan.Refusal) *ImmutableError {
	e := &ImmutableError{ServerSaid: refusal.Words(), Decision: decision}
	e.Fields, e.Paths = decision.Blame(refusal)
	if !decision.Explained {
		e.Doubt = w.createRefusal
	}
	return e
}

// afterRefusal handles the error of an update. That the server calls a field
// immutable does not prove that we changed it: a webhook may have rewritten it on
// create. So the first such refusal only leads to a closer look, and a second try.
func (w *write) afterRefusal(ctx context.Context, decision plan.Decision, err error) error {
	if w.learnFromRepeats(err) || w.learnUnservedVersion(err) {
		return kubeio.ErrReadAgain
	}
	refusal, isImmutable := w.intent.ReadRefusal(kubeio.StatusOf(err))
	// A field that was to go may have stayed for an owner that the cache does not show.
	mayHaveSurvivor := apierrors.IsInvalid(err) && decision.Removes()
	if _, stale := w.Live.Fresh(); stale != nil && (isImmutable || mayHaveSurvivor) {
		return stale
	}
	if !isImmutable {
		return w.explainRefusal(ctx, decision, err)
	}

	w.observed.Refused = refusal
	if err := w.askForFresh(ctx); err != nil {
		return err
	}
	second, decideErr := w.decide(ctx)
	if decideErr != nil {
		return decideErr
	}
	if second.Verdict == plan.UpToDate || !second.SendsTheSameAs(decision) {
		if err = w.carryOut(ctx, second); err == nil {
			w.logIfUnproven(ctx, second, decision, refusal)
			return nil
		}
		refusal, isImmutable = w.intent.ReadRefusal(kubeio.StatusOf(err))
	}
	if immutable := w.immutableError(second, refusal); isImmutable && len(immutable.Fields) > 0 {
		return immutable
	}
	return err
}

func (w *write) logIfUnproven(ctx context.Context, sent, refused plan.Decision, refusal plan.Refusal) {
	if sent.KeepsUnproven {
		_, paths := refused.Blame(refusal)
		log.FromContext(ctx).Info("An immutable field is not as desired, and is left as it is, since a restore from backup may have set it",
			"object", w.String(), "paths", paths)
	}
}

// learnFromRepeats reports whether the server has refused repeated list keys that a new intent would not have.
func (w *write) learnFromRepeats(err error) bool {
	if err == nil || !w.intent.CanDropRepeats() || !strings.Contains(err.Error(), "duplicate entries for key") {
		return false
	}
	w.learned.RefusedRepeats = true
	return true
}

// unservedVersion is what the server says ahead of the version.
const unservedVersion = "invalid group/version: "

// learnUnservedVersion reports whether an apply has failed over an entry in managedFields
// that names a version which the CRD has dropped. Every apply would, until that entry is changed.
func (w *write) learnUnservedVersion(err error) bool {
	known := len(w.learned.UnservedVersions)
	for _, entry := range w.Live.Object.GetManagedFields() {
		isNamed := strings.Contains(err.Error()+" ", unservedVersion+entry.APIVersion+" ")
		if isNamed && !slices.Contains(w.learned.UnservedVersions, entry.APIVersion) {
			w.learned.UnservedVersions = append(w.learned.UnservedVersions, entry.APIVersion)
		}
	}
	return len(w.learned.UnservedVersions) > known
}

// explainRefusal blames other managers' fields, or their removal, if a dry run bears that out. A custom resource allows
// one of spec.git and spec.s3, say, and someone has switched it to s3. The refusal then reads as if our object were wrong.
func (w *write) explainRefusal(ctx context.Context, decision plan.Decision, refusal error) error {
	if !apierrors.IsInvalid(refusal) && !kubeio.IsDeniedByAdmission(refusal) || kubeio.IsOvertaken(refusal) {
		return refusal
	}
	passes := func(patch *tree.Node) bool {
		_, err := w.Writer.Try().Merge(ctx, patch, w.anyVersion())
		return err == nil
	}
	for _, obstacle := range decision.Obstacles() {
		if !passes(obstacle.Preview) {
			continue
		}
		var quoted []string
		for _, manager := range obstacle.Managers {
			quoted = append(quoted, strconv.Quote(manager))
		}
		return &wayout.Error{
			Cause: refusal,
			User: fmt.Sprintf("the desired fields cannot stand beside %s, set by %s, so remove that from the object",
				wayout.List(obstacle.Paths), wayout.List(obstacle.Managers)),
			Author: fmt.Sprintf("ensure.TakeOverFrom(%s) would do so", strings.Join(quoted, ", ")),
		}
	}
	if patch := decision.WithoutTakeOver(); patch != nil && len(w.desired.TakeOver) > 0 && passes(patch) {
		return wayout.ForAuthor(refusal, "the take-over removes a field that the object needs, so desire that field, or keep it with ensure.Ignore")
	}
	return refusal
}
