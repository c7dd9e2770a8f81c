package ensure_test

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/workloadkit/workloadkit/ensure"
	"github.com/workloadkit/workloadkit/internal/test/cluster"
	"github.com/workloadkit/workloadkit/readiness"
)

// leaks reports whether text holds the value of secret().
func leaks(text string) bool {
	return strings.Contains(text, "hunter2") || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte("hunter2-secret")))
}

// listen restarts the operator, and returns functions that take its events and its log.
func (w *world) listen() (takeEvents func() []string, logged *strings.Builder) {
	recorder, logged := events.NewFakeRecorder(100), &strings.Builder{}
	w.restart(ensure.WithEvents(recorder))
	w.ctx = log.IntoContext(w.ctx, funcr.New(func(_, line string) { logged.WriteString(line + "\n") }, funcr.Options{Verbosity: 10}))
	return func() (taken []string) {
		for len(recorder.Events) > 0 {
			taken = append(taken, strings.ReplaceAll(<-recorder.Events, w.Namespace, "shop"))
		}
		return taken
	}, logged
}

func TestChangesAreReported(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	takeEvents, logged := w.listen()
	w.ensure(deployment(), ensure.Created)
	w.ensure(deployment(), ensure.Unchanged)
	w.edit(editor, deployment(), image("web:hacked"))
	w.ensure(deployment(), ensure.Repaired)
	_, err := w.set(ensure.DryRun()).Object(w.ctx, w.here(deployment(label("a", "b"))))
	must(t, err)
	w.absent(deployment(), ensure.Deleted)

	repair := appPath + ".image (changed by kubectl-edit)"
	equal(t, "events", []string{
		"Normal Created Created Deployment shop/web",
		"Warning Repaired Repaired Deployment shop/web: " + repair,
		"Normal Deleted Deleted Deployment shop/web",
	}, takeEvents())
	if !strings.Contains(logged.String(), repair) {
		t.Errorf("the log does not name the repair:\n%s", logged)
	}
	kind, key := w.changes[0].Kind, w.changes[0].Key
	equal(t, "changes given to the hook", []ensure.Change{
		{Action: ensure.Created, Kind: kind, Key: key},
		{Action: ensure.Repaired, Kind: kind, Key: key, Changes: []string{appPath + ".image"}, Restarts: true, ChangedBy: []string{editor}},
		{Action: ensure.Updated, Kind: kind, Key: key, Changes: []string{"metadata.labels.a"}, DryRun: true},
		{Action: ensure.Deleted, Kind: kind, Key: key},
	}, w.changes)
}

func TestSecretValuesAppearNowhere(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	takeEvents, logged := w.listen()
	applied := annotation(corev1.LastAppliedConfigAnnotation, `{"stringData":{"password":"hunter2-secret"}}`)
	first := w.ensure(secret(data("password", "other")), ensure.Created).Object
	second := w.ensure(secret(applied), ensure.Updated).Object
	w.edit(editor, secret(), data("password", "hunter2-secret-by-hand"))
	w.ensure(secret(), ensure.Repaired)
	_, err := w.try(secret(on(func(s *corev1.Secret) { s.Type = corev1.SecretTypeTLS })))

	// With equal annotations for different values, they hold no digest of a value either.
	equal(t, "annotations", first.GetAnnotations(), second.GetAnnotations())
	changes, _ := json.Marshal(w.changes)
	if said := strings.Join(append(takeEvents(), logged.String(), err.Error(), string(changes)), "\n"); leaks(said) {
		t.Errorf("a value is in:\n%s", said)
	}
}

func TestFinishExplains(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.restart(ensure.WithExplain())
	await := func(name, reason string) (status readiness.Status) {
		cluster.Eventually(t, func() error {
			w.requests.Take()
			set := w.set()
			result, err := set.Object(w.ctx, w.here(deployment(scaled(1), image(name))))
			must(t, err)
			status, _, err = set.Finish(w.ctx, result.Status.Err())
			must(t, err)
			if status.Reason != reason {
				return &readiness.NotReadyError{Status: status}
			}
			return nil
		})
		return status
	}
	explained := await("web:typo", readiness.ReasonImagePullFailed)
	equal(t, "times that the Deployment is named", 1, strings.Count(explained.Message, "Deployment "))
	mentions(t, explained.Err(), "Deployment "+w.Namespace+"/web: pod web-", `container app: cannot pull image "web:typo"`)
	await("web:1", readiness.ReasonReady)
	equal(t, "requests for a ready workload", nil, w.requests.Take())
}

// The container runs for a second after each restart, and Kubernetes calls it ready meanwhile.
func TestFinishDoesNotTrustAWorkloadBetweenTwoCrashes(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.restart(ensure.WithExplain(), ensure.WithRequeueAfter(0))
	var crash string
	cluster.Eventually(t, func() error {
		set := w.set()
		result, err := set.Object(w.ctx, w.here(deployment(scaled(1), image("web:brief"))))
		must(t, err)
		status, next, err := set.Finish(w.ctx, nil)
		must(t, err)
		if crash == "" && status.Reason == readiness.ReasonCrashing {
			crash = status.Message
		}
		if crash == "" || !result.Status.Ready() {
			return errors.New("it has not been restarted after a crash")
		}
		equal(t, "message", crash, status.Message)
		equal(t, "requeue", 5*time.Second, next.RequeueAfter)
		return nil
	})
}

// The server quotes all of an object that it cannot read.
func TestValuesOfAMalformedSecretAppearNowhere(t *testing.T) {
	cases := map[string]func(*world){}
	for name, fields := range map[string]map[string]any{
		"an unknown field":             {"strinData": map[string]any{"password": "hunter2-secret"}},
		"an unknown field beside text": {"stringData": map[string]any{"password": "hunter2-secret"}, "colour": "red"},
		"a value is no base64":         {"data": map[string]any{"password": "hunter2-secret!"}},
		"data is a string":             {"data": "hunter2-secret"},
		"data is a list":               {"data": []any{"hunter2-secret"}},
		"stringData is a string":       {"stringData": "hunter2-secret"},
		"a text is a map":              {"stringData": map[string]any{"password": map[string]any{"value": "hunter2-secret"}}},
		"a map under type":             {"type": map[string]any{"password": "hunter2-secret"}},
		"a map among the labels":       {"metadata": map[string]any{"name": "web", "labels": map[string]any{"stringData": map[string]any{"password": "hunter2-secret"}}}},
		"a value is a map":             {"data": map[string]any{"password": map[string]any{"value": "hunter2-secret"}}},
	} {
		cases[name] = func(w *world) {
			w.createAs(oldOperator, secret(data("password", "other"), data("old", "1")), w.owner)
			desired := rawSecret(nil).(*unstructured.Unstructured)
			maps.Copy(desired.Object, fields)
			for _, opts := range [][]ensure.Option{nil, {ensure.TakeOverFrom(oldOperator)}} {
				result, err := w.try(desired, opts...)
				mentions(w.t, err, "Secret "+w.Namespace+"/web")
				if strings.Contains(name, "base64") {
					mentions(w.t, err, "illegal base64 data", "correct the desired object")
				}
				if said := fmt.Sprintf("%v\n%s\n%#v", err, result.Status.Message, errors.Unwrap(err)); leaks(said) {
					w.t.Errorf("a value is in:\n%s", said)
				}
			}
		}
	}
	eachInItsWorld(t, cases)
}
