package readiness_test

import (
	"testing"

	"github.com/workloadkit/workloadkit/readiness"
)

func TestOfPod(t *testing.T) {
	const spec = `spec: {containers: [{name: app, image: "web:1"}], initContainers: [{name: setup, image: "setup:1"}, {name: proxy, restartPolicy: Always}]}, `
	app := func(status string) string {
		return spec + `status: {conditions: [{type: Initialized, status: "True"}, {type: Ready, status: "False", lastTransitionTime: "2026-01-01T10:00:00Z"}],
			containerStatuses: [{name: app, image: "docker.example/web:1", ` + status + `}]}`
	}
	initial := func(status string) string {
		return spec + `status: {initContainerStatuses: [{` + status + `}], containerStatuses: [{name: app, state: {waiting: {reason: PodInitializing}}}]}`
	}
	const crashed = `restartCount: 9, lastState: {terminated: {exitCode: 2, message: hunter2}}`
	cannotPull := failed(readiness.ReasonImagePullFailed, `container app: cannot pull image "web:1"`)
	crashing := failed(readiness.ReasonCrashing, "container app: exited with code 2")
	unready := waiting(readiness.ReasonPodNotReady, "container app: is running but not ready")
	checkAll(t, readiness.Of, "v1 Pod", []judged{
		{"new", ``, pending("has not started yet")},
		{"being created", app(`state: {waiting: {reason: ContainerCreating}}`), pending("has not started yet")},
		{"ready", `status: {conditions: [{type: Ready, status: "True"}]}`, ready("is ready")},
		{"ready before its image changed", `status: {observedGeneration: 1, conditions: [{type: Ready, status: "True"}]}`, notObserved},
		{"succeeded", `status: {phase: Succeeded}`, ready("succeeded")},
		{"evicted", `status: {phase: Failed, reason: Evicted, message: low on memory}`, failed(readiness.ReasonPodFailed, "failed: Evicted: low on memory")},
		{"failed, taking its sidecar along", spec + `status: {phase: Failed, initContainerStatuses: [{name: proxy, state: {terminated: {exitCode: 143}}}],
			containerStatuses: [{name: app, state: {terminated: {exitCode: 2}}}]}`, failed(readiness.ReasonPodFailed, "container app: exited with code 2")},
		{"unschedulable", `status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: "0/2 nodes are available. preemption: no"}]}`,
			waiting(readiness.ReasonUnschedulable, "cannot be scheduled: 0/2 nodes are available.")},
		{"behind a readiness gate", `spec: {readinessGates: [{conditionType: lb}]}, status: {conditions: [{type: ContainersReady, status: "True"}]}`,
			waiting(readiness.ReasonPodNotReady, "readiness gate lb is not True")},

		{"failing a pull", app(`state: {waiting: {reason: ErrImagePull, message: "dial tcp 192.0.2.1:443"}}`), cannotPull},
		{"between pulls", app(`state: {waiting: {reason: ImagePullBackOff, message: Back-off}}`), cannotPull},
		{"with an invalid image", app(`state: {waiting: {reason: InvalidImageName}}`), failed(readiness.ReasonImagePullFailed, cannotPull.Message+": the name is invalid")},
		{"with an image it may not pull", app(`state: {waiting: {reason: ErrImageNeverPull}}`),
			failed(readiness.ReasonImagePullFailed, `container app: image "web:1" is not on the node, and the pull policy is Never`)},
		{"that would run as root", app(`state: {waiting: {reason: CreateContainerConfigError, message: 'image will run as root (pod: "web_shop(1)", container: app)'}}`),
			failed(readiness.ReasonContainerConfigError, "container app: image will run as root")},
		{"rejected by the runtime", app(`state: {waiting: {reason: CreateContainerError, message: "invalid env PASSWORD=hunter2"}}`),
			failed(readiness.ReasonContainerConfigError, "container app: the container runtime cannot create it; see the pod's events")},
		{"with a missing command", app(`state: {waiting: {reason: RunContainerError}}, lastState: {terminated: {exitCode: 128, reason: StartError}}`),
			failed(readiness.ReasonCrashing, "container app: cannot start; see the pod's events")},

		{"just crashed", app(`state: {terminated: {exitCode: 2}}`), crashing},
		{"backing off an hour later", app(`state: {waiting: {reason: CrashLoopBackOff, message: back-off 5m0s}}, ` + crashed), crashing},
		{"started again", app(`state: {running: {startedAt: "2026-01-01T11:00:00Z"}}, ` + crashed), waiting(crashing.Reason, crashing.Message)},
		{"unready long after a crash", app(`state: {running: {startedAt: "2026-01-01T09:00:00Z"}}, ` + crashed), unready},
		{"unready", app(`state: {running: {}}`), unready},
		{"exiting cleanly when it should serve", app(`state: {terminated: {exitCode: 0}}`), failed(readiness.ReasonCrashing, "container app: exited with code 0")},
		{"out of memory", app(`state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled}}`),
			failed(readiness.ReasonOOMKilled, "container app: ran out of memory (OOMKilled)")},

		{"whose init container cannot pull", initial(`name: setup, state: {waiting: {reason: ErrImagePull}}`), failed(readiness.ReasonImagePullFailed, `init container setup: cannot pull image "setup:1"`)},
		{"whose init container runs", initial(`name: setup, state: {running: {}}`), waiting(readiness.ReasonPodNotReady, "init container setup: has not finished")},
		{"whose init container got through at last", initial(`name: setup, state: {terminated: {exitCode: 0}}, ` + crashed), pending("has not started yet")},
		{"whose init container runs anew after a reboot", initial(`name: setup, state: {running: {}}, lastState: {terminated: {exitCode: 0}}`),
			waiting(readiness.ReasonPodNotReady, "init container setup: has not finished")},
		{"on a node that has gone silent", `status: {phase: Running, conditions: [{type: Ready, status: "False"}], containerStatuses: [{name: app, ready: true, state: {running: {}}}]}`,
			waiting(readiness.ReasonPodNotReady, "is running but not ready")},
		{"whose sidecar exits", initial(`name: proxy, state: {terminated: {exitCode: 0}}`), failed(readiness.ReasonCrashing, "init container proxy: exited with code 0")},
	})
}
