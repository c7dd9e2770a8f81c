package ensure_test

import (
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/readiness"
)

func TestDeferRollout(t *testing.T) {
	opts := []ensure.Option{ensure.DeferRollout(), ensure.TakeOverFrom(oldOperator)}
	variables := func(names ...string) change {
		return app(func(c *corev1.Container) {
			c.Env = nil
			for index, name := range names {
				c.Env = append(c.Env, corev1.EnvVar{Name: name, Value: fmt.Sprint(index)})
			}
		})
	}
	// The old operator has sent another order, and an annotation and a label that are not desired.
	adopt := func(w *world, desired client.Object) {
		w.createAs(oldOperator, with(desired, variables("B", "A", "OLD"), podAnnotation("old/checksum", "1"), label("old", "1")), w.owner)
		equal(w.t, "rollouts", 0, w.countRollouts(desired, func() { w.converge(desired, opts...) }))
	}
	desired := deployment(paused, variables("A", "B"), label("new", "1"))
	eachInItsWorld(t, map[string]func(*world){
		"all else is applied, and the rest comes with the next change": func(w *world) {
			for _, obj := range []client.Object{desired, statefulSet(claimTemplate, variables("A", "B")), asUnstructured(w.t, with(desired, named("raw")))} {
				if _, isRaw := obj.(*unstructured.Unstructured); isRaw {
					w.createAs(oldOperator, with(desired, named("raw"), variables("OLD")), w.owner)
					equal(w.t, "restarts", false, w.ensure(obj, ensure.Updated, opts...).Restarts)
					w.settled(obj, opts...)
					continue
				}
				adopt(w, obj)
				equal(w.t, "the old label", "", w.live(obj).GetLabels()["old"])
				w.settled(obj, opts...)
				w.settled(obj)
				next := with(obj, image("web:2"))
				equal(w.t, "rollouts", 1, w.countRollouts(obj, func() { w.converge(next, opts...) }))
				w.equalsFreshCreate(next)
				w.settled(next, opts...)
			}
		},
		"what others add to the template rolls nothing more": func(w *world) {
			adopt(w, desired)
			w.edit(editor, desired, all(container("sidecar"), podAnnotation("kubectl.kubernetes.io/restartedAt", "now")))
			equal(w.t, "rollouts", 0, w.countRollouts(desired, func() { w.converge(with(desired, scaled(2)), opts...) }))
		},
		"a hand edit is repaired": func(w *world) {
			adopt(w, desired)
			w.edit(editor, desired, image("web:debug"))
			w.restart()
			w.converge(desired, opts...)
			w.equalsFreshCreate(desired)
		},
		"a replacement that restarts the pods brings the rest along": func(w *world) {
			for _, tc := range []struct {
				obj  client.Object
				next change
			}{{desired, otherSelector}, {statefulSet(variables("A", "B")), claimTemplate}} {
				adopt(w, tc.obj)
				w.converge(with(tc.obj, tc.next), append(opts, ensure.Recreate())...)
				w.equalsFreshCreate(with(tc.obj, tc.next))
			}
		},
		"a Service that the old pods would leave without endpoints is told of": func(w *world) {
			labelled := with(desired, func(o client.Object) { templateOf(o).Labels["tier"] = "front" })
			w.createAs(oldOperator, desired, w.owner)
			reconcile := func() readiness.Status {
				set := w.set()
				_, _ = set.Object(w.ctx, w.here(labelled), opts...)
				_, _ = set.Object(w.ctx, w.here(service(on(func(s *corev1.Service) { s.Spec.Selector = templateOf(labelled).Labels }))))
				status, _, err := set.Finish(w.ctx, nil)
				must(w.t, err)
				return status
			}
			mentions(w.t, reconcile().Err(), "Service "+w.Namespace+"/web: selects a label", "remove its annotation workloadkit/deferred-rollout")
			w.edit(editor, desired, func(o client.Object) { delete(o.GetAnnotations(), "workloadkit/deferred-rollout") })
			equal(w.t, "it has failed", false, reconcile().State == readiness.Failed)
		},
		"it cannot make an old Job pass for a new run": func(w *world) {
			_, err := w.try(job(), ensure.DeferRollout(), ensure.Once("2", new(string)))
			mentions(w.t, err, "drop ensure.DeferRollout")
		},
		"what the old template may mount is not pruned": func(w *world) {
			optional := volume(corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "web"}, Optional: ptr.To(true)}})
			w.createAs(oldOperator, deployment(scaled(1), optional), w.owner)
			w.ensure(configMap(), ensure.Created)
			w.untilReady(deployment(scaled(1)), opts...)
			set := w.set(ensure.Prune(&corev1.ConfigMapList{}))
			_, _ = set.Object(w.ctx, w.here(deployment(scaled(1))), opts...)
			status, _, err := set.Finish(w.ctx, nil)
			must(w.t, errors.Join(err, status.Err()))
			equal(w.t, "it stays", true, w.live(configMap()) != nil)
		},
		"an object of its own is never deferred": func(w *world) {
			w.ensure(desired, ensure.Created, opts...)
			w.ensure(with(desired, image("web:2")), ensure.Updated, opts...)
			w.equalsFreshCreate(with(desired, image("web:2")))
			w.createAs(oldOperator, configMap(data("a", "old")), w.owner)
			w.converge(configMap(), opts...)
			w.equalsFreshCreate(configMap())
		},
		"the plan and the event say what waits": func(w *world) {
			w.createAs(oldOperator, with(desired, image("web:old"), podAnnotation("old", "1"), label("old", "1")), w.owner)
			set := w.set(ensure.DryRun())
			_, err := set.Object(w.ctx, w.here(desired), ensure.DeferRollout())
			plan, planErr := set.Plan(w.ctx)
			must(w.t, errors.Join(err, planErr))
			equal(w.t, "deferred", []string{appPath + ".image"}, plan.Entries[0].Deferred)
			mentions(w.t, errors.New(plan.String()), "defers "+appPath+".image", "Restarting pods: 0", "spec.template.metadata.annotations")

			events, _ := w.listen()
			w.ensure(desired, ensure.Updated, ensure.DeferRollout())
			mentions(w.t, errors.New(fmt.Sprint(events())), "its pod template is deferred; left over by "+oldOperator+": metadata.labels.old, spec.template.metadata.annotations")
		},
		"the very same template with a repeated variable needs no option": func(w *world) {
			obj := deployment(paused, variables("A", "B", "A"))
			w.createAs(oldOperator, obj, w.owner)
			equal(w.t, "rollouts", 0, w.countRollouts(obj, func() { w.converge(obj) }))
			w.settled(obj)
			equal(w.t, "rollouts", 1, w.countRollouts(obj, func() { w.converge(with(obj, image("web:2"))) }))
		},
	})
}
