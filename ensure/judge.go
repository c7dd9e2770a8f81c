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
	// An option of Explain can find fault with an object that looks ready.
	mayHaveFault := !status.Ready() || len(c.set.ensurer.explainWith) > 0
	if c.set.ensurer.explain && !c.set.dryRun && mayHaveFault {
		return status, live.DeepCopyObject().(client.Object)
	}
	return status, nil
}
