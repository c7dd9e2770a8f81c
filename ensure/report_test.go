package ensure_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/fixture"
	"github.com/workloadkit/workloadkit/readiness"
)

// reporter is an operator whose owner is a Shop.
type reporter struct {
	*world
	shop *fixture.Shop // only its name is used
	log  strings.Builder
}

func newReporter(w *world) *reporter {
	r := &reporter{world: w, shop: with(&fixture.Shop{}, freshName())}
	w.createAs(editor, r.shop, nil)
	return r
}

func (r *reporter) stored() *fixture.Shop { return r.live(r.shop).(*fixture.Shop) }

type fill func(*ensure.Set, *fixture.Shop) error

func (r *reporter) ensuring(objs ...client.Object) fill {
	return func(set *ensure.Set, _ *fixture.Shop) (err error) {
		for _, obj := range objs {
			_, failure := set.Object(r.ctx, r.here(obj))
			err = errors.Join(err, failure)
			r.sync(obj)
		}
		return err
	}
}

func returning(err error) fill { return func(*ensure.Set, *fixture.Shop) error { return err } }

// reconcile takes the latest Shop.
func (r *reporter) reconcile(f fill, opts ...ensure.SetOption) (reconcile.Result, error) {
	r.sync(r.shop)
	return r.reconcileCopy(r.stored(), f, opts...)
}

func (r *reporter) reconcileCopy(shop *fixture.Shop, f fill, opts ...ensure.SetOption) (reconcile.Result, error) {
	set := r.ensurer.For(shop, opts...)
	err := f(set, shop)
	ctx := logr.NewContext(r.ctx, funcr.New(func(_, args string) { r.log.WriteString(args) }, funcr.Options{}))
	return set.Report(ctx, err, &shop.Status.Conditions)
}

// conditions returns such as "Ready=False/Pending Reconciling=True/Pending".
func (r *reporter) conditions() string {
	var words []string
	shop := r.stored()
	for _, c := range shop.Status.Conditions {
		words = append(words, fmt.Sprintf("%s=%s/%s", c.Type, c.Status, c.Reason))
		equal(r.t, "the condition's generation", shop.Generation, c.ObservedGeneration)
	}
	return strings.Join(words, " ")
}

func (r *reporter) message() string {
	return meta.FindStatusCondition(r.stored().Status.Conditions, "Ready").Message
}

var errFailed = readiness.Status{State: readiness.Failed, Reason: "Broken"}.Err()

func TestReportSetsConditions(t *testing.T) {
	t.Parallel()
	r := newReporter(newWorld(t))
	// One Shop goes through them in turn, so each must also remove what the last has set.
	for _, tc := range []struct {
		name       string
		fill       fill
		conditions string
		requeues   bool
		fails      bool
	}{
		{"a wait", returning(readiness.Waiting("Pending", "").Err()), "Ready=False/Pending Reconciling=True/Pending", true, false},
		{"ready", r.ensuring(configMap()), "Ready=True/Ready", false, false},
		{"failed", returning(errFailed), "Ready=False/Broken Stalled=True/Broken", true, false},
		{"an error that may pass", returning(errors.New("timeout")), "Ready=False/ReconcileError Reconciling=True/ReconcileError", false, true},
		{"an invalid child", r.ensuring(configMap(data("no/slash", "1"))), "Ready=False/ReconcileError Stalled=True/ReconcileError", false, true},
		{"nothing", returning(nil), "Ready=False/Unknown Reconciling=True/Unknown", true, false},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r.sub(t)
			r.edit(editor, r.shop, on(func(s *fixture.Shop) { s.Spec.Image = tc.name }))
			result, err := r.reconcile(tc.fill)
			equal(t, "conditions", tc.conditions, r.conditions())
			equal(t, "observedGeneration", r.stored().Generation, r.stored().Status.ObservedGeneration)
			equal(t, "requeue", tc.requeues, result.RequeueAfter > 0)
			equal(t, "error", tc.fails, err != nil)
		})
	}
}

func (r *reporter) statusWrites(do func()) (count int) {
	r.requests.Take()
	do()
	for _, request := range r.requests.Take() {
		if strings.HasSuffix(request, "/status") {
			count++
		}
	}
	return count
}

func (r *reporter) succeeds(f fill, opts ...ensure.SetOption) reconcile.Result {
	r.t.Helper()
	result, err := r.reconcile(f, opts...)
	must(r.t, err)
	return result
}

func TestReportWrites(t *testing.T) {
	empty := ensure.AllowEmpty()
	eachInItsWorld(t, map[string]func(*world){
		"nothing if nothing has changed, also after a restart": func(w *world) {
			r := newReporter(w)
			r.succeeds(r.ensuring(configMap()))
			for range 2 {
				w.requests.Take()
				r.succeeds(r.ensuring(configMap()))
				equal(w.t, "requests", nil, w.requests.Take())
				w.restart()
			}
		},
		"what the caller has changed before or after For, and keeps its other changes in memory": func(w *world) {
			r := newReporter(w)
			r.succeeds(returning(nil), empty)
			r.succeeds(func(_ *ensure.Set, s *fixture.Shop) error { s.Status.URL = "after"; return nil }, empty)
			equal(w.t, "url", "after", r.stored().Status.URL)

			w.sync(r.shop)
			shop := r.stored()
			shop.Status.URL, shop.Spec.Image = "before", "a default"
			_, err := r.reconcileCopy(shop, returning(nil), empty)
			must(w.t, err)
			equal(w.t, "stored", "before ", r.stored().Status.URL+" "+r.stored().Spec.Image)
			equal(w.t, "in memory", "a default "+r.stored().ResourceVersion, shop.Spec.Image+" "+shop.ResourceVersion)
		},
		"a change of the very version whose status it has found right": func(w *world) {
			r := newReporter(w)
			r.succeeds(returning(nil), empty)
			w.restart()
			equal(w.t, "writes", 0, r.statusWrites(func() { r.succeeds(returning(nil), empty) }))
			r.succeeds(func(_ *ensure.Set, s *fixture.Shop) error { s.Status.URL = "new"; return nil }, empty)
			equal(w.t, "url", "new", r.stored().Status.URL)
		},
		"around other people's conditions": func(w *world) {
			r := newReporter(w)
			shop := r.stored()
			meta.SetStatusCondition(&shop.Status.Conditions, readiness.Waiting("Theirs", "").Condition("BackedUp", 1))
			must(w.t, w.admin.Status().Update(w.ctx, shop))
			r.succeeds(returning(nil), empty)
			equal(w.t, "conditions", "BackedUp=False/Theirs Ready=True/Ready", r.conditions())
		},
		"nothing over a newer owner, and asks to be called again": func(w *world) {
			r := newReporter(w)
			stale := r.stored()
			w.edit(editor, r.shop, label("a", "b"))
			result, err := r.reconcileCopy(stale, returning(nil), empty)
			must(w.t, err)
			equal(w.t, "requeue", time.Second, result.RequeueAfter)
			equal(w.t, "conditions", "", r.conditions())
		},
		"not again for a cache that has yet to show its write": func(w *world) {
			r := newReporter(w)
			stale := r.stored()
			r.succeeds(returning(nil), empty)
			equal(w.t, "writes", 0, r.statusWrites(func() {
				result, err := r.reconcileCopy(stale, returning(nil), empty)
				must(w.t, err)
				equal(w.t, "requeue", time.Second, result.RequeueAfter)
			}))
		},
		"nothing in a dry run": func(w *world) {
			r := newReporter(w)
			equal(w.t, "writes", 0, r.statusWrites(func() { r.succeeds(returning(nil), empty, ensure.DryRun()) }))
		},
		"no error for an owner that has gone": func(w *world) {
			r := newReporter(w)
			shop := r.stored()
			must(w.t, w.admin.Delete(w.ctx, r.stored()))
			_, err := r.reconcileCopy(shop, returning(nil), empty)
			must(w.t, err)
		},
		"again after a failure, even if the reconcile's own error is terminal": func(w *world) {
			r := newReporter(w)
			w.intercept = func(*http.Request, http.RoundTripper) (*http.Response, error) { return nil, errors.New("no route") }
			_, err := r.reconcile(returning(reconcile.TerminalError(errors.New("hopeless"))))
			mentions(w.t, err, "Shop "+w.Namespace, "writing its status", "no route")
			equal(w.t, "terminal", false, errors.Is(err, reconcile.TerminalError(nil)))
		},
	})
}

func TestReportOnOddOwners(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	newOwner := func(kind string, edit func(version *apiextensionsv1.CustomResourceDefinitionVersion)) *unstructured.Unstructured {
		gvk := schema.GroupVersionKind{Group: w.Namespace + ".example.com", Version: "v1", Kind: kind}
		crd := fixture.CRD(gvk)
		edit(&crd.Spec.Versions[0])
		w.InstallCRDs(t, crd)
		owner := &unstructured.Unstructured{}
		owner.SetGroupVersionKind(gvk)
		owner.SetName("web")
		return w.createAs(editor, owner, nil).(*unstructured.Unstructured)
	}
	report := func(owner client.Object) error {
		w.sync(owner)
		_, err := w.ensurer.For(w.live(owner), ensure.AllowEmpty()).Report(w.ctx, nil, nil)
		return err
	}
	isQuiet := func(owner client.Object) {
		w.requests.Take()
		must(w.t, report(owner))
		equal(w.t, "requests", nil, w.requests.Take())
	}

	t.Run("an unstructured one keeps a condition of another shape", func(t *testing.T) {
		w.sub(t)
		owner := newOwner("Loose", func(*apiextensionsv1.CustomResourceDefinitionVersion) {})
		theirs := map[string]any{"type": "Theirs", "severity": "Info"}
		owner.Object["status"] = map[string]any{"conditions": []any{theirs}}
		must(t, w.admin.Status().Update(w.ctx, owner))
		must(t, report(owner))
		must(t, readiness.ConditionTrue("Ready")(w.live(owner)).Err())
		status := w.live(owner).(*unstructured.Unstructured).Object["status"].(map[string]any)
		equal[any](t, "their condition", theirs, status["conditions"].([]any)[1])
		equal[any](t, "observedGeneration", int64(1), status["observedGeneration"])
		w.restart()
		isQuiet(owner)
	})
	t.Run("one whose CRD drops a field is not written again and again", func(t *testing.T) {
		w.sub(t)
		owner := newOwner("Strict", func(v *apiextensionsv1.CustomResourceDefinitionVersion) {
			anything := apiextensionsv1.JSONSchemaProps{XPreserveUnknownFields: ptr.To(true)}
			v.Schema.OpenAPIV3Schema.Properties = map[string]apiextensionsv1.JSONSchemaProps{"status": {Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{"conditions": anything}}}
		})
		must(t, report(owner))
		isQuiet(owner)
	})
	t.Run("one without the subresource is an error", func(t *testing.T) {
		w.sub(t)
		mentions(t, report(newOwner("Plain", func(v *apiextensionsv1.CustomResourceDefinitionVersion) { v.Subresources = nil })), "Plain "+w.Namespace+"/web", "no status subresource")
	})
}

func TestReportRefuses(t *testing.T) {
	t.Parallel()
	r := newReporter(newWorld(t))
	prune := ensure.Prune(&corev1.ConfigMapList{})
	r.succeeds(r.ensuring(configMap()), prune)
	shop := r.stored()
	for name, tc := range map[string]struct {
		owner      client.Object
		conditions *[]metav1.Condition
		says       string
	}{
		"no owner":                     {nil, &shop.Status.Conditions, "use Set.Finish"},
		"a nil owner":                  {(*fixture.Shop)(nil), &shop.Status.Conditions, "the owner is a nil"},
		"no conditions":                {shop, nil, "&app.Status.Conditions"},
		"another copy's conditions":    {shop, &r.stored().Status.Conditions, "would never be stored"},
		"an owner without a status":    {r.owner, &shop.Status.Conditions, "would never be stored"},
		"conditions with unstructured": {asUnstructured(t, shop), &shop.Status.Conditions, "pass nil"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := r.ensurer.For(tc.owner, prune, ensure.AllowEmpty()).Report(r.ctx, nil, tc.conditions)
			mentions(t, err, tc.says)
			equal(t, "the child exists", true, r.live(configMap()) != nil)
		})
	}
}

func TestReportPrunesAnEmptySetOnlyIfThatIsMeant(t *testing.T) {
	t.Parallel()
	r := newReporter(newWorld(t))
	prune := ensure.Prune(&corev1.ConfigMapList{})
	r.succeeds(r.ensuring(configMap(), configMap(named("other"))), prune)

	r.succeeds(returning(nil), prune)
	equal(t, "the child exists", true, r.live(configMap()) != nil)
	mentions(t, errors.New(r.log.String()), "ensure.AllowEmpty")

	r.succeeds(r.ensuring(configMap()), prune)
	equal(t, "the other child exists", false, r.live(configMap(named("other"))) != nil)

	r.succeeds(returning(nil), prune, ensure.AllowEmpty())
	equal(t, "the child exists", false, r.live(configMap()) != nil)
	equal(t, "conditions", "Ready=True/Ready", r.conditions())
}

func TestReportSpeaksToTheUser(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	prune := ensure.Prune(&corev1.PersistentVolumeClaimList{})
	for name, tc := range map[string]struct {
		before, desired client.Object
		isTheirs        bool
		says, advice    string
	}{
		"an immutable field": {before: deployment(), desired: deployment(otherSelector), says: "; undo the change", advice: "ensure.Recreate"},
		"a larger claim":     {before: statefulSet(claimTemplate), desired: statefulSet(claimTemplate, claimSize("9Gi")), says: "; undo the change", advice: "ensure.GrowClaims"},
		"a taken name":       {before: secret(), isTheirs: true, desired: secret(), says: "was not made for this resource; choose another name", advice: "ensure.Adopt"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newReporter(w.sub(t))
			if tc.isTheirs {
				w.createAs(editor, tc.before, nil)
			} else {
				r.succeeds(r.ensuring(tc.before), prune)
			}
			_, err := r.reconcile(func(set *ensure.Set, shop *fixture.Shop) error {
				err := r.ensuring(tc.desired)(set, shop)
				if err != nil {
					return fmt.Errorf("syncing: %w", err)
				}
				return nil
			}, prune)
			mentions(t, err, tc.advice)
			if !strings.HasSuffix(r.message(), tc.says) || strings.Contains(r.message(), tc.advice) {
				t.Errorf("the message is %q, want it to end in %q", r.message(), tc.says)
			}
			mentions(t, errors.New(r.conditions()), "Stalled=True")
		})
	}

	t.Run("a resource that never says whether it is ready", func(t *testing.T) {
		r := newReporter(w.sub(t))
		r.succeeds(r.ensuring(widget()))
		equal(t, "advice in "+r.message(), false, strings.Contains(r.message(), "ReadyWhen"))
		mentions(t, errors.New(r.log.String()), "ensure.ReadyWhen")
	})
}

func TestReportBacksOff(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for name, tc := range map[string]struct {
		stalledFor  time.Duration
		edit        change
		err         error
		least, most time.Duration
	}{
		"not at first":                     {0, label("a", "b"), errFailed, 5 * time.Second, time.Minute},
		"by half the time so far":          {4 * time.Minute, label("a", "b"), errFailed, 2 * time.Minute, 3 * time.Minute},
		"to five minutes at most":          {24 * time.Hour, label("a", "b"), errFailed, 5 * time.Minute, 5 * time.Minute},
		"afresh for a new generation":      {time.Hour, on(func(s *fixture.Shop) { s.Spec.Image = "new" }), errFailed, 5 * time.Second, time.Minute},
		"not while something else goes on": {time.Hour, label("a", "b"), errors.Join(errFailed, readiness.Waiting("Pending", "").Err()), 5 * time.Second, 5 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			r := newReporter(w.sub(t))
			r.succeeds(returning(errFailed))
			shop := r.stored()
			meta.FindStatusCondition(shop.Status.Conditions, "Stalled").LastTransitionTime = metav1.NewTime(time.Now().Add(-tc.stalledFor))
			must(t, w.admin.Status().Update(w.ctx, shop))
			w.edit(editor, r.shop, tc.edit)
			w.restart()
			if after := r.succeeds(returning(tc.err)).RequeueAfter; after < tc.least || after > tc.most {
				t.Errorf("requeues after %v, want %v to %v", after, tc.least, tc.most)
			}
		})
	}
}
