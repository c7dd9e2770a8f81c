package ensure_test

import (
	"errors"
	"net/http"
	"slices"
	"testing"

	"github.com/workloadkit/workloadkit/ensure"
)

func TestDryRunDoesNotFailOverTheSearchForLeftovers(t *testing.T) {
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
			mentions(t, errors.New(set.Plan().String()), "what is left over is not known", "out of order")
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
