package readiness_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/readiness"
)

// The tests here are for two promises: Failed takes a change, and Ready means that this generation runs.

func TestATerminatingPodOfAnOnDeleteStatefulSet(t *testing.T) {
	s := scene{t}
	pod := func(ordinal int, revision string, isTerminating bool) client.Object {
		p := s.pod(fmt.Sprint("web-", ordinal), "web", `controller-revision-hash: `+revision, podReady)
		if isTerminating {
			now := p.GetCreationTimestamp()
			p.SetDeletionTimestamp(&now)
			p.SetFinalizers([]string{"example.com/hold"})
		}
		return p
	}
	const unknown = " of 2 pods are terminating or have an intermediate revision"
	terminating, awaits := rolling("pod web-1 is still terminating"), ready("2 of 2 pods have an older revision and await deletion")
	for _, tc := range []struct {
		name, status  string
		first, second string
		isTerminating bool
		of, explained readiness.Status
	}{
		{"none", `currentRevision: a, currentReplicas: 2`, "a", "a", false, awaits, awaits},
		{"the first to go", `currentRevision: a, currentReplicas: 1`, "a", "a", true, rolling("1" + unknown), terminating},
		{"the last to go", `currentRevision: a, updatedReplicas: 1`, "c", "a", true, rolling("1" + unknown), terminating},
		{"without a rollout", `currentRevision: c, currentReplicas: 1, updatedReplicas: 1`, "c", "c", true, rolling("1" + unknown), terminating},
		{"in a second rollout", `currentRevision: a`, "b", "b", true, rolling("2" + unknown), terminating},
		{"none in a second rollout", `currentRevision: a`, "b", "b", false, rolling("2" + unknown), awaits},
	} {
		t.Run(tc.name, func(t *testing.T) {
			set := parse(t, "apps/v1 StatefulSet", `metadata: {uid: web}, spec: {replicas: 2, updateStrategy: {type: OnDelete}, `+selector+`},
				status: {observedGeneration: 2, replicas: 2, availableReplicas: 2, updateRevision: c, `+tc.status+`}`)
			equal(t, tc.of, general(readiness.Of(set)))
			got, err := readiness.Explain(t.Context(), s.client(pod(0, tc.first, false), pod(1, tc.second, tc.isTerminating)), set)
			must(t, err)
			equal(t, tc.explained, general(got))
		})
	}
}

func TestAStatusFromBeforeAPodWasReplaced(t *testing.T) {
	s := scene{t}
	for readyFor, wantReady := range map[time.Duration]bool{time.Minute: false, 2 * time.Hour: true} {
		pod := s.pod("web-0", "web", `controller-revision-hash: c`,
			`phase: Running, conditions: [{type: Ready, status: "True", lastTransitionTime: "`+time.Now().Add(-readyFor).Format(time.RFC3339)+`"}]`)
		set := parse(t, "apps/v1 StatefulSet", `metadata: {uid: web}, spec: {minReadySeconds: 3600, updateStrategy: {type: OnDelete}, `+selector+`},
			status: {observedGeneration: 2, replicas: 1, availableReplicas: 1, currentRevision: a, updateRevision: c}`)
		got, err := readiness.Explain(t.Context(), s.client(pod), set)
		must(t, err)
		equal(t, wantReady, got.Ready())
	}
}

func TestOfAClaimThatChanges(t *testing.T) {
	claim := func(status string) string {
		return `spec: {resources: {requests: {storage: 2Gi}}}, status: {phase: Bound, ` + status + `}`
	}
	const (
		small, large = `capacity: {storage: 1Gi}, `, `capacity: {storage: 2Gi}, `
		resizeError  = `conditions: [{type: ControllerResizeError, status: "True"}]`
		infeasible   = `allocatedResourceStatuses: {storage: ControllerResizeInfeasible}, `
	)
	growing := waiting("Resizing", "has 1Gi of 2Gi, and waits for its volume to grow")
	checkAll(t, readiness.Of, "v1 PersistentVolumeClaim", []judged{
		{"growing", claim(small), growing},
		{"with an error that is retried", claim(small + resizeError), growing},
		{"grown, with the error left over", claim(large + resizeError), ready("is bound")},
		{"that cannot grow", claim(small + infeasible + `allocatedResources: {storage: 2Gi}`), failed("ResizeFailed", "has 1Gi of 2Gi, and cannot grow: ControllerResizeInfeasible")},
		{"that could not grow to an earlier size", claim(small + infeasible + `allocatedResources: {storage: 9Ti}`), growing},
		{"whose file system waits for a pod", claim(small + `conditions: [{type: FileSystemResizePending, status: "True"}]`), ready("is bound, and its file system grows once a pod mounts it")},
		{"changing its class", claim(large + `modifyVolumeStatus: {status: InProgress, targetVolumeAttributesClassName: fast}`), pending("its change to VolumeAttributesClass fast is InProgress")},
		{"that cannot change its class", claim(large + `modifyVolumeStatus: {status: Infeasible, targetVolumeAttributesClassName: fast}`), stalled("its change to VolumeAttributesClass fast is Infeasible")},
	})
}

func TestOfAPodWhoseTroubleMayPass(t *testing.T) {
	app := func(spec, status string) string {
		return `spec: {containers: [{name: app, image: "web:1", ` + spec + `}]}, status: {containerStatuses: [{name: app, ` + status + `}]}`
	}
	starting := func(restarts int, lastEnd string) string {
		return app(`startupProbe: {periodSeconds: 10, failureThreshold: 90}`, fmt.Sprintf(`restartCount: %d, started: false, state: {running: {startedAt: "2026-01-01T11:00:00Z"}},
			lastState: {terminated: {exitCode: 137, startedAt: "2026-01-01T10:00:00Z", finishedAt: "2026-01-01T%sZ"}}`, restarts, lastEnd))
	}
	resized := func(condition string) string {
		return `status: {conditions: [{type: Ready, status: "True"}, {status: "True", ` + condition + `}]}`
	}
	const kills = "container app: is restarted for failing its startup probe"
	checkAll(t, readiness.Of, "v1 Pod", []judged{
		{"killed once by a long startup probe", starting(1, "10:15:20"), waiting(readiness.ReasonCrashing, kills)},
		{"killed by it again and again", starting(12, "10:15:20"), failed(readiness.ReasonCrashing, kills)},
		{"starting after it has served", starting(12, "10:59:00"), waiting(readiness.ReasonPodNotReady, "container app: is running but not ready: its startup probe has not passed")},
		{"after its node's reboot", app(``, `state: {terminated: {exitCode: 255, reason: Unknown}}`), pending("has not started yet")},
		{"on a kubelet that is slow to read a Secret", app(``, `state: {waiting: {reason: CreateContainerConfigError, message: "failed to sync secret cache: timed out"}}`), pending("has not started yet")},
		{"on a runtime that is slow", app(``, `state: {waiting: {reason: CreateContainerError, message: "context deadline exceeded"}}`),
			pending("container app: the container runtime is slow to create it")},
		{"being resized", resized(`type: PodResizePending, reason: Deferred`), waiting("Resizing", "has not been resized: Deferred")},
		{"that cannot be resized", resized(`type: PodResizePending, reason: Infeasible`), failed("ResizeFailed", "has not been resized: Infeasible")},
	})
}

func TestPodsThatEndWithTheirNodesAreNoLoop(t *testing.T) {
	s := scene{t}
	const disrupted = `conditions: [{type: DisruptionTarget, status: "True", reason: TerminationByKubelet, message: %q}]`
	const shutdown, overflow = "Pod was terminated in response to imminent node shutdown.", `Usage of EmptyDir volume "data" exceeds the limit "1Mi".`
	for name, tc := range map[string]struct {
		status string
		isLoop bool
	}{
		"a shutdown":                 {status: `phase: Failed, reason: Terminated, ` + fmt.Sprintf(disrupted, shutdown)},
		"a shutdown without reason":  {status: `phase: Succeeded, ` + fmt.Sprintf(disrupted, shutdown)},
		"a node that is going down":  {status: `phase: Failed, reason: NodeShutdown, message: "Pod was rejected: Pod was rejected as the node is shutting down."`},
		"a critical pod":             {status: `phase: Failed, reason: Preempting, ` + fmt.Sprintf(disrupted, "Pod was preempted by Kubelet to accommodate a critical pod.")},
		"a node under pressure":      {status: `phase: Failed, reason: Evicted, message: "Pod was rejected: The node had condition: [DiskPressure]. "`},
		"but a pod's own limit does": {status: fmt.Sprintf(`phase: Failed, reason: Evicted, message: %q`, overflow), isLoop: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				advanceTo(20)
				var x readiness.Explainer
				explain := func(third, available string) readiness.Status {
					c := s.client(s.replicaSet("new"), s.pod("a", "web-new", ``, tc.status), s.pod("b", "web-new", ``, tc.status), s.pod("c", "web-new", ``, third))
					got, err := x.Explain(t.Context(), c, deploymentWith(t, `replicas: 1, updatedReplicas: 1, availableReplicas: `+available))
					must(t, err)
					return got
				}
				equal(t, tc.isLoop, explain(``, "0").State == readiness.Failed)
				equal(t, !tc.isLoop, explain(podReady+`, containerStatuses: [{name: app, ready: true, state: {running: {startedAt: `+at(19)+`}}}]`, "1").Ready())
			})
		})
	}
}

func deploymentWith(t *testing.T, status string) client.Object {
	return parse(t, "apps/v1 Deployment", `metadata: {uid: web}, spec: {`+selector+`, template: {metadata: {labels: {version: new}}}}, status: {observedGeneration: 2, `+status+`}`)
}

func TestExplainWhatHasNoAddressOrVolume(t *testing.T) {
	s := scene{t}
	type objects = []client.Object
	warning := func(second int, reason, message string) client.Object {
		event := s.event("web", second, reason, message).(*corev1.Event)
		event.Type = corev1.EventTypeWarning
		return event
	}
	const balancer, none = `metadata: {uid: web}, spec: {type: LoadBalancer}`, "its load balancer has no address yet"
	refusal := warning(1, "SyncLoadBalancerFailed", "TooManyLoadBalancers: quota reached\n\tstatus code: 400, request id: 7d9f-01")
	for _, tc := range []struct {
		name, kind, body string
		around           objects
		want             string
	}{
		{"without events", "v1 Service", balancer, nil, none},
		{"refused, and tried again", "v1 Service", balancer, objects{refusal, s.event("web", 2, "EnsuringLoadBalancer", "")},
			none + `: SyncLoadBalancerFailed: TooManyLoadBalancers: quota reached\n\tstatus code: 400`},
		{"granted since", "v1 Service", balancer, objects{refusal, s.event("web", 2, "EnsuredLoadBalancer", "")}, none},
		{"with a warning about its endpoints", "v1 Service", balancer, objects{warning(1, "FailedToUpdateEndpoint", "conflict")}, none},
		{"refused", "networking.k8s.io/v1 Ingress", `metadata: {uid: web}`, objects{warning(1, "FailedBuildModel", "no subnets")},
			"its ingress controller has published no address yet: FailedBuildModel: no subnets"},
		{"without its class", "v1 PersistentVolumeClaim", `metadata: {uid: web}`, objects{warning(1, "ProvisioningFailed", `storageclass.storage.k8s.io "fast" not found`)},
			`is not bound to a volume yet: StorageClass "fast" does not exist`},
	} {
		checkAll(t, explainer(t, s.client(tc.around...)), tc.kind, []judged{{tc.name, tc.body, pending(tc.want)}})
	}
}

func explainer(t *testing.T, r client.Reader) func(client.Object) readiness.Status {
	return func(obj client.Object) readiness.Status {
		status, err := new(readiness.Explainer).Explain(t.Context(), r, obj)
		must(t, err)
		return status
	}
}

func TestExplainNamesTheContainerThatHoldsAJobOpen(t *testing.T) {
	s := scene{t}
	for code, want := range map[string]readiness.Status{
		"0": waiting(readiness.ReasonPodNotReady, "pod a, container app: has finished, but container proxy still runs"),
		"1": waiting(readiness.ReasonCrashing, "pod a, container app: exited with code 1, but container proxy still runs"),
	} {
		pod := s.child("v1 Pod", "a", "web", ``, 10, `spec: {nodeName: node, restartPolicy: Never}, status: {phase: Running, containerStatuses: [
			{name: app, state: {terminated: {exitCode: `+code+`}}}, {name: proxy, ready: true, state: {running: {}}}]}`)
		checkAll(t, explainer(t, s.client(pod)), "batch/v1 Job", []judged{{"after code " + code, `metadata: {uid: web}, spec: {` + selector + `}`, want}})
	}
}

func TestOthersTextStaysOnOneLine(t *testing.T) {
	const text, escaped = `"a\nb\e[2J\u2028\u202Eü"`, `a\nb\x1b[2J\u2028\u202eü`
	checkAll(t, readiness.Of, "example.com/v1 Bucket", []judged{
		{"in a condition", withConditions(`{type: Ready, status: "False", message: ` + text + `}`), unmet("condition Ready is False: " + escaped)},
	})
	checkAll(t, readiness.Of, "v1 Service", []judged{{"in a ready status", `spec: {type: ExternalName, externalName: ` + text + `}`, ready("has the address " + escaped)}})
	equal(t, "Job shop/"+escaped+": has not finished", readiness.Of(parse(t, "batch/v1 Job", `metadata: {name: `+text+`}`)).Message)
	equal(t, `a\nb`, readiness.Waiting("Missing", "a\nb").Message)
}
