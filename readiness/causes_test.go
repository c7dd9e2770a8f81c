package readiness_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/workloadkit/workloadkit/readiness"
)

// The tests here are for what the recordings of a real node do not hold: other
// versions of the kubelet, events that were dropped, and several pods at once.

// at is a time in the minute of the objects of a scene.
func at(second int) string { return fmt.Sprintf(`"2026-01-01T10:%02d:%02dZ"`, second/60, second%60) }

// advanceTo sets synctest's clock to a time that at returns.
func advanceTo(second int) {
	<-time.After(time.Until(time.Date(2026, 1, 1, 10, 0, second, 0, time.UTC)))
}

// podWith is a pod of the Deployment's newest revision, with one container.
func (s scene) podWith(container, status string) client.Object {
	return s.child("v1 Pod", "a", "web-new", ``, 10, `spec: {nodeName: node, containers: [{name: app, image: "web:1", `+container+`}]},
		status: {containerStatuses: [{name: app, `+status+`}]}`)
}

func (s scene) containerEvent(second int, count int32, reason, message string) client.Object {
	event := s.event("a", second, reason, message).(*corev1.Event)
	event.InvolvedObject.FieldPath, event.Count = "spec.containers{app}", count
	return event
}

func TestExplainWeighsTheEvents(t *testing.T) {
	s := scene{t}
	type objects = []client.Object
	const (
		probed = `livenessProbe: {periodSeconds: 10, failureThreshold: 3}`
		killed = "Container app failed liveness probe, will be restarted"
		named  = "is restarted for failing its liveness probe"
	)
	exited := func(code, from, to int) client.Object {
		return s.podWith(probed, fmt.Sprintf(`state: {terminated: {exitCode: %d, startedAt: %s, finishedAt: %s}}`, code, at(from), at(to)))
	}
	crash := func(how string) readiness.Status {
		return failed(readiness.ReasonCrashing, "pod a, container app: "+how)
	}
	creating := s.podWith(``, `state: {waiting: {reason: ContainerCreating}}`)
	for _, tc := range []struct {
		name   string
		around objects
		now    int
		want   readiness.Status
	}{
		{"a probe stops a program that exits with an error", objects{exited(1, 11, 41), s.containerEvent(40, 1, "Killing", killed)}, 50, crash(named)},
		{"the event of this run was dropped", objects{exited(137, 100, 130), s.containerEvent(40, 1, "Killing", killed)}, 140, crash(named)},
		{"it was dropped in a long series", objects{exited(1, 100, 130), s.containerEvent(40, 6, "Killing", killed)}, 140, crash(named)},
		{"a crash of its own follows one kill", objects{exited(1, 100, 130), s.containerEvent(40, 1, "Killing", killed)}, 140, crash("exited with code 1")},
		{"the run was too short for the probe", objects{exited(137, 100, 102), s.containerEvent(40, 6, "Killing", killed)}, 140, crash("exited with code 137")},
		{"no event blames the probe", objects{exited(0, 11, 41)}, 50, crash("exited with code 0")},
		{"the events may have expired", objects{exited(0, 11, 41)}, 7200, crash("exited with code 0, perhaps for failing its liveness probe")},
		{"an eviction has stopped it", objects{exited(137, 11, 41), s.event("a", 40, "Evicted", "The node was low on resource: memory. Threshold quantity: 1Gi.")}, 50,
			waiting(readiness.ReasonEvicted, "pod a: was evicted: The node was low on resource: memory")},

		{"an older kubelet backs off from a pull", objects{
			s.podWith(``, `state: {waiting: {reason: ImagePullBackOff, message: 'Back-off pulling image "web:1"'}}`),
			s.containerEvent(11, 1, "Failed", `Failed to pull image "web:1": unexpected status: 503 Service Unavailable`), s.containerEvent(12, 1, "Failed", "Error: ErrImagePull"),
		}, 20, waiting(readiness.ReasonImagePullFailed, `pod a, container app: cannot pull image "web:1": the registry is unavailable`)},

		{"a driver's words are not quoted", objects{creating, s.event("a", 11, "FailedMount", `MountVolume.SetUp failed for volume "share" : mount -o password=hunter2 failed`)}, 20,
			pending(`pod a: cannot mount volume "share"; see the pod's events`)},
		{"a volume is in use on another node", objects{creating, s.event("a", 11, "FailedAttachVolume", `Multi-Attach error for volume "pv-1" Volume is already used by pod(s) b`)}, 20,
			pending(`pod a: cannot attach volume "pv-1": Multi-Attach error; see the pod's events`)},
		{"it has been attached since", objects{
			creating, s.event("a", 11, "FailedAttachVolume", `Multi-Attach error for volume "pv-1" Volume is already used by pod(s) b`),
			s.event("a", 12, "SuccessfulAttachVolume", `AttachVolume.Attach succeeded for volume "pv-1" `),
		}, 20, rolling("0 of 1 pods updated")},
		{"a busy kubelet is slow to read a Secret", objects{creating, s.event("a", 11, "FailedMount", `MountVolume.SetUp failed for volume "tls" : failed to sync secret cache: timed out`)}, 20,
			rolling("0 of 1 pods updated")},
		{"the sandbox fails once the volume is there", objects{
			creating, s.event("a", 11, "FailedMount", `MountVolume.SetUp failed for volume "tls" : secret "cert" not found`),
			s.event("a", 12, "FailedCreatePodSandBox", `Failed to create pod sandbox: failed to setup network for sandbox "0a1b": no IP addresses available`),
		}, 20, pending("pod a: cannot create its sandbox: the network plugin fails; see the pod's events")},
	} {
		t.Run(tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				advanceTo(tc.now)
				got, err := readiness.Explain(t.Context(), s.client(append(tc.around, s.replicaSet("new"))...), parse(t, "apps/v1 Deployment", stuckDeployment("")))
				must(t, err)
				equal(t, tc.want, general(got))
			})
		})
	}
}

func TestExplainReadsAStatefulSetsPods(t *testing.T) {
	s := scene{t}
	type objects = []client.Object
	pod := func(name, revision, status string) client.Object {
		return s.child("v1 Pod", name, "web", `controller-revision-hash: `+revision, 10,
			`spec: {nodeName: node, containers: [{name: app, readinessProbe: {initialDelaySeconds: 60}}]}, status: {`+status+`}`)
	}
	set := func(spec, status string) string {
		return `metadata: {uid: web}, spec: {replicas: 2, ` + selector + `, ` + spec + `}, status: {observedGeneration: 2, updateRevision: new, replicas: 2, ` + status + `}`
	}
	const (
		partitioned = `updateStrategy: {rollingUpdate: {partition: 1}}`
		oneUpdated  = `currentRevision: new, updatedReplicas: 1, availableReplicas: 2`
		allUpdated  = `currentRevision: new, updatedReplicas: 2, availableReplicas: 2`
		outdated    = "pod web-0 has an older revision and is not ready"
	)
	for _, tc := range []struct {
		name, body string
		around     objects
		now        int
		want       readiness.Status
	}{
		{"created over its pods, and changed since", set(partitioned, oneUpdated), objects{pod("web-0", "old", podReady), pod("web-1", "new", podReady)}, 20, ready("rolled out")},
		{"rolled back, with the same status", set(partitioned, oneUpdated), objects{pod("web-0", "new", podReady), pod("web-1", "old", podReady)}, 20, rolling("1 of 2 pods updated")},
		{"with its new ordinals", set(`ordinals: {start: 1}`, allUpdated), objects{pod("web-1", "new", podReady), pod("web-2", "new", podReady)}, 20, ready("rolled out")},
		{"with its old ordinals", set(`ordinals: {start: 1}`, allUpdated), objects{pod("web-0", "new", podReady), pod("web-1", "new", podReady)}, 20, rolling("pod web-2 has not been created")},
		{"whose old pod may only be slow", set(``, ``), objects{pod("web-0", "old", podUnready)}, 3000, rolling(outdated + "; it holds up the rollout until it is ready or you delete it")},
		{"whose old pod would come back as it is", set(partitioned, ``), objects{pod("web-0", "old", podCrashes)}, 80,
			failed(readiness.ReasonCrashing, "pod web-0, container app: exited with code 1")},
		{"whose old pod holds up nothing", set(`podManagementPolicy: Parallel`, ``), objects{pod("web-0", "old", podCrashes)}, 80, rolling("0 of 2 pods updated")},
	} {
		t.Run(tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				advanceTo(tc.now)
				u := parse(t, "apps/v1 StatefulSet", tc.body)
				for _, obj := range []client.Object{u, typed(t, u)} {
					got, err := readiness.Explain(t.Context(), s.client(tc.around...), obj)
					must(t, err)
					equal(t, tc.want, general(got))
				}
			})
		})
	}
}

func TestWaitLetsAContainerProveItself(t *testing.T) {
	const probe = `readinessProbe: {}`
	since := func(second int) string { return `ready: true, state: {running: {startedAt: ` + at(second) + `}}` }
	crashed := func(from, to int) string {
		return fmt.Sprintf(`, lastState: {terminated: {exitCode: 1, startedAt: %s, finishedAt: %s}}`, at(from), at(to))
	}
	// Each wait begins at second 300.
	for _, tc := range []struct {
		name, container, status string
		waiter                  readiness.Waiter
		minReady                int32
		noPods                  bool
		statusWritten           int
		wantTook                time.Duration
	}{
		{name: "it has just started", status: since(300), wantTook: 5 * time.Second},
		{name: "it has run for a while", status: since(200)},
		{name: "it has a probe", container: probe, status: since(300)},
		{name: "minReadySeconds has seen to it", status: since(300), minReady: 5},
		{name: "more is asked of it", status: since(290), waiter: readiness.Waiter{MinUptime: time.Minute}, wantTook: 50 * time.Second},
		{name: "nothing is asked of it", status: since(300), waiter: readiness.Waiter{MinUptime: -1}},
		{name: "its last run was brief", status: since(300) + crashed(260, 280), wantTook: 35 * time.Second},
		{name: "it has crashed once, after a minute", status: since(300) + crashed(220, 280) + `, restartCount: 1`, wantTook: 5 * time.Second},
		{name: "it crashes after each minute", status: since(300) + crashed(220, 280) + `, restartCount: 2`, wantTook: 105 * time.Second},
		{name: "nothing has changed for minutes, so that no list is needed", status: since(100), noPods: true, statusWritten: 100},
		{name: "its last run was long", status: since(300) + crashed(10, 280), wantTook: 5 * time.Second},
		{name: "its node's clock is ahead", status: since(3000), wantTook: 5 * time.Second},
		{name: "its pod cannot be listed", status: since(200), noPods: true, wantTook: 5 * time.Second},
	} {
		inBothModes(t, tc.name, func(t *testing.T, reader func(client.WithWatch) client.Reader) {
			advanceTo(300)
			s := scene{t}
			pod := s.podWith(tc.container, tc.status).(*corev1.Pod)
			d := typed(t, parse(t, "apps/v1 Deployment", `metadata: {uid: web}, spec: {`+selector+`}, status: {`+rolledOut+`}`)).(*appsv1.Deployment)
			d.Spec.Template.Spec, d.Spec.MinReadySeconds = pod.Spec, tc.minReady
			c := s.client(d, s.replicaSet("new"), pod)
			if tc.statusWritten > 0 {
				c = withStatusWritten(c, time.Now().Add(time.Duration(tc.statusWritten-300)*time.Second))
			}
			if tc.noPods {
				c = refusing(c, errForbidden)
			}
			took, err := timed(t, tc.waiter, reader(c), d)
			must(t, err)
			equal(t, tc.wantTook, took)
		})
	}
}

// withStatusWritten adds the managedFields that a fake client does not keep.
func withStatusWritten(c client.WithWatch, at time.Time) client.WithWatch {
	return interceptor.NewClient(c, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
			err := c.Get(ctx, key, obj)
			obj.SetManagedFields([]metav1.ManagedFieldsEntry{{Subresource: "status", Time: &metav1.Time{Time: at}}})
			return err
		},
	})
}

func TestACauseOutlivesItsPod(t *testing.T) {
	s := scene{t}
	crash := failed(readiness.ReasonCrashing, "pod a, container app: exited with code 1")
	for _, tc := range []struct {
		name, replacement string
		after             time.Duration
		want              readiness.Status
	}{
		{"while the next one starts", podUnready, 20 * time.Second, crash},
		{"but not for long", podUnready, 40 * time.Second, waiting(readiness.ReasonPodNotReady, "pod b, container app: is running but not ready")},
		{"nor if the next one has a trouble of its own", `conditions: [{type: PodScheduled, status: "False", message: no room}]`, 0,
			waiting(readiness.ReasonUnschedulable, "pod b: cannot be scheduled: no room")},
	} {
		t.Run(tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var x readiness.Explainer
				explain := func(pod client.Object) readiness.Status {
					got, err := x.Explain(t.Context(), s.client(s.replicaSet("new"), pod), parse(t, "apps/v1 Deployment", stuckDeployment("")))
					must(t, err)
					return general(got)
				}
				equal(t, crash, explain(s.pod("a", "web-new", ``, podCrashes)))
				explain(s.pod("b", "web-new", ``, tc.replacement))
				<-time.After(tc.after)
				equal(t, tc.want, explain(s.pod("b", "web-new", ``, tc.replacement)))
			})
		})
	}
}

func TestAllPassesOnThatPodsAwaitDeletion(t *testing.T) {
	set := readiness.Of(parse(t, "apps/v1 StatefulSet", `spec: {updateStrategy: {type: OnDelete}}, status: {observedGeneration: 2, replicas: 1, availableReplicas: 1}`))
	equal(t, ready("StatefulSet shop/web: 1 of 1 pods have an older revision and await deletion"), readiness.All(ready("exists"), set))
}
