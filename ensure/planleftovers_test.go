package ensure_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
)

func TestPlanDoesNotFailOverTheSearchForLeftovers(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.createAs(oldOperator, deployment(), w.owner)
	w.ensure(deployment(), ensure.Updated)
	for name, failing := range map[string][]string{
		"reads fail":  {http.MethodGet},
		"writes fail": {http.MethodPatch, http.MethodPost},
	} {
		t.Run(name, func(t *testing.T) {
			w := w.sub(t)
			w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
				if slices.Contains(failing, r.Method) {
					return nil, errors.New("out of order")
				}
				return next.RoundTrip(r)
			}
			set := w.set(ensure.DryRun())
			result, err := set.Object(w.ctx, w.here(deployment()))
			must(t, err)
			equal(t, "action", ensure.Unchanged, result.Action)
			plan := w.planOf(set)
			mentions(t, errors.New(plan.Entries[0].Note), "what is left over is not known", "out of order")
			mentions(t, errors.New(plan.IncompleteReason), "left over")
		})
	}
}

func TestPlanNamesAFieldThatTwoAppliersShare(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.applyAs("helm", configMap(data("both", "1"), data("helm", "1")))
	w.applyAs("kubectl", configMap(data("both", "1")))
	leftovers := w.followPlan(configMap(), ensure.Adopt()).Leftovers
	equal(t, "leftovers", slices.Concat(leftBy("helm", false, "data.both", "data.helm"), leftBy("kubectl", false, "data.both")), leftovers)
	w.removeLeftovers(configMap(), leftovers)
}

func TestPlanAloneSearchesForLeftovers(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.createAs(oldOperator, configMap(data("old", "1")), w.owner)
	w.ensure(configMap(), ensure.Updated)
	w.sync(configMap())

	set, desired := w.set(ensure.DryRun()), w.here(configMap())
	w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		t.Errorf("a dry run of an unchanged object sent %s %s", r.Method, r.URL.Path)
		return next.RoundTrip(r)
	}
	result, err := set.Object(w.ctx, desired)
	must(t, err)
	w.intercept = nil

	// Both objects are the caller's again.
	desired.(*corev1.ConfigMap).Data["old"] = "1"
	result.Object.SetManagedFields(nil)
	for range 2 {
		entry := w.planOf(set).Entries[0]
		equal(t, "leftovers", leftBy(oldOperator, false, "data.old"), entry.Leftovers)
	}
}

func TestPlanSaysWhatItLacks(t *testing.T) {
	t.Parallel()
	prune := ensure.Prune(&corev1.ConfigMapList{})
	for name, test := range map[string]struct {
		opts              []ensure.SetOption
		noOwner, finishes bool
		want              string
	}{
		"nothing to prune": {},
		"finished":         {opts: []ensure.SetOption{prune}, finishes: true},
		"not finished": {
			opts: []ensure.SetOption{prune},
			want: "Neither Finish nor Report has been called, so the plan lacks what would be pruned.",
		},
		"a set that cannot prune": {
			opts: []ensure.SetOption{prune}, noOwner: true, finishes: true,
			want: "The reconcile ends in an error, so a later one may write or prune more.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			set := w.set(append(test.opts, ensure.DryRun())...)
			if test.noOwner {
				set = w.ensurer.For(nil, append(test.opts, ensure.DryRun())...)
			}
			_, err := set.Object(w.ctx, w.here(configMap()))
			must(t, err)
			if test.finishes {
				_, _, _ = set.Finish(w.ctx, nil) // the plan tells of an error
			}
			equal(t, "reason", test.want, w.planOf(set).IncompleteReason)
		})
	}
}

func TestPlanOfAnObjectThatHasChangedSinceTheCall(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		change    func(*world)
		leftovers []ensure.Leftover
		note      string
	}{
		"a desired field is no leftover": {
			change:    func(w *world) { w.edit(editor, configMap(), all(data("a", "edited"), data("added", "1"))) },
			leftovers: slices.Concat(leftBy(editor, false, "data.added"), leftBy(oldOperator, false, "data.old")),
		},
		"another object has taken the name": {
			change: func(w *world) {
				must(w.t, w.admin.Delete(w.ctx, w.here(configMap())))
				w.createAs("stranger", configMap(data("theirs", "1")), nil)
			},
			note: "what is left over is not known: ConfigMap shop/web: it has been deleted or replaced since the call",
		},
		"it has lost its managedFields, and changes while they are asked for": {
			change: func(w *world) {
				w.edit(editor, configMap(), func(o client.Object) { o.SetManagedFields([]metav1.ManagedFieldsEntry{{}}) })
				var edit sync.Once
				w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
					if r.Method == http.MethodPatch {
						edit.Do(func() { w.edit(editor, configMap(), data("old", "2")) })
					}
					return next.RoundTrip(r)
				}
			},
			leftovers: leftBy("before-first-apply", false, "data.old"),
		},
		"it has gone": {
			change: func(w *world) { must(w.t, w.admin.Delete(w.ctx, w.here(configMap()))) },
			note:   "what is left over is not known: ConfigMap shop/web: it has been deleted or replaced since the call",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.createAs(oldOperator, configMap(data("old", "1")), w.owner)
			set := w.set(ensure.DryRun())
			_, err := set.Object(w.ctx, w.here(configMap()))
			must(t, err)
			test.change(w)
			entry := w.planOf(set).Entries[0]
			equal(t, "leftovers", test.leftovers, entry.Leftovers)
			equal(t, "note", test.note, strings.ReplaceAll(entry.Note, w.Namespace, "shop"))

			cancelled, cancel := context.WithCancel(w.ctx)
			cancel()
			_, err = set.Plan(cancelled)
			equal(t, "fails for its context", true, errors.Is(err, context.Canceled))
		})
	}
}
