package ensure

import (
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/readiness"
)

// judge returns the status of a live object, and a copy of it if Finish is to look further.
func (c *call) judge(live client.Object) (readiness.Status, client.Object) {
	if c.readyWhen != nil {
		status := c.readyWhen(live)
		if !status.Ready() && !strings.Contains(status.Message, c.String()) {
			status.Message = strings.TrimSuffix(c.String()+": "+status.Message, ": ")
		}
		return status, nil
	}
	status := readiness.Of(live)
	e := c.set.ensurer
	if !e.explain || c.set.dryRun {
		return status, nil
	}
	// An object can look ready between two crashes, or be found at fault by an option of Explain.
	if !status.Ready() || len(e.explainWith) > 0 || e.explainer.NeedsCheck(live) {
		return status, live.DeepCopyObject().(client.Object)
	}
	return status, nil
}
