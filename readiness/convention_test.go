package readiness_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/workloadkit/workloadkit/readiness"
)

func ExampleByConvention() {
	cache := &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": "example.com/v1",
		"kind":       "Cache",
		"metadata":   map[string]any{"namespace": "shop", "name": "sessions"},
		"spec":       map[string]any{"replicas": int64(3)},
		"status":     map[string]any{"phase": "Running", "readyReplicas": int64(2)},
	}}
	fmt.Println(readiness.Of(cache).Reason)
	fmt.Println(readiness.ByConvention(cache).Message)

	cache.Object["status"] = map[string]any{"phase": "Running", "readyReplicas": int64(3)}
	fmt.Println(readiness.ByConvention(cache).State)
	// Output:
	// Unknown
	// Cache shop/sessions: 2 of 3 replicas ready
	// Ready
}

func TestByConventionAgreesWithOf(t *testing.T) {
	checkAll(t, readiness.ByConvention, "example.com/v1 Database", statedRows())
	checkAll(t, readiness.ByConvention, "v1 PersistentVolumeClaim", []judged{{"bound", `status: {phase: Bound}`, ready("is bound")}})
	checkAll(t, readiness.ByConvention, "monitoring.coreos.com/v1 ServiceMonitor", []judged{{"with no status", ``, ready("exists")}})
}

func TestByConvention(t *testing.T) {
	const available = `{type: Available, status: "True"}`
	noSign := waiting(readiness.ReasonUnknown, "shows no sign of readiness yet; if it never does, choose another check: "+
		"readiness.ConditionTrue, readiness.FieldSet or readiness.Exists")
	checkAll(t, readiness.ByConvention, "example.com/v1 Cache", []judged{
		{"with no status", ``, noSign},
		{"only observed", `status: {observedGeneration: 2, phase: Primary, replicas: 0, readyReplicas: 0}`, noSign},
		{"of an older generation", `status: {observedGeneration: 1, phase: Ready}`, notObserved},

		{"available", withConditions(available + `, {type: Active, status: "False"}`), ready("condition Available is True")},
		{"available earlier", withConditions(`{type: Available, status: "True", observedGeneration: 1}`), notObserved},
		{"available and rolled out", withConditions(available + `, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}`), ready("condition Available is True")},
		{"available but progressing", withConditions(available + `, {type: Progressing, status: "True"}`), unmet("condition Progressing is True")},
		{"available but for a part", withConditions(available + `, {type: ProxyReady, status: Unknown}`), unmet("condition ProxyReady is Unknown")},
		{"available with a trouble", withConditions(available + `, {type: DisksUnhealthy, status: "True"}`), unmet("condition DisksUnhealthy is True")},
		{"available before a step", withConditions(available + `, {type: Initialized, status: "False"}`), unmet("condition Initialized is False")},
		{"past a step only", withConditions(`{type: Initialized, status: "True"}`), noSign},
		{"done with a busy word", withConditions(`{type: ProvisioningSucceeded, status: "True"}`), ready("condition ProvisioningSucceeded is True")},
		{"synced", withConditions(`{type: Synced, status: "True"}`), ready("condition Synced is True")},
		{"synced by Crossplane", withConditions(`{type: Synced, status: "True", reason: ReconcileSuccess}`), noSign},

		{"nested in a list", `status: {parents: [{conditions: [{type: Accepted, status: "True"}]}]}`, ready("condition Accepted is True")},
		{"nested and refused", `status: {parents: [{conditions: [` + available + `]}, {conditions: [{type: Accepted, status: "False", reason: Invalid}]}]}`, stalled("status.parents: condition Accepted is False: Invalid")},
		{"nested in a map", `status: {server: {conditions: [{type: Ready, status: "False"}]}}`, unmet("status.server: condition Ready is False")},
		{"nested nonsense", `status: {rules: [{conditions: "a > b"}, 7, null]}`, noSign},

		{"running", `status: {phase: Running}`, ready("status.phase is Running")},
		{"in progress", `status: {state: IN_PROGRESS, message: copying}`, unmet("status.state is IN_PROGRESS: copying")},
		{"not ready in a word", `status: {status: NotReady}`, unmet("status.status is NotReady")},
		{"stopped", `status: {clusterState: stopped}`, onHold("status.clusterState is stopped")},
		{"only meant to run", `status: {desiredState: Running}`, noSign},
		{"with a health of its own", `status: {health: {status: Degraded}}`, stalled("status.health.status is Degraded")},
		{"flagged ready", `status: {ready: true, encrypted: false}`, ready("status.ready is true")},
		{"flagged not ready", `status: {ready: false, phase: Running}`, unmet("status.ready is false")},
		{"with an error", `status: {phase: Running, error: disk full}`, stalled("status.error is set: disk full")},

		{"with all replicas", `spec: {replicas: 2}, status: {readyReplicas: 2}`, ready("all replicas are ready")},
		{"with old replicas", `spec: {replicas: 2}, status: {readyReplicas: 2, updatedReplicas: 1}`, waiting(readiness.ReasonRollingOut, "1 of 2 replicas updated")},
		{"with a surplus replica", `spec: {replicas: 2}, status: {replicas: 3, readyReplicas: 3, updatedReplicas: 2}`, waiting(readiness.ReasonRollingOut, "2 of 3 replicas updated")},
		{"with a zero left out", `spec: {replicas: 2}, status: {phase: Running, unavailableReplicas: 2}`, waiting(readiness.ReasonUnavailable, "0 of 2 replicas ready")},
		{"short of a node", `status: {desiredNumberScheduled: 3, numberReady: 2}`, waiting(readiness.ReasonUnavailable, "2 of 3 replicas ready")},
	})
	checkAll(t, readiness.ByConvention, "example.com/v1 CacheBackup", []judged{
		{"running", `status: {phase: Running}`, unmet("status.phase is Running")},
		{"running by a condition", withConditions(`{type: Running, status: "True"}`), unmet("condition Running is True")},
		{"done", withConditions(`{type: Running, status: "False"}, {type: Succeeded, status: "True"}`), ready("condition Succeeded is True")},
	})
}
