package readiness_test

import (
	"testing"

	"github.com/workloadkit/workloadkit/readiness"
)

func stalled(message string) readiness.Status { return failed(readiness.ReasonStalled, message) }
func onHold(message string) readiness.Status  { return waiting(readiness.ReasonPaused, message) }

var nothingToGoBy = waiting(readiness.ReasonUnknown, "has no Ready condition yet; if it never reports one, choose another check for "+
	"ensure.ReadyWhen or Waiter.Check: readiness.ByConvention, readiness.ConditionTrue, readiness.FieldSet or readiness.Exists")

func withConditions(conditions string) string { return `status: {conditions: [` + conditions + `]}` }
func readyAnd(conditions string) string {
	return withConditions(`{type: Ready, status: "True"}, ` + conditions)
}

// statedRows are custom resources that say whether they are ready.
func statedRows() []judged {
	isReady := ready("condition Ready is True")
	unreadyFor := func(reason string) string {
		return withConditions(`{type: Ready, status: "False", reason: ` + reason + `}`)
	}
	return []judged{
		{"ready but not synced", readyAnd(`{type: Synced, status: "False", message: throttled}`), unmet("condition Synced is False: throttled")},
		{"ready but failing to sync", readyAnd(`{type: Synced, status: "False", reason: ReconcileError, message: denied}`), stalled("condition Synced is False: ReconcileError: denied")},
		{"ready but not syncing", readyAnd(`{type: Synced, status: "False", reason: ReconcilePaused}`), onHold("condition Synced is False: ReconcilePaused")},
		{"ready but synced with an older generation", readyAnd(`{type: Synced, status: "True", observedGeneration: 1}`), notObserved},
		{"ready but paused", readyAnd(`{type: Paused, status: "True", message: by an annotation}`), onHold("condition Paused is True: by an annotation")},
		{"ready but degraded", readyAnd(`{type: Degraded, status: "True", message: no quorum}`), stalled("condition Degraded is True: no quorum")},
		{"ready but unavailable", readyAnd(`{type: Available, status: "False"}`), unmet("condition Available is False")},
		{"ready but upgrading", readyAnd(`{type: Progressing, status: "True", reason: Upgrading}`), unmet("condition Progressing is True: Upgrading")},
		{"ready but past a deadline", readyAnd(`{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}`), stalled("condition Progressing is False: ProgressDeadlineExceeded")},
		{"ready and rolled out", readyAnd(`{type: Progressing, status: "True", reason: NewReplicaSetAvailable}`), isReady},
		{"ready once its work is over", readyAnd(`{type: Progressing, status: "True", reason: RollingUpdateComplete}`), isReady},
		{"ready while it waits for that", readyAnd(`{type: Progressing, status: "True", reason: WaitingForJobToComplete}`), unmet("condition Progressing is True: WaitingForJobToComplete")},
		{"ready without errors", `status: {phase: CompletedWithoutErrors, conditions: [{type: Ready, status: "True"}]}`, isReady},
		{"ready and at rest", readyAnd(`{type: Progressing, status: "False"}, {type: Degraded, status: "False"}, {type: Paused, status: Unknown}`), isReady},
		{"ready with trouble in a part", readyAnd(`{type: BackupFailed, status: "True"}, {type: Exported, status: "False", reason: Error}`), isReady},
		{"ready with a left-over failure", withConditions(`{type: Ready, status: "True", observedGeneration: 2}, {type: Failed, status: "True", observedGeneration: 1}`), isReady},
		{"suspended before it was observed", `spec: {suspend: true}, status: {observedGeneration: 1}`, onHold("is paused by spec.suspend")},
		{"not suspended", `spec: {suspend: false, paused: {until: never}}, ` + readyAnd(``), isReady},

		{"a reason that is a failure", unreadyFor("InstallFailed"), stalled("condition Ready is False: InstallFailed")},
		{"a failure after an acronym", unreadyFor("TLSError"), stalled("condition Ready is False: TLSError")},
		{"a failure in capitals", unreadyFor("SPEC_INVALID"), stalled("condition Ready is False: SPEC_INVALID")},
		{"a reason that only starts like one", unreadyFor("Failover"), unmet("condition Ready is False: Failover")},
		{"a failure that is denied", unreadyFor("NoErrorsYet"), unmet("condition Ready is False: NoErrorsYet")},
		{"a reason in another script", unreadyFor("Ошибка"), unmet("condition Ready is False: Ошибка")},
		{"a failure that is only a warning", unreadyFor("DrainFailed, severity: Warning"), unmet("condition Ready is False: DrainFailed")},
		{"the severity Error", unreadyFor("NoImage, severity: Error"), stalled("condition Ready is False: NoImage")},
		{"a severity that is a list", unreadyFor("NoImage, severity: [1]"), unmet("condition Ready is False: NoImage")},
		{"a failure of an older generation", unreadyFor("InstallFailed, observedGeneration: 1"), notObserved},
		{"a failure to find out", withConditions(`{type: Ready, status: Unknown, reason: ProbeError}`), unmet("condition Ready is Unknown: ProbeError")},
		{"a failure that is being retried", withConditions(`{type: Reconciling, status: "True"}, {type: Ready, status: "False", reason: BuildFailed}`), stalled("condition Ready is False: BuildFailed")},
		{"a stall that Ready echoes", withConditions(`{type: Ready, status: "False", reason: Stalled}, {type: Stalled, status: "True", message: no quota}`), stalled("condition Stalled is True: no quota")},
		{"a failed step", withConditions(`{type: Ready, status: "False"}, {type: Launched, status: "False", reason: LaunchFailed}`), stalled("condition Launched is False: LaunchFailed")},
		{"a failure and no Ready", withConditions(`{type: UploadFailed, status: "True", message: bucket is full}`), stalled("condition UploadFailed is True: bucket is full")},
		{"a failure that ends in a good word", withConditions(`{type: FailedToComplete, status: "True"}`), stalled("condition FailedToComplete is True")},
		{"two failures", withConditions(`{type: Degraded, status: "True"}, {type: Error, status: "True"}`), stalled("condition Degraded is True")},
		{"two failures in another order", withConditions(`{type: Error, status: "True"}, {type: Degraded, status: "True"}`), stalled("condition Degraded is True")},

		{"a failed phase", `status: {phase: Failed, message: no such plan}`, stalled("status.phase is Failed: no such plan")},
		{"a failed state that Ready explains", `status: {state: error, conditions: [{type: Ready, status: "False", message: no disk}]}`, stalled("status.state is error: condition Ready is False: no disk")},
		{"a failed phase of an older generation", `status: {phase: Failed, conditions: [{type: Ready, status: "False", observedGeneration: 1}]}`, notObserved},
		{"ready in a busy phase", `status: {phase: ScalingUp, conditions: [{type: Ready, status: "True"}]}`, unmet("status.phase is ScalingUp")},
		{"ready in a phase of its own", `status: {phase: Primary, state: {a: b}, conditions: [{type: Ready, status: "True"}]}`, isReady},
	}
}

func TestOfHeedsObjections(t *testing.T) {
	checkAll(t, readiness.Of, "example.com/v1 Database", statedRows())
}

func TestOfDoesNotGuessReady(t *testing.T) {
	checkAll(t, readiness.Of, "example.com/v1 Database", []judged{
		{"from another condition", withConditions(`{type: Available, status: "True"}`), nothingToGoBy},
		{"from the absence of failure", withConditions(`{type: Degraded, status: "False", reason: ErrorCleared}`), nothingToGoBy},
		{"or Failed from a type that only starts badly", withConditions(`{type: FailureDomainsReady, status: "True"}`), nothingToGoBy},
		{"from a phase", `status: {phase: Ready}`, nothingToGoBy},
		{"from counts", `spec: {replicas: 1}, status: {readyReplicas: 1}`, nothingToGoBy},
	})
}
