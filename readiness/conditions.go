package readiness

import (
	"cmp"
	"slices"
	"strconv"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// report is the part of any object that follows the API conventions for status.
type report struct {
	generation         int64
	observedGeneration any
	conditions         conditionList
	// content is the whole object, and spec and status are those parts of it, or
	// nil. They belong to the caller, and must not be modified.
	content, spec, status map[string]any
}

type condition struct {
	Type     string `json:"type"`
	Status   string `json:"status"`
	Reason   string `json:"reason"`
	Message  string `json:"message"`
	Severity any    `json:"severity"` // a word in Cluster API and Knative, but no convention says so
	// ObservedGeneration is a number by convention, but a string in some APIs.
	ObservedGeneration any `json:"observedGeneration"`
}

func (c *condition) String() string {
	return detailed("condition "+c.Type+" is "+c.Status, c.Reason, c.Message)
}

// isTrue and isFalse are both false of a condition that is absent or Unknown.
func (c *condition) isTrue() bool  { return c != nil && c.Status == "True" }
func (c *condition) isFalse() bool { return c != nil && c.Status == "False" }

type conditionList []condition

func (l conditionList) find(conditionType string) *condition {
	for i := range l {
		if l[i].Type == conditionType {
			return &l[i]
		}
	}
	return nil
}

// sort orders the conditions by type, so that a controller which shuffles them
// does not change which one a message quotes.
func (l conditionList) sort() {
	slices.SortStableFunc(l, func(a, b condition) int { return cmp.Compare(a.Type, b.Type) })
}

func reportOf(obj client.Object) (*report, error) {
	content, err := contentOf(obj)
	if err != nil {
		return nil, err
	}
	decoded, err := fromContent[struct {
		Metadata struct {
			Generation int64 `json:"generation"`
		} `json:"metadata"`
		Status struct {
			ObservedGeneration any           `json:"observedGeneration"`
			Conditions         conditionList `json:"conditions"`
		} `json:"status"`
	}](content)
	if err != nil {
		return nil, err
	}
	r := &report{
		generation:         decoded.Metadata.Generation,
		observedGeneration: decoded.Status.ObservedGeneration,
		conditions:         decoded.Status.Conditions,
		content:            content,
	}
	r.spec, _ = content["spec"].(map[string]any)
	r.status, _ = content["status"].(map[string]any)
	r.conditions.sort()
	return r, nil
}

// reported makes a rule of a function that judges a report.
func reported(judge func(*report) Status) rule {
	return func(obj client.Object) Status {
		r, err := reportOf(obj)
		if err != nil {
			return malformed(err)
		}
		return judge(r)
	}
}

func (r *report) find(conditionType string) *condition { return r.conditions.find(conditionType) }

// generationIn reads an observedGeneration. Protobuf's JSON, as in Istio, has it as a string.
func generationIn(value any) (int64, bool) {
	if text, isText := value.(string); isText {
		generation, err := strconv.ParseInt(text, 10, 64)
		return generation, err == nil
	}
	return wholeNumber(value)
}

// outdated reports whether the status says that it describes an earlier generation.
func (r *report) outdated() bool {
	observed, ok := generationIn(r.observedGeneration)
	return ok && observed < r.generation
}

// current reports whether c is present and does not say that it is outdated.
func (r *report) current(c *condition) bool {
	if c == nil {
		return false
	}
	observed, _ := generationIn(c.ObservedGeneration)
	return observed == 0 || observed >= r.generation
}

// require is Ready when the condition is true of the current generation.
func (r *report) require(conditionType string) Status {
	return r.requireIn(r.conditions, conditionType)
}

// requireIn is require for conditions that may be nested in the status.
func (r *report) requireIn(conditions conditionList, conditionType string) Status {
	switch c := conditions.find(conditionType); {
	case r.outdated():
		return notObserved()
	case c == nil:
		return Waiting(ReasonConditionNotMet, "has no "+conditionType+" condition yet")
	case !r.current(c):
		return notObserved()
	case !c.isTrue():
		return Waiting(ReasonConditionNotMet, c.String())
	}
	return ready("condition " + conditionType + " is True")
}

func conditionTrue(conditionType string) rule {
	return reported(func(r *report) Status { return r.require(conditionType) })
}
