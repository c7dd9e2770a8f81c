package readiness

import (
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/kube"
)

// ByConvention is a check for a custom resource that has no Ready condition. It
// is for ensure.ReadyWhen and [Waiter.Check], and gives the answer of [Of]
// wherever that has one. Otherwise it reads the signs that many APIs share:
//
//   - conditions such as Available or Succeeded, also those nested one level
//     down, as in status.parents[].conditions
//   - a word in status.phase, status.state or a field named like them
//   - a flag such as status.ready, or a text in status.error
//   - counts of ready and updated replicas
//
// The object is ready when at least one sign is for it and none is against it.
// With no sign at all, the reason is [ReasonUnknown].
//
// This is a guess, and can call an object ready too early. It suits kinds that
// you do not know in advance. For one that you know, use [ConditionTrue] or [FieldSet].
func ByConvention(obj client.Object) Status {
	return check(obj, func(obj client.Object) Status { return judgeWith(obj, conventional) })
}

func conventional(obj client.Object) Status {
	r, err := reportOf(obj)
	if err != nil {
		return malformed(err)
	}
	if s, ok := r.stated(); ok {
		return s
	}
	kind, _ := kube.KindWithoutScheme(obj)
	in := inference{report: r, runsToEnd: slices.Contains(finiteKinds, lastWordOf(kind.Kind))}
	in.readConditions("", r.conditions)
	for _, field := range slices.Sorted(maps.Keys(r.status)) {
		in.readField(field, r.status[field])
	}
	in.readReplicas()
	if !in.found.exists {
		return Waiting(ReasonUnknown, "shows no sign of readiness yet; if it never does, choose another check: "+
			"readiness.ConditionTrue, readiness.FieldSet or readiness.Exists")
	}
	return in.found.status
}

// finiteKinds end the names of kinds for which Running means "not done yet".
var finiteKinds = []string{"Job", "Run", "Task", "Build", "Workflow", "Backup", "Restore", "Snapshot", "Migration"}

// earlySteps end the types of conditions that readiness needs, but that do not show it.
var earlySteps = []string{"Initialized", "Created", "Configured", "Registered", "Resolved"}

// An inference collects the signs in one object's status.
type inference struct {
	*report
	runsToEnd bool
	found     worstStatus
}

// readConditions reads the conditions at a place in the status, or at its top if that is empty.
func (in *inference) readConditions(place string, conditions conditionList) {
	for i := range conditions {
		c := &conditions[i]
		s, ok := in.signOf(c)
		switch {
		case !ok:
		case in.current(c) && place == "":
			in.found.add(s)
		case in.current(c):
			in.found.add(inPart(place, s))
		case !in.hasNewerCondition():
			in.found.add(notObserved())
		}
	}
}

func (in *inference) signOf(c *condition) (Status, bool) {
	if s, ok := c.objection(false); ok {
		return s, true
	}
	switch m := meaningOfType(c.Type); {
	case c.Type == "Progressing":
		// In the style of a Deployment, it stays True with the reason NewReplicaSetAvailable.
		return Waiting(ReasonConditionNotMet, c.String()), c.isTrue() && meaningOf(c.Reason) != meansGood
	case m > meansGood:
		return notReadyFor(m, c.String()), c.isTrue()
	case m == meansNothing:
		return c.asSummary(), c.isFalse() && slices.Contains(earlySteps, lastWordOf(c.Type))
	case c.Type == "Running" && in.runsToEnd:
		return Waiting(ReasonConditionNotMet, c.String()), c.isTrue()
	case c.Type == "Synced" && c.Reason == "ReconcileSuccess":
		return Status{}, false // Crossplane has sent its request, and adds Ready later
	case c.Type == "Active" && !c.isTrue():
		return Status{}, false // idle, as when scaled to zero
	}
	return c.asSummary(), true
}

func (in *inference) readField(field string, value any) {
	switch value := value.(type) {
	case bool:
		in.readFlag(field, value)
	case string:
		in.readText(field, value)
	case map[string]any:
		in.readNested("status."+field, value)
		if slices.Contains(phaseFields, field) { // as in status.health.status
			for _, inner := range phaseFields {
				in.readPhase(field+"."+inner, value[inner])
			}
		}
	case []any:
		for _, item := range value {
			entry, _ := item.(map[string]any)
			in.readNested("status."+field, entry)
		}
	}
}

func (in *inference) readNested(place string, entry map[string]any) {
	if entry["conditions"] == nil {
		return
	}
	nested, err := fromContent[struct {
		Conditions conditionList `json:"conditions"`
	}](entry)
	if err != nil {
		return // outside status.conditions, the name may stand for anything
	}
	nested.Conditions.sort()
	in.readConditions(place, nested.Conditions)
}

func (in *inference) readFlag(field string, isSet bool) {
	switch {
	case !slices.Contains([]string{"ready", "readyToUse", "available", "healthy"}, field):
	case isSet:
		in.found.add(ready("status." + field + " is true"))
	default:
		in.found.add(Waiting(ReasonConditionNotMet, detailed("status."+field+" is false", in.explanation())))
	}
}

var (
	// phaseFields are the names, or the last words of the names, of fields that hold a phase.
	phaseFields = []string{"phase", "state", "status", "health"}
	// otherTimes start the names of those that are not about the present, such as desiredState.
	otherTimes = []string{"desired", "target", "requested", "next", "last", "previous"}
)

func (in *inference) readText(field, text string) {
	isError := slices.Contains([]string{"error", "errorMessage", "failureMessage"}, field)
	isPhase := slices.Contains(phaseFields, strings.ToLower(lastWordOf(field)))
	isOfOtherTime := slices.ContainsFunc(otherTimes, func(prefix string) bool { return strings.HasPrefix(field, prefix) })
	switch {
	case isError && text != "":
		in.found.add(failed(ReasonStalled, "status."+field+" is set: "+text))
	case isPhase && !isOfOtherTime:
		in.readPhase(field, text)
	}
}

func (in *inference) readPhase(field string, value any) {
	s, ok := in.asPhase(field, value)
	if !ok {
		return
	}
	if phase, _ := value.(string); in.runsToEnd && strings.EqualFold(phase, "Running") {
		s = Waiting(ReasonConditionNotMet, s.Message)
	}
	in.found.add(s)
}

// readReplicas reads counts that are named as in a Deployment or a DaemonSet.
func (in *inference) readReplicas() {
	desired, isStated := firstCount(in.spec, "replicas")
	if !isStated {
		desired, _ = firstCount(in.status, "desiredReplicas", "desiredNumberScheduled", "replicas")
	}
	if desired <= 0 {
		return // a status that was never written also counts to zero
	}
	updated, hasUpdated := firstCount(in.status, "updatedReplicas", "updatedNumberScheduled")
	available, hasAvailable := firstCount(in.status, "availableReplicas", "readyReplicas", "numberAvailable", "numberReady")
	existing, _ := firstCount(in.status, "replicas")
	toUpdate := max(desired, existing)
	// A count of zero is usually left out, so only its opposite shows that none is ready.
	if unavailable, _ := firstCount(in.status, "unavailableReplicas", "numberUnavailable"); unavailable > 0 && !hasAvailable {
		available, hasAvailable = max(desired-unavailable, 0), true
	}
	switch {
	case hasUpdated && updated < toUpdate:
		in.found.add(Waiting(ReasonRollingOut, count(updated, toUpdate, "replicas updated")))
	case hasAvailable && available < desired:
		in.found.add(Waiting(ReasonUnavailable, count(available, desired, "replicas ready")))
	case hasAvailable:
		in.found.add(ready("all replicas are ready"))
	}
}

func firstCount(fields map[string]any, names ...string) (int32, bool) {
	for _, name := range names {
		if number, ok := wholeNumber(fields[name]); ok {
			return int32(number), true
		}
	}
	return 0, false
}
