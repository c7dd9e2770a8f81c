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

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// checkManager sends only dry runs, so no object has an entry of it.
const checkManager = "workloadkit-check"

// askForHollow has the server tell whether other managers own what is in some maps, lists or structs, or only sent them empty.
func (c *call) askForHollow(ctx context.Context, check *plan.ClaimCheck, live client.Object) error {
	apply := client.RawPatch(types.ApplyPatchType, c.document(check.Apply, live.GetUID(), ""))
	err := c.set.ensurer.client.Patch(ctx, c.blank(), apply, client.FieldOwner(checkManager), client.DryRunAll, unobserved{})

	var status apierrors.APIStatus
	switch {
	case apierrors.HasStatusCause(err, metav1.CauseTypeFieldManagerConflict) && errors.As(err, &status):
		c.observed.Hollow = check.Hollow(status.Status().Details.Causes)
	case err == nil || isRefusal(err): // validation and admission come after the search for conflicts
		c.observed.Hollow = check.Hollow(nil)
	case isMalformed(err) || strings.Contains(err.Error(), unservedVersion):
		// No apply gets that far before an ownership patch. The claims count as they read.
	default:
		return fmt.Errorf("checking field ownership in a dry run: %w", err)
	}
	c.observed.AskedForHollow = true
	return nil
}
