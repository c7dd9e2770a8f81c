package readiness_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

const recording = "testdata/rollouts.jsonl"

var record = flag.Bool("record", false, "make TestRollouts rewrite "+recording+", which the comparison with peers reads")

// state is one version of a workload, and what its pods were at that moment.
type state struct {
	Step   string
	Done   bool
	Object *unstructured.Unstructured
}

// step changes a workload's spec, and ends when Explain gives the reason.
type step struct{ name, spec, until string }

const done = readiness.ReasonReady

var stories = []struct {
	kind, image string
	steps       []step // the first one creates the workload
}{
	{"Deployment", "web:1", []step{
		{"create", ``, done},
		{"roll", image("2-slow"), done},
		{"scale up", `replicas: 4`, done},
		{"scale down", `replicas: 3`, done},
		{"bad image", image("typo"), readiness.ReasonImagePullFailed},
		{"roll back", image("2-slow"), done},
		{"roll without surge", image("3") + `, strategy: {rollingUpdate: {maxSurge: 0, maxUnavailable: 2}}`, done},
		{"scale to zero", `replicas: 0`, done},
		{"roll at zero", image("4"), done},
		{"scale from zero", `replicas: 2`, done},
	}},
	{"Deployment", "web:1", []step{
		{"create", ``, done},
		{"pause a rollout", image("2") + `, paused: true`, readiness.ReasonPaused},
		{"resume", `paused: false`, done},
		{"miss the deadline", image("unready") + `, progressDeadlineSeconds: 1`, readiness.ReasonProgressDeadlineExceeded},
		{"recreate", image("3") + `, progressDeadlineSeconds: 600, strategy: {type: Recreate, rollingUpdate: null}`, done},
		{"crash", image("crash"), readiness.ReasonCrashing},
		{"recover with minReadySeconds", image("4") + `, minReadySeconds: 2`, done},
	}},
	{"DaemonSet", "web:1", []step{
		{"create", ``, done},
		{"roll", image("2"), done},
		{"crash", image("crash"), readiness.ReasonCrashing},
		{"roll back", image("2"), done},
		{"roll with surge", image("3-slow") + `, updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}`, done},
		{"change under OnDelete", image("4") + `, updateStrategy: {type: OnDelete, rollingUpdate: null}`, done},
		{"leave OnDelete", `updateStrategy: {type: RollingUpdate}`, done},
		{"match no node", `template: {spec: {nodeSelector: {gpu: "yes"}}}`, done},
	}},
	{"StatefulSet", "web:1", []step{
		{"create", ``, done},
		{"scale up", `replicas: 3`, done},
		{"roll", image("2"), done},
		{"roll a partition", image("3-slow") + `, updateStrategy: {rollingUpdate: {partition: 2}}`, done},
		{"roll back the partition", image("2"), done},
		{"roll all with minReadySeconds", image("4") + `, minReadySeconds: 1, updateStrategy: {rollingUpdate: {partition: 0}}`, done},
		{"scale down", `replicas: 2`, done},
		{"change under OnDelete", image("5-slow") + `, updateStrategy: {type: OnDelete, rollingUpdate: null}`, done},
		{"scale up under OnDelete", `replicas: 3`, done},
		{"bad image", image("typo") + `, updateStrategy: {type: RollingUpdate}`, readiness.ReasonImagePullFailed},
		{"scale to zero", `replicas: 0`, done},
	}},
	{"Job", "web:slow", []step{{"complete", ``, done}}},
	{"Job", "web:unready", []step{
		{"run", ``, readiness.ReasonJobRunning},
		{"suspend", `suspend: true`, readiness.ReasonPaused},
		{"time out", `suspend: false, activeDeadlineSeconds: 1`, readiness.ReasonJobFailed},
	}},
}

// TestRollouts watches every version that the workloads pass through, and holds
// Of's answer against the pods as they were at that very resourceVersion.
func TestRollouts(t *testing.T) {
	t.Parallel()
	states := make([][]state, len(stories))
	t.Cleanup(func() {
		if *record && !t.Failed() {
			var lines bytes.Buffer
			for _, s := range slices.Concat(states...) {
				must(t, json.NewEncoder(&lines).Encode(s))
			}
			must(t, os.WriteFile(recording, lines.Bytes(), 0o644))
		}
	})
	for i, story := range stories {
		t.Run(story.kind, func(t *testing.T) {
			t.Parallel()
			c := newTestbed(t)
			obj, _ := workload(story.kind, c.Namespace, story.image)
			kind, err := c.Client.GroupVersionKindFor(obj)
			must(t, err)
			list := &unstructured.UnstructuredList{}
			list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
			must(t, c.Client.List(c.ctx, list, client.InNamespace(c.Namespace)))
			versions, err := c.Client.Watch(c.ctx, list, &client.ListOptions{Namespace: c.Namespace, Raw: &metav1.ListOptions{ResourceVersion: list.GetResourceVersion()}})
			must(t, err)
			defer versions.Stop()

			for _, step := range story.steps {
				if step.spec == "" {
					c.create(obj)
				} else {
					c.patch(obj, step.spec)
				}
				cluster.Eventually(t, func() error {
					if s := c.explain(obj); s.Reason != step.until && readiness.Of(obj).Reason != step.until {
						return fmt.Errorf("%s: %v", step.name, s)
					}
					return nil
				})
				states[i] = append(states[i], c.statesUpTo(obj.GetResourceVersion(), versions, step.name)...)
			}
			checkStates(t, states[i])
		})
	}
}

func TestRecordedRollouts(t *testing.T) {
	data, err := os.ReadFile(recording)
	must(t, err)
	var states []state
	for line := range bytes.Lines(data) {
		states = append(states, state{})
		must(t, json.Unmarshal(line, &states[len(states)-1]))
	}
	checkStates(t, states)
}

func checkStates(t *testing.T, states []state) {
	if len(states) == 0 {
		t.Error("no states")
	}
	for _, s := range states {
		if readiness.Of(s.Object).Ready() && !s.Done {
			t.Errorf("%s: Ready before the pods are: %v", s.Step, s.Object)
		}
	}
}

func (c testbed) statesUpTo(last string, versions watch.Interface, step string) []state {
	var states []state
	for event := range versions.ResultChan() {
		u, ok := event.Object.(*unstructured.Unstructured)
		if !ok {
			break
		}
		version := u.GetResourceVersion()
		var pods corev1.PodList
		must(c.t, c.Client.List(c.ctx, &pods, &client.ListOptions{Namespace: c.Namespace, Raw: &metav1.ListOptions{
			ResourceVersion: version, ResourceVersionMatch: metav1.ResourceVersionMatchExact,
		}}))
		obj, err := c.Client.Scheme().New(u.GroupVersionKind())
		must(c.t, err)
		must(c.t, runtime.DefaultUnstructuredConverter.FromUnstructured(u.Object, obj))

		u.Object["metadata"] = map[string]any{"name": u.GetName(), "generation": u.GetGeneration()}
		unstructured.RemoveNestedField(u.Object, "spec", "template")
		states = append(states, state{step, podsAreDone(obj.(client.Object), pods.Items), u})
		if version == last {
			return states
		}
	}
	c.t.Fatal("the watch ended")
	return nil
}

// podsAreDone looks at the workload's spec and at the pods, never at the workload's
// status: the desired number of pods are ready, and no other pod is left serving.
func podsAreDone(obj client.Object, pods []corev1.Pod) bool {
	template := templateOf(obj)
	var desired, firstUpdated int32
	var onDelete bool
	switch o := obj.(type) {
	case *batchv1.Job:
		return slices.ContainsFunc(pods, func(p corev1.Pod) bool { return p.Status.Phase == corev1.PodSucceeded })
	case *appsv1.Deployment:
		desired = *o.Spec.Replicas
	case *appsv1.DaemonSet:
		onDelete = o.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
		if labels.SelectorFromSet(template.Spec.NodeSelector).Empty() {
			desired = 2
		}
	case *appsv1.StatefulSet:
		desired, onDelete = *o.Spec.Replicas, o.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType
		if rolling := o.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
			firstUpdated = ptr.Deref(rolling.Partition, 0)
		}
	}
	pods = slices.DeleteFunc(pods, func(p corev1.Pod) bool { return p.DeletionTimestamp != nil })
	for _, p := range pods {
		ordinal, _ := strconv.Atoi(strings.TrimPrefix(p.Name, "web-"))
		outdated := p.Spec.Containers[0].Image != template.Spec.Containers[0].Image && !onDelete && int32(ordinal) >= firstUpdated
		if outdated || !slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		}) {
			return false
		}
	}
	return len(pods) == int(desired)
}
