package readiness

import (
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// An autoscaler is ready unless it says that it cannot work. It has no metrics
// until its workload has run for a while, so to wait for those would hold up
// every first rollout, and all of them on a cluster with no metrics server.

// hpaConditionsAnnotation is where autoscaling/v1 shows the conditions, as JSON.
const hpaConditionsAnnotation = "autoscaling.alpha.kubernetes.io/conditions"

func horizontalAutoscaler(r *report) Status {
	conditions := r.conditions
	annotation, _, _ := unstructured.NestedString(r.content, "metadata", "annotations", hpaConditionsAnnotation)
	if len(conditions) == 0 && annotation != "" {
		if err := json.Unmarshal([]byte(annotation), &conditions); err != nil {
			return malformed(fmt.Errorf("annotation %s: %w", hpaConditionsAnnotation, err))
		}
	}
	// This is not Failed: the usual cause is a target that is about to be created.
	if c := conditions.find("AbleToScale"); c.isFalse() {
		return Waiting(ReasonConditionNotMet, c.String())
	}
	if c := conditions.find("ScalingActive"); c.isFalse() {
		if c.Reason == "InvalidSelector" || c.Reason == "AmbiguousSelector" {
			return Waiting(ReasonConditionNotMet, c.String())
		}
	}
	return ready("exists")
}

func verticalAutoscaler(r *report) Status {
	c := r.find("ConfigUnsupported")
	switch {
	case !c.isTrue():
		return ready("exists")
	case r.outdated() || !r.current(c):
		return notObserved()
	case containsAny(c.Message, "Cannot read targetRef. ", "Error checking") && !strings.Contains(c.Message, "not defined"):
		return Waiting(ReasonConditionNotMet, c.String()) // as when the target is yet to be created
	}
	return failed(ReasonStalled, c.String())
}
