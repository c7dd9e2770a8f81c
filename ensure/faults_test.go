package ensure_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

// A fault is how one request fails.
type fault struct {
	name    string
	status  *apierrors.StatusError // nil for no reply at all
	matches func(error) bool
	fatal   bool // the process dies: nothing more is sent, and the next call is a new Ensurer's
}

var faults = []fault{
	{name: "conflict", status: apierrors.NewConflict(schema.GroupResource{}, "web", errors.New("injected")), matches: apierrors.IsConflict},
	{name: "429", status: apierrors.NewTooManyRequests("injected", 0), matches: apierrors.IsTooManyRequests},
	{name: "500", status: apierrors.NewInternalError(errors.New("injected")), matches: apierrors.IsInternalError},
	{name: "time-out", status: apierrors.NewTimeoutError("injected", 0), matches: apierrors.IsTimeout},
	{name: "no reply", matches: func(err error) bool { return errors.Is(err, context.DeadlineExceeded) }},
	{name: "death", matches: func(err error) bool { return errors.Is(err, context.DeadlineExceeded) }, fatal: true},
}

func (f fault) reply(r *http.Request) (*http.Response, error) {
	if f.status == nil {
		return nil, context.DeadlineExceeded
	}
	status := f.status.ErrStatus
	status.APIVersion, status.Kind = "v1", "Status"
	body, err := json.Marshal(status)
	return &http.Response{
		Request: r, StatusCode: int(status.Code), Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(body)),
	}, err
}

// inject makes the request with this index fail, and reports through struck whether it was reached.
func (w *world) inject(f fault, index int, afterEffect bool, struck *bool) {
	seen := 0
	w.intercept = func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		if seen++; seen-1 < index || seen-1 > index && !f.fatal {
			return next.RoundTrip(r)
		}
		if afterEffect && !*struck {
			if response, err := next.RoundTrip(r); err == nil {
				response.Body.Close()
			}
		}
		*struck = true
		return f.reply(r)
	}
}

// A flow takes several requests. prepare returns the object that it is about, the call, and a check of the end state.
type flow struct {
	name    string
	prepare func(w *world) (obj client.Object, call func() error, verify func())
}

func fromTransition(row transition) flow {
	return flow{row.name, func(w *world) (client.Object, func() error, func()) {
		row := row.unique()
		row.prepare(w)
		return row.to, func() error {
			result, err := w.try(row.to, row.opts...)
			if err == nil && (result.Action == ensure.Deleted || result.Action == ensure.Skipped) {
				w.t.Errorf("action = %s", result.Action)
			}
			return err
		}, func() { row.verify(w) }
	}}
}

func flows() []flow {
	theirs := all(addEnv("THEIRS", "1"), container("sidecar"), annotation("theirs", "1"))
	return []flow{
		fromTransition(transition{name: "patch for a strategy", from: deployment(), edit: theirs,
			to: deployment(strategy("Recreate"), image("web:latest")), stays: theirs}),
		fromTransition(transition{name: "patch to drop a probe", from: cronJob(probe(byHTTP)), edit: all(tuneProbe, theirs), to: cronJob(), stays: theirs}),
		fromTransition(transition{name: "patch to repair", from: cronJob(probe(byHTTP)), edit: all(probe(byTCP), theirs), stays: theirs}),
		fromTransition(transition{name: "take over", from: cronJob(), edit: addEnv("X", "1"), opts: []ensure.Option{ensure.TakeOverFrom(editor)}}),
		fromTransition(transition{name: "release replicas", from: deployment(scaled(2), paused), to: deployment(replicas(nil), paused, image("web:2")), stays: scaled(2)}),
		fromTransition(transition{name: "recreate", from: deployment(), to: deployment(otherSelector), opts: []ensure.Option{ensure.Recreate()}}),
		fromTransition(transition{name: "recreate a Secret", from: secret(), to: secret(secretType("example.com/token")), opts: []ensure.Option{ensure.Recreate()}}),
		{"recreate a Secret with a generated key", func(w *world) (client.Object, func() error, func()) {
			obj, opts := login(freshName()), []ensure.Option{ensure.Recreate(), ensure.Generate("password", counting())}
			w.ensure(obj, ensure.Created, opts...)
			obj = with(obj, secretType("example.com/token"))
			return obj, func() error { _, err := w.try(obj, opts...); return err }, func() {
				w.equalsFreshCreate(with(obj, data("password", "hunter2-1")))
				equal(w.t, "handovers", nil, w.handovers())
			}
		}},
		{"label a Pod that the server has added to", func(w *world) (client.Object, func() error, func()) {
			obj := barePod(freshName(), spreadsBy("app"), tolerations("a"), pod(func(p *corev1.PodSpec) { p.NodeSelector = map[string]string{"pool": "none"} }))
			old := w.ensure(obj, ensure.Created).Object
			return obj, func() error {
				_, err := w.try(with(obj, label("a", "b"), image("web:2")), ensure.Recreate())
				return err
			}, func() { w.isStill(old) }
		}},
		{"create", func(w *world) (client.Object, func() error, func()) {
			obj := cronJob(freshName())
			return obj, func() error { _, err := w.try(obj); return err }, func() { w.equalsFreshCreate(obj) }
		}},
		{"adopt", func(w *world) (client.Object, func() error, func()) {
			obj := cronJob(freshName(), probe(byHTTP))
			w.createAs(editor, with(obj, probe(byTCP), theirs), nil)
			return obj, func() error { _, err := w.try(obj, ensure.Adopt()); return err }, func() { w.equalsFreshCreate(with(obj, theirs)) }
		}},
		{"prune", func(w *world) (client.Object, func() error, func()) {
			unwanted, other := secret(freshName()), secret(freshName())
			set := ensure.Named(unwanted.Name)
			_, err := w.set(set).Object(w.ctx, w.here(unwanted))
			must(w.t, err)
			w.sync(unwanted)
			w.createAs(editor, with(other, label(ensure.SetLabel, w.live(unwanted).GetLabels()[ensure.SetLabel])), nil)
			return unwanted, func() error {
				_, _, err := w.set(set, ensure.Prune(&corev1.SecretList{}), ensure.AllowEmpty()).Finish(w.ctx, nil)
				return err
			}, func() { w.exist(map[string]bool{unwanted.Name: false, other.Name: true}, anySecret) }
		}},
	}
}

func TestEveryRequestCanFail(t *testing.T) {
	t.Parallel()
	for _, flow := range flows() {
		t.Run(flow.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			for index, reached := 0, true; reached; index++ {
				reached = false
				for _, f := range faults {
					for when, afterEffect := range map[string]bool{"before": false, "after": true} {
						t.Run(fmt.Sprintf("%s %s request %d", f.name, when, index), func(t *testing.T) {
							reached = w.sub(t).survives(flow, f, index, afterEffect) || reached
						})
					}
					if !reached {
						break
					}
				}
				if index == 0 && !reached {
					t.Error("no fault was injected")
				}
			}
		})
	}
}

func (w *world) survives(flow flow, f fault, index int, afterEffect bool) (struck bool) {
	obj, call, verify := flow.prepare(w)
	w.inject(f, index, afterEffect, &struck)
	rollouts := w.countRollouts(obj, func() {
		if err := call(); err != nil && !f.matches(err) {
			w.t.Errorf("error = %v, which does not match the fault", err)
		}
	})
	if w.intercept = nil; f.fatal {
		w.restart()
		w.sync(obj)
	}
	rollouts += w.countRollouts(obj, func() { must(w.t, call()) })
	verify()
	if rollouts > 1 {
		w.t.Errorf("the pod template changed %d times", rollouts)
	}
	return struck
}

func TestLostReplyIsNotForgotten(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.ensure(configMap(), ensure.Created)
	w.client = &frozen{Client: w.client, shows: w.live(configMap())}
	w.restart()
	w.ensure(configMap(), ensure.Unchanged)

	var struck bool
	w.inject(fault{}, 0, true, &struck)
	if _, err := w.try(configMap(data("a", "2"))); err == nil {
		t.Fatal("got no error")
	}
	if _, err := w.try(configMap()); err != nil {
		t.Fatal(err)
	}
	w.equalsFreshCreate(configMap())
}

func TestForbiddenIsNotRetried(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	_, config, err := w.Cluster.AddUser("nobody")
	must(t, err)
	sent := 0
	c := w.Direct(t, cluster.Intercept(config, func(r *http.Request, next http.RoundTripper) (*http.Response, error) {
		sent++
		return next.RoundTrip(r)
	}), nil)
	_, err = ensure.New(c, manager).For(nil).Object(w.ctx, w.here(configMap()))
	mentions(t, err, "ConfigMap "+w.Namespace+"/web", "grant it")
	if !apierrors.IsForbidden(err) || sent != 1 {
		t.Errorf("error = %v after %d requests", err, sent)
	}
}

func TestServerRefusesTheDesiredObject(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	missing := rawWidget(nil)
	missing.SetAPIVersion("missing.example.com/v1")
	for name, tc := range map[string]struct {
		obj  client.Object
		says []string
	}{
		"an unknown field":  {rawWidget(map[string]any{"colour": "red"}), []string{"Widget " + w.Namespace + "/web", ".spec.colour", "correct the desired object"}},
		"an unknown kind":   {missing, []string{"Widget " + w.Namespace + "/web", "install its CustomResourceDefinition"}},
		"an invalid value":  {deployment(scaled(-1)), []string{"Deployment " + w.Namespace + "/web", "spec.replicas"}},
		"a mistyped Secret": {rawSecret(map[string]any{"password": []any{"hunter2-secret"}}), []string{"Secret " + w.Namespace + "/web"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := w.sub(t)
			_, err := w.try(tc.obj)
			mentions(t, err, tc.says...)
			if sent := w.requests.Take(); len(sent) > 1 || leaks(err.Error()) {
				t.Errorf("error = %v after %v", err, sent)
			}
		})
	}
}

func rawSecret(data map[string]any) client.Object {
	obj := rawWidget(nil)
	delete(obj.Object, "spec")
	obj.Object["apiVersion"], obj.Object["kind"], obj.Object["data"] = "v1", "Secret", data
	return obj
}

func TestObjectThatIsTooLargeHasFailed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	for _, size := range []int{1_700_000, 2_500_000, 4_000_000} {
		result, err := w.try(widget(func(s *WidgetSpec) { s.Color = strings.Repeat("x", size) }))
		mentions(t, err, fmt.Sprint("it has ", size/1000), "the limit is 1572864")
		equal(t, "state", readiness.Failed, result.Status.State)
	}
}
