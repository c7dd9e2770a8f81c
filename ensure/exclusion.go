package ensure

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure/internal/plan"
)

// A custom resource allows one of spec.git and spec.s3. We want git, and someone has switched
// it to s3. Our apply would leave both, and the server's refusal reads as if our object were wrong.

// An exclusionError is a refusal that the server does not give once other managers' fields are gone.
type exclusionError struct {
	error
	obstacle plan.Obstacle
}

func (e *exclusionError) Unwrap() error { return e.error }

// wayOut has one part for the owner's user, and one for the author; see usermessage.go.
func (e *exclusionError) wayOut() string {
	var quoted []string
	for _, manager := range e.obstacle.Managers {
		quoted = append(quoted, strconv.Quote(manager))
	}
	return fmt.Sprintf("; the desired fields cannot stand beside %s, set by %s, so remove that from the object; ensure.TakeOverFrom(%s) would do so",
		listFields(e.obstacle.Paths), strings.Join(e.obstacle.Managers, " and "), strings.Join(quoted, ", "))
}

// A takeOverError is a refusal that the server does not give if the fields of the managers in TakeOverFrom stay.
type takeOverError struct{ error }

func (e takeOverError) Unwrap() error { return e.error }

// explainRefusal blames other managers' fields, or their removal, only if a dry run bears that out. Otherwise it returns refusal as it is.
func (c *call) explainRefusal(ctx context.Context, decision plan.Decision, live client.Object, refusal error) error {
	if !apierrors.IsInvalid(refusal) && !isDeniedByAdmission(refusal) {
		return refusal
	}
	if overtaken(refusal) {
		return refusal
	}
	// The resource's controller may write its status meanwhile, which must not change the message.
	anyVersion := c.blank()
	anyVersion.SetUID(live.GetUID())
	for _, obstacle := range decision.Obstacles() {
		_, err := c.patch(ctx, types.MergePatchType, obstacle.Preview, anyVersion, true)
		if err == nil {
			obstacle.Preview = nil
			return &exclusionError{refusal, obstacle}
		}
	}
	if preview := decision.WithoutTakeOver(); preview != nil && len(c.takeOver) > 0 {
		if _, err := c.patch(ctx, types.MergePatchType, preview, anyVersion, true); err == nil {
			return takeOverError{refusal}
		}
	}
	return refusal
}
