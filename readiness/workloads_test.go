package readiness_test

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/workloadkit/workloadkit/readiness"
)

var notObserved = waiting(readiness.ReasonNotObserved, "its controller has not seen the latest change yet")

func rolling(message string) readiness.Status { return waiting(readiness.ReasonRollingOut, message) }

func TestOfDeployment(t *testing.T) {
	const (
		three    = `spec: {replicas: 3}, status: {observedGeneration: 2, `
		paused   = `spec: {replicas: 3, paused: true}, status: {observedGeneration: 2, `
		all      = `replicas: 3, updatedReplicas: 3, availableReplicas: 3`
		midway   = `replicas: 4, updatedReplicas: 1, availableReplicas: 3`
		deadline = `{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}`
		quota    = `{type: ReplicaFailure, status: "True", reason: FailedCreate, message: 'pods "web-7d9f-x2k" is forbidden: exceeded quota: small'}`
	)
	checkAll(t, readiness.Of, "apps/v1 Deployment", []judged{
		{"rolled out", three + all + `}`, ready("rolled out")},
		{"with replicas unset wants one", `status: {observedGeneration: 2}`, rolling("0 of 1 pods updated")},
		{"with the status of an older generation", `spec: {replicas: 3}, status: {observedGeneration: 1, ` + all + `}`, notObserved},
		{"while old pods serve", three + midway + `}`, rolling("1 of 3 pods updated")},
		{"with one old pod left", three + `replicas: 4, updatedReplicas: 3, availableReplicas: 3}`, rolling("1 of 4 pods still to be removed")},
		{"while an old ReplicaSet wants pods", three + all + `, unavailableReplicas: 1}`, rolling("an old ReplicaSet still to be scaled down")},
		{"with pods that are ready but not yet available", three + `replicas: 3, updatedReplicas: 3, readyReplicas: 3, availableReplicas: 2}`, waiting(readiness.ReasonUnavailable, "2 of 3 pods available")},
		{"of zero replicas once observed", `spec: {replicas: 0}, status: {observedGeneration: 2}`, ready("rolled out")},
		{"of zero replicas before that", `spec: {replicas: 0}`, notObserved},
		{"past its deadline", three + midway + `, conditions: [` + deadline + `]}`, failed(readiness.ReasonProgressDeadlineExceeded, "passed its progress deadline with 1 of 3 pods updated")},
		{"past the deadline of an older generation", `status: {observedGeneration: 1, conditions: [` + deadline + `]}`, notObserved},
		{"rolled out after its deadline", three + all + `, conditions: [` + deadline + `]}`, ready("rolled out")},
		{"paused with a rollout pending", paused + midway + `, conditions: [` + deadline + `]}`, waiting(readiness.ReasonPaused, "is paused with 1 of 3 pods updated")},
		{"paused from the start", paused + `}`, waiting(readiness.ReasonPaused, "is paused with 0 of 3 pods updated")},
		{"paused with nothing pending", paused + all + `}`, ready("rolled out")},
		{"paused while it scales", paused + `replicas: 2, updatedReplicas: 2}`, rolling("2 of 3 pods updated")},
		{"over quota", three + `conditions: [` + quota + `]}`, waiting(readiness.ReasonPodsRefused, "cannot create pods: forbidden: exceeded quota: small")},
		{"over quota past its deadline", three + `conditions: [` + deadline + `, ` + quota + `]}`, failed(readiness.ReasonPodsRefused, "cannot create pods: forbidden: exceeded quota: small")},
	})
}

func TestOfDaemonSet(t *testing.T) {
	const (
		two      = `status: {observedGeneration: 2, desiredNumberScheduled: 2, `
		onDelete = `spec: {updateStrategy: {type: OnDelete}}, `
	)
	checkAll(t, readiness.Of, "apps/v1 DaemonSet", []judged{
		{"rolled out", two + `updatedNumberScheduled: 2, numberAvailable: 2}`, ready("rolled out")},
		{"with the status of an older generation", `status: {observedGeneration: 1}`, notObserved},
		{"with no matching node", `status: {observedGeneration: 2}`, ready("rolled out")},
		{"while old pods serve", two + `updatedNumberScheduled: 1, numberAvailable: 2}`, rolling("1 of 2 pods updated")},
		{"with a pod left on a tainted node", two + `updatedNumberScheduled: 2, numberAvailable: 2, numberMisscheduled: 1}`, ready("rolled out")},
		{"OnDelete with old pods available", onDelete + two + `numberAvailable: 2}`, ready("DaemonSet shop/web: 2 of 2 pods have an older revision and await deletion")},
		{"OnDelete with a pod down", onDelete + two + `numberAvailable: 1}`, waiting(readiness.ReasonUnavailable, "1 of 2 pods available")},
	})
}

func TestOfStatefulSet(t *testing.T) {
	spec := func(strategy string) string {
		return `spec: {replicas: 3, updateStrategy: {` + strategy + `}}, status: {observedGeneration: 2, currentRevision: a, `
	}
	const up = `replicas: 3, availableReplicas: 3}`
	checkAll(t, readiness.Of, "apps/v1 StatefulSet", []judged{
		{"rolled out", spec(``) + `updateRevision: a, updatedReplicas: 3, ` + up, ready("rolled out")},
		{"with the status of an older generation", `spec: {replicas: 0}, status: {observedGeneration: 1}`, notObserved},
		{"of zero replicas", `spec: {replicas: 0}, status: {observedGeneration: 2}`, ready("rolled out")},
		{"while old pods serve", spec(``) + `updateRevision: b, updatedReplicas: 2, ` + up, rolling("2 of 3 pods updated")},
		{"scaling down", spec(``) + `updatedReplicas: 3, replicas: 4, availableReplicas: 4}`, rolling("1 of 4 pods still to be removed")},
		{"with its partition done", spec(`rollingUpdate: {partition: 2}`) + `updateRevision: b, updatedReplicas: 1, ` + up, ready("rolled out")},
		{"with its partition not done", spec(`rollingUpdate: {partition: 1}`) + `updateRevision: b, updatedReplicas: 1, ` + up, rolling("1 of 2 pods updated")},
		{"with a partition above its size", spec(`rollingUpdate: {partition: 9}`) + `updateRevision: b, ` + up, ready("rolled out")},
		{"rolling back its partition", spec(`rollingUpdate: {partition: 2}`) + `updateRevision: a, updatedReplicas: 2, ` + up, rolling("2 of 3 pods updated")},
		{"OnDelete with old pods available", spec(`type: OnDelete`) + `updateRevision: b, currentReplicas: 3, ` + up, ready("StatefulSet shop/web: 3 of 3 pods have an older revision and await deletion")},
		{"OnDelete with a pod missing", spec(`type: OnDelete`) + `replicas: 2, availableReplicas: 2}`, rolling("2 of 3 pods created")},
	})
}

func TestOfReplicaSetAndReplicationController(t *testing.T) {
	for _, kind := range []string{"apps/v1 ReplicaSet", "v1 ReplicationController"} {
		checkAll(t, readiness.Of, kind, []judged{
			{"available", `status: {observedGeneration: 2, replicas: 1, availableReplicas: 1}`, ready("rolled out")},
			{"not observed", `status: {observedGeneration: 1, replicas: 1, availableReplicas: 1}`, notObserved},
			{"refused", `status: {observedGeneration: 2, conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, message: denied}]}`, waiting(readiness.ReasonPodsRefused, "cannot create pods: denied")},
		})
	}
}

func TestOfJob(t *testing.T) {
	checkAll(t, readiness.Of, "batch/v1 Job", []judged{
		{"running", `spec: {completions: 3}, status: {active: 1, ready: 1, succeeded: 2}`, waiting(readiness.ReasonJobRunning, "2 of 3 completions")},
		{"running as a work queue", `spec: {parallelism: 3}, status: {active: 1, succeeded: 2}`, waiting(readiness.ReasonJobRunning, "has not finished")},
		{"complete", `status: {conditions: [{type: Suspended, status: "False"}, {type: Complete, status: "True"}]}`, ready("complete")},
		{"failed", `status: {conditions: [{type: Failed, status: "True", reason: DeadlineExceeded, message: too slow}]}`, failed(readiness.ReasonJobFailed, "failed: DeadlineExceeded: too slow")},
		{"about to fail", `status: {conditions: [{type: FailureTarget, status: "True"}]}`, failed(readiness.ReasonJobFailed, "failed")},
		{"suspended", `spec: {suspend: true}`, waiting(readiness.ReasonPaused, "is suspended")},
	})
}

func TestNewWorkloadOnTheFakeClientIsNotReady(t *testing.T) {
	for _, kind := range workloadKinds {
		obj, _ := workload(kind, "shop", "web:1")
		must(t, fake.NewClientBuilder().Build().Create(t.Context(), obj))
		if s := readiness.Of(obj); s.State != readiness.Progressing {
			t.Errorf("%s: %v", kind, s)
		}
	}
}

func TestOfUnreadyDeploymentAllocatesOnlyItsMessage(t *testing.T) {
	d := typed(t, parse(t, "apps/v1 Deployment", `status: {observedGeneration: 2}`))
	equal(t, 2, testing.AllocsPerRun(100, func() { readiness.Of(d) }))
}

func TestOfReadyDeploymentAllocatesNothing(t *testing.T) {
	d := &appsv1.Deployment{Status: appsv1.DeploymentStatus{Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1}}
	equal(t, ready("rolled out"), readiness.Of(d))
	equal(t, 0, testing.AllocsPerRun(100, func() { readiness.Of(d) }))
}
