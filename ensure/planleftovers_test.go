package ensure_test

import (
	"errors"
	"net/http"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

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
			mentions(t, errors.New(w.planOf(set).String()), "what is left over is not known", "out of order")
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
