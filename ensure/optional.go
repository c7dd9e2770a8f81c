package ensure

import (
	"context"

	"github.com/workloadkit/workloadkit/readiness"
)

// IfInstalled passes over the object while its kind is not installed, as a
// ServiceMonitor is not on a cluster without Prometheus. The call returns [Skipped]
// and is ready. The kind is looked up once a minute, for which [Set.Finish] asks
// for a requeue, and the object is created once the kind is there.
//
// A kind that is installed in other API versions only is still an error.
func IfInstalled() Option { return func(o *options) { o.ifInstalled = true } }

// ensureIfInstalled is one attempt of Set.Object.
func (c *call) ensureIfInstalled(ctx context.Context) (outcome, error) {
	if !c.ifInstalled {
		return c.ensure(ctx)
	}
	e := c.set.ensurer
	if e.isKnownUninstalled(c.gvk) {
		return c.passOver(), nil
	}
	out, err := c.ensure(ctx)
	if !isNotServed(err) {
		return out, err
	}
	versions, lookUpErr := e.noteNotServed(c.gvk, err)
	if lookUpErr != nil {
		return outcome{}, lookUpErr
	}
	if len(versions) > 0 {
		return outcome{}, err
	}
	return c.passOver(), nil
}

func (c *call) passOver() outcome {
	status := readiness.Status{State: readiness.Ready, Reason: readiness.ReasonReady, Message: c.String() + ": its kind is not installed"}
	return outcome{action: Skipped, status: &status, lookAgain: c.set.ensurer.unserved.nextLookUp(c.gvk)}
}
