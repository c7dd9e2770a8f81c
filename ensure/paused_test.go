package ensure_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/readiness"
)

var inPause = ensure.Paused(true)

// writes returns the requests since the last Take that may have changed something.
func (w *world) writes() []string {
	return slices.DeleteFunc(w.requests.Take(), func(request string) bool {
		return strings.HasPrefix(request, "GET") || strings.HasSuffix(request, "(dry run)")
	})
}

func TestPausedCall(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	const imagePath = "spec.template.spec.containers[name=app].image"
	generated := []ensure.Option{ensure.Generate("token", ensure.Random(8))}
	ignored := []ensure.Option{ensure.Ignore("data.a")}
	for name, tc := range map[string]struct {
		before, desired  client.Object
		edit             change
		beforeOpts, opts []ensure.Option
		want             string // the action, the reason, the changes and whether they restart pods
	}{
		"nothing waits":        {before: deployment(), desired: deployment(), want: "Unchanged Ready [] false"},
		"a new image":          {before: deployment(), desired: deployment(image("web:2")), want: "Skipped Ready [" + imagePath + "] true"},
		"a dropped key":        {before: configMap(data("b", "2")), desired: configMap(), want: "Skipped Ready [data.b] false"},
		"a hand edit":          {before: configMap(), edit: data("a", "2"), desired: configMap(), want: "Skipped Ready [data.a] false"},
		"an ignored hand edit": {before: configMap(), edit: data("a", "2"), desired: configMap(), beforeOpts: ignored, opts: ignored, want: "Unchanged Ready [] false"},
		"a missing object":     {desired: deployment(), want: "Skipped Paused [] false"},
		"a key to generate": {
			before: secret(), beforeOpts: []ensure.Option{ensure.Retain()}, desired: secret(), opts: generated,
			want: `Skipped Ready [data.token metadata.annotations["workloadkit/generated-keys"]] false`,
		},
		"a Secret to generate":  {desired: secret(), opts: generated, want: "Skipped Paused [] false"},
		"an object to recreate": {before: secret(), desired: secret(secretType("example.com/other")), opts: []ensure.Option{ensure.Recreate()}, want: "Skipped Ready [type] false"},
	} {
		t.Run(name, func(t *testing.T) {
			w, rename := w.sub(t), freshName()
			if tc.before != nil {
				w.untilReady(with(tc.before, rename), tc.beforeOpts...)
			}
			if tc.edit != nil {
				w.edit(editor, with(tc.before, rename), tc.edit)
			}
			for range 2 {
				w.sync(with(tc.desired, rename))
				w.requests.Take()
				w.changes = nil
				result, err := w.set(inPause).Object(w.ctx, w.here(with(tc.desired, rename)), tc.opts...)
				must(t, err)
				equal(t, "outcome", tc.want, fmt.Sprint(result.Action, " ", result.Status.Reason, " ", result.Changes, " ", result.Restarts))
				sent := w.requests.Take()
				if len(tc.opts) > 0 || tc.before == nil { // a filter on the cache might hide it
					sent = slices.DeleteFunc(sent, func(request string) bool { return strings.HasPrefix(request, "GET") })
				}
				equal(t, "requests and reported changes", 0, len(sent)+len(w.changes))
				w.restart()
			}

			// The pause leaves nothing in memory that would hide the change afterwards.
			_, err := w.set(inPause).Object(w.ctx, w.here(with(tc.desired, rename)), tc.opts...)
			must(t, err)
			result, err := w.set(ensure.Paused(false)).Object(w.ctx, w.here(with(tc.desired, rename)), tc.opts...)
			must(t, err)
			equal(t, "it is unchanged afterwards", strings.HasPrefix(tc.want, "Unchanged"), result.Action == ensure.Unchanged)
		})
	}
}

func TestPausedSet(t *testing.T) {
	eachInItsWorld(t, map[string]func(*world){
		"deletes and prunes nothing": func(w *world) {
			w.ensure(configMap(), ensure.Created)
			w.ensure(secret(), ensure.Created)
			w.requests.Take()
			set := w.set(inPause, ensure.Prune(&corev1.ConfigMapList{}), ensure.AllowEmpty())
			_, _, err := set.Finish(w.ctx, nil)
			must(w.t, err)
			result, err := set.Absent(w.ctx, w.here(secret()))
			must(w.t, err)
			equal(w.t, "outcome", "Skipped Paused", fmt.Sprint(result.Action, " ", result.Status.Reason))
			equal(w.t, "writes", "[]", fmt.Sprint(w.writes()))
		},
		"judges a workload that breaks meanwhile": func(w *world) {
			w.untilReady(deployment())
			w.edit(editor, deployment(), image("web:typo"))
			result, err := w.set(inPause).Deployment(w.ctx, w.here(deployment()).(*appsv1.Deployment))
			must(w.t, err)
			equal(w.t, "ready", false, result.Status.Ready())
			equal(w.t, "image", "web:typo", result.Object.Spec.Template.Spec.Containers[0].Image)
		},
		"grows no claim": func(w *world) {
			w.start(database(), grow)
			w.requests.Take()
			result, err := w.set(inPause).Object(w.ctx, w.here(database(claimSize("9Gi"))), grow)
			must(w.t, err)
			equal(w.t, "action", ensure.Skipped, result.Action)
			equal(w.t, "writes", "[]", fmt.Sprint(w.writes()))
		},
		"does not take a Job's earlier run for this one": func(w *world) {
			m := newMigration(w)
			m.runUntil("1", readiness.ReasonReady)
			m.expect("1", ensure.Unchanged, readiness.ReasonReady, inPause)
			m.expect("2", ensure.Skipped, readiness.ReasonPaused, inPause)
			m.hasRun(1, "1")
		},
		"is not reported as rolled out while a change waits": func(w *world) {
			r := newReporter(w)
			r.succeeds(r.ensuring(configMap()))
			r.succeeds(r.ensuring(configMap()), inPause)
			equal(w.t, "conditions", "Ready=True/Ready Paused=True/Paused", r.conditions())
			r.succeeds(r.ensuring(configMap(data("a", "2"))), inPause)
			equal(w.t, "conditions", "Ready=False/Paused Paused=True/Paused Reconciling=True/Paused", r.conditions())
			r.succeeds(returning(nil), inPause)
			equal(w.t, "conditions", "Ready=False/Paused Paused=True/Paused Reconciling=True/Paused", r.conditions())
			r.succeeds(r.ensuring(configMap()))
			equal(w.t, "conditions", "Ready=True/Ready", r.conditions())
		},
		"lets the owner's own finalizer delete": func(w *world) {
			r := newReporter(w)
			r.succeeds(r.ensuring(configMap()))
			w.edit(editor, r.shop, finalizers("example.com/own"))
			must(w.t, w.admin.Delete(w.ctx, r.stored()))
			r.succeeds(func(set *ensure.Set, _ *fixture.Shop) error {
				_, err := set.Absent(w.ctx, w.here(configMap()))
				return err
			}, inPause)
			equal(w.t, "the child exists", false, w.live(configMap()) != nil)
		},
	})
}

func TestFilteredCache(t *testing.T) {
	t.Parallel()
	hasSetLabel, err := labels.Parse(ensure.SetLabel)
	must(t, err)
	w := newWorldWith(t, cache.Options{DefaultLabelSelector: hasSetLabel})
	w.restart()
	unlabelled := w.here(secret())
	must(t, w.admin.Create(w.ctx, unlabelled))

	result, err := w.set(inPause).Object(w.ctx, w.here(secret()), ensure.Adopt())
	must(t, err)
	equal(t, "what the pause sees", unlabelled.GetUID(), result.Object.GetUID())

	w.restart()
	result, err = w.set().Absent(w.ctx, w.here(secret()), ensure.Adopt())
	must(t, err)
	equal(t, "action", ensure.Deleted, result.Action)

	w.restart()
	w.requests.Take()
	for range 3 {
		_, err = w.set().Absent(w.ctx, w.here(secret()))
		must(t, err)
	}
	equal(t, "requests, for the Secret and for a saved copy of it", 2, len(w.requests.Take()))
}
