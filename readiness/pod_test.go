package readiness_test

import (
	"fmt"
	"slices"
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
		{"unschedulable", `status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message:
			"0/12 nodes are available: 1 node(s) had untolerated taint {a.b/c: d}, 11 Insufficient cpu. no new claims to deallocate, preemption: 0/12 nodes are available: 12 No."}]}`,
			waiting(readiness.ReasonUnschedulable, "cannot be scheduled: Insufficient cpu, node(s) had untolerated taint {a.b/c: d}")},
		{"in a cluster without nodes", `status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no nodes available to schedule pods}]}`,
			waiting(readiness.ReasonUnschedulable, "cannot be scheduled: no nodes available to schedule pods")},
		{"with two claims", `spec: {volumes: [{name: b, persistentVolumeClaim: {claimName: wal}}, {name: a, persistentVolumeClaim: {claimName: data}}]},
			status: {conditions: [{type: PodScheduled, status: "False", message: "0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims. not found"}]}`,
			waiting(readiness.ReasonUnschedulable, `cannot be scheduled: one of the claims "data", "wal" is not bound`)},
		{"evicted for memory", `status: {phase: Failed, reason: Evicted, message: "The node was low on resource: memory. Threshold quantity: 100Mi, available: 9Mi. "}`,
			failed(readiness.ReasonPodFailed, "failed: Evicted: The node was low on resource: memory")},
		{"behind a readiness gate", `spec: {readinessGates: [{conditionType: lb}]}, status: {conditions: [{type: ContainersReady, status: "True"}]}`,
			waiting(readiness.ReasonPodNotReady, "readiness gate lb is not True")},

		{"failing a pull", app(`state: {waiting: {reason: ErrImagePull, message: "something new"}}`), cannotPull},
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
		{"stopped along with another container", app(`state: {waiting: {reason: RestartingAllContainers}}, lastState: {terminated: {exitCode: 137, reason: RestartingAllContainers}}`),
			pending("has not started yet")},
		{"being stopped along with another container", spec + `status: {conditions: [{type: AllContainersRestarting, status: "True"}],
			initContainerStatuses: [{name: proxy, state: {terminated: {exitCode: 137, reason: Error}}}], containerStatuses: [{name: app, state: {terminated: {exitCode: 88}}}]}`,
			failed(readiness.ReasonCrashing, "container app: exited with code 88")},
		{"started again along with another container", app(`state: {running: {startedAt: "2026-01-01T11:00:00Z"}}, lastState: {terminated: {exitCode: 137, reason: RestartingAllContainers}}`), unready},
		{"whose image volume cannot be pulled", `spec: {containers: [{name: app, image: "web:1"}], volumes: [{name: model, image: {reference: "model:2"}}]},
			status: {containerStatuses: [{name: app, state: {waiting: {reason: ImagePullBackOff, message: 'Back-off pulling image "model:2": ErrImagePull: not found'}}}]}`,
			failed(readiness.ReasonImagePullFailed, `container app: cannot pull image "model:2" of volume "model": it is not found in the registry`)},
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

// The messages are in the form that containerd and CRI-O give them.
func TestWhyAPullFails(t *testing.T) {
	const (
		missing = "it is not found in the registry"
		denied  = "the registry denies access; check the name and imagePullSecrets"
	)
	var rows []judged
	for _, tc := range []struct{ image, message, want string }{
		{"r.example/a:1", `rpc error: code = NotFound desc = failed to resolve reference "r.example/a:1": r.example/a:1: not found`, missing},
		{"r.example/a:1", `reading manifest 1 in r.example/a: manifest unknown`, missing},
		{"r.example:503/denied:401", `failed to resolve reference "r.example:503/denied:401": r.example:503/denied:401: not found`, missing},
		{"timeout", `Back-off pulling image "timeout": ErrImagePull: manifest unknown`, missing},
		{"a:1", `pull access denied, repository does not exist or may require authorization: server message: insufficient_scope`, denied},
		{"a:1", `failed to authorize: unexpected status from GET request to https://r.example/token?sig=hunter2: 403 Forbidden`, denied},
		{"a:1", `unexpected status code https://r.example/v2/a/manifests/1: 429 Too Many Requests - Server message: toomanyrequests`, "pulls are being rate limited"},
		{"a:1", `received unexpected HTTP status: 502 Bad Gateway`, "the registry is unavailable"},
		{"a:1", `failed to do request: Head "https://r.example/v2/a/manifests/1": dial tcp: lookup r.example on 192.0.2.1:53: no such host`, "the registry's host is not known"},
		{"a:1", `failed to do request: Head "https://r.example/v2/a/manifests/1": dial tcp 192.0.2.1:443: i/o timeout`, "the registry cannot be reached"},
		{"a:1", `Head "https://r.example/v2/": tls: failed to verify certificate: x509: certificate signed by unknown authority`, "the TLS handshake with the registry fails"},
		{"a:1", `rpc error: code = NotFound desc = no match for platform in manifest: not found`, "it is not built for the node's platform"},
		{"a:1", `failed to extract layer: write /var/lib/x: no space left on device`, "the node's disk is full"},
	} {
		want := failed(readiness.ReasonImagePullFailed, fmt.Sprintf("container app: cannot pull image %q: %s", tc.image, tc.want))
		if slices.Contains([]string{"pulls are being rate limited", "the registry is unavailable", "the registry cannot be reached", "the node's disk is full"}, tc.want) {
			want.State = readiness.Progressing
		}
		rows = append(rows, judged{
			tc.message,
			fmt.Sprintf(`spec: {containers: [{name: app, image: %q}]}, status: {containerStatuses: [{name: app, state: {waiting: {reason: ErrImagePull, message: %q}}}]}`, tc.image, tc.message),
			want,
		})
	}
	checkAll(t, readiness.Of, "v1 Pod", rows)
}
