package ensure

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/marks"
	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// These dry runs come ahead of a patch that would otherwise have to guess what may go.

// askWhetherAtomic has the server tell whether other managers own what is in some maps, lists or structs, or only sent them empty.
func (c *call) askWhetherAtomic(ctx context.Context, check *plan.AtomicCheck, live client.Object) error {
	apply := client.RawPatch(types.ApplyPatchType, c.document(check.Apply, live.GetUID(), ""))
	err := c.set.ensurer.client.Patch(ctx, c.blank(), apply, client.FieldOwner(marks.CheckManager), client.DryRunAll, unobserved{})

	var answers []plan.Answer
	var status apierrors.APIStatus
	switch {
	case apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict) && errors.As(err, &status):
		answers = check.Answers(status.Status().Details.Causes)
	case err == nil || isTurnedDown(err): // validation and admission come after the search for conflicts
		answers = check.Answers(nil)
	case isMalformed(err) || strings.Contains(err.Error(), unservedVersion):
		answers = check.Unanswered() // no apply gets that far
	default:
		return fmt.Errorf("checking field ownership in a dry run: %w", err)
	}
	c.observed.SentEmpty = append(c.observed.SentEmpty, answers...)
	return nil
}

// askForDefaults has the server tell whether what nobody owns in some structs is a default.
func (c *call) askForDefaults(ctx context.Context, check *plan.DefaultsCheck, live client.Object) error {
	var created client.Object
	updated, err := c.patch(ctx, types.MergePatchType, check.Patch, live, true)
	if err == nil {
		created, err = c.dryRunCreate(ctx, check.Create, c.previewName())
	}
	if isTurnedDown(err) {
		updated, created = nil, nil
	} else if err != nil {
		return fmt.Errorf("looking for defaults in a dry run: %w", readAgainIfGone(err))
	}
	answers, err := check.Answers(updated, created)
	c.observed.Defaulted = append(c.observed.Defaulted, answers...)
	return err
}

// isTurnedDown reports whether the server objects to the content of a check. A webhook may do so with any status
// code, and a UID that has changed comes as Invalid.
func isTurnedDown(err error) bool {
	if err != nil && mentionsDenial(err) {
		return true
	}
	return isRefusal(err) && !overtaken(err)
}
