package readiness_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/workloadkit/workloadkit/readiness"
)

const (
	selector    = `selector: {matchLabels: {app: web}}`
	podCrashes  = `containerStatuses: [{name: app, state: {terminated: {exitCode: 1}}}]`
	podRestarts = `containerStatuses: [{name: app, state: {running: {}}, lastState: {terminated: {exitCode: 1}}}]`
	podUnready  = `containerStatuses: [{name: app, state: {running: {}}}]`
	podReady    = `conditions: [{type: Ready, status: "True"}]`
)

var errForbidden = apierrors.NewForbidden(schema.GroupResource{Resource: "pods"}, "", errors.New("no RBAC"))

// scene builds the objects around a workload named web.
type scene struct{ t *testing.T }

func (s scene) child(kind, name, owner, labels string, second int, body string) client.Object {
	return typed(s.t, parse(s.t, kind, fmt.Sprintf(`metadata: {name: %s, uid: %[1]s, labels: {app: web, %s}, creationTimestamp: "2026-01-01T10:00:%02dZ",
		ownerReferences: [{name: %s, uid: %[4]s, controller: true}]}, %s`, name, labels, second, owner, body)))
}

func (s scene) pod(name, owner, labels, status string) client.Object {
	return s.child("v1 Pod", name, owner, labels, 10, `spec: {nodeName: node}, status: {`+status+`}`)
}

func (s scene) replicaSet(version string) client.Object {
	return s.child("apps/v1 ReplicaSet", "web-"+version, "web", ``, 0,
		`spec: {template: {metadata: {labels: {version: `+version+`, pod-template-hash: x}}}}`)
}

func (s scene) event(about string, second int, reason, message string) client.Object {
	return typed(s.t, parse(s.t, "v1 Event", fmt.Sprintf(`metadata: {name: e%d}, involvedObject: {uid: %s}, lastTimestamp: "2026-01-01T10:00:%02[1]dZ", reason: %[3]s, message: %q`,
		second, about, reason, message)))
}

// eventFields are those by which a server can select events.
func eventFields(event *corev1.Event) fields.Set {
	about := event.InvolvedObject
	return fields.Set{
		"involvedObject.uid": string(about.UID), "involvedObject.kind": about.Kind, "involvedObject.fieldPath": about.FieldPath,
		"type": event.Type, "source": event.Source.Component,
	}
}

func (s scene) client(objs ...client.Object) client.WithWatch {
	builder := fake.NewClientBuilder().WithObjects(objs...)
	for field := range eventFields(&corev1.Event{}) {
		builder.WithIndex(&corev1.Event{}, field, func(obj client.Object) []string { return []string{eventFields(obj.(*corev1.Event))[field]} })
	}
	return builder.Build()
}

// stuckDeployment is at version new, and has missed the deadline of the named ReplicaSet, if any.
func stuckDeployment(timedOut string) string {
	var conditions string
	if timedOut != "" {
		conditions = `{type: Progressing, reason: ProgressDeadlineExceeded, message: 'ReplicaSet "` + timedOut + `" has timed out progressing.'}`
	}
	return `metadata: {uid: web}, spec: {` + selector + `, template: {metadata: {labels: {version: new}}}}, status: {observedGeneration: 2, conditions: [` + conditions + `]}`
}

func TestExplain(t *testing.T) {
	s := scene{t}
	type objects = []client.Object
	const (
		deployment  = "apps/v1 Deployment"
		daemonSet   = `metadata: {uid: web, annotations: {deprecated.daemonset.template.generation: "3"}}, spec: {` + selector + `}, status: {observedGeneration: 2, desiredNumberScheduled: 2}`
		statefulSet = `metadata: {uid: web}, spec: {replicas: 2, ` + selector + `}, status: {observedGeneration: 2, updateRevision: new}`
		job         = `metadata: {uid: web}, spec: {` + selector + `}, `
		isNew       = `controller-revision-hash: new`
		denied      = `Error creating: pods "web-x1" is forbidden: violates PodSecurity`
		noSecret    = `MountVolume.SetUp failed for volume "tls" : secret "cert" not found`
	)
	oldSet, newSet := s.replicaSet("old"), s.replicaSet("new")
	crash := failed(readiness.ReasonCrashing, "pod a, container app: exited with code 1")
	refusal := failed(readiness.ReasonPodsRefused, "cannot create pods: forbidden: violates PodSecurity")
	pulling := s.event("a", 20, "Pulling", "")
	pulling.(*corev1.Event).InvolvedObject.FieldPath = "spec.containers{app}"

	for _, tc := range []struct {
		name, kind, body string
		around           objects
		want             readiness.Status
	}{
		{"names a pod of the newest revision", deployment, stuckDeployment(""), objects{oldSet, newSet, s.pod("a", "web-new", ``, podCrashes)}, crash},
		{"ignores older revisions", deployment, stuckDeployment(""), objects{oldSet, newSet, s.pod("a", "web-old", ``, podCrashes)}, rolling("0 of 1 pods updated")},
		{"ignores them before the newest exists", deployment, stuckDeployment(""), objects{oldSet, s.pod("a", "web-old", ``, podCrashes)}, rolling("0 of 1 pods updated")},
		{"ignores another's pod with the same labels", deployment, stuckDeployment(""), objects{newSet, s.pod("a", "other", ``, podCrashes)}, rolling("0 of 1 pods updated")},
		{"ignores an evicted pod", deployment, stuckDeployment(""), objects{newSet, s.pod("a", "web-new", ``, `phase: Failed, `+podCrashes)}, rolling("0 of 1 pods updated")},
		{"prefers a fault to a delay", deployment, stuckDeployment(""), objects{newSet, s.pod("0a", "web-new", ``, podUnready), s.pod("a", "web-new", ``, podCrashes)}, crash},
		{"stays with one pod as they crash by turns", deployment, stuckDeployment(""), objects{newSet, s.pod("a", "web-new", ``, podRestarts), s.pod("b", "web-new", ``, podCrashes)}, crash},
		{"keeps its message when the deadline passes", deployment, stuckDeployment("web-new"), objects{newSet, s.pod("a", "web-new", ``, podRestarts)}, crash},
		{"reports this rollout's deadline", deployment, stuckDeployment("web-new"), objects{newSet}, failed(readiness.ReasonProgressDeadlineExceeded, "passed its progress deadline with 0 of 1 pods updated")},
		{"sees through a left-over deadline", deployment, stuckDeployment("web-old"), objects{oldSet, newSet}, rolling("0 of 1 pods updated")},
		{"sees through it before the newest ReplicaSet exists", deployment, stuckDeployment("web-old"), objects{oldSet}, rolling("0 of 1 pods updated")},
		{"finds a missing volume source in the events", deployment, stuckDeployment(""), objects{newSet, s.pod("a", "web-new", ``, ``), s.event("a", 11, "FailedMount", noSecret)},
			failed(readiness.ReasonContainerConfigError, `pod a: cannot mount volume "tls": secret "cert" not found`)},
		{"forgets it once the pod has moved on", deployment, stuckDeployment(""), objects{newSet, s.pod("a", "web-new", ``, ``), s.event("a", 11, "FailedMount", noSecret), pulling}, rolling("0 of 1 pods updated")},
		{"does not fail on slow storage", deployment, stuckDeployment(""), objects{newSet, s.pod("a", "web-new", ``, ``), s.event("a", 11, "FailedMount", "timed out")},
			pending("pod a: cannot mount its volumes; see the pod's events")},

		{"knows a DaemonSet's pod from before a rollback", "apps/v1 DaemonSet", daemonSet,
			objects{s.pod("a", "web", isNew+`, pod-template-generation: "1"`, podCrashes), s.pod("b", "web", isNew+`, pod-template-generation: "3"`, podReady)}, crash},
		{"ignores a DaemonSet's older revision", "apps/v1 DaemonSet", daemonSet, objects{s.pod("a", "web", `pod-template-generation: "2"`, podCrashes)}, rolling("0 of 2 pods updated")},
		{"finds a refusal in the events", "apps/v1 DaemonSet", daemonSet, objects{s.event("web", 1, "FailedCreate", denied)}, refusal},
		{"words it the same once events are combined", "apps/v1 DaemonSet", daemonSet, objects{s.event("web", 1, "FailedCreate", "(combined from similar events): "+denied)}, refusal},
		{"ignores a refusal from before the latest pod", "apps/v1 StatefulSet", statefulSet, objects{s.pod("a", "web", isNew, podReady), s.event("web", 9, "FailedCreate", denied)}, rolling("0 of 2 pods updated")},
		{"ignores a refusal while a pod starts", "apps/v1 StatefulSet", statefulSet, objects{s.pod("a", "web", isNew, ``), s.event("web", 10, "FailedCreate", denied)}, rolling("0 of 2 pods updated")},
		{"says when an old pod holds up a StatefulSet", "apps/v1 StatefulSet", statefulSet, objects{s.pod("a", "web", `controller-revision-hash: old`, podCrashes)},
			failed(readiness.ReasonStalled, "pod a has an older revision and is not ready; it holds up the rollout until it is ready or you delete it")},

		{"leaves a Job its retries", "batch/v1 Job", job, objects{s.pod("a", "web", ``, `phase: Failed, `+podCrashes), s.pod("b", "web", ``, podReady)}, waiting(crash.Reason, crash.Message)},
		{"adds the cause to a failed Job", "batch/v1 Job", job + `status: {conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded}]}`,
			objects{s.pod("a", "web", ``, `phase: Failed, `+podCrashes)}, failed(readiness.ReasonJobFailed, "failed: BackoffLimitExceeded; "+crash.Message)},
	} {
		c := s.client(tc.around...)
		checkAll(t, func(obj client.Object) readiness.Status {
			status, err := readiness.Explain(t.Context(), c, obj)
			if err != nil {
				return failed("Error", err.Error())
			}
			return status
		}, tc.kind, []judged{{tc.name, tc.body, tc.want}})
	}
}

// refusing fails every list with err.
func refusing(c client.WithWatch, err error) client.WithWatch {
	return interceptor.NewClient(c, interceptor.Funcs{List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error { return err }})
}

func TestExplainReadsNothingNeedlessly(t *testing.T) {
	for name, obj := range map[string]client.Object{
		"ready":             parse(t, "apps/v1 Deployment", `spec: {replicas: 0, `+selector+`}, status: {observedGeneration: 2}`),
		"not observed":      parse(t, "apps/v1 Deployment", `spec: {`+selector+`}`),
		"a custom resource": parse(t, "example.com/v1 Deployment", `spec: {`+selector+`}, status: {conditions: [{type: Ready, status: "False"}]}`),
		"nil":               nil,
	} {
		t.Run(name, func(t *testing.T) {
			got, err := readiness.Explain(t.Context(), refusing(scene{t}.client(), errForbidden), obj, readiness.RequireEndpoints(), nil)
			must(t, err)
			equal(t, readiness.Of(obj), got)
		})
	}
}

func TestExplainReturnsWhatItKnowsWithAnError(t *testing.T) {
	c := refusing(scene{t}.client(), errForbidden)
	d := parse(t, "apps/v1 Deployment", stuckDeployment(""))
	got, err := readiness.Explain(t.Context(), c, d)
	equal(t, readiness.Of(d), got)
	equal(t, "explaining Deployment shop/web: listing ReplicaSets: pods is forbidden: no RBAC", fmt.Sprint(err))
	equal(t, true, apierrors.IsForbidden(err))

	_, err = readiness.Explain(t.Context(), nil, d)
	equal(t, "explaining Deployment shop/web: listing ReplicaSets: the reader is nil; pass a client", fmt.Sprint(err))

	got, err = readiness.Explain(t.Context(), c, parse(t, "v1 Service", ``), readiness.RequireEndpoints())
	equal(t, waiting(readiness.ReasonUnknown, "Service shop/web: its endpoints cannot be read"), got)
	equal(t, true, apierrors.IsForbidden(err))
}

// Service is a custom resource that shares the name of a built-in kind, as Knative's does.
type Service struct {
	Database `json:",inline"`
}

func TestRequireEndpointsLeavesACustomServiceAlone(t *testing.T) {
	custom := &Service{}
	custom.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: metav1.ConditionTrue}}
	got, err := readiness.Explain(t.Context(), scene{t}.client(), custom, readiness.RequireEndpoints())
	must(t, err)
	equal(t, ready("condition Ready is True"), got)
}
