package ensure

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// sendOperations sends a JSON patch.
func (c *call) sendOperations(ctx context.Context, manager string, reply client.Object, operations []plan.Operation, dryRun bool) error {
	patch, err := json.Marshal(operations)
	if err != nil {
		return err
	}
	opts := []client.PatchOption{client.FieldOwner(manager), client.FieldValidation("Strict")} // as an apply is
	before := c.seen
	if dryRun {
		opts = append(opts, client.DryRunAll, unobserved{})
	} else {
		c.willWrite()
	}
	err = c.set.ensurer.client.Patch(ctx, reply, client.RawPatch(types.JSONPatchType, patch), opts...)
	if isRefusal(err) {
		c.rememberSeen(before)
	}
	return err
}

// readAgainIfChanged is for the error of a JSON patch that has tests.
func readAgainIfChanged(err error) error {
	// A failed test is answered as invalid, and unlike a refusal names no cause.
	if apierrors.IsInvalid(err) && !isDeniedByAdmission(err) && !slices.ContainsFunc(causes(err), namesField) {
		return fmt.Errorf("%w: %s", errReadAgain, err.Error())
	}
	return readAgainIfGone(err)
}

func namesField(cause metav1.StatusCause) bool { return cause.Field != "" }
